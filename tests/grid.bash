# shellcheck shell=bash

# grid FILE VARIABLES: a classic NetCDF file. Each variable is NAME=(AXES, VALUES[, ATTRIBUTES]), in Python.
grid() {
    PYTHONPATH=$ROOT/tests/state py "from series import netcdf
NORTH, EAST, DAYS = {'units': 'degrees_north'}, {'units': 'degrees_east'}, {'units': 'days since 2000-01-01'}
given = dict($2)
netcdf('$1', **{name: (axes, np.asarray(x, getattr(x, 'dtype', 'f8')), *rest) for name, (axes, x, *rest) in given.items()})"
}

# dumps FILE TEXT...: each text is in what ncdump prints.
dumps() {
    command -v ncdump >/dev/null || skip "ncdump is not installed"
    local dump text
    dump=$(ncdump "$1" | tr -s ' \t\n' ' ')
    for text in "${@:2}"; do
        [[ $dump == *"$text"* ]] || { echo "no '$text' in: $dump" && return 1; }
    done
}
