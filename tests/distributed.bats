#!/usr/bin/env bats
# Checkpoints of torch.distributed.checkpoint.
load helpers
load formats

STORED=$TESTDATA/checkpoints

@test "a checkpoint of two ranks equals the gathered one, plain numbers too" {
    gives '' splitred diff "$STORED/distributed" "$STORED/gathered.pt"
    gives '' splitred diff "$STORED/distributed:model" "$STORED/gathered.pt:model" --slice 1:
    gives '1\t0\t0\t0\t0\t0' splitred diff "$STORED/distributed" "$STORED/gathered.pt" --select step --all
}

@test "shards of any shapes are put together, whole, in rows, reshaped and turned" {
    write "from checkpoints import *
rng = np.random.default_rng(1)
pinwheel = [np.s_[0:1, 0:2], np.s_[0:2, 2:3], np.s_[2:3, 1:3], np.s_[1:3, 0:1], np.s_[1:2, 1:2]]
for i, shape in enumerate([(3, 3), (50,), (9, 14), (6, 5, 8), (4, 1, 6, 2), (4, 60000)]):
    x = rng.integers(-999, 999, shape).astype('f4')
    boxes = cut(tuple(slice(0, n) for n in shape), 4, rng) if i else pinwheel
    write_distributed(f'{i}', x, boxes[::-1])
    for flags, want in ([], x), (['--slice', '1:-1'], x[1:-1]), (['--transpose', 'w'], x.T), (
            ['--shape', '-1', '--slice', '4:-2'], x.ravel()[4:-2]):
        got = splitred('max', i, *flags, '--keep', ','.join(map(str, range(want.ndim))), '--to', 'raw', '--chunk', 4100)
        assert got == want.astype('f8').tobytes(), (shape, flags)"
}

@test "gaps, overlaps and paths that leave the folder are refused" {
    write "from checkpoints import *
x, halves = np.ones((4, 4)), [np.s_[0:4, 0:2], np.s_[0:4, 2:4]]
write_distributed('gap', x, [np.s_[0:4, 0:2], np.s_[0:3, 2:4]])
write_distributed('overlap', x, [np.s_[0:4, 0:3], np.s_[0:4, 2:4]])
write_distributed('both', x, [np.s_[0:4, 0:2], np.s_[0:4, 1:3]])
write_distributed('twice', x, [np.s_[0:4, 0:2], np.s_[0:4, 0:2]])
write_distributed('outside', x, [np.s_[0:4, 0:2], np.s_[0:4, 3:5]])
write_distributed('up', x, halves, relative_path='../gap/__0_0.distcp')
write_distributed('root', x, halves, relative_path=str(Path('gap/__0_0.distcp').resolve()))
write_distributed('long', x, halves, length=2**62)
write_distributed('negative', x, halves, offset=-1)
write_distributed('other', x, [np.s_[0:4, 0:1], np.s_[0:4, 1:4]], relative_path='__1_0.distcp', length=1)
write_distributed('packed', x, halves, transform_descriptors=['stream.zstd/1'])
write_distributed('sound', x, halves)"
    refuses 'gap:w: its shards leave a gap' splitred info gap
    refuses 'overlap:w: its shards overlap' splitred info overlap
    refuses 'both:w: its shards overlap' splitred sum both
    refuses 'twice/.metadata: it does not describe' splitred sum twice
    refuses 'lies outside' splitred sum outside
    for folder in up root; do refuses "absolute or has a '..' part" splitred sum $folder; done
    refuses 'long/__0_0.distcp: it is cut short' splitred sum long
    refuses 'does not describe' splitred sum negative
    refuses 'other/__1_0.distcp' splitred sum other
    refuses 'an extension' splitred sum packed:w
    gives 16 splitred sum sound
    cp sound/__0_0.distcp kept
    cp gap/__1_0.distcp sound/__0_0.distcp && truncate -r kept sound/__0_0.distcp
    refuses 'not the tensor that .metadata describes' splitred sum sound
    rm sound/__1_0.distcp
    refuses 'sound/__1_0.distcp' splitred info sound
    truncate -s -9 sound/.metadata
    refuses 'the pickle is damaged' splitred sum sound
    rm sound/.metadata
    refuses 'has no .metadata' splitred sum sound
}

@test "nothing in the metadata is run" {
    mkdir d && touch d/__0_0.distcp
    printf '\x80\x02cos\nsystem\nX\x09\0\0\0touch ran\x85R.' >d/.metadata
    refuses 'does not describe' splitred sum d
    [[ ! -e ran ]]
}
