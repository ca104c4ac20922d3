#!/usr/bin/env bats
# Files that describe themselves: .npy, .npz and safetensors.
load helpers
load formats

@test "a structured .npy has an array for each field, nested or with a shape" {
    write "
kind = np.dtype([(('title', 'id'), 'u1'), ('at', [('x', '>f8'), ('v', 'i2', (2,))], (3,)), ('é', 'f4')], align=True)
x = np.zeros((2, 2), kind)
x['id'], x['at']['x'], x['é'] = [[1, 2], [3, 4]], 0.5, 2
x['at']['v'] = np.arange(24).reshape(2, 2, 3, 2)
np.save('c.npy', x)
np.save('f.npy', np.asfortranarray(x))"
    for file in c.npy f.npy; do
        gives 'id\tuint8\t2,2\nat.x\tf64\t2,2,3\nat.v\ti16\t2,2,3,2\né\tf32\t2,2' splitred info $file
        gives 'id\t10\t3\nat.x\t6\t0\nat.v\t276\t23\né\t8\t0' piped $file sum,argmax
        gives '6\n9\n24\n27\n42\n45\n60\n63' splitred sum $file:at.v --axis 2
        gives '3\n7' splitred sum $file:id --axis 1
    done
}

@test "one field streams from a pipe, and several are spooled" {
    write "
x = np.zeros(100000, [('a', 'i4'), ('b', 'f8')])
x['a'], x['b'] = np.arange(100000), 0.5
np.save('x.npy', x)
put('cut.npy', npy(x)[:-1])"
    gives 4999950000 streamed x.npy sum --select a
    gives 2499975000 piped x.npy dot --with :b
    refuses TMPDIR streamed x.npy sum
    refuses 'cut short' streamed cut.npy sum --select a
}

@test "--shape reshapes a C-order .npy, and other keys must agree with the header" {
    write "
np.save('c.npy', np.arange(6, dtype='<i4').reshape(2, 3))
np.save('f.npy', np.asfortranarray(np.load('c.npy')))
np.save('r.npy', np.array([(i, 0) for i in range(6)], 'i2,u1'))"
    gives '1\n5\n9' splitred sum c.npy --shape -1,2 --axis 1 --dtype i32 --order C --endian little
    gives '1\n5\n9' splitred sum r.npy:f0 --shape 3,2 --axis 1
    gives '3\n12' splitred sum f.npy --shape -1,3 --axis 1
    refuses 'Fortran order' splitred sum f.npy --shape 3,2
    refuses '6 elements' splitred sum c.npy --shape -1,4
    for key in dtype=f32 endian=big order=F offset=4 strides=24,4; do
        refuses "${key%=*} contradicts" splitred sum c.npy "--$key"
    done
    refuses 'raw data' splitred sum c.npy -l '{"arrays": [{"name": "a", "dtype": "i32"}]}'
    gives 15 splitred sum c.npy --from raw --dtype i32 --offset 128
}

@test "damaged and oversized .npy headers are refused" {
    write "
def header(name, descr='\'<f4\'', shape='(1,)', more=''):
    put(name, npy_with_header('{\'descr\': %s, \'fortran_order\': False, \'shape\': %s%s}' % (descr, shape, more), bytes(4)))
header('good')
header('bad.code', descr='\'<g4\'')
header('bad.shape', shape='(1 1)')
header('bad.twice', more=', \'shape\': ()')
header('bad.longer', shape='(0,)')
header('deep', descr='[(\'a\', ' * 99)
header('huge', descr='[(\'a\', \'<f8\', (4294967296, 4294967296))]')
header('axes', descr='[(\'a\', \'<f4\', (%s))]' % ('1,' * 32))
header('long', more=' ' * (1 << 20))"
    gives 0 splitred sum good
    refuses_each bad.*
    refuses 'nested' splitred sum deep
    refuses '2^63' splitred sum huge
    refuses '32 axes' splitred sum axes
    refuses '1 MiB' splitred sum long
    : >empty.npy
    refuses 'not a whole .npy' splitred sum empty.npy
}

@test "the parts of a complex array are reduced, and not the array" {
    write "
z = (np.arange(6) + 10j * np.arange(6)).reshape(2, 3)
np.save('z.npy', np.asfortranarray(z.astype('>c8')))
np.savez('z.npz', z=z, x=np.ones(2))
put('z.bin', z.tobytes())
put('torn.bin', z.tobytes()[:-8])"
    gives '30\n120' splitred sum z.npy:imag --axis 1
    gives 550 piped z.npy dot --with :imag -- -:real
    gives 'z.real\t15\nz.imag\t150' splitred sum z.npz --select 'z.*'
    gives '3\n12' piped z.bin sum --dtype c128 --shape -1,3 --axis 1 --select real
    gives 'z\tc128\t2,3\nx\tf64\t2' splitred info z.npz
    refuses 'z.npy:real' splitred sum z.npy
    refuses 'z.npz:z.real' splitred sum z.npz
    refuses 'torn' piped torn.bin sum --dtype c128 --select real
    refuses 'more data' piped z.bin sum --dtype c128 --shape 5 --select real
}

@test ".npz: stored, deflated, zip64, written to a pipe, and compressed again" {
    write "
arrays = {'a': np.arange(70000), 'dir/f': np.asfortranarray(np.arange(6.0).reshape(2, 3)), 'r': np.ones(2, 'u1,f4')}
np.savez('stored.npz', **arrays)
np.savez_compressed('deflated.npz', **arrays)
put('twice.npz', gzip.compress(open('stored.npz', 'rb').read(), 1))
import subprocess
with subprocess.Popen('cat >sequential.npz', shell=True, stdin=subprocess.PIPE) as cat, zipfile.ZipFile(cat.stdin, 'w', 8) as archive:
    for name, array in arrays.items():
        archive.writestr(name + '.npy', npy(array))
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
np.savez_compressed('zip64.npz', **arrays)"
    want='a\t2449965000\t69999\ndir/f\t15\t5\nr.f0\t2\t0\nr.f1\t2\t0'
    for file in *.npz; do
        gives "$want" splitred sum,argmax -j 3 "$file"
        gives "$want" piped "$file" sum,argmax
    done
}

@test "a stored member is read in place, in any order" {
    write "np.savez('x.npz', f=np.asfortranarray(np.arange(90000).reshape(300, 300)))"
    gives 89999 env TMPDIR=/nonexistent splitred argmax x.npz
}

@test "no flipped bit of an .npz changes a result quietly" {
    write "
import subprocess
np.savez('x.npz', a=np.arange(3, dtype='<i2'), b=np.ones(2, '<u4'))
whole = open('x.npz', 'rb').read()
for at in range(0, len(whole), 3):
    put('y.npz', whole[:at] + bytes([whole[at] ^ 32]) + whole[at + 1:])
    done = subprocess.run(['splitred', 'sum', '--device', 'cpu', 'y.npz'], capture_output=True)
    assert done.returncode == 2 or (done.returncode, done.stdout) == (0, b'a\t3\nb\t2\n'), (at, done)
put('retyped.npz', whole.replace(b'<u4', b'<S4'))"
    refuses CRC splitred sum retyped.npz
}

@test "zip members that cannot be read are refused" {
    write "
import warnings
warnings.simplefilter('ignore')
with zipfile.ZipFile('twice.npz', 'w') as archive:
    archive.writestr('a.npy', npy(np.ones(1)))
    archive.writestr('a.npy', npy(np.ones(2)))
with zipfile.ZipFile('bzip2.npz', 'w', zipfile.ZIP_BZIP2) as archive:
    archive.writestr('a.npy', npy(np.ones(1)))
np.savez('empty.npz')"
    refuses "two members called 'a'" splitred sum twice.npz
    refuses 'neither stored nor deflated' splitred sum bzip2.npz
    refuses 'no array' splitred sum empty.npz
}

@test "safetensors stream in the order of their data" {
    write "
whole = safetensors(z=np.arange(100000), none=np.zeros((0, 2), 'f4'), **{'a:0/é😀': np.array(2.5, 'f2')}, m=np.ones((300, 300), 'i4'))
put('x.safetensors', whole)
put('x.gz', members(whole, 1 << 30))"
    want='z\t4999950000\nnone\t0\na:0/é😀\t2.5\nm\t90000'
    gives "$want" splitred sum x.safetensors
    gives "$want" streamed x.safetensors sum
    gives "$want" streamed x.gz sum
    gives 2.5 splitred sum 'x.gz:a:0/é😀'
}

@test "a tensor is read without the rest, at offsets that a double cannot hold" {
    write "
def header(gap):
    return safetensors_with_header(json.dumps({'gap': {'dtype': 'U8', 'shape': [gap], 'data_offsets': [0, gap]},
                                               'x': {'dtype': 'U8', 'shape': [2], 'data_offsets': [gap, gap + 2]}}))
put('claim', header(2**53 + 1))
with open('x.safetensors', 'wb') as file:
    file.write(header(1 << 40))
    file.seek(1 << 40, 1)
    file.write(b'\3\4')"
    gives 7 timeout 20 splitred sum x.safetensors:x
    gives 'gap\tuint8\t9007199254740993\nx\tuint8\t2' piped claim info
}

@test "damaged safetensors are refused, also where no chosen tensor lies" {
    write "
whole = safetensors(a=np.arange(9), b=np.arange(9000))
put('bad.cut', whole[:-1])
put('bad.longer', whole + b'\0')
entry = '\"%s\": {\"dtype\": \"%s\", \"shape\": [%d], \"data_offsets\": [%d, %d]}'
for name, second in dict(gap=('b', 'U8', 1, 3, 4), overlap=('b', 'U8', 3, 1, 4), size=('b', 'I32', 2, 2, 4),
                         twice=('a', 'U8', 2, 2, 4), dtype=('b', 'X8', 2, 2, 4)).items():
    put('bad.' + name, safetensors_with_header('{%s, %s}' % (entry % ('a', 'U8', 2, 0, 2), entry % second), bytes(4)))
put('bad.deep', safetensors_with_header('{\"__metadata__\":' + '[' * 100000))
put('large', (100000001).to_bytes(8, 'little') + b'{\"a\":')"
    refuses_each bad.*
    refuses 'cut short' splitred sum bad.cut:a
    refuses 'cut short' piped bad.cut sum --select a
    refuses '100 MB' splitred sum large
}

@test "objects may hold numbers, so a total does not pass over them" {
    py "np.savez('x', v=[1, 2], ragged=np.array([[4], [8, 16]], object))"
    refuses 'x.npz:ragged' splitred sum x.npz --total -q
    gives 3 splitred sum x.npz --total --exclude ragged
}

@test "NumPy's times are keys, and NaT leaves its element out" {
    py "day = np.array(['2024-02-29', 'NaT', '1899-12-31', '2024-02-29'], 'M8[D]')
np.savez('x', v=[1, 2, 4, 8], day=day, at=day + np.array([1500, 0, 0, 0], 'm8[ms]'), wait=day - day[0])"
    gives '1899-12-31\t4\n2024-02-29\t9' splitred sum x.npz:v --group :day
    gives '1899-12-31T00:00:00\t4\n2024-02-29T00:00:00\t8\n2024-02-29T00:00:01.5\t1' splitred sum x.npz:v --group :at
    gives '-45350\t4\n0\t9' splitred sum x.npz:v --group :wait
    refuses 'it holds dates or times' splitred sum x.npz:day
}
