#!/usr/bin/env bats
# The rules of splitred-text(7): text that could be misread gives the right result, or says what is in doubt. Where a
# message names an option, the test follows that advice.
# shellcheck disable=SC2154 # Bats sets stderr
load helpers

# put TEXT: writes t.csv, with backslash escapes expanded and " / " for a line end.
put() {
    printf '%b\n' "${1// \/ /\\n}" >t.csv
}

# notes WANT TEXT COMMAND...: the command prints WANT, and just one of its notices holds TEXT.
notes() {
    run -0 --separate-stderr "${@:3}"
    echo "$output" "$stderr"
    [[ $output == "$(printf '%b' "$1")" && $(grep -cF -- "$2" <<<"$stderr") -eq 1 ]]
}

@test "a quote between tabs does not swallow rows" {
    put 'k\tn / pipe 2"\t1 / rod 5"\t4'
    gives 5 splitred sum t.csv:n
    put 'k\tn / "two / lines"\t1 / nut\t2'
    gives 3 splitred sum t.csv:n
    for rows in '"pipe\t1 / nut\t2 / rod 5"\t4' '"pipe\t3 /  / rod 5"\t4' '"a\t7 / b"\t0'; do
        put "k\\tn / $rows"
        refuses 'line 2: a quote in this row runs over' splitred sum t.csv:n
        gives 7 splitred sum --no-quotes t.csv:n
    done
    { printf 'k\tn\n' && yes $'a\t1' | head -n 200000 && printf '"b\t1\r\nc"\t1\r\n'; } >t.csv
    refuses 'line 200002: a quote in this row runs over' splitred sum -j 3 t.csv:n
    put 'k,v / "a,1 / b,2'
    refuses --no-quotes splitred sum t.csv
    gives '"a\t1\nb\t2' splitred sum --group :k --no-quotes t.csv
}

@test "a backslash escapes a quote only where the line needs it" {
    put 's,n / "2\\"",1 / "a \\", b",2 / "C:\\",4 / "say \\"hi\\" now",8 / "x\\"" / y",16 / "p\\"q\\" / r",32'
    gives '2"\t1\nC:\\\\\t4\na ", b\t2\np"q"\\nr\t32\nsay "hi" now\t8\nx\\\\"\\ny\t16' splitred sum --group :s t.csv
    put '"a \\", b",2 / "\\"c\\"",3'
    gives '"c"\t3\na ", b\t2' splitred sum --group :1 t.csv
}

@test "a spreadsheet's error starts a row if the row fits" {
    put 'a;b / 1;10 / #NV;20 / #N/A;5 / 3;#NV'
    gives 'a\t4\t2\nb\t35\t1' splitred sum,nans --skip-nan t.csv
    put 'a,b / 1,10 / #####,20 / #DIV/0!,5'
    gives 35 splitred sum t.csv:b
    refuses "line 3: column 'a': '#####' is not a number" splitred sum t.csv
    gives 1 splitred sum --missing '#####,#DIV/0!' t.csv:a
    put '##### / #N/A means none / 1 / #NVT ensemble / #N/A / ##### / 2'
    gives '3\t1' splitred sum,nans --skip-nan t.csv
    put '#N/A is none, here / 1 2 / #N/A 4 / #N/A'
    notes '7\t1' 'line 4 looks like a row' splitred sum,nans --skip-nan t.csv
}

@test "a comment that looks like a row gives one notice" {
    put 'a,b / #0,5 / 1,10 / #2,20 / # no row'
    notes 10 'line 2 looks like a row' splitred sum t.csv:b
    put 'a,b / #0,5 / 1,10 / #2,20'
    gives 35 splitred sum --no-comments t.csv:b
    put '#a,b / 1,10 / 2,20'
    gives 33 splitred sum t.csv
    echo '#3,30' >>t.csv
    notes 33 'line 4 looks like a row' splitred sum t.csv
    put '1 2 / #3 4'
    gives 3 splitred sum t.csv
    put 'tag,n / a,1 / #b,2'
    refuses --no-comments splitred sum t.csv
    gives '#b\t2\na\t1' splitred sum --group :tag --no-comments t.csv
}

@test "a comment is the header if that is asked for" {
    for text in '# made so / # x y / 1 2 / 3 4' '#x,y / 1,2 / 3,4' '# x;y /  / 1;2 / 3;4' '#x\ty\r / 1\t2\r / 3\t4'; do
        put "$text"
        gives 10 splitred sum t.csv
        gives 'x\t4\ny\t6' splitred sum --header-comment t.csv
        notes '1\t3\n2\t4' --header-comment splitred sum --header-in t.csv
    done
    printf 'a\nb\n' >keys.txt
    gives 'a\t2\nb\t4' splitred sum --header-comment --group keys.txt t.csv:y
    put '# three more words / 1 2 / 3 4'
    notes 10 'does nothing' splitred sum --header-comment t.csv
    gives '1\t3\n2\t4' splitred sum --header-in t.csv
}

@test "a data frame's own numbers are no data" {
    put ',0,1 / 0,1.5,10 / 1,2.5,20'
    notes '0\t4\n1\t30' index splitred sum t.csv
    gives '0\t10\n1\t20' splitred sum --group :index --select 1 t.csv
    gives 36 splitred sum --no-header-in --skip-nan t.csv
    put ',0,1 / 5,1,10'
    notes 17 --header-in splitred sum --skip-nan t.csv
    put '0,1 / 1.5,2.5'
    notes 5 --header-in splitred sum t.csv
    gives '0\t1.5\n1\t2.5' splitred sum --header-in t.csv
    put '0,1 / 2,3'
    gives 6 splitred sum t.csv
}

@test "R's row names are not summed" {
    for text in '"x" "y" / "1" 1 10 / "2" 2 20' 'x\ty / r1\t1\t10 / r2\t2\t20' 'x,y / r1,1,10, / r2,2,20,' \
        'x,y, / r1,1,10, / r2,2,20,' 'The first of our trials / x y / r1 1 10 / r2 2 20'; do
        put "$text"
        notes 'x\t3\ny\t30' 'as row names' splitred sum t.csv
    done
    gives 'r1\t1\nr2\t2' splitred sum -q --group :index --select x t.csv
    put '"2020" "2021" / "1" 1 10'
    notes '2020\t1\n2021\t10' 'as row names' splitred sum t.csv
    put '"k" "u" / "1" "a" "p" / "2" "b" "q"'
    seq 2 >x.txt
    gives 'a\t1\nb\t2' splitred sum -q --group t.csv:k x.txt
    put 'k,v / a,1, / b,2,'
    gives 3 splitred sum t.csv:v
    put 'x y / 1 1 10 / 2 2 20'
    refuses "put 'index' before" splitred sum t.csv
    gives 'x\t3\ny\t30' splitred sum --exclude index < <(sed '1s/^/index /' t.csv)
}

@test "a row of only separators is no row, unless it is kept" {
    put 'a,b / 1,2 / , / ,,, / 5,6'
    notes 'a\t1\nb\t1' 'line 3 has only separators' splitred argmax t.csv
    gives 'a\t2\t3\nb\t2\t3' splitred nans,argmax --skip-nan --keep-empty-rows t.csv
    put '1\t2 / \t / 5\t6'
    notes '3\n11' --keep-empty-rows splitred sum --axis 1 t.csv
    gives '3\nnan\n11' splitred sum --axis 1 --keep-empty-rows t.csv
    put 'a,b / , / 1,2 /  / , / ,'
    gives 'a\t1\nb\t2' splitred sum t.csv
    { echo 1,2 && yes , | head -n 400000; } >t.csv
    gives 3 splitred sum -j 3 t.csv
    echo 3,4 >>t.csv
    notes 10 'line 2 has only separators' splitred sum -j 3 t.csv
}

@test "--decimal names the mark, and the other groups thousands" {
    put 'k;n / a;1.200 / b;850,5 / c;-2.000.000,25'
    gives -1997949.75 splitred sum --decimal , t.csv:n
    put 'k,n / a,"1,200.5" / b,850'
    refuses '--decimal .' splitred sum t.csv
    gives 2050.5 splitred sum --decimal . t.csv:n
    put '1,5 2,5e1 / 3 4'
    refuses --decimal splitred sum t.csv
    gives '4.5\n29' splitred sum --axis 0 --decimal , t.csv
    put '1,234 / 2,345'
    refuses --decimal splitred sum t.csv
    gives 2.345 splitred max --decimal , t.csv
    notes 3579 'as one number' splitred sum --decimal . t.csv
    gives 582 splitred sum --decimal . --separator , t.csv
    refuses 'both the separator and the decimal mark' splitred sum --decimal , --separator , t.csv
    refuses '--decimal takes' splitred sum --decimal x t.csv
    put 'a,b / 1,2'
    refuses 'leave that out' splitred sum --decimal , t.csv
    put '9.007.199.254.740.993'
    gives 9007199254740993 splitred sum --decimal , --dtype i64 t.csv
    for bad in 1.20 0.123 1234.567 1.5e3; do
        put "k;n / a;$bad"
        refuses "line 2: column 'n': '$bad' is no number with --decimal ," splitred sum --decimal , t.csv
    done
}

@test "without --decimal, marks are judged by the column" {
    put 'k;n / a;1.200,5'
    refuses --decimal splitred sum t.csv
    for column in '1.200 / b;8,5' '1,200 / b;8.5' '5 / b;2.000.000'; do
        put "k;n / a;$column"
        refuses --decimal splitred sum t.csv
    done
    put 'a;b / 1,5;2 / 2.5;3'
    gives 'a\t4\nb\t5' splitred sum t.csv
    put 'a;b;c / 1.250;1.250;0.125 / 850;2.5;1.125'
    notes 851.25 "line 2: '1.250' and the rest" splitred sum t.csv:a
    gives 2100 splitred sum --decimal , t.csv:a
    gives 851.25 splitred sum --decimal . t.csv:a
    gives 'b\t3.75\nc\t1.25' splitred sum --select '[bc]' t.csv
    put '1.250;2.5 / 3.500;3.5'
    notes 10.75 --decimal splitred sum t.csv
    put 'k;v;w / 1.200;1;1.200,5 / 8,5;2;3'
    gives '1.200\t1\n8,5\t2' splitred sum --group :k --select v t.csv
    { echo 'k;n' && yes 'a;1.200' | head -n 100000 && echo 'b;8,5'; } >t.csv
    refuses "line 2: '1.200' could have a thousands separator" splitred sum -j 3 t.csv
}

@test "commas between tabs are decimal unless all are in threes" {
    put 'a\tb / 1,500\t2,25 / 3,250\t4,75'
    gives 'a\t4.75\nb\t7' splitred sum t.csv
    refuses "line 2: the comma in '1,500'" splitred sum t.csv:a
    gives 4750 splitred sum --decimal . t.csv:a
    gives 4.75 splitred sum --decimal , t.csv:a
    { yes $'1,500\t2' | head -n 100000; } >t.csv
    refuses --decimal splitred sum t.csv
    printf '1,5\t2\n' >>t.csv
    gives 350003.5 splitred sum t.csv
}

@test "--missing takes words for text, and no list beside decimal commas" {
    put 'a\tb / \\N\t4 / 2\t\\N / 3\t. / 4\t-999'
    gives 'a\t9\t1\nb\t4\t3' splitred sum,nans --missing '\N,.,-999' t.csv
    put 'none 1 / 2 3'
    gives 6 splitred sum --missing none t.csv
    notes 2 'is no number' splitred sum --missing 'none,1;2' t.csv:1
    put 'a;b / 1,5;-999'
    refuses 'could be a list or one number' splitred sum --missing=-999,9 t.csv
    gives 'a\t1.5\nb\t0' splitred sum --missing=-999 t.csv
}

@test "what C libraries print for NaN and infinity is read" {
    put '-nan(ind) / nan(snan) / NAN(IND) / 1.#QNAN / -1.#IND00 / 1.#QNAN0e+000 / 1.#INF / -1.#INF00 / 2'
    gives '6\t2\t-inf\tinf' splitred nans,infs,min,max --skip-nan t.csv
    put '1,#INF;2,5'
    gives inf splitred sum t.csv
    put '1 / 1.#INFO'
    refuses 'line 2' splitred sum t.csv
}

@test "byte-order marks and a last Ctrl-Z are ignored" {
    printf '\xef\xbb\xbf1,2\r\n\xef\xbb\xbf# c\n\xef\xbb\xbf3,4\r\n\x1a' >t.csv
    gives 10 splitred sum t.csv
    printf 'k,v\na,1\n\xef\xbb\xbfa,2\x1a' >t.csv
    gives 'a\t3' splitred sum --group :k <(cat t.csv)
}

@test "a wide table is refused before it passes --memory" {
    { seq -s , -f c%g 100000 && seq -s , 100000; } >t.csv
    refuses --memory splitred sum --total --memory 17M t.csv
    gives 5000050000 splitred sum --total --memory 400M t.csv
}

@test "keys of every length are told apart, however many" {
    py '
keys = ["".join("ab"[i == at] for i in range(n)) for n in range(1, 40) for at in range(-1, n)] + [f"k{i}" for i in range(20000)]
rows = [f"\"{k}\",1,{i}" if (i + turn) % 3 else f"{k}, 1 ,{i}" for turn in range(4) for i, k in enumerate(keys)]
open("t.csv", "w").write("k,u,v\n" + "\n".join(rows))
open("want", "w").write("".join(sorted(f"{k}\t{4 * i}\n" for i, k in enumerate(keys))))'
    splitred sum --group :k --select v -j 1 t.csv | cmp want -
    splitred sum --group :k --select v -j 3 < <(cat t.csv) | cmp want -
}
