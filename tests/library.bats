#!/usr/bin/env bats
# libsplitred's reductions, against the command's. SEED picks other jobs.

load helpers

# check FOLDER cpu|gpu TEST...: with the library in that folder.
check() {
    [[ -z ${SANITIZER-} ]] || skip "Python cannot load an instrumented library"
    "${PYTHON:-python3}" "$ROOT/tests/library/check.py" "$1/libsplitred.so" "$2" "$BUILD/splitred" "${@:3}"
}

# on_card FOLDER TEST...: on the GPU of a run for it, and else on the emulator.
on_card() {
    if [[ -e $BUILD/libcuda.so.1 ]]; then
        LD_LIBRARY_PATH=$BUILD check "$1" gpu "${@:2}"
    elif [[ $SPLITRED_DEVICE != cpu ]]; then
        check "$1" gpu "${@:2}"
    else
        use_emulator
        LD_LIBRARY_PATH=$BUILD/emulator check "$1/emulator" gpu "${@:2}"
    fi
}

@test "drawn jobs on views of the host give the command's bits" {
    check "$BUILD" cpu drawn 300 "${SEED:-1}"
    check "$BUILD/small" cpu drawn 300 "$((${SEED:-1} + 1))"
}

@test "drawn jobs on views of a card give the command's bits" {
    on_card "$BUILD" drawn 150 "${SEED:-1}"
    on_card "$BUILD/small" drawn 150 "$((${SEED:-1} + 1))"
}

@test "a card's sums and means by group, of any width and range" {
    on_card "$BUILD/small" group_sums 150 "${SEED:-1}"
}

@test "views that are reduced in several slabs" {
    check "$BUILD" cpu slabs
    check "$BUILD/small" cpu slabs
}

@test "a card reads ragged ends, and views with gaps, where they lie" {
    on_card "$BUILD" ends
    on_card "$BUILD" gaps
}

@test "a card merges the slabs of a job that one launch cannot take" {
    on_card "$BUILD/small" ends 70001
}

@test "cells that all need a superaccumulator" {
    check "$BUILD" cpu hard
    EMULATOR_MULTIPROCESSORS=12 on_card "$BUILD" hard
    on_card "$BUILD/small" hard
}

@test "empty cells, bad numbers and misuse" {
    for name in empty faults misuse; do
        check "$BUILD" cpu $name
        on_card "$BUILD" $name
    done
}

@test "a wrong workspace or pointer is an error on a card" {
    on_card "$BUILD" queues
}

@test "threads with any rounding mode share a context, also with the child of a fork" {
    [[ -x $BUILD/tests/library/threads ]] || skip "this is a run on the emulator"
    gives '' "$BUILD/tests/library/threads"
    [[ -n ${SANITIZER-} ]] || gives '' "$BUILD/tests/library/threads" fork
}

@test "the CUDA example builds, and on a card its graph gives exact sums" {
    [[ -z ${SANITIZER-} && -n $(command -v nvcc) ]] || skip "it needs nvcc, and a plain build"
    nvcc "$ROOT/man/examples/cuda.cu" -I"$ROOT/src" -L"$BUILD" -lsplitred -o rows
    [[ $SPLITRED_DEVICE == cpu || -e $BUILD/libcuda.so.1 ]] || LD_LIBRARY_PATH=$BUILD gives '3 16777219' ./rows
}

@test "only the names of the header are exported" {
    [[ -z ${SANITIZER-} ]] || skip "a sanitizer adds names"
    sed -nE 's/^SR_API .*[ *](sr_[a-z_]+)\(.*/\1/p' "$ROOT/src/splitred.h" | sort >declared
    nm -D --defined-only "$BUILD/libsplitred.so" | awk '{ print $3 }' | sort >shared
    grep -qx sr_compute shared
    diff declared shared
    [[ ! -e $BUILD/libsplitred.a ]] || nm -g --defined-only "$BUILD/libsplitred.a" | awk 'NF == 3 { print $3 }' | sort | diff - shared
}
