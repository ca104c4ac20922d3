#!/usr/bin/env bats
# Options as people type them: repeated, quoted, or aimed at the wrong file.

load helpers

@test "--axis, --keep and --group add up when they are repeated" {
    npy x.npy 'np.arange(12).reshape(2, 3, 2)'
    printf 'u,v,n\na,p,1\nb,p,2\na,q,4\na,p,8\n' >t.csv
    gives '14\n22\n30' splitred sum x.npy --axis 2 --axis 0 --axis 2
    gives '6\n9\n24\n27' splitred sum x.npy --keep 0 --keep 2
    gives 'a\tp\t9\na\tq\t4\nb\tp\t2' splitred sum t.csv:n --group :u --group :v
}

@test "a condition's text may be quoted, and two conditions in one are refused" {
    printf 'k,n\nR&&D,1\nb,2\nx or y>1,4\n' >t.csv
    gives 2 splitred sum t.csv:n --where ":k=='b'"
    gives 1 splitred sum t.csv:n --where ':k == "R&&D"'
    gives 3 splitred sum t.csv:n --where ':k!="x or y>1"'
    for condition in ':k==b && :n>0' ':n>0&&:n<3' ':k==b || :k==c' ':k==b and :n>0' ":k=='b' or :k=='c'"; do
        refuses 'give --where once for each' splitred sum t.csv:n --where "$condition"
    done
}

@test "abs in a condition is the size of the element" {
    for dtype in f8 f4 i1 i8; do
        npy x.npy "np.tile(np.array([-128, 1, 3, -2, -5], '$dtype'), 4000)"
        gives '-520000\t12000' splitred sum,count x.npy --where 'abs>2'
        gives '-2\t1' splitred min,p100 x.npy --where 'abs <= 2'
        gives -8000 splitred sum x.npy --where 'abs>2' --where 'abs<9' --missing=-128
    done
    npy x.npy '[-2**62 - 1, 2**62]'
    gives -4611686018427387905 splitred sum x.npy --where 'abs>4611686018427387904'
}

@test "no output may be one of the inputs, by any path" {
    seq 3 | tee x.txt >w.txt
    echo '{"axis": 0}' >layout.json
    ln x.txt hard.txt
    ln -s w.txt soft.txt
    for path in x.txt ./hard.txt soft.txt layout.json; do
        refuses 'would write over an input' splitred sum x.txt --weights w.txt -l layout.json -o $path
    done
    refuses '--profile would write over' splitred sum x.txt --profile=x.txt
    refuses 'would write over' splitred info x.txt -o x.txt
    # shellcheck disable=SC2094 # that is the mistake
    refuses 'standard input' splitred sum -o x.txt <x.txt
    gives '1\n2\n3\n1\n2\n3\n{"axis": 0}' cat x.txt w.txt layout.json
}

@test "a stream of one Fortran row can be cut" {
    py 'np.arange(9000, dtype="u2").tofile("x.bin")'
    npy k.npy '[7]' cuts.npy '[0, 1]'
    row() { splitred "$@" --dtype u16 --order F --shape 1,-1 --axis 0,1 < <(cat x.bin); }
    gives 40495500 row sum --every 15
    gives 40495500 row sum --offsets cuts.npy
    gives '7\t40495500' row sum --keys k.npy
    gives '7\t40495500\t4499.5' row sum,median --group k.npy
}
