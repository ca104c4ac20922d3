#include "data/formats/table/page_reader.h"

#include "base/tuning.h"
#include "data/formats/table/dictionary.h"

enum {
    TASK_BYTES = SR_TUNED(512 << 10, 300),      /* of pages, for one thread */
    LEAST_TASK_BYTES = SR_TUNED(16 << 10, 100), /* where many columns are read side by side */
    TABLE_TASK_BYTES = SR_TUNED(16 << 20, 900), /* for one task of each of those */
    AHEAD_BYTES = SR_TUNED(256 << 20, 3000),    /* of all that a table decodes ahead */
    BUSY_A_THREAD = 2,                          /* tasks */
    TASKS_A_THREAD = 8
};

/* Pages that were left packed, and a copy of the kind's struct for each. */
typedef struct {
    sr_bytes notes; /* of sr_packed_page */
    sr_bytes pages;
} packed_list;

/* Neighbouring pages that one thread decodes. */
typedef struct task {
    sr_loop loop;
    sr_paged_column *column;
    sr_bytes pages;
    uint64_t place;          /* of its first element */
    uint64_t stated, weight; /* the bytes of their elements; and with those that decoding takes */
    bool is_estimate, is_decoded, is_accepted, leaves_packed;
    packed_list packed;
    uint64_t given; /* bytes of its output */
    sr_page_output output;
    sr_error error;
    struct task *next;
} task;

typedef struct {
    void *to;
    const void *from;
    size_t size;
} copy;

/* Places count the bytes of elements from the start of the first page. */
struct sr_page_reader {
    sr_paged_column *column;
    sr_page_cursor *cursor;
    sr_page *page; /* the next, if `has_page` */
    bool has_page, has_estimates, has_ended;
    bool is_told; /* of its reads beforehand */
    task *first, *last;
    size_t tasks, tasks_done;
    uint64_t weight;         /* of the tasks */
    uint64_t planned, given; /* places */
    uint64_t start, end;     /* of the wanted rows; `end` is SR_UNKNOWN if they are all */
    char *to;                /* the read in progress puts the byte at `given` here, or drops it */
    uint64_t asked;          /* and ends at this place */
    SR_VECTOR(copy) copies;
    sr_page_findings found;
    bool leaves_packed; /* the read in progress does */
    packed_list packed;
};

static bool append_packed(packed_list *list, const void *notes, size_t notes_size, const void *pages, size_t pages_size,
                          sr_error *error) {
    return !notes_size || (sr_bytes_append(&list->notes, notes, notes_size, error) &&
                           sr_bytes_append(&list->pages, pages, pages_size, error));
}

static void free_packed(packed_list *list) {
    sr_bytes_free(&list->notes);
    sr_bytes_free(&list->pages);
}

static sr_page_job *borrow_job(sr_paged_table *table, sr_error *error) {
    pthread_mutex_lock(&table->lock);
    sr_page_job *job = table->spare_jobs;
    table->spare_jobs = job ? job->next_spare : NULL;
    pthread_mutex_unlock(&table->lock);
    return job ? job : sr_new(1, sizeof *job, error);
}

static void return_job(sr_paged_table *table, sr_page_job *job) {
    pthread_mutex_lock(&table->lock);
    job->next_spare = table->spare_jobs;
    table->spare_jobs = job;
    pthread_mutex_unlock(&table->lock);
}

static bool decode_page(task *self, sr_page_job *job, const sr_page *page) {
    const sr_paged_kind *kind = self->column->kind;
    sr_packed_page packed = {0};
    if (self->leaves_packed && !kind->leave_packed(job, page, &packed))
        return false;
    return packed.at ? append_packed(&self->packed, &packed, sizeof packed, page, kind->page_size, job->error)
                     : kind->decode(job, page);
}

static void decode_task(void *context, uint64_t turn) {
    task *self = context;
    const sr_paged_column *column = self->column;
    sr_page_job *job = borrow_job(column->table, &self->error);
    (void)turn;
    if (!job)
        return;
    job->column = column;
    job->output = &self->output;
    job->error = &self->error;
    self->is_decoded = true;
    for (size_t at = 0; self->is_decoded && at < self->pages.size; at += column->kind->page_size)
        self->is_decoded = decode_page(self, job, (const sr_page *)(self->pages.data + at));
    return_job(column->table, job);
}

static void drop_first_task(sr_page_reader *self) {
    task *done = self->first;
    sr_paged_column *column = self->column;
    sr_error ignored;
    sr_loop_wait(&done->loop);
    for (size_t at = 0; at < done->pages.size; at += column->kind->page_size) {
        const sr_page *page = (const sr_page *)(done->pages.data + at);
        sr_dictionary_release(page->dictionary);
        if (column->kind->pass)
            column->kind->pass(column, page);
    }
    if (!done->output.is_borrowed && !SR_PUSH(&column->table->spare_buffers, done->output.elements, &ignored))
        sr_bytes_free(&done->output.elements);
    sr_texts_free(&done->output.texts);
    sr_bytes_free(&done->pages);
    free_packed(&done->packed);
    self->first = done->next;
    self->weight -= done->weight;
    self->tasks--;
    self->tasks_done++;
    free(done);
}

static uint64_t task_bytes(const sr_page_reader *self) {
    return sr_max(LEAST_TASK_BYTES, sr_min(TASK_BYTES, TABLE_TASK_BYTES / self->column->table->readers));
}

static bool is_needed(const sr_page_reader *self, uint64_t place) {
    return place < self->asked;
}

static bool peek_page(sr_page_reader *self, bool is_ahead, sr_error *error) {
    const sr_paged_kind *kind = self->column->kind;
    if (self->has_page || self->cursor->ended)
        return true;
    self->cursor->is_ahead = is_ahead;
    uint64_t rest = is_needed(self, self->planned) ? self->asked - self->planned : 0;
    self->cursor->page_bytes = rest > LEAST_TASK_BYTES ? sr_min(rest, task_bytes(self)) : task_bytes(self);
    return kind->next_page(self->column, self->cursor, memset(self->page, 0, kind->page_size), &self->has_page, error);
}

/* Takes pages of one sort until they are worth a thread's turn, or reach the end of the read in progress. */
static bool fill_task(sr_page_reader *self, task *next, sr_error *error) {
    const bool has_texts = self->page->has_texts, starts_needed = is_needed(self, self->planned);
    while (self->has_page && self->page->has_texts == has_texts) {
        uint64_t stated = sr_times(self->page->count, sr_dtype_size(self->column->dtype));
        if (next->pages.size && starts_needed && stated > self->asked - sr_min(self->asked, self->planned))
            break;
        if (!sr_bytes_append(&next->pages, self->page, self->column->kind->page_size, error))
            return false;
        self->has_page = false;
        self->planned += stated;
        next->stated += stated;
        next->is_estimate |= self->page->is_estimate;
        next->weight += sr_max(sr_max(stated, self->page->bytes), self->column->kind->page_size);
        if (next->weight >= task_bytes(self) || self->planned >= self->end ||
            (self->page->is_copy && self->planned == self->asked))
            break;
        if (!peek_page(self, !is_needed(self, self->planned), error))
            return false;
    }
    return true;
}

static bool start_task(sr_page_reader *self, sr_error *error) {
    sr_paged_table *table = self->column->table;
    const uint64_t place = self->planned;
    task *next = sr_new(1, sizeof *next, error);
    if (!next)
        return false;
    next->column = self->column;
    next->place = place;
    self->last = *(self->first ? &self->last->next : &self->first) = next;
    self->tasks++;
    bool filled = fill_task(self, next, error);
    self->weight += next->weight;
    self->has_estimates |= next->is_estimate;
    next->output.is_borrowed = self->to && !self->has_estimates && self->planned <= self->asked;
    next->leaves_packed = self->leaves_packed && next->output.is_borrowed;
    if (next->output.is_borrowed)
        next->output.elements = (sr_bytes){self->to + (place - self->given), .capacity = next->stated};
    else if (table->spare_buffers.count)
        next->output.elements = table->spare_buffers.at[--table->spare_buffers.count];
    next->output.elements.size = 0;
    if (filled)
        (is_needed(self, place) ? sr_loop_start : sr_loop_start_background)(&next->loop, 1, decode_task, next);
    return filled;
}

/* What is decoded ahead must be copied later, so it is only as much as keeps the threads busy. The first read looks no
 * further than it must, since it may be a survey's only one. Nor does one that leaves pages to a device. */
static bool wants_task(const sr_page_reader *self, size_t busy_tasks) {
    const sr_paged_table *table = self->column->table;
    const uint64_t threads = sr_threads();
    if (!self->tasks)
        return true;
    if (self->tasks >= TASKS_A_THREAD * threads || (!self->has_estimates && self->planned >= self->end) ||
        self->weight >= sr_min(AHEAD_BYTES, table->most_page_bytes) / table->readers)
        return false;
    return is_needed(self, self->planned) || (threads > 1 && self->given && !self->leaves_packed &&
                                              busy_tasks < sr_divide_up(BUSY_A_THREAD * threads, table->readers));
}

/* Those of the read in progress keep threads busy only if the other columns' reads have started too. */
static bool keeps_busy(const sr_page_reader *self, const task *own) {
    bool overlaps = self->is_told || self->column->table->readers == 1;
    return !is_needed(self, own->place) || (overlaps && own->output.is_borrowed);
}

static bool plan(sr_page_reader *self, sr_error *error) {
    size_t busy_tasks = 0;
    for (const task *next = self->first; next; next = next->next)
        busy_tasks += keeps_busy(self, next);
    for (; wants_task(self, busy_tasks); busy_tasks += keeps_busy(self, self->last)) {
        bool is_ahead = self->tasks && !is_needed(self, self->planned);
        if (!peek_page(self, is_ahead, error))
            return false;
        if (!self->has_page || (is_ahead && self->page->is_copy))
            break;
        if (!start_task(self, error))
            return false;
    }
    return true;
}

/* Of what was only claimed, a survey would have known better. */
static bool check_findings(const sr_page_reader *self, sr_error *error) {
    const sr_paged_column *column = self->column;
    const sr_page_findings *found = &self->found;
    bool lists_fit = sr_lists_fit(column, &found->lists) && !found->lists.leading;
    if (column->seen || (lists_fit && !found->has_mark && (column->has_nulls || !found->has_null)))
        return true;
    if (column->table->is_read_once && column->has_nulls)
        sr_error_set(error, SR_BAD_INPUT, "a value is the one that stands for its nulls; save the stream to a file");
    else if (!lists_fit)
        sr_error_set(error, SR_BAD_INPUT, "its lists are not all of one length; leave it out with --exclude");
    else
        sr_error_set(error, SR_BAD_INPUT, "its values contradict the file's metadata; write it again");
    column->table->store->was_misled = !column->table->is_read_once;
    return sr_fail_in_column(column, error);
}

static bool take_outcome(sr_page_reader *self, const task *done, sr_error *error) {
    const sr_page_findings *found = &done->output.found;
    if (!done->is_decoded) {
        *error = done->error;
        return sr_fail_in_column(self->column, error);
    }
    self->found.has_null |= found->has_null;
    self->found.has_mark |= found->has_mark;
    sr_lists_join(&self->found.lists, &found->lists);
    return check_findings(self, error);
}

static bool accept(sr_page_reader *self, task *next, sr_error *error) {
    const sr_paged_column *column = self->column;
    const packed_list *packed = &next->packed;
    sr_page_output *output = &next->output;
    if (next->is_accepted)
        return true;
    sr_loop_wait_helping(&next->loop);
    if (!take_outcome(self, next, error) || !append_packed(&self->packed, packed->notes.data, packed->notes.size,
                                                           packed->pages.data, packed->pages.size, error))
        return false;
    self->has_ended = self->found.lists.is_ragged;
    next->is_accepted = true;
    self->planned += output->elements.size - next->stated;
    for (task *later = next->next; later && next->is_estimate; later = later->next)
        later->place += output->elements.size - next->stated;
    if (output->elements.size != next->stated && !next->is_estimate && !column->seen)
        return SR_FAIL(error, "it is damaged (a page has fewer values than it states)") ||
               sr_fail_in_column(column, error);
    next->stated = output->elements.size;
    return sr_texts_number(&output->texts, column->seen ? NULL : column->table->labels,
                           (uint32_t *)output->elements.data, output->elements.size / sizeof(uint32_t), error) ||
           sr_fail_in_column(column, error);
}

static void copy_piece(void *copies, uint64_t index) {
    const copy *piece = (const copy *)copies + index;
    memcpy(piece->to, piece->from, piece->size);
}

/* Hands over as much of the tasks' output as is asked for. */
static bool deliver(sr_page_reader *self, sr_error *error) {
    self->copies.count = 0;
    for (task *next = self->first; next && is_needed(self, self->given) && !self->has_ended; next = next->next) {
        if (!accept(self, next, error))
            return false;
        const sr_page_output *output = &next->output;
        uint64_t size = sr_min(output->elements.size - next->given, self->asked - self->given);
        for (uint64_t at = 0; self->to && !output->is_borrowed && at < size; at += SR_COPY_PIECE / 2) {
            copy piece = {self->to + at, output->elements.data + next->given + at,
                          sr_min(SR_COPY_PIECE / 2, size - at)};
            if (!SR_PUSH(&self->copies, piece, error))
                return false;
        }
        next->given += size;
        self->given += size;
        self->to = self->to ? self->to + size : NULL;
    }
    sr_parallel(self->copies.count, copy_piece, self->copies.at);
    while (self->first && self->first->is_accepted && self->first->given == self->first->stated)
        drop_first_task(self);
    return true;
}

static bool meet_end(sr_page_reader *self, sr_error *error) {
    const sr_paged_column *column = self->column;
    sr_list_lengths *lists = &self->found.lists;
    bool is_whole = self->end == SR_UNKNOWN;
    self->has_ended = true;
    sr_lists_end_row(lists);
    if (!check_findings(self, error))
        return false;
    uint64_t rows = lists->rows || column->length != 1 ? lists->rows : self->given / sr_dtype_size(column->dtype);
    return (is_whole && rows == column->table->rows) ||
           SR_FAIL(error, "it is damaged (its pages do not hold the table's rows)") || sr_fail_in_column(column, error);
}

/* After a failure, no thread may still be writing to the caller's memory. */
static bool read_until(sr_page_reader *self, char *to, uint64_t place, sr_error *error) {
    bool is_sound = true;
    self->to = to;
    self->asked = place;
    while (is_sound && is_needed(self, self->given) && !self->has_ended)
        is_sound = plan(self, error) && (self->first ? deliver : meet_end)(self, error);
    while (!is_sound && self->first)
        drop_first_task(self);
    self->has_ended |= !is_sound;
    return is_sound;
}

bool sr_page_reader_read(sr_page_reader *self, void *to, uint64_t size, uint64_t *got, sr_error *error) {
    *got = 0;
    if (!read_until(self, NULL, self->start, error))
        return false;
    uint64_t before = self->given;
    bool is_read = read_until(self, to, before + sr_min(size, self->end - before), error);
    *got = self->given - before;
    return is_read;
}

bool sr_page_reader_read_packed(sr_page_reader *self, void *to, uint64_t size, uint64_t *got,
                                const sr_packed_page **packed, size_t *count, sr_error *error) {
    self->packed.notes.size = self->packed.pages.size = 0;
    self->leaves_packed = true;
    bool is_read = sr_page_reader_read(self, to, size, got, error);
    self->leaves_packed = false;
    *packed = (const sr_packed_page *)self->packed.notes.data;
    *count = self->packed.notes.size / sizeof **packed;
    return is_read;
}

bool sr_page_reader_unpack(sr_page_reader *self, size_t number, sr_error *error) {
    const sr_packed_page *packed = (const sr_packed_page *)self->packed.notes.data + number;
    const size_t page_size = self->column->kind->page_size;
    task one = {.column = self->column,
                .pages = {self->packed.pages.data + number * page_size, .size = page_size},
                .output = {{(char *)packed->at, .capacity = packed->element_bytes}, .is_borrowed = true}};
    decode_task(&one, 0);
    return take_outcome(self, &one, error);
}

bool sr_page_reader_expect(sr_page_reader *self, void *to, uint64_t size, sr_error *error) {
    if (self->given < self->start || self->has_ended)
        return true;
    self->is_told = true;
    self->to = to;
    self->asked = self->given + sr_min(size, self->end - self->given);
    return !is_needed(self, self->given) || plan(self, error);
}

const sr_page_findings *sr_page_reader_findings(const sr_page_reader *self) {
    return &self->found;
}

static bool find_start(sr_page_reader *self, uint64_t first, uint64_t end, sr_error *error) {
    const uint64_t length = self->column->length, size = sr_dtype_size(self->column->dtype);
    self->cursor->end_row = SR_UNKNOWN;
    self->end = end == SR_UNKNOWN ? SR_UNKNOWN : 0;
    if (end == SR_UNKNOWN || first == end)
        return true;
    *self->cursor = (sr_page_cursor){first / length, .end_row = sr_divide_up(end, length)};
    if (!peek_page(self, false, error))
        return false;
    self->start = (first - self->page->first_row * length) * size;
    self->end = (end - self->page->first_row * length) * size;
    return true;
}

sr_page_reader *sr_page_reader_open(sr_paged_column *column, uint64_t first, uint64_t end, sr_error *error) {
    sr_page_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->column = column;
    column->table->readers++;
    if ((self->cursor = sr_new(1, column->kind->cursor_size, error)) &&
        (self->page = sr_new(1, column->kind->page_size, error)) && find_start(self, first, end, error))
        return self;
    sr_page_reader_close(self);
    return NULL;
}

static void free_shared_memory(sr_paged_table *table) {
    for (size_t i = 0; i < table->spare_buffers.count; i++)
        sr_bytes_free(&table->spare_buffers.at[i]);
    SR_FREE(&table->spare_buffers);
    for (sr_page_job *job; (job = table->spare_jobs); free(job)) {
        table->spare_jobs = job->next_spare;
        sr_page_job_free(job);
    }
}

void sr_page_reader_close(sr_page_reader *self) {
    if (!self)
        return;
    while (self->first)
        drop_first_task(self);
    if (self->page && self->has_page)
        sr_dictionary_release(self->page->dictionary);
    if (self->cursor)
        sr_dictionary_release(self->cursor->dictionary);
    if (--self->column->table->readers == 0)
        free_shared_memory(self->column->table);
    free(self->cursor);
    free(self->page);
    SR_FREE(&self->copies);
    free_packed(&self->packed);
    free(self);
}
