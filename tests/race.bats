#!/usr/bin/env bats
# --device auto: the CPU begins, and a card takes over, fails or gives the work back. No bit may change.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    use_emulator
    unset SPLITRED_DEVICE
    export EMULATOR_LOG=$PWD/log
}

# Values whose sums need superaccumulators, in some ten batches of 4K.
make_inputs() {
    py "r = np.random.default_rng(1)
x = r.normal(size=(1200, 4)) * 2.0 ** r.integers(-300, 300, (1200, 4))
np.save('x.npy', x)
np.save('keys.npy', np.arange(1200) // 170)
np.save('groups.npy', r.integers(0, 9, 1200))
np.save('offsets.npy', [0, 0, 5, 700, 701, 1200])
np.save('small.npy', r.integers(0, 5, 4800))
np.savez('many.npz', **{f'a{i}': x[i * 100:i * 100 + 100] for i in range(12)})"
}

# ends_on DEVICE: the last command's -v says so, and the card had its turn.
ends_on() {
    grep -q 'trying the GPU' said
    if [[ $1 == cpu ]]; then grep -q 'the CPU does the rest' said; else run ! grep 'the CPU does the rest' said; fi
}

# hands_over JOB...: early and late, to a card that finishes, gives up or fails.
hands_over() {
    local plan
    splitred "$@" --chunk 4K --device cpu >want
    for plan in 1:gpu 5:gpu 2,7:cpu 6,3:cpu; do
        SPLITRED_HANDOVER=${plan%:*} splitred "$@" --chunk 4K -v 2>said >got
        cmp got want
        ends_on "${plan#*:}"
    done
    EMULATOR_FAIL=cuStreamWaitEvent:4:719 SPLITRED_HANDOVER=3 splitred "$@" --chunk 4K -v 2>said >got
    cmp got want
    grep -q 'the CPU does the rest.*CUDA error 719' said
}

@test "a handover changes no bit of axes, offsets, keys or groups" {
    make_inputs
    for cut in --axis={0,1} --offsets=offsets.npy --keys=keys.npy --group=groups.npy; do
        hands_over sum,var,argmax x.npy "$cut"
    done
    hands_over rle small.npy
}

@test "a handover changes no bit of percentiles, counts, many arrays or a state" {
    make_inputs
    hands_over median x.npy --axis 0
    hands_over counts small.npy
    hands_over sum many.npz --axis 1
    hands_over sum many.npz --total --partial
    hands_over describe many.npz
}

@test "each byte of output is written once, whichever device is ahead" {
    npy x.npy 'np.arange(60000.).reshape(-1, 2)'
    job=(sum --axis 1 --chunk 32K)
    splitred "${job[@]}" x.npy --device cpu >want.txt
    splitred "${job[@]}" x.npy --device cpu -o want.npy
    splitred "${job[@]}" x.npy --device cpu -o want.gz
    tail -c +129 x.npy >x.raw
    for SPLITRED_HANDOVER in 1 12 2,12 12,7; do
        export SPLITRED_HANDOVER
        splitred "${job[@]}" x.npy | cmp - want.txt
        splitred "${job[@]}" x.npy -o got.gz
        cmp got.gz want.gz
        splitred "${job[@]}" --dtype f64 --shape -1,2 --to npy < <(cat x.raw) >got.npy # its header comes last
        py "assert (np.load('got.npy') == np.load('want.npy')).all()"
    done
    SPLITRED_HANDOVER=1 refuses 'No space left' splitred "${job[@]}" x.npy -o /dev/full
}

@test "a compressed pipe goes to the card and back, with or without room for its recording" {
    npy x.npy 'np.random.default_rng(1).integers(0, 1 << 62, 700000)'
    gzip -1k x.npy
    job=(sum --chunk 1M -v)
    splitred sum x.npy >want
    SPLITRED_HANDOVER=3 splitred "${job[@]}" < <(cat x.npy.gz) 2>said | cmp - want
    ends_on gpu
    grep -q 'launched write_symbols' log
    SPLITRED_HANDOVER=2 EMULATOR_FAIL=cuLaunchKernel:2:719 splitred "${job[@]}" < <(cat x.npy.gz) 2>said | cmp - want
    ends_on cpu
    for TMPDIR in "$PWD" "$PWD/absent"; do
        TMPDIR=$TMPDIR SPLITRED_HANDOVER=1,6 splitred "${job[@]}" < <(cat x.npy) 2>said | cmp - want
        ends_on cpu
    done
    SPLITRED_HANDOVER=1 splitred "${job[@]}" --memory 6M < <(cat x.npy) 2>said | cmp - want
    grep -q 'the CPU does the rest: pipes are recorded' said
    SPLITRED_HANDOVER=5 splitred "${job[@]}" --memory 6M < <(cat x.npy) 2>said | cmp - want
    grep -q 'the CPU does the rest: too much of a pipe' said
}

@test "a card that is absent or full costs nothing" {
    npy x.npy 'np.ones((2, 200000), "f4")'
    export SPLITRED_HANDOVER=2
    for fault in EMULATOR_FAIL=cu{Init:1:100,MemAlloc:1:2,MemHostAlloc:1:2} EMULATOR_MEMORY=$((4 << 20)); do
        env "$fault" splitred sum x.npy --axis 0 --chunk 64K -v 2>said >got
        gives 2 sort -u got
        grep -q 'the CPU does the rest' said
    done
    SPLITRED_HANDOVER=0 refuses SPLITRED_HANDOVER splitred sum x.npy
}

@test "notices, findings and errors come once" {
    py "np.savez('x.npz', **{f'a{i}': np.full(500, np.nan) for i in range(24)})
np.savez('y.npz', **{f'a{i}': np.ones(500) for i in range(23)})"
    npy x.npy 'np.ones(5000)'
    gzip -c x.npy | head -c -3 >cut.npy.gz
    for job in 'sum x.npz --check-finite' 'diff x.npz y.npz' 'sum cut.npy.gz'; do
        read -ra words <<<"$job --chunk 4K"
        run --separate-stderr splitred "${words[@]}" --device cpu
        # shellcheck disable=SC2154 # Bats sets stderr
        want="$status $output $stderr"
        [[ $status -ne 0 ]]
        for plan in 4 21 3,21; do
            SPLITRED_HANDOVER=$plan run --separate-stderr splitred "${words[@]}"
            [[ "$status $output $stderr" == "$want" ]]
        done
    done
}

@test "work that looks long starts the card, and does not wait for it" {
    py "import gzip
open('x.gz', 'wb').write(gzip.compress(np.random.default_rng(1).integers(0, 2, 1 << 20, 'u1').tobytes(), 1) * 128)"
    EMULATOR_START_SECONDS=1000 run timeout 100 splitred count x.gz --dtype uint8 --shape $((1 << 40)) -j 1 -v
    [[ $status -eq 2 && $output == *'starting the GPU in the background'* && $output != *'trying the GPU'* ]]
}

@test "a card that proves slower gives the work back" {
    [[ -z ${SANITIZER-} ]] || skip "an instrumented CPU may be slower than the emulator"
    py "np.lib.format.open_memmap('x.npy', 'w+', 'f4', (1 << 36,))"
    mkfifo said
    splitred kurtosis x.npy --chunk 64K -j 1 -v 2>said 3>&- &
    run timeout 100 grep -m 1 'the CPU does the rest' said
    kill $! || true
    [[ $output == *'s more, and the GPU'* ]]
}

@test "a slow pipe and a table load no driver" {
    slowly() {
        for _ in {1..10}; do
            head -c 1M /dev/zero
            sleep 0.05
        done
    }
    gives 0 splitred sum --dtype f32 --chunk 64K < <(slowly)
    gives 500000500000 splitred sum --chunk 64K < <(seq 1000000)
    [[ ! -e log ]]
}
