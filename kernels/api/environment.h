/* The host program's locale and floating-point modes must not reach the library: a decimal comma would change what a
 * setting means, a rounding mode or flushed denormals would change results, and idle lanes raise exceptions freely. */
#ifndef TPC_ENVIRONMENT_H
#define TPC_ENVIRONMENT_H

#include <fenv.h>
#include <locale.h>

typedef struct {
    fenv_t floats;
    locale_t locale;
} HostEnvironment;

HostEnvironment environment_enter(void);
void environment_leave(const HostEnvironment *host);

/* Gives this thread C's defaults until the end of the block, and then the host's environment back, flags and all. */
#define USE_DEFAULT_ENVIRONMENT                                                                                        \
    const HostEnvironment host_environment __attribute__((cleanup(environment_leave), unused)) = environment_enter()

#endif
