/* Shared libraries that are loaded when the display starts, so that the executable runs on machines that lack them.
 *
 * A library's functions are the members of a struct, made from a list with DECLARE_FUNCTION; the same list with
 * FUNCTION_NAME gives the names to load. */
#ifndef DISPLAY_LIBRARY_H
#define DISPLAY_LIBRARY_H

#include "tpctrack.h"

#define DECLARE_FUNCTION(name) __typeof__(name) *(name);
#define FUNCTION_NAME(name) #name,

/* Fills `table` with the address of each name; the names end with NULL. The library stays loaded. */
bool library_load(const char *file, const char *const *names, void *table, TpcError *error);

#endif
