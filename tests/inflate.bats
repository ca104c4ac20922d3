#!/usr/bin/env bats
# One deflate stream, split among threads. zlib is the judge.
load helpers
load formats

streams() {
    write "from deflate_streams import *
$1"
}

# decodes FILE FLAG...: every byte of it is right, and in its place.
decodes() {
    local job=(dot --from raw --dtype uint8 --shape '-1,1000' --axis 1 --with weights.npy --to raw "${@:2}")
    echo "$@"
    splitred "${job[@]}" -j 5 "$1" | cmp - "${1%.*}.want"
    piped "$1" "${job[@]}" -j 2 --chunk 300K | cmp - "${1%.*}.want"
    splitred "${job[@]}" -j 1 "$1" | cmp - "${1%.*}.want"
}

use_small_blocks() {
    [[ -x $BUILD/small/splitred ]] || skip "the program with small blocks is not built"
    PATH=$BUILD/small:$PATH
}

@test "a stream of many rounds, alone and as members" {
    streams "
data = mixed(12000000)
put('one.gz', pack(data), data)
put('many.gz', b''.join(pack(data[at:at + 777777]) + bytes(at % 2) for at in range(0, len(data), 777777)), data)"
    decodes one.gz
    decodes many.gz
}

@test "every kind of block and flush, with small shares" {
    use_small_blocks
    streams "
data = mixed(600000)
for name, build in dict(stored=dict(level=0), fixed=dict(strategy=zlib.Z_FIXED), runs=dict(strategy=zlib.Z_RLE, memory=2),
        tiny=dict(memory=1, level=6), sync=dict(flush=zlib.Z_SYNC_FLUSH, memory=3), partial=dict(flush=zlib.Z_PARTIAL_FLUSH)).items():
    put(name + '.gz', pack(data, **build), data)
put('bgzf.gz', bgzf(data, 499), data)
put('adler.zz', pack(data, memory=2, bits=15), data)"
    for file in *.gz; do
        decodes "$file"
    done
    decodes adler.zz --compression zlib
}

@test "the longest codes, the longest matches and the farthest" {
    streams "
literals = [*range(1, 15), *[0] * 242, 15, *[0] * 27, 15]
distances = [*range(1, 15), *[0] * 14, 15, 15]
window, fields = random.bytes(33000), dynamic(literals, distances)
for _ in range(1000):
    fields += [code(literals, 13), code(literals, 12)] * 2 + [code(literals, 284), (31, 5), code(distances, 29), (8191, 13)]
blocks = b'\0' + struct.pack('<HH', 33000, 33000 ^ 65535) + window + bits(fields + [code(literals, 256)])
data = zlib.decompress(blocks, -15)
put('x.gz', wrap(blocks, data), data)"
    decodes x.gz
}

@test "what only other decoders accept is refused, in zlib's words" {
    streams "
fixed, two = [8] * 144 + [9] * 112 + [7] * 24 + [8] * 8, [1] + [0] * 255 + [1]
lead, tail = [(3, 3)] + [code(fixed, 0)] * 999, [(0, 999)]
for name, fields in dict(literal=lead + [code(fixed, 286)], distance=lead + [code(fixed, 257), (15, 5)],
        far=lead + [code(fixed, 257), code([5] * 32, 20), (0, 9)], symbols=dynamic(two + [0] * 30, [1]),
        incomplete=dynamic([2] + two[1:], [1]), unused=dynamic([0] * 256 + [1], [0]) + [(1, 1)]).items():
    Path(name).write_bytes(wrap(bits(fields + tail), b''))
Path('header').write_bytes(b'\x1f\x8b\x08\2' + HEADER[4:] + b'no' + pack(b'1')[10:])"
    for fault in 'literal invalid literal/length code' 'distance invalid distance code' 'far invalid distance too far back' \
        'symbols too many length or distance symbols' 'incomplete invalid literal/lengths set' \
        'unused invalid literal/length code' 'header header crc mismatch'; do
        refuses "damaged (${fault#* })" splitred sum --dtype uint8 "${fault%% *}"
    done
}

@test "a share cannot copy from the member before" {
    use_small_blocks
    streams "
first = np.round(random.standard_normal(9000), 1).tobytes()
for size in range(100, 3000, 400):
    rest, stream = first[-size:] + first, zlib.compressobj(9, zlib.DEFLATED, -15, 1, zdict=first[-32768:])
    own = random.integers(200, 216, size, 'u1').tobytes()
    Path(f'{size}.gz').write_bytes(pack(first, memory=1) + wrap(stream.compress(own + rest) + stream.flush(), own + rest))"
    for file in *.gz; do
        refuses 'too far back' splitred sum --dtype uint8 -j 4 "$file"
    done
}

@test "damage and cuts are found wherever they fall" {
    use_small_blocks
    streams "
whole = pack(mixed(300000), memory=2)
for at in random.integers(10, len(whole), 12):
    Path(f'{at}.cut').write_bytes(whole[:at])
    Path(f'{at}.bad').write_bytes(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1:])"
    for file in *.cut; do
        refuses 'cut short' splitred sum --dtype uint8 -j 3 "$file"
        refuses 'the gzip data is' splitred sum --dtype uint8 -j 3 "${file%.cut}.bad"
    done
}

@test "a name and padding may be longer than any buffer" {
    streams "
member = pack(b'1\n2\n')
Path('x.gz').write_bytes(member + bytes(1 << 21) + b'\x1f\x8b\x08\x08' + HEADER[4:] + b'n' * (1 << 21) + b'\0' + member[10:])"
    gives 6 piped x.gz sum -j 3
}

@test "memory does not grow with the ratio" {
    [[ -z ${SANITIZER-} && $SPLITRED_DEVICE == cpu ]] || skip "a sanitizer or a driver needs more memory"
    streams "
noise, zeros, stream = random.integers(16, size=1 << 21, dtype='u1').tobytes(), bytes(1 << 22), zlib.compressobj(6, wbits=-15)
noisy, flat = (stream.compress(part) + stream.flush(zlib.Z_FULL_FLUSH) for part in (noise, zeros))
crc = zlib.crc32(noise)
for _ in range(100):
    crc = zlib.crc32(zeros, crc)
Path('x.gz').write_bytes(HEADER + noisy + flat * 100 + stream.flush() + struct.pack('<II', crc, 201 << 21))"
    ulimit -d $((128 << 10))
    gives 15 splitred max --dtype uint8 -j 4 --memory 128M x.gz
}
