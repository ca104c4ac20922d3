"""Draws the charts as plain SVG. The same results give the same bytes."""

import math
from html import escape
from statistics import geometric_mean

WIDTH, LEFT, LONGEST_BAR, TOP, PITCH, BAR = 760, 215, 395, 66, 26, 13
OURS, THEIRS, INK, FAINT = "#1f6fc5", "#b3bac2", "#1f2328", "#59636e"


def figure(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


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


def draw_speeds(title: str, kinds: dict[str, dict[str, float]]) -> str:
    """A line for each kind, on a scale of powers of two: a dot for each row, and a stroke at their geometric mean."""
    powers = [math.log2(speed) for rows in kinds.values() for speed in rows.values()]
    low, high = min(-1, math.floor(min(powers))), max(1, math.ceil(max(powers)))
    bottom, small = TOP + PITCH * len(kinds), f'font-size="11" fill="{FAINT}"'

    def place(speed: float) -> float:
        return LEFT + (math.log2(speed) - low) / (high - low) * (WIDTH - LEFT - 30)

    legend = "A dot is a row, and a stroke the geometric mean. Right of 1, splitred is faster."
    parts = [*_heading(title, bottom + 26), _text(16, 45, legend, small)]
    for power in range(low, high + 1):
        x, label = place(2**power), f"1/{2**-power}" if power < 0 else str(2**power)
        parts.append(f'<path d="M{x:.0f} {TOP - 6}V{bottom}" stroke="{"#e4e7eb" if power else FAINT}"/>')
        parts.append(_text(x, bottom + 15, label, f'{small} text-anchor="middle"'))
    for number, (kind, rows) in enumerate(kinds.items()):
        y, mean = TOP + PITCH * number + 10, place(geometric_mean(rows.values()))
        dots = "".join(f'<circle cx="{place(speed):.0f}" cy="{y}" r="4"/>' for speed in sorted(rows.values()))
        parts.append(_text(LEFT - 14, y + 4, kind, 'text-anchor="end"'))
        parts.append(f'<g fill="{OURS}" fill-opacity="0.5">{dots}</g>')
        parts.append(f'<path d="M{mean:.0f} {y - 9}v18" stroke="{INK}" stroke-width="2"/>')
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
