#!/usr/bin/env bats
# Parquet and Arrow. testdata/tables/make.py wrote the stored files, and dispatch/parquet_writer.py writes the others.
# shellcheck disable=SC2154 # Bats sets output and stderr

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    tar -xzmf "$TESTDATA/tables/tables.tar.gz"
}

# write CODE: with put(FILE, COLUMNS, **OPTIONS), and holed(ARRAY, *PLACES), which has nulls there.
write() {
    PYTHONPATH=$ROOT/tests/dispatch py "import pathlib, parquet_writer
def put(name, columns, **options):
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_bytes(parquet_writer.Writer(**options).file(columns))
def holed(x, *places):
    x = np.ma.array(x)
    x[list(places)] = np.ma.masked
    return x
$1"
}

# stream BATCHES [PIECE]...: so many batches of 4,096 rows, then the pieces, and the end marker.
stream() {
    py "import sys
piece = lambda name: open('stream/' + name, 'rb').read()
sys.stdout.buffer.writelines([piece('schema'), *[piece('batch')] * $1, *map(piece, '${*:2}'.split()), b'\xff' * 4 + bytes(4)])"
}

from_stream() {
    stream "$1" nulls | splitred "${@:2}"
}

piped() {
    splitred "${@:2}" < <(cat "$1" 2>/dev/null)
}

# Skips the test if this build lacks a codec.
needs_codecs() {
    [[ $(splitred --version) == *zstd*snappy*LZ4* ]] || skip "this build lacks zstd, snappy or LZ4"
}

@test "every dtype, encoding, codec and kind of page gives its values, from a file and a pipe" {
    needs_codecs
    for file in values/*.{parquet,arrow}; do
        splitred max --every 1 "$file" | cmp - "$file.want"
        piped "$file" max --every 1 --chunk 4K | cmp - "$file.want"
    done
    { head -c 8 values/file.arrow && head -c 16 /dev/zero | tr '\0' x && tail -c +25 values/file.arrow; } >no-stream
    piped no-stream max --every 1 | cmp - values/file.arrow.want
    gzip <values/file.arrow >packed
    splitred max --every 1 packed | cmp - values/file.arrow.want
    gives 'uint8 nulls\tuint8\t150\nfloat16 nulls\tf16\t150\nbool nulls\tbool\t150' \
        splitred info values/file.arrow --select '[uf]*[86] nulls' --select 'bool nulls' --exclude 'uint16*'
}

@test "slices and shards read their own rows" {
    needs_codecs
    for file in values/{snappy.parquet,lz4.arrow,old-stream.arrow}; do
        grep -P '^int64 nulls' "$file.want" | cut -f2 | sed -n '61~3p' >want
        splitred max --every 1 "$file:int64 nulls" --slice 60::3 | cmp - want
        for i in 0 1 2 3; do
            splitred sum,argmax,nans "$file" --shard $i/4 --partial
        done >states
        gives "$(splitred sum,argmax,nans "$file")" splitred merge states
    done
    gives '3\n4' splitred sum nested.parquet:pairs --slice 2:3 --axis 0
    gives '3\n4' splitred sum nested.arrow:pairs --slice 2:3 --axis 0
    gives '22\n24' splitred sum keys/PLAIN.parquet:v --shape -1,2 --slice 5:7 --axis 0
    gives '15' splitred sum nested.arrow:pairs --shape 8 --slice 5:
}

@test "text is a key or a condition; a null is the empty key, and passes no condition" {
    for file in keys/*; do
        gives '\t2300\na\t1180\na key of more than that\t1220\na key of more than twelve bytes\t1200\né\t1240' \
            splitred sum "$file" --group :k
        gives '80' splitred count "$file:v" --where ':k!=a'
        gives '20' piped "$file" count --select v --where ':k=='
    done
    gives '\t20\na\t20' eval 'splitred counts keys/PLAIN.parquet:k -q | head -2'
    gives '\t1\na\t2' splitred sum keys/deltas.arrow --keys :k --slice :3
    run --separate-stderr splitred count keys/PLAIN.parquet:v --where :k==b
    [[ $output == 0 && $stderr == *"no element of :k is 'b'" ]]
    refuses "'splitred counts' takes" splitred sum keys/PLAIN.parquet:k
}

@test "a null among integer keys comes first, and the others stay in numeric order" {
    for file in kinds.{parquet,arrow}; do
        gives '\t4\n-1\t8\n9\t2\n10\t1' splitred sum "$file:v" --group :n
        gives '\t4\t4\n-1\t8\t8\n9\t2\t2\n10\t1\t1' splitred median "$file:v" --group :n,:v
        splitred sum "$file:v" --group :n --partial -o state
        gives '\t8\n-1\t16\n9\t4\n10\t2' splitred merge state state
    done
    gives '{"key":1,"count":1}' splitred count kinds.parquet:n --group :v --slice :1 --to json
    gives '00000000-0000-0000-0000-000000000000\t5\n00000000-0000-0000-0000-0000000000ff\t10' \
        splitred sum kinds.parquet:v --group :id
}

@test "dates and timestamps are keys and conditions" {
    for file in kinds.{parquet,arrow}; do
        gives '\t8\n1969-12-31\t1\n2020-02-29\t2\n2020-04-01\t4' splitred sum "$file:v" --group :day
    done
    for file in kinds.{parquet,arrow} int96.parquet; do
        gives '\t8\n1969-12-31T23:30:00\t1\n2020-02-29T23:30:00\t2\n2020-04-01T23:30:00\t4' \
            splitred sum "$file:v" --group :when
        gives '\t8\n1969\t1\n2020\t6' splitred sum "$file:v" --group :when.year
        gives '3' splitred sum "$file:v" --where ':when<=2020-03'
        refuses 'dates or times' splitred sum "$file:when"
    done
}

@test "states merge although only some of their inputs have nulls" {
    write "x, k, b = np.arange(1.0, 4), np.int32([10, -3, 2]), np.array([True, False, True])
put('a.parquet', {'x': x, 'k': k, 'b': b})
put('b.parquet', {'x': x, 'k': holed(k, 0), 'b': holed(b, 1)})"
    for job in 'x --group :k' 'x --group :k,:b' 'x --weights :b' b; do
        for name in a b; do
            # shellcheck disable=SC2086
            splitred sum,max $name.parquet --select $job --partial -o $name.state
        done
        # shellcheck disable=SC2086
        want=$(splitred sum,max a.parquet b.parquet --concat --select $job)
        gives "$want" splitred merge a.state b.state
        gives "$want" bash -c 'splitred merge b.state a.state --partial | splitred merge'
    done
}

@test "a condition with no sign takes numbers, and bools are true or false" {
    write "put('b.parquet', {'x': np.arange(1.0, 4), 'b': holed([True, False, True], 2)})
for name in ('flag=true/n=00', 'flag=false/n=01'):
    put(f'parts/{name}/0.parquet', {'x': np.ones(2)})"
    gives 1 splitred sum b.parquet:x --where :b==true
    gives 2 splitred sum b.parquet:x --where ':b!=True'
    gives 2 splitred sum parts --where :n --select x
    gives 2 splitred sum parts --where :flag==true --select x
    refuses "'false' is no number" splitred sum parts --where :flag --select x
    printf 'ok,x\nTrue,1\nFalse,2\n' >t.csv
    refuses "'True' is no number" splitred sum t.csv:x --where :ok --group :ok
}

@test "a number that matches no string has a notice" {
    py "np.savez('t.npz', code=['0001'], x=[1])"
    run --separate-stderr splitred sum t.npz:x --where :code==1
    [[ $output == 0 && $stderr == *"no element of :code is '1'"* ]]
}

@test "decimals are exact, and describe counts the nulls of every kind of column" {
    for file in kinds.{parquet,arrow}; do
        gives '-9999999999999999.69\t0.20\t1' splitred sum,max,nans "$file:price"
        gives 'when\ttimestamp\t4\t3\t1\t\t\t\t\nnone\tnull\t4\t0\t4\t\t\t\t' \
            splitred describe "$file" --select when --select none
        splitred diff "$file" "$file" --exclude long
    done
    for file in nested.{parquet,arrow}; do
        gives 'ragged\tlist\t4\t4\t0\t\t\t\t\nmap.key\tmap\t4\t3\t1\t\t\t\t' \
            splitred describe "$file" --select ragged --select map.key
    done
    for file in keys/*; do
        gives 'k\ttext\t120\t100\t20\t\t\t\t' splitred describe "$file:k"
    done
}

@test "a null is missing wherever the column stands, and a NaN is no null" {
    write "put('x', {'i': holed(np.int8([-128, 0, 127, 0]), 1), 'f': holed([1, 0, np.nan, 2], 1),
                     'w': holed([0.0, 1, 2, 3], 0), 'none': holed(np.int32([0] * 4), 0, 1, 2, 3)})"
    gives '-1\t3\t1\t2\t0' splitred sum,count,nans,argmax,median x:i
    gives 'nan\t3\t2' splitred sum,count,nans x:f -q
    gives '3\t2\t2' splitred sum,count,nans x:f --skip-nan
    gives 'nan\t0\t4' splitred sum,count,nans x:none
    gives '254' splitred dot x:i --with :w
    gives '50.8' splitred mean x:i --weights :w
    gives '127' splitred sum x:i --where ':w!=3'
    gives '' splitred diff x x
    refuses 'it has nulls' splitred rle x:i
}

@test "any value may stand beside a null" {
    write "
every = np.arange(1 << 16, dtype='u2')
halves = every.view('f2')[np.isfinite(every.view('f2'))]
marks = {'f32': np.uint32([0xff5a17ed]).view('f4'), 'f64': np.uint64([0xffe5a17ed0c0ffee]).view('f8'),
         'i32': np.int32([-2**31]), 'i64': np.int64([-0x1a17ed0c0ffee5]), 'u64': np.uint64([0x1a17ed0c0ffee5])}
for name, x in {'int8': every.astype('i1'), 'u16': every, 'f16': halves, **marks}.items():
    x = np.concatenate([np.ones(100000, x.dtype), x])
    np.save(name + '.npy', x)
    for statistics in ('true', 'none', 'false'):
        put(f'{name}.{statistics}', {'v': holed(np.append(x, x[:1]), -1)}, statistics=statistics)"
    for name in int8 u16 f16 f32 f64 i32 i64 u64; do
        for statistics in true none false; do
            gives "$(splitred count,sum,min,max $name.npy)\t1" splitred count,sum,min,max,nans $name.$statistics
        done
    done
    gives 1 splitred count f16.true --where '==0.1'
    gives 2 splitred nans f16.true --missing 0.1
    refuses 'read wider' splitred ulps f16.true --with f16.none
}

@test "joined inputs keep their nulls apart from each other's values" {
    write "put('a', {'v': holed(np.int8([1, 0]), 1)}); put('b', {'v': np.int8([-128, 127])})
put('c', {'v': holed(np.int8([-128, 0]), 1)})"
    gives '-128\t4\t2' splitred sum,count,nans a b c --concat
    gives '-255\n127' splitred sum a b c --stack --axis 0
    for name in a b c; do
        splitred sum,count,nans $name --partial
    done >states
    gives '-128\t4\t2' splitred merge states
}

@test "metadata that proves false never gives a wrong result" {
    write "put('x', {'v': holed(np.arange(200000), 150000)}, statistics='false')"
    gives '199999\t1' splitred count,nans x
    refuses 'contradict' piped x count
    refuses 'contradict' splitred max x --every 1 --chunk 64K
    run --separate-stderr splitred sum late-ragged.parquet
    [[ $status -eq 0 && $output == 9000 && $stderr == *'not all of one length'* ]]
}

@test "structs name their fields, and lists of one length are rows" {
    for file in nested.{parquet,arrow}; do
        gives 'a.b\t5\t2\na.c.d\t2.5\t2' splitred sum,nans "$file" --select 'a.*'
        gives '9\t1\n10\t2' splitred sum,nans "$file:pairs" --axis 0
        gives 'fixed\tf32\t4,3\npoints.x\tint8\t4,2\nragged\tlist\t4' splitred info "$file" --select '[fr]*' --select 'po*'
        gives '4\n8' piped "$file" sum --select points.x --axis 0
        refuses 'not all of one length' splitred sum "$file:ragged"
        refuses 'lists of lists' splitred sum "$file:deep"
        refuses 'in maps' splitred sum "$file:map.value"
        refuses 'ragged' splitred sum "$file" --total
    done
}

@test "what cannot be read is named, and does not stand in the way of the rest" {
    gives 3 splitred sum brotli.parquet:a
    refuses Brotli splitred sum brotli.parquet:b
    refuses '18 digits' splitred sum kinds.parquet:long
    gives 7 splitred sum others.arrow:v
    refuses unions splitred sum others.arrow:dense
    printf 'PARE\0\0\0\0PARE' >secret
    refuses encrypted splitred sum secret
}

@test "a folder's parts are joined in the order of their paths, and its partitions are columns" {
    write "
for path, v in (('m=10/city=Oslo/part-2', [5]), ('m=10/city=Oslo/part-10', [3, 4]), ('m=10/city=New%20York/p', [2]),
                ('m=09/city=__HIVE_DEFAULT_PARTITION__/p', [1])):
    put('d/' + path, {'v': np.array(v)})"
    touch d/_SUCCESS d/m=10/.crc
    gives '1\n2\n3\n4\n5' splitred max d:v --every 1
    gives '09\t\t1\n10\tNew York\t2\n10\tOslo\t12' splitred sum d/ --group :m,:city
    gives '1' splitred sum d:v --where ':m==9'
    gives '14\t4' splitred sum,argmax d --where ':m>9' -q
    gives '2' splitred sum d:v --where ':city!=Oslo'
    gives 'Oslo\t7' splitred sum d:v --group :city --slice 2:4
    write "put('d/m=10/city=Oslo/part-3', {'v': np.array([6.0])})"
    refuses "part-3: its column 'v' has another type" splitred sum d
    write "put('d/m=10/city=Oslo/part-3', {'w': np.array([6])})"
    refuses "its column 'w' is not in" splitred sum d
    rm d/m=10/city=Oslo/part-3
    write "put('d/m=11/p', {'v': np.array([6])})"
    refuses 'other keys' splitred sum d
}

@test "parts may have their columns in any order, and be more than can be open" {
    write "
for i in range(100):
    put(f'd/{i}.parquet', dict([('a', np.array([1])), ('b', np.array([2]))][::i % 2 * 2 - 1]))"
    gives 'b\t200\na\t100' bash -c 'ulimit -n 32; splitred sum d'
}

@test "a table that has a log of its files is refused" {
    write "put('delta/k=1/p.parquet', {'v': np.array([1])}); put('ice/data/p.parquet', {'v': np.array([1])})"
    mkdir delta/_delta_log ice/metadata
    touch ice/metadata/v1.metadata.json
    refuses 'Delta table' splitred sum delta
    refuses 'Delta table' splitred sum delta/k=1
    refuses 'Iceberg table' splitred sum ice
    refuses 'Iceberg table' splitred sum ice/data
}

@test "a long stream needs no temporary file, and a null may come last" {
    export TMPDIR=$PWD/absent
    gives 'n\t77824000\t1\ni\t-4096000\t1\nh\t819000\t1\nf\t4096000\t1' from_stream 2000 sum,nans -q
    gives '\tnan\nx\t102400\ny\t102400' from_stream 100 sum --select f --group :k
    gives '\t0\n9\t204800\n10\t204800' from_stream 100 count --select f --group :n
    gives '204800' from_stream 100 count --select i --where :h==0.1 --where :k==x
    gives 'n\t9.5\t10\nf\t0.5\t0.5' from_stream 100 mean,max --select '[nf]' --where ':n>0' --weights :h
}

@test "a stream is spooled if its columns are read one after another, or its types would show" {
    gives '8192000' from_stream 200 sum --select '[nf]' --total --memory 4M
    stream 100 >whole
    TMPDIR=$PWD/absent refuses absent piped whole sum --select '[nf]' --total --memory 4M
    gives '{"key":9,"count":204800}\n{"key":10,"count":204800}' piped whole count --select f --group :n --to json
    piped whole sum --select i --partial -o state
    splitred sum whole:i --partial -o other
    gives '-409600' splitred merge state other
    gives 'i\tint8\t409600' piped whole info --select i
}

@test "a stream must end with its marker, and there" {
    stream 1 >whole
    head -c -8 whole >open
    refuses 'no end marker' splitred sum open:f
    gives 2048 splitred sum open:f --from arrow
    cat whole whole >twice
    refuses 'more data follows' piped twice sum --select f
}

@test "a cut or damaged file is refused, but not for a column that is not read" {
    needs_codecs
    for file in values/{snappy.parquet,zstd.arrow,file.arrow}; do
        for size in 40 1001 -11; do
            head -c $size "$file" >short
            refuses 'cut short' splitred sum short
            refuses 'cut short' piped short sum
        done
    done
    py "data = bytearray(open('values/snappy.parquet', 'rb').read()); data[60] ^= 1; open('bad', 'wb').write(data)"
    refuses "bad:int32: byte 4: it is damaged (a page's checksum is wrong)" splitred sum bad
    gives 150 splitred count bad:float64
}

@test "nesting and pages have limits" {
    write "import struct
footer = parquet_writer.thrift({2: [{4: b'g', 5: 1}] * 100 + [{1: 1, 4: b'v'}], 3: 0, 4: []})
open('deep.parquet', 'wb').write(b'PAR1' + footer + struct.pack('<I', len(footer)) + b'PAR1')
put('large', {'v': np.zeros(5000000)}, group_rows=5000000, page_values=5000000, codec=parquet_writer.GZIP)"
    refuses 'limit of 64 levels' splitred sum deep.parquet --from parquet
    refuses 'more than --memory allows' splitred sum large --memory 10M
    gives 0 splitred sum large
}
