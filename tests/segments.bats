#!/usr/bin/env bats
# Cells cut from axis 0: --every, --offsets, --keys and --group.

load helpers

@test "--every leaves a short last cell, and keeps the other axes" {
    npy x.npy 'np.arange(10.0).reshape(5, 2)'
    gives '2\n4\n10\n12\n8\n9' splitred sum x.npy --every 2
    gives '6\t4\n22\t4\n17\t2' splitred sum,count x.npy --every 2 --axis 1
}

@test "--offsets gives empty segments too, and indices are row numbers" {
    npy x.npy '[1.0, 5, 2, 9]' offsets.npy '[0, 0, 2, 2, 4, 4]'
    gives '0\t-1\n6\t1\n0\t-1\n11\t3\n0\t-1' splitred sum,argmax x.npy --offsets offsets.npy
    gives '1\n16' splitred sum x.npy -l '{"offsets": [0, 1, 4]}'
}

@test "offsets that do not start at 0, fall, or miss the row count are refused" {
    npy x.npy '[1.0, 2, 3]' late.npy '[1, 3]' falling.npy '[0, 2, 1, 3]' short.npy '[0, 2]' long.npy '[0, 4]' \
        none.npy 'np.zeros(0, int)' floats.npy '[0, 1.5, 3]'
    for offsets in {late,falling,short,long,none,floats}.npy; do
        refuses "$offsets" splitred sum x.npy --offsets "$offsets"
    done
}

@test "segments and streaks that end on, and reach over, chunk boundaries" {
    py "lengths = np.array([512, 0, 0, 512, 1, 3000, 0, 95, 1, 1024, 0])
offsets = np.r_[0, lengths.cumsum()]
np.save('x', np.arange(offsets[-1], dtype='f8'))
np.save('offsets', offsets)
np.save('keys', np.repeat(np.arange(11), lengths))
sums = np.diff(offsets * (offsets - 1) // 2)
np.savetxt('segments', sums, '%d')
np.savetxt('keyed', np.c_[np.arange(11), sums][lengths > 0], '%d', '\t')"
    for chunk in 4K 8K 1M; do
        splitred sum x.npy --offsets offsets.npy --chunk $chunk --runs 5 | cmp - segments
        splitred sum x.npy --keys keys.npy --chunk $chunk --runs 5 | cmp - keyed
        splitred sum x.npy --group keys.npy --chunk $chunk --runs 5 | cmp - keyed
    done
}

# The streaks are short, longer than a warp's rows, or both. Wide ranges and NaNs send a batch to the general kernel.
@test "a card sums streaks of floats as it finds them" {
    [[ $SPLITRED_DEVICE != cpu ]] || use_emulator
    py "rng = np.random.default_rng(${SEED:-1})
rows = 150001
x = rng.standard_normal(rows)
wide = x * 2.0 ** rng.integers(-100, 100, rows)
for name, values in dict(f4=x.astype('f4'), f8=x, wide=wide.astype('f4'), nan=np.r_[x[1:], np.nan]).items():
    np.save(name, values)
for name, chance, code in ('short', 0.7, 'i4'), ('long', 1e-4, 'i8'), ('mixed', np.arange(rows) // 9000 % 2 / 4, 'i8'):
    np.save(name, np.cumsum(rng.random(rows) < chance).astype(code))"
    for job in 'f4 short f32 1M 3' 'f4 mixed f64 800K 1' 'f4 long f32 8M 25' 'f8 short f64 8M 2' 'f8 mixed f32 1200K 5' \
        'f8 long f64 1200K 7' 'wide mixed f64 800K 2' 'nan short f64 1M 2'; do
        read -r x keys type chunk runs <<<"$job"
        words=(sum "$x.npy" --keys "$keys.npy" --out-dtype "$type")
        splitred "${words[@]}" --device cpu >want
        splitred "${words[@]}" --device gpu --chunk "$chunk" --runs "$runs" --repeat 2 | cmp - want
    done
    splitred sum f4.npy --keys short.npy --device gpu --runs 3 --profile=profile.json >/dev/null
    profile_has "[r['elements'] % 8192 for r in runs[:3]] == [0, 0, 150001 % 8192]" # the general kernel cuts elsewhere
}

@test "--keys keeps input order, and --group sorts" {
    npy x.npy '[1.0, 2, 4, 8]' keys.npy '[10, 10, -3, 10]'
    gives '10\t3\n-3\t4\n10\t8' splitred sum x.npy --keys keys.npy
    gives '-3\t4\t2\n10\t11\t3' splitred sum,argmax x.npy --group keys.npy
}

@test "float keys are equal when their bits are, and cannot be groups" {
    npy x.npy '[1, 2, 4, 8]' keys.npy '[0.0, -0.0, np.nan, np.nan]'
    gives '0\t1\n-0\t2\nnan\t12' splitred sum x.npy --keys keys.npy
    refuses 'keys.npy' splitred sum x.npy --group keys.npy
}

@test "groups take the whole range of 64-bit keys" {
    npy x.npy '[1, 2, 4]' u.npy 'np.array([2**64 - 1, 0, 2**63], "u8")' i.npy '[2**63 - 1, -2**63, -1]'
    gives '0\t2\n9223372036854775808\t4\n18446744073709551615\t1' splitred sum x.npy --group u.npy
    gives '-9223372036854775808\t2\n-1\t4\n9223372036854775807\t1' splitred sum x.npy --group i.npy
}

@test "there must be one key for each row" {
    npy x.npy '[1.0, 2]' few.npy '[1]' many.npy '[1, 1, 1]'
    for option in --keys --group; do
        refuses 'few.npy' splitred sum x.npy $option few.npy
        refuses 'many.npy' splitred sum x.npy $option many.npy
    done
}

@test "no rows make no cells" {
    npy x.npy 'np.zeros(0)' keys.npy 'np.zeros(0, int)'
    gives '' splitred sum x.npy --every 3
    gives '' splitred sum x.npy --keys keys.npy
    gives '' splitred sum x.npy --group keys.npy
}

@test "a matrix in Fortran order is cut along its rows too" {
    npy x.npy 'np.asfortranarray([[1.0, 10], [2, 20], [4, 40]])' keys.npy '[7, 5, 7]'
    gives '3\n30\n4\n40' splitred sum x.npy --every 2
    gives '5\t2\n5\t20\n7\t5\n7\t50' splitred sum x.npy --group keys.npy
}

@test "only one way of cutting at a time" {
    npy x.npy '[1, 2]'
    refuses 'every' splitred sum x.npy --every 1 --keys x.npy
}

@test "rows with no cells still have their segments and keys" {
    npy x.npy 'np.zeros((3000, 0))' keys.npy 'np.repeat([0, -7, 0], 1000).astype("i2")' words.npy 'np.repeat(["b", "a"], 1500)'
    printf '%s\n' 0 0 2000 3000 >offsets.txt
    splitred sum,max x.npy --group keys.npy -o group.npz
    splitred sum,max x.npy --keys keys.npy -o keys.npz
    splitred sum,max x.npy --group words.npy -o words.npz
    splitred sum x.npy --offsets offsets.txt --chunk 4K -o offsets.npy
    py "for name, want in ('group', [-7, 0]), ('keys', [0, -7, 0]), ('words', ['a', 'b']):
    got = np.load(name + '.npz')
    assert got['key'].tolist() == want and got['sum'].shape == got['max'].shape == (len(want), 0), name
assert np.load('offsets.npy').shape == (3, 0)"
    gives '' splitred sum x.npy --keys keys.npy
    splitred sum x.npy --group keys.npy --partial -o x.state
    gives '' splitred merge x.state
    refuses 'do not hold their keys' splitred merge x.state -o merged.npz
}
