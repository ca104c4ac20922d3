#!/usr/bin/env bats
# Averages of models, and safetensors output.
load helpers
load formats

@test "a file and a pipe get the same safetensors, with every tensor aligned" {
    py "np.savez('m', **{'a\"\\u00e9': np.arange(9.0).reshape(3, 3), 'b': np.ones((1, 5), 'u1'), 'none': np.ones((2, 0))})"
    job=(splitred 'max,count,sum' m.npz --axis 0 --out-dtype bf16)
    "${job[@]}" -o out.safetensors
    "${job[@]}" --to safetensors | cmp - out.safetensors
    "${job[@]}" -o out.safetensors.gz && gzip -dc out.safetensors.gz | cmp - out.safetensors
    seq 3 | splitred sum --every 2 -o stream.safetensors
    splitred sum m.npz --rollup '^[ab]' -o totals.safetensors
    write "from weights import load
lists = lambda file: {name: x.tolist() for name, x in load(file + '.safetensors').items()}
got = lists('out')
assert len(got) == 9 and got['a\"\\u00e9_sum'] == [9, 12, 15] and got['b_count'] == [1] * 5 and got['none_max'] == []
assert lists('stream') == {'data': [3, 3]} and lists('totals') == {'a': 36, 'b': 5, 'none': 0}"
}

@test "safetensors has no keys, and no name twice" {
    py "np.savez('m', x=[1, 2], k=[5, 3]); np.savez('odd', __metadata__=[1], y=[1])"
    notes '' 'keys are left out' splitred sum m.npz --group :k -o out.safetensors
    gives '2\n1' splitred max out.safetensors --keep 0
    refuses "'m.npz:x' is taken" splitred sum m.npz m.npz -o bad.safetensors
    refuses "'__metadata__' is taken" splitred sum odd.npz -o bad.safetensors
    [[ ! -e bad.safetensors ]]
}

@test "large tensors are averaged side by side, in little memory" {
    write "from weights import *
rng = np.random.default_rng(1)
x = rng.integers(-99, 99, (3, 7, 333, 301)).astype('f4')
for i in range(3):
    save(f'{i}', {'w': x[i], 'q': x[i, :2].astype('i1'), 'q_scale': np.float32([0.5, 4])})
np.savez('want', w_sum=x.sum(0), w_argmax=x.argmax(0), q_sum=x[:, :2].sum(0) * [[[0.5]], [[4]]],
         q_argmax=x[:, :2].argmax(0))"
    for flags in '-j1 --memory 8M' '-j2 --memory 20M' '--chunk 100K'; do
        read -ra flags <<<"$flags"
        splitred sum,argmax 0 1 2 --stack --axis 0 "${flags[@]}" -o got.safetensors
        gives '' splitred diff got.safetensors want.npz
    done
}

@test "sums and means of a few rows are rounded once, at ties and at the ends of each type" {
    write "from weights import *
from checkpoints import splitred
rng = np.random.default_rng(2)
special = [0, 0x8000, 1, 0x8001, 0x7f7f, 0x7f80, 0x7fc0, 0x3f80, 0x3b80, 0x477f, 0x3380, 0x3300, 0x0080]
for rows in 1, 2, 3, 16:
    usual = rng.integers(0x3c00, 0x3e00, (rows, 2100)) | rng.integers(0, 2, (rows, 2100)) << 15
    tiny, huge = (start + rng.integers(0, 300, (rows, 1100)) for start in (0, 0x7e50))
    halves = np.repeat([0x3280, 0x4700], 1100) + rng.integers(0, 600, (rows, 2200))
    bits = np.hstack([usual, tiny, huge, halves, np.full((rows, 40), 0x8000), rng.choice(special, (rows, 999))])
    save('x', {'x': ('BF16', bits.astype('u2'))})
    splitred('sum,mean', 'x', '--axis', 0, '--partial', '-o', 'state')
    for dtype in 'f64', 'f32', 'f16', 'bf16':
        form = '--out-dtype', dtype, '--to', 'safetensors'
        assert splitred('sum,mean', 'x', '--axis', 0, *form) == splitred('merge', 'state', *form), (rows, dtype)"
}

@test "a few large frames are read side by side, from one file or from several that are compressed" {
    write "import gzip
x = np.random.default_rng(1).integers(-999, 999, (2, 3, 503, 701)).astype('i2')
np.save('x.npy', x)
np.save('swapped.npy', x.astype('>i2'))
frames = x.reshape(6, 503, 701)
for i, frame in enumerate(frames):
    with gzip.open(f'{i}.npy.gz', 'wb', 1) as file:
        np.save(file, frame)
np.savez('want', sum=frames.sum(0), argmax=frames.argmax(0), mean=frames.sum(0) / 6)"
    for words in 'x.npy --axis 0,1 -j1' 'swapped.npy --axis 0,1 -j3' 'x.npy --axis 0,1 --chunk 100K' \
        "$(echo ?.npy.gz) --stack --axis 0 --device cpu -j1 --memory 16M"; do
        read -ra words <<<"$words"
        splitred sum,argmax,mean "${words[@]}" --no-name -o got.npz
        gives '' splitred diff got.npz want.npz
    done
}
