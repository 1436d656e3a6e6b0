"""A printed report's blocks as Markdown."""

from collections.abc import Iterable

from rigproof.report.document import Table, markdown_table, markdown_text
from rigproof.report.printed.blocks import (
    Abreast,
    Block,
    Callout,
    Cell,
    Facts,
    Figures,
    Grid,
    Heading,
    Remark,
    Signatures,
)

_BLANK = markdown_text("_" * 20)


def markdown_of(title: str, blocks: Iterable[Block], imprint: str) -> str:
    parts = [f"# {markdown_text(title)}", *map(_block, blocks), f"*{markdown_text(imprint)}*"]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"## {markdown_text(block.text)}"
        case Remark():
            return markdown_text(block.text)
        case Grid():
            return _grid(block)
        case Abreast():
            return "\n\n".join(map(_grid, block.grids))
        case Callout():
            lines = [_item(*line) for line in block.lines]
            title = f"**{block.mark.icon} {markdown_text(block.title)}**"
            return "\n\n".join(filter(None, (title, "\n".join(lines))))
        case Facts():
            return "\n".join(_item(f"{name}:", words) for name, words in block.pairs)
        case Signatures():
            return "\n\n".join(
                f"{markdown_text(signer)}: {_BLANK} Date: {_BLANK}" for signer in block.signers
            )
        case Figures():
            return ""


def _item(lead_in: str, words: str) -> str:
    start = f"- **{markdown_text(lead_in)}** " if lead_in else "- "
    return start + (markdown_text(words) or _BLANK)


def _grid(grid: Grid) -> str:
    header = [column.in_words for column in grid.columns]
    table = markdown_table(Table("", header, [list(map(_cell, row)) for row in grid.rows]))
    return f"**{markdown_text(grid.title)}**\n\n{table}" if grid.title else table


def _cell(cell: Cell) -> str:
    return f"{cell.with_icon} {cell.word}"
