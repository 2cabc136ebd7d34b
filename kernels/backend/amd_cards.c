/* See amd_cards.h. */
#include "backend/amd_cards.h"

#include "backend/host_limits.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_listed(const char *list, const char *name) {
    for (const char *at = strstr(list, name); at; at = strstr(at + 1, name))
        if (strchr(" :", at[strlen(name)])) return true;
    return false;
}

bool amd_cards_check(const char *root, const char *built, TpcError *error) {
    if (getenv("HSA_OVERRIDE_GFX_VERSION")) return true; /* the cards then pose as others */
    char pattern[1024], lacking[32] = "";
    snprintf(pattern, sizeof pattern, "%s/sys/class/kfd/kfd/topology/nodes/*", root);
    glob_t nodes = {0};
    glob(pattern, 0, NULL, &nodes);
    bool any_built = false;
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        /* Two decimal digits each for the minor version and the stepping: 90010 is gfx90a. A CPU has 0. */
        const unsigned version = (unsigned)host_figure(nodes.gl_pathv[i], "properties", "gfx_target_version ", 0, 0);
        char name[sizeof lacking];
        snprintf(name, sizeof name, "gfx%u%x%x", version / 10000, version / 100 % 100, version % 100);
        if (is_listed(built, name))
            any_built = true;
        else if (version)
            memcpy(lacking, name, sizeof name);
    }
    globfree(&nodes);
    const bool chosen = getenv("ROCR_VISIBLE_DEVICES") || getenv("HIP_VISIBLE_DEVICES");
    if (!*lacking || (any_built && chosen)) return true;
    return tpc_fail(
        error, TPC_NO_RESOURCE,
        "this machine has a %s card, but the HIP backend is built for %s: add it to TPC_HIP_ARCHITECTURES%s", lacking,
        built, any_built ? ", or hide it with ROCR_VISIBLE_DEVICES" : "");
}
