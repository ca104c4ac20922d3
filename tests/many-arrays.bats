#!/usr/bin/env bats
# How the engine reduces many arrays in one command.

load helpers
load formats

@test "arrays of any dtype and length are reduced apart, in order" {
    npy a.npy 'np.float32([1, 2])' b.npy 'np.int8([100] * 3)' c.npy 'np.zeros(0)' d.npy 'np.float32([[4], [5]])'
    gives 'a.npy\t3\t1\nb.npy\t300\t0\nc.npy\t0\t-1\nd.npy\t9\t1' splitred sum,argmax {a,b,c,d}.npy
}

@test "10,000 files share a handful of launches and a few descriptors" {
    py "np.save('first', np.ones(100, 'f4'))
start = open('first.npy', 'rb').read()[:-4]
for i in range(10000):
    with open(f'{i:04}.npy', 'wb') as file:
        file.write(start + np.float32(i).tobytes())"
    (ulimit -n 100 && splitred sum ./????.npy --no-name --profile=profile.json) | cmp - <(seq 99 10098)
    profile_has "p['launches'] <= 5"
}

@test "a long array between short ones carries over chunks" {
    npy short.npy '[1.0, 2]' long.npy 'np.arange(5000.0)'
    gives '3\n12497500\n3\n12497500' splitred sum short.npy long.npy short.npy long.npy --no-name --chunk 4K
}

@test "--concat joins along axis 0, and indices run on" {
    npy a.npy '[[1.0, 9]]' b.npy '[[2.0, 3], [7, 1]]' wide.npy '[[1.0, 2, 3]]' f32.npy 'np.float32([[1, 2]])'
    gives '10\t2\n13\t0' splitred sum,argmax a.npy b.npy --concat --axis 0
    gives '10\n5\n8' splitred sum a.npy b.npy --concat --axis 1
    refuses 'wide.npy' splitred sum a.npy wide.npy --concat
    refuses 'f32.npy' splitred sum a.npy f32.npy --concat
}

@test "--total makes one exact cell, of floats if any array holds them" {
    npy i.npy '[2**53 + 1, 0]' u.npy 'np.uint8([[2]])' f.npy 'np.float16([0.5, -1])' back.npy '[-2.0**53]'
    gives '9007199254740995\t3' splitred sum,count i.npy u.npy --total
    gives '2.5\t5' splitred sum,argmin i.npy u.npy f.npy back.npy --total
}

@test "no order of reading runs out of descriptors" {
    write "
import os
for side in 'ab':
    os.mkdir(side)
    homes = {f'{k}{i}': str(99 - i if side + k == 'bq' else i) for i in range(100) for k in 'pq'}
    put(f'{side}/x.index.json', json.dumps({'weight_map': homes}).encode())
    for home in set(homes.values()):
        put(f'{side}/{home}', safetensors(**{k: np.full(70000, int(k[1:]), 'f2') for k in homes if homes[k] == home}))
for i in range(100):
    np.savez_compressed(f'{i}.npz', p=[i], q=[2])"
    ulimit -n 64
    gives '' splitred diff a b
    gives 'p\t346500000\nq\t346500000' splitred sum b --rollup '[pq]' -j 8
    gives 'p\t4950\nq\t200' splitred sum ./*.npz --rollup '[pq]' -j 8
    gives 'p\t4950\nq\t200' splitred sum ./*.npz --concat -j 8
}

@test "a percentile of the total of many arrays stays within --memory" {
    [[ -z ${SANITIZER-} ]] || skip "a sanitizer takes memory of its own"
    write "put('m', safetensors(**{f't{i}': np.full(10, i % 3, 'f4') for i in range(20000)}))"
    py "import resource, subprocess
command = 'splitred median,distinct m --total --memory 64M --device cpu -j 2'
assert subprocess.check_output(command.split()).split() == [b'1', b'3']
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 80 * 1024"
}
