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

@test "a comment that would be a sound row is refused" {
    for line in '#2,20' '# 2,20' '#A7,20' '#2,NA'; do
        put "a,b / 1,10 / $line / 3,30"
        refuses 'line 3: this could be a comment, or a row' splitred sum t.csv:b
        gives 40 splitred sum --comments t.csv:b
    done
    put '#0;5 / 1;10 / #2;20'
    refuses 'line 1: this could be a comment' splitred sum t.csv
    gives 11 splitred sum --comments t.csv
    gives 35 splitred sum --no-comments t.csv:2
    refuses contradict splitred sum --comments --no-comments t.csv
    put 'name,colour / a,red / #b,blue'
    refuses --no-comments splitred counts t.csv:colour
    { yes 1,1 | head -n 200000 && echo '#1,1'; } >t.csv
    refuses 'line 200001: this could be a comment' splitred sum -j 3 t.csv
}

@test "a comment with a row's fields but not its numbers gives one notice" {
    put 'a,b / 1,10 / # weighed, not counted / 2,20 / #x,y'
    notes 30 'line 3 looks like a row' splitred sum t.csv:b
    gives 30 splitred sum --comments t.csv:b
    put '#seed,42 / #a,b / 1,10 / 2,20'
    gives 33 splitred sum t.csv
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
    refuses --header-in splitred sum --skip-nan t.csv
    put '0,1 / 1.5,2'
    notes 4.5 --header-in splitred sum t.csv
    gives '0\t1.5\n1\t2' splitred sum --header-in t.csv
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

@test "the comma of thousands does not make row names" {
    put 'k,v / a,1,234.50 / b,2,500.25'
    refuses 'line 2: a comma in' splitred sum t.csv
    notes 734.75 'as row names' splitred sum t.csv:v --separator ,
    for rows in '"a",1,234.50 / "b",2,500.25' 'a,1,734.50 / b,2,0.25'; do
        put "k,v / $rows"
        notes 734.75 'as row names' splitred sum t.csv:v
    done
}

@test "tuples are refused as lists are, but debts in brackets are read" {
    put '(1, 2, 3) / (4, 5, 6)'
    refuses "tr -d '[]()'" splitred sum t.csv
    gives 21 splitred sum < <(tr -d '[]()' <t.csv)
    put '(1.5), (2) / 4, 8'
    gives 8.5 splitred sum t.csv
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
    put 'k,n / a,"1,200" / b,850'
    refuses '--decimal .' splitred sum t.csv
    gives 2050 splitred sum --decimal . t.csv:n
    put '1,5 2,5e1 / 3 4'
    gives '4.5\n29' splitred sum --axis 0 --decimal , t.csv
    put '1,234 / 2,345'
    refuses --decimal splitred sum t.csv
    gives 2.345 splitred max --decimal , t.csv
    gives 3579 splitred sum --decimal . t.csv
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

@test "a number that shows the decimal mark settles it for every column" {
    for shown in 0,5 0,125 1234,567 1.234,5 1,5e3 7,5% '3,20 €'; do
        put "n;other / 1.200;$shown / 850;$shown / 1,250;$shown"
        gives 2051.25 splitred sum t.csv:n
    done
    for shown in 0.5 0.125 1234.567 1,234.5 .5; do
        put "n\\tother / 1,200\\t$shown / 850\\t1 / 1.250\\t1"
        gives 2051.25 splitred sum t.csv:n
    done
    put 'n,m / "1,5",1.200 / "2.000,25",3'
    gives 'n\t2001.75\nm\t1203' splitred sum t.csv
    put 'n,m / "1,234,567",1 / "2,000",3'
    gives 1236567 splitred sum t.csv:n
    put 'k;n / a;2.000.000 / b;1.500'
    gives 2001500 splitred sum t.csv:n
    { yes '1.000;7' | head -n 6000 && echo '1;0,5'; } >t.csv
    gives 6042001.5 splitred sum t.csv
}

@test "no-break spaces, thin spaces and apostrophes group thousands, in threes" {
    for spacer in ' ' '\xc2\xa0' '\xe2\x80\x89' '\xe2\x80\xaf' '\xa0' "'" '\xe2\x80\x99'; do
        put "n;m / -1${spacer}234${spacer}567,500;1 / 2${spacer}000;1"
        gives -1232567.5 splitred sum t.csv:n
        put "n;m / 5;1 / 1${spacer}23;1"
        refuses 'line 3' splitred sum t.csv:n
    done
}

@test "versions, lists, addresses and words show no mark" {
    put 'n,ids / 1.125,"1,2" / 2.250,"1,2,3"'
    gives 3.375 splitred sum t.csv:n
    put 'n,id / 1.125,12.345.678 / 2.250,23.456.789'
    gives 3.375 splitred sum -q t.csv
    put 'n;host / 1,5;192.168.100.200 / 2;10.0.0.1'
    gives 3.5 splitred sum -q t.csv
    put 'n;note / 1.500;none / 950;some / 3;2.5'
    refuses --decimal splitred sum t.csv:n
}

@test "where both marks are shown, only a number that could be read either way is refused" {
    put 'a;b / 1,5;2,000.5 / 2.5;3.000,25'
    gives 'a\t4\nb\t5000.75' splitred sum t.csv
    for doubt in 1.200 1,200; do
        put "a;b;c / 1,5;2.5;$doubt"
        refuses "line 2: '$doubt' could have a thousands separator" splitred sum t.csv:c
        gives "$doubt\\t1.5" splitred sum t.csv:a --group :c
    done
}

@test "where no mark is shown, three digits after one are a fraction only as that separator has them" {
    for text in 'n\tm / 1.500\t1 / 950\t1' 'n;m / 1,500;1 / 950;1' 'n;m / 1.500;1 / 2.250;1' 'n\tm / 1,500\t1 / 2,250\t1'; do
        put "$text"
        refuses 'and no other number shows which; pass --decimal' splitred sum t.csv:n
        gives 2 splitred sum t.csv:m
    done
    for text in 'n\tm / 1.500\t1 / 2.250\t2' 'n;m / 1,500;1 / 2,250;2' 'n,m / 1.750,1 / 2,2' 'n m / 1.750 1 / 2 2'; do
        put "$text"
        gives 3.75 splitred sum t.csv:n
    done
}

@test "a row past the first 64 KiB may show the mark, but not another" {
    yes '1;2' | head -n 100000 >whole
    gives 300004.75 splitred sum -j 3 < <(cat whole && echo '1,5;3,250')
    refuses "line 100001: '3.250' could have" splitred sum -j 3 < <(cat whole && echo '1,5;3.250')
    refuses "line 100001: '3.250' could have" splitred sum -j 3 < <(cat whole && echo '1;3.250')
    refuses "line 100002: '2.5' does not fit the decimal comma" splitred sum < <(echo '1,5;1' && cat whole && echo '1;2.5')
    refuses "line 100002: '2,5' does not fit the decimal point" splitred sum < <(echo '1.5;1' && cat whole && echo '1;2,5')
}

@test "lines that are two whole numbers or one with a fraction are refused" {
    put '3,75 / 1.200,05 / 8'
    refuses "line 2: '1.200,05' could be one number or two" splitred sum t.csv
    put '3,75 / 20,00'
    refuses --decimal splitred sum t.csv
    gives 23.75 splitred sum --decimal , t.csv
    gives 98 splitred sum --separator , t.csv
    put '1.234,50 / 2.500,25'
    refuses 'could be one number or two' splitred sum t.csv
    gives 3734.75 splitred sum --decimal , t.csv
    put '1.250,7 / 2.500,25'
    gives 35.75 splitred sum t.csv
    put '2 / 4,5 / 6,5'
    refuses --decimal splitred sum t.csv
    put '2 / 4,5 / 6'
    gives 12.5 splitred sum t.csv
}

@test "lines that are several columns or one number with spaced thousands are refused" {
    for text in '1 000,50 / 2 000,25' '1 500,50 / 1 500,25'; do
        put "$text"
        refuses "if blanks group its thousands" splitred sum t.csv
        gives 3000.75 splitred sum --separator ';' t.csv
    done
    put '1 500,50 / 1 500,25'
    refuses "if blanks group its thousands" splitred sum --decimal , t.csv
    gives 1002.75 splitred sum --separator ' ' t.csv
    put 'Net amount / 1 234,50 / 2 000,25'
    refuses "line 2: '1 234,50' could be one number or several; pass --separator ';' --decimal , if" splitred sum t.csv
    gives 3234.75 splitred sum --separator ';' --decimal , --header-in t.csv
    # shellcheck disable=SC2016
    for text in '$1 234.50 / $25 765.50' '12 000 / 15 000' 'head count / 12 950 / 14 050'; do
        put "$text"
        refuses "pass --separator ';' --decimal . if blanks group its thousands" splitred sum t.csv
        gives 27000 splitred sum -q --separator ';' --decimal . t.csv
    done
    put '1\xc2\xa0500,50 / 1\xc2\xa0500,25'
    refuses 'could be one number or two' splitred sum t.csv
    gives 3000.75 splitred sum --decimal , t.csv
    for text in '1 500.50 / 1 500.25' '1 1000,50 / 1 0,25' '1 000.50 / 1000.25 1'; do
        put "$text"
        gives 1002.75 splitred sum t.csv
    done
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
