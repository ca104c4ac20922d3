#!/usr/bin/env bats
# Chunks, pages and quantized blocks that are decoded on the GPU. The build with small blocks sends it even the smallest.
# shellcheck disable=SC2154 # Bats sets output and stderr

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    local small=$BUILD/small
    [[ $SPLITRED_DEVICE != cpu ]] || small=$BUILD/small/emulator SPLITRED_DEVICE=gpu
    [[ -x $small/splitred ]] || skip "$small/splitred is not built"
    PATH=$small:$PATH
}

grids() {
    "${PYTHON:-python3}" "$ROOT/tests/grids.py" "$@"
}

# zarr PYTHON: with write_zarr, and x of 40 x 50 whole numbers.
zarr() {
    py "import sys; sys.path.insert(0, '$ROOT/tests'); from grids import *
x = np.arange(2000, dtype='f4').reshape(40, 50) % 97 + 1
$1"
}

# parquet PYTHON: with put(FILE, COLUMNS, **OPTIONS), and x of 2,000 whole numbers.
parquet() {
    PYTHONPATH=$ROOT/tests/dispatch py "from parquet_writer import *
def put(name, columns, **options): open(name, 'wb').write(Writer(700, 30, **options).file(columns))
x = np.arange(2000) // 7
$1"
}

@test "each stored element of NetCDF, HDF5 and Zarr has its value" {
    cp "$TESTDATA"/grids/*.{nc,h5} .
    tar -xzf "$TESTDATA/grids/zarr.tar.gz"
    run splitred count storage.h5
    [[ $output != *"install the package"* ]] || skip "${output##*: }"
    # shellcheck disable=SC2046
    grids elements "$TESTDATA/grids/expected.npz" \
        $(py "print(*{key.split(':')[0] for key in np.load('$TESTDATA/grids/expected.npz')})")
    splitred count storage.h5 -q --profile=profile.json
    profile_has "p['inflated_on_gpu'] > 0"
}

@test "fills, limits and packing hold for each dtype and byte order" {
    grids conventions 2001
}

@test "any chunks, slices and axes give what the plain array does" {
    grids random "${SEED:-1}" 25 2>said || { tail -n 5 said && false; }
}

@test "chunks are inflated on the card, also when they are sliced or joined" {
    zarr "write_zarr('x', x, [8, 25])
write_zarr('marked', x, [8, 25], missing_value=200)"
    gives 96890 splitred sum x --profile=profile.json
    profile_has "p['inflated_on_gpu'] == 8000"
    gives 400 splitred count x --slice 8:16 --profile=profile.json
    profile_has "p['inflated_on_gpu'] == 1600"
    gives 193780 splitred sum x x --concat --profile=profile.json
    profile_has "p['inflated_on_gpu'] == 16000"
    gives 290670 splitred sum x marked x --concat
    gives 48 splitred median x
}

@test "a chunk that the card cannot take is left to zlib, which names any damage" {
    zarr "for name in 'members', 'checksum', 'cut', 'short', 'long', 'header', 'far':
    write_zarr(name, x, [8, 25])
raw = x[8:16, 25:].tobytes()
packed = zlib.compress(raw)
preset = zlib.compressobj(6, zlib.DEFLATED, -15, zdict=raw)
for name, data in [('members', zlib.compress(raw[:300]) + zlib.compress(raw[300:])), ('checksum', packed[:-1] + b'?'),
        ('cut', packed[:-9]), ('short', zlib.compress(raw[4:])), ('long', zlib.compress(raw + b'more')),
        ('header', b'?' + packed[1:]), ('far', packed[:2] + preset.compress(raw) + preset.flush() + packed[-4:])]:
    open(name + '/1.1', 'wb').write(data)"
    gives 96890 splitred sum members
    for name in checksum cut short long header far; do
        run -2 splitred sum "$name" --device cpu
        [[ $output == *"chunk 1,1: "* ]]
        refuses "${output#splitred: }" splitred sum "$name"
    done
}

@test "plain pages of Parquet are decompressed on the card, among those that are not" {
    local codecs=GZIP
    ! command -v zstd >/dev/null || [[ $(splitred --version) != *zstd* ]] || codecs=GZIP,ZSTD
    parquet "for codec in [$codecs]:
    for version in 1, 2:
        put(f'{codec}-{version}.parquet', {'a': x, 'b': x / 4, 'narrow': x.astype('i2')}, codec=codec, version=version)
put('indexed', {'a': x}, codec=GZIP, has_dictionary=True)"
    for file in *.parquet; do
        gives 'a\t284715\nb\t71178.75\nnarrow\t284715' splitred sum "$file" --profile=profile.json
        profile_has "p['decoded_on_gpu'] > 0.6 * 32000"
        for flags in '--every 1' '--every 1 --slice 333:1501' '--group :narrow' "$file --concat --every 3"; do
            read -ra flags <<<"$flags"
            gives "$(splitred max "$file" "${flags[@]}" --device cpu)" splitred max "$file" "${flags[@]}"
        done
    done
    gives 284715 splitred sum indexed --profile=profile.json
    profile_has "p['decoded_on_gpu'] == 0"
}

@test "a page that the card cannot take is left to the host, which names any damage" {
    parquet "third = lambda change: lambda data: (change if x[60:90].tobytes() in data else gzip.compress)(data)
for name, change in [('members', lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:])),
        ('checksum', lambda data: gzip.compress(data)[:-5] + b'?' + gzip.compress(data)[-4:]),
        ('short', lambda data: gzip.compress(data[:-8])), ('nulls', lambda data: gzip.compress(data[:5] + b'\0' + data[6:]))]:
    COMPRESS[GZIP] = third(change)
    put(name, {'a': x}, codec=GZIP)"
    gives 284715 splitred sum members
    gives 1970 splitred count nulls
    for name in checksum short; do
        run -2 splitred sum "$name" --device cpu
        [[ $output == *"its gzip data is damaged"* ]]
        refuses "${output#splitred: }" splitred sum "$name"
    done
}

@test "scaled weights are expanded on the card as on the CPU" {
    py "import sys; sys.path.insert(0, '$ROOT/tests'); from checkpoints import *; from weights import *
check_stored('scaled.pt')
rng = np.random.default_rng(1)
codes = rng.integers(0, 256, (3, 37, 5, 16), 'u1') & 0xbf
save('m.st', {'a': ('F8_E4M3', codes), 'a_scale': rng.random((3, 5, 1, 2), 'f4'), 'c': codes.view('i1').ravel(),
              'c_scale': np.float16([0.3]), 'b_blocks': codes, 'b_scales': codes[..., 0]})"
    for flags in '--axis -1' '--slice 1: --chunk 4100' '--stack --axis 0'; do
        read -ra flags <<<"$flags"
        gives "$(splitred sum,argmax m.st m.st "${flags[@]}" --device cpu)" splitred sum,argmax m.st m.st "${flags[@]}"
    done
}

@test "each type of quantized block is expanded on the card as on the CPU" {
    py "import sys; sys.path.insert(0, '$ROOT/tests'); from checkpoints import *
check_stored('types.gguf')
x = np.random.default_rng(1).integers(-128, 128, 9600)
open('x.gguf', 'wb').write(gguf([('w', x.shape, 8, 0)], q8_0(x)))"
    for slice in : 5:-7 4099:4200; do
        gives "$(splitred sum,argmax x.gguf --slice $slice --device cpu)" splitred sum,argmax x.gguf --slice $slice --chunk 4100
    done
}
