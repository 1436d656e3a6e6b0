"""The blocks that a printed page is made of. None is ever split if it fits on a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from rigproof.core.findings import Severity


class VerdictMark(StrEnum):
    """A verdict's icon and colour. Each value names a colour of the palette."""

    GOOD = "good"
    ERROR = "error"
    WARNING = "warning"
    UNKNOWN = "unknown"
    NOTE = "note"

    @classmethod
    def of(cls, severity: Severity | None) -> "VerdictMark":
        return cls(severity or cls.GOOD)

    @property
    def severity(self) -> Severity | None:
        return None if self is VerdictMark.GOOD else Severity(self)

    @property
    def icon(self) -> str:
        """Shapes that differ on a printer without colour."""
        return {"good": "✓", "error": "✗", "warning": "▲", "unknown": "?", "note": "•"}[self]


@dataclass(frozen=True)
class Cell:
    text: str
    mark: VerdictMark | None = None
    # What the mark says of a figure, such as "slow".
    word: str = ""

    @property
    def in_words(self) -> str:
        return f"{self.text} {self.word}".strip()

    @property
    def with_icon(self) -> str:
        return f"{self.mark.icon} {self.text}" if self.mark else self.text


@dataclass(frozen=True)
class Column:
    title: str
    unit: str = ""
    is_figure: bool = False
    may_wrap: bool = False

    @property
    def in_words(self) -> str:
        return f"{self.title} {self.unit}".strip()


@dataclass(frozen=True)
class Grid:
    macro: ClassVar[str] = "grid"
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    title: str = ""

    def follows_a_figure(self, place: int) -> bool:
        """Words that do would run into it, since figures are set to the right."""
        return place > 0 and self.columns[place - 1].is_figure and not self.columns[place].is_figure


@dataclass(frozen=True)
class Abreast:
    macro: ClassVar[str] = "abreast"
    grids: Sequence[Grid]
    across: int


@dataclass(frozen=True)
class Heading:
    macro: ClassVar[str] = "heading"
    text: str


@dataclass(frozen=True)
class Remark:
    macro: ClassVar[str] = "remark"
    text: str


@dataclass(frozen=True)
class Callout:
    """A problem, or the verdict. Each line has a lead-in, which may be empty, and its words."""

    macro: ClassVar[str] = "callout"
    mark: VerdictMark
    title: str
    lines: Sequence[tuple[str, str]] = ()
    is_verdict: bool = False


@dataclass(frozen=True)
class Facts:
    """One that is empty is a line to fill in by hand."""

    macro: ClassVar[str] = "facts"
    pairs: Sequence[tuple[str, str]]
    across: int = 1


@dataclass(frozen=True)
class Signatures:
    macro: ClassVar[str] = "signatures"
    signers: Sequence[str]


@dataclass(frozen=True)
class Figures:
    """SVG drawings in one row, which Markdown leaves out."""

    macro: ClassVar[str] = "figures"
    drawings: Sequence[str]
    across: int = 1


Block = Grid | Abreast | Heading | Remark | Callout | Facts | Signatures | Figures
