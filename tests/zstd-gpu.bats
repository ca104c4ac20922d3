#!/usr/bin/env bats
# zstd and blosc on the GPU: on the card in a run for the GPU, and otherwise on the emulator.

load helpers
load formats

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_zstd
    SMALL=$BUILD/small/splitred
    if [[ $SPLITRED_DEVICE == cpu ]]; then
        use_emulator
        SMALL=$BUILD/small/emulator/splitred
        export SPLITRED_DEVICE=gpu
    fi
    [[ -x $SMALL ]] || skip "$SMALL is not built"
    BYTES=(--from raw --dtype uint8)
}

# frames PYTHON: with what tests/streams/lz_cases.py has, and put(name, *parts).
frames() {
    py "import sys; sys.path.insert(0, '$ROOT/tests/streams'); from lz_cases import *
rng = Random(1)
def put(name, *parts): open(name, 'wb').write(b''.join(parts))
$1"
}

fuzz() {
    "${PYTHON:-python3}" "$ROOT/tests/streams/fuzz.py" "$SMALL" --seed "${SEED:-1}" "$@"
}

@test "random frames and chunks give libzstd's bytes, or are refused as libzstd refuses them" {
    fuzz --codec zstd --count 100 --share 0.6
}

@test "random chunks of blosc give libblosc's bytes, or are refused as libblosc refuses them" {
    py "import ctypes; ctypes.CDLL('libblosc.so.1')" 2>/dev/null || skip "no libblosc"
    fuzz --codec blosc --count 60 --share 0.4
}

@test "a file and a pipe are decoded on the card, and the profile says so" {
    command -v zstd >/dev/null || skip "no zstd program"
    sum=$(py "x = np.random.default_rng(1).integers(-999, 999, 700000, 'i4'); np.save('x.npy', x); print(x.sum())")
    zstd -q x.npy
    gives "$sum" splitred sum x.npy.zst --profile=profile.json
    profile_has "p['decoded_on_gpu'] == 2800128 and p['decode_seconds'] > 0 and p['inflated_on_gpu'] == 0"
    gives "$sum" bash -c 'cat x.npy.zst | splitred sum --profile=profile.json'
    profile_has "p['decoded_on_gpu'] == 2800128 and p['elements_on_gpu'] == 700000"
    gives "$sum" splitred sum x.npy.zst --profile=profile.json --device cpu
    profile_has "p['decoded_on_gpu'] == p['elements_on_gpu'] == p['decode_seconds'] == 0"
}

@test "a wrong checksum is found in any frame, on either device" {
    command -v zstd >/dev/null || skip "no zstd program"
    py "np.random.default_rng(1).integers(0, 99, 100000, 'u1').tofile('x')"
    zstd -q x
    frames "sound = open('x.zst', 'rb').read()
wrong = sound[:-1] + bytes([sound[-1] ^ 1])
put('first.zst', wrong, sound), put('last.zst', sound, wrong)"
    for name in first last; do
        for flags in '-j 1' '-j 3' '-j 1 --device cpu' '-j 3 --device cpu'; do
            # shellcheck disable=SC2086
            refuses 'its checksum is wrong' "$SMALL" sum $name.zst "${BYTES[@]}" $flags
        done
    done
}

# Each match copies the one before, so the chain is far longer than one launch follows.
@test "a long chain of copies is resolved" {
    sum=$(frames "chain = block(2, b'\0\xff\0\0\x54\0\0\0\1')
put('x.zst', MAGIC, b'\0\x38', block(0, rng.randbytes(300)), chain, chain, block(0, b'', is_last=True))
data, = judge(open('x.zst', 'rb').read(), 0)
print(sum(data))")
    gives "$sum" "$SMALL" sum x.zst "${BYTES[@]}" --profile=profile.json
    profile_has "p['decoded_on_gpu'] == 300 + 2 * 3 * 0x7f00"
}

@test "a window that is too wide for the card's memory is left to libzstd, from a pipe too" {
    frames "put('x.zst', *(MAGIC + bytes([0, window]) + block(0, b'\1' * 50000, is_last=True) for window in (0x38, 0x88, 0x38)))"
    gives 150000 "$SMALL" sum x.zst "${BYTES[@]}" --memory 200M --profile=profile.json
    profile_has "p['decoded_on_gpu'] == 50000"
    gives 150000 "$SMALL" sum "${BYTES[@]}" --memory 200M < <(cat x.zst)
}

@test "a bad block deep in a frame is named, also where a pipe cannot give the frame again" {
    frames "put('x.zst', MAGIC, b'\0\x38', block(0, bytes(100000)) * 12, block(3, b'?', is_last=True))"
    refuses 'zstd data is damaged' "$SMALL" sum x.zst "${BYTES[@]}"
    refuses 'a block breaks the format' "$SMALL" sum "${BYTES[@]}" < <(cat x.zst)
}

@test "a driver that fails while decoding is status 3" {
    [[ $SMALL == */emulator/* ]] || skip "only the emulator fails on request"
    command -v zstd >/dev/null || skip "no zstd program"
    py "np.arange(9000.0).tofile('x')"
    zstd -q x
    for call in cuMemHostAlloc:2 cuMemAlloc:{3..11} cuMemcpyHtoDAsync:{2..5} cuMemcpyDtoHAsync:{1..3} cuLaunchKernel:{1,4}; do
        EMULATOR_FAIL=$call fails 3 'gpu:0: while' "$SMALL" sum x.zst --dtype f64
    done
}
