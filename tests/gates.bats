#!/usr/bin/env bats
# Checks for scripts: --fail-if, and the totals, masks and positions of diff.
# shellcheck disable=SC2154 # Bats sets stderr
load helpers
load formats

@test "an integer is compared exactly, at any size and however the number is spelt" {
    npy x.npy 'np.array([2**63 - 1] * 3 + [-5])'
    squares=255211775190703847542190723352697503772
    for test in "sumsq==$squares" "sumsq>${squares%2}1.9" "sumsq<$squares.1" "sumsq==${squares}00e-2" 'sumsq<1e300' \
        'sumsq<inf' 'min>-1e999999999999999999999' 'min<-4.5' 'min>-5.5' 'min==-.5e1' 'min<-0' ' count >= +4 ' \
        'max>9223372036854775806' 'count>1e-400'; do
        run -1 splitred sumsq,min,max,count x.npy --fail-if "$test"
    done
    for test in "sumsq!=$squares.0" "sumsq>=$squares.001" 'min<=-5.000000000000000000001' 'max>=9223372036854775808'; do
        run -0 splitred sumsq,min,max,count x.npy --fail-if "$test"
    done
}

@test "each array that fails is named once, and its results are written" {
    py "np.savez('m', a=[[1., 9], [9, 9]], b=[[1., 1]], c=[[np.nan, 1]])"
    finds 'a\t9\na\t9\nb\t1\nc\tnan' "splitred: a: --fail-if 'max>5': it is 9
splitred: c: --fail-if 'max>5': it is nan
splitred: m.npz:c: a NaN makes a result nan; --skip-nan leaves NaNs out" splitred max m.npz --axis 1 --fail-if 'max>5'
    finds '28\t9' '*median>8*' splitred sum,median m.npz:a --fail-if 'sum<0' --fail-if 'median>8'
    finds nan '*it is nan' splitred min --from text --dtype i32 --missing 1 --fail-if 'min<0' <<<1
    splitred sum m.npz:b --partial -o state
    finds 2 '*sum==2*' splitred merge state --fail-if sum==2
    refuses 'max is not among' splitred merge state --fail-if max==2
    refuses 'the last merge' splitred sum m.npz --partial --fail-if sum==2
    for test in '' sum '>1' 'sum=1' 'sum x>1' 'sum>' 'sum>1 2' 'sum!=nan' 'su>1'; do
        refuses --fail-if splitred sum m.npz --fail-if "$test"
    done
}

@test "in diff, --fail-if decides which pairs are shown" {
    py "np.savez('a', p=[3., 4], q=[1.], r=[8.]); np.savez('b', p=[3., 4.5], q=[1.], r=[4.])"
    gives '' splitred diff a.npz b.npz --fail-if 'reldist>1'
    finds 'r\t1\t1\t4\t0\t4503599627370496\t1' 'splitred: r: *' splitred diff a.npz b.npz --fail-if 'maxdiff>0.5'
    finds 'q\t1\t0\t0\t0\t0\t0' 'splitred: q: *' splitred diff a.npz b.npz --fail-if differ==0
    run -0 splitred diff a.npz b.npz --fail-if 'reldist>1' --all
    [[ ${#lines[@]} -eq 3 ]]
}

@test "a total of diff counts equal pairs too, and has no ulps if a pair has two dtypes" {
    py "f4 = np.float32
np.savez('a', **{'l0.w': f4([3, 0]), 'l0.b': f4([[0, 0], [1, 0]]), 'l1.w': f4([4]), 'l1.b': [0.0]})
np.savez('b', **{'l0.w': f4([3, 0]), 'l0.b': f4([[0, 0], [0, 0]]), 'l1.w': [4.0], 'l1.b': [0.0]})
np.savez('c', x=[1], y=[2])"
    finds '8\t1\t1\t4\tnan\t0.2\tl0.b:1,0' '' splitred diff a.npz b.npz --total --index
    finds 'l0\t6\t1\t1\t4\t1065353216\t0.3333333333333333\nl1\t2\t0\t0\t0\tnan\t0' '' \
        splitred diff a.npz b.npz --rollup 'l[0-9]' --all
    finds '' '*no such array*' splitred diff a.npz c.npz --rollup l --all
}

@test "a step keeps out of the total of a checkpoint's tensors" {
    write "from checkpoints import *
for name, step, w in ('a', 1000, [3, 0]), ('b', 1001, [3, 4]):
    put(name, torch_zip(named(step=opcodes(step), w=tensor('0', 2, 0, (2,), (1,))), {'data/0': np.float32(w).tobytes()}))"
    finds 'total\t2\t1\t4\t1\t1082130432\t0.8\nstep\t1\t1\t1\t0\t1\t0.000999000999000999' '' splitred diff a b --total
}

@test "--where tests the first input, and --check-finite both" {
    py "np.savez('a', x=[1., 2, 3], keep=[1, 0, 0], word=['a', 'b', 'c']); np.savez('b', x=[1., 5, 3], word=['a', 'b', 'c'])
np.save('finite', [1.0]); np.save('infinite', [np.inf])"
    gives '' splitred diff a.npz b.npz --where :keep --exclude keep --slice :2
    gives '' splitred diff a.npz:x b.npz:x --where '!=2'
    run -1 splitred diff a.npz:x b.npz:x --where '!=5'
    gives '' splitred diff finite.npy infinite.npy --fail-if 'count>1'
    finds '' '*infinite.npy*' splitred diff finite.npy infinite.npy --fail-if 'count>1' --check-finite
    finds '' '*--check-finite*' splitred diff infinite.npy infinite.npy --check-finite
}

@test "--index gives the place of argdiff in each form of text" {
    py "x = np.zeros((2, 3, 4), 'i4'); y = x.copy(); x[1, 2, 1] = 1
np.savez('a', x=x, s=0, e=[]); np.savez('b', x=y, s=0, e=[])"
    finds 'x\t24\t1\t1\t21\t1\tinf\t1,2,1\ns\t1\t0\t0\t0\t0\t0\t\ne\t0\t0\t0\t-1\t0\t0\t' '' \
        splitred diff a.npz b.npz --index --all
    finds 'count,differ,maxdiff,argdiff,ulps,reldist,at\n8,1,1,5,1,inf,"1,1"' '' \
        splitred diff a.npz:x b.npz:x --index --slice 1,1: --to csv --header
    finds '{"count":24,"differ":1,"maxdiff":1,"argdiff":21,"ulps":1,"reldist":"inf","at":[1,2,1]}' '' \
        splitred diff a.npz:x b.npz:x --index --to json
}
