/* What a check is about. Many figures tell of one loss, so regressions are counted, shown and accepted by subject. */
#ifndef QA_COMPARE_SUBJECTS_H
#define QA_COMPARE_SUBJECTS_H

#include "tpctrack.h"

typedef struct {
    const char *name;
    const char *plot; /* its name in qa/page/gallery.c; empty if the gallery has none */
} CheckSubject;

/* Of a key: "strict.fake", "arrays.param", "time.total" or "time.<kernel>". */
CheckSubject subject_of(const char *key);

/* Losses that are meant. Each is a subject, or a pattern of keys. */
typedef struct {
    const char *const *names;
    int count;
} Accepted;

bool is_accepted(Accepted accepted, const char *key);
/* Fails on a name that stands for nothing. */
bool accepted_check(Accepted accepted, TpcError *error);

/* By the shell's patterns, with @(a|b) for alternatives. */
bool name_matches(const char *name, const char *pattern);

#endif
