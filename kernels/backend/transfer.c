/* Copies to, from and within a device. The long ones, clusters up and results down, go through the side queue while
 * the main queue computes. A kernel that runs beside that queue is launched here too. */
#include "backend/device_state.h"

#include <string.h>

static const char TRANSFER[] = "transfer";
static const char *const NAMES[] = {
    [COPY_WITHIN] = "copy", [COPY_UP] = "upload", [COPY_DOWN] = "download", [COPY_PEEK] = "counts"};

static void copy(Device *device, CopyKind kind, void *to, const void *from, uint64_t bytes) {
    if (bytes && device_begin_step(device))
        device_end_step(device, kind == COPY_WITHIN ? device->stage : TRANSFER, NAMES[kind],
                        device->backend->copy(device->state, QUEUE_MAIN, kind, to, from, bytes));
}

void device_copy(Device *device, void *to, const void *from, uint64_t bytes) {
    copy(device, COPY_WITHIN, to, from, bytes);
}

void device_upload(Device *device, void *to, const void *from, uint64_t bytes) {
    copy(device, COPY_UP, to, from, bytes);
}

void device_download(Device *device, void *to, const void *from, uint64_t bytes) {
    const bool staged = bytes <= STAGING_BYTES;
    copy(device, staged ? COPY_PEEK : COPY_DOWN, staged ? device->staging : to, from, bytes);
    device_wait(device, QUEUE_MAIN, "a download");
    if (!to) return;
    if (device_failed(device))
        memset(to, 0, bytes);
    else if (staged)
        memcpy(to, device->staging, bytes);
}

const void *device_import(Device *device, const char *name, const void *host, uint64_t count, size_t element_size) {
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return host;
    void *buffer = device_take(device, name, count, element_size);
    device_upload(device, buffer, host, count * element_size);
    return buffer;
}

const void *device_keep(Device *device, const char *name, const void *host, uint64_t bytes, uint64_t hash) {
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return host;
    if (bytes && device->memory.kept && device->kept_hash == hash) return device->memory.kept;
    void *copy = arena_keep(&device->memory, name, bytes, &device->error);
    device->queue_busy = false;
    device_upload(device, copy, host, bytes);
    device->kept_hash = hash;
    if (device_failed(device)) arena_keep(&device->memory, name, 0, NULL);
    return device->memory.kept;
}

/* ---- the side queue and the spare one ---- */

static void await(Device *device, Queue queue, void *marker) {
    if (device_failed(device) || !marker) return;
    device_check(device, "a transfer", device->backend->await(device->state, queue, marker));
    if (queue == QUEUE_MAIN) device->queue_busy = false; /* the wait is no part of the next step */
}

/* Holds a queue until the main one has done all that it has been given so far. */
static void follow_main_queue(Device *device, Queue queue) {
    if (device_begin_step(device)) await(device, queue, timers_last(&device->timers, QUEUE_MAIN));
}

static bool begin_step_aside(Device *device, Queue queue) {
    if (!device_failed(device)) device_check(device, "a timer", timers_mark(&device->timers, queue, NULL, NULL));
    return !device_failed(device);
}

static void end_step_aside(Device *device, Queue queue, const char *stage, const char *name, Fault fault) {
    device_check(device, name, fault ? fault : timers_mark(&device->timers, queue, stage, name));
    if (device->wait_always) device_wait(device, queue, name);
}

static void copy_aside(Device *device, CopyKind kind, void *to, const void *from, uint64_t bytes) {
    if (bytes && begin_step_aside(device, QUEUE_SIDE))
        end_step_aside(device, QUEUE_SIDE, TRANSFER, NAMES[kind],
                       device->backend->copy(device->state, QUEUE_SIDE, kind, to, from, bytes));
}

Arrival device_launch_aside(Device *device, const Kernel *kernel, const struct Context *context, const void *arguments,
                            int32_t count) {
    if (device->backend->is_host || !count) return NULL;
    const Launch launch = {kernel, context, arguments, count, .queue = QUEUE_SPARE};
    follow_main_queue(device, QUEUE_SPARE);
    if (!begin_step_aside(device, QUEUE_SPARE)) return NULL;
    end_step_aside(device, QUEUE_SPARE, device->stage, kernel->name, device->backend->launch(device->state, &launch));
    return timers_last(&device->timers, QUEUE_SPARE);
}

void *device_export(Device *device, void *buffer, uint64_t count, size_t element_size) {
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return buffer;
    if (device->export_count == MOST_EXPORTS) device_finish_exports(device);
    void *host = device_take_host(device, count, element_size);
    follow_main_queue(device, QUEUE_SIDE);
    copy_aside(device, COPY_DOWN, host, buffer, count * element_size);
    device->exports[device->export_count++] = buffer;
    return device_failed(device) ? NULL : host;
}

void device_finish_exports(Device *device) {
    if (device->export_count) await(device, QUEUE_MAIN, timers_last(&device->timers, QUEUE_SIDE));
    while (device->export_count) device_release(device, device->exports[--device->export_count]);
}

/* ---- arrays in pieces ---- */

const void *device_import_later(Device *device, const char *name, const void *host, uint64_t count,
                                size_t element_size) {
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return host;
    const void *array = device_take(device, name, count, element_size);
    follow_main_queue(device, QUEUE_SIDE); /* which may still be using that memory */
    return array;
}

void device_send(Device *device, const void *array, const void *host, uint64_t first_byte, uint64_t bytes) {
    if (bytes && !device->backend->is_host && !device_failed(device))
        copy_aside(device, COPY_UP, (char *)array + first_byte, (const char *)host + first_byte, bytes);
}

Arrival device_sent(Device *device) { return timers_last(&device->timers, QUEUE_SIDE); }

void device_await(Device *device, Arrival arrival) { await(device, QUEUE_MAIN, arrival); }

/* ---- clusters in parts ---- */

/* Nothing hides the work on the last part, so the parts shrink as they go: eight, from seven sectors to two. */
static int32_t first_plane_of(const Arrivals *arrivals, int part) {
    const int parts = arrivals->parts, left = parts - part;
    return (TPC_SECTORS - TPC_SECTORS * left * (left + parts) / (2 * parts * parts)) * TPC_ROWS;
}

/* The byte at which a part's copy begins. It is rounded up to a page, since unaligned copies are slower. */
static uint64_t first_byte_of(const Arrivals *arrivals, int part) {
    const uint32_t *plane_start = arrivals->event->plane_start;
    const uint64_t page = 4096, all = plane_start[TPC_PLANES] * sizeof(TpcCluster);
    const uint64_t byte = (plane_start[first_plane_of(arrivals, part)] * sizeof(TpcCluster) + page - 1) / page * page;
    return byte < all ? byte : all;
}

static void send_part(Device *device, int part) {
    Arrivals *arrivals = &device->arrivals;
    const uint64_t begin = first_byte_of(arrivals, part), end = first_byte_of(arrivals, part + 1);
    if (begin == end) return;
    copy_aside(device, COPY_UP, (char *)arrivals->to + begin, (const char *)arrivals->event->clusters + begin,
               end - begin);
    arrivals->arrival[part] = timers_last(&device->timers, QUEUE_SIDE);
}

const TpcCluster *device_import_clusters(Device *device, const TpcEvent *event) {
    /* A part costs some tens of calls, and the time to walk its longest chain. */
    enum { CLUSTERS_PER_PART = 1 << 21 };
    const uint32_t count = event->plane_start[TPC_PLANES], parts = 2 + count / CLUSTERS_PER_PART;
    device->arrivals = (Arrivals){.event = event, .parts = parts < MOST_PARTS ? (int)parts : MOST_PARTS};
    if (device_failed(device)) return NULL;
    if (device->backend->is_host) return event->clusters;
    device->arrivals.to = device_take(device, "clusters", count, sizeof *event->clusters);
    follow_main_queue(device, QUEUE_SIDE); /* which may still be using that memory */
    if (device->arrivals.to) send_part(device, device->arrivals.sent++);
    return device->arrivals.to;
}

/* Once the first kernels are launched, all parts are sent, so that the link stays busy while the loop waits for counts.
 */
bool device_next_planes(Device *device, Planes *planes) {
    Arrivals *arrivals = &device->arrivals;
    const int part = arrivals->handed_out;
    if (part == arrivals->parts || device_failed(device)) return false;
    planes->first = first_plane_of(arrivals, part);
    planes->end = first_plane_of(arrivals, part + 1);
    while (arrivals->to && arrivals->sent < (part == 0 ? 2 : arrivals->parts)) send_part(device, arrivals->sent++);
    await(device, QUEUE_MAIN, arrivals->arrival[arrivals->handed_out++]);
    return true;
}
