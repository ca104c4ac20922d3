#include "data/formats/table/texts.h"

#include "base/common.h"
#include "base/tuning.h"
#include "data/io/threads.h"

/* Above the number of a null. */
static const uint32_t FIRST_PLACE = (uint32_t)1 << 31;

bool sr_texts_add(sr_texts *texts, const void *text, uint32_t length, uint32_t *element, sr_error *error) {
    *element = FIRST_PLACE + (uint32_t)texts->queries.count;
    return sr_bytes_append(&texts->bytes, text, length, error) &&
           SR_PUSH(&texts->queries, ((sr_string_query){.length = length}), error);
}

typedef struct {
    const sr_string_table *labels;
    sr_texts *texts;
    size_t *absent; /* of each piece */
} search;

static void search_piece(void *context, uint64_t piece) {
    const search *self = context;
    size_t first = piece * SR_TUPLE_PIECE, count = sr_min(SR_TUPLE_PIECE, self->texts->queries.count - first);
    self->absent[piece] = sr_string_table_find_all(self->labels, self->texts->queries.at + first, count);
}

static bool find_numbers(sr_texts *texts, sr_string_table *labels, uint32_t *numbers, sr_error *error) {
    const char *text = texts->bytes.data;
    for (sr_string_query *query = texts->queries.at; query < texts->queries.at + texts->queries.count; query++) {
        *query = (sr_string_query){text, query->length, .number = numbers++};
        text += query->length;
    }
    size_t pieces = sr_divide_up(texts->queries.count, SR_TUPLE_PIECE);
    search self = {labels, texts, sr_new(pieces, sizeof *self.absent, error)};
    bool found = self.absent != NULL;
    if (found)
        sr_parallel(pieces, search_piece, &self);
    for (size_t piece = 0; found && piece < pieces; piece++)
        found =
            sr_string_table_intern_all(labels, texts->queries.at + piece * SR_TUPLE_PIECE, self.absent[piece], error);
    free(self.absent);
    return found;
}

bool sr_texts_number(sr_texts *texts, sr_string_table *labels, uint32_t *elements, uint64_t count, sr_error *error) {
    size_t places = texts->queries.count;
    if (!places)
        return true;
    uint32_t *numbers = sr_new(places, sizeof *numbers, error);
    bool found = numbers && (!labels || find_numbers(texts, labels, numbers, error));
    for (uint64_t i = 0; found && i < count; i++)
        elements[i] = elements[i] - FIRST_PLACE < places ? numbers[elements[i] - FIRST_PLACE] : elements[i];
    free(numbers);
    texts->bytes.size = texts->queries.count = 0;
    return found;
}

void sr_texts_free(sr_texts *texts) {
    sr_bytes_free(&texts->bytes);
    SR_FREE(&texts->queries);
}
