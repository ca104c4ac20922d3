#!/usr/bin/env bats
# Exact decimals, from text.

load helpers

# exact ARGUMENT...: splitred, reading text as decimals.
exact() {
    splitred "$@" --dtype decimal
}

@test "every op is exact, or rounded once" {
    "${PYTHON:-python3}" "$ROOT/tests/decimals.py" splitred 1
}

@test "the kernels' fast finishes leave decimals to the exact one" {
    use_emulator
    SPLITRED_DEVICE=gpu "${PYTHON:-python3}" "$ROOT/tests/decimals.py" splitred 2
}

@test "each column has the most places that it shows" {
    printf 'a,b,c\n0.10,-1,1e3\n0.2,0.995,2.50e1\n' >t.csv
    gives 'a\tdecimal2\t2\nb\tdecimal3\t2\nc\tdecimal1\t2' exact info t.csv
    gives 'a\t0.30\t0.15\nb\t-0.005\t-0.0025\nc\t1025.0\t512.5' exact sum,mean t.csv
    gives '0.3000' splitred sum t.csv:a --dtype decimal4
    gives '0.3' splitred sum t.csv:a --dtype decimal1
    gives '0.3' exact sum <(printf '0.1\n0.2\n')
    gives '1226.75' exact sum <(printf 'v\n"\x241,234.50"\n(7.75)\n') -q
    gives '13.25' exact sum <(printf 'k;v\na;1,5\nb;11,75\n') -q
    refuses "'0.995' does not fit the places and the 18 digits of decimal2" splitred sum t.csv --dtype decimal2
}

@test "places may grow far down a file or a pipe, but not past 18 digits" {
    { seq 200000 && echo 0.5 && seq 200000 && echo 0.250; } >column
    sed 's/^/a,/;1i k,v' column >t.csv
    for file in column t.csv; do
        gives 40000200000.750 exact sum "$file" -q
        gives 40000200000.750 exact sum <(gzip <"$file") -q
    done
    echo 0.0000000000001 | tee -a column | sed 's/^/a,/' >>t.csv
    refuses "line 100000: '100000' does not fit" exact sum column
    refuses "'100000' does not fit the places and the 18 digits of decimal13" exact sum t.csv
    refuses 'does not fit' exact sum <(echo 0.0000000000000000001)
    refuses 'does not fit' exact sum <(echo inf)
    gives 1999999999999999998 exact sum <(yes 999999999999999999 | head -2)
}

@test "an empty field must be skipped, and --missing is read exactly" {
    printf 'k,v\na,0.10\na,-9.9\nb,NA\n' >t.csv
    refuses 'decimals have no NaN; --skip-nan' exact sum t.csv
    gives 'a\t-9.80\t0\t-9.90\nb\t0.00\t1\tnan' exact sum,nans,min t.csv --group :k --skip-nan
    gives '0.10\t2' exact sum,nans t.csv:v --missing -9.9
    gives -990.00 splitred min <(echo -990) --dtype decimal2 --missing -9.9,1
    refuses 'no selected array can hold 0.101' exact sum t.csv:v --missing 0.101
    gives 'v\tdecimal2\t3\t2\t1\t-9.90\t0.10\t-4.9\t5' exact describe t.csv:v
}

@test "conditions compare exactly" {
    printf 'a,b\n0.1,0.100000000000000001\n0.3,0.1\n-0.3,0.2\n' >t.csv
    gives -0.2 exact sum t.csv:a --where '<=0.1'
    gives -0.3 exact sum t.csv:a --where '<0.0999999999999999999999'
    gives 0.3 exact sum t.csv:a --where ':b==0.1'
    gives -0.2 exact sum t.csv:a --where ':b>1e-1'
    gives '2\t0' exact count,median t.csv:a --where 'abs>=0.3'
    gives 3 exact count t.csv:a --where '<1e30'
    gives 0.1 exact sum t.csv:a --fail-if 'sum>0.1'
    fails 1 'it is 0.1' exact sum t.csv:a --fail-if 'sum>0.09999999999999999999'
}

@test "a row of totals is still found" {
    refuses '--totals' exact sum <(printf 'k,v\na,0.25\nb,1.50\nc,2.00\nSum,3.75\n')
}

@test "arrays that meet are given the same places, and floats are refused" {
    printf '0.5\n1\n' >a.txt
    printf '0.25\n1.00\n' >b.txt
    npy whole.npy '[1, 2]' floats.npy '[0.5, 1]'
    gives '2.75\t0.75' exact sum,median a.txt b.txt --concat
    gives '0.75\n2.00' exact sum a.txt b.txt --stack --axis 0
    gives '5.75\t1\t4' exact sum,median,distinct a.txt b.txt whole.npy --total
    gives '1\t1' exact maxdiff,argdiff a.txt --with whole.npy
    gives 1.25 exact dot a.txt --with floats.npy
    refuses 'maxdiff cannot combine its f64 exactly with the decimal1 of a.txt' exact maxdiff a.txt --with floats.npy
    refuses 'it is read as f64, which --dtype decimal cannot hold' exact sum a.txt floats.npy --total
    refuses 'too many digits for decimal2' exact sum b.txt <(echo 999999999999999999) --total
    run exact diff a.txt b.txt
    [[ $status -eq 1 && $output == $'2\t1\t0.25\t0\t25\t'* ]]
    gives '' exact diff a.txt b.txt --atol 0.25
    gives 0 exact differ <(echo 0.04) --with <(echo 0.01) --atol 0.03
}

@test "counts, hist, rle and percentiles give decimals" {
    printf '%s\n' 0.1 0.1 0.30 0.2 0.7 >x
    gives '0.10\t2\n0.20\t1\n0.30\t1\n0.70\t1' exact counts x
    gives '0.1\t0.3\t3\n0.3\t0.5\t1\n0.5\t0.7\t1' exact hist x --bins 3
    gives '0.1\t0.2\t2\n0.2\t0.205\t1\n0.205\t0.7\t2' exact hist x --edges 0.1,0.2,0.205,0.7
    gives '0.10\t0\t2' exact rle x --min-length 2
    gives '0.10\t0.30' exact p30,p80 x --method lower
    gives '0.30000001192092896' exact p80 x --method lower --out-dtype f32
    printf '%s\n' 123456789012.345671 123456789012.4 >long
    gives '0\t123456789012\t0\n123456789012\tinf\t2' exact hist long --edges 0,123456789012,inf
    refuses 'more than 15 digits' exact hist long
}

@test "text forms have all the places, and binary ones the nearest f64" {
    printf '0.10\n0.2\n' >x
    gives '{"sum":0.30,"mean":0.15}' exact sum,mean x --to json
    gives '0.30,0.10' exact sum,min x --to csv
    exact sum,count x -o out.npz
    exact sum x -o out.nc
    exact counts x -o counts.npz
    exact rle x -o rle.npz
    gives 0.3 splitred sum out.nc
    py "out = np.load('out.npz')
assert out['sum'] == 0.3 and out['count'].dtype == 'i8'
assert np.load('counts.npz')['value'].tolist() == np.load('rle.npz')['value'].tolist() == [0.1, 0.2]"
}

@test "states keep the places" {
    printf 'k,v,w\na,0.10,0.5\nb,0.2,2\na,0.7,1\n' >t.csv
    local job shard
    for job in 'sum,mean,std,max t.csv --group :k' 'sum,var t.csv:v --weights :w --ddof 1' 'dot,cov t.csv:v --with :w' \
        'sum,mean t.csv --total -q' 'counts t.csv:v' 'hist t.csv:v --range 0.1,0.7 --bins 6'; do
        # shellcheck disable=SC2086 # a job is several words
        for shard in 0 1; do exact $job --shard $shard/2 --partial -o $shard.state; done
        splitred merge 1.state 0.state --partial -o both.state
        # shellcheck disable=SC2086
        gives "$(exact $job)" splitred merge both.state
    done
    for job in sum 'sum --total' counts; do
        # shellcheck disable=SC2086
        for shard in 0.5 0.25; do exact $job <(echo $shard) --partial -o $shard.state; done
        refuses 'decimal' splitred merge 0.5.state 0.25.state
    done
    splitred sum <(echo 0.5) --dtype decimal2 --partial -o a.state
    exact sum <(echo 0.25) --partial -o b.state
    gives 0.75 splitred merge a.state b.state
}

@test "Parquet's and Arrow's decimals are exact, and their nulls are missing" {
    tar -xzmf "$TESTDATA/tables/tables.tar.gz"
    local file
    for file in kinds.parquet kinds.arrow; do
        gives '-9999999999999999.69\t0.20\t0.1\t1' splitred sum,max,median,nans "$file:price"
        gives '3' splitred sum "$file:v" --where ':price>=0.1'
        gives '0.50' splitred sum "$file:price" --weights :v --where '>0'
        gives '0.300' splitred sum "$file:price" --dtype decimal3 --slice :2
        gives 'when\ttimestamp\t4\t3\t1\t\t\t\t' splitred describe "$file:when"
        refuses '--group cannot take decimal2' splitred sum "$file:v" --group :price
        refuses '--group cannot take decimal2' splitred sum "$file:v" --group :n,:price
        refuses '--keys cannot take decimal2' splitred sum "$file:v" --keys :price
    done
}
