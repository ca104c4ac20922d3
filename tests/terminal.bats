#!/usr/bin/env bats
# What a person at a terminal sees.

load helpers

@test "a single value shows bare" {
    gives '55' on_terminal 'seq 10 | splitred sum -q'
    gives 'sum\n 55' on_terminal 'seq 10 | splitred sum -q --header'
}

@test "anything more is an aligned table with a header" {
    seq 1000 >long-name
    seq 2 >日本
    gives 'name          sum   mean\nlong-name  500500  500.5\n日本            3    1.5' \
        on_terminal 'splitred sum,mean -q long-name 日本'
    gives 'sum\n  1\n  2' on_terminal 'splitred sum -q --every 1 日本'
}

@test "kept axes show their coordinates or indices, and keys their names" {
    gives 'month  lat  max\n    1    0   22\n    1   60    5' \
        on_terminal "splitred max $TESTDATA/samples/sea-2021.nc:sst --group :time.month --sel time=2021-01 --keep lat"
    npy x.npy '[[1, 2], [3, 4]]'
    gives 'dim0  sum\n   0    3\n   1    7' on_terminal 'splitred sum x.npy --axis 1'
    gives 'index  sum\n    0    3\n    1    7' on_terminal 'splitred sum x.npy --axis 1 --index'
}

@test "JSON and info are not aligned" {
    seq 2 >x
    gives '{"sum":3,"max":2}' on_terminal 'splitred sum,max -q x --to json'
    gives 'x\tf64\t2' on_terminal 'splitred info x'
}

@test "binary output is refused" {
    for option in '--to npy' '--to npz' '--to raw' '--to raw -o /dev/tty' --partial; do
        run on_terminal "seq 2 | splitred sum $option"
        [[ $status -eq 2 && $output == 'splitred: '*terminal* ]]
    done
}

@test "the progress line comes unasked after a second, and is erased before the result" {
    [[ $SPLITRED_DEVICE == cpu ]] || skip "the input has to stall after the device has started"
    head -c 1M /dev/zero >part
    local slow='{ cat part; sleep 1.5; cat part; } | splitred count --dtype f32 --chunk 64K'
    run on_terminal "$slow"
    [[ $status -eq 0 && $output == $'\r'*'B/s'*$'\r\e[K524288' ]]
    gives 524288 on_terminal "$slow -q"
}
