/* See environment.h. */
#include "api/environment.h"

HostEnvironment environment_enter(void) {
    HostEnvironment host;
    fegetenv(&host.floats);
    fesetenv(FE_DFL_ENV);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    host.locale = plain ? uselocale(plain) : (locale_t)0;
    return host;
}

void environment_leave(const HostEnvironment *host) {
    if (host->locale) freelocale(uselocale(host->locale));
    fesetenv(&host->floats);
}
