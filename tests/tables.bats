#!/usr/bin/env bats
# Text with columns: headers, titles, quotes, keys and text operands.
# shellcheck disable=SC2154 # Bats sets stderr
load helpers

# put TEXT: writes t.csv, with backslash escapes expanded.
put() {
    printf '%b' "$1" >t.csv
}

# notes WANT TEXT COMMAND...: the command prints WANT, with a notice that holds TEXT.
notes() {
    run -0 --separate-stderr "${@:3}"
    [[ $output == "$(printf '%b' "$1")" && $stderr == *"$2"* ]]
}

@test "one table, saved in many ways, gives one result" {
    for file in "$TESTDATA"/text/harvest*; do
        gives 'east\t2\t1503.5\nnorth, upper\t1\t-0.25' \
            splitred count,sum -q --skip-nan --group :plot --select 'yield (kg)' "$file"
    done
}

@test "wide encodings are read across buffers, and damage in them is refused" {
    for encoding in utf-16-le utf-16-be utf-32-le; do
        py "open('t.csv', 'wb').write(('\ufeffk\tv\r\n' + '\U0001d11e\t12\r\n' * 20000).encode('$encoding'))"
        gives '\xf0\x9d\x84\x9e\t240000' splitred sum --group :k < <(cat t.csv)
    done
    truncate -s -1 t.csv
    refuses 'damaged or cut short' splitred sum t.csv
}

@test "columns go by their header, or by number" {
    put 'a,b\n1,2\n3,4\n'
    gives 'a\t4\nb\t6' splitred sum t.csv
    gives 6 splitred sum t.csv:b
    put '1,2\n3,4\n'
    gives 6 splitred sum t.csv:2
    gives 4 splitred sum --select 1 t.csv
    gives '1\t3\n2\t4' splitred sum --header-in t.csv
    put 'x 1 2\ny 3 4\n'
    notes '2\t4\n3\t6' 't.csv' splitred sum t.csv
}

@test "a header with no rows is one if it has the names that were asked for" {
    put 'k,v\n'
    gives 0 splitred count --select v t.csv
    gives '' splitred sum --group :k t.csv
}

@test "empty and repeated names are made distinct, and margins are no columns" {
    put ',a,a\n1,2,3\n'
    notes '1\t1\na\t2\na.3\t3' "goes by 'a.3'" splitred sum t.csv
    for text in ',a,b,\n,1,2,\n' 'a,b\n1,2,\n' 'a,b,,\n1,2\n'; do
        put "$text"
        gives 'a\t1\nb\t2' splitred sum t.csv
    done
}

@test "titles and a header of one column give a notice" {
    for text in 'Survey, 2024, May\n\na,b\n1,2\n' 'Survey,\n,\na,b\n1,2\n' 'My own survey\nMay\na b\n1 2\n'; do
        put "$text"
        notes 'a\t1\nb\t2' 'as a title' splitred sum t.csv
    done
    put 'My survey\n""\nmass\n1\n2\n'
    notes 3 'as a title' splitred sum t.csv
    put 'My survey,\n,\nx,1\n'
    refuses 'could be a title or data; pass --skip-lines 1' splitred count t.csv
    gives 1 splitred count -q --skip-lines 1 t.csv
    put 'Body mass, kg\n1\n2\n'
    notes 3 "'Body mass, kg' is taken as the header" splitred sum t.csv
    gives 3 splitred sum --header-in t.csv
    refuses 'line 1' splitred sum --no-header-in t.csv
}

@test "no data row is taken as a title or a header" {
    put 'a,1,2\nb,3\nc,4\n'
    refuses 'line 1: this has 3 fields' splitred sum t.csv
    put 'mass\n1,234\n2,345\n'
    refuses 'line 1: this has 1 field' splitred sum t.csv
    refuses 'line 1: this has 1 field' splitred sum --header-in t.csv
    put 'x,5\n1,6\ny,7\n'
    refuses '--header-in or --no-header-in' splitred sum --group :1 t.csv
    gives '1\t6\nx\t5\ny\t7' splitred sum --group :1 --no-header-in t.csv
    put 'x,\ny,6\n1,7\n'
    gives '1\t0\nx\t1\ny\t0' splitred nans --group :1 t.csv
}

@test "prose above one column is refused with the lines to skip, and no notice" {
    put 'A long story\nData:\n2 sets\n\n---\n1\n2\n'
    refuses 'pass --skip-lines 5' splitred sum t.csv
    put 'Title\na,b\n1,2\n3,x\n'
    refuses 'line 4' splitred sum t.csv
}

@test "numbers are not picked out of text fields" {
    put 'name,address\nAda,5 Main St\nBo,Flat 7 north\n'
    refuses 'no array of numbers' splitred sum -q t.csv
    put 'name;marks\nAda;see 1,2\nBo;see 3,4\n'
    refuses 'no array of numbers' splitred sum -q t.csv
    put 'site,Delta 15 N\n'
    refuses 'no array of numbers' splitred sum -q t.csv
}

@test "what stands in for a value makes no header" {
    for word in - '?' None '#REF!' １２; do
        put "$word,1\n2,3\n"
        refuses "line 1: '$word' is not a number" splitred sum t.csv
    done
    put '[1, 2, 3]\n'
    refuses 'line 1: lists in brackets' splitred sum --from text t.csv
}

@test "a first row of numbers that may name the columns is refused" {
    for text in 'site,2020,2021\nx,1,2\n' '1990 2005\n1 2\n' 'item;2024;2023\nx;1;2\n' 'id\t400\t450\nx\t0.5\t1e-3\n' \
        '1;2\n0,5;1,5\n' '0\n0.5\n' '0,1,2\n5,6,7\n' ',0\nx,5\n' 'Exports,,\nsite,2020,2021\nx,1,2\n'; do
        put "$text"
        refuses 'pass --header-in if they do, or --no-header-in' splitred count t.csv
        [[ $(splitred count -q --header-in --no-name t.csv | sort -u) == 1 ]]
    done
    put '2020,2021\n1,2\n'
    gives '2020\t1\n2021\t2' splitred sum --header-in t.csv
    gives 4044 splitred sum --no-header-in t.csv
    printf '0,1,2\n5,6,7\n' | gzip >T.CSV.gz
    refuses --header-in splitred sum T.CSV.gz
    gives 21 splitred sum <T.CSV.gz
}

@test "a year, or rising numbers, after what looks like a heading are refused" {
    for text in 'country,2019\nFrance,67\nSpain,47\n' 'month,1,2,3\nrain,50,60,70\n' 'land,2019\nFrance,67\nSpain,47\n' \
        'x,1,2,3,4\ny,5,2,7,1\nz,8,9,3,3\n' 'x,2019\na,1\nb,2\nc,3\nd,4\ne,5\n'; do
        put "$text"
        refuses 'pass --header-in if they do, or --no-header-in' splitred count t.csv
    done
    for text in 'rent,1800\nfood,300\n' 'year,2019\nmonth,3\n' 'a,1,2,3\nb,7,5,6\n' 'id,5\nx,7\n' 'site,2019\nx,2020\n'; do
        put "$text"
        gives 2 splitred count t.csv:2
    done
}

@test "a first row of numbers that is like the others is data" {
    for text in '1900,1950\n1910,1980\n' '0,1\n0,2\n' '1,2\n0.5,3\n' '2,1\n0.5,1.5\n' '0\n1\n2\n3\n' '2019,2020,2021,2022\n'; do
        put "$text"
        gives 4 splitred count t.csv
    done
    put '0,1,2\n3,4,5\n'
    gives 15 splitred sum t.csv
}

@test "a column of numbers and words is an error, unless it is the key or not selected" {
    put 'k,v,w\n1,2,3\nx,4,5\n'
    refuses "line 3: column 'k': 'x' is not a number" splitred sum t.csv
    gives 6 splitred sum --select v t.csv
    gives '1\t2\nx\t4' splitred sum --group :k --select v t.csv
    put 't,v\ns,kg\n1,2\n'
    refuses "line 2: column 't'" splitred sum t.csv
}

@test "dates and words are text, and a column with no number is too unless it is picked" {
    put 'day,note,none,v\n2024-01-05 10:00,NA,,1\n2024-01-06 10:00,fine,NA,2\n'
    notes 3 none splitred sum t.csv
    gives 2 splitred nans t.csv:none
}

@test "a column whose first values are empty keeps its later ones" {
    { echo k,v && yes a, | head -n 40000 && echo a,5; } >t.csv
    gives 'a\t5\t40000' splitred sum,nans --skip-nan --group :k t.csv
}

@test "numbers with thousands marked are refused, not passed over" {
    put 'a,b\n"1,234",1\n"2,345",2\n'
    refuses "line 2: column 'a': '1,234' has a thousands separator" splitred sum t.csv
    put 'a,b,c\n1,2,x\n1,234,5,\n'
    refuses 'line 3: this row has 4 fields, not 3' splitred sum t.csv
}

@test "a line that could be a comment or a row is refused" {
    put 'k,v\na,1\n#tag,5\n'
    refuses 'line 3: this could be a comment' splitred sum --group :k t.csv
    put '#tag,5\na,1\n'
    refuses 'line 1: this could be a comment' splitred sum t.csv
    put '#k,v\na,1\n# a remark\n"#tag",5\n'
    gives '#tag\t5\na\t1' splitred sum --group :1 t.csv
    put 'v,w\n1,1\n#2,5\n'
    refuses --no-comments splitred sum t.csv:w
}

@test "quotes hold separators, quotes and line ends" {
    put 'k,v\n"a,""b""\nc",1\n5" nail,2\n"x" y,3\n'
    gives '"x" y\t3\n5" nail\t2\na,"b"\\nc\t1' splitred sum --group :k t.csv
    echo 'z,oops' >>t.csv
    refuses 'line 6' splitred sum t.csv
    put 'k,v\na,1\n"b,2\nc,3\n'
    refuses 'line 3: a quote in this row is never closed' splitred sum t.csv
    put 'k,v\na,1\n"b,2\n"c",3\n'
    refuses 'line 3: a quote opens here' splitred sum t.csv
}

@test "quoted lines that look like rows do not fool the threads" {
    py '
with open("t.csv", "w", newline="") as f:
    f.write("k,note,v\r\n")
    for i in range(20000):
        f.write("%d,\"%s\",%d\r\n" % (i % 2, "1,x,7\r\n" * (100000 if i == 9000 else i % 13), i))'
    for threads in 1 2 5; do
        gives '0\t99990000\n1\t100000000' splitred sum --group :k --select v -j $threads t.csv
    done
    echo 1,x,oops >>t.csv
    refuses "line $(wc -l <t.csv):" splitred sum --select v -j 3 t.csv
}

@test "quoted fields with line ends do not mislead the search for the separator" {
    for separator in ',' ';' '\t'; do
        for list in '[1 2 3\n 4 5 6\n 7 8 9]' '[1, 2,\n 3, 4,\n 5, 6]' '1;2\n3;4\n5;6'; do
            put "id${separator}n${separator}list\n1${separator}2${separator}\"$list\"\n2${separator}4${separator}\"$list\"\n"
            gives 6 splitred sum t.csv:n
        done
    done
    py 'open("t.csv", "w").write("id,list,n\n" + ("1,\"[" + "0.5 0.25 1.5\n " * 9000 + "]\",2\n") * 5)'
    gives 'id\t5\nn\t10' splitred sum -q t.csv
}

@test "a wide table needs few open files" {
    { seq -s , -f c%g 3000 && yes "$(seq -s , 3000)" | head -n 100; } >t.csv
    gives 450150000 bash -c 'ulimit -n 64 && splitred sum --total t.csv'
}

@test "--dtype and --shape apply to each column" {
    put 'k,v\nx,9007199254740993\n,2\n'
    gives 9007199254740995 splitred sum -q --dtype i64 t.csv
    put 'v\n1\n2\n3\n4\n'
    gives '3\n7' splitred sum -q --shape 2,2 --axis 1 t.csv
}

@test "text keys stay text" {
    seq 4 >x.txt
    put '01\n1\n1\n1.0\n'
    gives '01\t1\n1\t5\n1.0\t4' splitred sum --keys t.csv x.txt
    put 'New York\nNA\nNew York\nArea 51, west\n'
    gives 'Area 51, west\t4\nNA\t2\nNew York\t4' splitred sum --group t.csv x.txt
    put 'site,kind\na,x\nb,x\na,y\nb,y\n'
    gives 'x\t3\ny\t7' splitred sum --group t.csv:kind x.txt
}

@test "text offsets and indices are integers, and --with is floats" {
    seq 4 >x.txt
    for text in '0\n1\n4\n' '0 1 4\n' '0,1,4'; do
        put "$text"
        gives '1\n9' splitred sum --offsets t.csv x.txt
    done
    put '0\n1.5\n4\n'
    refuses "line 2: '1.5' is not a whole number" splitred sum --offsets t.csv x.txt
    put 'v,i\n0.5,3\n2,0\n'
    gives 4 splitred dot t.csv:v --gather :i --with x.txt
    gives 1.5 splitred dot t.csv:i --with :v
}

@test "one column is reduced as it is parsed, with no temporary file" {
    py 'open("t.csv", "w").write("k,note,v\n" + "".join(f"k{i % 3},x,{i}\n" for i in range(400000)))'
    want='k0\t26666733333\nk1\t26666466667\nk2\t26666600000'
    gives "$want" env TMPDIR=/nonexistent splitred sum -q --group :k t.csv
    gives "$want" env TMPDIR=/nonexistent splitred sum -q --group :k < <(gzip -1 <t.csv)
    gives "$want" splitred sum -q --group :k --memory 8M --chunk 3M t.csv # the values run too far ahead of the keys
    echo 'Total,x,0' >>t.csv
    refuses 'line 400002 looks like a row of totals' env TMPDIR=/nonexistent splitred sum t.csv:v
    echo 'k0,5,0' >>t.csv
    refuses "line 2: column 'note'" splitred sum -q --group :k t.csv
}

@test "a name in another letter case picks its column, if only one has it" {
    put 'Plot,Yield,\xc3\x96l,ph,PH\na,1,2,7,70\nb,2,4,8,80\na,4,8,6,60\n'
    gives 'a\t5\nb\t2' splitred sum t.csv:yield --group :plot
    gives 'Yield\t5\n\xc3\x96l\t10' splitred sum t.csv --select YIELD --select $'\xc3\xb6L' --where ':PLOT==a'
    gives 'ph\t21\nPH\t210' splitred sum t.csv --exclude plot --exclude yield --exclude 3
    refuses "there is no array 'Ph'" splitred sum t.csv:Ph
    printf 'yield\tn\n8\t1\n' >u.tsv
    gives 15 splitred sum t.csv u.tsv --select yield --total
}
