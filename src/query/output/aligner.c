#include "query/output/aligner.h"

#include <locale.h>
#include <wchar.h>

#include "query/output/escape.h"

enum { PAGE_BYTES = 4 << 20, GAP = 2 };

typedef struct {
    const char *start, *end; /* a tab or a line feed is at `end` */
    size_t width;
    int column;
} field;

/* NULL, which changes nothing, where the system lacks it. */
static locale_t unicode_locale(void) {
    static locale_t unicode;
    return unicode ? unicode : (unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL));
}

size_t sr_shown_width(const char *text, const char *end) {
    size_t places = 0;
    locale_t old = uselocale(unicode_locale());
    while (text < end) {
        int width = wcwidth((wchar_t)sr_next_character(&text, end));
        places += width < 0 ? 1 : (size_t)width;
    }
    uselocale(old);
    return places;
}

static field field_at(const char *start, int column) {
    const char *end = start;
    while (*end != '\t' && *end != '\n')
        end++;
    return (field){start, end, sr_shown_width(start, end), column};
}

static int column_after(const field *last) {
    return *last->end == '\t' ? last->column + 1 : 0;
}

static void measure(sr_aligner *self, const char *next, const char *limit) {
    for (int column = 0; next < limit;) {
        field found = field_at(next, column);
        self->width[column] = sr_max(self->width[column], found.width);
        next = found.end + 1;
        column = column_after(&found);
    }
}

static bool write_blanks(sr_file *file, size_t count, sr_error *error) {
    static const char blanks[] = "                                ";
    for (size_t part; count; count -= part) {
        part = sr_min(count, sizeof blanks - 1);
        if (!sr_file_write(file, blanks, part, error))
            return false;
    }
    return true;
}

static bool show(const sr_aligner *self, sr_file *file, const char *next, const char *limit, sr_error *error) {
    for (int column = 0; next < limit;) {
        field found = field_at(next, column);
        size_t spare = self->width[column] - found.width, before = column < self->words ? 0 : spare;
        if (!write_blanks(file, before, error) ||
            !sr_file_write(file, found.start, (size_t)(found.end - found.start), error) ||
            !(*found.end == '\t' ? write_blanks(file, spare - before + GAP, error)
                                 : sr_file_write(file, "\n", 1, error)))
            return false;
        next = found.end + 1;
        column = column_after(&found);
    }
    return true;
}

bool sr_aligner_flush(sr_aligner *self, sr_file *file, sr_error *error) {
    if (self->lines.size == 0)
        return true;
    const char *lines = self->lines.data, *limit = lines + self->lines.size;
    measure(self, lines, limit);
    bool shown = show(self, file, lines, limit, error);
    self->lines.size = 0;
    return shown && sr_file_flush(file, error);
}

bool sr_aligner_write(sr_aligner *self, sr_file *file, const void *lines, size_t size, sr_error *error) {
    return sr_bytes_append(&self->lines, lines, size, error) &&
           (self->lines.size < PAGE_BYTES || sr_aligner_flush(self, file, error));
}
