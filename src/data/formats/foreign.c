#include "data/formats/foreign.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "core/types/dtype.h"
#include "data/formats/header_tokens.h"
#include "data/formats/text/dialect.h"

/* Each of these sees at least HEADER_BYTES, of which those past the input's end are zero. */
enum { HEADER_BYTES = 512, TAR_CHECKSUM = 148 };

static bool is_binary(const uint8_t *head, size_t size) {
    return sr_is_binary((const char *)head, size);
}

static uint64_t big(const uint8_t *bytes, int size) {
    return __builtin_bswap64(sr_little(bytes, size)) >> (64 - 8 * size);
}

/* The oldest kind has no magic number. All have the sum of the header's bytes, in octal. */
bool sr_is_tar(const uint8_t *head, size_t size) {
    if (size < HEADER_BYTES)
        return false;
    uint64_t sum = 0, stated = 0;
    for (size_t i = 0; i < HEADER_BYTES; i++)
        sum += i >= TAR_CHECKSUM && i < TAR_CHECKSUM + 8 ? ' ' : head[i];
    const uint8_t *digit = head + TAR_CHECKSUM, *end = digit + 8;
    while (digit < end && *digit == ' ')
        digit++;
    for (; digit < end && *digit >= '0' && *digit <= '7'; digit++)
        stated = 8 * stated + (uint64_t)(*digit - '0');
    return (stated == sum || memcmp(head + 257, "ustar", 5) == 0) && is_binary(head, size);
}

static bool is_grib(const uint8_t *head, size_t size) {
    return size >= 16 && (head[7] == 1 || head[7] == 2) && is_binary(head, size);
}

/* A bulletin of the WMO has some lines of text first. */
static bool is_grib_bulletin(const uint8_t *head, size_t size) {
    const uint8_t *start = memmem(head, 128, "\r\r\nGRIB", 7);
    return start && is_grib(start + 3, size - (size_t)(start + 3 - head));
}

static bool is_matlab(const uint8_t *head, size_t size) {
    return size >= 128 && (memcmp(head + 124, "\0\1IM", 4) == 0 || memcmp(head + 124, "\1\0MI", 4) == 0);
}

/* The first segment has a name, or ends where another starts. */
static bool is_jpeg(const uint8_t *head, size_t size) {
    uint64_t next = 4 + big(head + 4, 2);
    bool is_named = head[3] >> 4 == 0xe && (memcmp(head + 6, "JFIF", 5) == 0 || memcmp(head + 6, "Exif", 5) == 0);
    return is_named || (head[3] >= 0xc0 && head[3] < 0xff && next >= 6 && next + 1 < size && head[next] == 0xff &&
                        head[next + 1] >= 0xc0 && head[next + 1] < 0xff);
}

static uint64_t tiff_field(const uint8_t *head, uint64_t at, int size) {
    return *head == 'I' ? sr_little(head + at, size) : big(head + at, size);
}

/* If the first directory is in sight, it has entries, and the first has a tag and a type. Four bytes are evidence
 * enough for one that is not. */
static bool is_tiff(const uint8_t *head, size_t size) {
    uint64_t version = tiff_field(head, 2, 2), at = tiff_field(head, 4, 4);
    if (version == 43)
        return tiff_field(head, 4, 2) == 8 && tiff_field(head, 6, 2) == 0 && tiff_field(head, 8, 8) >= 16;
    if (version != 42 || at < 8)
        return false;
    if (at + 14 > size)
        return size >= SR_FOREIGN_HEAD && at % 2 == 0;
    uint64_t type = tiff_field(head, at + 4, 2);
    return tiff_field(head, at, 2) && tiff_field(head, at + 2, 2) >= 254 && type >= 1 && type <= 13;
}

static bool is_wav(const uint8_t *head, size_t size) {
    (void)size;
    return memcmp(head, "RIFF", 4) == 0 || memcmp(head, "RIFX", 4) == 0 || memcmp(head, "RF64", 4) == 0;
}

typedef struct {
    char text[160];
} advice_text;

/* From the body of a "fmt " chunk. An extensible one gives its true tag later. */
static sr_dtype sample_dtype(const uint8_t *format) {
    enum { INTEGER = 1, FLOAT = 3, EXTENSIBLE = 0xfffe };
    uint64_t tag = sr_little(format + (sr_little(format, 2) == EXTENSIBLE ? 24 : 0), 2),
             bits = sr_little(format + 14, 2);
    if (tag == FLOAT)
        return bits == 32 ? SR_F32 : bits == 64 ? SR_F64 : SR_NO_DTYPE;
    return tag != INTEGER ? SR_NO_DTYPE : bits == 8 ? SR_U8 : bits == 16 ? SR_I16 : bits == 32 ? SR_I32 : SR_NO_DTYPE;
}

/* Gives the layout of plain samples. Strides allow other chunks to follow them. */
static void find_samples(const uint8_t *head, size_t size, advice_text *advice) {
    sr_dtype dtype = SR_NO_DTYPE;
    uint64_t at = 12, length = 0;
    for (; at + 8 <= size; at += 8 + length + length % 2) {
        length = sr_little(head + at + 4, 4);
        if (memcmp(head + at, "data", 4) == 0)
            break;
        if (memcmp(head + at, "fmt ", 4) == 0 && at + 8 + 26 <= size)
            dtype = sample_dtype(head + at + 8);
    }
    if (!dtype || at + 8 > size || memcmp(head, "RIFF", 4) != 0)
        return;
    int used =
        sprintf(advice->text, "for its samples, give --dtype %s --offset %" PRIu64, sr_dtype_name(dtype), at + 8);
    if (at + length < sr_little(head + 4, 4))
        sprintf(advice->text + used, " --shape %" PRIu64 " --strides %u", length / sr_dtype_size(dtype),
                sr_dtype_size(dtype));
}

/* It has no magic number: the usual properties, a dictionary of 2 or 3 times a power of two, a size that may be
 * unknown, and then a zero and coded bytes, which few are. */
static bool is_lzma(const uint8_t *head, size_t size) {
    uint64_t dictionary = sr_little(head + 1, 4), length = sr_little(head + 5, 8);
    if (size < 18 || dictionary < 4096 || dictionary >> __builtin_ctzll(dictionary) > 3 || head[13] != 0)
        return false;
    int zeros = 0;
    for (size_t i = 14; i < size && i < 30; i++)
        zeros += head[i] == 0;
    return length == UINT64_MAX || (length && length >> 40 == 0 && zeros <= 4);
}

/* A field of a protocol buffer: its tag, and then a number, which is the length of what follows if the tag says so. */
typedef struct {
    uint8_t tag;
    uint64_t length;
} proto_field;

/* Leaves *at on the field's content. The tag is 0 past the end. */
static proto_field take_field(const uint8_t *head, size_t size, size_t *at) {
    proto_field field = {*at < size ? head[(*at)++] : 0, 0};
    uint8_t byte = 0x80;
    for (int shift = 0; byte & 0x80 && shift < 64 && *at < size; shift += 7) {
        byte = head[(*at)++];
        field.length |= (uint64_t)(byte & 0x7f) << shift;
    }
    return byte & 0x80 ? (proto_field){0} : (proto_field){field.tag, field.tag % 8 == 2 ? field.length : 0};
}

/* A small version, texts about the model, and then a graph that starts with a node that starts with a name. */
static bool is_onnx(const uint8_t *head, size_t size) {
    enum { VERSION = 0x28, GRAPH = 0x3a, OPERATOR_SET = 0x42, NODE = 0x0a, INPUT = 0x0a, OUTPUT = 0x12 };
    size_t at = 2;
    proto_field field;
    while ((field = take_field(head, size, &at)).tag != GRAPH) {
        bool is_text = field.tag % 8 == 2 && field.tag > NODE && field.tag < GRAPH;
        if (field.length > size - at ||
            (is_text ? is_binary(head + at, field.length) : field.tag != VERSION && field.tag != OPERATOR_SET))
            return false;
        at += field.length;
    }
    proto_field node = take_field(head, size, &at), name = take_field(head, size, &at);
    return head[1] >= 1 && head[1] <= 31 && node.tag == NODE && node.length < field.length &&
           (name.tag == INPUT || name.tag == OUTPUT) && name.length && name.length < node.length &&
           name.length <= size - at && !is_binary(head + at, name.length);
}

static bool is_web_page(const uint8_t *head, size_t size) {
    static const char *const starts[] = {"<!doctype html", "<html", "<head>", "<body"};
    sr_tokens scan = {(const char *)head, (const char *)head + size, NULL};
    sr_tokens_take(&scan, "\xef\xbb\xbf");
    bool has_prologue = sr_tokens_take(&scan, "<?xml") || sr_tokens_take(&scan, "<!--");
    for (; !sr_tokens_ended(&scan); scan.next++) {
        for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
            if ((size_t)(scan.end - scan.next) > strlen(starts[i]) &&
                strncasecmp(scan.next, starts[i], strlen(starts[i])) == 0)
                return true;
        if (!has_prologue)
            break;
    }
    return false;
}

typedef struct {
    const char *magic;
    size_t length, at;
    bool (*makes_sense)(const uint8_t *head, size_t size); /* NULL if the magic number is enough */
    const char *what, *advice;
    void (*improve)(const uint8_t *head, size_t size, advice_text *advice); /* from the header; may be NULL */
} foreign_format;

#define MAGIC(text) text, sizeof(text) - 1

static const char save_arrays[] = "save the arrays as .npy or .npz",
                  convert_grib[] = "convert it with 'grib_to_netcdf -D NC_DOUBLE'",
                  save_image[] = "save the pixels as .npy";

static const foreign_format table[] = {
    {MAGIC("\x89SRD\r\n"), 0, NULL, "a state", .advice = "only splitred merge reads it"},
    {MAGIC("\x89SRTALLY"), 0, NULL, "a state", .advice = "only splitred merge reads it"},
    {MAGIC(""), 0, sr_is_tar, "a tar archive", .advice = "pipe one file in from 'tar -xOf'"},
    {MAGIC("PARE"), 0, is_binary, "encrypted Parquet", .advice = "decrypt it first"},
    {MAGIC("FEA1\0\0\0\0"), 0, NULL, "Arrow's old Feather", .advice = "save the table as Feather 2 or Parquet"},
    {MAGIC("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), 0, NULL, "a spreadsheet", .advice = "save it as CSV"},
    {MAGIC("SQLite format 3\0"), 0, NULL, "an SQLite database",
     .advice = "pipe a query in from 'sqlite3 -csv -header'"},
    {MAGIC("SIMPLE  =                    "), 0, NULL, "FITS", .advice = save_arrays},
    {MAGIC("GRIB"), 0, is_grib, "GRIB", .advice = convert_grib},
    {MAGIC(""), 0, is_grib_bulletin, "GRIB", .advice = convert_grib},
    {MAGIC("MATLAB"), 0, is_matlab, "a MATLAB 5 file", .advice = "save it with -v7.3, or as .npz"},
    {MAGIC("\x08"), 0, is_onnx, "an ONNX model", .advice = "save its initializers as .npz or safetensors"},
    {MAGIC("\x89PNG\r\n\x1a\n"), 0, NULL, "a PNG image", .advice = save_image},
    {MAGIC("\xff\xd8\xff"), 0, is_jpeg, "a JPEG image", .advice = save_image},
    {MAGIC("II"), 0, is_tiff, "a TIFF image", .advice = save_image},
    {MAGIC("MM"), 0, is_tiff, "a TIFF image", .advice = save_image},
    {MAGIC("WAVE"), 8, is_wav, "a WAV file", .advice = "pipe it in from 'sox FILE -t f64 -' with --dtype f64",
     .improve = find_samples},
    {MAGIC("\x5d"), 0, is_lzma, "lzma data", .advice = "pipe it in from 'xz -dc'"},
    {MAGIC("\x02\x21\x4c\x18"), 0, is_binary, "lz4 data", .advice = "pipe it in from 'lz4 -dc'"},
    {MAGIC("version https://git-lfs.github.com/spec/"), 0, NULL, "a Git LFS pointer",
     .advice = "fetch the file itself with 'git lfs pull'"},
    {MAGIC(""), 0, is_web_page, "a web page (HTML)", .advice = "a download may have failed, so fetch the file itself"},
};

static bool refuse(const sr_source *source, const char *what, const char *advice, sr_error *error) {
    return SR_FAIL(error, "%s: this is %s, which is not read; %s", source->name, what, advice);
}

static bool refuse_as(const sr_source *source, const foreign_format *row, const uint8_t *head, size_t size,
                      sr_error *error) {
    advice_text better = {{0}};
    if (row->improve)
        row->improve(head, size, &better);
    return refuse(source, row->what, *better.text ? better.text : row->advice, error);
}

bool sr_refuse_foreign(const sr_source *source, const uint8_t *head, size_t size, sr_error *error) {
    uint8_t padded[HEADER_BYTES] = {0};
    if (size < HEADER_BYTES)
        head = memcpy(padded, head, size);
    for (const foreign_format *row = table; row < table + sizeof table / sizeof *table; row++)
        if (size >= row->at + row->length && memcmp(head + row->at, row->magic, row->length) == 0 &&
            (!row->makes_sense || row->makes_sense(head, size)))
            return refuse_as(source, row, head, size, error);
    return true;
}

/* Passes over an object or a list, or as much of it as there is. False if something in it is not JSON's. */
static bool skip_nest(sr_tokens *scan) {
    size_t depth = 0;
    bool in_string = false;
    for (; scan->next < scan->end; scan->next++) {
        char c = *scan->next;
        if (c == '\0' || (!in_string && !isdigit((unsigned char)c) && !strchr("{}[]\":,+-. \t\r\nEINaefilnrstuy", c)))
            return false;
        scan->next += in_string && c == '\\' && scan->next + 1 < scan->end;
        in_string ^= c == '"';
        depth += !in_string && (c == '{' || c == '[');
        if (!in_string && (c == '}' || c == ']') && --depth == 0) {
            scan->next++;
            break;
        }
    }
    return true;
}

/* Objects and nothing else, since a table may have one as its title; or lists. The reader of text has its own advice
 * for lists that may be its rows. */
static bool is_json(const uint8_t *head, size_t size, bool as_text) {
    sr_tokens scan = {(const char *)head, (const char *)head + size, NULL};
    sr_tokens_take(&scan, "\xef\xbb\xbf");
    if (is_binary(head, size) || sr_tokens_ended(&scan))
        return false;
    char opening = sr_tokens_sees(&scan, '[') ? '[' : '{';
    if (opening == '[' && as_text)
        return memchr(head, ',', size) && skip_nest(&scan) && sr_tokens_ended(&scan);
    bool has_content = opening == '[' ? size > 2 : memchr(head, '"', size) && memchr(head, ':', size);
    while (has_content && sr_tokens_sees(&scan, opening))
        if (!skip_nest(&scan))
            return false;
    return sr_tokens_ended(&scan);
}

bool sr_refuse_json(const sr_source *source, const uint8_t *head, size_t size, bool as_text, sr_error *error) {
    return !is_json(head, size, as_text) ||
           refuse(source, "JSON", "pipe its numbers in from jq, as in 'jq .loss' or 'jq .[]'", error);
}
