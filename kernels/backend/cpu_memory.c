/* Host memory for the CPU backend. Linux promises more than it has and kills the process that finds out, so a large
 * request is held against what the machine and the process's control group have left, and its pages are claimed at
 * once. They are huge pages where the system allows, which spares the kernels' scattered reads most TLB misses. */
#include "backend/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, WORTH_CHECKING = 16 << 20, PATH_SIZE = 1024 };

/* The number after `key` at the start of a line of the file; `otherwise` if there is none. */
static double read_figure(const char *folder, const char *name, const char *key, double otherwise) {
    char path[2 * PATH_SIZE], line[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file) return otherwise;
    double figure = otherwise;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        char *end;
        const double value = strtod(line + strlen(key), &end);
        if (end != line + strlen(key)) figure = value;
        break;
    }
    fclose(file);
    return figure;
}

/* What the tightest of the enclosing control groups (version 2) has left, or `most`. Cached files will give way. */
static double left_in_control_groups(double most) {
    static const char root[] = "/sys/fs/cgroup";
    char line[PATH_SIZE], folder[sizeof root + PATH_SIZE];
    snprintf(folder, sizeof folder, "%s/", root);
    FILE *file = fopen("/proc/self/cgroup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "0::/", 4) == 0)
            snprintf(folder, sizeof folder, "%s%.*s/", root, (int)strcspn(line + 3, "\n"), line + 3);
    if (file) fclose(file);
    for (char *slash = strrchr(folder, '/'); slash >= folder + strlen(root); slash = strrchr(folder, '/')) {
        *slash = '\0';
        const double limit = read_figure(folder, "memory.max", "", -1);
        if (limit < 0) continue;
        const double left = limit - read_figure(folder, "memory.current", "", 0) +
                            read_figure(folder, "memory.stat", "active_file ", 0) +
                            read_figure(folder, "memory.stat", "inactive_file ", 0);
        if (left < most) most = left;
    }
    return most;
}

static double bytes_left(void) {
    const double kilobytes =
        read_figure("/proc", "meminfo", "MemAvailable:", 1e15) + read_figure("/proc", "meminfo", "SwapFree:", 0);
    return left_in_control_groups(1024 * kilobytes);
}

bool tpc_host_has_room(uint64_t bytes) { return bytes < WORTH_CHECKING || (double)bytes <= bytes_left(); }

void *tpc_cpu_allocate(void *state, MemoryKind kind, uint64_t bytes) {
    (void)kind;
    if (!tpc_host_has_room(bytes)) return NULL;
    void *memory = NULL;
    if (posix_memalign(&memory, bytes < HUGE_PAGE ? 256 : HUGE_PAGE, bytes) != 0) return NULL;
    if (bytes < HUGE_PAGE) return memory;
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    const Cpu *cpu = state;
#pragma omp parallel for num_threads(cpu->threads)
    for (uint64_t at = 0; at < bytes; at += PAGE) ((volatile char *)memory)[at] = 0;
    return memory;
}
