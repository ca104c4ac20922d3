"""PyTorch, CuPy and JAX, where they are installed: on a card if SPLITRED_DEVICE names one, and else on the host."""

import importlib
import os
import unittest

import numpy as np
import splitred
from jobs import Jobs, cancelling, exact_sum

ON_CARD = os.environ.get("SPLITRED_DEVICE", "cpu").startswith("gpu")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def installed(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


torch, jax, cupy = installed("torch"), installed("jax"), ON_CARD and installed("cupy")
# The first two cancel, and a sum in bf16 or f32 loses the rest.
NARROW = [2.0**40, -(2.0**40), 1.5, 2.0**-7]


@unittest.skipUnless(torch, "needs PyTorch")
class Torch(Jobs, unittest.TestCase):
    def there(self, x):
        return torch.from_numpy(x).to("cuda" if ON_CARD else "cpu")

    def back(self, x):
        return x.cpu().numpy()

    def test_narrow_floats(self):
        result = splitred.sum(self.there(np.array(NARROW)).bfloat16(), dtype="bf16")
        self.assertEqual((result.dtype, result.item()), (torch.bfloat16, sum(NARROW)))

    def test_tensors_that_are_more_than_their_memory(self):
        x = self.there(np.arange(4.0))
        self.assertEqual(splitred.sum(torch.nn.Parameter(x)).item(), 6)
        self.assertEqual(splitred.sum(torch.complex(x, x).conj().imag).item(), -6)
        for bad in (x.to_sparse(), x.to("meta"), torch.complex(x, x)):
            self.assertRaises((TypeError, ValueError), splitred.sum, bad)

    @unittest.skipUnless(ON_CARD, "needs a card")
    def test_operands_must_be_on_the_card_too(self):
        for weights in (np.ones(4), torch.ones(4)):
            self.assertRaises(ValueError, splitred.sum, self.there(np.ones(4)), weights=weights)

    @unittest.skipUnless(ON_CARD, "needs a card")
    def test_the_workspace_is_given_back(self):
        x = self.there(np.ones(1 << 20))
        before = torch.cuda.memory_allocated()
        self.assertEqual(splitred.sum(x).item(), 1 << 20)
        self.assertLessEqual(torch.cuda.memory_allocated(), before)

    @unittest.skipUnless(ON_CARD, "needs a card")
    def test_a_graph_is_replayed_on_new_values(self):
        x, graph = self.there(np.ones((300, 8))), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = splitred.sum(x, axis=0)
        for seed in range(2):
            x.copy_(self.there(fresh := cancelling(300, 8, seed=seed)))
            graph.replay()
            self.assertEqual(result.tolist(), [exact_sum(column) for column in fresh.T])

    @unittest.skipUnless(ON_CARD, "needs a card")
    def test_a_graph_updates_a_state(self):
        x, graph, state = self.there(np.zeros((300, 8))), torch.cuda.CUDAGraph(), splitred.State("sum", axis=0)
        state.update(x)
        with torch.cuda.graph(graph):
            state.update(x)
            (result,) = state.result()
        batches = cancelling(3, 300, 8)
        for batch in batches:
            x.copy_(self.there(batch))
            graph.replay()
        self.assertEqual(result.tolist(), [exact_sum(column) for column in batches.T])


@unittest.skipUnless(cupy, "needs CuPy and a card")
class CuPy(Jobs, unittest.TestCase):
    def there(self, x):
        return cupy.array(x)

    def back(self, x):
        return x.get()

    def test_negative_strides_on_a_stream_of_its_own(self):
        x = cancelling(40, 30)
        with cupy.cuda.Stream(non_blocking=True):
            got = splitred.sum(self.there(x)[::-1, ::-2], axis=1).tolist()
        self.assertEqual(got, [exact_sum(row) for row in x[::-1, ::-2]])

    @unittest.skipUnless(torch, "needs PyTorch")
    def test_an_operand_of_another_library(self):
        self.assertEqual(splitred.sum(cupy.ones(4), weights=torch.arange(4.0, device="cuda")).item(), 6)


@unittest.skipUnless(jax, "needs JAX")
class Jax(Jobs, unittest.TestCase):
    def there(self, x):
        with jax.enable_x64(True):
            return jax.device_put(x, jax.devices("gpu" if ON_CARD else "cpu")[0])

    def test_narrow_floats(self):
        x = np.array(NARROW, jax.numpy.bfloat16)
        result = splitred.sum(self.there(x), dtype="bf16")
        self.assertEqual((result.dtype, result.item()), (x.dtype, sum(NARROW)))
        self.assertEqual(splitred.sum(x), sum(NARROW))

    def test_tracers_are_refused(self):
        self.assertRaisesRegex(TypeError, "outside jit", jax.jit(splitred.sum), self.there(np.ones(2, "f4")))
