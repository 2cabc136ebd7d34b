/* Everything in which the records of two runs differ, but for their results and times. */
#ifndef QA_COMPARE_DIFFERENCES_H
#define QA_COMPARE_DIFFERENCES_H

#include <jansson.h>

/* A list of {"name", "base", "new"}, all texts; NULL if memory is short. What only one run recorded, as runs of two
 * versions do, comes last and has "one_sided". */
json_t *record_differences(const json_t *base, const json_t *now);

#endif
