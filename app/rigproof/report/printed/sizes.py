"""How much of a page a block takes, in CSS pixels, before any font is known.

The figures follow printed_macros.html and the widest common font, DejaVu Sans, so they err tall.
"""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence

from rigproof.report.printed.blocks import (
    Abreast,
    Block,
    Callout,
    Facts,
    Figures,
    Grid,
    Heading,
    Remark,
    Signatures,
)

MARGIN_MM = 12
PX_PER_MM = 96 / 25.4
# A4 is the narrower paper, and Letter the shorter.
PAGE_WIDTH_PX = (210 - 2 * MARGIN_MM) * PX_PER_MM
PAGE_HEIGHT_PX = (279.4 - 2 * MARGIN_MM) * PX_PER_MM
GAP_PX = 5
TITLE_PX = 20
TITLE_HEIGHT_PX = 1.2 * TITLE_PX + GAP_PX
FIGURE_GAP_PX = 24

_TALLEST_FIGURE_PX = 430
_LINE_PX, _LETTER_PX = 14, 6.1
_CELL_LINE_PX, _CELL_LETTER_PX = 12, 5.6
_LARGE_LINE_PX, _LARGE_LETTER_PX = 21, 11.5
_CELL_PADDING_PX, _ROW_PADDING_PX = 8, 5
_FACT_NAME_PX = 90


def height_px(blocks: Iterable[Block]) -> float:
    return sum(_height_px(block) + GAP_PX for block in blocks)


def page_count(blocks: Sequence[Block]) -> int:
    """A block that does not fit on what is left of a page begins the next, with its heading."""
    pages, used_px = 1, 0.0
    for group in kept_together(blocks):
        needed_px = height_px(group)
        if used_px and used_px + needed_px > PAGE_HEIGHT_PX:
            pages, used_px = pages + 1, 0
        more, used_px = divmod(used_px + needed_px, PAGE_HEIGHT_PX)
        pages += int(more)
    return pages


def kept_together(blocks: Iterable[Block]) -> list[list[Block]]:
    groups: list[list[Block]] = []
    for block in blocks:
        if groups and isinstance(groups[-1][-1], Heading):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def figure_size_px(drawing: str, across: int) -> tuple[float, float]:
    """Never larger than it was drawn."""
    box = re.search(r'viewBox="0 0 (\S+) (\S+?)"', drawing)
    assert box
    width, height = map(float, box.groups())
    room_px = (PAGE_WIDTH_PX - across * FIGURE_GAP_PX) / across
    scale = min(room_px / width, _TALLEST_FIGURE_PX / height, 1)
    return width * scale, height * scale


def _height_px(block: Block) -> float:
    match block:
        case Grid():
            return _grid_px(block, PAGE_WIDTH_PX)
        case Abreast():
            return max(_grid_px(grid, PAGE_WIDTH_PX / block.across) for grid in block.grids)
        case Heading():
            return 24
        case Remark():
            return _text_px(block.text, PAGE_WIDTH_PX)
        case Callout():
            return _callout_px(block)
        case Facts():
            room_px = PAGE_WIDTH_PX / block.across - _FACT_NAME_PX - 2 * _CELL_PADDING_PX
            heights = [_text_px(words, room_px) + _ROW_PADDING_PX for _, words in block.pairs]
            starts = range(0, len(heights), block.across)
            return sum(max(heights[start : start + block.across]) for start in starts)
        case Signatures():
            return 42 + max(_text_px(each, PAGE_WIDTH_PX / 3.3) for each in block.signers)
        case Figures():
            return max(figure_size_px(drawing, block.across)[1] for drawing in block.drawings)


def _callout_px(callout: Callout) -> float:
    room_px = PAGE_WIDTH_PX - 30
    lines_px = sum(_text_px(" ".join(line), room_px) for line in callout.lines)
    if callout.is_verdict:
        letters = int(room_px / _LARGE_LETTER_PX) - 2
        return 16 + _LARGE_LINE_PX * _line_count(callout.title, letters) + lines_px
    return 6 + _text_px(callout.title, 0.85 * room_px) + lines_px


def _grid_px(grid: Grid, width_px: float) -> float:
    """Columns that may wrap share what the others leave."""
    texts = [[cell.with_icon for cell in row] for row in grid.rows]
    # Figures and capitals are wider than running text.
    wanted_px = [
        1.15 * _CELL_LETTER_PX * max(map(len, (each.title, each.unit, *(row[at] for row in texts))))
        for at, each in enumerate(grid.columns)
    ]
    wrapping = [at for at, column in enumerate(grid.columns) if column.may_wrap]
    wrapping_px = sum(wanted_px[at] for at in wrapping) or 1
    left_px = width_px - sum(wanted_px) + wrapping_px - _CELL_PADDING_PX * len(grid.columns)
    rooms_px = {at: max(left_px * wanted_px[at] / wrapping_px, 50) for at in wrapping}
    letters = {at: int(room_px / _CELL_LETTER_PX) for at, room_px in rooms_px.items()}
    lines = (max((_line_count(row[at], letters[at]) for at in letters), default=1) for row in texts)
    rows_px = sum(count * _CELL_LINE_PX + _ROW_PADDING_PX for count in lines)
    header_lines = bool(grid.title) + 1 + any(column.unit for column in grid.columns)
    return header_lines * (_CELL_LINE_PX + 3) + rows_px


def _text_px(text: str, room_px: float) -> float:
    return _LINE_PX * _line_count(text, math.floor(room_px / _LETTER_PX))


def _line_count(text: str, letters: int) -> int:
    return len(textwrap.wrap(text, max(letters, 1))) or 1
