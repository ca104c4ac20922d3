#!/usr/bin/env bats
# Times: their parts as keys, dates in conditions, and their spellings in text.

load helpers
load grid
load zarr

# steps FILE TIMES UNITS [CALENDAR]: v is 1, 2, 4 and so on.
steps() {
    grid "$1" "time=('time', $2, {'units': '$3', 'calendar': '${4-standard}'}), v=('time', 2.0 ** np.arange(len($2)))"
}

@test "every part of random times is that of Python's datetime" {
    py "
import datetime as dt
ticks = np.random.default_rng(1).integers(-2**42, 2**43, 3000) // 500 * 500
times = [dt.datetime(1970, 1, 1) + dt.timedelta(seconds=round(int(tick) / 1000)) for tick in ticks]
np.savez('x.npz', when=ticks.astype('M8[ms]'), v=np.ones(len(ticks), 'i1'))
open('x.csv', 'w').write('when,v\n' + ''.join(f'{time},1\n' for time in ticks.astype('M8[ms]')))
parts = dict(year='%Y', month='%-m', day='%-d', hour='%-H', dayofyear='%-j', weekday='%u', yearmonth='%Y-%m', date='%F')
for part, pattern in parts.items():
    keys, counts = np.unique([int(key) if key.isdigit() else key for key in (t.strftime(pattern) for t in times)], return_counts=True)
    open(part, 'w').write(''.join(f'{key}\t{count}\n' for key, count in zip(keys, counts)))"
    for part in year month day hour dayofyear weekday yearmonth date; do
        gives "$(<$part)" splitred sum x.npz:v --group ":when.$part"
        gives "$(<$part)" env TZ=Asia/Tokyo splitred sum x.csv:v --group ":when.$part" --chunk 4K
    done
}

@test "each calendar has its own days" {
    local calendar want
    while read -r calendar want; do
        steps x.nc '[58, 59, 365]' 'days since 1900-01-01' "$calendar"
        gives "$want" bash -c "splitred sum x.nc --group :time.date | cut -f1 | xargs"
    done <<END
standard 1900-02-28 1900-03-01 1901-01-01
julian 1900-02-28 1900-02-29 1900-12-31
noleap 1900-02-28 1900-03-01 1901-01-01
all_leap 1900-02-28 1900-02-29 1900-12-31
360_day 1900-02-29 1900-02-30 1901-01-06
END
    gives '2' splitred sum x.nc --where ':time==1900-02-30'
    refuses "its calendar '360_day' has no weekdays" splitred sum x.nc --group :time.weekday
    steps x.nc '[-1, 0]' 'days since 1582-10-15'
    gives '1582-10-04\t4\t1\n1582-10-15\t5\t2' splitred sum x.nc --group :time.date,:time.weekday
    refuses "its calendar has no date '1582-10-10'" splitred sum x.nc --where ':time<1582-10-10'
}

@test "times that give no dates are refused with the cause" {
    steps x.nc '[0, 1]' 'months since 2000-01-01'
    refuses 'months and years have no one length' splitred sum x.nc --group :time.year
    refuses 'months and years have no one length' splitred sum x.nc --keep time --coords
    steps x.nc '[0, 1]' 'days since 2000-01-01' lunar
    refuses "its calendar 'lunar'" splitred sum x.nc --where ':time>2000'
    steps x.nc '[0, np.nan]' 'days since 2000-01-01'
    refuses 'x.nc:time: index 1' splitred sum x.nc --group :time.year
    refuses 'it is no time' splitred sum x.nc:v --group :v.year
    refuses 'the parts of a time are' splitred sum x.nc --group :time.week
}

@test "seasons sort by time, alone, among other keys and in streaks" {
    steps x.nc '[0, 100, 200, 300, 350, 380]' 'days since 2000-01-01'
    gives 'DJF\t49\nMAM\t2\nJJA\t4\nSON\t8' splitred sum x.nc --group :time.season
    gives 'DJF\t16\nMAM\t2\nJJA\t4\nSON\t8' splitred median x.nc --group :time.season
    gives 'DJF\t1\nMAM\t2\nJJA\t4\nSON\t8\nDJF\t48' splitred sum x.nc --keys :time.season
    gives '{"key":[2000,"MAM"],"sum":2}\n{"key":[2000,"JJA"],"sum":4}' \
        splitred sum x.nc --group :time.year,:time.season --where ':time.season>DJF' --where ':time.month<9' --to json
    splitred sum x.nc --group :time.season -o y.npz
    py "assert list(np.load('y.npz')['key']) == ['DJF', 'MAM', 'JJA', 'SON']"
    refuses "'summer' is no season" splitred sum x.nc --where ':time.season==summer'
}

@test "a short date stands for its period, and only four digits are a year" {
    steps x.nc '[59.5, 60, 90.999, 91, 2000]' 'days since 2000-01-01'
    local test want
    while read -r test want; do
        gives "$want" splitred sum x.nc --where ":time$test"
    done <<END
<2000-03 1
<=2000-03 7
==2000-03 6
!=2000-03 25
>2000-03 24
>=2000-02-29T12:00:01 30
==2000 15
==2000.0 16
>=91 24
END
    refuses 'may have no fraction' splitred sum x.nc --where ':time>2000-03-01T00:00:00.5'
    refuses 'a date is written as' splitred sum x.nc --where ':time>01/03/2000'
}

@test "text is read in UTC, from pipes and from files of its own" {
    printf '%s\n' d,v 2020-03-31T23:30-02:00,1 '2020/03/31 10:00,2' 2021-01-01T00:00:00+0100,4 >x.csv
    gives '2020-03\t2\n2020-04\t1\n2020-12\t4' bash -c 'splitred sum --select v --group :d.yearmonth <x.csv'
    gives '7' bash -c 'cat x.csv | splitred sum --select v --where ":d<2021"'
    cut -d, -f1 x.csv | tail -3 >dates.txt
    gives '3\t2\n4\t1\n12\t4' splitred sum x.csv:v --group dates.txt.month
    gives '3\t31\t2\n4\t1\t1\n12\t31\t4' splitred sum x.csv:v --group x.csv:d.month,dates.txt.day
    gives '3\t1\n4\t1\n12\t1' splitred count x.csv --group :d.month --exclude v
}

@test "other spellings need a format, and a field that does not fit it is refused" {
    printf '%s\n' d,v '3 Jan 2020 11:59:59.7 PM,1' '29 feb 2020 01:00:00.0 AM,2' >x.csv
    refuses "line 2: '3 Jan 2020" splitred sum x.csv:v --group :d.day
    gives '4\t1\n29\t2' splitred sum x.csv:v --group :d.day --date-format '%d %b %Y %I:%M:%S.%f %p'
    printf '%s\n' d,v 01/02/2020,1 31/02/2020,2 >x.csv
    refuses "line 3: '31/02/2020'" splitred sum x.csv:v --group :d.day --date-format %d/%m/%Y
    refuses '--date-format' splitred sum x.csv:v --where ':d==2020-02'
    refuses 'gives no year' splitred sum x.csv:v --group :d.day --date-format %d/%m
    refuses "'%s' is not supported" splitred sum x.csv:v --group :d.day --date-format %s
    printf '%s\n' d,year,v 20191231,2019,1 20200101,2020,2 >x.csv
    gives '2' splitred sum x.csv:v --where ':d>=2020' --where ':year>=2019' --date-format %Y%m%d
}

@test "codes that look like dates stay text, and a column with the whole name wins" {
    printf '%s\n' season,season.year,v 2011-12,7,1 2012-13,7,2 >x.csv
    gives '1' splitred sum x.csv:v --where ':season==2011-12'
    gives '7\t3' splitred sum x.csv:v --group :season.year
}

@test "NaT leaves its element out, and Zarr's dates are a coordinate" {
    py "np.savez('x.npz', t=np.array(['2020-01-01', 'NaT', '2020-01-03'], 'M8[D]'), v=[1, 2, 5])"
    gives '2020\t6' splitred sum x.npz --group :t.year
    gives '2' splitred slope x.npz:v --with :t
    zarr g time time "np.array(['2020-01-01', '2020-02-01'], 'M8[s]')"
    zarr g v time '[1, 2]'
    gives '2020-02-01T00:00:00\t2' splitred sum g --sel time=2020-02 --keep time --coords
}

@test "joined files and merged states count each file from its own day" {
    steps a.nc '[0, 40]' 'days since 2000-01-01' noleap
    steps b.nc '[24, 960]' 'hours since 2001-01-01' noleap
    gives 'DJF\t6' splitred sum a.nc b.nc --concat --group :time.season
    gives '5' splitred sum a.nc b.nc --concat --where ':time>=2000-02'
    for name in a b; do
        splitred sum $name.nc --group :time.yearmonth --partial -o $name.state
    done
    gives '2000-01\t1\n2000-02\t2\n2001-01\t1\n2001-02\t2' splitred merge a.state b.state
    splitred sum b.nc --group :time.date --partial -o b.state
    refuses '--group or the type of its keys' splitred merge a.state b.state
}

@test "a --date-format that would misread every date is refused" {
    printf 'd,v\n03/01/2020 1:05 PM,1\n' >t.csv
    gives '13\t1' splitred sum t.csv:v --group :d.hour --date-format '%m/%d/%Y %I:%M %p'
    refuses 'write %I with %p' splitred sum t.csv:v --group :d.hour --date-format '%m/%d/%Y %H:%M %p'
    refuses 'write %I with %p' splitred sum t.csv:v --group :d.hour --date-format '%m/%d/%Y %I:%M PM'
    refuses 'a second time' splitred sum t.csv:v --group :d.month --date-format '%m/%d/%Y %I:%m %p'
    refuses 'skips a unit' splitred sum t.csv:v --group :d.month --date-format %M/%d/%Y
}

@test "a number that is meant as a date, and the weekday 0, are refused" {
    grid t.nc "time=('time', [0, 20000102], {'units': 'seconds since 2000-01-01'}), v=('time', [1, 2])"
    refuses 'write 2000-01-02' splitred sum t.nc --where ':time<=20000102'
    refuses 'write 2000-01-02' splitred sum t.nc --sel time=:20000102
    gives 3 splitred sum t.nc --where ':time<=20000102.0'
    gives 1 splitred sum t.nc --sel time=:20000000
    refuses Monday splitred sum t.nc --where :time.weekday==0
    refuses --where splitred sum t.nc --sel time.month=1
    py "np.savez('t.npz', t=np.array(['2020-01-01'], 'M8[us]'), v=[1])"
    refuses 'no date' splitred sum t.npz:v --where ':t>1600000000'
}
