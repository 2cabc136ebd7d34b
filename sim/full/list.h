/* Arrays that grow. All zero is an empty one; free its items at the end. */
#ifndef SIM_FULL_LIST_H
#define SIM_FULL_LIST_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define LIST(Type)                                                                                                     \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

/* Both are false if memory is short. */
#define LIST_RESERVE(list, more)                                                                                       \
    ((list)->count + (more) <= (list)->capacity ||                                                                     \
     list_grow(&(list)->items, &(list)->capacity, (list)->count + (more), sizeof *(list)->items))
#define LIST_ADD(list, item) (LIST_RESERVE(list, 1) && ((list)->items[(list)->count++] = (item), true))

static inline bool list_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size) {
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, 2 * needed * item_size);
    if (!items) return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = 2 * needed;
    return true;
}

#endif
