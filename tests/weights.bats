#!/usr/bin/env bats
# Quantized weights that a checkpoint stores as several tensors.
load helpers
load formats

# weights CODE: as `write`, with the writers of checkpoints.py and weights.py, and a generator.
weights() {
    write "from checkpoints import *
from weights import *
rng = np.random.default_rng(1)
$1"
}

@test "a weight is the exact product of its codes and their scales, in any blocks" {
    weights "
stored, plain = {}, {}
for i, (shape, scales, block) in enumerate((
        ((5, 7), (), (5, 7)), ((5, 7), (1, 1), (5, 7)), ((6, 6), (6,), (1, 6)), ((5, 7), (5, 1), (1, 7)),
        ((5, 7), (1, 7), (5, 1)), ((70,), (3,), (32,)), ((3, 9, 20), (3,), (1, 9, 20)), ((0, 4), (0, 1), (1, 4)),
        ((3, 9, 20), (3, 2, 3), (1, 8, 8)), ((2100, 2050), (17, 17), (128, 128)))):
    codes, scale = rng.integers(0, 256, shape, 'u1') & 0xbf, rng.normal(size=scales).astype('f4' if i % 3 else 'f2')
    pair = [(f'w{i}', ('F8_E5M2' if i % 2 else 'I8', codes)), (f'w{i}_scale' + '_inv' * (i > 5), scale)]
    stored.update(pair[::-1] if i % 4 else pair)
    plain[f'w{i}'] = scaled(e5m2(codes) if i % 2 else codes.view('i1'), scale, block)
save('m.st', stored)
save('plain.st', plain)"
    gives "$(splitred info plain.st)" splitred info m.st
    gives '' splitred diff m.st plain.st
    gives "$(splitred sum,norm plain.st --total)" piped m.st sum,norm --total --chunk 33K
    gives "$(splitred median plain.st:w8)" splitred median m.st:w8
    for flags in '--slice 1:,::2,3:17:3 --axis 1' '--shape 10,54 --slice 3:7 --axis 0'; do
        read -ra flags <<<"$flags"
        gives "$(splitred sum plain.st:w8 "${flags[@]}")" splitred sum m.st:w8 "${flags[@]}"
    done
    for i in 0 1 2; do splitred sum m.st:w9 --shard $i/3 --partial -o $i.state; done
    gives "$(splitred sum plain.st:w9)" splitred merge ./*.state
    gives 'w5_scale\t3\nw5\t70' splitred count m.st --select 'w5*' --no-decode
}

@test "MXFP4 is read under its name without the ending" {
    weights "
blocks, exponents = rng.integers(0, 256, (3, 5, 7, 16), 'u1'), rng.integers(0, 255, (3, 5, 7), 'u1')
save('m.st', {'a_scales': exponents, 'a_blocks': blocks, 'b.blocks': blocks[0, 0], 'b.scales': exponents[0, 0]})
save('plain.st', {'a': mxfp4(blocks, exponents), 'b': mxfp4(blocks[0, 0], exponents[0, 0])})"
    gives '' splitred diff m.st plain.st
    gives "$(splitred sum plain.st --slice 1:)" splitred sum m.st --slice 1:
    gives 3584 splitred count m.st --total
    gives 1904 splitred count m.st --total --no-decode
}

@test "scales are found in other shards and in torch files, and are never left behind" {
    weights "
codes, scale = np.int8([[1, 2], [4, 8]]), np.float32([[0.5], [16]])
save('m-00001-of-00002.st', {'a.weight': codes, 'a.weight_scale': scale, 'b.weight': codes})
save('m-00002-of-00002.st', {'b.weight_scale': scale * 2})
save('first', {'b.weight': codes})
write_index('m.index.json', {'a.weight': 'm-00001-of-00002.st', 'b.weight_scale': 'm-00002-of-00002.st'})
turned = tensor('0', 4, 0, (2, 2), (1, 2)).replace(b'Float', b'Char')
value = named(model=named(w=turned, w_scale=tensor('1', 2, 0, (2,), (1,))))
for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
    put(f'{method}.pt', torch_zip(value, {'data/0': codes.T.tobytes(), 'data/1': scale.tobytes()}, method))"
    gives 'a.weight\t193.5\nb.weight\t387' splitred sum .
    gives 193.5 splitred sum 0.pt
    gives 193.5 splitred sum 8.pt
    refuses 'not in this shard' splitred sum m-00001-of-00002.st:b.weight
    refuses 'in another input' splitred sum first m-00002-of-00002.st
    gives 15 splitred sum first
}

@test "what is packed in other ways cannot be read, but with --no-decode" {
    weights "
i8, u8, i32, f32 = (np.ones((4, 4), dtype) for dtype in ('i1', 'u1', 'i4', 'f4'))
for name, tensors in dict(
        gptq={'qweight': i32, 'qzeros': i32, 'scales': f32, 'g_idx': i32},
        nf4={'weight': f32, 'weight.absmax': f32, 'weight.quant_state.bitsandbytes__nf4': u8},
        int8={'weight': i8, 'SCB': f32},
        packed={'weight_packed': i32, 'weight_scale': f32, 'weight_shape': i32},
        mlx={'weight': ('U32', i32), 'scales': f32, 'biases': f32},
        nvfp4={'weight': u8, 'weight_scale': ('F8_E4M3', u8), 'weight_scale_2': f32},
        shifted={'weight': i8, 'weight_scale': f32, 'weight_zero_point': i8},
        twice={'weight': i8, 'weight_scale': f32, 'weight_scale_inv': f32},
        misfit={'weight': i8, 'weight_scale': f32[0, :2]},
        uneven={'weight': i8, 'weight_scale': f32[:3]},
        inexact={'weight': i8, 'weight_scale': np.ones(1)},
        narrow={'w_blocks': u8, 'w_scales': u8[0]}).items():
    save(f'{name}.st', {'norm': f32, **{f'layer.{key}': x for key, x in tensors.items()}})
save('plain', {'w': f32, 'w_scale': f32, 'qweight': i32, 'mask': u8, 'mask_scale': f32})"
    for file in *.st; do
        gives 16 splitred sum "$file" -q
        refuses --no-decode splitred sum "$file" --total
        refuses --no-decode splitred sum "$file" --total --only floats
        gives 16 splitred sum "$file" --total --exclude 'layer.*'
        run -2 splitred diff "$file" "$file"
        gives '' splitred diff "$file" "$file" --no-decode
    done
    refuses 'GPTQ' splitred sum gptq.st:layer.qweight
    refuses "part of the quantized tensor 'layer.qweight'" splitred sum gptq.st:layer.scales
    gives 80 splitred sum plain --total --only numbers
}
