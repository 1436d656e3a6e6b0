"""Why a job is slow. Importing a module is what registers its causes."""

from rigproof.profile.causes import gpu, loader, loop, ranks, reach  # noqa: F401
from rigproof.profile.causes.registry import cause

CAUSES = cause
