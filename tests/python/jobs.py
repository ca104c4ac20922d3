"""Calls that every array library must answer as the command does. A subclass says how arrays get there and back."""

import pickle
import subprocess
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import splitred

OF_ONE = """sum asum sumsq norm mean rms var std skew kurtosis min max range absmin absmax argmin argmax count nans infs
    nonzero""".split()
OF_TWO = "dot cov corr slope cosine dist reldist maxdiff argdiff ulps differ".split()


def cancelling(*shape, dtype="f8", seed=0):
    """Large values that cancel over the whole array, among small ones."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=shape).astype(dtype).ravel()
    third = x.size // 3
    x[:third] *= 2.0 ** rng.integers(np.finfo(dtype).maxexp // 5, size=third)
    x[third : 2 * third] = -x[:third]
    return rng.permutation(x).reshape(shape)


def exact_sum(x):
    return float(sum(map(Fraction, np.ravel(x).tolist())))


def bits(arrays):
    return [(x.dtype, x.shape, x.tobytes()) for x in arrays]


def command(ops, *words):
    """Its results on the CPU. Words that are arrays or states become files."""
    with tempfile.TemporaryDirectory() as folder:
        names = []
        for i, word in enumerate(words):
            if isinstance(word, np.ndarray):
                np.save(word_file := Path(folder, f"{i}.npy"), word)
            elif isinstance(word, bytes):
                (word_file := Path(folder, f"{i}.state")).write_bytes(word)
            names.append(str(word_file if isinstance(word, (np.ndarray, bytes)) else word))
        subprocess.run(["splitred", ops, *names, "-q", "-o", f"{folder}/out.npz"], check=True)
        with np.load(f"{folder}/out.npz") as results:
            return dict(results)


class Jobs:
    def there(self, x):
        raise NotImplementedError

    def back(self, x):
        return np.asarray(x)

    def reduce(self, ops, *arrays, **keywords):
        arrays = [self.there(x) for x in arrays]
        keywords = {name: self.there(v) if isinstance(v, np.ndarray) else v for name, v in keywords.items()}
        results = splitred.reduce(ops, *arrays, **keywords)
        splitred.check()
        for result in results:
            self.assertIs(type(result), type(arrays[0]))
            self.assertEqual(result.__dlpack_device__(), arrays[0].__dlpack_device__())
        return [self.back(result) for result in results]

    def test_each_function_gives_the_commands_bits(self):
        x, y = cancelling(7, 90, dtype="f4"), cancelling(7, 90, dtype="f4", seed=1)
        for ops, arrays, words in ((OF_ONE, [x], []), (OF_TWO, [x, y], ["--with", y])):
            want = command(",".join(ops), x, *words, "--axis", 1)
            got = [self.back(getattr(splitred, op)(*map(self.there, arrays), axis=-1)) for op in ops]
            self.assertEqual(bits(got), bits(want[op] for op in ops))

    def test_options_give_the_commands_bits(self):
        x, weights = cancelling(5, 6, 7), abs(cancelling(5, 6, 7, seed=1))
        x[1, 2, 3] = np.nan
        want = command("var,argmax", x, "--axis", "0,2", "--skip-nan", "--ddof", 1, "--out-dtype", "f32")
        got = self.reduce("var,argmax", x, axis=(0, -1), skip_nan=True, ddof=1, dtype="f32")
        self.assertEqual(bits(got), bits(want.values()))
        want = command("mean", x, "--axis", 1, "--weights", weights)
        self.assertEqual(bits(self.reduce("mean", x, axis=[1], weights=weights, where=None)), bits(want.values()))

    def test_cells_are_exact(self):
        x, group, offsets = cancelling(200, 3), np.arange(200) ** 2 % 7, np.array([0, 0, 150, 200], "i4")
        for keywords, cells in (
            ({"group": group, "groups": 8}, [x[group == g] for g in range(8)]),
            ({"offsets": offsets}, np.split(x, offsets[1:-1])),
        ):
            want = [[exact_sum(column) for column in cell.T] for cell in cells]
            self.assertEqual(self.reduce("sum", x, **keywords)[0].tolist(), want)
        mask = np.array([True, False, True])
        self.assertEqual(self.reduce("sum", x, where=mask)[0].tolist(), exact_sum(x[:, mask]))

    def test_every_dtype_is_read_as_itself(self):
        for dtype in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split():
            x = np.array([-3, 0, 100]).astype(dtype)
            self.assertEqual([r.item() for r in self.reduce("min,max", x)], [x.min(), x.max()], dtype)

    def test_results_are_not_shared(self):
        for kept in ((), (1,), (500,)):
            results = [splitred.sum(self.there(np.full((3, *kept), n, "f4")), axis=0) for n in range(4)]
            self.assertEqual([set(self.back(result).flat) for result in results], [{0}, {3}, {6}, {9}])

    def test_empty_arrays(self):
        self.assertEqual(self.reduce("sum", np.zeros((0, 2)), axis=0)[0].tolist(), [0, 0])
        self.assertEqual(self.reduce("sum", np.zeros((0, 2)), axis=1)[0].shape, (0,))

    def test_faults_in_the_elements_are_raised_once(self):
        x = np.ones(3)
        for keywords in (
            {"group": np.array([0, 2, 1]), "groups": 2},
            {"offsets": np.array([0, 4, 3])},
            {"weights": np.array([1.0, -1, 1])},
        ):
            self.assertRaises(ValueError, self.reduce, "sum", x, **keywords)
            self.assertEqual(self.reduce("sum", x), [3])
        self.assertRaises(OverflowError, self.reduce, "sum", np.full(2, 2**62))
        self.assertRaises(ValueError, self.reduce, "min", np.arange(2), offsets=np.array([0, 0, 2]))

    def test_states_give_the_bits_of_one_call(self):
        x, ops = cancelling(90, 4), "sum,var,argmin"
        states = [splitred.State(ops, axis=0, ddof=1) for _ in range(3)]
        for state, rows in zip(states[1:], (x[:20], x[20:50])):
            state.update(self.there(rows))
        states[2] = splitred.State.from_bytes(bytes(states[2]))
        states[2].update(self.there(x[50:]))
        want = self.reduce(ops, x, axis=0, ddof=1)
        self.assertEqual(bits(command("merge", *map(bytes, states[1:])).values()), bits(want))
        states[0].merge(states[1])
        states[0].merge(pickle.loads(pickle.dumps(states[2])))
        results = states[0].result()
        self.assertEqual({type(result) for result in results}, {type(self.there(x))})
        self.assertEqual(bits(map(self.back, results)), bits(want))

    def test_a_state_takes_rows_from_any_device(self):
        x, state = cancelling(60, 4), splitred.State("sum,argmax", axis=0)
        for number, rows in enumerate(np.split(x, 4)):
            state.update(self.there(rows) if number % 2 else rows)
        state.merge(state)
        want = self.reduce("sum,argmax", np.vstack([x, x]), axis=0)
        self.assertEqual(bits(map(self.back, state.result())), bits(want))
