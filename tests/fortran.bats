#!/usr/bin/env bats
# Fortran's unformatted sequential records.
load helpers
load formats

# records CODE: as `write`, with record(DATA, MARKER, MOST), which cuts a record into pieces of at most MOST bytes.
records() {
    write "
def record(data, marker='<i4', most=1 << 30):
    pieces = [data[at:at + most] for at in range(0, max(1, len(data)), most)]
    def mark(piece, is_negative):
        return np.array(-len(piece) if is_negative else len(piece), marker).tobytes()
    return b''.join(mark(p, i + 1 < len(pieces)) + p + mark(p, i > 0) for i, p in enumerate(pieces))
$1"
}

@test "payloads are joined, whatever the markers' width and byte order, and are never taken for raw data" {
    records "
for i, marker in enumerate(('<i4', '>i4', '<i8', '>i8')):
    rows = np.split(np.arange(60000).astype(marker[0] + 'f4'), [3, 3, *range(4, 3000), 50000])
    put(f'{i}.unf', b''.join(record(row.tobytes(), marker) for row in rows))
    put(f'{i}-pieces.unf', record(np.concatenate(rows).astype(marker[0] + 'f4').tobytes(), marker, 10001))
put('0.gz', gzip.compress(open('0.unf', 'rb').read()))"
    for file in *.unf 0.gz; do
        gives '60000\t1799970000\t59999' splitred count,sum,argmax "$file" --from fortran --dtype f32
        gives 70000 piped "$file" sum --from fortran --dtype f32 --shape 2,-1 --slice :,20000
        refuses '--from fortran' splitred sum "$file" --dtype f32
    done
    gives 66000 splitred count 0.unf --dtype f32 --from raw
    gives 3 splitred sum 0.unf --dtype f32 --offset 4 --shape 3 --strides 4
}

@test "a layout describes the joined payloads" {
    records "put('x', record(np.int32([2]).tobytes()) + record(np.float64([1.5, 4]).tobytes()))"
    gives 5.5 splitred sum x --from fortran --dtype f64 --offset 4
    gives 'n\t2\nv\t5.5' splitred sum x --from fortran --layout '{"arrays": [
        {"name": "n", "dtype": "i32", "shape": [1]}, {"name": "v", "dtype": "f64", "shape": [2], "offset": 4}]}'
    refuses --dtype splitred sum x --from fortran
}

@test "records that do not chain are refused at the first that is broken" {
    records "
one, pieces = record(b'abcdefgh'), record(b'abcdefgh', most=4)
put('cut', one + one[:-1])
put('short', one + one[:6])
put('wrong', one + one[:-4] + bytes(4))
put('stray', one + b'\1')
put('unfinished', record(b'abcd') + pieces[:12])"
    for file in cut short wrong stray; do
        refuses 'byte 16: no whole Fortran record' splitred sum $file --from fortran --dtype uint8
    done
    refuses 'byte 24: no whole Fortran record' splitred sum unfinished --from fortran --dtype uint8
}

@test "data that only looks like records is raw" {
    records "
put('fours', np.full(3000, 4, 'i4').tobytes())
put('eights', np.full(6, 8, 'i8').tobytes())
put('zeros', bytes(80000))
put('start', np.int32([4, 9, 4, 5]).tobytes())
put('single', np.int32([4, 9, 4]).tobytes())"
    gives 12000 splitred sum fours --dtype i32
    gives 48 splitred sum eights --dtype i64
    gives 10000 splitred count zeros --dtype f64
    gives 22 splitred sum start --dtype i32
    refuses Fortran splitred sum single --dtype i32
}
