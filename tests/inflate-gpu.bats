#!/usr/bin/env bats
# Deflate on the GPU: on the card in a run for the GPU, and otherwise on the emulator.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    SMALL=$BUILD/small/splitred
    if [[ $SPLITRED_DEVICE == cpu ]]; then
        use_emulator
        SMALL=$BUILD/small/emulator/splitred
        export SPLITRED_DEVICE=gpu
    fi
}

# Half a million small integers, whose stream is past the size from which the GPU takes it.
make_stream() {
    py "import gzip
x = np.random.default_rng(1).integers(-9999, 9999, 500000, 'i4')
np.save('x.npy', x)
open('x.npy.gz', 'wb').write(gzip.compress(open('x.npy', 'rb').read(), 1))
print(x.sum())"
}

@test "random streams give zlib's bytes, or are refused as zlib refuses them" {
    [[ -x $SMALL ]] || skip "$SMALL is not built"
    "${PYTHON:-python3}" "$ROOT/tests/streams/fuzz.py" "$SMALL" --seed "${SEED:-1}" --count 120 --share 0.25
}

@test "a file and a pipe are inflated on the card, and the profile says so" {
    sum=$(make_stream)
    gives "$sum" splitred sum x.npy.gz --profile=profile.json
    profile_has "p['inflated_on_gpu'] == 2000128 and p['inflate_seconds'] > 0"
    gives "$sum" bash -c 'cat x.npy.gz | splitred sum --profile=profile.json'
    profile_has "p['inflated_on_gpu'] == 2000128"
    gives "$sum" splitred sum x.npy.gz --profile=profile.json --device cpu
    profile_has "p['inflated_on_gpu'] == 0 and p['inflate_seconds'] == 0"
}

@test "both sides of dot, and many members of a zip, share the card" {
    [[ -x $SMALL ]] || skip "$SMALL is not built"
    want=$(py "x = np.random.default_rng(1).integers(-99, 99, (9, 1500))
np.savez_compressed('x.npz', **{f'a{i}': row for i, row in enumerate(x)})
print(*x[1:] @ x[0], sep='\\n')")
    gives "$want" "$SMALL" dot x.npz --with :a0 --no-name
    gives "$("$SMALL" sum x.npz --device cpu)" "$SMALL" sum x.npz --profile=profile.json
    profile_has "p['inflated_on_gpu'] > 100000"
}

@test "a driver that fails while inflating is status 3" {
    [[ $SMALL == */emulator/* ]] || skip "only the emulator fails on request"
    py "import zlib
z = zlib.compressobj(6, zlib.DEFLATED, 31, 3)
open('x.gz', 'wb').write(z.compress(np.arange(9000.0).tobytes()) + z.flush())"
    for call in cuMemHostAlloc:2 cuMemAlloc:3 cuMemcpyHtoDAsync:2 cuMemcpyDtoDAsync:1 cuLaunchKernel:3; do
        EMULATOR_FAIL=$call fails 3 'gpu:0: while' "$SMALL" sum x.gz --dtype f64
    done
}

# The ratios give spans from 1 to 32 writers.
@test "long matches are written by several warps" {
    py "import gzip
rng = np.random.default_rng(1)
parts = [np.resize(rng.integers(0, 256, period, 'u1'), 1500001) ^ (rng.random(1500001) < noise)
         for period, noise in [(1, 0), (4, 1e-4), (3, 1e-3), (1000, 3e-4), (7, 3e-3)]]
x = np.concatenate([piece for part in parts for piece in (rng.integers(0, 256, 220000, 'u1'), part)])
x.tofile('x.bin')
open('x.gz', 'wb').write(gzip.compress(x))"
    gives "$(splitred sum x.bin --dtype uint8 --device cpu)" splitred sum x.gz --from raw --dtype uint8 --profile=profile.json
    profile_has "p['inflated_on_gpu'] == 8600005"
}
