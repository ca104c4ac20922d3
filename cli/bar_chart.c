#include "bar_chart.h"

#include "query/output/digits.h"
#include "query/output/escape.h"
#include "terminal.h"

enum { COLUMNS = 3, GAP = 2, LEAST_BAR = 8, EIGHTHS = 8 };

typedef struct {
    sr_sink sink;
    sr_output output;
    sr_file *file;
    bool has_blocks; /* the terminal takes UTF-8 */
    sr_table table;
    size_t tables;
} chart;

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    chart *self = (chart *)sink;
    self->table = *table;
    if (self->tables++ && !sr_file_write(self->file, "\n", 1, error))
        return false;
    if (!sr_output_has_names(&self->output))
        return true;
    char *name = sr_new(SR_ESCAPED_BYTES(strlen(table->name)) + 1, 1, error);
    if (name)
        sr_escape(name, table->name, strlen(table->name), SR_AS_TEXT);
    bool written = name && sr_file_print(self->file, error, "%s\n", name);
    free(name);
    return written;
}

/* Line 0 is the header. */
static int spell(const chart *self, const sr_block *block, uint64_t line, int k, char text[SR_NUMBER_TEXT]) {
    const sr_column *column = &self->table.column[k];
    sr_notation notation = self->output.hex ? SR_HEXADECIMAL : SR_DECIMAL;
    char *end =
        line ? sr_put_number(text, column->type, block->column[k], line - 1, notation) : stpcpy(text, column->heading);
    *end = '\0';
    return (int)(end - text);
}

/* A bin that is not empty always shows. */
static bool draw_bar(const chart *self, uint64_t count, uint64_t tallest, size_t room, sr_error *error) {
    static const char *const blocks[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    uint64_t left = count ? sr_max(1, (uint64_t)((sr_u128)count * room * EIGHTHS / tallest)) : 0;
    bool drawn = sr_file_print(self->file, error, "%*s", count ? GAP : 0, "");
    for (uint64_t part; drawn && left; left -= part) {
        part = sr_min(left, EIGHTHS);
        drawn = sr_file_print(self->file, error, "%s",
                              self->has_blocks     ? blocks[part]
                              : part > EIGHTHS / 2 ? "#"
                                                   : "|");
    }
    return drawn && sr_file_write(self->file, "\n", 1, error);
}

/* The block is the whole histogram. */
static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    const chart *self = (chart *)sink;
    const uint64_t *counts = block->column[COLUMNS - 1];
    char text[SR_NUMBER_TEXT];
    size_t width[COLUMNS] = {0}, tallest = 0;
    for (uint64_t line = 0; line <= block->cells; line++) {
        for (int k = 0; k < COLUMNS; k++)
            width[k] = sr_max(width[k], (size_t)spell(self, block, line, k, text) + (k ? GAP : 0));
        tallest = line ? sr_max(tallest, counts[line - 1]) : 0;
    }
    size_t used = width[0] + width[1] + width[2] + GAP, room = sr_max(terminal_width(), used + LEAST_BAR) - used;
    for (uint64_t line = 0; line <= block->cells; line++) {
        for (int k = 0; k < COLUMNS; k++) {
            spell(self, block, line, k, text);
            if (!sr_file_print(self->file, error, "%*s", (int)width[k], text))
                return false;
        }
        if (!draw_bar(self, line ? counts[line - 1] : 0, tallest, room, error))
            return false;
    }
    return true;
}

static bool end(sr_sink *sink, sr_error *error) {
    return sr_file_flush(((chart *)sink)->file, error);
}

static bool finish(sr_sink *sink, sr_error *error) {
    return sr_file_commit(((chart *)sink)->file, error);
}

static void close_chart(sr_sink *sink) {
    sr_file_close(((chart *)sink)->file);
    free(sink);
}

sr_sink *open_hist_sink(const sr_output *output, sr_error *error) {
    if (!is_shown_on_terminal(output) || output->index)
        return sr_output_open(output, error);
    sr_file *file = sr_output_file(output->path, false, error);
    chart *self = file ? sr_new(1, sizeof *self, error) : NULL;
    if (!self) {
        sr_file_close(file);
        return NULL;
    }
    *self = (chart){{begin, write_block, end, finish, close_chart}, *output, file, .has_blocks = terminal_takes_utf8()};
    return &self->sink;
}
