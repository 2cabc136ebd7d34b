/* The launchers of every backend, with probes for kernels. A GPU gets the probes by run-time compilation. */
#include "tests/support/devices.h"
#include "tests/support/helpers.h"

#include <stdlib.h>

#include "tests/support/probe_kernels.h"
#include "track/sets/hit_set.h"

#define CPU_ENTRY(name) name##_probe
#include "backend/cpu_entries.h"
#include "backend/overlap.h"
TPC_KERNELS(DEFINE_CPU_ENTRY)

#define PROBE_ENTRY(name, kind, Arguments) name##_probe,
static const CpuKernel probe_table[] = {TPC_KERNELS(PROBE_ENTRY)};
#define HANDLE(name, kind, Arguments) {KERNEL_##name, #name, KIND_##kind},
static const Kernel KERNELS[] = {TPC_KERNELS(HANDLE)};
#define ARGUMENTS(name, kind, Arguments) Arguments name;
static const union { TPC_KERNELS(ARGUMENTS) } ANY_ARGUMENTS;

static void *open_with_probes(const TpcTrackerOptions *options, TpcError *error) {
    Cpu *cpu = tpc_cpu_backend()->open(options, error);
    cpu->kernels = probe_table;
    return cpu;
}

static Device *open_probing(const Backend *backend, Backend *changed) {
    TpcTrackerOptions options = {0};
    *changed = *backend;
    if (backend->open == tpc_cpu_backend()->open) {
        changed->open = open_with_probes;
    } else {
        shell_ok("cp -r '%s/kernels' . && cp '%s/tests/support/probe_kernels.h' kernels/backend/kernel_bodies.h",
                 SOURCE_FOLDER, SOURCE_FOLDER);
        options.rtc = (TpcRtcOptions){.enabled = true, .source = "kernels", .cache = "cache"};
    }
    return open_device(changed, options);
}

/* Empty planes, planes of every width around those of a batch, and one that is far fuller than the rest. */
static TpcEvent *uneven_event(void) {
    TpcEvent *event = calloc(1, sizeof *event);
    for (int plane = 0; plane < TPC_PLANES; plane++) {
        const bool edge = plane == 0 || plane == TPC_PLANES - 1;
        const int width = plane == 3000 ? 20001 : edge ? 5 : plane % 13 || plane / TPC_ROWS == 7 ? 0 : plane % 131;
        event->plane_start[plane + 1] = event->plane_start[plane] + (uint32_t)width;
    }

    return event;
}

static void check_tallies(const int32_t *tallies, const TpcEvent *event, const Kernel *kernel, int32_t count) {
    const bool by_plane = goes_by_plane(kernel);
    for (int32_t plane = 0, item = 0; plane < TPC_PLANES; plane++)
        for (; item < (int32_t)event->plane_start[plane + 1]; item++) {
            const int32_t expected = item < count ? 1 + (by_plane ? PER_PLANE * plane : 0) : 0;
            if (tallies[item] != expected)
                ck_abort_msg("%s of %d: item %d has %d, not %d", kernel->name, count, item, tallies[item], expected);
        }
}

static void probe(Device *device, const TpcEvent *event, const Kernel *kernel, int32_t count, bool in_parts) {
    const size_t words = event->plane_start[TPC_PLANES];
    begin_run(device);
    int32_t *buffer = device_take(device, "tallies", words, sizeof *buffer);
    device_fill(device, buffer, 0, words * sizeof *buffer);
    Counter *handed_out = take_counter(&(Run){.device = device});
    const Context context = {.geometry = (const void *)buffer,
                             .debug = {.index = (void *)handed_out, .capacity = count}};
    const PlaneStarts starts = {device_import(device, "starts", event->plane_start, TPC_PLANES + 1, sizeof(int32_t)),
                                event->plane_start};
    for (int32_t sector = 0, step = in_parts ? 9 : TPC_SECTORS; goes_by_plane(kernel) && sector < TPC_SECTORS;
         sector += step) {
        const Planes planes = planes_in(starts, (SectorRange){sector, sector + step});
        device_launch_planes(device, kernel, &context, &ANY_ARGUMENTS, &planes);
    }
    if (!goes_by_plane(kernel)) device_launch(device, kernel, &context, &ANY_ARGUMENTS, count);
    const int32_t *host = device_export(device, buffer, words, sizeof *buffer);
    end_run(device);
    check_tallies(host, event, kernel, count);
}

static bool is_first_of_kind(int kernel) {
    for (int earlier = 0; earlier < kernel; earlier++)
        if (KERNELS[earlier].kind == KERNELS[kernel].kind) return false;
    return true;
}

static void probe_every_kind(const Backend *backend) {
    Backend changed;
    Device *device = open_probing(backend, &changed);
    TpcEvent *event = uneven_event();
    const int32_t all = (int32_t)event->plane_start[TPC_PLANES];
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        if (!is_first_of_kind(kernel)) continue;
        probe(device, event, &KERNELS[kernel], all, false);
        if (goes_by_plane(&KERNELS[kernel]))
            probe(device, event, &KERNELS[kernel], all, true);
        else
            for (int32_t count = 0; count < 300; count += count < 2 ? 1 : 31)
                probe(device, event, &KERNELS[kernel], count, false);
    }
    device_destroy(device);

    free(event);
}

START_TEST(every_item_is_run_once_in_its_plane) { for_each_backend(probe_every_kind); }
END_TEST

SUITE(launch, every_item_is_run_once_in_its_plane)
