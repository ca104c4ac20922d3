#!/usr/bin/env bats
# describe, `splitred FILE`, and the errors for other tools' habits.

load helpers

ROWS='site\ttext\t4\t3\t1\t\t\t\t\nmass\tf64\t4\t2\t2\t1\t4\t2.5\t1.5'

table() {
    printf 'site,mass\nb,1\na,NA\n,4\nNamibia,\n' >t.csv
}

# shown COLUMNS ARGUMENTS: what describe shows on a terminal of that width.
shown() {
    on_terminal "stty cols $1; LC_ALL=${LOCALE:-C.UTF-8} splitred describe $2"
}

@test "each array gets a row, from a file or a pipe" {
    table
    gives "$ROWS" splitred describe t.csv
    gives "$ROWS" bash -c 'gzip <t.csv | splitred describe'
    gives 'mass\tf64\t8\t4\t4\t1\t4\t2.5\t1.5' splitred describe t.csv t.csv --concat --select mass
    gives '-\tf64\t3,2\t6\t0\t1\t6\t3.5\t1.707825127659933' bash -c 'seq 6 | paste - - | splitred describe'
    gives 'f64\t4\t1\t3\t4\t4\t4\tnan' splitred describe t.csv:mass --missing 1 --ddof 1 --no-name
}

@test "the results are those of the ops" {
    npy x.npy 'np.random.default_rng(1).normal(size=(40, 50)).astype("f4")' y.npy '[2**62 + 1, 2**62 + 2, -5]'
    splitred count,nans,min,max,mean,std x.npy y.npy --skip-nan >want
    splitred describe x.npy y.npy | cut -f 1,4- | diff want -
}

@test "a file in place of the ops is described, unless it is an op" {
    table
    gives "$ROWS" splitred t.csv
    gives "$ROWS" splitred - <t.csv
    gives 'mass\tf64\t4\t2\t2\t1\t4\t2.5\t1.5' splitred -q t.csv:mass
    cp t.csv p5.csv
    gives "$ROWS" splitred p5.csv
    cp t.csv sum,max
    gives '3\t2' bash -c 'seq 2 | splitred sum,max'
    refuses 'absent.csv: No such file' splitred absent.csv
}

@test "it writes CSV and JSON, and names stay text" {
    printf 'a b,=c,d\nx,1,2\ny,3,inf\n' >t.csv
    gives 'name,dtype,shape,count,nans,min,max,mean,std\n"a b",text,2,2,0,,,,\n"'\''=c",f64,2,2,0,1,3,2,1' \
        splitred t.csv --to csv --header --exclude d
    splitred t.csv -o out.json
    py "import json
rows = [list(json.loads(line).values()) for line in open('out.json')]
assert rows[0] == ['a b', 'text', [2], 2, 0, None, None, None, None] and rows[2][5:] == [2, 'inf', 'inf', 'nan'], rows"
    npy x.npy 'np.ones((2, 3))'
    gives 'x.npy,f64,"2,3",6,0,1,1,1,0' splitred x.npy --to csv
    refuses 'describe writes text, CSV or JSON' splitred t.csv -o out.npy
    refuses '--group means nothing to describe' splitred t.csv --group :d
}

@test "what holds no numbers is counted" {
    py "np.savez('x.npz', s=['a', 'b'], c=np.ones(3, 'c8'), e=np.zeros((0, 2)), one=np.int8(3))"
    gives 's\ttext\t2\t2\t0\t\t\t\t\nc\tc64\t3\t3\t\t\t\t\t\ne\tf64\t0,2\t0\t0\tnan\tnan\tnan\tnan\none\tint8\t\t1\t0\t3\t3\t3\t0' \
        splitred x.npz -q
    printf 'ticket,blank,n\n12,,1\nA/5,,1\n7,,1\n' >t.csv
    run --separate-stderr splitred t.csv
    # shellcheck disable=SC2154 # Bats sets stderr
    [[ ${lines[0]} == $'ticket\ttext\t3\t3\t0\t\t\t\t' && $stderr == *'t.csv:ticket: only counted'*--missing ]]
    [[ ${lines[1]} == $'blank\ttext\t3\t0\t3\t\t\t\t' ]]
    gives 'ticket\tf64\t3\t2\t1\t7\t12\t9.5\t2.5' splitred t.csv:ticket --missing A/5
}

@test "a long table is counted through, and what is doubtful is refused as for any op" {
    py "print('k,v', *(f'{\"\" if i % 10 == 0 else \"word\"},{i % 2}' for i in range(200000)), sep='\n')" >t.csv
    local want='k\ttext\t200000\t180000\t20000\t\t\t\t\nv\tf64\t200000\t200000\t0\t0\t1\t0.5\t0.5'
    gives "$want" splitred t.csv
    gives "$want" bash -c 'cat t.csv | splitred describe'
    refuses '--totals' splitred describe <(printf 'k,v\na,1\nb,2\nTotal,3\n')
}

@test "a grid's coordinates are described, and its missing values counted" {
    run splitred "$TESTDATA/samples/sea-2021.nc"
    [[ ${lines[1]} == $'lat\tf32\t2\t2\t0\t0\t60\t30\t30' && ${lines[5]} == $'sst\tf32\t4,2,3\t20\t4\t4\t28\t17.4\t'* ]]
}

@test "a terminal gets a table with six digits and histograms" {
    py "np.savez('x.npz', third=[0, 0, 1.0], same=[7, 7], wide=[-np.inf, 0, 0, 8])"
    gives 'name   dtype  shape  count  nans   min  max      mean       std  histogram
third  f64    3          3     0     0    1  0.333333  0.471405  █          ▄
same   i64    2          2     0     7    7         7         0
wide   f64    4          4     0  -inf    8      -inf       nan  █          ▄' shown 80 x.npz
    LOCALE=C run shown 80 x.npz:third
    [[ ${lines[1]} == *'#  '*' -' ]]
    run shown 80 '<(cat x.npz) --select third'
    [[ ${lines[0]} == *std && ${lines[1]} == *0.471405 ]]
}

@test "long rows are folded, and no line passes the edge" {
    py "x = np.random.default_rng(1).normal(size=(30, 40)) * 1e-5
np.savez('x.npz', **{'model.layers.0.post_attention_layernorm.weight': x, '日本' * 60: x * 1e200})"
    run shown 80 x.npz
    [[ ${lines[0]} == 'name dtype shape '*std && ${lines[1]} == 'model.layers.0.post_attention_layernorm.weight  f64  30,40' ]]
    [[ ${lines[2]} == *█*' 1200 '* && ${lines[3]} == 日本*…*日本'  f64  30,40' ]]
    for width in 10 33 60 79 80 81 100 132 200; do
        shown "$width" x.npz >table
        [[ $(LC_ALL=C.UTF-8 wc -L <table) -le $width && $(wc -l <table) -ge 3 ]]
    done
}

@test "a compressed container is read again for its histograms" {
    cp "$TESTDATA/samples/model.safetensors" .
    gzip -k model.safetensors
    run shown 200 model.safetensors
    [[ $output == *█* ]]
    gives "$output" shown 200 model.safetensors.gz
}

# advises COMMAND ARGUMENT...: splitred refuses the arguments and gives that command, which works.
advises() {
    local want=$1
    shift
    refuses '' splitred "$@" <t.csv
    [[ $stderr == *": $want" ]] || { echo "$stderr" && false; }
    bash -c "$want" <t.csv
}

@test "other tools' habits get the whole command that was meant" {
    printf "site,year,mass,it's\na,1,2,3\n" >t.csv
    advises 'splitred describe t.csv' summary t.csv
    advises 'splitred mean,std --ddof 1 t.csv' avg,sstdev t.csv
    advises 'splitred mean t.csv --group :site,:year' mean t.csv --group-by site,:year
    advises "splitred mean t.csv --select mass --select 'it'\\''s' --to json" mean t.csv --column="mass,it's" --json
    advises 'splitred sum --separator , t.csv --skip-nan' sum -t, t.csv --dropna
    advises "splitred sum --missing -t --separator , --where '>0'" sum --missing -t -d , --where '>0'
    advises 'splitred mean t.csv --select mass --select year -q' mean t.csv mass year -q
    advises 'splitred mean --select 3' mean 3
    advises 'splitred sum,max t.csv -o out' t.csv sum,max -o out
    refuses 'other.csv: No such file or directory' splitred mean t.csv other.csv
    [[ $stderr != *column* ]]
}
