#!/usr/bin/env bats
# Rows of totals in a table of text.
load helpers

# put TEXT: writes t.csv, with " / " for a line end.
put() {
    printf '%s\n' "${1// \/ /$'\n'}" >t.csv
}

# has_totals LINE WANT ARGUMENT...: the command is refused for that line, and gives WANT once such rows are dropped.
has_totals() {
    refuses "line $1 looks like a row of totals; pass --totals drop" splitred "${@:3}"
    gives "$2" splitred "${@:3}" --totals drop
}

@test "a subtotal, and a last row that calls itself the total, are refused whatever they hold" {
    for row in Total,,1 'Total (2 items),,1' 'Subtotal East,,1' '"GRAND TOTAL",,1' ' total: ,x,1' ,Total,1 NA,Total,1 2020,Subtotal,1; do
        put "year,item,n / 2020,a,30 / 2021,b,40 / $row / ,,"
        has_totals 4 70 sum t.csv:n
        gives 71 splitred sum t.csv:n --totals keep
    done
    put 'item,n / a,3 / Total,'
    has_totals 3 1 count t.csv:n
    put 'word / sum / total'
    gives 'sum\t1\ntotal\t1' splitred counts t.csv:word --header-in
    put 'item,n / a,3 / Sub-total,99 / b,4'
    has_totals 3 7 sum t.csv:n
    refuses '--totals takes drop or keep' splitred sum t.csv --totals no
}

@test "other labels count on a first or last row that is the others' sum in some column" {
    put 'k,n,share / a,3,33.3 / b,4,33.3 / c,9,33.3 / All,5,100.0'
    has_totals 5 16 sum t.csv:n
    put 'k;n / Gesamt;1.200,5 / a;1.000 / b;200,5'
    has_totals 2 1200.5 sum t.csv:n
    put 'k,n / a,-3 / b,3 / Sum,0'
    has_totals 4 2 count t.csv:n
    put 'k,n / a,1 / b,2 / Sum,3 / c,4 / Sum,4 / All,7'
    has_totals 7 7 sum t.csv:n
    for rows in 'a,1,0 / b,1,0 / all,1,0' 'Total,2,0 / a,30,0 / b,40,0' 'a,3,0 / all,3,0 / b,4,0' 'a,3,0 / b,4,0 / Allen,7,0'; do
        put "k,n,m / $rows"
        gives 3 splitred count t.csv:n
    done
    put 'name,note,n / a,x,3 / b,total,4'
    gives 7 splitred sum t.csv:n
}

@test "notes and averages below a total do not hide it" {
    put 'k,n / a,3 / b,4 / Total,7 / Mean,3.5'
    refuses 'line 4 looks like' splitred sum t.csv:n
    put 'k,n / a,3 / b,4 / Summe,7 / Source: ours,'
    has_totals 4 7 sum t.csv:n --skip-nan
}

@test "a row near the end that is the mean or the sum that its label suggests is refused, and never dropped" {
    for rows in 'Mean,3.5' 'AVERAGE:,4' 'Mean (n=2),3.50 / Std,0.5' 'Total,7 / Avg,3.5'; do
        put "k,n / a,3 / c, / b,4 / $rows"
        refuses 'looks like the mean of the rows above it; remove it' splitred sum t.csv --totals drop
    done
    put 'k,n / a,3 / b,4 / Total sales,7'
    refuses 'line 4 looks like the sum of the rows above it' splitred sum t.csv
    gives 7 splitred sum t.csv:n --totals keep --where ':k!=Total sales'
    for rows in 'Good,3 / Poor,4 / Average,9' 'Average,8 / Poor,4 / x,0 / Average,4' 'Heat,3 / Up,4 / Total Recall,9'; do
        put "k,n / $rows"
        gives 16 splitred sum t.csv:n
        gives 16 splitred sum t.csv:n --totals drop
    done
}

@test "a label in a column of numbers is dropped with its row" {
    put 'id,n / 9007199254740993,3 / 2,4 / Total,7'
    has_totals 4 'id\t9007199254740995\nn\t7' sum t.csv
    refuses "'Total' is not a number" splitred sum t.csv --totals keep
    put '1,3 / 2,4 / Total,7'
    has_totals 3 '3\n7' sum t.csv --axis 0
    put 'Total,Sum / 1,2'
    gives 'Total\t1\nSum\t2' splitred sum t.csv --totals drop
}

@test "totals are found far down, in a file or a pipe, on any number of threads" {
    py 'open("rows", "w").write("".join(f"\"k\n{i % 7}\",{i % 10},1.5\n" for i in range(150000)))'
    for threads in 1 3; do
        { echo k,n,m && cat rows && echo All,675000,1.5; } >t.csv
        has_totals 300002 675000 sum -j $threads t.csv:n
        has_totals 300002 1.5 mean -j $threads t.csv:m
        refuses 'line 300002 looks like' splitred sum -j $threads -:n < <(cat t.csv)
        gives 675009 splitred sum -j $threads -:n < <(echo k,n,m && cat rows && echo All,9,1.5)
        refuses 'line 2 looks like' splitred sum -j $threads -:n < <(echo k,n,m && echo All,675000,1.5 && cat rows)
        { echo k,n,m && cat rows && echo subtotal,1,1 && cat rows; } >t.csv
        has_totals 300002 1350000 sum -j $threads t.csv:n
    done
}
