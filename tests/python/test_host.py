"""The package on NumPy's arrays, and on others of the host."""

import array
import copy
import ctypes
import os
import subprocess
import sys
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import splitred
from jobs import Jobs, bits, cancelling, exact_sum


class OnlyDLPack:
    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


class NumPy(Jobs, unittest.TestCase):
    def there(self, x):
        return x

    def test_any_layout(self):
        x = cancelling(12, 10)
        records = np.zeros(x.shape, [("pad", "u1"), ("x", "f8")])
        records["x"] = x
        unaligned = np.frombuffer(b"\0" + x.tobytes(), "f8", offset=1).reshape(x.shape)
        for view in (x.T, x[::-2, 3:], np.broadcast_to(x[0], (5, 10)), x.astype(">f8").T, records["x"], unaligned):
            self.assertEqual(splitred.sum(view, axis=1).tolist(), [exact_sum(row) for row in view])

    def test_other_arrays_give_numpys(self):
        view = cancelling(12, 10)[::-2].T
        for x, want in (
            (b"\xff\x02", 257),
            (array.array("h", [-5, 2]), -3),
            ((ctypes.c_double * 2 * 2)((1e100, 1), (-1e100, 2)), 3),
            (np.float32(2.5), 2.5),
            (OnlyDLPack(view), exact_sum(view)),
        ):
            self.assertEqual((type(splitred.sum(x)), splitred.sum(x)), (np.ndarray, want))

    def test_without_numpy_results_are_memoryviews(self):
        code = "import sys; sys.modules['numpy'] = None; import splitred; print(splitred.mean(b'13').tolist())"
        self.assertEqual(subprocess.check_output([sys.executable, "-c", code]), b"50.0\n")

    def test_misuse(self):
        x, group = np.ones((4, 3)), np.arange(4)
        for kind, text, keywords in (
            (TypeError, "'axes'", {"axes": 0}),
            (TypeError, "axis must be an integer", {"axis": (0, 1.0)}),
            (ValueError, "axis cannot be", {"axis": 2**32}),
            (ValueError, "more than 32", {"axis": [0] * 33}),
            (ValueError, "axis", {"axis": 2}),
            (ValueError, "ddof cannot be", {"ddof": -1}),
            (TypeError, "dtype must be a string", {"dtype": 4}),
            (TypeError, "no bfloat16", {"dtype": "bf16"}),
            (TypeError, "goes with groups", {"group": group}),
            (TypeError, "goes with groups", {"groups": 4}),
            (TypeError, "this list", {"offsets": [0, 4]}),
            (TypeError, "mask", {"weights": np.ma.ones(3)}),
        ):
            self.assertRaisesRegex(kind, text, splitred.sum, x, **keywords)
        for bad in ("12", None, 1.5, np.ma.ones(2), *[np.ones(2, dtype) for dtype in "FgUO"]):
            self.assertRaises(TypeError, splitred.sum, bad)
        self.assertRaises(ValueError, splitred.reduce, "median", x)

    def test_a_state_refuses_another_job_and_goes_on(self):
        state, fresh = splitred.State("sum", axis=0), splitred.State("max", axis=0)
        self.assertRaisesRegex(ValueError, "no update", state.result)
        state.update(np.ones((2, 3)))
        state.merge(fresh)
        self.assertRaises(ValueError, fresh.merge, state)
        self.assertRaises(ValueError, state.update, np.ones((2, 4)))
        self.assertRaises(TypeError, state.merge, bytes(state))
        self.assertRaises(ValueError, splitred.State.from_bytes, bytes(state)[:-1])
        twin = copy.copy(state)
        state.merge(state)
        self.assertEqual([s.result()[0].tolist() for s in (state, twin)], [[4] * 3, [2] * 3])

    def test_a_state_of_groups_and_weights_goes_on_from_its_bytes(self):
        x, group, weights = cancelling(40, 2), np.arange(40) % 3, np.arange(40.0)[:, None]
        state = splitred.State("mean", groups=4, dtype="f32")
        for rows in (slice(15), slice(15, 40)):
            state.update(x[rows], group=group[rows], weights=weights[rows])
            state = splitred.State.from_bytes(bytes(state))
        want = splitred.reduce("mean", x, group=group, groups=4, weights=weights, dtype="f32")
        self.assertEqual(bits(state.result()), bits(want))

    def test_threads_share_a_state(self):
        x, state = cancelling(16, 3000), splitred.State("sum")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(state.update, x))
        self.assertEqual(state.result()[0], exact_sum(x))

    def test_other_threads_run_during_a_call(self):
        """With no switching, this thread can go on only if the call lets go of the GIL."""
        x, seen, interval = np.ones(1 << 20), [], sys.getswitchinterval()

        def work():
            for _ in range(2000):
                if seen:
                    return
                splitred.var(x)
            seen.append("held")

        sys.setswitchinterval(1000)
        self.addCleanup(sys.setswitchinterval, interval)
        splitred.var(x)
        (worker := threading.Thread(target=work)).start()
        seen.append("released")
        worker.join()
        self.assertEqual(seen, ["released"])

    def test_a_child_of_fork_goes_on(self):
        x = np.ones(1 << 22, "f4")
        self.assertEqual(splitred.sum(x), x.size)
        if not (child := os.fork()):
            try:
                os._exit(int(splitred.sum(x) != x.size))
            finally:
                os._exit(2)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_calls_keep_nothing(self):
        x = np.ones((3, 3), ">f8")

        def calls():
            for _ in range(300):
                splitred.reduce("sum,max", x, axis=[0], weights=x)
                self.assertRaises(ValueError, splitred.sum, x, weights=-x)
                state = splitred.State("sum")
                state.update(x)
                splitred.State.from_bytes(bytes(state)).result()

        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        calls()
        references, before = sys.getrefcount(x), tracemalloc.get_traced_memory()[0]
        calls()
        self.assertEqual(sys.getrefcount(x), references)
        self.assertLess(tracemalloc.get_traced_memory()[0] - before, 300 * 16, "less than an object a call")
