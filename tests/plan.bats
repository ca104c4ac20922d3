#!/usr/bin/env bats
# How the work is shared: as planned, and as the device saw it.

load helpers

HEADER='launch\trun\telements\tfirst_box\tlast_box\tparked'

@test "plan needs no input, and a run parks the boxes that it holds in part" {
    gives "$HEADER\n0\t0\t1500\t0\t1\t1\n0\t1\t1500\t1\t2\t1" splitred plan --dtype f32 --shape 3,1000 --axis 1 --runs 2
    gives "$HEADER\n0\t0\t1000\t0\t0\t0\n0\t1\t1000\t1\t1\t0" splitred plan --dtype f32 --shape 2,1000 --axis 1 --runs 2
}

@test "a plan covers each element, with no launch over --chunk" {
    splitred plan --dtype f64 --shape 7,1000 --axis 1 --runs 3 --chunk 16K >plan.tsv
    py "plan = np.loadtxt('plan.tsv', int, skiprows=1)
assert plan[:, 2].sum() == 7000 and plan[:, 5].max() <= 2
assert np.bincount(plan[:, 0], plan[:, 2]).max() <= 2048"
}

@test "runs balance when one segment holds nearly all rows" {
    npy x.npy 'np.ones(100000, "f4")' offsets.npy 'np.r_[np.arange(50), 100000]'
    splitred plan x.npy --offsets offsets.npy --runs 10 >plan.tsv
    py "elements = np.loadtxt('plan.tsv', int, skiprows=1)[:, 2]
assert elements.sum() == 100000 and elements.max() < 10500"
}

@test "the profile agrees with the plan, and each shared box is merged once" {
    npy x.npy 'np.ones((3, 10000))'
    splitred plan x.npy --axis 1 --runs 20 >plan.tsv
    gives '10000\n10000\n10000' splitred sum x.npy --axis 1 --runs 20 --profile=profile.json
    profile_has "[[r['run'], r['elements'], r['parked']] for r in runs] == np.loadtxt('plan.tsv', skiprows=1)[:, [1, 2, 5]].tolist()"
    profile_has "sum(r['merged'] for r in runs) == 3 and not any(r['whole'] for r in runs)"
}

@test "the profile has a time for each repeat, and runs for only the first" {
    npy x.npy 'np.ones(2048)'
    gives 2048 splitred sum x.npy --chunk 4K --runs 2 --repeat 3 --profile=profile.json
    profile_has "p['device'] == '${SPLITRED_DEVICE%:*}' and p['input_bytes'] == 16384 and p['launches'] == 4
assert len(p['reduce_seconds']) == 3 and len(runs) == 8 and sum(r['elements'] for r in runs) == 2048
assert list(p['phases']) == 'startup read decode copy reduce write'.split() and p['device_name']"
}
