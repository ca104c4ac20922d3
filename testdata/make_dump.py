"""Writes dump.bin.gz, which layout.json describes, and its sums. Large values cancel, so f32 and f64 loops go wrong."""

import gzip
import math
import random
import struct
from pathlib import Path

ROWS, PAIRS = 4, 1024


def main() -> None:
    rng = random.Random(1)
    dump, sums = b"splitred demo".ljust(16, b"\0"), ""
    for _ in range(ROWS):
        large = [rng.randrange(1 << 24) * 2.0 ** rng.randrange(48) for _ in range(PAIRS)]
        row = large + [-x for x in large] + [rng.randrange(256) / 256 for _ in range(2 * PAIRS)]
        rng.shuffle(row)
        dump += struct.pack(f"<{len(row)}f", *row)
        sums += f"{math.fsum(row)}\n"
    folder = Path(__file__).parent
    (folder / "dump.bin.gz").write_bytes(gzip.compress(dump, mtime=0))
    (folder / "dump.sums.txt").write_text(sums)


if __name__ == "__main__":
    main()
