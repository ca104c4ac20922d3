#!/usr/bin/env bats
# Naming and turning arrays: --rename, the pick of a group, --transpose, and folders of arrays.
# shellcheck disable=SC2154 # Bats sets stderr
load helpers
load formats

@test "rules replace the first match, in order, as sed does" {
    py "np.savez('m', **{'a.1/x.1': [1], 'b|c': [2]})"
    for rule in 's/1/<&>/' 's/\//./' 's/[/]/\//' 's,([a-z])\.([0-9]),\2\,\1,' 's/^/\&/' 's/(q)?x/\1\\/' 's/$/z/'; do
        want=$(printf '%s\n' a.1/x.1 'b|c' | sed -E -e "$rule" -e 's/\\/\\\\/')
        [[ $(splitred sum m.npz --rename "$rule" | cut -f1) == "$want" ]]
    done
    gives 'a.1/x.1\t1\nb-c\t2' splitred sum m.npz --rename 's|\||-|'
    gives 1 splitred sum m.npz:c.1/x.1 --rename s/a/b/ --rename 's/^b\./c./'
    refuses "both called 'n'" splitred sum m.npz --rename 's/.*/n/'
    refuses 'leaves nothing' splitred sum m.npz --rename 's/^b.*//'
    for rule in '' s s/a s/a/b s//b/ y/a/b/; do refuses 's/REGEX/TEXT/' splitred sum m.npz --rename "$rule"; done
    refuses 'first match' splitred sum m.npz --rename s/a/b/g
    refuses 'no group 2' splitred sum m.npz --rename 's/(a)/\2/'
    refuses '[0-9]' splitred sum m.npz --rename 's/\d//'
    refuses 'limit' splitred sum m.npz --rename='s/.*/&&&&&&&&&&/'{,,,,}
}

@test "the columns of a table and the arrays of a store are renamed too" {
    printf 'old_k,old_v,w\na,1,8\nb,2,16\na,4,32\n' >t.csv
    gives 'a\t5\nb\t2' splitred sum t.csv:v --group :k --rename s/old_//
    gives 'a\t2\nb\t1' splitred counts t.csv --select k --rename s/old_//
    sed 's/old_/new_/g' t.csv >u.csv
    gives '' splitred diff t.csv u.csv --rename 's/(old|new)_//'
    gives 21 splitred dot t.csv:v --with u.csv --rename 's/(old|new)_//'
    mkdir -p z/g && echo '{"zarr_format": 2}' | tee z/.zgroup >z/g/.zgroup
    write "from grids import write_zarr; write_zarr('z/g/x', np.ones((4, 4), 'f4'), [2, 2])"
    gives 'y\t16' splitred sum z --rename 's/.*/y/' --rollup y -H
    gives 16 splitred sum z:g
}

@test "a pick of a group gives all below it, less its name" {
    py "np.savez('c', **{'model.w': [1], 'model.net.b': [2], 'models.w': [4], 'ema/w': [8], 'ema/net.b': [2], 'w': [0]})
np.savez('b', **{'w': [1], 'b': [2]}); np.savez('e', **{'fc': [1], 'fc.w': [2]})"
    for pick in model model.; do gives 'w\t1\nnet.b\t2' splitred sum c.npz:$pick; done
    gives 'c.npz:w\t0\nc.npz:model.net.b\t2\nc.npz:ema/w\t8\nc.npz:ema/net.b\t2\nc.npz:model.w\t1' \
        splitred sum c.npz:w c.npz:model.net c.npz:ema c.npz:model.w
    gives 'w\t7\nnet.b\t0' piped c.npz maxdiff -:model --with -:ema
    gives '' splitred diff c.npz:model b.npz --rename 's/^net\.//'
    gives 3 splitred sum c.npz:m --rename 's/^model\./m./' --total
    gives 1 splitred sum e.npz:fc
    refuses "no array 'mode'" splitred sum c.npz:mode
    refuses "no input has an array 'w'" splitred dist c.npz:model.net --with b.npz --total
}

@test "the fields of a table's struct are a group" {
    tar -xzf "$TESTDATA/tables/tables.tar.gz"
    whole=$(splitred sum nested.parquet --select 'a.*' -q | cut -c3-)
    [[ $whole == b*c.d* ]]
    gives "$whole" splitred sum nested.parquet:a -q
    gives "$whole" splitred sum nested.parquet:z --rename 's/^a/z/' -q
    gives 'b\t0\nc.d\t0' splitred dist nested.parquet:a --with nested.parquet:a -q
}

@test "diff gives the rule that pairs names, if there is one that works" {
    py "def save(file, *names): np.savez(file, **dict.fromkeys(names, [1]))
save('plain', 'model.a', 'model.b', 'head')
save('twice', 'model.model.a', 'model.model.b', 'model.head')
save('odd', *(\"it's (a)/\" + name for name in ('model.a', 'model.b', 'head')))
save('left', 'module.a', 'module.b'); save('right', 'net.a', 'net.b'); save('more', 'a', 'b', 'extra')
save('clash', 'x.a', 'x.b', 'b'); save('short', 'a', 'b')"
    for pair in 'plain twice' 'odd plain' 'left right'; do
        read -r a b <<<"$pair"
        finds '' "*add --rename '*'" splitred diff "$a.npz" "$b.npz" -q
        [[ $stderr != *$'\n'* ]]
        rule=${stderr##*--rename \'}
        gives '' splitred diff "$a.npz" "$b.npz" --rename "${rule%\'}"
    done
    finds '' '*2 such pairs*more.npz:extra: left.npz has no*' splitred diff left.npz more.npz
    finds '' '*x.a: short.npz has no*' splitred diff clash.npz short.npz
}

@test "--transpose turns what matches, before --slice, and in diff only the first input" {
    write "from weights import *
x = np.arange(24.0).reshape(2, 3, 4)
np.savez('a', x=x, mask=x > 20, v=[1]); np.savez('t', x=x.T, mask=x.T > 20, v=[1])
save('q', {'w': np.int8([[1, 2, 3], [4, 5, 6]]), 'w_scale': np.float32([1, 10])})"
    gives '1\n5\n9' splitred min a.npz:x --transpose x --slice 1 --axis 1
    gives '' splitred diff a.npz t.npz --transpose '*'
    gives '0\n21\n22\n23' splitred sum a.npz:x --transpose '*' --where :mask --keep 0
    gives '41\n52\n63' splitred sum q --transpose w --axis 1
    gives '4\n6' splitred sum --transpose - --axis 1 <<<$'1 2\n3 4'
    finds '' '*its shape is (4,3,2)*' splitred diff a.npz:x a.npz:x --transpose x
    refuses "--transpose 'y' matches no" splitred sum a.npz --transpose y
}

@test "a folder is a container of the array files in it" {
    mkdir -p d/b/c d/.cache d/z.zarr
    write "from grids import write_zarr; write_zarr('d/z.zarr/x', np.ones((2, 2), 'f4'), [2, 2])
np.save('d/b.1', [1]); np.savez('d/b/c/n', p=[2], q=[3]); np.save('d/.cache/x', [9])
put('d/b/z.npy.gz', gzip.compress(npy(np.array([4]))))"
    echo '{"zarr_format": 2}' >d/z.zarr/.zgroup
    printf 'u,v\n1,2\n3,4\n' >d/t.csv
    printf '# made by savetxt\n1.5e+00 2\n' >d/m.txt
    echo words | tee d/README.md >d/notes.txt
    ln -s .. d/b/up
    notes 'b.1\t1\nb/c/n/p\t2\nb/c/n/q\t3\nb/z\t4\nm\t3.5\nt/u\t4\nt/v\t6\nz/x\t4' notes.txt splitred sum d/
    rm d/notes.txt d/b/up
    gives 'p\t2\nq\t3' splitred sum d:b/c/n
    gives 6 splitred sum d:t/v
    cp -r d e
    gives '' splitred diff d e
    sed -i s/4/5/ e/t.csv
    finds 't/v\t2\t1\t1\t1\t1125899906842624\t0.18569533817705186' '' splitred diff d e
    printf '\1\2' | tee d/r.bin >e/r.bin
    run -2 splitred diff d e -q
    [[ $output == *'needs --dtype'* ]]
    mkdir raw && mv d/r.bin raw
    gives 3 splitred sum raw --dtype uint8
    cp d/b.1.npy d/m.npy
    refuses 'another array in the folder' splitred sum d
    mv d/m.npy d/b/m-00001-of-00002.safetensors
    refuses 'lacks the index' splitred sum d
}

@test "a folder may have more files than can be open, but no pipe" {
    mkdir d
    py "[np.save(f'd/{i}', [i]) for i in range(300)]"
    ulimit -n 100
    gives 44850 splitred sum d --total
    mkfifo d/pipe.npy
    refuses 'no regular file' splitred sum d
}
