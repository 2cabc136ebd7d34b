/* What this executable was built from. cmake/build_info.cmake writes the definition. */
#ifndef IO_BUILD_INFO_H
#define IO_BUILD_INFO_H

#include <stdbool.h>
#include <time.h>

typedef struct {
    const char *commit; /* NULL if the source came from neither a clone nor `git archive` */
    time_t commit_time;
    bool dirty; /* a file that git tracks differed from the commit */
    const char *compiler;
} BuildInfo;

extern const BuildInfo build_info;

#endif
