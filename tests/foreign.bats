#!/usr/bin/env bats
# shellcheck disable=SC2154 # Bats sets stderr
# Telling formats: those that are refused by name, damaged signatures, and the many spellings of a header.
load helpers
load formats

@test "a known format is refused by name, with or without a dtype, unless --from or an offset says raw" {
    write "
import io, lzma, sqlite3, struct, tarfile, wave
data = np.arange(300, dtype='f4').tobytes()
for kind, member in (tarfile.USTAR_FORMAT, b'\x89HDF\r\n\x1a\n' + data), (tarfile.PAX_FORMAT, data):
    with tarfile.open(f'tar.{kind}', 'w', format=kind) as tar:
        info = tarfile.TarInfo('x')
        info.size = len(member)
        tar.addfile(info, io.BytesIO(member))
with wave.open('WAV.1', 'wb') as sound:
    sound.setparams((1, 2, 8000, 0, 'NONE', ''))
    sound.writeframes(data)
sqlite3.connect('SQLite.1').executescript('create table t(x)')
starts = {
    'Parquet': [b'PARE\0'],
    'Feather': [b'FEA1\0\0\0\0'],
    'FITS': [b'SIMPLE  =                    T'.ljust(2880)],
    'GRIB': [b'GRIB\0\0\0\2', b'\1\r\r\n001\r\r\nHTXA50 KWBC 010000\r\r\nGRIB\0\4\0\1'],
    'MATLAB': [b'MATLAB 5.0 MAT-file'.ljust(124) + b'\0\1IM'],
    'PNG': [b'\x89PNG\r\n\x1a\n'],
    'JPEG': [b'\xff\xd8\xff\xe0\0\x10JFIF\0', b'\xff\xd8\xff\xdb\0\x43' + bytes(65) + b'\xff\xc0'],
    'TIFF': [struct.pack('<2sHIHHH', b'II', 42, 8, 9, 256, 3), struct.pack('>2sHHHQ', b'MM', 43, 8, 0, 16)],
    'ONNX': [b'\x08\x09\x12\4tool\x28\1\x3a\x90\x4e\x0a\x0b\x0a\1x\x12\1y\x22\3Abs', b'\x08\3\x3a\x70\x0a\x20\x12\2c0'],
    'lzma': [lzma.compress(data, lzma.FORMAT_ALONE, preset=0)],
}
for name, each in starts.items():
    for i, start in enumerate(each):
        put(f'{name}.{i}', start + data)
put('JSON.1', b'{\"step\": 1, \"loss\": 2.5}\n' * 500)
put('JSON.2', json.dumps({'rows': [[1, 2.5]] * 500}, indent=1).encode())
put('JSON.3', json.dumps([{'a': 'x\"}'}, 2]).encode())
put('HTML.1', b'\n<!DOCTYPE HTML>\n<p>404</p>\n')
put('HTML.2', b'<?xml version=\"1.0\"?>\n<html>\n1\n2\n')
put('LFS.1', b'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 12\n')"
    files=(*)
    ((${#files[@]} == 24))
    for file in "${files[@]}"; do
        refuses "${file%.*}" piped "$file" sum
        refuses "${file%.*}" piped "$file" sum --dtype uint8
        gives "$(wc -c <"$file")" splitred count "$file" --dtype uint8 --from raw
    done
    refuses JSON splitred sum --dtype uint8 <<<'[5]'
    gives 44850 splitred sum WAV.1 --dtype f32 --offset 44
    file=$TESTDATA/checkpoints/types.gguf
    gives $(($(wc -c <"$file") - 8)) splitred count "$file" --dtype uint8 --offset 8
}

@test "the advice for a WAV file reads just its samples" {
    write "
import struct
def chunk(tag, body):
    return tag + struct.pack('<I', len(body)) + body + bytes(len(body) % 2)
def wav(tag, samples, before=b'', after=b'', bits=None):
    fmt = chunk(b'fmt ', struct.pack('<HHIIHH', tag, 1, 8000, 0, 0, bits or 8 * samples.itemsize))
    return chunk(b'RIFF', b'WAVE' + fmt + before + chunk(b'data', samples.tobytes()) + after)
put('plain.wav', wav(1, np.arange(5, dtype='i2')))
put('odd.wav', wav(1, np.arange(5, dtype='u1')))
put('tagged.wav', wav(3, np.arange(5, dtype='f4'), chunk(b'fact', b'abc'), chunk(b'LIST', b'text')))
put('24.wav', wav(1, np.arange(6, dtype='u1'), bits=24))"
    for file in plain odd tagged; do
        refuses 'for its samples, give' splitred sum $file.wav
        read -ra flags <<<"${stderr##*give}"
        gives '10\t5' splitred sum,count $file.wav "${flags[@]}"
    done
    refuses 'sox' splitred sum 24.wav
}

@test "data that only starts like a format is read" {
    write "
starts = b'\x08\x07\x3a\x20\x0a\x10\x0a\2\1\2', b'\xff\xd8\xff', b'II*\0\x08\0\0\0', b'MM', b'GRIB', b'GGUF', b'MATLAB', b'RIFF', b'PAR1', b'{\"', b'[1,', b'<ht', b'\x80\2'
for i, start in enumerate(starts):
    put(f'{i}.bin', start.ljust(1000, b'\xfe'))
np.array([93, 1, 5, 0] + [1] * 246, 'i4').tofile('lzma.bin')
np.array([-1, 64, 16] + [12] * 247, 'i4').tofile('arrow.bin')"
    for file in *.bin; do
        gives 1000 splitred count "$file" --dtype uint8
    done
    gives 'a\t4\nb\t6' splitred sum -q <<<$'{"run": 3}\na,b\n1,3\n3,3'
    gives 2 splitred sum -q --select 2 <<<$'[0] 1\n[1] 1'
}

@test "a zipped Zarr store is told from an .npz" {
    write "
with zipfile.ZipFile('x.zip', 'w') as archive:
    archive.writestr('t/.zarray', '{}')
with zipfile.ZipFile('y.zip', 'w') as archive:
    archive.writestr('t/data.pkl', 'N.')
    archive.writestr('x.npy', npy(np.ones(2)))"
    refuses 'zipped Zarr store' splitred sum x.zip
    gives 2 splitred sum y.zip -q
}

@test "a signature with one wrong byte is damage, and none at all gives a notice" {
    write "
import io
buffer = io.BytesIO()
np.savez(buffer, x=np.ones(2))
sound = {'npy': (6, npy(np.ones(2))), 'npz': (4, buffer.getvalue()), 'gz': (3, gzip.compress(bytes(9))),
         'zst': (4, zstd_frame(bytes(9))), 'safetensors': (9, safetensors(x=np.ones(2)))}
for ending, (length, whole) in sound.items():
    for at in (7 if ending == 'safetensors' else 0), length - 1:
        put(f'bad{at}.{ending}', whole[:at] + bytes([whole[at] ^ 0x40]) + whole[at + 1:])
    put(f'plain.{ending}', np.full(8, 0.1, 'f4').tobytes())"
    for file in bad*; do
        refuses 'is damaged' splitred count "$file" --dtype uint8
        gives "$(wc -c <"$file")" splitred count -q "$file" --dtype uint8 --from raw
    done
    for file in plain.*; do
        notes 8 'despite its name' splitred count "$file" --dtype f32
    done
    gives "$(wc -c <bad0.gz)" splitred count bad0.gz --dtype uint8 --compression none
}

@test "every spelling of a dtype gives what NumPy reads" {
    write "
import subprocess
names = [name for name in np.sctypeDict if isinstance(name, str)] + [order + c for c in '?bBhHiIlLqQpPefd' for order in '<>|=']
plain = [name for name in names if np.dtype(name).kind in 'biuf' and np.dtype(name).itemsize <= 8] + ['i04']
records = ['>i2,f8', '2u1, (2,3)>f4', '>3i2,', [('a', ('>i2', (2,)), (3,))], [((7, 'a'), 'd', 2), ['b', [('c', '2h')]]]]
def sums(x, name):
    if not x.dtype.names:
        return [f'{name}\t{int(x.sum(dtype=float))}']
    return [line for field in x.dtype.names for line in sums(x[field], f'{name}.{field}')]
def fill(x):
    for field in x.dtype.names or ():
        fill(x[field])
    if not x.dtype.names:
        x[...] = np.arange(x.size).reshape(x.shape) + 1
want = []
with zipfile.ZipFile('x.npz', 'w') as archive:
    for i, descr in enumerate(plain + records):
        x = np.zeros(3, np.lib.format.descr_to_dtype(descr))
        if descr == '>3i2,':
            x = np.zeros(3, [('f0', '>i2', 3)])
        fill(x)
        header = repr({'descr': descr, 'fortran_order': False, 'shape': (3,)})
        archive.writestr(f'{i}.npy', npy_with_header(header, x.tobytes()))
        want += sums(x, i)
assert subprocess.check_output(['splitred', 'sum', 'x.npz'], text=True).splitlines() == want" 2>&1
}

@test "opaque bytes are read as the --dtype of their size" {
    write "
def opaque(descr, x):
    return npy_with_header(repr({'descr': descr, 'fortran_order': False, 'shape': (2,)}), x.tobytes())
put('little.npy', opaque('<V2', np.array([0x3f80, 0x4000], '<u2')))
put('big.npy', opaque('>V2', np.array([0x3f80, 0x4000], '>u2')))
put('byte.npy', opaque('<f1', np.array([0x3c, 0x40], 'u1')))
put('field.npy', opaque([('w', '|V2')], np.array([0x3f80, 0x4000], '<u2')))
put('long.npy', opaque('<f16', np.zeros(4)))"
    for file in little big field; do
        gives 3 splitred sum $file.npy --dtype bf16
    done
    gives 3 splitred sum byte.npy --dtype f8e5m2
    gives 5 splitred dot little.npy --with big.npy --dtype bf16
    refuses 'give a --dtype of that size, such as bf16' splitred sum little.npy
    refuses 'give a --dtype of that size' splitred sum byte.npy --dtype bf16
    refuses 'long doubles' splitred sum long.npy
}

@test "a safetensors header may start with blanks" {
    write "put('x', safetensors_with_header(' \n\t{\"a\":{\"dtype\":\"F8_E8M0\",\"shape\":[2],\"data_offsets\":[0,2]}}', b'\x7f\x80'))"
    gives 3 splitred sum x
}

@test "the many fields of wide records are each gathered alone" {
    write "
x = np.arange(50 * 5000, dtype='i4').reshape(50, 5000)
put('x.npy', npy_with_header(repr({'descr': [(f'f{i}', '<i4') for i in range(5000)], 'fortran_order': False, 'shape': (50,)}), x.tobytes()))
np.savetxt('want', x.sum(0), '%d')"
    splitred sum x.npy --no-name | cmp - want
    piped x.npy sum --no-name | cmp - want
}
