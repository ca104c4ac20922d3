#!/usr/bin/env bats
# Both sides of every size at which the work changes path. The sizes are those of src/base/tuning.h and kernels/tuning.h.

load helpers

random_jobs() {
    [[ -x $1 ]] || skip "$1 is not built"
    "${PYTHON:-python3}" "$ROOT/tests/dispatch/jobs.py" "$1" --seed "${SEED:-1}" --count "$2"
}

@test "random jobs are exact when every block, window, spool and batch is small" {
    local count=300
    [[ $SPLITRED_DEVICE == cpu && -z ${SANITIZER-} ]] || count=100
    random_jobs "$BUILD/small/splitred" $count
}

@test "the same, through the GPU's staging and kernels" {
    [[ $SPLITRED_DEVICE == cpu ]] || skip "the test before ran on the GPU"
    SPLITRED_DEVICE=gpu random_jobs "$BUILD/small/emulator/splitred" 40
    EMULATOR_PACKED=1 SEED=2 SPLITRED_DEVICE=gpu random_jobs "$BUILD/small/emulator/splitred" 30
}

@test "a cell of more than 2^30 elements, which a kernel's 32-bit places cannot span" {
    [[ $SPLITRED_DEVICE != cpu && ! -e $BUILD/libcuda.so.1 ]] || skip "it takes too long without a card"
    py "with open('x.bin', 'wb') as x:
    x.write(np.float16(3).tobytes())
    x.seek(2 * (2**30 + 99))
    x.write(np.float16(5).tobytes())"
    gives 8 splitred sum x.bin --dtype f16 --chunk 3G --runs 1
    gives '5\t1073741923' splitred max,argmax x.bin --dtype f16 --chunk 3G --runs 1
}

@test "a row of the registry that no kernel can serve does not compile" {
    use_emulator
    compile_row() {
        echo "#define SR_REDUCTION_KERNELS(X) X(tried, $1)" >registry.h
        c++ -std=c++17 -fsyntax-only -I. -I"$ROOT/tests/emulator" -I"$ROOT/src" -I"$ROOT/kernels" -DSR_NAME=tried \
            -x c++ "$ROOT/kernels/reduce/kernel.cu" 2>&1
    }
    compile_row 'ROWS, SR_F32, SR_TUNED_SUM, 3'
    [[ $(compile_row 'ROWS, SR_C64, SR_TUNED_SUM, 3') == *'has no loader'* ]]
    [[ $(compile_row 'ROWS, SR_F32, SR_ACC_SUM, 3') == *'every kernel counts'* ]]
}
