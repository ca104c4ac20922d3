#!/usr/bin/env bats
# Choosing a device, and what happens when it is absent or fails. The faults come from the emulated driver.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load helpers

start_emulator() {
    use_emulator
    unset SPLITRED_DEVICE
    export EMULATOR_LOG=$PWD/log
    npy x.npy 'np.ones(2048)'
    mkdir out
    echo old >out/result
}

old_result_stays() {
    gives old cat out/result
    gives result ls -A out
}

@test "a device that is not there is status 3, and an unknown one status 2" {
    npy x.npy '[1.0]'
    fails 3 'gpu:999' splitred sum x.npy --device gpu:999
    SPLITRED_DEVICE=gpu:999 fails 3 'gpu:999' splitred sum x.npy
    SPLITRED_DEVICE=gpu:999 gives 1 splitred sum x.npy --device cpu
    refuses 'tpu' splitred sum x.npy --device tpu
    SPLITRED_ISA=mmx refuses 'SPLITRED_ISA' splitred sum x.npy --device cpu
}

@test "without a driver that loads, gpu fails and auto uses the CPU" {
    npy x.npy '[1.0]'
    echo broken >libcuda.so.1
    [[ $SPLITRED_DEVICE == cpu ]] || skip "the suite's own driver would be found first"
    export LD_LIBRARY_PATH=$PWD
    fails 3 'gpu:0' splitred sum x.npy --device gpu
    gives 1 splitred sum x.npy --device auto --profile=profile.json
    profile_has "p['device'] == 'cpu'"
}

@test "auto starts the driver for --profile, --runs and --repeat, but not for a small job" {
    start_emulator
    gives 2048 splitred sum x.npy
    [[ ! -e log ]]
    for option in --profile=profile.json --runs=2 --repeat=2; do
        gives 2048 splitred sum x.npy $option
        grep -q launched log
        rm log
    done
    profile_has "p['device'] == 'gpu' and p['device_name'] == 'Emulator'"
}

@test "when the card cannot start, auto carries on with the CPU and gpu does not" {
    start_emulator
    for call in cuInit:1:100 cuDevicePrimaryCtxRetain:1:2 cuStreamCreate:2 cuModuleLoadData:1:209; do
        export EMULATOR_FAIL=$call
        gives 2048 splitred sum x.npy --profile=profile.json
        profile_has "p['device'] == 'cpu'"
        fails 3 'gpu:0' splitred sum x.npy --device gpu -o out/result
    done
    fails 3 'CUDA_ARCH' splitred sum x.npy --device gpu
    old_result_stays
}

@test "a card that is out of memory is status 3, with a cure" {
    start_emulator
    EMULATOR_FAIL=cuMemAlloc:1:2 fails 3 'out of memory' splitred sum x.npy --device gpu -o out/result
    EMULATOR_FAIL=cuCtxSetLimit:1:2 fails 3 'out of memory' splitred sum x.npy --device gpu -o out/result
    EMULATOR_FAIL=cuMemHostAlloc:1:2 fails 3 '--chunk' splitred sum x.npy --device gpu -o out/result
    old_result_stays
}

@test "an input larger than the card's memory passes through it" {
    start_emulator
    npy large.npy 'np.ones(6 << 20, "f4")'
    EMULATOR_MEMORY=$((16 << 20)) gives $((6 << 20)) splitred sum large.npy --device gpu
}

@test "a failure of any call, early or late, keeps the old output and leaves no litter" {
    start_emulator
    npy keys.npy 'np.arange(2048) // 100'
    for cut in --axis=0 --keys=keys.npy --group=keys.npy; do
        for call in cu{MemAlloc,MemcpyHtoDAsync,MemcpyDtoHAsync,MemsetD8Async,ModuleGetFunction,LaunchKernel} \
            cu{StreamWaitEvent,StreamSynchronize,EventRecord,EventElapsedTime}; do
            for use in 1 3; do
                EMULATOR_FAIL=$call:$use:700 fails 3 'CUDA error 700' \
                    splitred sum x.npy $cut --chunk 4K --device gpu -o out/result
            done
        done
    done
    old_result_stays
}

@test "runs may far outnumber what the card holds, in any order of arrival" {
    start_emulator
    npy x.npy 'np.ones((1024, 2))'
    for seed in 1 2 3; do
        EMULATOR_SEED=$seed gives '1024\n1024' splitred sum x.npy --axis 0 --runs 1024 --device gpu
    done
    grep -q 'launched .* 1024$' log
}

@test "the ranks on a node take the cards in turn, unless one is named" {
    start_emulator
    export EMULATOR_CARDS=2 OMPI_COMM_WORLD_LOCAL_SIZE=4
    for rank in 0 1 2 3; do
        OMPI_COMM_WORLD_LOCAL_RANK=$rank gives 2048 splitred sum x.npy --device gpu
    done
    OMPI_COMM_WORLD_LOCAL_RANK=1 gives 2048 splitred sum x.npy --device gpu:0
    gives 'card 0\ncard 1\ncard 0\ncard 1\ncard 0' grep ^card log
}

@test "a card that has only PTX to run is told of" {
    start_emulator
    EMULATOR_ARCHITECTURE=990 splitred sum x.npy --device gpu 2>notice
    grep -q 'no machine code for sm_990.*CUDA_ARCH=native' notice
    built=$(splitred --version | grep -oE 'sm_[0-9]+' | head -1)
    EMULATOR_ARCHITECTURE=${built#sm_} gives 2048 splitred sum x.npy --device gpu
}

@test "auto hands the job to the CPU whenever the card fails, and writes each byte once" {
    start_emulator
    npy x.npy 'np.arange(200000.).reshape(-1, 2)'
    gzip -k x.npy
    job=(sum --axis 1 --chunk 256K --runs 2)
    splitred "${job[@]}" x.npy --device cpu >want
    for fault in cuCtxSetLimit:1:2 cuMemAlloc:2:2 cuMemHostAlloc:1:2 cuLaunchKernel:1:719 cuLaunchKernel:6:719; do
        export EMULATOR_FAIL=$fault
        rm -f log
        splitred "${job[@]}" x.npy | cmp - want
        grep -q '^failed' log
        splitred "${job[@]}" <x.npy >got
        cmp got want
        splitred "${job[@]}" < <(cat x.npy) | cmp - want
        splitred "${job[@]}" <(cat x.npy.gz) -o out/result
        cmp out/result want
    done
    splitred "${job[@]}" x.npy --device cpu --to npy >want
    splitred "${job[@]}" < <(cat x.npy) --to npy --profile=profile.json >got
    cmp got want
    profile_has "p['device'] == 'cpu'"
}

@test "cells that are too many for the card are the card's failure" {
    start_emulator
    npy x.npy 'np.ones((2, 200000), "f4")'
    export EMULATOR_MEMORY=$((4 << 20))
    fails 3 'the card has 4 MiB free' splitred sum x.npy --axis 0 --device gpu --chunk 64K
    splitred sum x.npy --axis 0 --runs 2 --chunk 64K >got
    gives 2 sort -u got
}

@test "a copy that fills one allocation is not joined with the copy into its neighbour" {
    start_emulator
    npy x.npy 'np.ones(2044, "f4")' cuts.npy '[0, 1020, 2044]' # the second batch fills the buffer of the first
    EMULATOR_PACKED=1 gives '1\n1' splitred median x.npy --offsets cuts.npy --chunk 4K --device gpu
}
