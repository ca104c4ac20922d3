/* An array takes one line if any of the styles makes that fit. Otherwise it is folded: its name, dtype and shape get a
 * line of their own, above its histogram and its results. */
#include "describe_table.h"

#include <stdio.h>

#include "query/output/aligner.h"
#include "query/output/escape.h"
#include "terminal.h"

enum { LONGEST_EXACT = 12, LEAST_NAME = 8, SHORTENED_NAME = 48, LONG_NAME = 64, LEVELS = 8 };

typedef struct {
    size_t gap, bars;
} style;

/* The best first. Each count of bars divides SKETCH_BINS. */
static const style styles[] = {{2, 24}, {2, 16}, {2, 12}, {2, 8}, {1, 12}, {1, 8}};

static const char folded_heading[] = "name dtype shape", bars_heading[] = "histogram";

typedef struct {
    sr_file *file;
    sr_error *error;
    bool failed, takes_utf8, has_bars, is_folded;
    field first, end; /* of those that are shown */
    size_t room, width[FIELDS];
    style style;
    size_t column, blanks; /* of the present line. Blanks wait for what follows them, so that no line ends in any */
    sr_bytes name;
} table;

typedef struct {
    char text[sizeof(sr_shape_text)];
} field_text;

/* Counts, and integers and decimals of a modest length, keep all their digits. */
static field_text spell_briefly(const described *row, field which) {
    field_text brief;
    result_text full = spell_result(row, which, SR_DECIMAL);
    if (which >= MIN && *full.text && (row->column[which - COUNT].type == SR_F64 || strlen(full.text) > LONGEST_EXACT))
        snprintf(brief.text, sizeof brief.text, "%.6g", strtod(full.text, NULL));
    else
        snprintf(brief.text, sizeof brief.text, "%s", full.text);
    return brief;
}

/* Of any field but the name. A NULL row is the header. */
static field_text spell_field(const described *row, field which) {
    field_text spelt;
    if (row && which >= COUNT)
        return spell_briefly(row, which);
    if (row && which == SHAPE)
        snprintf(spelt.text, sizeof spelt.text, "%s", sr_shape_spell(&row->shape).text);
    else
        snprintf(spelt.text, sizeof spelt.text, "%s", row ? sr_array_type_name(row->item->array) : field_names[which]);
    return spelt;
}

/* Good until the next call. */
static const char *spell_name(table *self, const described *row) {
    const char *name = row ? row->item->name : field_names[NAME];
    self->failed = self->failed || !sr_bytes_reserve(&self->name, SR_ESCAPED_BYTES(strlen(name)) + 1, self->error);
    if (self->failed)
        return "";
    *sr_escape(self->name.data, name, strlen(name), SR_AS_TEXT) = '\0';
    return self->name.data;
}

static size_t width_of(const char *text) {
    return sr_shown_width(text, text + strlen(text));
}

static void measure(table *self, const described *row) {
    self->width[NAME] = sr_max(self->width[NAME], width_of(spell_name(self, row)));
    for (field which = DTYPE; which < FIELDS; which++)
        self->width[which] = sr_max(self->width[which], strlen(spell_field(row, which).text));
    self->has_bars |= row && row->has_bins;
}

/* Of the fields from `first` on, with a gap before each. */
static size_t width_from(const table *self, field first) {
    size_t width = 0;
    for (field which = first; which < self->end; which++)
        width += self->style.gap + self->width[which];
    return width;
}

static bool fits_one_line(table *self) {
    for (size_t i = 0; i < sizeof styles / sizeof *styles; i++) {
        self->style = styles[i];
        size_t bars = self->has_bars ? self->style.gap + sr_max(self->style.bars, strlen(bars_heading)) : 0;
        if (width_from(self, self->first) - self->style.gap + bars <= self->room)
            return true;
    }
    return false;
}

/* Where the results of a folded row start. */
static size_t folded_margin(const table *self) {
    return self->room - sr_min(self->room, width_from(self, COUNT));
}

/* A terminal that is too narrow even for this loses the last results. */
static void fold(table *self) {
    self->is_folded = true;
    self->style.gap = 2;
    self->style.gap -= folded_margin(self) < strlen(folded_heading);
    while (self->end > NANS && folded_margin(self) < strlen(field_names[NAME]))
        self->end--;
    self->room = sr_min(self->room, sr_max(width_from(self, COUNT) + 2 + styles->bars,
                                           self->width[NAME] + width_from(self, DTYPE) - width_from(self, COUNT)));
    self->style.bars = 0;
    for (size_t i = 0; i < sizeof styles / sizeof *styles && !self->style.bars; i++)
        self->style.bars = 2 + styles[i].bars <= folded_margin(self) ? styles[i].bars : 0;
}

/* A very long name is shortened, if that saves folding. */
static void choose_layout(table *self) {
    size_t whole = self->width[NAME], least = whole > LONG_NAME ? SHORTENED_NAME : whole;
    for (self->width[NAME] = sr_min(whole, self->room); self->width[NAME] >= least; self->width[NAME]--)
        if (fits_one_line(self))
            return;
    self->width[NAME] = whole;
    fold(self);
}

/* What would pass the edge is left out. */
static void put_span(table *self, const char *text, const char *end) {
    size_t after = self->column + self->blanks + sr_shown_width(text, end);
    if (text == end || after > self->room)
        return;
    self->failed = self->failed ||
                   !sr_file_print(self->file, self->error, "%*s%.*s", (int)self->blanks, "", (int)(end - text), text);
    self->column = after;
    self->blanks = 0;
}

static void put(table *self, const char *text) {
    put_span(self, text, text + strlen(text));
}

static void move_to(table *self, size_t column) {
    self->blanks = column - sr_min(column, self->column);
}

static void end_line(table *self) {
    self->failed = self->failed || !sr_file_write(self->file, "\n", 1, self->error);
    self->column = self->blanks = 0;
}

/* The end of the longest start of the text that takes at most `room` places. */
static const char *longest_start(const char *text, const char *end, size_t room) {
    for (const char *next = text; next < end; text = next) {
        sr_next_character(&next, end);
        size_t width = sr_shown_width(text, next);
        if (width > room)
            break;
        room -= width;
    }
    return text;
}

/* Names differ at both ends more than in the middle, so that is what a long one loses. */
static void put_name(table *self, const char *name, size_t room) {
    const char *end = name + strlen(name), *dots = self->takes_utf8 ? "…" : "...";
    size_t width = width_of(name), kept = room - sr_min(room, width_of(dots));
    if (width <= room) {
        put(self, name);
        return;
    }
    const char *tail = longest_start(name, end, width - kept / 2);
    if (sr_shown_width(tail, end) > kept / 2)
        sr_next_character(&tail, end);
    put_span(self, name, longest_start(name, end, kept - kept / 2));
    put(self, dots);
    put(self, tail);
}

/* A bar that is not empty always shows. */
static void put_bars(table *self, const described *row) {
    static const char *const blocks[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const signs[LEVELS] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    uint64_t heights[SKETCH_BINS] = {0}, tallest = 1;
    for (size_t bin = 0; bin < SKETCH_BINS; bin++) {
        uint64_t *height = &heights[bin * self->style.bars / SKETCH_BINS];
        tallest = sr_max(tallest, *height += row->bins[bin]);
    }
    for (size_t bar = 0; row->has_bins && bar < self->style.bars; bar++)
        if (heights[bar])
            put(self, (self->takes_utf8 ? blocks : signs)[((sr_u128)heights[bar] * LEVELS - 1) / tallest]);
        else
            self->blanks++;
}

/* Gives the column after them. */
static size_t put_results(table *self, const described *row, size_t column) {
    for (field which = COUNT; which < self->end; which++) {
        field_text spelt = spell_field(row, which);
        column += self->style.gap + self->width[which];
        move_to(self, column - strlen(spelt.text));
        put(self, spelt.text);
    }
    return column;
}

static void show_line(table *self, const described *row) {
    size_t column = 0, gap = self->style.gap;
    for (field which = self->first; which < COUNT; column += self->width[which++] + gap) {
        move_to(self, column);
        if (which == NAME)
            put_name(self, spell_name(self, row), self->width[NAME]);
        else
            put(self, spell_field(row, which).text);
    }
    move_to(self, put_results(self, row, column - gap) + gap);
    if (row)
        put_bars(self, row);
    else if (self->has_bars)
        put(self, bars_heading);
    end_line(self);
}

static void show_folded_header(table *self) {
    const char *heading = folded_heading + (self->first == NAME ? 0 : strlen(field_names[NAME]) + 1);
    size_t margin = folded_margin(self);
    put(self, strlen(heading) <= margin ? heading : field_names[self->first]);
    put_results(self, NULL, margin);
    end_line(self);
}

static void show_folded(table *self, const described *row) {
    field_text dtype = spell_field(row, DTYPE), shape = spell_field(row, SHAPE);
    size_t others = 2 + strlen(dtype.text) + 2 + strlen(shape.text);
    if (self->first == NAME) {
        put_name(self, spell_name(self, row), sr_max(LEAST_NAME, self->room - sr_min(self->room, others)));
        self->blanks = 2;
    }
    put(self, dtype.text);
    self->blanks = 2;
    put(self, shape.text);
    end_line(self);
    move_to(self, 2);
    put_bars(self, row);
    put_results(self, row, folded_margin(self));
    end_line(self);
}

bool show_table(const described *rows, size_t count, const sr_output *output, sr_file *to, sr_error *error) {
    table self = {to,
                  error,
                  .takes_utf8 = terminal_takes_utf8(),
                  .first = output->no_name ? DTYPE : NAME,
                  .end = FIELDS,
                  .room = terminal_width()};
    measure(&self, NULL);
    for (size_t i = 0; i < count; i++)
        measure(&self, &rows[i]);
    choose_layout(&self);
    if (self.is_folded)
        show_folded_header(&self);
    else
        show_line(&self, NULL);
    for (size_t i = 0; i < count; i++)
        (self.is_folded ? show_folded : show_line)(&self, &rows[i]);
    sr_bytes_free(&self.name);
    return !self.failed;
}
