"""A check of each machine, and its findings as they stand among those of others."""

import threading
from collections.abc import Mapping

from rigproof.bench.gpu.load.link_test import machine_at
from rigproof.catalog.store import Catalog
from rigproof.core.errors import RigproofError
from rigproof.core.findings import Finding, Severity
from rigproof.core.processes.ssh import SshError
from rigproof.live.sample import UNREACHABLE
from rigproof.machine.diagnosis import Diagnosis, diagnose

# What a check of each machine gave.
Survey = Mapping[str, Diagnosis | RigproofError]


class MachineBusyError(RigproofError):
    """Other people's jobs left no room for a check. That is no fault."""


def surveyed(host: str, catalog: Catalog, cancel: threading.Event) -> Diagnosis | RigproofError:
    try:
        return diagnose(machine_at(host, catalog, cancel), catalog)
    except RigproofError as failure:
        return failure


def failure_finding(host: str, failure: RigproofError) -> Finding:
    message, fix = str(failure), ""
    if isinstance(failure, SshError):
        message, fix = failure.message, failure.fix
    return Finding(
        id=UNREACHABLE,
        severity=Severity.ERROR,
        subjects=[host],
        title="It cannot be checked",
        message=message,
        fix=fix,
    )


def named_for(host: str, finding: Finding) -> Finding:
    """It names its machine first, to stand among those of others."""
    is_named = finding.subjects[:1] == (host,)
    return finding.replace(
        subjects=finding.subjects if is_named else (host, *finding.subjects),
        title=f"{host}: {finding.title}",
        message=finding.message if is_named else f"{host}: {finding.message}",
        host=host,
        remedies=(),
    )
