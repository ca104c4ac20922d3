#!/usr/bin/env bats
# NetCDF, HDF5 and Zarr, and NetCDF output. testdata/grids/make.py wrote the stored files.
# shellcheck disable=SC2154 # Bats sets output and stderr

load helpers
load grid

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$TESTDATA"/grids/*.{nc,h5} .
    tar -xzf "$TESTDATA/grids/zarr.tar.gz"
    tar -xzf "$TESTDATA/grids/strings.tar.gz"
}

grids() {
    "${PYTHON:-python3}" "$ROOT/tests/grids.py" "$@"
}

holds_expected() {
    grids elements "$TESTDATA/grids/expected.npz" "$@"
}

# needs FILE: skips the test if the library that the file takes is not installed.
needs() {
    run splitred count "$1"
    [[ $output != *"install the package"* ]] || skip "${output##*: }"
}

# flip FILE BYTE: changes one bit. A negative place counts from the end.
flip() {
    py "data = bytearray(open('$1', 'rb').read()); data[$2] ^= 16; open('$1', 'wb').write(data)"
}

@test "classic NetCDF of each version, with records, also through a pipe and gzip" {
    holds_expected cdf1.nc cdf2.nc cdf5.nc
    gives 'label\ttext\t7\ty\nwind\tf32\t5,7,9\tstep,y,x\ndepth\tf64\t7,9\ty,x\nflag\tint8\t5,9\tstep,x\none\ti16\t' splitred info cdf2.nc
    splitred sum,argmax cdf1.nc -q >want
    gzip <cdf1.nc >packed
    splitred sum,argmax packed -q | cmp - want
    splitred sum,argmax -q <packed | cmp - want
}

@test "the count of records is found from the size if the writer left it open" {
    printf '\xff\xff\xff\xff' | dd of=cdf1.nc bs=1 seek=4 conv=notrunc status=none
    holds_expected cdf1.nc
}

@test "the fields of a compound are read side by side, whatever the blocks" {
    needs records.h5
    for program in splitred "$BUILD/small/splitred"; do
        [[ $program == splitred || -x $program ]] || continue
        for name in flat packed; do
            gives "$name.a\t8575\n$name.b\t17150\n$name.c\t25725\n$name.d\t34300" "$program" sum records.h5 --select "$name.*" -j 3
        done
        gives 'sparse.b\t10690\nsparse.d\t21380' "$program" sum records.h5 --select 'sparse.[bd]'
        "$program" max records.h5:flat.c --keep 0,1 --where :flat.a'>9' --slice 3::2,1: >want
        "$program" max records.h5:packed.c --keep 0,1 --where :packed.a'>9' --slice 3::2,1: | cmp - want
    done
}

@test "missing values and packing" {
    holds_expected conventions5.nc
    gives '8\t1' splitred count,nans conventions5.nc:packed
    gives '-32667' splitred sum conventions5.nc:packed --no-decode
    gives '4611686018427388415' splitred max conventions5.nc:fill_wide
    run --separate-stderr splitred count conventions5.nc:worded
    [[ $stderr == *"ignored, as text or out of range for i16: missing_value, valid_max" ]]
}

@test "each dtype is unpacked and marked alike, in whole steps and in the last" {
    grids conventions 70001
}

@test "NetCDF-4: conventions, short variables, bare dimensions and groups" {
    needs dimensions.nc
    holds_expected conventions4.nc dimensions.nc
    gives 'inner/v\tf64\t3\tx\nlong\tf32\t5,3\ttime,x\nshort\ti16\t5,3\ttime,x\nstation\ti32\t2,3\tstation,x\nx\ti32\t2\tstation' \
        splitred info dimensions.nc
}

@test "HDF5: layouts, filters and compounds, behind a user block" {
    needs storage.h5:blosc
    holds_expected storage.h5
    splitred sum storage.h5 -q >want
    gzip <storage.h5 | splitred sum -q | cmp - want
    refuses 'storage.h5:noted.note' splitred sum storage.h5:noted.note
}

@test "HDF5 opens no other file, and refuses what it cannot read by name" {
    needs dimensions.nc
    mkfifo other.h5
    run timeout 20 splitred info links.h5
    [[ $(cut -f1 <<<"$output" | xargs) == 'a/x apart away odd pieced vast' ]]
    refuses 'external link' timeout 20 splitred sum links.h5:away
    refuses 'its storage is external' timeout 20 splitred sum links.h5:apart
    refuses 'its storage is virtual' timeout 20 splitred sum links.h5:pieced
    refuses 'filter 40001' splitred sum links.h5:odd
    refuses 'a chunk of shape 32768,32768 needs more than --memory' splitred sum links.h5:vast --memory 1G
}

@test "what needs a newer libhdf5 is passed over, and an open file is not called damaged" {
    needs dimensions.nc
    run --separate-stderr splitred sum newer.h5
    [[ $output == $'flags\t2\nplain\t7\ntagged\t5' || ($output == 7 && $stderr == *'flags: passed over: it needs a newer'*) ]]
    refuses 'its writer has not closed it' splitred sum open.h5
}

@test "a missing libhdf5 is named, and classic files need none" {
    SPLITRED_LIBHDF5=absent.so refuses 'install the package libhdf5-dev' splitred sum climate.nc
    SPLITRED_LIBHDF5=absent.so gives 3 splitred sum cdf5.nc:one
}

@test "Zarr 2 and 3: codecs, shards and absent chunks" {
    needs v2.zarr:blosc
    holds_expected v2.zarr v3.zarr
    gives '202914184810805067770' splitred sum v3.zarr/in/sparse
}

@test "a Zarr store's links and named pipes are not opened" {
    mv v2.zarr/zlib/0.0.0 outside
    ln -s ../../outside v2.zarr/zlib/0.0.0
    refuses 'v2.zarr:zlib: chunk 0,0,0: 0.0.0 is a symbolic link' splitred sum v2.zarr:zlib
    rm v2.zarr/zlib/0.0.0
    mkfifo v2.zarr/zlib/0.0.0
    refuses 'not a regular file' timeout 20 splitred sum v2.zarr:zlib
    ln -s .. v2.zarr/in/loop
    gives "$(splitred sum v2.zarr:in/sparse)" splitred sum v2.zarr:in/loop/in/sparse
    gives 12 splitred count v2.zarr --total --select 'in/*'
    ln -s ../v3.zarr v2.zarr/away
    refuses 'it is an external link' splitred count v2.zarr --total --select 'in/*' --select 'aw*'
}

@test "one dataset gives the same results in each form, and its coordinates are left out" {
    needs climate.nc
    holds_expected climate.nc climate2.zarr climate3.zarr
    for file in climate.nc climate2.zarr climate3.zarr; do
        gives 'area\t4\t2\nsst\t19\t5' splitred count,nans $file
        gives '2\n3' splitred count $file:sst --slice time=-1 --keep lat
    done
}

@test "damage is an error that names the array, unless a slice skips it" {
    flip v3.zarr/gzip/c/2/0/0 20
    refuses 'v3.zarr:gzip: chunk 2,0,0: its crc32c data is damaged' splitred sum v3.zarr:gzip
    gives 252 splitred count v3.zarr:gzip --slice :4
    flip v3.zarr/zstd/c/0/0/0 -9
    refuses 'shard c/0/0/0 is damaged' splitred sum v3.zarr:zstd
    truncate -s -1 v2.zarr/zlib/1.1.1
    refuses 'v2.zarr:zlib: chunk 1,1,1: its deflate data is damaged (it is cut short)' splitred sum v2.zarr:zlib
    sed -i 's/"zlib"/"bz2"/' v2.zarr/zlib/.zarray
    refuses "the Zarr codec 'bz2' is not read" splitred sum v2.zarr:zlib
    head -c -4 cdf5.nc >cut.nc
    refuses 'cut.nc:flag: the file is cut short' splitred sum cut.nc:wind
    gzip cut.nc
    refuses 'cut.nc.gz:wind: the file is cut short' splitred sum cut.nc.gz:wind
    refuses 'header is cut short' splitred sum - < <(head -c 100 cdf5.nc)
    needs climate.nc
    head -c -1 climate.nc >cut.nc
    refuses 'cut.nc: the HDF5 data is damaged or cut short' splitred sum cut.nc
}

@test "damage to HDF5's index of chunks, item sizes and heaps is an error" {
    needs unchecked.h5
    gives 'a\t9730\nb\t9730\nc\t153\nd\t153' splitred sum unchecked.h5 -q
    "${PYTHON:-python3}" "$ROOT/tests/damaged_hdf5.py" unchecked.h5
}

@test "no flipped bit in an HDF5 file makes it crash or hang" {
    needs unchecked.h5
    # libhdf5 itself leaks on some of its ways out.
    ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 "${PYTHON:-python3}" "$ROOT/tests/damaged_hdf5.py" unchecked.h5 1 150
}

@test "Zarr's metadata must be UTF-8" {
    printf '{"title": "caf\xc3\xa9"}' >strings2.zarr/v/.zattrs
    gives 31 splitred sum strings2.zarr:v
    printf '{"title": "caf\xe9"}' >strings2.zarr/v/.zattrs
    refuses '.zattrs: it is not UTF-8' splitred sum strings2.zarr:v
}

@test "the newest libhdf5 on the library path is taken" {
    needs dimensions.nc
    command -v cc >/dev/null || skip "it needs a C compiler"
    echo 'int H5dont_atexit(void) { return 0; }
int H5get_libversion(unsigned *a, unsigned *b, unsigned *c) { *a = MAJOR, *b = *c = 0; return 0; }' >hollow.c
    mkdir newer unnumbered older
    cc -shared -fPIC -DMAJOR=2 -o newer/libhdf5.so.320 hollow.c
    cc -shared -fPIC -DMAJOR=9 -o unnumbered/libhdf5.so hollow.c
    cc -shared -fPIC -DMAJOR=1 -o older/libhdf5.so hollow.c
    LD_LIBRARY_PATH=newer refuses 'this libhdf5 has no' splitred sum dimensions.nc:inner/v
    LD_LIBRARY_PATH=unnumbered refuses 'this libhdf5 has no' splitred sum dimensions.nc:inner/v
    LD_LIBRARY_PATH=older gives 6 splitred sum dimensions.nc:inner/v
}

@test "a link inside an HDF5 file picks its dataset, which is counted once" {
    needs dimensions.nc
    for name in second latest/x run/near chain root/root/latest/near t; do
        gives 3 splitred sum aliases.h5:$name
    done
    gives 8 splitred sum aliases.h5:rows.b
    gives 16 splitred sum aliases.h5:t.b
    gives 5 splitred dot aliases.h5:run/x --with :chain
    gives 31 splitred sum aliases.h5 --total --exclude 'lo*'
    refuses 'aliases.h5:lost' splitred sum aliases.h5 --total --exclude loop
    refuses 'aliases.h5:loop: it is a link to nothing' splitred sum aliases.h5:loop
}

# groups_by_words FILE NAME...: each holds the same five words, beside the powers of two in v.
groups_by_words() {
    local name
    for name in "${@:2}"; do
        gives '\t4\nfig\t18\npear\t1\npêche\t8' splitred sum strings2.zarr:v --group "$1:$name"
    done
}

@test "characters of NetCDF are joined into keys, unless numbers share their last axis" {
    groups_by_words strings3.nc ended padded
    gives 'a\t429\nb\t594' splitred sum strings3.nc:v --group :code --axis time,site
    gives 'code\ttext\t5\tsite\nended\ttext\t5\tsite' splitred info strings3.nc --select code --select ended
    gives 594 splitred sum - --select v --where ':padded==fig' <strings3.nc
}

@test "strings of NetCDF-4 and HDF5 are keys" {
    needs dimensions.nc
    groups_by_words strings4.nc ended padded free filled
    groups_by_words strings.h5 fixed free table.word
    gives 'k0\t13334\nk1\t13333\nk2\t13333' splitred counts strings.h5:many
}

@test "strings and dates of Zarr are keys, and its shuffle and bitround are read" {
    for store in strings2.zarr strings3.zarr; do
        groups_by_words $store free wide fixed
        gives 31 splitred sum $store:v
        [[ $(splitred counts $store:long) == "$(printf %300000s '' | tr " " a)"$'\t2' ]]
        gives '2020-01-02\t5\n2021-03-04\t8' splitred sum $store:v --group :day
    done
}

@test "diff compares the strings of grids" {
    splitred diff strings2.zarr strings3.zarr
    sed -i 's/"fig"/"fog"/' strings3.zarr/free/zarr.json
    fails 1 'free' splitred diff strings2.zarr strings3.zarr
}

# attributed DTYPE VALUES ATTRIBUTES: makes the Zarr array x.
attributed() {
    rm -rf x
    py "import sys; sys.path.insert(0, '$ROOT/tests'); import grids
grids.write_zarr('x', np.array($2).astype('$1'), [2], **dict($3))"
}

@test "attributes that are written as text are read, or make the array unreadable" {
    attributed i2 '[-99, 2, 4, 50, 8]' 'missing_value="-99.f, 8", scale_factor=" 2.5e-1", valid_range="[-100, 10]"'
    gives '2\t1.5' splitred count,sum x
    for attribute in 'scale_factor="half"' 'add_offset=[1, 2]' 'missing_value="-99 m"' 'missing_value="1,5"' 'valid_range=[1]'; do
        attributed i2 '[1, 2]' "$attribute"
        refuses 'cannot be understood; --no-decode' splitred sum x
        gives 3 splitred sum x --no-decode
    done
}

@test "a valid range makes integers unsigned" {
    attributed i1 '[1, 200, 255]' 'valid_range=[0, 250]'
    gives '2\t201' splitred count,sum x
    attributed i1 '[1, 200, 255]' 'valid_max=255'
    gives '3\t456' splitred count,sum x
    attributed i2 '[1, 40000, 65535]' 'valid_range=[0, -2]'
    gives '2\t40001' splitred count,sum x
    attributed i1 '[1, 200, 255]' 'valid_range=[0, 127]'
    gives '1\t1' splitred count,sum x
    attributed i1 '[1, 200]' 'valid_range=[0.0, 200.0], scale_factor=2'
    gives '1\t2' splitred count,sum x
}

@test "the conventions of R, xarray, AnnData and ODIM" {
    needs dimensions.nc
    gives '2\t7' splitred count,sum programs.h5:r/whole
    gives '3\t-2147483641' splitred count,sum programs.h5:r/unmarked
    gives '2\t2' splitred count,sum programs.h5:r/logical
    gives '2\t2' splitred count,sum programs.h5:r/bytes
    gives '2\t7' splitred count,sum programs.h5:times
    gives '0\t4\n1\t3' splitred sum programs.h5:times --group :obs/kind/codes
    refuses "AnnData's mask" splitred mean programs.h5:obs/n/values
    gives 3.5 splitred mean programs.h5:obs/n/values --no-decode --where ':obs/n/mask==0'
    gives '2\t13' splitred count,sum programs.h5:dataset1/data1/data
    gives '2\t58' splitred count,sum programs.h5:dataset1/data2/data
    gives '4\t285' splitred count,sum programs.h5:dataset1/data1/quality1/data
    gives '4\t285' splitred count,sum programs.h5:dataset1/data1/data --no-decode
}

@test "what MATLAB stores as numbers is not always numbers" {
    needs dimensions.nc
    gives 'f32\t0,3' bash -c 'splitred info programs.h5:matlab/none | grep -o "f32.*"'
    gives '0\n0\n0' splitred count programs.h5:matlab/none --axis 0
    gives 'h\t1\né\t1' splitred counts programs.h5:matlab/word
    refuses 'it is text of MATLAB' splitred sum programs.h5:matlab/word
    refuses 'it is an object of MATLAB' splitred sum programs.h5:matlab/table
    refuses 'sparse matrix' splitred sum programs.h5:matlab/sparse/ir
    refuses 'may be a part of a MATLAB object' splitred sum 'programs.h5:#refs#/b'
    gives 337 splitred sum programs.h5:matlab/word --no-decode
}

@test "dimension scales alone bring neither NetCDF's default fills nor its padding" {
    needs dimensions.nc
    gives '2\t0\t65536' splitred count,nans,sum programs.h5:plain/v
}

@test "the fill value of an OME-Zarr image is data, and chunks are found under either separator" {
    mkdir image
    py "import sys; sys.path.insert(0, '$ROOT/tests'); import grids
grids.write_zarr('image/0', np.array([[0, 6], [0, 0]], 'u1'), [1, 2], _ARRAY_DIMENSIONS=['y', 'x'])"
    echo '{"zarr_format": 2}' >image/.zgroup
    gives '1\t6' splitred count,sum image
    echo '{"multiscales": [{"datasets": [{"path": "0"}]}]}' >image/.zattrs
    gives '4\t6' splitred count,sum image
    gives '4\t6' splitred count,sum image/0/
    mkdir image/0/0
    mv image/0/0.0 image/0/0/0
    gives '4\t6' splitred count,sum image
    mv strings3.zarr/v/c/1 strings3.zarr/v/c.1
    gives 31 splitred sum strings3.zarr:v
}

@test "any chunks, slices and axes give what the plain array does, in bands, in tiles and through a file" {
    [[ -x $BUILD/small/splitred ]] || skip "it needs the build with small blocks"
    PATH=$BUILD/small:$PATH grids random 1 40 2>said || { tail -n 5 said && false; }
    grep -q 'tile by tile' said
    grep -q 'through a temporary file' said
}

@test "chunks that are deep on axis 0 stay within --memory" {
    py "import sys; sys.path.insert(0, '$ROOT/tests'); import grids
x = np.arange(40 * 90 * 100, dtype='f4').reshape(40, 90, 100) % 1021
grids.write_zarr('tiles', x, [40, 8, 16])
np.save('x.npy', x)"
    for job in '--axis 0' '--axis 1,2' '--every 7 --axis 0,1,2'; do
        # shellcheck disable=SC2086
        splitred mean,argmax tiles $job --memory 4M | cmp - <(splitred mean,argmax x.npy $job)
    done
    TMPDIR=absent gives 9000 bash -c 'splitred mean tiles --axis 0 --memory 4M | wc -l'
    TMPDIR=absent refuses 'set TMPDIR' splitred argmax tiles --memory 4M
}

@test "a large grid is reduced over time in stripes, unless each chunk has all its cells" {
    py "import sys; sys.path.insert(0, '$ROOT/tests'); import grids
x = np.resize(np.arange(251, dtype='u1'), (70, 500, 512))
grids.write_zarr('stripes', x, [1, 64, 512])
grids.write_zarr('steps', x[:9], [1, 500, 512])
np.save('x.npy', x)"
    splitred sum stripes --axis 0 --to npy -v 2>said | cmp - <(splitred sum x.npy --axis 0 --to npy)
    grep -q 'tile by tile' said
    run splitred sum steps --axis 0 -o sums.npy -v
    [[ $status == 0 && $output != *'tile by tile'* ]]
}

@test "NetCDF output keeps the names and coordinates of axes, and reads back" {
    splitred mean,count climate3.zarr:sst --slice lon=::2 --axis lat -o out.nc
    gives "$(splitred mean climate3.zarr:sst --slice lon=::2 --axis lat)" splitred max out.nc:sst_mean --keep time,lon
    dumps out.nc 'time = UNLIMITED ; // (4 currently) lon = 2 ;' 'double sst_mean(time, lon) ; sst_mean:_FillValue = NaN ;' \
        'int64 sst_count(time, lon) ;' 'time:calendar = "360_day"' 'lon:units = "degrees_east"' 'lon = 0, 240 ;'
}

@test "NetCDF output of cuts, empty cells and odd names" {
    printf 'kind,-a/b \npear,1\nfig,2\npear,4\n' >table.csv
    splitred sum table.csv --group :kind -o keys.nc
    npy x.npy 'np.array([[1, 9], [9, 9]], "i2")' none.npy 'np.zeros((0, 3))'
    splitred min x.npy --missing 9 --every 1 -o gaps.nc
    gives '1\t3' splitred count,nans gaps.nc
    splitred sum none.npy --axis 1 -o none.nc
    gives 0 splitred count none.nc
    dumps keys.nc 'char kind(kind, kind_length)' 'kind = "fig", "pear" ;' '_a_b = 2, 5 ;'
    dumps gaps.nc 'int64 data(segment, dim1) ;' ':_FillValue = -9223372036854775806LL ;' 'data = 1, _, _, _ ;'
    dumps none.nc 'dim0 = UNLIMITED'
}

@test "NetCDF output refuses clashes and types that it lacks" {
    py 'np.savez("x.npz", **{"a/b": [[1]], "a_b": [[2]], "c": [[1, 2]]})'
    refuses 'clashes' splitred sum x.npz -o out.nc
    refuses 'axes called dim0 clash, with lengths 1 and 2' splitred sum x.npz:a_b x.npz:c --axis 0 -o out.nc
    refuses 'NetCDF has no f16' splitred sum x.npz:c --out-dtype f16 -o out.nc
    cp -r climate2.zarr later.zarr
    sed -i 's/2020-01-01/2021-01-01/' later.zarr/time/.zattrs
    refuses 'different coordinates' splitred sum climate2.zarr:sst later.zarr:sst --keep time -o out.nc
    [[ ! -e out.nc ]]
}

@test "several keys of their own types go to NetCDF, npz and JSON" {
    printf 'k,v\nx,1\n"y,z",2\nx,4\n' >table.csv
    npy signed.npy '[-1, 5, -1]' wide.npy 'np.array([2**64 - 1, 3, 2**64 - 1], "u8")'
    local job=(splitred sum table.csv --group ':k,signed.npy,wide.npy')
    gives '{"key":["x",-1,18446744073709551615],"sum":5}\n{"key":["y,z",5,3],"sum":2}' "${job[@]}" --to json
    "${job[@]}" -o keys.npz
    py "got = np.load('keys.npz')
assert [got[f'key{k}'].tolist() for k in range(3)] == [['x', 'y,z'], [-1, 5], [2**64 - 1, 3]]"
    "${job[@]}" -o keys.nc
    dumps keys.nc 'v:coordinates = "key0 key1 key2"' 'key0 = "x", "y,z" ; key1 = -1, 5 ; key2 = 18446744073709551615, 3 ;'
}
