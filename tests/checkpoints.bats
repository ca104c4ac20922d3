#!/usr/bin/env bats
# shellcheck disable=SC2154 # Bats sets stderr
# Models: files of torch.save, GGUF, sharded folders, and the 8-bit floats.
load helpers
load formats

STORED=$TESTDATA/checkpoints

# model CODE: as `write`, with the writers of checkpoints.py.
model() {
    write "from checkpoints import *
$1"
}

@test "stored checkpoints have the names, dtypes, shapes and elements that their libraries read" {
    model "
for file in 'training2.pt', 'training5.pt', 'views.pt', 'dtypes.pt', 'types.gguf', 'scaled.pt', 'distributed':
    check_stored(file)"
    gives '3\n5\n7' splitred sum "$STORED/lone.pt" --axis 0
    gives 10 splitred sum "$STORED/big-endian.pt"
}

@test "checkpoints are told by content, from pipes and through gzip" {
    for file in views.pt types.gguf; do
        splitred sum,argmin "$STORED/$file" >want
        gzip <"$STORED/$file" >weights
        gives "$(<want)" splitred sum,argmin weights
        gives "$(<want)" piped weights sum,argmin
    done
    gives "$(<want)" streamed weights sum,argmin
    refuses 'not a GGUF file' splitred sum --from gguf "$STORED/lone.pt"
    refuses 'this is no zip' splitred sum --from torch "$STORED/types.gguf"
}

@test "each code of an 8-bit float is read right in long runs, and as --missing" {
    model "
for name, (_, x) in expected('dtypes.pt').items():
    if name.startswith('f8'):
        put('x.bin', np.repeat(np.arange(256, dtype='u1'), 1024).tobytes())
        raw = 'x.bin', '--from', 'raw', '--dtype', name
        means = np.array(splitred('mean', *raw, '--every', 1024).split(), float)
        assert np.array_equal(means, x, equal_nan=True), name
        for value in float(np.abs(x[np.isfinite(x) & (x != 0)]).min()), float(x[np.isfinite(x)].max()):
            left_out = int(splitred('nans', *raw, '--missing', value * 1.01))
            assert left_out == 1024 * (np.isnan(x).sum() + 1), (name, value)"
}

@test "nothing in a pickle is run" {
    gives 2 splitred sum "$STORED/command.pt"
    [[ ! -e ran ]]
}

@test "numbers that cannot be read are passed over with the reason, and are not vouched for" {
    cp "$STORED/unreadable.pt" x.pt
    gives 'plain\t3\nhiding.shown\t2' splitred sum x.pt -q
    refuses 'to_dense()' splitred sum x.pt:sparse
    refuses 'dequantize()' splitred sum x.pt:quantized
    refuses 'NumPy array' splitred sum x.pt:numpy
    refuses 'state_dict()' splitred sum x.pt:module
    refuses 'meta tensor' splitred sum x.pt:meta
    refuses 'resolve_conj()' splitred sum x.pt:conjugated
    refuses 'float4_e2m1fn_x2' splitred sum x.pt:packed
    refuses 'among the attributes' splitred sum x.pt:hiding.__dict__
    run -2 splitred sum x.pt --check-finite
    run -0 splitred sum "$STORED/training2.pt" --check-finite
}

@test "modules, TorchScript and the old format are refused with a way forward" {
    model "put('script.pt', torch_zip(b'N', {'constants.pkl': b'.'}))"
    refuses 'state_dict()' splitred sum "$STORED/module.pt"
    refuses 'TorchScript' splitred sum script.pt
    refuses 'before PyTorch 1.6' piped "$STORED/old.pt" sum --dtype uint8
}

@test "a view must lie in its storage, and the storage must be there" {
    model "
def save(file, *view, key='0', elements=6):
    put(file, torch_zip(named(w=tensor(key, elements, *view)), {'data/0': np.arange(6, dtype='f4').tobytes()}))
save('last.pt', 1, (2, 2), (3, 1))
save('offset.pt', 2, (2, 2), (3, 1))
save('wraps.pt', 0, (2, 2), (2**62, 2**62))
save('far.pt', 2**62, (1,), (1,))
save('negative.pt', 5, (2,), (-1,))
save('ranks.pt', 0, (2, 2), (1,))
save('axes.pt', 0, (1,) * 33, (1,) * 33)
save('huge.pt', 0, (2**40, 2**40), (0, 0))
save('absent.pt', 0, (2,), (1,), key='1')
save('size.pt', 0, (2,), (1,), elements=7)
save('same.pt', 5, (2, 3), (0, 0))"
    gives 12 splitred sum last.pt
    for file in offset wraps far; do
        refuses "$file.pt:w: the view reaches outside its storage" splitred sum $file.pt
    done
    refuses 'negative.pt:w: the pickle describes it wrongly' splitred sum negative.pt
    refuses 'ranks.pt:w: the pickle describes it wrongly' splitred sum ranks.pt
    refuses 'more than 32 axes' splitred sum axes.pt
    refuses 'limit of 2^63' splitred sum huge.pt
    refuses 'absent.pt:w: its storage, data/1, is missing' splitred sum absent.pt
    refuses 'has the wrong size' splitred sum size.pt
    refuses 'leave the shape out' splitred sum same.pt --shape 6
}

@test "a storage's CRC is verified wherever the damage is, unless all CRCs are 0" {
    model "
import re
for size in 1000, 2500000:
    view = named(a=tensor('0', size, 0, (10,), (1,)), b=tensor('0', size, 0, (size,), (1,)))
    storage = {'data/0': np.ones(size, 'f4').tobytes()}
    whole = torch_zip(view, storage)
    at = whole.rindex(np.float32(1).tobytes())
    put(f'good{size}.pt', whole)
    put(f'bad{size}.pt', whole[:at] + np.float32(2).tobytes() + whole[at + 4:])
    put(f'deflated{size}.pt', torch_zip(view, storage, zipfile.ZIP_DEFLATED))
bad = open('bad1000.pt', 'rb').read()
put('unchecked.pt', re.sub(rb'(?s)(PK\x03\x04.{10}|PK\x01\x02.{12}).{4}', lambda found: found[1] + bytes(4), bad))"
    for size in 1000 2500000; do
        gives "a\t10\nb\t$size" splitred sum good$size.pt
        gives "a\t10\nb\t$size" splitred sum deflated$size.pt
        refuses 'CRC' splitred sum bad$size.pt:a
        refuses 'CRC' splitred sum bad$size.pt:b
    done
    gives 1001 splitred sum unchecked.pt:b
}

@test "a storage too large to stay mapped is verified in steps" {
    model "
size = 17 << 20
put('x.pt', torch_zip(tensor('0', size, 0, (size,), (1,)), {'data/0': np.ones(size, 'f4').tobytes()}))"
    gives $((17 << 20)) splitred sum x.pt --threads 1
    printf x | dd of=x.pt bs=1 seek=1000 conv=notrunc status=none
    refuses CRC splitred sum x.pt --threads 1
}

@test "a pickle that nests, expands or grows past the limits is refused at once" {
    model "
one, storage = tensor('0', 1, 0, (), ()), {'data/0': np.float32(1).tobytes()}
put('doubling.pt', torch_zip(one + b'2\x86' * 100, storage))
put('harmless.pt', torch_zip(named(x=b'N' + b'2\x86' * 100, w=one), storage))
put('deep.pt', torch_zip(one + b'\x85' * 100000, storage))
put('loop.pt', torch_zip(b']q\xff(' + one + b'h\xffe', storage))
put('name.pt', torch_zip(named(**{'w' * 5000: one}), storage))
put('memo.pt', torch_zip(b'Nr\xff\xff\xff\xff', storage))
put('opcode.pt', torch_zip(b'\xff', storage))
put('many.pt', torch_zip(b'](' + b'N' * 1000000 + b'e', storage, zipfile.ZIP_DEFLATED))"
    refuses 'shared references expand past the limit' splitred sum doubling.pt
    gives 1 splitred sum harmless.pt
    refuses 'nested more than 256 deep' splitred sum deep.pt
    gives 1 splitred sum loop.pt
    refuses 'longer than 4096 bytes' splitred sum name.pt
    refuses 'the pickle is damaged' splitred sum memo.pt
    refuses 'the pickle is damaged' splitred sum opcode.pt
    refuses '--memory' splitred sum many.pt --memory 1M
}

@test "blocks are expanded across windows, chunks, shards and slices" {
    model "
x = np.random.default_rng(1).integers(-128, 128, (45, 96000))
put('x.gguf', gguf([('w', x.shape, 8, 0)], q8_0(x)))
put('line.gguf', gguf([('w', (96000,), 8, 0)], q8_0(x[0])))
np.savetxt('rows', x.sum(1), '%d')
np.savetxt('slice', x[3:40:5, 7:-9].sum(1), '%d')
np.savetxt('line', [[x[0].sum(), x[0].argmax()]], '%d', '\t')"
    gives "$(<rows)" splitred sum x.gguf --axis 1 --chunk 64M
    gives "$(<rows)" streamed x.gguf sum --axis 1 --chunk 100000
    gives "$(<slice)" splitred sum x.gguf --slice 3:40:5,7:-9 --axis 1
    for i in {0..6}; do
        splitred sum,argmax line.gguf --shard "$i/7" --chunk 4100 --partial -o "$i.state"
    done
    gives "$(<line)" splitred merge ./?.state
}

@test "a GGUF tensor can be its own operand, be joined, and be reshaped" {
    model "put('x.gguf', gguf([('a', (2, 32), 8, 0), ('b', (2, 32), 8, 96)], q8_0(np.full(64, 2)) + bytes(28) + q8_0(np.full(64, 3))))"
    gives 384 piped x.gguf dot --select a --with :b
    gives 384 piped x.gguf dot --select b --with :a
    gives 'a\t256\nb\t384' splitred sum x.gguf x.gguf --concat
    gives '32\n32\n32\n32' splitred sum x.gguf:a --shape 4,16 --axis 1
    refuses 'contradicts' splitred sum x.gguf --dtype f32
}

@test "GGUF types that are not read are told" {
    model "
one = np.ones(8, 'f4').tobytes()
put('types.gguf', gguf([('a', (8,), 0, 0), ('odd', (256,), 17, 32), ('new', (5,), 999, 128)], one + bytes(128)))"
    gives 8 splitred sum types.gguf -q
    refuses 'iq2_xs is not read' splitred sum types.gguf:odd
    refuses 'number 999' splitred sum types.gguf:new
    run -2 splitred sum types.gguf --check-finite
}

@test "a split GGUF model is read whole from its first part, and a total of some parts is refused" {
    model "
for i in range(3):
    split = [gguf_string(f'split.{key}') + struct.pack('<IH', 2, value) for key, value in (('no', i), ('count', 3))]
    put(f'm-0000{i + 1}-of-00003.gguf', gguf([(f't{i}', (8,), 0, 0)], np.full(8, 10**i, 'f4').tobytes(), split))
put('plain.st', safetensors(**{f't{i}': np.full(8, 10**i, 'f4') for i in range(3)}))"
    parts=(m-*)
    gives 't0\t8\nt1\t80\nt2\t800' splitred sum "${parts[0]}"
    gives 888 splitred sum "${parts[@]}" --total
    gives '' splitred diff "${parts[0]}" plain.st
    gives 0 splitred dist plain.st --with "${parts[0]}" --total
    notes 80 'part 2 of 3' splitred sum "${parts[1]}"
    refuses 'part 1 of 3' splitred sum "${parts[@]:0:2}" --total
    refuses 'part 2 of 3' splitred sum "${parts[1]}" --select 't*' --rollup t
    run -2 splitred sum "${parts[1]}" --check-finite
    run -2 splitred diff "${parts[1]}" "${parts[1]}"
    gives 80 splitred sum "${parts[1]}" --total --select t1
    gives 80 splitred sum "${parts[1]}" --total --exclude other_parts
    cp "${parts[1]}" "${parts[2]}"
    refuses "${parts[2]}: it is not the part" splitred sum "${parts[0]}"
    rm "${parts[2]}"
    refuses "${parts[2]}: this part of the split model is missing" splitred sum "${parts[0]}"
    notes 8 'part 1 of 3' piped "${parts[0]}" sum
}

@test "damage to a GGUF file is refused by its cause" {
    model "
def save(file, *tensors, size=128, metadata=()):
    put(file + '.gguf', gguf(tensors, bytes(size), metadata))
w = 'w', (64,), 8, 0
save('cut', w, size=67)
save('later', w, ('v', (9,), 0, 96))
save('twice', w, w)
save('overlap', w, ('v', (1,), 0, 32))
save('crooked', ('w', (1,), 0, 4))
save('ragged', ('w', (2, 16), 8, 0))
save('huge', ('w', (2**32, 2**32), 0, 0))
save('deep', metadata=[gguf_string('k') + struct.pack('<I', 9) + struct.pack('<IQ', 9, 1) * 100])
save('long', metadata=[gguf_string('k') + struct.pack('<IIQ', 9, 4, 2**62)])
save('zero', metadata=[gguf_string('general.alignment') + struct.pack('<II', 4, 0)])
put('old.gguf', b'GGUF\1\0\0\0' + bytes(8))
put('big.gguf', b'GGUF\0\0\0\3' + bytes(16))"
    refuses "before the end of tensor 'w'" splitred sum cut.gguf
    refuses 'cut short' piped cut.gguf sum
    refuses 'cut short' piped later.gguf sum --select w
    refuses "two tensors called 'w'" splitred sum twice.gguf
    refuses 'overlaps' splitred sum overlap.gguf
    refuses 'cannot start at 4' splitred sum crooked.gguf
    refuses 'no whole blocks of q8_0' splitred sum ragged.gguf
    refuses 'limit of 2^63' splitred sum huge.gguf
    refuses 'nested more than 64 deep' splitred sum deep.gguf
    refuses 'limit of 100 MB' splitred sum long.gguf
    refuses 'alignment is 0' splitred sum zero.gguf
    refuses 'version 1' splitred sum old.gguf
    refuses 'big-endian' splitred sum big.gguf
    head -c 40 cut.gguf >header.gguf
    refuses 'cut short in its GGUF header' splitred sum header.gguf
}

@test "a sharded model is one container, in the order of its shards' names" {
    model "write_model('m')"
    mkdir blobs
    mv m/9.safetensors blobs/a
    mv m/model.safetensors.index.json blobs/b
    ln -s ../blobs/a m/9.safetensors
    ln -s ../blobs/b m/model.safetensors.index.json
    for input in m m/ m/model.safetensors.index.json; do
        gives 'z\t2\na\t6\nm\t12' splitred sum $input
    done
    gives 12 splitred sum m:m
    refuses 'cannot be raw data' splitred sum m --from raw --dtype f32
    cd m
    gives 20 splitred sum --total --only numbers model.safetensors.index.json
}

@test "a folder stands for the best of its files, and two of one rank are an error" {
    model "
write_model('m')
put('m/model.safetensors', safetensors(w=np.full(1, 7, 'f4')))
put('m/shard.bin', torch_zip(named(w=tensor('0', 1, 0, (), ())), {'data/0': np.float32(9).tobytes()}))
write_index('m/pytorch_model.bin.index.json', {'w': 'shard.bin'})"
    cp "$STORED/lone.pt" m/pytorch_model.bin
    cp m/model.safetensors.index.json m/other.safetensors.index.json
    gives 7 splitred sum m --total
    rm m/model.safetensors
    refuses 'both model.safetensors.index.json and other' splitred sum m
    rm m/model.safetensors.index.json
    gives 20 splitred sum m --total --only numbers
    rm m/other.safetensors.index.json
    gives 15 splitred sum m --total
    rm m/pytorch_model.bin
    gives 9 splitred sum m --total
    rm m/*.json
    gives '10/z\t2\n10/a\t6\n9/m\t12\nshard/w\t9' splitred sum m
    rm m/10.safetensors
    gives 12 splitred sum m
    rm m/*
    refuses 'm: Is a directory' splitred sum m
}

@test "an index must agree with its shards, and reaches nothing outside its folder" {
    model "
write_model('m')
put('m/copy.safetensors', safetensors(m=np.ones(1, 'f4'), b=np.ones(5, 'f4'), unlisted=np.ones(1, 'f4')))
write_index('m/copy.index.json', {'m': '9.safetensors', 'b': 'copy.safetensors'})
write_index('m/lost.index.json', {'m': '10.safetensors'})
for name, shard in dict(up='../m/9.safetensors', root='/m', gone='8.safetensors', fifo='fifo', lfs='lfs').items():
    write_index(f'm/{name}.index.json', {'m': shard})"
    mkfifo m/fifo
    echo 'version https://git-lfs.github.com/spec/v1' >m/lfs
    echo '{"weight_map": {"m": "9.safetensors"}' >m/cut.index.json
    echo '{"metadata": {}}' >m/none.index.json
    notes 'm\t12\nb\t5\nunlisted\t1' 'second copy' splitred sum m/copy.index.json
    refuses "tensor 'm' is missing from its shard" splitred sum m/lost.index.json
    refuses "absolute or has a '..' part" splitred sum m/up.index.json
    refuses "absolute or has a '..' part" splitred sum m/root.index.json
    refuses "m/8.safetensors: the shard that holds 'm' is missing" splitred sum m/gone.index.json
    refuses 'no regular file' splitred sum m/fifo.index.json
    refuses 'Git LFS pointer' splitred sum m/lfs.index.json
    refuses 'no whole JSON' splitred sum m/cut.index.json
    refuses 'no weight_map' splitred sum m/none.index.json
    truncate -s -1 m/9.safetensors
    refuses "before the end of tensor 'm'" splitred sum m
}

@test "a checkpoint's plain numbers are seen by diff and --check-finite, and by nothing else" {
    model "
def save(name, protocol=2, **changes):
    plain = dict(step=10, lr=0.5, betas=(0.9, 1), fused=False, seed=2**64 - 1, best=np.float32(-1.3), note='x',
                 seen=np.int16(-7), log=[{'loss': 2.5}, None], history=[0.25] * 3000)
    rest = pickle.dumps({**plain, **changes}, protocol)[2:-1]
    put(name, torch_zip(named(w=tensor('0', 2, 0, (2,), (1,)), rest=rest), {'data/0': np.float32([3, 4]).tobytes()}))
save('a.pt')
save('same.pt', 3, best=float(np.float32(-1.3)), seen=-7)
for key, value in dict(step=11, lr=0.25, betas=(0.9, 0.99), fused=True, seed=2**64 - 2, best=np.float32(-1.4),
                       seen=np.int16(7), log=[{'loss': 2.0}, None], history=[0.25] * 2999 + [1]).items():
    save(f'{key}.other', **{key: value})
for key, value in dict(lr=np.nan, best=np.float64('inf'), history=[0.25] * 2999 + [-np.inf]).items():
    save(f'{key}.bad', **{key: value})"
    gives 7 splitred sum a.pt
    gives 'w\tf32\t2' splitred info a.pt
    gives 7 splitred sum a.pt --check-finite --total --dtype f32 --shape 1,2
    gives 25 splitred dot a.pt --with a.pt --check-finite
    gives '' splitred diff a.pt same.pt
    for file in *.other; do
        run -1 splitred diff a.pt "$file"
        [[ $output == *"rest.${file%.*}"* ]]
    done
    for file in *.bad; do
        run -1 --separate-stderr splitred sum "$file" --check-finite
        [[ $output == 7 && $stderr == *"rest.${file%.*}: --check-finite"* ]]
        gives 7 splitred sum "$file" --check-finite --exclude "rest.${file%.*}"
        gives 7 splitred sum "$file:w" --check-finite
    done
}

@test "zips end to end are refused, however their offsets count" {
    model "
whole = (STORED / 'views.pt').read_bytes()
put('same.distcp', whole * 3)
put('unlike.distcp', (STORED / 'lone.pt').read_bytes() + whole)
put('cut.distcp', whole + whole[:100])
with open('saved.npz', 'wb') as file:
    np.savez(file, a=[1])
    np.savez(file, b=[2])
np.savez('one.npz', a=[1])
one = Path('one.npz').read_bytes()
put('joined.npz', one + one)
put('emptied.npz', one + b'PK\5\6' + bytes(18))
put('appended', one + npy(np.ones(2)))
put('padded', one + bytes(512))
put('prefixed', b'#!/bin/sh\n' + whole)
with zipfile.ZipFile('nested', 'w') as archive:
    archive.writestr('inner.zip', one)
    archive.writestr('a.npy', npy(np.ones(2)))"
    for file in *.distcp saved.npz joined.npz emptied.npz; do
        refuses 'several zips' splitred sum "$file" --check-finite
        refuses 'several zips' piped "$file" info
    done
    refuses 'more data follows' splitred sum appended
    refuses 'prefixed' splitred sum prefixed --from npz
    gives 1 splitred sum padded
    gives 2 splitred sum nested -q
}

@test "a model may have more shards than files can be open" {
    model "
for i in range(200):
    put(f'{i}', safetensors(**{f't{i}': np.ones(2, 'f4')}) if i % 2 else
        torch_zip(named(**{f't{i}': tensor('0', 2, 0, (2,), (1,))}), {'data/0': np.ones(2, 'f4').tobytes()}))
write_index('x.index.json', {f't{i}': f'{i}' for i in range(200)})"
    ulimit -n 100
    gives 400 splitred sum --total .
}
