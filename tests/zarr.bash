# Small grids with named axes.
# shellcheck shell=bash

# zarr FOLDER NAME AXES EXPRESSION [ATTRIBUTES]: adds an array of one chunk to a Zarr group.
zarr() {
    py "import json, pathlib
x, group = np.asarray($4), pathlib.Path('$1')
(group / '$2').mkdir(parents=True)
(group / '.zgroup').write_text('{\"zarr_format\": 2}')
attributes = dict(${5-})
(group / '$2/.zarray').write_text(json.dumps(dict(zarr_format=2, shape=x.shape, chunks=x.shape, dtype=x.dtype.str,
    order='C', compressor=None, filters=None, fill_value=attributes.pop('fill', None))))
(group / '$2/.zattrs').write_text(json.dumps(dict(attributes, _ARRAY_DIMENSIONS='$3'.split())))
(group / '$2' / '.'.join('0' * x.ndim)).write_bytes(x.tobytes())"
}
