#!/usr/bin/env bats
# Tables of text that are parsed in blocks, on all threads, and reduced in the same pass.
# shellcheck disable=SC2154 # Bats sets stderr
load helpers

# table ROWS ODD SEPARATOR LINE-END: writes t.csv, in which a share ODD of the fields and lines is unusual, and the same
# columns to t.npz.
table() {
    py "import random
random.seed(1)
def pick(usual, odd):
    return random.choice(odd) if random.random() < $2 else (usual, usual)
def number():
    x = random.gauss(0, 100)
    text = random.choice([repr(x), '%.*f' % (random.randrange(16), x), '%d' % x**7][:3 if abs(x) < 99 else 2])
    return pick(text, [('', 'nan'), ('NA', 'nan'), (' 3 ', '3'), ('\"4\"', '4'), ('1e3', '1e3'), ('-.5', '-.5')])
def key(count):
    return pick('k%d' % random.randrange(count), [('\"a$3b\"', 'a$3b'), ('\"x\ny\"', 'x\ny'), ('\"\"\"\"', '\"'), (' k1 ', 'k1'), ('', '')])
def time():
    text = '20%02d-%02d-28 %02d:30:59' % (random.randrange(3), random.randint(1, 12), random.randrange(24))
    return pick(text, [('', 'NaT'), ('2001-01-31T23:59:59.7', '2001-02-01'), ('2001-01-31 23:00:00-05:00', '2001-02-01 04')])
rows = [(number(), key(9), key($1), time(), pick(str(i % 5), [('7.', '7')])) for i in range($1)]
ends = lambda: pick('$4', [('$4$4',), ('$4# remark$4',)])[0]
open('t.csv', 'w', newline='').write('$3'.join('xkjtw') + '$4' + ''.join('$3'.join(f[0] for f in row) + ends() for row in rows))
np.savez('t.npz', **{name: np.array([row[i][1] for row in rows]).astype(dtype)
                     for i, (name, dtype) in enumerate(zip('xkjtw', ['f8', 'U', 'U', 'M8[s]', 'f8']))})"
}

# agrees OPS ARGUMENT...: the column x of the text, from a file and a pipe, gives what that of the arrays does. No
# temporary file can be made.
agrees() {
    splitred "$1" t.npz:x "${@:2}" --skip-nan -q >want
    TMPDIR=/nonexistent splitred "$1" t.csv:x "${@:2}" --skip-nan -q -j 5 | cmp - want
    TMPDIR=/nonexistent splitred "$1" -:x "${@:2}" --skip-nan -q -j 1 < <(gzip -1 <t.csv) | cmp - want
}

@test "conditions, weights, several keys and times need no temporary file" {
    table 50000 0.002 , '\n'
    agrees sum,count --group :j
    agrees sum --group :k,:j --where ':w>1'
    agrees mean --weights :w --where ':k!=k1' --group :k
    agrees sum --group :t.year,:t.month --where ':t>=2000-03' --where ':t<2002'
    agrees count --group :t.hour
    agrees dot --with :w --where ':w<4'
    agrees sum --keys :k
    splitred count t.npz:x --group :t.year,:k --where ':k!=k1' >want
    TMPDIR=/nonexistent splitred count -q t.csv --exclude x --exclude w --group :t.year,:k --where ':k!=k1' | cmp - want
}

@test "blocks and batches may end anywhere" {
    [[ -x $BUILD/small/splitred ]] || skip "it is not built"
    for form in '0 \t \n' '0.01 ; \r\n' '0.1 , \n' '0.01 , \r'; do
        read -r odd separator end <<<"$form"
        table 1500 "$odd" "$separator" "$end"
        for group in :j :k,:j :t.date; do
            splitred sum,count t.npz:x --group $group --skip-nan -q >want
            "$BUILD/small/splitred" sum,count t.csv:x --group $group --skip-nan -q -j 3 | cmp - want
        done
    done
}

@test "the last row of a table may end with a lone CR" {
    gives 'a\t4\nb\t6' splitred sum < <(printf 'a,b\r1,2\r3,4\r')
}

@test "a fault among plain rows is found, with its line" {
    for fault in '1,2\n3,4/this row has 2 fields' 'a,2020-01-01,3,x/is not a number' 'Subtotal,2020-01-01,3,4/row of totals' \
        'a,2020-02-30,3,4/is no time'; do
        py "rows = ['a,2020-01-01,1,2.5'] * 40000
rows[5], rows[9], rows[30000] = '', '\"b\nc\",2020-01-01,1,2', '${fault%/*}'
print('k,d,n,x', *rows, sep='\n')" >t.csv
        refuses 'line 30003' splitred sum -q -j 3 t.csv:x --group :d.month
        [[ $stderr == *"${fault#*/}"* ]]
    done
}

@test "threads number integer keys as one does, wherever those lie" {
    py "r = np.random.default_rng(1)
np.save('x', np.arange(300000))
for i, k in enumerate([r.integers(-5, 10**5, 300000, 'i4'), r.integers(20200101, 20260101, 300000), r.integers(10**5, size=300000) << 40]):
    np.save(f'k{i}', k)
    keys, numbers = np.unique(k, return_inverse=True)
    np.savetxt(f'want{i}', np.c_[keys, np.bincount(numbers, np.arange(300000)).astype('i8')], '%d', '\t')"
    for i in 0 1 2; do
        splitred sum x.npy --group k$i.npy -j 4 | cmp - want$i
    done
}
