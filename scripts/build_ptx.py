"""Compiles the kernels to the PTX that is shipped. A test fails when that is stale."""

import ctypes
import re
import sys
from importlib.metadata import files
from pathlib import Path

KERNELS = Path(__file__).parent.parent / "resources/rigproof_resources/kernels"
# Each PTX file's source, the oldest chip that has its instructions, and the oldest PTX that does.
MODULES = {
    "kernels.ptx": ("kernels.c", ["--gpu-architecture=compute_50"], "6.0"),
    "fp16.ptx": ("tensor.c", ["--gpu-architecture=compute_70"], "6.3"),
    "bf16.ptx": ("tensor.c", ["--gpu-architecture=compute_80", "-DBF16"], "7.0"),
}


def installed(package, name):
    return next(file for file in files(package) if file.name == name).locate()


def compiled(name, flags, version):
    ctypes.CDLL(installed("nvidia-cuda-nvrtc-cu11", "libnvrtc-builtins.so.11.8"))
    nvrtc = ctypes.CDLL(installed("nvidia-cuda-nvrtc-cu11", "libnvrtc.so.11.2"))
    program, source = ctypes.c_void_p(), (KERNELS / name).read_bytes()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernels.cu", 0, None, None)
    flags = [flag.encode() for flag in (*flags, f"--include-path={KERNELS}")]
    has_failed = nvrtc.nvrtcCompileProgram(
        program, len(flags), (ctypes.c_char_p * len(flags))(*flags)
    )

    def text(kind):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{kind}Size")(program, ctypes.byref(size))
        getattr(nvrtc, f"nvrtcGet{kind}")(program, out := ctypes.create_string_buffer(size.value))
        return out.value.decode()

    if has_failed:
        raise SystemExit(text("ProgramLog"))
    # A driver refuses PTX of a later version than its own, and nothing here needs one.
    body = re.split(r"\n\.version \S+\n", text("PTX"))[1]
    head = f"// scripts/build_ptx.py writes this from {name}.\n.version {version}"
    return f"{head}\n{body.rstrip()}\n"


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else KERNELS
    for module, recipe in MODULES.items():
        (folder / module).write_text(compiled(*recipe))
