#!/usr/bin/env bats
# Results as text, CSV and JSON Lines.

load helpers

@test "floats are spelt as Python spells them, less a final .0" {
    py "
x = np.array([55, 0.1, 1e16, 9999999999999998, 1e-4, 1e-5, -0.0, np.nan, -np.inf, 5e-324, 1.7976931348623157e308])
x = np.concatenate([x, np.random.default_rng(1).integers(0, 2**64, 20000, 'u8').view('f8')])
np.save('x.npy', x)
open('want', 'w').write(''.join(repr(v).removesuffix('.0') + '\n' for v in x.tolist()))"
    splitred max x.npy --every 1 -j 3 | cmp - want
}

@test "--hex prints floats exactly, and leaves integers alone" {
    gives '0x1.cp+1\t2' splitred sum,count --hex <<<'1 2.5'
    gives 'nan\t-inf' splitred var,min --hex <<<'1 -inf'
}

@test "integers print in full, past 64 and 128 bits" {
    py "np.save('x.npy', np.full(8, -2**63))"
    gives '-73786976294838206464\t680564733841876926926749214863536422912\t-9223372036854775808' \
        splitred sum,sumsq,min x.npy
}

@test "a line has the name, the key, the indices and the ops, under their header" {
    py "np.save('x.npy', np.arange(6).reshape(3, 2)); np.save('k.npy', [7, -1, 7])"
    gives 'name\tkey\tindex0\tindex1\tmax\tsum\nx.npy\t-1\t0\t0\t2\t2\nx.npy\t-1\t0\t1\t3\t3
x.npy\t7\t1\t0\t4\t4\nx.npy\t7\t1\t1\t5\t6' splitred max,sum x.npy --group k.npy --index --header -H
    gives 'index\tsum\n0\t6\n1\t9' splitred sum x.npy --axis 0 --index --header
    gives 'sum\n15' splitred sum x.npy --index --header
    gives 'value\tstart\tlength\n7\t0\t1\n-1\t1\t1\n7\t2\t1' splitred rle k.npy --header
}

@test "indices stay right across blocks and threads" {
    py "
np.zeros((4000, 3, 5, 2), 'f4').tofile('x.bin')
open('want', 'w').write(''.join('%d\t%d\t%d\t2\n' % i for i in np.ndindex(4000, 3, 5)))"
    gzip <x.bin | splitred count --dtype f32 --shape -1,3,5,2 --axis 3 --index --chunk 100K -j 3 | cmp - want
}

@test "several arrays have names and one header, unless --no-name" {
    seq 3 >a
    seq 4 >b
    gives 'name\tsum\na\t6\nb\t10' splitred sum a b --header
    gives '6\n10' splitred sum a b --no-name
    gives '16' splitred sum a b --total
}

@test "a result without cells still has its header" {
    py "np.save('x.npy', np.zeros((0, 3)))"
    gives 'index\tsum' splitred sum x.npy --axis 1 --index --header
}

@test "float keys print as floats" {
    py "np.save('k.npy', np.array([0.5, 0.5, -0.0, np.nan], 'f4')); np.save('x.npy', np.ones(4))"
    gives '0.5\t2\n-0\t1\nnan\t1' splitred sum x.npy --keys k.npy
    gives '{"key":0.5,"sum":2}\n{"key":-0,"sum":1}\n{"key":"nan","sum":1}' splitred sum x.npy --keys k.npy --to json
}

@test "text escapes names reversibly, and keeps UTF-8" {
    local name=$'a\\b\t\n\r\e\xff\xc2\x9b"\xc3\xa9'
    seq 3 >"$name"
    [[ $(splitred sum -H "$name") == 'a\\b\t\n\r\x1b\xff\xc2\x9b"'$'\xc3\xa9\t6' ]]
    [[ $(splitred info "$name") == 'a\\b\t\n\r\x1b\xff\xc2\x9b"'$'\xc3\xa9\tf64\t3' ]]
}

@test "JSON Lines holds the same fields, and any name" {
    local name=$'a\\"\n\x01\xe9\xf0\x9f\x90\xa7'
    printf '1 2.5\ninf 4\n' >"$name"
    splitred sum,argmax -H "$name" --axis 1 --index -o y.jsonl
    py "
import json
name = 'a\\\\\"\n\x01\xe9\U0001f427'
assert [json.loads(line) for line in open('y.jsonl', encoding='utf-8')] == [
    {'name': name, 'index': [0], 'sum': 3.5, 'argmax': 1}, {'name': name, 'index': [1], 'sum': 'inf', 'argmax': 0}]"
    gives '{"index":[],"sum":"inf"}' splitred sum "$name" --index --to json
}

@test "CSV quotes text keys, and defuses formulas but not numbers" {
    printf '%s\n' k,v '=1+1,1' '-5,2' '-x,3' '@a,4' '"a,""b""",5' '+1e3,6' '007,7' >t.csv
    splitred sum t.csv --keys :k --header -o y.csv
    gives "$(printf '%s\n' key,sum "\"'=1+1\",1" '"-5",2' "\"'-x\",3" "\"'@a\",4" '"a,""b""",5' '"+1e3",6' '"007",7')" cat y.csv
}

@test "the ending picks the form, and --to overrules it" {
    seq 3 >x
    mkdir a.d
    for name in y y.txt y.TSV .hidden a.d/y; do
        splitred sum,max x -o "$name"
        gives '6\t3' cat "$name"
    done
    splitred sum x -o y.json
    gives '{"sum":6}' cat y.json
    splitred sum x -o y.npy --to text
    gives 6 cat y.npy
    refuses 'y.xlsx: the ending .xlsx names no form' splitred sum absent -o y.xlsx
    refuses '--to' splitred sum absent -o y.dat.gz
}

@test "gzip output is one member, the same for any threads and chunks" {
    py "np.save('x.npy', np.random.default_rng(2).random(90000))"
    splitred sum x.npy --every 1 -o y.txt
    splitred sum x.npy --every 1 -o a.gz -j 1
    splitred sum x.npy --every 1 -o b.txt.gz -j 3 --chunk 20K
    cmp a.gz b.txt.gz
    py "
import zlib
assert zlib.decompress(open('a.gz', 'rb').read(), 31) == open('y.txt', 'rb').read()"
}

@test "gzip output of nothing is a valid file" {
    py "np.save('x.npy', np.zeros((0, 3)))"
    splitred sum x.npy --axis 1 -o y.gz
    gives '' gzip -dc y.gz
}
