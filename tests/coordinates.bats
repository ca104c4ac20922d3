#!/usr/bin/env bats
# --sel, weights from the grid, --coords, keys with several axes, and the grid of NetCDF output.

load helpers
load grid
load zarr

# An ocean on a curvilinear grid, in steps of 30 days from the day DAY.
ocean() {
    grid "$1" "time=('time', [15, 45, 75], {'units': 'days since $2', 'calendar': '360_day', 'bounds': 'steps'}),
        steps=('time two', [[0, 30], [30, 60], [60, 90]]),
        lat=('y x', [[1, 2], [3, 4]], {**NORTH, 'bounds': 'corners'}), lon=('y x', [[5, 6], [7, 8]], EAST),
        corners=('y x four', np.arange(16.0).reshape(2, 2, 4)), cells=('y x', [[1, 1], [1, 5]]), depth=('', ${3-5}),
        crs=('', np.int32(1), {'grid_mapping_name': 'mercator', 'standard_parallel': np.float64([10, 20])}),
        sst=('time y x', np.arange(12.0).reshape(3, 2, 2), {'units': 'K', 'cell_methods': 'area: mean',
             'coordinates': 'lat lon depth', 'grid_mapping': 'crs', 'cell_measures': 'area: cells'})"
}

@test "random selections, images of labels and conditions are NumPy's" {
    local program=splitred
    [[ ! -x $BUILD/small/splitred ]] || program=$BUILD/small/splitred
    PYTHONPATH=$ROOT/tests/state SPLITRED_DEVICE=cpu "${PYTHON:-python3}" "$ROOT/tests/views/selected.py" "$program" 1 150
}

@test "diff takes --sel for both sides, whichever way their coordinates run" {
    grid a.nc "lat=('lat', [-10, 0, 10], NORTH), v=('lat', [1, 2, 3])"
    grid b.nc "lat=('lat', [10, 0, -10], NORTH), v=('lat', [3, 2, 5])"
    gives 'lat\t2\t0\t0\t0\t0\t0\nv\t2\t0\t0\t0\t0\t0' splitred diff a.nc b.nc --sel lat=0: --all
    run splitred diff a.nc:v b.nc:v --sel lat=:0
    [[ $status -eq 1 && $output == $'2\t1\t4\t0\t'* ]]
}

@test "a part of a time that lacks its colon is answered with it" {
    ocean a.nc 2000-01-01
    refuses '--group :time.month' splitred mean a.nc --group time.month
}

@test "--sel takes values in the coordinate's dtype, and longitudes modulo 360" {
    grid x.nc "lon=('lon', np.float32([0.1, 120, 359.9, 360]), EAST), v=('lon', [1, 2, 4, 8])"
    gives '13' splitred sum x.nc --sel lon=-0.1:0.1
    gives '13' splitred sum x.nc --sel lon=359.9..0.1
    gives '15' splitred sum x.nc --sel lon=-180:180
    gives '4' splitred sum x.nc --sel lon=-0.1
    gives '8' splitred sum x.nc --sel lon=360
    refuses 'it selects nothing' splitred sum x.nc --sel lon=130:140
    refuses 'it takes no step' splitred sum x.nc --sel lon=0:100:2
    refuses 'another entry for that axis' splitred sum x.nc --sel lon=0:130 --slice lon=1:
    refuses 'is neither NAME=VALUE' splitred sum x.nc --sel lon
}

@test "--sel takes strings and auxiliary coordinates, and says what else to use" {
    zarr g station station "['Oslo', 'a,b', 'Rome']"
    zarr g height station '[20, 900, 30]'
    zarr g v 'station hour' '[[1, 2], [4, 8], [16, 32]]' "coordinates='height'"
    gives '48' splitred sum g --sel station=Rome
    gives 'station,sum\n"Oslo",3\n"Rome",48' splitred sum g --sel height=:100 --keep station --coords --to csv --header
    refuses 'the lower end comes first' splitred sum g --sel height=100:0
    refuses 'the axis has no coordinate' splitred sum g --sel hour=0:1
    ocean x.nc 2000-01-01
    refuses 'test it with --where' splitred sum x.nc:sst --sel lat=0:2
}

@test "areas are exact where the sines are rational, and rounded once elsewhere" {
    grid x.nc "lat=('lat', [60, 0, -60], NORTH), lon=('lon', [350, 0, 30], EAST), v=('lat lon one', np.ones((3, 3, 1)))"
    gives '5 10 15 10 20 30 5 10 15' bash -c 'splitred sum x.nc --weights area --axis one | xargs'
    gives '40' splitred sum x.nc --weights area --sel lon=0
    grid x.nc "lat=('lat', [22], {**NORTH, 'bounds': 'a'}), a=('lat two', [[0, 45]]), v=('lat lon', [[1, 0]]),
        lon=('lon', [0, 90], {**EAST, 'bounds': 'b'}), b=('lon two', [[359.5, 0.5], [0.5, 359.5]])"
    gives "$(py 'print(np.sqrt(0.5))')" splitred sum x.nc --weights area
    grid x.nc "lat=('lat', [22], NORTH), lon=('lon', [0, 90], EAST), v=('lat lon', [[1, 0]])"
    refuses 'a lone value shows no size' splitred sum x.nc --weights area
    grid x.nc "lat=('lat', [0, 1], {'units': 'radians'}), lon=('lon', [0, 90], EAST), v=('lat lon', np.eye(2))"
    refuses 'needs an axis of latitudes' splitred sum x.nc --weights area
}

@test "a file's own areas and durations weight it, also when it is joined" {
    ocean a.nc 2000-01-01
    ocean b.nc 2000-04-01
    gives '2.25\n6.25\n10.25' splitred mean a.nc --weights area --keep time
    gives '3960' splitred sum a.nc:sst b.nc:sst --concat --weights duration
    grid x.nc "time=('time', [0, 1], DAYS), v=('time', [1, 2])"
    refuses 'with bounds' splitred mean x.nc --weights duration
}

@test "steps with no length are no durations" {
    grid a.nc "time=('time', [1, 2], {**DAYS, 'bounds': 'b'}), b=('time two', [[1, 1], [2, 2]]), v=('time', [1, 2])"
    refuses 'no step has a length' splitred mean a.nc --weights duration
}

@test "arrays in other units are not stacked" {
    grid a.nc "v=('x', [273, 275], {'units': 'K'})"
    grid b.nc "v=('x', [1, 3], {'units': 'degC'})"
    refuses 'the same units' splitred mean a.nc b.nc --stack --axis 0
    gives 138 splitred mean a.nc b.nc --stack --no-align
}

@test "durations in different units are not added" {
    grid days.nc "time=('time', [1], {**DAYS, 'bounds': 'b'}), b=('time two', [[0, 2]]), v=('time', [1])"
    grid hours.nc "time=('time', [72], {'units': 'hours since 2000-01-01', 'bounds': 'b'}), b=('time two', [[48, 96]]),
        v=('time', [3])"
    gives 2 splitred mean days.nc:v hours.nc:v --concat --weights duration
    refuses 'other units' splitred mean days.nc:v hours.nc:v --total --weights duration
    for file in days hours; do splitred mean $file.nc:v --weights duration --partial -o $file.state; done
    refuses 'units of time' splitred merge days.state hours.state
    gives 1 splitred merge days.state
}

@test "curvilinear grids pair only where they lie in the same places" {
    place() { grid "$1" "lat=('$2', $3, NORTH), v=('$2', $4, {'coordinates': 'lat'})"; }
    place a.nc 'y x' '[[1, 2], [3, 4]]' '[[1, 2], [3, 4]]'
    place turned.nc 'x y' '[[1, 3], [2, 4]]' '[[1, 3], [2, 4]]'
    place flipped.nc 'y x' '[[3, 4], [1, 2]]' '[[3, 4], [1, 2]]'
    gives 0 splitred dist a.nc:v --with turned.nc:v
    refuses "coordinate 'lat' has other values" splitred dist a.nc:v --with flipped.nc:v
    refuses "coordinate 'lat' has other values" splitred sum a.nc:v --weights flipped.nc:v
    refuses "coordinate 'lat' has other values" splitred sum a.nc:v flipped.nc:v --stack
    gives 4 splitred dist a.nc:v --with flipped.nc:v --no-align
    gives 20 splitred sum a.nc:v flipped.nc:v --concat
}

@test "--coords names each kept axis once, and gives segments their middle" {
    grid x.nc "time=('time', [0, 1, 2.5], DAYS), sum=('sum', [7]), v=('time sum n', np.arange(3.0).reshape(3, 1, 1))"
    gives '{"time":"2000-01-03T12:00:00","sum_":7,"n":0,"sum":2}' \
        splitred sum x.nc --keep time,sum,n --sel time=2000-01-03 --coords --to json
    gives '2000-01-01T12:00:00\t1\n2000-01-03T12:00:00\t2' splitred sum x.nc --every 2 --axis sum,n --coords
    splitred sum x.nc --keep time --partial -o state
    gives "$(splitred sum x.nc --keep time --coords)" splitred merge state --coords
}

@test "keys may lie along several axes, or along different ones" {
    grid x.nc "time=('time', [0, 1, 40], DAYS), zone=('x y', np.int16([[1, 2], [-1, 1]]), {'_FillValue': np.int16(-1)}),
        v=('time y x', np.arange(12.0).reshape(3, 2, 2))"
    gives '1\t3\n2\t2\n1\t11\n2\t6\n1\t19\n2\t10' splitred sum x.nc --group :zone
    gives '1\t1\t14\n1\t2\t8\n2\t1\t19\n2\t2\t10' splitred sum x.nc --group :time.month,:zone
    gives '1\t2\n2\t1' splitred count x.nc --group :zone --exclude v
    splitred mean x.nc --group :zone -o y.nc
    dumps y.nc 'double v(time, zone)' 'v:cell_methods = "y: x: mean"'
    npy x.npy 'np.ones((2, 2, 2))' k.npy '[[1, 2], [2, 2]]'
    refuses 'it is ambiguous' splitred sum x.npy --group k.npy
    gives '1\t1\n2\t3\n1\t1\n2\t3' splitred sum x.npy --group k.npy --axis 1,2 -q
}

@test "groups of large maps are read one after another, with the results of any order" {
    py "import json, pathlib
x = np.random.default_rng(1).integers(-9, 9, (32, 512, 1024)).astype('f4')
def add(name, values, chunks, axes, **attributes):
    folder = pathlib.Path('g', name)
    folder.mkdir(parents=True)
    (folder / '.zarray').write_text(json.dumps(dict(zarr_format=2, shape=values.shape, chunks=chunks, order='C',
        dtype=values.dtype.str, compressor=None, filters=None, fill_value=None)))
    (folder / '.zattrs').write_text(json.dumps(dict(attributes, _ARRAY_DIMENSIONS=axes)))
    for k in range(len(values) // chunks[0]):
        (folder / (str(k) + '.0' * (values.ndim - 1))).write_bytes(values[k * chunks[0] : (k + 1) * chunks[0]].tobytes())
add('v', x, (1, 512, 1024), ['time', 'y', 'x'])
add('time', np.add.outer([360, 30, 0, 390], np.arange(8)).ravel(), (32,), ['time'], units='days since 2000-01-01', calendar='360_day')
pathlib.Path('g/.zgroup').write_text('{\"zarr_format\": 2}')
np.save('want.npy', x.reshape(2, 2, 8, 512, 1024).sum((0, 2), 'f8'))"
    splitred sum g --group :time.month -o got.npy -q
    splitred diff got.npy want.npy
    for part in year yearmonth; do
        splitred sum g --group :time.$part --slice y=:256 --memory 24M -o got.nc
        splitred sum g --group :time.$part --slice y=:256 --partial | splitred merge --to netcdf | cmp got.nc -
    done
}

@test "NetCDF output keeps a curvilinear grid, and only as far as its axes are kept" {
    ocean x.nc 2000-01-01
    splitred mean,var x.nc:sst --axis time --slice y=1: -o y.nc
    dumps y.nc 'sst_mean:coordinates = "lat lon depth" ;' 'lat:bounds = "corners"' 'lat = 3, 4 ;' 'cells = 1, 5 ;' \
        'corners = 8, 9, 10, 11, 12, 13, 14, 15 ;' 'crs:standard_parallel = 10., 20. ;' 'sst_mean:grid_mapping = "crs"' \
        'sst_mean:cell_measures = "area: cells"' 'sst_mean:units = "K" ; sst_mean:cell_methods = "area: mean time: mean"' \
        '"lat lon depth" ; sst_var:cell_methods'
    splitred mean x.nc:sst --keep time -o y.nc
    gives 'time\nsst\nsteps\ndepth' bash -c 'splitred info y.nc | cut -f1'
    splitred mean x.nc --keep y,x -o y.nc
    gives '6.25' splitred mean y.nc --weights area
}

@test "periods lie on an axis of time, and months on one that CDO takes for it" {
    ocean x.nc 2000-11-01
    splitred max x.nc:sst --group :time.year -o y.nc
    dumps y.nc 'time = UNLIMITED ; // (2 currently)' 'time = 30, 75 ;' 'steps = 0, 60, 60, 90 ;' '"360_day"'
    gives '4\n5\n6\n7' splitred max y.nc:sst --sel time=2000 --axis time
    splitred max x.nc:sst --offsets '[0, 1, 3]' -o y.nc
    dumps y.nc 'time = 15, 60 ;' 'steps = 0, 30, 30, 90 ;'
    splitred max x.nc:sst --offsets '[0, 0, 3]' -o y.nc
    dumps y.nc 'double sst(segment, y, x)'
    splitred max x.nc:sst --group :time.month -o y.nc
    dumps y.nc 'month = UNLIMITED' 'month:units = "month as %Y%m.%f"' 'month = 1, 11, 12 ;'
}

@test "time is not unlimited if a variable has it later, and namesakes that differ get a number" {
    grid x.nc "time=('time', [0, 1], DAYS), u=('time n', [[1], [2]]), v=('n time', [[3, 4]])"
    splitred sum x.nc --keep time,n -o y.nc
    dumps y.nc 'time = 2 ;' 'u = 1, 2 ;' 'v = 3, 4 ;'
    ocean a.nc 2000-01-01 5
    ocean b.nc 2000-01-01 50
    splitred mean a.nc:sst b.nc:sst --axis time -o y.nc
    dumps y.nc '"lat lon depth"' '"lat lon depth_2"' 'depth_2 = 50 ;'
}

@test "longitudes get bounds across the seam, so the output has the same areas" {
    grid x.nc "lat=('lat', [0, 60], NORTH), lon=('lon', [0, 90, 180, 270], EAST), v=('t lat lon', np.arange(8.0).reshape(1, 2, 4))"
    splitred mean x.nc --axis t --sel lon=-90:0 -o y.nc
    dumps y.nc 'lon = 0, 270 ;' 'lon_bnds = -45, 45, 225, 315 ;'
    gives "$(splitred sum x.nc --sel lon=-90:0 --weights area)" splitred sum y.nc --weights area
}

@test "merge writes the grid that one pass does" {
    ocean a.nc 2000-01-01
    ocean b.nc 2000-04-01
    for cells in '--axis time' '--keep time,y' '--group :time.year' '--group :time.season'; do
        read -r -a job <<<"mean --select sst $cells"
        splitred "${job[@]}" a.nc b.nc --concat -o want.nc
        splitred "${job[@]}" a.nc --partial -o a
        splitred "${job[@]}" b.nc --partial -o b
        splitred merge a b --partial | splitred merge --to netcdf | cmp want.nc -
        splitred "${job[@]}" a.nc b.nc --concat --shard 0/2 --partial -o a
        splitred "${job[@]}" a.nc b.nc --concat --shard 1/2 --partial -o b
        splitred merge b a --to netcdf | cmp want.nc -
    done
}
