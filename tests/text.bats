#!/usr/bin/env bats
# Text that is one array: lists and matrices of numbers.
# shellcheck disable=SC2154 # Bats sets stderr
load helpers

# put TEXT: writes t.txt, with backslash escapes expanded.
put() {
    printf '%b' "$1" >t.txt
}

@test "a list is 1-D, from a file, a pipe or gzip" {
    seq 100 >t.txt
    gzip -k t.txt
    gives '5050\t50.5' splitred sum,mean t.txt
    gives 5050 splitred sum --axis -1 t.txt.gz
    gives 5050 splitred sum < <(cat t.txt)
}

@test "a matrix reads alike with every separator and line end" {
    for separator in ' ' '   ' '\t' ',' ', ' ' , ' ';' ' \t '; do
        for end in '\n' '\r\n' '\r' ' \n\n'; do
            put "1${separator}2.5${end}-3${separator}4e1"
            gives '-2\n42.5' splitred sum --axis 0 t.txt
        done
    done
    put '1|2\n3|4\n'
    gives '3\n7' splitred sum --axis 1 --separator '|' t.txt
    refuses '--separator takes one character' splitred sum --separator . t.txt
}

@test "numbers are read in all their spellings" {
    put '+1\n.5\n-.25\n2.\n007\n1E2\n1.5D+03\n1d-1\n"3"\n  4\t\n-0\n1e999\n-1e-999\n-Infinity\n\xe2\x88\x922.5\n'
    gives '1\n0.5\n-0.25\n2\n7\n100\n1500\n0.1\n3\n4\n-0\ninf\n-0\n-inf\n-2.5' splitred max --every 1 t.txt
}

@test "Fortran's exponents of three digits need no letter" {
    put '0.5-119 -0.25+101\n1.5-300 .5+100\n'
    gives '5e-120\n-2.5e+100\n1.5e-300\n5e+99' splitred max --shape 4 --every 1 t.txt
    for word in 5-119 0.5-19 0.5-019 12.5-119; do
        put "1\n$word\n"
        refuses "line 2: '$word' is not a number" splitred sum t.txt
    done
}

@test "numbers are correctly rounded" {
    py '
rng = np.random.default_rng(1)
x = rng.standard_normal(3000) * 10.0 ** rng.integers(-30, 30, 3000)
texts = [form % v for v in x for form in ("%.3f", "%.15g", "%.18e", "%.25e")] + [repr(float(v)) for v in x]
texts += ["9007199254740993.0", "9007199254740993.0000001", "4.9e-324", "2.4703282292062327e-324", "1e23", "1e22",
          "1.7976931348623158e308", "0." + "0" * 400 + "1e401", "18446744073709551617.0", "4503599627370497.5"]
open("t.txt", "w").write("\n".join(texts))
np.array([float(t) for t in texts]).tofile("want.bin")'
    splitred max --every 1 t.txt -o got.bin
    cmp want.bin got.bin
}

@test "a narrow dtype is rounded once, from the decimal" {
    put '1.00000005960464477539062500001\n'
    gives 1.0000001192092896 splitred sum --dtype f32 t.txt
    put '1.00048828125000000000000001\n1.00048828125\n'
    gives '1.0009765625\n1' splitred max --every 1 --dtype f16 t.txt
}

@test "an integer dtype takes only what it can hold" {
    put '18446744073709551615\n1e3\n2.0\n'
    gives 18446744073709552617 splitred sum --dtype u64 t.txt
    refuses "line 1: '18446744073709551615' is not a whole number that i64" splitred sum --dtype i64 t.txt
    for bad in 2.5 256 -1 1.00000000000000000001e1 1e-400; do
        put "1\n$bad\n"
        refuses "line 2: '$bad' is not a whole number" splitred sum --dtype uint8 t.txt
    done
    put '1\nNA\n'
    refuses 'line 2: a value is missing' splitred sum --dtype i32 t.txt
    put '9.007199254740993e15\n-9223372036854775808\n'
    gives '9007199254740993\t-9223372036854775808' splitred max,min --dtype i64 t.txt
}

@test "a sum of whole numbers past 2^53, or one past 64 bits, gives one warning" {
    for text in '18446744073709551617\n' '9007199254740992\n1\n' 'a,b\n9007199254740994,9007199254740994\n'; do
        put "$text"
        run -0 --separate-stderr splitred count t.txt t.txt
        [[ $stderr == *'--from text --dtype i64'* && $stderr != *$'\n'* ]]
    done
    put '9007199254740991\n1\n1e300\n'
    gives 3 splitred count t.txt
}

@test "missing values are NaN, and empty rows are no rows" {
    put '1,,3\n,,\nNA,N/A,#N/A\n \t\nnull,nan,6\n#N/A,1,NaN\n'
    gives '1\t3\n1\t3\n9\t2' splitred sum,nans -q --skip-nan --axis 0 t.txt
    put '1\n""\n,\n2\n'
    gives '3\t1' splitred sum,nans --skip-nan t.txt
}

@test "comments are passed over, but not a spreadsheet's errors" {
    put '# x y\n1 2 # first\n  # 5 6\n3 4\n'
    gives 10 splitred sum t.txt
    put '1,2\n#DIV/0!,3\n'
    refuses "line 2: '#DIV/0!' is not a number" splitred sum t.txt
}

@test "--shape takes the numbers however the lines break" {
    for text in '1 2 3 4\n5\n6\n' '1\n2,3,4\n5,6' '1, 2, 3, 4,\n5, 6\n' '1;2;3;\n4;5;6;\n'; do
        put "$text"
        gives '6\n15' splitred sum --shape 2,3 --axis 1 t.txt
    done
    gives '6\n15' splitred sum --shape 2,-1 --axis 1 t.txt
    gives '9\n12' splitred sum --shape 2,3 --order F --axis 1 t.txt
    refuses 'there are 6 numbers, but shape 7 takes 7' splitred sum --shape 7 t.txt
    refuses 'shape 5 takes 5' splitred sum --shape 5 t.txt
    refuses 'a multiple of 4' splitred sum --shape -1,4 t.txt
    put '1,2,\n4,5,6\n'
    gives 1 splitred nans --shape 2,3 t.txt
}

@test "trailing separators are no column" {
    put '1,2,\n3,4,\n'
    gives '4\n6' splitred sum -q --axis 0 t.txt
    { yes 1,2, | head -n 20000 && echo 1,2,3; } >t.txt
    refuses 'line 20001: this row has a value in a column' splitred sum -q t.txt
}

@test "a bad field or a ragged row is refused with its line" {
    put '1\r\n2\r\n3x\r\n4\r\n'
    refuses "line 3: '3x' is not a number" splitred sum t.txt
    put '1O\n2\n3\n'
    refuses "line 1: '1O'" splitred sum t.txt
    put '1 2\n\n3\n4 5\n'
    refuses 'line 3: this row has 1 field, not 2' splitred sum t.txt
    put '1\n2 3\n'
    refuses 'line 2: this row has 2 fields, not 1' splitred sum t.txt
    put '1\t\t3\n4\t5\n'
    refuses 'line 2' splitred sum t.txt
}

@test "the first fault is named however far in, on any number of threads" {
    { seq 300000 && echo oops && seq 100000 && echo again; } >t.txt
    for threads in 1 3; do
        refuses "line 300001: 'oops'" splitred sum -j $threads t.txt
    done
}

@test "commas that could be part of numbers are refused" {
    put '1,234\n12,345.5\n'
    refuses 'line 1: the comma in' splitred sum t.txt
    gives 592.5 splitred sum --separator , t.txt
    put '999\n1,234\n'
    refuses 'line 2' splitred sum --shape 3 t.txt
    put '1,5 2,5\n3,5 4,5\n'
    gives 12 splitred sum t.txt
    put '1,5\n2,25\n'
    gives 3.75 splitred sum --separator ';' t.txt
    put '1.234;2\n3,5;4\n'
    gives 1243.5 splitred sum t.txt
    put '1,234;2\n3;4,5\n'
    gives '4.234\n6.5' splitred sum --axis 0 t.txt
}

@test "--skip-lines counts lines of every ending, and errors still count from the top" {
    put 'a "b\r\n\r\n7\r1\r\n2\n'
    gives 3 splitred sum --skip-lines 3 t.txt
    gives 0 splitred count --skip-lines 9 -q t.txt
    echo x >>t.txt
    refuses 'line 6' splitred sum --skip-lines 3 t.txt
    gives 399999 splitred sum --skip-lines 199998 < <(seq 200000)
}

@test "a line may be long, up to 64 MiB" {
    seq -s ' ' 300000 >t.txt
    gives 45000150000 splitred sum t.txt
    refuses 'line 2: this is past the limit of 64 MiB' splitred sum < <(echo 1 && head -c 70M /dev/zero | tr '\0' 1)
}

@test "text and raw data are not taken for each other" {
    seq 4 >data
    refuses --from splitred sum --dtype f32 data
    gives 10 splitred sum --dtype f32 --from text data
    printf 'AB7 x' >data
    gives 338 splitred sum --dtype uint8 data
    py 'np.arange(9.0).tofile("data")'
    refuses --dtype splitred sum data
}

@test "text that is a hair from a tie of a narrow float falls on its own side" {
    py "from decimal import Decimal, getcontext
getcontext().prec = 400
wide = (np.arange(0x7f80, dtype='u4') << 16).view('f4')
for name, values in ('f16', np.arange(0x7c00, dtype='u2').view('f2')), ('bf16', wide):
    texts, want = [], []
    for code in [0, 1, 2, len(values) - 2, *range(3, len(values) - 2, 97), int(np.searchsorted(values, 1e4)) - 1]:
        low, high = float(values[code]), float(values[code + 1])
        tie = Decimal((low + high) / 2)
        for x, nearest in (tie - tie / 10**200, low), (tie, high if code % 2 else low), (tie + tie / 10**200, high):
            texts += [f'{x:e}', f'-00{x:f}']
            want += [nearest, -nearest]
    open(name + '.txt', 'w').write('\\n'.join(texts))
    np.array(want).tofile(name + '.want')"
    for dtype in f16 bf16; do
        splitred max --every 1 --dtype $dtype $dtype.txt --to raw | cmp - $dtype.want
    done
    printf '%s\n' 99.999999999999999999999 100 100.000000000000000000001 >t.txt
    gives '96\n96\n104' splitred max --every 1 --dtype f8e4m3 t.txt
}
