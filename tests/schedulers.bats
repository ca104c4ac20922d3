#!/usr/bin/env bats
# Shards under the schedulers that users run. All processes stay on this machine.
# shellcheck disable=SC2030,SC2031 # each test exports its own variables

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset OMPI_COMM_WORLD_RANK OMPI_COMM_WORLD_SIZE PMI_RANK PMI_SIZE SLURM_PROCID SLURM_NTASKS
    unset SLURM_JOB_ID SLURM_STEP_ID SLURM_STEPID SLURM_ARRAY_TASK_ID SLURM_LOCALID
    py "np.save('x', np.random.default_rng(1).normal(size=(1001, 5)) * 10.0 ** np.arange(-20, 30, 10))"
    JOB=("sum,std,argmax" x.npy --axis 0)
    splitred "${JOB[@]}" >want
}

@test "mpirun gives each rank its shard" {
    mpirun --version 2>/dev/null | grep -q 'Open MPI' || skip "Open MPI is not installed"
    mpirun --allow-run-as-root --oversubscribe --host localhost:3 -n 3 \
        splitred "${JOB[@]}" --shard auto --partial -o part%r.state
    splitred merge part0.state part1.state part2.state | cmp want -
}

@test "GNU Parallel runs the shards, into files or one pipe" {
    parallel --version 2>/dev/null | grep -q GNU || skip "GNU Parallel is not installed"
    export PARALLEL_HOME=$PWD
    parallel splitred "${JOB[@]}" --shard {}/4 --partial -o part%r.state ::: 0 1 2 3
    splitred merge part?.state | cmp want -
    parallel splitred "${JOB[@]}" --shard {}/4 --partial ::: 3 1 0 2 | splitred merge | cmp want -
}

@test "Slurm's variables give the shard" {
    for rank in 0 1; do
        SLURM_PROCID=$rank SLURM_NTASKS=2 splitred "${JOB[@]}" --shard auto --partial -o %r-%r.state --profile=%r.json
    done
    splitred merge 0-0.state 1-1.state | cmp want -
    [[ $(echo ./*.json) == './0.json ./1.json' ]]
}

@test "a batch script and a job array are told that they are only rank 0" {
    export SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=2
    gives '' env SLURM_STEP_ID=0 splitred "${JOB[@]}" --shard auto --partial -o 0.state
    run -0 splitred "${JOB[@]}" --shard auto --partial -o 0.state
    [[ $output == *'outside srun'*0/2* ]]
    export SLURM_NTASKS=1 SLURM_STEP_ID=0 SLURM_ARRAY_TASK_COUNT=3
    run -0 env SLURM_ARRAY_TASK_ID=1 splitred "${JOB[@]}" --shard auto --partial -o 0.state
    [[ $output == *'job array'* ]]
    advice=${output##* and }
    for task in 0 1 2; do
        SLURM_ARRAY_TASK_ID=$task bash -c "splitred ${JOB[*]} $advice --partial -o %r.state"
    done
    splitred merge ./?.state | cmp want -
    refuses SLURM_ARRAY_TASK_COUNT env -u SLURM_NTASKS SLURM_ARRAY_TASK_ID=1 splitred "${JOB[@]}" --shard auto --partial
}

@test "the ranks of a machine share its memory" {
    # allowed VARIABLE=VALUE...: the bytes that a refusal says that there are.
    allowed() {
        env "$@" splitred sum --dtype f64 --shape 0,1000000000000000 --axis 0 -q </dev/null 2>&1 |
            grep -oP -- '--memory allows \K\d+'
    }
    whole=$(allowed A=1)
    gives $((whole / 4)) allowed OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=4 SLURM_LOCALID=0
    gives $((whole / 2)) allowed MPI_LOCALRANKID=0 MPI_LOCALNRANKS=2
    gives $((whole / 8)) allowed SLURM_LOCALID=0 SLURM_NODEID=3 'SLURM_STEP_TASKS_PER_NODE=1,2(x2),8(x2),4'
    gives "$whole" allowed SLURM_LOCALID=0 SLURM_NODEID=0 SLURM_TASKS_PER_NODE=4
}

@test "Open MPI's variables come before PMI's, and those before Slurm's" {
    export SLURM_PROCID=0 SLURM_NTASKS=1 PMI_RANK=1 PMI_SIZE=2
    splitred "${JOB[@]}" --shard auto --partial | cmp - <(splitred "${JOB[@]}" --shard 1/2 --partial)
    export OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3
    splitred "${JOB[@]}" --shard auto --partial | cmp - <(splitred "${JOB[@]}" --shard 2/3 --partial)
}

@test "--shard auto does not guess" {
    refuses "SLURM_PROCID is set" splitred "${JOB[@]}" --shard auto --partial
    refuses "PMI_SIZE is not" env PMI_RANK=0 splitred "${JOB[@]}" --shard auto --partial
    refuses "PMI_RANK=2" env PMI_RANK=2 PMI_SIZE=2 splitred "${JOB[@]}" --shard auto --partial
}

@test "a killed shard leaves nothing that merge accepts" {
    mkdir out
    mkfifo input
    for target in out/0.state -; do
        splitred sum input --dtype uint8 --from raw --shape 8000000,2 --axis 1 --chunk 64K --shard 0/1 --partial \
            -o $target >out/piped.state 3>&- &
        exec 4>input
        head -c 4000000 /dev/zero >&4 # more than a pipe holds, so the shard is at work
        kill -KILL $!
        wait $! || true
        exec 4>&-
    done
    [[ ! -e out/0.state && -s out/piped.state ]]
    while read -r left; do
        refuses "$left" splitred merge "$left" --partial -o merged.state
    done < <(find out -type f)
}
