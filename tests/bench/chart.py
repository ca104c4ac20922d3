"""Draws pairs of bars as plain SVG: splitred above, the best peer below."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

WIDTH, LEFT, LONGEST_BAR, TOP, PITCH, BAR = 760, 215, 395, 84, 38, 13
OURS, THEIRS, INK, FAINT = "#1f6fc5", "#b3bac2", "#1f2328", "#59636e"


class Pair(NamedTuple):
    label: str
    ours: float
    peer: str
    theirs: float


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{max(width, 1):.0f}" height="{BAR}" fill="{colour}"/>'


def draw(title: str, pairs: Sequence[Pair], ceiling: float) -> str:
    scale = LONGEST_BAR / max(ceiling, *(max(pair.ours, pair.theirs) for pair in pairs))
    height, edge, small = TOP + PITCH * len(pairs) + 6, LEFT + ceiling * scale, f'font-size="11" fill="{FAINT}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"',
        f' font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}" role="img">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        _text(16, 26, title, 'font-size="15" font-weight="bold"'),
        _bar(LEFT, 43, BAR, OURS) + _text(LEFT + 19, 54, "splitred, exact"),
        _bar(LEFT + 135, 43, BAR, THEIRS) + _text(LEFT + 154, 54, "fastest library measured"),
        f'<path d="M{edge:.0f} {TOP - 6}V{height - 10}" stroke="{THEIRS}" stroke-dasharray="3 3"/>',
        _text(edge, TOP - 11, f"only reading: {ceiling:,.0f}", f'{small} text-anchor="middle"'),
    ]
    for number, pair in enumerate(pairs):
        y = TOP + PITCH * number
        parts.append(_text(LEFT - 10, y + BAR + 5, pair.label, 'text-anchor="end"'))
        for top, value, colour, name in ((y, pair.ours, OURS, ""), (y + BAR + 1, pair.theirs, THEIRS, pair.peer)):
            parts.append(_bar(LEFT, top, value * scale, colour))
            parts.append(_text(edge + 46, top + 11, f"{value:,.0f}", 'font-size="11" text-anchor="end"'))
            parts += [_text(edge + 52, top + 11, name, small)] if name else []
    return "\n".join([*parts, "</svg>\n"])
