/* See host_limits.h. */
#include "backend/host_limits.h"

#include "api/environment.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORTH_CHECKING = 16 << 20, PATH_SIZE = 1024 };

static FILE *open_in(const char *folder, const char *name) {
    char path[3 * PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

double host_figure(const char *folder, const char *name, const char *key, int index, double otherwise) {
    FILE *file = open_in(folder, name);
    if (!file) return otherwise;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    char *next = line + strlen(key);
    double figure = otherwise;
    for (int i = 0; found && i <= index; i++) {
        const char *start = next;
        figure = (double)strtoll(start, &next, 10);
        found = next != start && figure >= 0;
    }
    return found ? figure : otherwise;
}

/* Version 2 has one tree, whose controller has no name here; version 1 has one for each controller. */
static void find_own_group(const char *root, const char *controller, char *group, size_t size) {
    char line[PATH_SIZE], wanted[32], listed[PATH_SIZE + 2];
    snprintf(wanted, sizeof wanted, ",%s,", controller);
    FILE *file = open_in(root, "proc/self/cgroup");
    while (file && fgets(line, sizeof line, file)) { /* number:controller,controller:path */
        const char *names = strchr(line, ':'), *path = names ? strchr(names + 1, ':') : NULL;
        if (!path) continue;
        snprintf(listed, sizeof listed, ",%.*s,", (int)(path - names - 1), names + 1);
        if (strstr(listed, wanted)) snprintf(group, size, "%.*s", (int)strcspn(path + 1, "\n"), path + 1);
    }
    if (file) fclose(file);
}

/* A container may see its own group as the top of the tree, under a path that names the host's. Folders that are not
 * there set no limit, so the way up finds it. */
static double tightest(const char *root, const char *controller, double (*limit_of)(const char *folder)) {
    char group[PATH_SIZE] = "", folder[2 * PATH_SIZE];
    find_own_group(root, controller, group, sizeof group);
    double least = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controller, group);
        least = fmin(least, limit_of(folder));
    }
    return least;
}

static double cores_v1(const char *group) {
    return host_figure(group, "cpu.cfs_quota_us", "", 0, INFINITY) /
           fmax(host_figure(group, "cpu.cfs_period_us", "", 0, 1), 1);
}

static double cores_v2(const char *group) {
    return host_figure(group, "cpu.max", "", 0, INFINITY) / fmax(host_figure(group, "cpu.max", "", 1, 1), 1);
}

double host_core_quota(const char *root) { return fmin(tightest(root, "cpu", cores_v1), tightest(root, "", cores_v2)); }

/* Threads beyond the quota only hold the others up. */
int tpc_cpu_cores(void) {
    USE_DEFAULT_ENVIRONMENT;
    const int cores = omp_get_max_threads();
    return getenv("OMP_NUM_THREADS") ? cores : (int)fmax(fmin(ceil(host_core_quota("")), cores), 1);
}

/* Cached files will give way. */
static double bytes_v1(const char *group) {
    return host_figure(group, "memory.limit_in_bytes", "", 0, INFINITY) -
           host_figure(group, "memory.usage_in_bytes", "", 0, 0) +
           host_figure(group, "memory.stat", "total_active_file ", 0, 0) +
           host_figure(group, "memory.stat", "total_inactive_file ", 0, 0);
}

static double bytes_v2(const char *group) {
    return host_figure(group, "memory.max", "", 0, INFINITY) - host_figure(group, "memory.current", "", 0, 0) +
           host_figure(group, "memory.stat", "active_file ", 0, 0) +
           host_figure(group, "memory.stat", "inactive_file ", 0, 0);
}

double host_bytes_left(const char *root) {
    const double kilobytes = host_figure(root, "proc/meminfo", "MemAvailable:", 0, INFINITY) +
                             host_figure(root, "proc/meminfo", "SwapFree:", 0, 0);
    return fmin(1024 * kilobytes, fmin(tightest(root, "memory", bytes_v1), tightest(root, "", bytes_v2)));
}

bool tpc_host_has_room(uint64_t bytes) {
    USE_DEFAULT_ENVIRONMENT;
    return bytes < WORTH_CHECKING || (double)bytes <= host_bytes_left("");
}
