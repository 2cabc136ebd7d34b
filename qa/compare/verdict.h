/* Chance alone may raise an alarm with 1.5% from the total time, 1% from all kernels together and 2% from all figures
 * together, so less than one time in twenty in all. */
#ifndef QA_COMPARE_VERDICT_H
#define QA_COMPARE_VERDICT_H

#include <stdbool.h>

#define COMPARE_TOTAL_LEVEL 0.015
#define COMPARE_KERNELS_LEVEL 0.01
#define COMPARE_FIGURES_LEVEL 0.02

typedef enum {
    VERDICT_NONE, /* not judged */
    VERDICT_SAME,
    VERDICT_INCONCLUSIVE, /* the noise could hide a slowdown */
    VERDICT_BETTER,
    VERDICT_WORSE,
    VERDICT_MOVED /* a kernel is slower while the total is faster; an array changed, and a figure says how well */
} Verdict;

static inline bool is_change(Verdict verdict) { return verdict == VERDICT_WORSE || verdict == VERDICT_BETTER; }

#endif
