/* Looking things up in a rising list. */
#ifndef IO_SORTED_H
#define IO_SORTED_H

#include <stddef.h>
#include <stdint.h>

static inline size_t count_below(const int *rising, size_t count, int64_t limit) {
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (rising[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
