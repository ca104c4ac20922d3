"""Draws bars as plain SVG: splitred above, its peers below."""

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


def _heading(title: str, height: int) -> list[str]:
    return [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"',
        f' font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}" role="img">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        _text(16, 26, title, 'font-size="15" font-weight="bold"'),
    ]


def draw(title: str, pairs: Sequence[Pair], ceiling: float) -> str:
    scale = LONGEST_BAR / max(ceiling, *(max(pair.ours, pair.theirs) for pair in pairs))
    height, edge, small = TOP + PITCH * len(pairs) + 6, LEFT + ceiling * scale, f'font-size="11" fill="{FAINT}"'
    parts = [
        *_heading(title, height),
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


def draw_groups(title: str, groups: dict[str, dict[str, float]]) -> str:
    """A bar for each named value of each group. Names that start with splitred are ours."""
    scale = LONGEST_BAR / max(value for group in groups.values() for value in group.values())
    parts, y, left = [], 46, LEFT - 45
    for label, group in groups.items():
        parts.append(_text(left - 10, y + 11, label, 'text-anchor="end"'))
        for name, value in group.items():
            is_ours = name.startswith("splitred")
            parts.append(_bar(left, y, value * scale, OURS if is_ours else THEIRS))
            style = f'font-size="11" fill="{INK if is_ours else FAINT}"'
            parts.append(_text(left + value * scale + 6, y + 11, f"{value:.{1 if value >= 1 else 2}f}  {name}", style))
            y += BAR + 1
        y += BAR
    return "\n".join([*_heading(title, y), *parts, "</svg>\n"])
