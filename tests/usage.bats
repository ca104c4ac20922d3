#!/usr/bin/env bats
# The command line: how it is read, what it refuses, and what the program says about its work.
# shellcheck disable=SC2154 # Bats sets stderr

load helpers

@test "options stand anywhere, take values in both ways, and bundle" {
    printf '1 2\n3 4\n' >x
    gives '3\n7' splitred --axis -1 sum x
    gives '3\n7' splitred sum x --axis=-1 --chunk=1MiB
    gives 'x\t10' splitred sum -qHj2 x
    gives '' splitred sum -qo y x
    gives 10 cat y
    cp x ./-q
    gives 10 splitred sum -- -q
    gives 3 splitred sum --missing -9 <<<'1 -9 2'
}

@test "a flag wins over the layout wherever it stands" {
    printf '1 2\n3 4\n' >x
    gives '4\n6' splitred sum x --axis 0 -l '{"axis": 1}'
}

@test "mistyped ops and options get a suggestion, and nothing is abbreviated" {
    refuses "unknown op 'maen'; did you mean mean?" splitred sum,maen
    refuses 'did you mean merge?' splitred mergee
    refuses 'unknown option --skipnan; did you mean --skip-nan?' splitred sum --skipnan
    refuses 'unknown option --thread; did you mean --threads?' splitred sum --thread=2
    refuses 'did you mean --axis?' splitred sum -axis 0
    refuses 'unknown option -Z; see splitred --help' splitred sum -Z
    refuses 'the ops come first' splitred data.npy sum
    refuses 'no op' splitred
    refuses "unknown op ''" splitred sum,
    refuses 'sum is repeated' splitred sum,max,sum
    refuses 'rle is a command of its own' splitred sum,rle
}

@test "words that are taken for missing files get a hint" {
    printf 'k,x\na,1\n' >t.csv
    refuses 'mean: No such file; join ops with commas' splitred sum mean t.csv
    refuses 'trace.json: No such file; to write the profile' splitred sum t.csv --profile trace.json
    refuses 'write --group :k' splitred sum t.csv --group k
    refuses 'once for each name' splitred sum t.csv --select k,x
    seq 3 >mean
    gives 6 splitred sum mean
}

@test "files of other programs are named, unless an offset makes them raw data" {
    seq 3 | splitred sum --partial -o x.state
    tar -czf x.tar.gz x.state
    printf '\x89PNG\r\n\x1a\n\0\1\2\3' >x.png
    py "import zipfile; zipfile.ZipFile('x.xlsx', 'w').writestr('xl/workbook.xml', '<a/>')"
    refuses 'only splitred merge reads' splitred sum x.state
    refuses 'this is a tar archive' splitred sum x.tar.gz
    refuses 'save a spreadsheet as CSV' splitred sum x.xlsx
    gives 6 splitred sum x.png --dtype uint8 --offset 8
}

@test "a bad value is refused with what would do" {
    refuses '--axis needs a value' splitred sum --axis
    refuses '--output needs a value' splitred sum -o ''
    refuses '--profile needs a value' splitred sum --profile=
    refuses '--hex takes no value' splitred sum --hex=1
    refuses 'from 1 to 65536' splitred sum --runs 65537
    refuses '--threads' splitred sum -j 0
    refuses "--ddof: '-1'" splitred sum --ddof -1
    refuses '4096 or more' splitred sum --chunk 4095
    refuses '--memory' splitred sum --memory 99999999999999999999G
    refuses '--chunk' splitred sum --chunk 1.5M
    refuses 'none of raw|fortran|npy|npz|' splitred sum --from np
    refuses 'none of text|json' splitred sum --to xml
    refuses 'none of f16|bf16|f32|f64' splitred sum --out-dtype i64
    refuses 'none of f16|bf16|f32|f64' splitred sum --out-dtype '>f4'
}

@test "options that contradict each other are refused by name" {
    refuses '--partial writes a state' splitred sum --partial --to npy
    refuses '--every and --group' splitred sum --group k --every 2
    refuses '--offsets and --keys' splitred sum --keys k -l '{"offsets": [0, 1]}'
    refuses '--total makes one cell, and --axis' splitred sum --total --axis 0
    refuses '--total makes one cell, and --every' splitred sum --total --every 2
    refuses '--header-in and --no-header-in' splitred sum --header-in --no-header-in
    refuses '-H and --no-name' splitred sum -H --no-name
    refuses 'give it with --with' splitred dot
    refuses '--with gives the y of dot' splitred sum --with y
    refuses '--gather' splitred dot --gather i
    refuses 'both the results and --profile' splitred sum -o y --profile=y
}

@test "options that mean nothing to a command are refused by name" {
    refuses '--min-length means nothing to a reduction' splitred sum --min-length 2
    for option in --axis=0 --every=2 --total --skip-nan --ddof=1 --out-dtype=f32 --with=y --partial; do
        refuses "${option%=*} means nothing to rle" splitred rle "$option"
    done
    for option in --axis=0 --dtype=f32 --layout=l --select=a --concat --skip-nan --shard=0/2; do
        refuses "${option%=*} means nothing to merge" splitred merge "$option"
    done
    refuses '--header means nothing to info' splitred info --header
    refuses "the key 'axis'" splitred rle -l '{"axis": 0}'
    refuses 'y.npy: plan writes only tab-separated text' splitred plan -o y.npy
    seq 2 >x
    refuses 'rle takes one array, but there are 2' splitred rle x x
}

@test "merge takes the options of execution" {
    seq 4 | splitred sum --partial -o s
    gives 10 splitred merge s -j 2 --device cpu --runs 3 --chunk 1M --profile=p.json
    py "import json; assert json.load(open('p.json'))['traceEvents'] == []"
}

@test "info lists name, dtype and shape, also of a stream" {
    py "np.save('a', np.zeros((2, 3), 'i2')); np.save('b', 1.5)"
    gives 'a.npy\ti16\t2,3\nb.npy\tf64\t' splitred info a.npy b.npy
    head -c 1200000 /dev/zero | gzip >x.gz
    TMPDIR=absent gives 'f32\t100000,3' splitred info x.gz --dtype f32 --shape -1,3 --no-name
    refuses x.gz splitred info x.gz --dtype f32 --shape -1,7
    gives 'a\tf32\t150000\nb\ti32\t150000' splitred info --shape -1 --strides 8 \
        -l '{"arrays": [{"name": "a", "dtype": "f32"}, {"name": "b", "dtype": "i32", "offset": 4}]}' < <(cat x.gz)
}

@test "info tells text from what else cannot be reduced" {
    py "np.savez('z', s=['a', 'b'], b=[b'c'], d=np.zeros(3, 'M8[D]'), o=np.array([{}]))"
    gives 's\ttext\t2\nb\ttext\t1\nd\tother\t3\no\tother\t1' splitred info z.npz
    printf 'share,n\n5%%,1\n' >t.csv
    gives 'share\ttext\t1\nn\tf64\t1' splitred info t.csv
    refuses "t.csv:share: it does not hold numbers that can be reduced: line 2 has '5%'" splitred sum t.csv:share
    refuses "left to reduce; line 1 has '5%'" splitred sum <<<$'5%\n6%'
}

@test "info keeps few files open" {
    head -c 8 /dev/zero | gzip >x.gz
    for i in {1..60}; do ln x.gz "$i.gz"; done
    gives 61 bash -o pipefail -c 'ulimit -n 30 && splitred info --dtype f32 ./*.gz | wc -l'
}

@test "plan takes a reduction's options, and needs no input for a whole shape" {
    gives 'launch\trun\telements\tfirst_box\tlast_box\tparked\n0\t0\t1572864\t0\t1\t1\n0\t1\t1572864\t1\t2\t1' \
        splitred plan --dtype f32 --shape 3,1048576 --axis 1 --runs 2 --chunk 16M --skip-nan </dev/null
    seq 9 >x
    splitred plan x --with x --runs 1 -o plan.tsv
    gives '0\t0\t9\t0\t0\t0' tail -n +2 plan.tsv
}

@test "-h opens with examples and fits one screen" {
    for command in sum rle counts hist diff merge info plan; do
        splitred "$command" --axis nonsense -h >help
        [[ $(head -1 help) == Examples: && $(wc -l <help) -le 24 && $(wc -L <help) -le 80 ]]
        grep -q -- '-o, --output FILE' help
    done
}

@test "--help gives each option a line of its own, with words that explain it" {
    splitred --help >help
    [[ $(wc -L <help) -le 80 ]]
    sed -z 's/\n \{24\}/  /g' help | grep '^  -' >options
    [[ $(wc -l <options) -gt 60 ]]
    run -1 grep -vE '^  (-., )?--[^ ]+( [^ ]+)?  +[a-z,]+ [^ ]+ ' options
}

@test "--version names the backends and libraries" {
    run splitred --version
    [[ ${lines[0]} =~ ^splitred\ [0-9.]+$ && ${lines[1]} == 'backends: cpu'* && ${lines[2]} == *zlib* ]]
}

@test "-v says what was chosen" {
    run --separate-stderr splitred sum -v -j 3 --to json <<<'1 2'
    [[ $output == '{"sum":3}' && $stderr == *'f64, shape ('*'writing json'*'device: '*'CPU threads: 3'* ]]
}

@test "the default memory is half of the tightest limit above the process's control group" {
    unshare -rm mount --bind . /sys/fs/cgroup || skip "no mount namespace can be made"
    mkdir -p v1/memory/job/step v2/job/step
    echo 200000000 | tee v1/memory/job/memory.limit_in_bytes >v2/job/memory.max
    echo 900000000 >v1/memory/job/step/memory.limit_in_bytes
    echo max >v2/job/step/memory.max
    printf '4:memory:/job/step\n0::/\n' >v1/own
    printf '0::/job/step\n' >v2/own
    for version in v1 v2; do
        run -0 unshare -rm sh -c "mount --bind $version /sys/fs/cgroup && mount --bind $version/own /proc/\$\$/cgroup &&
            exec splitred sum -v --device cpu" <<<1
        [[ $output == *'memory: up to 100 MB'* ]]
    done
}

@test "--progress gives the rate and the time left, and ends at 100%" {
    head -c 1000000 /dev/zero >x
    run --separate-stderr splitred count x --dtype f32 --chunk 64K --progress
    [[ $output == 250000 && ${stderr_lines[0]} == *'%, '*' of 1.0 MB at '*'B/s, '*' left' ]]
    [[ ${stderr_lines[-1]} == 'splitred: 100%, 1.0 MB at '* ]]
}

@test "--profile charts the runs, a few to a bar if they are many" {
    head -c 4000000 /dev/zero >x
    run --separate-stderr splitred count x --dtype f32 --runs 3 --chunk 4M --profile
    [[ $output == 1000000 && $stderr == *'with 3 runs'* && $(grep -c '#' <<<"$stderr") -eq 3 ]]
    run --separate-stderr splitred count x --dtype f32 --runs 160 --chunk 4M --profile
    [[ $stderr == *' 150-159 '* && $(grep -c '#' <<<"$stderr") -eq 16 ]]
}

@test "--profile=FILE accounts for every element of every launch" {
    head -c 4000000 /dev/zero >x
    gives 1000000 splitred count x --dtype f32 --runs 3 --chunk 1M --repeat 2 --profile=p.json
    py "
import json
p = json.load(open('p.json'))
runs = [event['args'] for event in p['traceEvents'] if event['ph'] == 'X' and event['cat'] == 'run']
assert p['input_bytes'] == 4000000 and len(p['reduce_seconds']) == 2 and p['device'] in ('cpu', 'gpu')
assert list(p['phases']) == ['startup', 'read', 'decode', 'copy', 'reduce', 'write']
assert sum(run['elements'] for run in runs) == 1000000 and len({run['launch'] for run in runs}) == p['launches'] > 1"
}
