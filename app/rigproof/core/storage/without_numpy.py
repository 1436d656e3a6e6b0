"""sqlite-utils imports NumPy and pandas if it can, for types of column that we never use.

A service that makes or migrates its history would then hold NumPy's 12 MB until it restarts.
"""

import sys

_OPTIONAL = ("numpy", "pandas")


def hide_numpy_from_sqlite_utils() -> None:
    """For Rigproof's own processes. Every other import of them works as before."""
    sys.meta_path.insert(0, _Hider())


class _Hider:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        frame = sys._getframe() if name in _OPTIONAL else None
        while frame:
            # Only as it is being imported. A migration that it calls may need NumPy.
            is_importing = frame.f_code.co_name == "<module>"
            if is_importing and frame.f_globals.get("__name__") == "sqlite_utils.db":
                raise ModuleNotFoundError(f"{name} is hidden from sqlite-utils", name=name)
            frame = frame.f_back
