#!/usr/bin/env bats
# The Python package, as `make python` leaves it. package/package.bats has its wheel.

load helpers

setup() {
    [[ -z ${SANITIZER-} ]] || skip "Python cannot load an instrumented module"
    cd "$BATS_TEST_TMPDIR" || return
    export PYTHONPATH=$BUILD/python:$ROOT/tests/python
}

@test "arrays of the host" {
    "$PYTHON" -m unittest test_host
}

@test "arrays of PyTorch, CuPy and JAX" {
    py "from importlib.util import find_spec; assert any(map(find_spec, ['torch', 'cupy', 'jax']))" 2>/dev/null ||
        skip "none of them is installed"
    "$PYTHON" -m unittest test_libraries
}

@test "arrays of an emulated card" {
    [[ -d $BUILD/emulator/python ]] || skip "the emulator needs cuda.h"
    PYTHONPATH=$BUILD/emulator/python:$PYTHONPATH LD_LIBRARY_PATH=$BUILD/emulator "$PYTHON" -m unittest test_emulated
}

@test "the examples of the manual and the README print what they show" {
    sed -n '/^>>>/,/^\.Ed/{s/^\.Ed//;p}' "$ROOT/man/splitred-python.7" >manual.txt
    # shellcheck disable=SC2016 # these are Markdown fences
    sed -n '/^>>>/,/^```/{s/^```//;p}' "$ROOT/README.md" >readme.txt
    [[ -s manual.txt && -s readme.txt ]]
    gives '' "$PYTHON" -m doctest manual.txt readme.txt
}

@test "the import loads no array library" {
    gives '' "$PYTHON" -c "import splitred, sys; assert not {'numpy', 'torch', 'cupy', 'jax', 'ctypes'} & set(sys.modules)"
}
