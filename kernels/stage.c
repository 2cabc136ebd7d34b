/* Host helpers of the stages. */
#include "stage.h"

#include "detector/distortion.h"
#include "detector/field_map.h"

/* Space charge distorts most at the inner wall; what is left of it fades over about this distance (cm). */
static const float SLACK_RANGE = 30;

/* The cosines of 10, 30, ... 170 degrees, written out so that no maths library has a say in the hash. */
static const float SECTOR_COSINES[] = {0.98480775f,  0.8660254f,   0.64278761f, 0.34202014f, 0.0f,
                                       -0.34202014f, -0.64278761f, -0.8660254f, -0.98480775f};
static const float SECTOR_SINES[] = {0.17364818f, 0.5f,        0.76604444f, 0.93969262f, 1.0f,
                                     0.93969262f, 0.76604444f, 0.5f,        0.17364818f};

static void describe_geometry(const TpcDetector *detector, Geometry *geometry) {
    for (int row = 0; row < TPC_ROWS; row++) {
        const TpcRow *from = &detector->rows[row];
        const float fade = 1 + (from->x - detector->rows[0].x) / (2 * SLACK_RANGE);
        geometry->rows[row] = (RowGeometry){from->x,
                                            from->pad_height,
                                            from->pad_width,
                                            STEPS_PER_PAD / from->pad_width,
                                            0.5f * (float)(from->pads - 1) * from->pad_width,
                                            1 / (fade * fade * fade)};
    }
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        const float half_turn = sector % SECTORS_PER_SIDE < SECTORS_PER_SIDE / 2 ? 1 : -1;
        geometry->cos_alpha[sector] = half_turn * SECTOR_COSINES[sector % (SECTORS_PER_SIDE / 2)];
        geometry->sin_alpha[sector] = half_turn * SECTOR_SINES[sector % (SECTORS_PER_SIDE / 2)];
        geometry->alpha[sector] = tpc_sector_alpha(sector);
    }
}

void chain_begin(Chain *chain, Device *device, const TpcDetector *detector, const TpcSettings *settings) {
    Work *w = &chain->work;
    chain->device = device;
    w->settings = *settings;
    float field[3][FIELD_TERMS];
    field_coefficients(detector, FIELD_TPC, field);
    for (int axis = 0; axis < 3; axis++)
        for (int term = 0; term < TPC_FIELD_TERMS; term++) w->field[axis][term] = CURVATURE_PER_KG * field[axis][term];
    w->bend = -w->field[2][0];
    w->drift_per_tick = detector->drift_velocity / TICKS_PER_BIN;
    w->ticks_per_cm = 1 / w->drift_per_tick;
    w->drift_length = detector->drift_length;
    w->z_at_collision = detector->drift_length + detector->time_offset * detector->drift_velocity;
    w->continuous = detector->continuous;
    describe_geometry(detector, &chain->geometry);
    w->geometry = device_import(device, "geometry", &chain->geometry, 1, sizeof chain->geometry);
    if (detector->distortion)
        w->distortion =
            device_import(device, "distortion", detector->distortion, distortion_bytes(detector->distortion), 1);
    TAKE(chain, counters, 1);
}

void clear_counters(Chain *chain) { device_fill(chain->device, chain->work.counters, 0, sizeof(Counters)); }

Counters read_counters(Chain *chain) {
    Counters counters = {0};
    device_download(chain->device, &counters, chain->work.counters, sizeof counters);
    return counters;
}

int32_t checked_count(Chain *chain, int64_t count) {
    if (count < INT32_MAX - TPC_ROWS) return (int32_t)count;
    device_fail(chain->device, TPC_NO_RESOURCE, "the tracks of this event span more than 2^31 pad rows in all");
    return 0;
}

TrackSet make_tracks(Chain *chain, KernelId kernel, int32_t items, int32_t tracks, int64_t slots) {
    TrackSet *made = &chain->work.made;
    *made = (TrackSet){.count = tracks};
    TAKE(chain, made.at, tracks);
    slots = slots < INT32_MAX / 2 ? slots : INT32_MAX / 2;
    for (;;) {
        made->slot_capacity = checked_count(chain, slots);
        TAKE(chain, made.slots, made->slot_capacity);
        clear_counters(chain);
        device_launch(chain->device, kernel, &chain->work, items);
        slots = (int64_t)read_counters(chain).slots;
        if (slots <= made->slot_capacity) break;
        RELEASE(chain, made.slots);
    }
    made->slots_used = (int32_t)slots;
    return *made;
}

/* A larger buffer with the same first `used` elements. */
static void *regrow(Chain *chain, const char *name, void *old, int64_t used, int64_t count, size_t size) {
    void *buffer = device_take(chain->device, name, (uint64_t)count, size);
    if (used > 0) device_copy(chain->device, buffer, old, (uint64_t)used * size);
    device_release(chain->device, old);
    return buffer;
}

void reserve_tracks(Chain *chain, TrackSet *set, int64_t tracks, int64_t slots) {
    if (tracks > set->capacity) {
        set->capacity = checked_count(chain, tracks + tracks / 8);
        set->at = regrow(chain, "growing tracks", set->at, set->count, set->capacity, sizeof(Track));
    }
    if (slots > set->slot_capacity) {
        set->slot_capacity = checked_count(chain, slots + slots / 16);
        set->slots = regrow(chain, "growing slots", set->slots, set->slots_used, set->slot_capacity, sizeof(Slot));
    }
}

void append_tracks(Chain *chain, TrackSet *to, KernelId kernel, int32_t items, int32_t tracks, int64_t slots) {
    reserve_tracks(chain, to, (int64_t)to->count + tracks, to->slots_used + slots);
    chain->work.made = *to;
    clear_counters(chain);
    device_launch(chain->device, kernel, &chain->work, items);
    if (device_failed(chain->device)) return;
    to->count += tracks;
    to->slots_used += (int32_t)slots;
}

void release_tracks(Chain *chain, TrackSet *set) {
    device_release(chain->device, set->at);
    device_release(chain->device, set->slots);
    *set = (TrackSet){0};
}

void sort_by_keys(Chain *chain, KernelId kernel, int bits) {
    const int32_t count = chain->work.tracks.count;
    TAKE(chain, keys, count);
    TAKE(chain, order, count);
    device_launch(chain->device, kernel, &chain->work, count);
    device_sort(chain->device, chain->work.keys, chain->work.order, count, bits);
}

void order_by_rows(Chain *chain) {
    sort_by_keys(chain, KERNEL_key_by_rows, ROWS_KEY_BITS);
    RELEASE(chain, keys);
}

void order_by_place(Chain *chain) {
    sort_by_keys(chain, KERNEL_key_by_place, REGION_KEY_BITS);
    RELEASE(chain, keys);
}

void rank_by_quality(Chain *chain) {
    sort_by_keys(chain, KERNEL_key_by_quality, QUALITY_KEY_BITS);
    TAKE(chain, rank, chain->work.tracks.count);
    LAUNCH(chain, note_ranks, chain->work.tracks.count);
    RELEASE(chain, keys);
    RELEASE(chain, order);
}
