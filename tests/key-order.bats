#!/usr/bin/env bats
# The order of the keys of --group, past the sizes at which the sort changes method.
load helpers

@test "keys come out sorted, however long their common starts" {
    py '
import random
r = random.Random(1)
sets = {"text": {"p" * r.choice([0, 7, 8, 20, 60]) + "".join(r.choices("ab\xe9", k=r.randint(1, 9))) for _ in range(60000)},
        "numbers": {r.choice(["", "-", "+"]) + "0" * r.randint(0, 2) + str(r.randrange(10 ** r.randint(1, 22))) for _ in range(40000)}}
for name, keys in sets.items():
    keys = list(keys)
    open(name + ".csv", "wb").write(("k,v\n" + "".join(f"{k},{i}\n" for i, k in enumerate(keys))).encode())
    ranked = sorted(enumerate(keys), key=lambda e: (int(e[1]) if name == "numbers" else 0, e[1].encode()))
    open(name + ".want", "wb").write("".join(f"{k}\t{i}\n" for i, k in ranked).encode())
rng = np.random.default_rng(1)
keys = rng.permutation(np.unique(rng.integers(-2**63, 2**63, 40000) >> rng.integers(0, 60, 40000)))
np.savez("integers.npz", k=keys, v=np.arange(len(keys)))
open("integers.want", "w").write("".join(f"{keys[i]}\t{i}\n" for i in keys.argsort()))'
    for file in text.csv numbers.csv integers.npz; do
        splitred sum --group :k -j 3 $file | cmp "${file%.*}.want" -
    done
}
