#!/usr/bin/env bats
# Raw data and the layouts that describe it.
load helpers
load formats

@test "a dtype makes data raw, unless it looks like text or is named so" {
    seq 4 >x.dat
    cp x.dat x.TXT
    gzip -k x.TXT
    refuses '--from' splitred sum --dtype uint8 x.dat
    gives 10 splitred sum --dtype uint8 --from text x.dat
    gives 242 splitred sum --dtype uint8 --from raw x.dat
    gives 10 splitred sum --dtype uint8 x.TXT.gz
    refuses '--dtype' splitred sum --from raw x.dat
    write "put('headed.bin', b'1 2\n' * 2000 + bytes([1, 0, 2, 0]))"
    gives 3 splitred sum --dtype i16 --offset 8000 headed.bin
}

@test "an input of zero bytes gives a notice" {
    : >x.bin
    notes 0 'zero bytes' splitred sum --dtype f32 x.bin
    notes 0 'zero bytes' piped x.bin count --dtype f32 --offset 4 --strides 12
    notes 0 'zero bytes' piped x.bin sum
}

@test "strides step over record markers, and only the last padding may be missing" {
    write "
marker = (12).to_bytes(4, 'little')
whole = b''.join(marker + np.arange(i, i + 3, dtype='<i4').tobytes() + marker for i in range(40000))
put('x.unf', whole)
put('bare.unf', whole[:-4])
put('torn.unf', whole[:-5])"
    job=(sum --dtype i32 --offset 4)
    want='799980000\n800020000\n800060000'
    for file in x.unf bare.unf; do
        gives "$want" splitred "${job[@]}" --shape=-1,3 --strides 20,4 --axis 0 $file
        gives "$want" streamed $file "${job[@]}" --shape=-1,3 --strides 20,4 --axis 0 --chunk 4K
        gives "$want" streamed $file "${job[@]}" --shape 3,-1 --strides 4,20 --axis 1
    done
    refuses torn splitred "${job[@]}" --shape=-1,3 --strides 20,4 torn.unf
    refuses torn piped torn.unf "${job[@]}" --shape=-1,3 --strides 20,4
    refuses 'cut short' piped torn.unf "${job[@]}" --shape 40000,3 --strides 20,4
}

@test "strides may put the axes in any order, but not overlap" {
    write "put('x.bin', bytes(range(24)))"
    want='0\n2\n4\n1\n3\n5\n12\n14\n16\n13\n15\n17'
    gives "$want" splitred max --dtype uint8 --shape=-1,2,3,1 --strides 12,1,2,1 --axis 3 x.bin
    gives "$want" piped x.bin max --dtype uint8 --shape=-1,2,3,1 --strides 12,1,2,1 --axis 3
    refuses overlap splitred sum --dtype i16 --strides 1 x.bin
    refuses overlap splitred sum --dtype uint8 --shape 2,3 --strides 2,1 x.bin
    refuses 'one for each' splitred sum --dtype uint8 --shape 2,3 --strides 4 x.bin
    refuses strides splitred sum --dtype uint8 --strides 0 x.bin
    refuses '2^63' splitred sum --dtype uint8 --shape 9000000000 --strides 9000000000 x.bin
}

@test "arrays take the top-level keys as defaults" {
    write "put('x.bin', np.arange(100000, dtype='>i4').tobytes() + np.ones(100000, '>i4').tobytes() + np.full(3, 2, '<f8').tobytes())"
    echo '{"dtype": ">i4", "shape": [100000], "arrays": [{"name": "a"}, {"name": "b", "offset": 400000},
           {"name": "c", "dtype": "f64", "shape": [-1], "offset": 800000}]}' >l.json
    gives 'a\t4999950000\nb\t100000\nc\t6' splitred sum -l l.json x.bin
    gives 'a\t4999950000\nb\t100000\nc\t6' streamed x.bin sum -l l.json
    gives 4999950000 piped x.bin dot -l l.json --select a --with :b
}

@test "a record that ends between two of its fields is torn" {
    printf '\1\2\0\3\4\0\5' >x.bin
    layout='{"strides": [3], "arrays": [{"name": "a", "dtype": "uint8"}, {"name": "b", "dtype": "i16", "offset": 1}]}'
    refuses torn splitred sum -l "$layout" x.bin
    refuses torn piped x.bin sum -l "$layout" --select a
}

@test "a flag replaces a key, and a dtype takes its byte order with it" {
    printf '\1\0' >x.bin
    gives 256 splitred sum -l '{"dtype": ">i2"}' x.bin
    gives 1 splitred sum -l '{"dtype": ">i2"}' --dtype i16 x.bin
    gives 1 splitred sum -l '{"dtype": ">i2"}' --endian little x.bin
    gives 256 splitred sum -l '{"endian": "big", "dtype": "f32"}' --dtype i16 x.bin
    refuses disagree splitred sum --dtype '>i2' --endian little x.bin
    refuses disagree splitred sum -l '{"endian": "little", "dtype": ">i2"}' x.bin
}

@test "layout files are read as editors save them" {
    printf '\1\2\3' >x.bin
    mkdir sub
    printf '0\n1\n3\n' >sub/é.txt
    write "
text = '{\r\n\t\"dtype\": \"uint8\",\r\n\t\"offsets\": \"é.txt\"\r\n}\r\n'
for encoding in ('utf-8', 'utf-16-le', 'utf-16-be'):
    put(f'sub/{encoding}.json', ('\ufeff' + text).encode(encoding))"
    for layout in sub/*.json; do
        gives '1\n5' splitred sum -l "$layout" x.bin
    done
}

@test "mistakes in a layout are named" {
    printf '\1' >x.bin
    refuses "did you mean 'shape'" splitred sum -l '{"sahpe": [1]}' x.bin
    refuses "entry 1: unknown key 'stride'; did you mean 'strides'" splitred sum -l '{"arrays": [{"stride": 1}]}' x.bin
    refuses 'top level' splitred sum -l '{"arrays": [{"axis": 0}]}' x.bin
    refuses "name 'a' is repeated" splitred sum -l '{"arrays": [{"name": "a"}, {"name": "a"}]}' x.bin
    refuses 'x.bin:a: raw data needs a dtype' splitred sum -l '{"arrays": [{"name": "a"}]}' x.bin
    refuses 'line 2' splitred sum -l $'{"dtype": "f32",\r\n}' x.bin
    refuses NUL splitred sum -l '{"dtype\u0000": "uint8"}' x.bin
    refuses '2^53' splitred sum -l '{"offset": 9007199254740993}' x.bin
    refuses '64 deep' splitred sum -l "{\"axis\": $(printf '[%.0s' {1..64})" x.bin
    refuses '64 MiB' splitred sum -l /dev/zero x.bin
}
