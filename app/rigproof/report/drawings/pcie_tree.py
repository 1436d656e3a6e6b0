"""The PCIe tree from each CPU to its devices, with every link labelled and the bad ones marked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rigproof.core.findings import Finding, Severity, worst_severity
from rigproof.machine.analysis.tree import Node, tree_of
from rigproof.machine.diagnosis import Diagnosis
from rigproof.report.drawings.palette import Palette
from rigproof.report.drawings.svg import Svg
from rigproof.report.printed.blocks import VerdictMark

_GPU_HEIGHT, _DEVICE_HEIGHT, _GAP = 36, 20, 8
_BRANCH_WIDTH, _LEAF_WIDTH = 76, 186
_STUB, _LINK_WIDTH, _LAST_LINK_WIDTH = 10, 68, 122
_NARROWEST = 560
_MARKS = {Severity.ERROR: "Error", Severity.WARNING: "Warning"}
# Beside those of the area "link".
_OF_A_LINK = ("plan.link", "bench.link-errors", "bench.slow-transfer")


class CardMark(NamedTuple):
    word: str
    # None for a good one.
    severity: Severity | None


def draw_tree(
    diagnosis: Diagnosis,
    palette: Palette,
    font: str = "sans-serif",
    lit: Collection[str] = (),
    marks: Mapping[str, CardMark] | None = None,
) -> str | None:
    """`lit` holds the subjects to highlight. None when there is no device to draw.

    A highlighted box has the id `lit-` and its subject. `marks` are verdicts on cards, by subject,
    which stand in place of what the findings say.
    """
    roots = tree_of(diagnosis.exam)
    if not roots:
        return None
    levels = max(depth for root in roots for depth, _ in root.walk())
    branches_width = levels * (_BRANCH_WIDTH + _STUB) + (levels - 1) * _LINK_WIDTH
    width = max(branches_width + _LAST_LINK_WIDTH + _LEAF_WIDTH + 4, _NARROWEST)
    svg = Svg("The PCIe tree", font)
    painter = _Painter(svg, palette, diagnosis.findings, lit, marks or {}, width - _LEAF_WIDTH - 3)
    top = 4.0
    for root in roots:
        top += painter.branch(root, 1, top) + _GAP
    return svg.finish(width, top - _GAP)


def _height(leaf: Node) -> float:
    return _GPU_HEIGHT if leaf.card else _DEVICE_HEIGHT


@dataclass(frozen=True)
class _Painter:
    svg: Svg
    palette: Palette
    findings: Sequence[Finding]
    lit: Collection[str]
    marks: Mapping[str, CardMark]
    leaf_x: float

    def branch(self, node: Node, x: float, top: float) -> float:
        """Draws it and all below it, and gives the height that they took."""
        fork_x, bottom = x + _BRANCH_WIDTH + _STUB, top
        middles = []
        for child in node.children:
            child_x = fork_x + _LINK_WIDTH if child.children else self.leaf_x
            height = (
                self.branch(child, child_x, bottom) if child.children else _height(child) + _GAP
            )
            middles.append(bottom + height / 2)
            self._link(child, fork_x, child_x, middles[-1])
            if not child.children:
                self._leaf(child, middles[-1])
            bottom += height
        middle, muted = (top + bottom) / 2, self.palette.muted
        self.svg.line(fork_x, min(middles[0], middle), fork_x, max(middles[-1], middle), muted)
        self.svg.line(x + _BRANCH_WIDTH, middle, fork_x, middle, muted)
        self.svg.box(x, middle - 14, _BRANCH_WIDTH, 28, self.palette.sunken, self.palette.border)
        self.svg.text(
            x + _BRANCH_WIDTH / 2,
            middle,
            node.title,
            self.palette.text,
            text_anchor="middle",
            font_weight="bold",
        )
        return bottom - top

    def _link(self, node: Node, from_x: float, to_x: float, y: float) -> None:
        about = [f for f in self._about(node) if f.area == "link" or f.id in _OF_A_LINK]
        severity = Severity.WARNING if node.is_narrow else worst_severity(about)
        is_bad = severity in _MARKS
        colour = self.palette.severity(severity) if is_bad else self.palette.muted
        dashes = "none" if node.is_route_known else "4 3"
        self.svg.line(
            from_x, y, to_x, y, colour, stroke_width=3 if is_bad else 1, stroke_dasharray=dashes
        )
        weight = "bold" if is_bad else "normal"
        self.svg.text(to_x - 5, y - 9, node.link, colour, text_anchor="end", font_weight=weight)

    def _leaf(self, node: Node, y: float) -> None:
        svg, palette, x, height = self.svg, self.palette, self.leaf_x, _height(node)
        severity = worst_severity(self._about(node))
        mark = _MARKS.get(severity) if severity else None
        fill = palette.panel
        if verdict := self.marks.get(node.subject):
            severity, mark = (
                verdict.severity,
                f"{VerdictMark.of(verdict.severity).icon} {verdict.word}",
            )
            fill = palette.tint(palette.error, 0.12) if severity is Severity.ERROR else fill
        edge = palette.severity(severity) if mark else palette.border
        box = (x, y - height / 2, _LEAF_WIDTH, height)
        if node.subject in self.lit:
            fill = palette.tint(palette.accent, 0.16)
            svg.box(*box, fill, palette.accent, stroke_width=2.5, id=f"lit-{node.subject}")
        else:
            svg.box(*box, fill, edge)
        if not node.card:
            svg.text(x + 14, y, f"{node.title} !" if mark else node.title, palette.muted)
            return
        svg.box(x + 4, y - 13, 4, 26, palette.gpu(node.card.gpu.index), rx=2)
        svg.text(x + 14, y - 7, node.title, palette.text, _LEAF_WIDTH - 10, font_weight="bold")
        svg.text(x + 14, y + 8, node.detail, palette.muted)
        if mark:
            svg.text(x + _LEAF_WIDTH - 7, y + 8, mark, edge, text_anchor="end", font_weight="bold")

    def _about(self, node: Node) -> list[Finding]:
        # The chain shows these, and they are no fault of the card.
        return [f for f in self.findings if node.subject in f.subjects and f.area != "software"]
