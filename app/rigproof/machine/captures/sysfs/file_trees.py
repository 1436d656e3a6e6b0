"""A folder, a tar archive or a listing, read as if it were the root: no link leads out of it."""

import io
import os
import posixpath
import re
import stat
from abc import ABC, abstractmethod
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tarfile

_MOST_BYTES = 4 * 2**20
_MOST_LINKS = 16
_MOST_MEMBERS = 500_000
_LISTED = re.compile(r" (sys/\S{1,200})(?: -> (\S{1,500}))?$", re.MULTILINE)
_HEADING = re.compile(rb"^==> ([!-~]{1,200}) <==$", re.MULTILINE)


class FileTree(ABC):
    """Paths have no leading slash. What is missing or unreadable is empty."""

    def __init__(self) -> None:
        self._resolved = {"": ""}

    def content(self, path: str) -> bytes:
        return self._content(self.resolved(path))

    def text(self, path: str) -> str:
        return self.content(path).decode("utf-8", "ignore").strip("\0 \r\n\t")

    def names(self, folder: str) -> list[str]:
        return sorted(self._names(self.resolved(folder)))

    def link_name(self, path: str) -> str:
        """The last step of where a link points, which need not exist."""
        folder, name = posixpath.split(path)
        return posixpath.basename(self._link(posixpath.join(self.resolved(folder), name)))

    def resolved(self, path: str, links_left: int = _MOST_LINKS) -> str:
        path = posixpath.normpath(f"/{path}").lstrip("/")
        if path not in self._resolved:
            folder, name = posixpath.split(path)
            folder = self.resolved(folder, links_left)
            place = posixpath.join(folder, name)
            if target := self._link(place):
                is_followed = links_left and target.count("/") < 2 * _MOST_LINKS
                target = posixpath.join(folder, target)
                place = self.resolved(target, links_left - 1) if is_followed else "?"
            self._resolved[path] = place
        return self._resolved[path]

    @abstractmethod
    def _content(self, path: str) -> bytes: ...

    @abstractmethod
    def _names(self, path: str) -> list[str]: ...

    @abstractmethod
    def _link(self, path: str) -> str: ...


class Folder(FileTree):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root

    def _content(self, path: str) -> bytes:
        # Opening a pipe or a device could wait for ever.
        with suppress(OSError, ValueError):
            if stat.S_ISREG((self._root / path).stat().st_mode):
                with (self._root / path).open("rb") as file:
                    return file.read(_MOST_BYTES)
        return b""

    def _names(self, path: str) -> list[str]:
        with suppress(OSError, ValueError), os.scandir(self._root / path) as entries:
            return [entry.name for entry in islice(entries, _MOST_MEMBERS)]
        return []

    def _link(self, path: str) -> str:
        with suppress(OSError, ValueError):
            return (self._root / path).readlink().as_posix()
        return ""


class _InMemory(FileTree):
    def __init__(self) -> None:
        super().__init__()
        self._files: dict[str, bytes] = {}
        self._links: dict[str, str] = {}
        self._folders: dict[str, set[str]] = {}

    def _enter(self, path: str) -> None:
        while path:
            path, name = posixpath.split(path)
            self._folders.setdefault(path, set()).add(name)

    def _content(self, path: str) -> bytes:
        return self._files.get(path, b"")

    def _names(self, path: str) -> list[str]:
        return list(self._folders.get(path, ()))

    def _link(self, path: str) -> str:
        return self._links.get(path, "")


class Archive(_InMemory):
    """It is read in memory, and never unpacked."""

    def __init__(self, content: bytes) -> None:
        import tarfile

        super().__init__()
        self.is_cut = False
        try:
            with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
                for member in islice(archive, _MOST_MEMBERS):
                    self._add(member, content)
        except (tarfile.TarError, ValueError):
            self.is_cut = True

    def _add(self, member: "tarfile.TarInfo", content: bytes) -> None:
        path = posixpath.normpath(f"/{member.name[:1000]}").lstrip("/")
        if member.issym():
            self._links[path] = member.linkname
        elif member.islnk():
            self._links[path] = f"/{member.linkname}"
        elif member.isfile():
            start = member.offset_data
            self._files[path] = content[start : start + min(member.size, _MOST_BYTES)]
        self._enter(path)


class Listing(_InMemory):
    """From what `ls -ld` prints of some links, and then `head` of some files."""

    def add_links(self, listing: bytes) -> None:
        entries = islice(_LISTED.finditer(listing.decode("ascii", "ignore")), _MOST_MEMBERS)
        for path, target in sorted((each.groups("") for each in entries), key=lambda e: len(e[0])):
            folder, name = posixpath.split(path)
            self._enter(place := posixpath.join(self.resolved(folder), name))
            self._links[place] = target

    def forget(self, path: str) -> None:
        self._files.pop(self.resolved(path), None)

    def add_files(self, listing: bytes) -> None:
        _, *pieces = _HEADING.split(listing, _MOST_MEMBERS)
        for name, content in zip(pieces[::2], pieces[1::2], strict=True):
            if len(self._resolved) < _MOST_MEMBERS:
                self._enter(place := self.resolved(name.decode()))
                self._files[place] = content[:_MOST_BYTES]


def is_archive(content: bytes) -> bool:
    return content[257:262] == b"ustar"
