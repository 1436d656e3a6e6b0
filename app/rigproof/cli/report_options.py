"""The options that say whom a run's report is for."""

from typing import TYPE_CHECKING, Annotated

import typer

from rigproof.core.model import validated

if TYPE_CHECKING:
    from rigproof.report.acceptance.particulars import Particulars

Customer = Annotated[str, typer.Option(metavar="NAME", help="The customer, for the report.")]
Technician = Annotated[str, typer.Option(metavar="NAME", help="The technician, for the report.")]
MachineName = Annotated[
    str, typer.Option(metavar="NAME", help="The machine's name or order number, for the report.")
]
Identifiers = Annotated[
    bool, typer.Option("--identifiers", help="Show serial numbers, UUIDs and the host's name.")
]


def particulars_of(
    customer: str, technician: str, machine_name: str, identifiers: bool
) -> "Particulars":
    from rigproof.report.acceptance.particulars import Particulars

    names = {"customer": customer, "technician": technician, "machine_name": machine_name}
    return validated(Particulars, names | {"with_identifiers": identifiers}, "The report")
