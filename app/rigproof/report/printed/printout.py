"""A report as pages: one that stands alone, and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from rigproof import __version__
from rigproof.report.document import from_template
from rigproof.report.printed import sizes
from rigproof.report.printed.blocks import Block
from rigproof.report.printed.markdown import markdown_of


@dataclass(frozen=True)
class Printout:
    title: str
    # At the foot of every page, so that a loose one can be put back.
    footer: str
    front: Sequence[Block]
    rest: Sequence[Block] = ()

    @property
    def imprint(self) -> str:
        return f"{self.footer} · Made with Rigproof {__version__}"

    def as_html(self) -> str:
        return from_template("printout.html", page=self, sizes=sizes)

    def as_markdown(self) -> str:
        return markdown_of(self.title, [*self.front, *self.rest], self.imprint)


def html_of(block: Block) -> str:
    """One block by itself, for a writer that lays out its own pages."""
    return from_template("printed_block.html", block=block, sizes=sizes)
