#include "query/state/same_job.h"

#include "data/catalog/condition.h"

/* Whether a line of the choices, as it was typed, is the `old` one. Version 0 dropped blanks, and gave every test of
 * text as c!=0. */
static bool is_old_choice(const char *old, const char *typed) {
    size_t sign = 1 + strspn(typed + 1, "=!<>");
    const char *value = typed + sign + strspn(typed + sign, " ");
    size_t length = strcspn(value, "\n");
    double number;
    while (length > 0 && value[length - 1] == ' ')
        length--;
    if (*typed == 'c' && !sr_read_number(value, length, &number))
        return strncmp(old, "c!=0\n", strlen("c!=0\n")) == 0;
    return strncmp(old, typed, sign) == 0 && strncmp(old + sign, value, length) == 0 &&
           strcspn(old + sign, "\n") == length;
}

static const char *next_line(const char *text) {
    text = strchrnul(text, '\n');
    return *text ? text + 1 : text;
}

static bool have_same_choices(const sr_state_job *a, const sr_state_job *b) {
    if (b->version < a->version)
        return have_same_choices(b, a);
    const char *old = a->choices ? a->choices : "", *typed = b->choices ? b->choices : "";
    while (a->version == SR_OLD_TALLY_VERSION && b->version > a->version && *typed && is_old_choice(old, typed)) {
        old = next_line(old);
        typed = next_line(typed);
    }
    return strcmp(old, typed) == 0;
}

const char *sr_jobs_differ_in(const sr_state_job *a, const sr_state_job *b) {
    const sr_request *own = &a->request, *other = &b->request;
    const struct {
        bool differs;
        const char *option;
    } tests[] = {
        {own->total != other->total, "--total"},
        {own->skip_nan != other->skip_nan, "--skip-nan or --missing"},
        {own->absolute != other->absolute, "--abs"},
        {own->weighted != other->weighted, "--weights"},
        {own->bitwise != other->bitwise, "--bitwise"},
        {own->atol != other->atol, "its --atol"},
        {own->rtol != other->rtol, "its --rtol"},
        {!have_same_choices(a, b), "its --where, list for --missing or units of time; --concat converts those"}};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        if (tests[i].differs)
            return tests[i].option;
    return NULL;
}
