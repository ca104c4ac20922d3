#include "data/formats/text/table_keys.h"

#include "base/string_lists.h"
#include "data/formats/text/chunk_queue.h"
#include "data/io/threads.h"

enum { AT_ONCE = 256 }; /* so that the queries stay in the first cache */

typedef struct {
    const sr_chunk_layout *layout;
    const sr_string_table *labels;
    sr_text_piece *pieces;
    sr_string_list *absent;
} search;

static bool is_below(const char *digits, char tens, char ones) {
    return sr_is_digit(digits[0]) && sr_is_digit(digits[1]) && digits[0] * 10 + digits[1] < tens * 10 + ones;
}

/* Whether what follows a time's seconds leaves it in its minute: a fraction that cannot round up to the next, and UTC.
 */
static bool adds_nothing(const char *seconds, const char *end) {
    const char *at = seconds + 2;
    if (end - at >= 2 && *at == '.' && sr_is_digit(at[1]) && (at[1] < '4' || is_below(seconds, '5', '9')))
        for (at++; at < end && sr_is_digit(*at);)
            at++;
    return at == end || (end - at == 1 && *at == 'Z') || (end - at == 6 && memcmp(at, "+00:00", 6) == 0);
}

/* Each row may have a time of its own, but few have a day or hour of their own. So 2020-03-01 12:00:00 is cut short. */
static uint32_t length_to(sr_time_grain grain, const char *text, uint32_t length) {
    enum { DAY = 10, HOUR = 13, MINUTE = 16, SECOND = 19, LONGEST = 40 };
    bool is_plain = length >= SECOND && length <= LONGEST && text[4] == '-' && text[7] == '-' &&
                    sr_is_digit(text[DAY - 1]) && (text[DAY] == ' ' || text[DAY] == 'T') &&
                    is_below(text + DAY + 1, '2', '4') && text[HOUR] == ':' && is_below(text + HOUR + 1, '6', '0') &&
                    text[MINUTE] == ':' && is_below(text + MINUTE + 1, '6', '0') &&
                    adds_nothing(text + MINUTE + 1, text + length);
    return !is_plain ? length : grain == SR_BY_HOUR ? HOUR : DAY;
}

static bool look_up_column(const search *self, sr_text_piece *piece, const sr_text_column *column) {
    sr_table_rows *own = piece->own;
    const uint64_t rows = sr_chunk_rows(piece->output.data), *words = sr_key_words_of(own, column);
    char *numbers = own->elements + rows * column->before;
    for (uint64_t first = 0; first < rows; first += AT_ONCE) {
        if (!SR_RESERVE(&own->new_keys, own->new_keys.count + AT_ONCE, &piece->error))
            return sr_piece_fail(piece);
        sr_string_query *queries = own->new_keys.at + own->new_keys.count;
        size_t count = sr_min(AT_ONCE, rows - first);
        for (size_t i = 0; i < count; i++) {
            uint64_t word = words[first + i];
            const char *text = (word & SR_IS_UNESCAPED ? own->unescaped.data : piece->start) + word % SR_IS_UNESCAPED;
            queries[i] =
                (sr_string_query){text, (uint32_t)(word >> 32), .number = numbers + (first + i) * sizeof(uint32_t)};
        }
        for (size_t i = 0; column->grain && i < count; i++)
            queries[i].length = length_to(column->grain, queries[i].text, queries[i].length);
        own->new_keys.count += sr_string_table_find_all(self->labels, queries, count);
    }
    return true;
}

static void look_up_piece(void *context, uint64_t index) {
    const search *self = context;
    sr_text_piece *piece = &self->pieces[index];
    sr_table_rows *own = piece->own;
    own->new_keys.count = 0;
    for (size_t k = 0; piece->output.size && k < self->layout->count; k++)
        if (self->layout->columns[k].is_key && !look_up_column(self, piece, &self->layout->columns[k]))
            return;
    self->absent[index] = (sr_string_list){own->new_keys.at, own->new_keys.count};
}

bool sr_number_table_keys(const sr_chunk_layout *layout, sr_string_table *labels, sr_text_piece *pieces, size_t count,
                          sr_error *error) {
    search self = {layout, labels, pieces, sr_new(count, sizeof *self.absent, error)};
    bool numbered = self.absent != NULL;
    if (numbered)
        sr_parallel(count, look_up_piece, &self);
    for (size_t i = 0; numbered && i < count; i++)
        if (!(numbered = pieces[i].state == SR_PIECE_FINE))
            *error = pieces[i].error;
    numbered = numbered && sr_string_table_intern_lists(labels, self.absent, count, &sr_command_threads, error);
    free(self.absent);
    return numbered;
}
