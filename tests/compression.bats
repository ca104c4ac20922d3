#!/usr/bin/env bats
# gzip, BGZF, zlib and zstd around any format.
load helpers
load formats

@test "members and blocks of any size give the same numbers on any number of threads" {
    write "
data = np.arange(500000, dtype='<i8').tobytes()
put('one.gz', members(data, len(data)))
put('small.gz', members(data, 1001))
put('mixed.gz', members(data[:77], 7) + gzip.compress(b'') + bgzf(data[77:300000]) + members(data[300000:], 2000000))
put('blocks.gz', bgzf(data))"
    for file in one.gz small.gz mixed.gz blocks.gz; do
        gives '124999750000\t499999' splitred sum,argmax --dtype i64 -j 1 $file
        gives '124999750000\t499999' streamed $file sum,argmax --dtype i64 -j 4 --memory 8M
    done
}

@test "a gzip header inside a member is only data" {
    write "
data = b'\0' + members(bytes(range(200)) * 50, 500)
put('x.gz', members(data, 3000, level=0))
open('want', 'w').write(str(sum(data)))"
    gives "$(<want)" splitred sum --dtype uint8 x.gz
}

@test "compression is told by content, layer after layer" {
    write "
put('x.dat', gzip.compress(gzip.compress(npy(np.arange(5)))))
put('plain.gz', npy(np.arange(5)))
deep = b'1'
for _ in range(5):
    deep = gzip.compress(deep)
put('deep.gz', deep)"
    gives 10 splitred sum x.dat
    notes 10 'not compressed' splitred sum plain.gz
    refuses 'more than 4 times' splitred sum deep.gz
}

@test "--compression overrides the guess" {
    printf '\x1f\x8b\x08\x00' >x.bin
    refuses 'cut short' splitred sum --dtype uint8 x.bin
    gives 178 splitred sum --dtype uint8 --compression none x.bin
    seq 3 >x.txt
    refuses 'gzip data is damaged' splitred sum --compression gzip x.txt
}

@test "a zlib stream needs its ending or the flag" {
    write "put('x.csv.zz', zlib.compress(b'1\n2\n'))"
    gives 3 splitred sum --dtype i32 x.csv.zz
    gives 3 piped x.csv.zz sum --compression zlib
    head -c -1 x.csv.zz >cut.zz
    refuses 'cut short' splitred sum cut.zz
}

@test "other compressors are not taken for raw numbers" {
    printf '\xfd7zXZ\0\0\4\xe6\xd6\xb4\x46' >x.xz
    refuses 'xz -dc' splitred sum --dtype f32 x.xz
    printf 'BZh91AY&SY\0\0' >x.bz2
    refuses 'bzip2 -dc' splitred sum --dtype f32 x.bz2
}

@test "zeros may follow the last member, and nothing else" {
    seq 4 | gzip >x.gz
    cat x.gz <(head -c 40000 /dev/zero) >padded.gz
    gives 10 splitred sum padded.gz
    cat x.gz <(echo more) >longer.gz
    refuses_each longer.gz
}

@test "BGZF with no end marker is refused" {
    write "put('x.gz', bgzf(b'1\n' * 100, 64)[:-28])"
    refuses 'BGZF end marker' splitred sum x.gz
    refuses 'BGZF end marker' piped x.gz sum
    refuses 'BGZF end marker' splitred sum x.gz --dtype uint8 --from raw --shape 2 --strides 1
}

@test "a cut or a wrong checksum is found in any member" {
    write "
data = npy(np.arange(30000))
for name, whole in (('one', members(data, 1 << 20)), ('many', members(data, 50000)), ('blocks', bgzf(data)[:-28])):
    put(name + '.cut', whole[:-3])
    for what, at in (('crc', -6), ('size', -2), ('data', len(whole) // 3)):
        put(f'{name}.{what}', whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1:])"
    refuses_each one.* many.* blocks.*
    : >empty.gz
    refuses 'cut short' splitred sum empty.gz
}

@test "the checksum counts also past the last element that is read" {
    write "
whole = members(bytes(400000), 1 << 20)
put('x.gz', whole[:-8] + b'oops' + whole[-4:])"
    refuses 'damaged' splitred sum --dtype f32 --shape 2 --strides 8 x.gz
    refuses 'damaged' splitred sum --dtype f32 --shape 100000 --shard 0/9 --partial -o x.state x.gz
}

@test "zstd frames, skippable ones too" {
    needs_zstd
    write "
data = npy(np.arange(100000))
frames = b'\x50\x2a\x4d\x18\2\0\0\0ab' + b''.join(zstd_frame(data[at:at + 150001]) for at in range(0, len(data), 150001))
put('x.zst', frames + zstd_frame(b''))
put('cut.zst', frames[:-1])
put('longer.zst', frames + b'more')"
    gives '4999950000\t99999' splitred sum,argmax -j 3 x.zst
    gives '4999950000\t99999' streamed x.zst sum,argmax --memory 1M
    refuses_each cut.zst longer.zst
}

@test "zstd checksums are verified" {
    needs_zstd
    command -v zstd >/dev/null || skip "no zstd program"
    seq 100000 | zstd -q >x.zst
    gives 5000050000 splitred sum x.zst
    cat <(head -c -4 x.zst) <(printf oops) >bad.zst
    refuses_each bad.zst
}

@test "files that are decoded ahead keep their order, and their errors" {
    write "
for i in range(30):
    put(f'{i:02}.gz', members(npy(np.full(20000 * (i % 4) + 1, i)), 1 << 20))
put('bad', members(npy(np.arange(50000)), 1 << 20)[:-9])"
    gives "$(seq 0 29)" splitred max --no-name -j 4 ./*.gz
    gives "$(seq 0 29)" splitred max --no-name -j 4 --memory 2M ./*.gz
    refuses 'bad: the gzip data is cut short' splitred max -j 4 -o out 00.gz 01.gz bad 02.gz 03.gz
}

@test "the length of a compressed file is found with no spool" {
    head -c 2000000 /dev/zero | gzip -1 >x.gz
    gives 'x.gz\tf32\t500000' env TMPDIR=/nonexistent splitred info --dtype f32 x.gz
}

@test "a zstd window past 128 MiB is read if it fits --memory, and is named otherwise" {
    needs_zstd
    write "
runs = ((1 << 20 | 2).to_bytes(3, 'little') + b'\1') * 300 + b'\1\0\0'
for name, window in (('128M', 0x88), ('144M', 0x89), ('4G', 0xb0)):
    put(name, b'\x28\xb5\x2f\xfd\0' + bytes([window]) + runs)"
    gives 39321600 piped 128M sum --dtype uint8 --memory 1M
    gives 39321600 splitred sum --dtype uint8 -j 1 --memory 144M 144M
    refuses 'window of 144 MiB is more than --memory allows' splitred sum --dtype uint8 -j 1 --memory 143M 144M
    refuses "window of 4096 MiB is past the library's limit" splitred sum --dtype uint8 -j 1 --memory 8G 4G
}

@test "a zstd frame that ends before its stated size is damage, from a pipe too" {
    needs_zstd
    frame=$ROOT/tests/fuzz/corpus/gzip/zstd-short-frame
    refuses 'damaged' splitred sum "$frame" --dtype uint8
    refuses 'damaged' splitred sum --dtype uint8 < <(cat "$frame")
}
