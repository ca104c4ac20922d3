#!/usr/bin/env bats
# Which arrays are reduced, under which names, and with which operands.
load helpers
load formats

@test "names have their file before them if there are several inputs" {
    write "
np.save('x.npy', np.ones(2))
np.savez('y.npz', a=np.ones(3), b=np.ones(4))"
    gives 'a\t3\nb\t4' splitred sum y.npz
    gives 'x.npy\t2\ny.npz:a\t3\ny.npz:b\t4' splitred sum x.npy y.npz
    gives 'y.npz:b\t4\n-\t2' piped x.npy sum y.npz:b -
    gives 'y.npz:a\t3' splitred sum -H y.npz:a
}

@test "FILE:NAME picks an array, unless a file has that very name" {
    write "np.savez('a:b.npz', **{'weight': np.ones(3), 'c:0': np.ones(4)})"
    gives 4 splitred sum a:b.npz:c:0
    gives 3 splitred sum a:b.npz:weight
    refuses "did you mean 'weight'" splitred sum a:b.npz:wieght
    refuses 'absent.npz:weight: No such file' splitred sum absent.npz:weight
    seq 4 >a:b.npz:weight
    gives 10 splitred sum a:b.npz:weight
}

@test "--select keeps names that equal or match a pattern, in their own order" {
    write "
np.savez('x.npz', **{'l.0.w': np.ones(1), 'm[1]': np.ones(2), 'l.1.w': np.ones(3)})
np.savez('y.npz', other=np.ones(4))"
    gives 'l.0.w\t1\nm[1]\t2\nl.1.w\t3' splitred sum x.npz --select 'm[1]' --select '*.w'
    gives 4 splitred sum x.npz y.npz --select other
    refuses "--select 'n*'" splitred sum x.npz --select '*' --select 'n*'
}

@test "arrays that are not numbers are passed over, unless named or alone" {
    write "np.savez('x.npz', note=np.array('hi'), a=np.ones(2), when=np.zeros(1, 'M8[s]'), any=np.array([{}]))"
    notes 2 'note, when' splitred sum x.npz --exclude any
    notes 2 'any' splitred sum x.npz --select 'a*'
    gives 2 splitred sum x.npz:a
    refuses 'x.npz:note' splitred sum x.npz:note
    refuses 'x.npz:note' splitred sum x.npz --select a --select note
    refuses 'no array of numbers' splitred sum x.npz --select 'n*'
}

@test ":NAME is found in each input, is not reduced, and serves every array" {
    write "
for name, keys in (('x', [7, 7, 9]), ('y', [1, 2, 2])):
    arrays = dict(a=np.array([1, 2, 3]), b=np.array([10, 20, 30]), k=np.array(keys))
    np.savez_compressed(name + '.npz', **arrays)
    put(name + '.gz', gzip.compress(safetensors(**arrays)))"
    want='7\t3\n9\t3\n7\t30\n9\t30\n1\t1\n2\t5\n1\t10\n2\t50'
    gives "$want" splitred sum --no-name --keys :k x.npz y.npz
    gives "$want" piped x.gz sum --no-name --group :k - y.gz
    gives 14 splitred dot x.npz:a --with :a
    refuses "no array 'q'" splitred sum --keys :q x.npz
}

@test "an operand's file serves every input, also from a pipe" {
    write "
np.save('x.npy', np.arange(3))
np.savez('one.npz', y=np.array([1, 1, 5]))
np.savez('two.npz', y=np.ones(3), z=np.ones(3))"
    printf '1\n1\n5\n' | gzip >y.gz
    for with in y.gz one.npz -; do
        gives '11\n11' piped y.gz dot --no-name --with $with x.npy x.npy
    done
    gives 5 piped x.npy dot --with -
    gives 3 splitred dot --with two.npz:z x.npy
    refuses 'two.npz:NAME' splitred dot --with two.npz x.npy
}

@test "NumPy strings are keys" {
    write "
for name, kind in (('u', '<U3'), ('big', '>U2')):
    np.savez(name + '.npz', v=np.arange(4), k=np.array(['b', 'éa', '', 'b'], kind))
np.save('r.npy', np.array([(1, b'x'), (2, b'yy'), (4, b'x')], [('v', 'i4'), ('k', 'S2')]))"
    gives '\t2\nb\t3\néa\t1' splitred sum u.npz --group :k
    gives '\t4\nb\t6\néa\t2' splitred sum u.npz big.npz --concat --group :k
    gives 'x\t5\nyy\t2' piped r.npy sum --group :k
    refuses 'needs numbers' splitred dot u.npz --with :k
}

@test "--concat joins name by name, with the operands" {
    write "
np.savez('x.npz', a=np.array([1, 2]), b=np.ones((2, 2)), k=np.array([5, 6]))
put('y.gz', gzip.compress(safetensors(k=np.array([6]), b=np.full((1, 2), 4.0), a=np.array([9]))))
np.savez('z.npz', a=np.array([1]))"
    gives 'a\t12\t2\nb\t12\t4\nk\t17\t1' splitred sum,argmax --concat x.npz y.gz
    gives 'a\t5\t1\na\t6\t11\nb\t5\t1\nb\t5\t1\nb\t6\t5\nb\t6\t5' piped y.gz sum --concat --keys :k x.npz -
    gives 9 splitred sum --concat x.npz:a y.gz:k
    refuses 'z.npz: it has no array' splitred sum --concat x.npz z.npz
    refuses 'z.npz: it has no array' splitred sum --concat z.npz x.npz
}

@test "--concat takes any storage, but one dtype and the same other axes" {
    write "
x = np.arange(6).reshape(2, 3)
np.save('c.npy', x)
np.save('f.npy', np.asfortranarray(x.astype('>i8') + 6))
np.save('wide.npy', np.zeros((1, 4), 'i8'))
np.save('float.npy', np.zeros((1, 3)))
np.save('single.npy', np.array(1))
put('f.bin', x.tobytes('F'))"
    gives '3\n12\n21\n30' piped f.npy sum --concat --axis 1 c.npy -
    gives '3\n12\n3\n12' piped f.bin sum --concat --axis 1 --dtype i64 --order F --shape 2,-1 - f.bin
    refuses 'other axes' splitred sum --concat c.npy wide.npy
    refuses 'one dtype' splitred sum --concat c.npy float.npy
    refuses 'single value' splitred sum --concat single.npy single.npy
}

@test "thousands of inputs need only a few open files" {
    write "
x = np.arange(3)
np.savez_compressed('0.npz', a=x, b=x, y=x)
forms = dict(npy=npy(x), gz=gzip.compress(npy(x)), txt=b'0\n1\n2\n', npz=open('0.npz', 'rb').read(),
             tensors=gzip.compress(safetensors(a=x, b=x, y=x)))
for i in range(400):
    for ending, content in forms.items():
        put(f'{i}.{ending}', content)"
    few_files() (
        ulimit -n 64 && splitred "$@" -j 40 --device cpu
    )
    gives 10800 few_files sum --total ./*.npy ./*.gz ./*.txt ./*.npz ./*.tensors
    gives 8000 few_files dot --total --with :y ./*.npz ./*.tensors
    gives 'a\t2400\nb\t2400\ny\t2400' few_files sum --concat ./*.npz ./*.tensors
}

@test "one writer may fill named pipes in turn" {
    write "put('x.bin', np.arange(400000).tobytes())"
    mkfifo a b
    timeout 20 sh -c 'cat x.bin >a; cat x.bin >b' 3>&- &
    gives 'a\t79999800000\nb\t79999800000' timeout 20 splitred sum --dtype i64 a b
}

@test "--concat takes the offsets of each input from its own first row" {
    py "np.savez('a', data=[1.0, 2, 3], indices=[0, 1, 0], indptr=[0, 2, 3], x=[1, 1])
np.savez('none', data=np.zeros(0), indices=np.zeros(0, int), indptr=[0])
np.savez('b', data=[4.0, 5], indices=[1, 1], indptr=[0, 0, 2], x=[2, 2])
np.savez('many', data=np.ones(9000), indptr=np.arange(9001))
for name, indptr in ('short', [0, 1]), ('long', [0, 3]), ('late', [3, 5]), ('empty', np.zeros(0, int)):
    np.savez(name, data=[4.0, 5], indptr=indptr)
np.save('x', [10, 100])"
    local job=(--concat --select data --offsets :indptr)
    gives '3\t1\n3\t2\n0\t-1\n9\t4' splitred sum,argmax "${job[@]}" none.npz a.npz none.npz b.npz
    gives '210\n30\n0\n900' splitred dot "${job[@]}" --with x.npy --gather :indices a.npz b.npz
    splitred argmax "${job[@]}" many.npz many.npz --chunk 4K -o rows.npy
    py "assert np.load('rows.npy').tolist() == list(range(18000))"
    refuses 'short.npz:indptr: position 1: the offsets end at 1' splitred sum "${job[@]}" short.npz a.npz
    refuses 'long.npz:indptr: position 1: offset 3 is past the 2 rows' splitred sum "${job[@]}" long.npz a.npz
    refuses 'late.npz:indptr: position 0: offsets must start at 0' splitred sum "${job[@]}" a.npz late.npz
    refuses 'empty.npz:indptr: there are no offsets' splitred sum "${job[@]}" a.npz empty.npz
    refuses 'a vector of their own' splitred dot "${job[@]}" --with :x --gather :indices a.npz b.npz
}
