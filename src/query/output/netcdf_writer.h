/* Writes a CDF-5 file. Its header comes first and needs every length, so the values wait in a spool. */
#ifndef SR_QUERY_OUTPUT_NETCDF_WRITER_H
#define SR_QUERY_OUTPUT_NETCDF_WRITER_H

#include "data/array/array.h"
#include "data/io/spool.h"
#include "query/output/file.h"

enum { SR_MOST_NETCDF_NOTES = 48 };

typedef struct {
    const char *name;
    sr_dtype dtype; /* one that NetCDF has, or SR_NO_DTYPE for text */
    int rank;
    uint32_t dimensions[SR_MOST_AXES + 1];
    bool has_fill;
    uint64_t fill;                       /* its bits */
    sr_note notes[SR_MOST_NETCDF_NOTES]; /* its other attributes */
    int note_count;
} sr_netcdf_variable;

/* It replaces one of the same name. */
void sr_netcdf_add_note(sr_netcdf_variable *variable, sr_note note);

/* A text that is NULL or empty adds nothing. */
static inline void sr_netcdf_add_text(sr_netcdf_variable *variable, const char *name, const char *text) {
    if (text && *text)
        sr_netcdf_add_note(variable, (sr_note){name, .text = text});
}

/* What NetCDF does not have is widened. */
sr_dtype sr_netcdf_widened(sr_dtype dtype);
/* Appends elements in that dtype, big-endian. */
bool sr_netcdf_spool(sr_spool *spool, sr_dtype dtype, const void *values, uint64_t count, sr_error *error);

/* Starts zeroed, but for the file. */
typedef struct {
    sr_file *file;
    sr_string_table dimension_names, variable_names;
    sr_words lengths;
    SR_VECTOR(bool) stands_later; /* for each dimension: some variable has it elsewhere than first */
    /* A dimension that is to be the unlimited one, plus 1. It stays fixed if it stands later, or another is empty. */
    uint32_t growing;
    sr_bytes variables; /* their part of the header, with places that count from the end of it */
    SR_VECTOR(struct sr_netcdf_place) places;
    sr_spool values;
} sr_netcdf_writer;

/* A new string: the name, with _ for each character that NetCDF forbids. */
char *sr_netcdf_name(const char *name, sr_error *error);
/* The number of the dimension, which is new if the name is. Otherwise the length must be the same. */
bool sr_netcdf_dimension(sr_netcdf_writer *writer, const char *name, uint64_t length, uint32_t *number,
                         sr_error *error);
/* Whether a dimension of that name would clash with one of another length. */
bool sr_netcdf_dimension_clashes(const sr_netcdf_writer *writer, const char *name, uint64_t length);
bool sr_netcdf_has_variable(const sr_netcdf_writer *writer, const char *name);
/* It takes all the values, which are big-endian, and leaves their spool empty. */
bool sr_netcdf_add(sr_netcdf_writer *writer, const sr_netcdf_variable *variable, sr_spool *values, sr_error *error);
bool sr_netcdf_finish(sr_netcdf_writer *writer, sr_error *error);
void sr_netcdf_free(sr_netcdf_writer *writer);

#endif
