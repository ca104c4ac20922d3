#!/usr/bin/env bats
# shellcheck disable=SC2154 # Bats sets stderr
# Results as .npy, .npz and raw. NumPy is the judge of each file.

load helpers

@test ".npy is byte for byte what NumPy saves" {
    py "
x = np.arange(24, dtype='f4').reshape(2, 3, 4)
np.save('x.npy', x)
for name, axis in (('all', None), ('one', (0, 2)), ('two', 1)):
    np.save(name, x.sum(axis, 'f8'))
np.save('half', x.sum(1, 'f2'))"
    splitred sum x.npy --to npy | cmp - all.npy
    splitred sum x.npy --axis 0,2 --to npy | cmp - one.npy
    splitred sum x.npy --axis 1 --to npy | cmp - two.npy
    splitred sum x.npy --axis 1 --out-dtype f16 --to npy | cmp - half.npy
}

@test "a length that is known, patched in or spooled gives the same bytes" {
    py "np.arange(150000, dtype='f4').tofile('x.bin')"
    gzip -1k x.bin
    for form in npy npz; do
        local job=(sum --dtype f32 --shape '-1,3' --axis 1 --to "$form")
        splitred "${job[@]}" x.bin | cat >known
        TMPDIR=absent splitred "${job[@]}" x.bin.gz -o patched
        splitred "${job[@]}" x.bin.gz | cat >spooled
        { printf x && splitred "${job[@]}" x.bin.gz; } >shifted
        splitred "${job[@]}" x.bin.gz >>"appended.$form"
        splitred "${job[@]}" x.bin.gz -o packed.gz
        cmp known patched
        cmp known spooled
        cmp known "appended.$form"
        tail -c +2 shifted | cmp known
        gzip -dc packed.gz | cmp known
    done
    py "assert (np.load('known')['sum'] == np.arange(150000).reshape(-1, 3).sum(1)).all()"
}

@test "a spool with nowhere to go is an error that names TMPDIR" {
    py "np.save('x.npy', np.ones(50000))"
    TMPDIR=absent refuses 'TMPDIR' splitred min,max x.npy --every 1 -o y.npz
    [[ ! -e y.npz ]]
}

@test "several arrays stack, and -H stacks even one" {
    printf '1 2\n3 4\n' >a
    printf '5 6\n7 8\n' >b
    splitred sum a b --axis 0 -o both.npy
    splitred sum a b --axis 0 -o both.bin
    splitred sum a b -o whole.npy --no-name
    splitred sum a --axis 0 -H -o one.npy
    splitred rle a -H -o streaks.npz
    splitred sum,max a b --axis 0 --no-name -o both.npz
    py "
assert np.load('both.npy').tolist() == np.load('both.npz')['sum'].tolist() == [[4, 6], [12, 14]]
assert np.fromfile('both.bin').tolist() == [4, 6, 12, 14]
assert np.load('whole.npy').tolist() == [10, 26] and np.load('one.npy').tolist() == [[4, 6]]
assert list(np.load('streaks.npz')) == ['a/value', 'a/start', 'a/length']"
}

@test "streams stack once their lengths are known" {
    py "np.arange(24.0).tofile('x.bin'); np.arange(26.0).tofile('y.bin')"
    gzip x.bin y.bin
    splitred sum x.bin.gz x.bin.gz --dtype f64 --every 2 -o z.npy
    py "assert np.load('z.npy').tolist() == [list(range(1, 48, 4))] * 2"
    refuses 'shape (13) from y.bin.gz do not stack' splitred sum x.bin.gz y.bin.gz --dtype f64 --every 2 -o z.npy
}

@test "results of other shapes or types do not stack" {
    py "np.save('a', np.ones((2, 2))); np.save('b', np.ones((2, 3))); np.save('c', np.ones((2, 2), 'i4'))"
    refuses 'do not stack' splitred sum a.npy b.npy --axis 0 -o y.npy
    refuses 'do not stack' splitred sum a.npy b.npy --axis 0 -o y.raw
    refuses '--out-dtype f64' splitred sum a.npy c.npy -o y.npy
    [[ ! -e y.npy && ! -e y.raw ]]
}

@test ".npy and raw refuse several ops before reading anything" {
    refuses 'write npz' splitred sum,max absent -o y.npy
    refuses 'write npz' splitred rle absent --to raw
}

@test "integers are i64, or u64 from unsigned input, up to their very limits" {
    py "np.save('s', np.array([-2**63, 2**63 - 1])); np.save('u', np.array([2**64 - 2, 1], 'u8'))"
    splitred min,max,count s.npy -o s.npz
    splitred sum,argmax u.npy -o u.npz
    py "
got = lambda name: [(v.dtype.str, v.item()) for v in np.load(name).values()]
assert got('s.npz') == [('<i8', -2**63), ('<i8', 2**63 - 1), ('<i8', 2)]
assert got('u.npz') == [('<u8', 2**64 - 1), ('<i8', 0)]"
}

@test "an integer that does not fit, or is nan, is refused" {
    py "
np.save('high', np.array([2**63 - 1, 1])); np.save('low', np.array([-2**63, -1]))
np.save('u', np.array([2**64 - 1, 1], 'u8')); np.save('none', np.zeros(0, 'i4'))"
    refuses '9223372036854775808, which i64 cannot hold; use --out-dtype f64' splitred sum high.npy -o y.npy
    refuses '-9223372036854775809, which i64' splitred sum low.npy -o y.npz
    refuses '18446744073709551616, which u64' splitred sum u.npy -o y.bin
    refuses 'the min is nan' splitred min none.npy -o y.npy
}

@test "bf16 goes to text, JSON and raw only" {
    echo 1.5 >x
    gives '{"sum":1.5}' splitred sum x --out-dtype bf16 --to json
    [[ $(splitred sum x --out-dtype bf16 --to raw | od -An -tx1) == ' c0 3f' ]]
    refuses 'no bf16' splitred sum x --out-dtype bf16 -o y.npy
    refuses 'no bf16' splitred count,sum x --out-dtype bf16 -o y.npz
}

@test ".npz has keys and streak values as 64-bit numbers" {
    py "
np.save('x', np.ones((3, 2)))
for code in ('i1', 'u2', 'f2'): np.save(code, np.array([5, 5, 2], code))"
    for code in i1 u2 f2; do
        splitred sum x.npy --keys "$code.npy" -o "$code.npz"
        splitred rle "$code.npy" -o "rle-$code.npz"
    done
    py "
for code in ('i1', 'u2', 'f2'):
    keyed, streaks = np.load(code + '.npz'), np.load(f'rle-{code}.npz')
    assert keyed['sum'].tolist() == [[2, 2], [1, 1]] and streaks['length'].tolist() == [2, 1]
    for values in (keyed['key'], streaks['value']):
        assert values.dtype == code[0] + '8' and values.tolist() == [5, 2]"
}

@test ".npz has text keys as Unicode, and members under their arrays' names" {
    printf 'k,Größe,b\nzz,1,2\né🐧x,3,4\nzz,5,6\n' >t.csv
    splitred sum t.csv --group :k -o y.npz
    py "
import zipfile
y = np.load('y.npz')
assert sorted(y) == ['Größe/key', 'Größe/sum', 'b/key', 'b/sum'] and y['b/sum'].tolist() == [8, 4]
assert y['b/key'].dtype == '<U3' and y['b/key'].tolist() == ['zz', 'é🐧x']
assert y.zip.testzip() is None and {m.date_time for m in y.zip.infolist()} == {(1980, 1, 1, 0, 0, 0)}"
}

@test ".npz refuses two members of one name" {
    seq 3 >x
    refuses 'two results would be the member x/sum.npy' splitred sum x x -o y.npz
}

@test ".npz takes more than 65535 members" {
    mkdir d
    for i in {1..4400}; do echo "$i" >"d/$i"; done
    splitred sum,asum,sumsq,norm,mean,var,std,min,max,absmin,absmax,argmin,argmax,count,nans d/* -o y.npz
    py "
y = np.load('y.npz')
assert len(y.files) == 66000 and y['d/999/max'] == 999"
}

@test "an option of text says that it does not change a binary form" {
    run splitred sum --hex -o y.npy <<<1
    [[ $status -eq 0 && $output == 'splitred: --hex does not change npy output' ]]
}

@test "keys that npy leaves out give a notice, and the dots of a name stay inside an npz" {
    printf 'k,../../up\n1,2\n' >table.csv
    run --separate-stderr splitred sum table.csv --group :k -o sums.npy
    [[ $status -eq 0 && $stderr == *"sums.npy: the keys are left out"* ]]
    splitred sum table.csv -o sums.npz
    py "assert list(np.load('sums.npz')) == ['k/sum', '%2E%2E/%2E%2E/up/sum']"
}
