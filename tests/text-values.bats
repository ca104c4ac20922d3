#!/usr/bin/env bats
# Fields that are more than plain numbers: amounts of money, long whole numbers and codes.
# shellcheck disable=SC2016 # the dollars are money
load helpers

# put TEXT: writes t.csv, with backslash escapes expanded and " / " for a line end.
put() {
    printf '%b\n' "${1// \/ /\\n}" >t.csv
}

@test "a currency sign may stand before or after a number, and its sign inside or outside" {
    for owed in '-$2.25' '$-2.25' '($2.25)' '$(2.25)' '$ (2.25)' '(2.25)' '(2.25 $)' '-2.25$' 2.25-; do
        put "k,n / a,\"\$1,010.50\" / b,$owed / c,3"
        gives 1011.25 splitred sum t.csv:n
    done
    for sign in € £ ¥ ₹ 'R$' '\x80'; do
        put "k;n / a;1.000,5 $sign / b;$sign 2 / c;-0,25\\xc2\\xa0$sign"
        gives 1002.25 splitred sum t.csv:n
    done
    put 'k,n / a,5 / b,(-5)'
    refuses "'(-5)' is not a number" splitred sum t.csv:n
}

@test "a column may have one currency, however far down another is" {
    put 'a,b / $1,€2 / $4,€8'
    gives 'a\t5\nb\t10' splitred sum t.csv
    yes '$1,€2' | head -n 100000 >>t.csv
    echo 'C$1,€2' >>t.csv
    refuses 'in another currency' splitred sum -j 3 t.csv
    gives 200012 splitred sum -j 3 t.csv:b
    put '$1;€2'
    refuses 'in another currency' splitred sum t.csv
}

@test "an amount is not cut at its comma" {
    for text in '$1,000.50 / $2,000.25' 'price / $3,000.00 / $0.75' '1.000,50 € / 2.000,25 €' 'Preis, netto / 3000,5 € / 0,25 €'; do
        put "$text"
        gives 3000.75 splitred sum -q t.csv
    done
    for text in 'a,$1,000.50 / b,$2,000.25' 'k,price / a,$1,000.50 / b,$2,000.25' 'a,12,50 € / b,3,25 €' 'a 7,5% / b 2,5%'; do
        put "$text"
        refuses 'seems to be part of an amount' splitred sum t.csv
    done
    put '7,5% / 2,5%'
    refuses 'no array of numbers' splitred sum -q t.csv
    put 'n,price / 12,50 € / 3,25 €'
    gives 'n\t15\nprice\t75' splitred sum t.csv
    put 'a,$4,12 / b,$5,3'
    gives '2\t9\n3\t15' splitred sum -q t.csv
}

@test "whole numbers that f64 would round are read as 64-bit integers" {
    put 'a,b,c / 9007199254740993,18446744073709551615,0.5 / -9223372036854775807,0,1'
    gives 'a\t-9223372036854775807\t9007199254740993\nb\t0\t18446744073709551615\nc\t0.5\t1' splitred min,max t.csv
    gives 1 splitred sum t.csv:c --where ':a<0'
    { yes 1 | head -n 20000 && echo 9007199254740993; } >t.csv
    gives 9007199254760993 splitred sum t.csv
    put '1,2, / 9007199254740993,4,'
    gives 9007199254741000 splitred sum -q t.csv
}

@test "beside other numbers they are refused, unless a dtype is given" {
    for other in 0.5 NA '-1 / 18446744073709551615'; do
        put "n / 9007199254740993 / $other"
        refuses "line 2: f64 cannot hold '9007199254740993'" splitred max t.csv
    done
    put '9007199254740993 / 0.5'
    gives 9007199254740992 splitred max --dtype f64 t.csv
    { yes 1,1 | head -n 100000 && echo 1,9007199254740993; } >t.csv
    refuses 'line 100001: f64 cannot hold' splitred max -j 3 t.csv
    refuses 'line 100001: f64 cannot hold' splitred max -j 3 t.csv:2
    gives 9007199254740993 splitred max --dtype i64 t.csv
    { echo 9007199254740993 && yes 1 | head -n 100000 && echo 0.5; } >t.csv
    refuses --dtype splitred max t.csv
}

@test "codes are counted as text" {
    put 'zip,kind,n / 0042,7,1.0 / 042,B2,1 / 042,7,2 / NA,7.0,2'
    gives '0042\t1\n042\t2\nNA\t1' splitred counts t.csv:zip
    gives '0042\t1\n042\t2' splitred counts t.csv:zip --skip-nan
    gives 'zip\t4\t3\nkind\t4\t3\nn\t4\t2' splitred count,distinct t.csv
    gives '1\t1' splitred count,distinct t.csv:zip --missing 042
    gives '1.0\t1\n2\t1' splitred distinct t.csv:zip --group :n --skip-nan --where ':kind!=B2'
    refuses 'cannot be counted together' splitred distinct t.csv --total
    put '007 / 07 / 007'
    gives '007\t2\n07\t1' splitred counts <t.csv
    gives '7\t3' splitred counts --dtype i32 t.csv
    put '89014103211118510720 / 89014103211118510721'
    gives 2 splitred distinct t.csv
}

@test "codes that must be numbers too are refused if two could be one number" {
    put '007 / 07'
    refuses "line 1: '007' looks like a code" splitred distinct,max t.csv
    refuses "line 1: column '1': '007' looks like a code" splitred distinct,max t.csv:1
    refuses 'looks like a code' splitred count t.csv --where ==07
    gives 1 splitred count t.csv:1 --where :1==07
    put '01 02 / 12 02'
    gives '3\t12' splitred distinct,max t.csv
}

@test "a condition compares codes as text, and plain numbers by value" {
    put 'zip,x,n / 0042,1.0,1 / 042,1,2 / 99,2,4 / ,2,8'
    gives 2 splitred sum t.csv:n --where :zip==042
    gives 5 splitred sum t.csv:n --where t.csv:zip!=042
    gives 1 splitred sum t.csv:n --where :zip!=042 --where ':zip<50'
    gives 3 splitred sum t.csv:n --where :x==01
    gives 'zip\t42\nx\t1\nn\t2' splitred sum t.csv --where :zip==042
    gives '042\t2' splitred sum t.csv:n --where :zip==042 --group :zip
    refuses "none is written '42'; write '0042'" splitred sum t.csv:n --where :zip==42
    refuses "none is written '42'; write '0042'" splitred sum t.csv:n --where :zip!=42 --group :x
    gives 3 splitred sum t.csv:n --where ':zip>=42' --where ':zip<=42'
    fails 0 "none is written '00042'" splitred sum t.csv:n --where :zip==00042
    fails 0 "none is written '2'" splitred sum t.csv:n --where :zip==2
    put 'month,n / 09,1'
    printf 'month,n\n10,2\n' >u.csv
    gives 'month\t10\nn\t2' splitred sum t.csv u.csv --concat --where :month==10
}

@test "codes past the first 64 KiB start a file again, and are refused in a pipe" {
    { echo a,b,n && yes 42,42,1 | head -n 100000 && echo 042,42,5 && yes 42,42,1 | head -n 100000 && echo 42,x,1; } >t.csv
    gives 'a\t2\nb\t2\nn\t2' splitred distinct -j 3 t.csv
    gives 5 splitred sum t.csv:n --where :a==042
    refuses "line 100002: column 'a': '042' makes this a column of codes" splitred sum -:n --where :a==042 < <(cat t.csv)
}
