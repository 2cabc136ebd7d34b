/* dlopen, with a message. */
#include "display/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *file, const char *const *names, void *table, TpcError *error) {
    void *library = dlopen(file, RTLD_NOW);
    if (!library) return tpc_fail(error, TPC_NO_RESOURCE, "the display needs %s: %s", file, dlerror());
    for (size_t i = 0; names[i]; i++) {
        const void *address = dlsym(library, names[i]);
        if (!address)
            return tpc_fail(error, TPC_NO_RESOURCE, "%s is too old for the display: it lacks %s", file, names[i]);
        memcpy((char *)table + i * sizeof address, &address, sizeof address);
    }
    return true;
}
