/* The decoding of pages on one thread: its scratch memory, and where the elements go. */
#ifndef SR_DATA_FORMATS_TABLE_PAGE_JOB_H
#define SR_DATA_FORMATS_TABLE_PAGE_JOB_H

#include "data/formats/table/lists.h"
#include "data/formats/table/paged.h"
#include "data/formats/table/texts.h"

enum { SR_SCRATCHES = 10, SR_SCRATCH_SLACK = 64, SR_MARK_CHOICES = 1 << 16 };

/* Runs `call(size, ...)` with a constant size of 1, 2, 4 or 8. */
#define SR_BY_SIZE(size, call, ...)                                                                                    \
    ((size) == 8   ? call(8, __VA_ARGS__)                                                                              \
     : (size) == 4 ? call(4, __VA_ARGS__)                                                                              \
     : (size) == 2 ? call(2, __VA_ARGS__)                                                                              \
                   : call(1, __VA_ARGS__))

/* What pages showed besides their elements. */
typedef struct {
    bool has_null;
    bool has_mark; /* as a value */
    sr_list_lengths lists;
} sr_page_findings;

/* The elements of some pages. */
typedef struct {
    sr_bytes elements;
    bool is_borrowed; /* they go straight to a reader's caller, so their capacity is fixed */
    sr_texts texts;
    sr_page_findings found;
} sr_page_output;

struct sr_page_job {
    const sr_paged_column *column;
    sr_page_output *output;
    sr_error *error;
    sr_bytes scratch[SR_SCRATCHES]; /* each format has its own names for them */
    sr_page_job *next_spare;
};

bool sr_page_damaged(const sr_page_job *job, const char *what);
/* Refuses more than --memory allows a page. */
bool sr_page_may_take(const sr_page_job *job, uint64_t bytes);
/* Keeps what it held. SR_SCRATCH_SLACK more bytes may be read and written. */
void *sr_page_scratch(sr_page_job *job, int which, uint64_t bytes);
/* Reads bytes of a source, all of which must be there. */
bool sr_page_fetch(const sr_page_job *job, sr_source *source, uint64_t offset, void *to, uint64_t size);
void sr_page_job_free(sr_page_job *job);

/* Whether the lists so far are as the column was found or said to be. If not, a decoder just stops. */
bool sr_lists_fit(const sr_paged_column *column, const sr_list_lengths *lists);

/* The place of the next elements, which are first written in sr_page_dtype. */
void *sr_page_room(sr_page_job *job, uint64_t count);
/* Makes them what a reader gives. `valid` is NULL, or has a byte for each, 0 for a null and else 1. */
void sr_page_finish(sr_page_job *job, void *elements, const uint8_t *valid, uint64_t count);
/* Both steps, for a column that is SR_READ_NULLS. */
bool sr_page_put_rows(sr_page_job *job, const uint8_t *valid, uint64_t count);

/* Each of `count` bits, the lowest first, as a byte. It may read and write 8 bytes more. */
void sr_expand_bits(uint8_t *to, const uint8_t *bits, unsigned skipped, uint64_t count);

#endif
