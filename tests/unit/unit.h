/* What the unit tests share: checks, seeded numbers, and exact arithmetic from MPFR.
 * A test program takes the name of one case. UNIT_SEED picks other inputs. */
#ifndef SR_UNIT_H
#define SR_UNIT_H

#include <stdint.h>
#include <stdio.h>

#include <mpfr.h>

#include "core/exact/number.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *name;
    void (*run)(void);
} unit_case;

/* Each program defines it. It ends with a null name. */
extern const unit_case unit_cases[];

#define CHECK(condition) ((condition) ? (void)0 : unit_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void unit_fail(const char *file, int line, const char *condition);

uint64_t random_bits(void);
/* Both ends are included. */
int random_between(int least, int most);
/* Of either sign, with exactly `bits` significant bits, and just under 2^top in size. */
double random_double(int bits, int top);
/* An exponent at or near one where a guard or a format ends. */
int random_edge(void);

/* Enough that sums of products of doubles are exact, and that no quotient or root of one seems a tie when it is not. */
enum { EXACT_BITS = 12000 };
#define EXACT(name) MPFR_DECL_INIT(name, EXACT_BITS)

void exact_add_product(mpfr_t sum, double a, double b);
/* Whether `bits` are those of x rounded to the format, to nearest with ties to even. An exact zero is +0. */
bool rounds_to(const mpfr_t x, sr_dtype format, uint64_t bits);

#ifdef __cplusplus
}
#endif

#endif
