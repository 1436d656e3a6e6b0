# PyInstaller's recipe for the single file and the folder build. packaging/build runs it.
import re
import subprocess
from importlib.metadata import distributions
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from rigproof.core.numbers import NOTATIONS
from rigproof.profile.sampling.py_spy import find_py_spy

ROOT = Path(SPECPATH).parent
LEFT_OUT = re.compile(
    # These would need a newer glibc than the target may have, and every system has its own.
    r"^lib(stdc\+\+|gcc_s|expat)\.so"
    # A driver's library must always be the machine's own.
    r"|^lib(cuda|nvidia)"
    # Parts of Qt that the window never uses, and what they bring with them.
    r"|Qt6?(Qml|Quick|Pdf|VirtualKeyboard|EglFS)|/translations/|libqgtk3|libg[dt]k|egldevice"
    # The CUDA toolkit's bindings, of which only the driver's are used.
    r"|cuda/bindings/(_\w+/)?(cy)?(runtime|nvrtc|nvjitlink|nvvm|nvfatbin|cufile|nvml|cudla)"
    # Babel's 30 MB of locales, but for those that numbers are read in, and their parents.
    rf"|babel/locale-data/(?!({'|'.join(NOTATIONS)}|en_001|root)\.dat)"
)

analysis = Analysis(
    [str(ROOT / "app/rigproof/__main__.py")],
    binaries=[(find_py_spy(), ".")],
    datas=[
        *collect_data_files("rigproof_resources"),
        *collect_data_files("rigproof_resources", include_py_files=True, includes=["remote/*.py"]),
        *collect_data_files("pyopencl"),
        *copy_metadata("pyopencl"),
        *collect_data_files("apprise", includes=["assets"]),
    ],
    # Commands, workers, benchmarks and _released are imported by name, and cuda's modules from
    # compiled code.
    hiddenimports=[
        *collect_submodules("rigproof"),
        *collect_submodules("cuda"),
        *collect_submodules("apprise", filter=lambda name: name != "apprise.cli"),
        "rigproof_resources",
    ],
    # Apprise finds its plugins by listing their folder.
    module_collection_mode={"apprise": "pyz+py"},
    excludes=[
        *("hypothesis", "mypy", "pytest", "setuptools", "tkinter", "pip", "pydantic.mypy"),
        # Beautiful Soup imports any of these that it finds, and decoding never reaches them.
        *("cchardet", "chardet", "charset_normalizer", "html5lib", "lxml"),
        # huggingface_hub's downloader of weights, which are never fetched.
        "hf_xet",
    ],
)
binaries, datas = (
    [entry for entry in entries if not LEFT_OUT.search(entry[0])]
    for entries in (analysis.binaries, analysis.datas)
)


def licences():
    """Of the Python packages that are pinned for running, and the system's libraries that are copied."""
    pins = (ROOT / "requirements/run.txt").read_text()
    yield "rigproof", ROOT / "LICENSE"
    yield "LGPL-3", Path("/usr/share/common-licenses/LGPL-3")
    yield "GPL-3", Path("/usr/share/common-licenses/GPL-3")
    for package in distributions():
        if re.sub(r"[_.]", "-", package.name.lower()) + "==" in pins:
            for file in package.files or ():
                if re.search(r"dist-info/.*(licen[cs]e|copying|notice)", str(file), re.IGNORECASE):
                    yield f"{package.name}/{file.as_posix().partition('/')[2]}", file.locate()
    system = [
        f"*/{Path(source).resolve().name}"
        for _, source, _ in binaries
        if source.startswith(("/lib", "/usr/lib"))
    ]
    owners = subprocess.run(
        ["dpkg-query", "--search", *system], capture_output=True, text=True
    ).stdout
    for owner in set(re.findall(r"^[\w.+-]+", owners, re.MULTILINE)):
        yield owner, Path("/usr/share/doc", owner, "copyright")


datas += [
    (f"licences/{name}", str(path), "DATA")
    for name, path in dict(licences()).items()
    if path.is_file()
]


def without_debug_symbols(name, source, kind):
    """Only Python's own libraries. Stripping breaks some of those that wheels have patched."""
    if not re.search(r"^libpython|/lib-dynload/", name) or kind == "SYMLINK":
        return name, source, kind
    stripped = Path(workpath, "stripped", name)
    stripped.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["strip", "--strip-debug", "-o", stripped, source], check=True)
    return name, str(stripped), kind


binaries = [without_debug_symbols(*entry) for entry in binaries]
modules = PYZ(analysis.pure)
EXE(modules, analysis.scripts, binaries, datas, name="rigproof", upx=False)
launcher = EXE(modules, analysis.scripts, exclude_binaries=True, name="rigproof", upx=False)
COLLECT(launcher, binaries, datas, name="folder", upx=False)
