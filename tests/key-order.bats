#!/usr/bin/env bats
# The order of the keys of --group, past the sizes at which the sort changes method.
load helpers

@test "keys come out sorted, however long their common starts" {
    py '
import random
from fractions import Fraction
r = random.Random(1)
sets = {"text": {"p" * r.choice([0, 7, 8, 20, 60]) + "".join(r.choices("ab\xe9", k=r.randint(1, 9))) for _ in range(60000)},
        "numbers": {r.choice(["", "-", "+"]) + "0" * r.randint(0, 2) + str(r.randrange(10 ** r.randint(1, 22))) for _ in range(40000)},
        "decimals": {r.choice(["", "-"]) + r.choice(["", "0", "12", "1" * 19]) + "." + "0" * r.randint(0, 3) + str(r.randrange(99)) +
                     r.choice(["", "", "E+2", f"e{r.randint(-40, 40)}"]) for _ in range(40000)}}
for name, keys in sets.items():
    keys = list(keys)
    open(name + ".csv", "wb").write(("k,v\n" + "".join(f"{k},{i}\n" for i, k in enumerate(keys))).encode())
    ranked = sorted(enumerate(keys), key=lambda e: (0 if name == "text" else Fraction(e[1]), e[1].encode()))
    open(name + ".want", "wb").write("".join(f"{k}\t{i}\n" for i, k in ranked).encode())
rng = np.random.default_rng(1)
keys = rng.permutation(np.unique(rng.integers(-2**63, 2**63, 40000) >> rng.integers(0, 60, 40000)))
np.savez("integers.npz", k=keys, v=np.arange(len(keys)))
open("integers.want", "w").write("".join(f"{keys[i]}\t{i}\n" for i in keys.argsort()))'
    for file in text.csv numbers.csv decimals.csv integers.npz; do
        splitred sum --group :k -j 3 $file | cmp "${file%.*}.want" -
    done
}

@test "each of several keys sorts by value if it is always a decimal number, also in merged states" {
    printf 'rate,release,n\n10.5,1.9,1\n1e-05,1.10.2,2\n9,1.9,4\n9,1.10.2,8\n' >t.csv
    want='1e-05\t1.10.2\t2\n9\t1.10.2\t8\n9\t1.9\t4\n10.5\t1.9\t1'
    gives "$want" splitred sum t.csv --group :rate,:release
    for shard in 0 1; do
        splitred sum t.csv --group :rate,:release --shard $shard/2 --partial -o $shard.state
        splitred sum t.csv:n --group :rate --shard $shard/2 --partial -o $shard.one
    done
    gives "$want" splitred merge 0.state 1.state
    gives '1e-05\t2\n9\t12\n10.5\t1' splitred merge 0.one 1.one
}
