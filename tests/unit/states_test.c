/* The flat states of splitred.h, held against one call over all the rows. */
#include <dlfcn.h>
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "splitred.h"
#include "unit.h"

#define MUST(call) must(call, __LINE__)
#define REFUSED(call, text) CHECK((call) == SR_INVALID && strstr(sr_last_error(), text))

enum { ROWS = 300, MIDDLE = 3, LAST = 2, ROW = MIDDLE * LAST, GROUPS = 5, MOST_CELLS = GROUPS * ROW, MOST_PARTS = 6 };

static const sr_tensor_dtype f64 = {SR_DL_FLOAT, 64, 1}, i64 = {SR_DL_INT, 64, 1}, boolean = {SR_DL_BOOL, 8, 1};

typedef struct {
    double x[ROWS * ROW], y[ROWS * ROW], weights[ROWS * ROW];
    int64_t group[ROWS];
    bool where[ROWS * ROW];
} arrays;

static arrays data;
static sr_queue queue;

typedef struct {
    const char *ops, *dtype;
    bool of_integers, paired, weighted, masked, grouped, skip_nan;
    int32_t axes[3], axis_count;
    uint64_t ddof;
} recipe;

/* A job over some of the rows. It must stay in place. */
typedef struct {
    int64_t shape[3];
    sr_tensor x, y, weights, where, group;
    sr_job job;
} slice;

typedef struct {
    sr_forms forms;
    sr_tensor tensors[SR_MAX_OPS];
    uint64_t values[SR_MAX_OPS][MOST_CELLS];
} results;

typedef struct {
    void *bytes;
    size_t size;
} saved;

/* Pinned memory, which card 0 can reach. If it is set, states are copied here for each call, and made there. */
static struct {
    arrays data;
    results out;
    uint32_t faults;
    uint64_t states[2][1 << 16];
} * on_card;

static void must(sr_code code, int line) {
    if (code != SR_SUCCESS)
        unit_fail(__FILE__, line, sr_last_error());
}

static sr_context *context(void) {
    static sr_context *shared;
    if (!shared)
        MUST(sr_context_new(2, &shared));
    return shared;
}

static sr_tensor tensor(void *elements, sr_tensor_dtype dtype, int32_t ndim, int64_t *shape) {
    return (sr_tensor){elements, {SR_DL_CPU, 0}, ndim, dtype, shape, NULL, 0};
}

static const sr_job *cut(slice *s, const recipe *how, int64_t first, int64_t end) {
    *s = (slice){.shape = {end - first, MIDDLE, LAST}};
    s->x = tensor(data.x + first * ROW, how->of_integers ? i64 : f64, 3, s->shape);
    s->y = tensor(data.y + first * ROW, s->x.dtype, 3, s->shape);
    s->weights = tensor(data.weights + first * ROW, f64, 3, s->shape);
    s->where = tensor(data.where + first * ROW, boolean, 3, s->shape);
    s->group = tensor(data.group + first, i64, 1, s->shape);
    s->job = (sr_job){.ops = how->ops,
                      .x = &s->x,
                      .y = how->paired ? &s->y : NULL,
                      .axes = how->axes,
                      .axis_count = how->axis_count,
                      .group = how->grouped ? &s->group : NULL,
                      .groups = how->grouped ? GROUPS : 0,
                      .weights = how->weighted ? &s->weights : NULL,
                      .where = how->masked ? &s->where : NULL,
                      .skip_nan = how->skip_nan,
                      .ddof = how->ddof,
                      .dtype = how->dtype};
    return &s->job;
}

static void prepare(results *out, const sr_partial_type *type) {
    memset(out, 0, sizeof *out);
    sr_partial_forms(type, &out->forms);
    for (int k = 0; k < out->forms.count; k++)
        out->tensors[k] = tensor(out->values[k], out->forms.dtypes[k], out->forms.ndim, out->forms.shape);
}

/* The driver's functions take only pointers and integers, so these are passed as words. */
static void drive(const char *name, uintptr_t a, uintptr_t b, uintptr_t c) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*function)(uintptr_t, uintptr_t, uintptr_t);
    CHECK(driver && (*(void **)&function = dlsym(driver, name)) && function(a, b, c) == 0);
}

static sr_partial on_host(const sr_partial_type *type, const void *state) {
    return (sr_partial){(sr_partial_type *)type, (void *)state, {SR_DL_CPU, 0}};
}

static sr_partial placed(const sr_partial_type *type, const void *state, int slot) {
    if (!on_card)
        return on_host(type, state);
    CHECK(state && sr_partial_size(type) <= sizeof *on_card->states);
    memcpy(on_card->states[slot], state, sr_partial_used(type, state));
    return (sr_partial){(sr_partial_type *)type, on_card->states[slot], {SR_DL_CUDA, 0}};
}

/* Takes the code of a call, and brings back the state that it worked on. */
static sr_code settle(sr_code code, const sr_partial *there, void *state) {
    if (!on_card || code != SR_SUCCESS)
        return code;
    CHECK(state);
    drive("cuStreamSynchronize", 0, 0, 0);
    memcpy(state, there->data, sr_partial_used(there->type, there->data));
    code = sr_explain_faults(on_card->faults);
    on_card->faults = 0;
    return code;
}

static sr_code merge(const sr_partial_type *type, void *state, const void *later) {
    const sr_partial own = placed(type, state, 0), other = later == state ? own : placed(type, later, 1);
    return settle(sr_partial_merge(context(), &own, &other, &queue), &own, state);
}

static sr_code update(const sr_partial_type *type, void *state, const sr_job *job) {
    const sr_partial own = placed(type, state, 0);
    return settle(sr_partial_update(context(), &own, job, &queue), &own, state);
}

static void *started(const sr_partial_type *type) {
    void *state = malloc(sr_partial_size(type));
    CHECK(state);
    memset(state, UINT8_MAX, sr_partial_size(type));
    const sr_partial own = placed(type, state, 0);
    MUST(settle(sr_partial_start(context(), &own, &queue), &own, state));
    return state;
}

static void move_to_card(slice *s) {
    sr_tensor *const tensors[] = {&s->x, &s->y, &s->weights, &s->where, &s->group, NULL};
    for (sr_tensor *const *each = tensors; *each; each++) {
        (*each)->data = (char *)&on_card->data + ((char *)(*each)->data - (char *)&data);
        (*each)->device.device_type = SR_DL_CUDA;
    }
}

static void add_rows(const sr_partial_type *type, void *state, const recipe *how, int64_t first, int64_t end) {
    slice s;
    cut(&s, how, first, end);
    if (on_card)
        move_to_card(&s);
    MUST(update(type, state, &s.job));
}

static sr_partial_type *type_of(const recipe *how) {
    slice s;
    sr_partial_type *type;
    MUST(sr_partial_type_new(cut(&s, how, 0, 1), &type));
    return type;
}

static saved save(const sr_partial_type *type, const void *state) {
    saved file;
    const sr_partial own = on_host(type, state);
    MUST(sr_partial_save(&own, &file.bytes, &file.size));
    return file;
}

static void *load(const sr_partial_type *type, saved file) {
    sr_partial own;
    MUST(sr_partial_load(file.bytes, file.size, &own));
    MUST(sr_partial_update(context(), &own, sr_partial_job(own.type), NULL));
    MUST(sr_partial_update(context(), &own, sr_partial_job(type), NULL));
    sr_partial_type_free(own.type);
    free(file.bytes);
    return own.data;
}

static void require_same_bytes(saved a, saved b) {
    CHECK(a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0);
    free(a.bytes);
    free(b.bytes);
}

static void require_results(const sr_partial_type *type, void *state, const recipe *how, int64_t rows) {
    static results want, here;
    results *got = on_card ? &on_card->out : &here;
    const sr_partial own = placed(type, state, 0);
    slice s;
    prepare(&want, type);
    prepare(got, type);
    for (int k = 0; k < got->forms.count; k++)
        got->tensors[k].device = own.device;
    MUST(sr_compute(context(), cut(&s, how, 0, rows), want.tensors, want.forms.count, NULL));
    MUST(settle(sr_partial_finish(context(), &own, got->tensors, got->forms.count, &queue), &own, state));
    if (memcmp(want.values, got->values, sizeof want.values) != 0)
        unit_fail(__FILE__, __LINE__, how->ops);
}

/* With ties, with the whole range of exponents, or with NaNs and infinities among them. */
static double draw_element(int kind, bool of_integers) {
    static const double specials[] = {NAN, INFINITY, -INFINITY, -0.0};
    if (of_integers)
        return sr_double(kind ? random_bits() : (uint64_t)random_between(-2, 2));
    if (kind == 2 && random_between(0, 150) == 0)
        return specials[random_between(0, 3)];
    return kind ? random_double(53, random_between(-1000, 1024)) : random_between(-2, 2);
}

static void draw_data(bool of_integers) {
    int kind = random_between(0, 2), kept = random_between(0, 20);
    for (int i = 0; i < ROWS * ROW; i++) {
        data.x[i] = draw_element(kind, of_integers);
        data.y[i] = draw_element(kind, of_integers);
        data.weights[i] = fabs(draw_element(kind > 0, false));
        data.where[i] = random_between(0, kept * kept) == 0;
        data.group[i / ROW] = random_between(0, GROUPS - 2);
    }
}

static recipe draw_recipe(void) {
    static const recipe kinds[] = {
        {.ops = "sum"},
        {.ops = "max,argmin"},
        {.ops = "sum,asum,norm,mean,var,min,argmax,absmin,absmax,range,count,nans,infs,nonzero"},
        {.ops = "skew,kurtosis,sumsq"},
        {.ops = "dot", .paired = true},
        {.ops = "dot,cov,corr,slope,cosine,dist,reldist,maxdiff,argdiff,ulps,differ", .paired = true},
        {.ops = "sum", .weighted = true},
        {.ops = "mean,std,argmax,count", .weighted = true},
        {.ops = "cov,corr", .paired = true, .weighted = true}};
    recipe how = kinds[random_between(0, sizeof kinds / sizeof *kinds - 1)];
    how.of_integers = random_between(0, 3) == 0;
    how.masked = random_between(0, 2) == 0;
    how.grouped = random_between(0, 2) == 0;
    how.skip_nan = random_between(0, 1);
    how.ddof = (uint64_t)random_between(0, 1);
    how.dtype = how.of_integers || strstr(how.ops, "ulps") ? "f64" : random_between(0, 2) ? NULL : "f32";
    how.axis_count = 1;
    for (int32_t axis = 1; axis < 3; axis++)
        if (random_between(0, 1))
            how.axes[how.axis_count++] = axis;
    return how;
}

/* As it is, as a copy of its flat bytes, or through a file. */
static void *moved(const sr_partial_type *type, void *state) {
    int way = random_between(0, 2);
    if (way == 0)
        return state;
    void *copy = way == 1 ? memcpy(started(type), state, sr_partial_size(type)) : load(type, save(type, state));
    free(state);
    return copy;
}

static void split_and_merge(const recipe *how) {
    sr_partial_type *type = type_of(how);
    void *parts[MOST_PARTS] = {0}, *whole = started(type), *at_once = started(type);
    int count = random_between(1, MOST_PARTS), rows = 0;
    for (int i = 0; i < count; i++) {
        int end = rows + (random_between(0, 4) ? random_between(1, ROWS / MOST_PARTS) : 0);
        add_rows(type, parts[i] = started(type), how, rows, end);
        add_rows(type, whole, how, rows, end);
        require_results(type, whole, how, rows = end);
    }
    for (; count > 1; count--) {
        int i = random_between(0, count - 2);
        void *later = moved(type, parts[i + 1]);
        MUST(merge(type, parts[i] = moved(type, parts[i]), later));
        free(later);
        memmove(parts + i + 1, parts + i + 2, (size_t)(count - i - 2) * sizeof *parts);
    }
    require_results(type, *parts, how, rows);
    add_rows(type, at_once, how, 0, rows);
    require_same_bytes(save(type, at_once), save(type, whole));
    require_same_bytes(save(type, at_once), save(type, *parts));
    free(*parts);
    free(whole);
    free(at_once);
    sr_partial_type_free(type);
}

static void splits(void) {
    for (int trial = 0; trial < 400; trial++) {
        const recipe how = draw_recipe();
        draw_data(how.of_integers);
        split_and_merge(&how);
    }
}

static const recipe plain = {.ops = "sum,var,argmax", .axis_count = 1};

static void draw_wide_data(void) {
    for (int i = 0; i < ROWS * ROW; i++)
        data.x[i] = draw_element(1, false);
}

static void itself(void) {
    sr_partial_type *type = type_of(&plain);
    void *state = started(type);
    draw_wide_data();
    memcpy(data.x + sizeof data.x / sizeof *data.x / 2, data.x, sizeof data.x / 2);
    if (on_card)
        on_card->data = data;
    add_rows(type, state, &plain, 0, ROWS / 2);
    MUST(merge(type, state, state));
    require_results(type, state, &plain, ROWS);
    sr_code code = SR_SUCCESS;
    for (int doubling = 0; doubling < 64 && code == SR_SUCCESS; doubling++)
        code = merge(type, state, state);
    REFUSED(code, "2^63");
    free(load(type, save(type, state)));
    free(state);
    sr_partial_type_free(type);
}

static void card(void) {
    void *primary = NULL;
    int device;
    queue.workspace_size = 256 << 20;
    drive("cuInit", 0, 0, 0);
    drive("cuDeviceGet", (uintptr_t)&device, 0, 0);
    drive("cuDevicePrimaryCtxRetain", (uintptr_t)&primary, 0, 0);
    drive("cuCtxSetCurrent", (uintptr_t)primary, 0, 0);
    drive("cuMemHostAlloc", (uintptr_t)&on_card, sizeof *on_card, 0);
    drive("cuMemAlloc_v2", (uintptr_t)&queue.workspace, queue.workspace_size, 0);
    on_card->faults = 0;
    queue.faults = &on_card->faults;
    for (int trial = 0; trial < 30; trial++) {
        const recipe how = draw_recipe();
        draw_data(how.of_integers);
        on_card->data = data;
        split_and_merge(&how);
    }
    itself();
    sr_partial_type *type = type_of(&plain);
    void *state = started(type), *alien = calloc(1, sr_partial_size(type));
    REFUSED(merge(type, state, alien), "no state of this type");
    free(alien);
    free(state);
    sr_partial_type_free(type);
}

static void rounding(void) {
    sr_partial_type *type = type_of(&plain);
    void *state = started(type), *later = started(type);
    draw_wide_data();
    fesetround(FE_UPWARD);
    add_rows(type, state, &plain, 0, ROWS / 2);
    add_rows(type, later, &plain, ROWS / 2, ROWS);
    MUST(merge(type, state, later));
    void *loaded = load(type, save(type, state));
    require_results(type, loaded, &plain, ROWS);
    CHECK(fegetround() == FE_UPWARD);
    free(loaded);
    free(later);
    free(state);
    sr_partial_type_free(type);
}

static void misuse(void) {
    const recipe grouped = {.ops = "sum", .axis_count = 1, .grouped = true};
    sr_partial_type *type = type_of(&grouped), *other = type_of(&plain), *none;
    char *state = started(type), *alien = started(other);
    slice s;
    add_rows(type, state, &grouped, 0, ROWS);
    const saved before = save(type, state);

    const sr_partial own = on_host(type, state), foreign = on_host(other, alien), crooked = on_host(type, state + 1);
    REFUSED(sr_partial_merge(context(), &own, &foreign, NULL), "the ops");
    REFUSED(merge(type, state, alien), "no state of this type");
    REFUSED(merge(type, state, NULL), "NULL");
    REFUSED(sr_partial_start(context(), &crooked, NULL), "aligned");
    REFUSED(sr_partial_finish(context(), &own, NULL, 0, NULL), "result");
    cut(&s, &grouped, 0, 2);
    s.shape[2] = 1;
    REFUSED(update(type, state, &s.job), "after the first");
    cut(&s, &grouped, 0, 2);
    s.job.where = &s.where;
    REFUSED(update(type, state, &s.job), "mask");
    data.group[1] = GROUPS;
    REFUSED(update(type, state, cut(&s, &grouped, 0, 2)), "group");
    require_same_bytes(before, save(type, state));

    REFUSED(sr_partial_type_new(cut(&s, &(recipe){.ops = "sum", .axes = {1}, .axis_count = 1}, 0, 2), &none), "axis 0");
    cut(&s, &plain, 0, 2);
    s.job.offsets = &s.group;
    REFUSED(sr_partial_type_new(&s.job, &none), "offsets");
    CHECK(!none);
    free(state);
    free(alien);
    sr_partial_type_free(type);
    sr_partial_type_free(other);
}

static void damage(void) {
    const recipe how = {.ops = "sum,argmax", .axes = {0, 1}, .axis_count = 2, .grouped = true};
    sr_partial_type *type = type_of(&how);
    void *state = started(type);
    sr_partial none;
    draw_data(false);
    add_rows(type, state, &how, 0, 8);
    saved file = save(type, state);
    uint8_t *bytes = file.bytes;
    for (size_t at = 0; at < file.size; at++) {
        CHECK(sr_partial_load(bytes, at, &none) == SR_INVALID && !none.type && !none.data);
        for (int bit = 0; bit < 8; bit++) {
            bytes[at] ^= (uint8_t)(1 << bit);
            CHECK(sr_partial_load(bytes, file.size, &none) == SR_INVALID && !none.type && !none.data);
            bytes[at] ^= (uint8_t)(1 << bit);
        }
    }
    free(load(type, file));
    free(state);
    sr_partial_type_free(type);
}

static size_t read_file(const char *path, void *to, size_t most) {
    FILE *file = fopen(path, "rb");
    CHECK(file);
    size_t size = fread(to, 1, most, file);
    fclose(file);
    return size;
}

static void write_state(const char *path, const sr_partial_type *type, const void *state) {
    const saved out = save(type, state);
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(out.bytes, 1, out.size, file) == out.size && fclose(file) == 0);
    free(out.bytes);
}

/* Reads the arrays from raw files, and saves the states of their two halves for each job, as NAME.0 and NAME.1. */
static void halves(void) {
    static const struct {
        const char *name;
        recipe how;
    } jobs[] = {{"plain", {.ops = "sum,var,argmax", .axes = {0, 2}, .axis_count = 2, .ddof = 1, .dtype = "f32"}},
                {"masked", {.ops = "sum,argmin", .axis_count = 1, .masked = true, .skip_nan = true}},
                {"weighted", {.ops = "mean,corr", .axis_count = 1, .weighted = true, .paired = true}},
                {"grouped", {.ops = "sum,argmax", .axis_count = 1, .grouped = true}}};
    read_file("x.raw", data.x, sizeof data.x);
    read_file("y.raw", data.y, sizeof data.y);
    read_file("weights.raw", data.weights, sizeof data.weights);
    read_file("where.raw", data.where, sizeof data.where);
    read_file("group.raw", data.group, sizeof data.group);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        for (int half = 0; half < 2; half++) {
            char path[32];
            sr_partial_type *type = type_of(&jobs[i].how);
            void *state = started(type);
            add_rows(type, state, &jobs[i].how, half * ROWS / 2, (half + 1) * ROWS / 2);
            snprintf(path, sizeof path, "%s.%d", jobs[i].name, half);
            write_state(path, type, state);
            free(state);
            sr_partial_type_free(type);
        }
}

/* Loads in.state, and saves it as out.state. */
static void resave(void) {
    static uint8_t bytes[1 << 20];
    sr_partial state;
    MUST(sr_partial_load(bytes, read_file("in.state", bytes, sizeof bytes), &state));
    write_state("out.state", state.type, state.data);
    free(state.data);
    sr_partial_type_free(state.type);
}

const unit_case unit_cases[] = {{"splits", splits}, {"itself", itself}, {"rounding", rounding},
                                {"misuse", misuse}, {"damage", damage}, {"halves", halves},
                                {"resave", resave}, {"card", card},     {NULL, NULL}};
