"""Checks every op on random decimals, read from text, against exact fractions. Usage: decimals.py PROGRAM SEED"""

import math
import random
import struct
import subprocess
import sys
from fractions import Fraction

PROGRAM = sys.argv[1]
RANDOM = random.Random(int(sys.argv[2]))


def run(*words):
    done = subprocess.run([PROGRAM, *map(str, words), "-q"], capture_output=True, check=False)
    assert done.returncode == 0, (words, done.stderr)
    return done.stdout


def spelt(value, places):
    digits = str(abs(int(value * 10**places))).zfill(places + 1)
    return "-" * (value < 0) + (digits[:-places] + "." + digits[-places:] if places else digits)


def root(value):
    """So close, and so far from any tie unless it is exact, that it rounds as the root does."""
    scaled = value * 4**400
    whole = math.isqrt(math.floor(scaled))
    return Fraction(2 * whole + (whole * whole != scaled), 2**401)


def to_f32(value):
    if value == 0:
        return 0.0
    unit = Fraction(2) ** (math.frexp(value)[1] - 24)
    rounded = float(round(value / unit) * unit)
    return rounded if abs(rounded) < 2.0**128 else math.copysign(math.inf, rounded)


def ratio(top, squared_divisor):
    return root(top * top / squared_divisor) * (1 if top > 0 else -1) if squared_divisor else math.nan


def of_one(x):
    n, mean, ranked = len(x), sum(x) / len(x), sorted(x)
    squares, m2 = sum(v * v for v in x), sum((v - mean) ** 2 for v in x) / n
    place = Fraction(n - 1) * Fraction(333, 1000)
    low, high = ranked[math.floor(place)], ranked[math.ceil(place)]
    exact = {"sum": sum(x), "asum": sum(map(abs, x)), "min": min(x), "max": max(x)}
    exact |= {"absmin": min(map(abs, x)), "absmax": max(map(abs, x)), "range": max(x) - min(x)}
    rounded = {"mean": mean, "sumsq": squares, "norm": root(squares), "rms": root(squares / n), "var": m2}
    rounded |= {"std": root(m2), "skew": ratio(sum((v - mean) ** 3 for v in x) / n, m2**3)}
    return exact, rounded | {"p33.3": low + (place - math.floor(place)) * (high - low)}


def of_pairs(x, y):
    n, pairs = len(x), list(zip(x, y, strict=True))
    dot, gaps = sum(a * b for a, b in pairs), sum((a - b) ** 2 for a, b in pairs)
    cov = dot / n - sum(x) * sum(y) / n**2
    var_x, var_y = (sum(v * v for v in side) / n - (sum(side) / n) ** 2 for side in (x, y))
    products = {"dot": dot, "cov": cov, "corr": ratio(cov, var_x * var_y), "slope": cov / var_y if var_y else math.nan}
    return products, {"dist": root(gaps), "maxdiff": max(abs(a - b) for a, b in pairs)}


def of_weighted(x, w):
    total = sum(a * b for a, b in zip(x, w, strict=True))
    mean, free = total / sum(w), sum(w) - 1
    var = sum(b * (a - mean) ** 2 for a, b in zip(x, w, strict=True)) / free if free > 0 else math.nan
    return {"sum": total}, {"mean": mean, "var": var, "std": root(var) if free > 0 else math.nan}


def check(cells, places, *job):
    """Each cell has the results that print as decimals, and those that are rounded."""
    ops = ",".join(cells[0][0] | cells[0][1])
    for narrow in (False, True):
        lines = run(ops, *job, *["--out-dtype=f32"] * narrow).decode().splitlines()
        for line, (exact, rounded) in zip(lines, cells, strict=True):
            for (op, want), got in zip((exact | rounded).items(), line.split("\t"), strict=True):
                if op in exact and not narrow:
                    is_right = got == spelt(want, places)
                else:
                    is_right = got == "nan" if math.isnan(want) else float(got) == (to_f32 if narrow else float)(want)
                assert is_right, (op, job, narrow, got, float(want))
    for op in list(cells[0][0])[:1]:
        assert run(op, *job, "--to=raw") == b"".join(struct.pack("<d", exact[op]) for exact, _ in cells), job


def draw(rows, digits, places, least=None):
    most = 10**digits - 1
    return [Fraction(RANDOM.randint(-most if least is None else least, most), 10**places) for _ in range(rows)]


def check_table(rows, every):
    digits = [RANDOM.choice((1, 3, 9, 15, 17, 18)) for _ in range(3)]
    places = [RANDOM.choice((0, 1, 2, 7, 18, own)) for own in digits]
    x, y, w = (draw(rows, digits[k], places[k], (None, None, 1)[k]) for k in range(3))
    floats = [RANDOM.gauss(0, 1) * 2.0 ** RANDOM.randint(-40, 40) for _ in range(rows)]
    with open("t.csv", "w") as table:
        table.write("x,y,w\n")
        table.writelines(",".join(map(spelt, row, places)) + "\n" for row in zip(x, y, w, strict=True))
    with open("y.bin", "wb") as raw:
        raw.write(struct.pack(f"<{rows}d", *floats))
    run("max", "y.bin", "--dtype=f64", "--every=1", "-o", "y.npy")
    cuts = [slice(first, first + every) for first in range(0, rows, every)]
    job = ["t.csv:x", "--dtype=decimal", f"--every={every}"]
    check([of_one(x[cut]) for cut in cuts], places[0], *job)
    check([of_weighted(x[cut], w[cut]) for cut in cuts], places[0] + places[2], *job, "--weights=:w", "--ddof=1")
    check([({}, of_pairs(x[cut], y[cut])[0]) for cut in cuts], 0, *job, "--with=:y")
    check([({}, of_pairs(x[cut], list(map(Fraction, floats[cut])))[0]) for cut in cuts], 0, *job, "--with=y.npy")
    if all(digits[k] - places[k] + max(places[:2]) <= 18 for k in range(2)):
        check([({}, of_pairs(x[cut], y[cut])[1]) for cut in cuts], 0, *job, "--with=:y")


for _ in range(6):
    for shape in ((40, 1), (90, 3), (600, 300)):
        check_table(*shape)
