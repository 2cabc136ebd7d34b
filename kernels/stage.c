/* See stage.h. */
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

void chain_begin(Chain *chain, Device *device, const TpcDetector *detector, const TpcSettings *settings,
                 unsigned want) {
    *chain = (Chain){.device = device, .detector = detector, .want = want};
    Context *ctx = &chain->context;
    ctx->settings = *settings;
    float field[3][FIELD_TERMS];
    field_coefficients(detector, FIELD_TPC, field);
    for (int axis = 0; axis < 3; axis++)
        for (int term = 0; term < TPC_FIELD_TERMS; term++)
            ctx->field[axis][term] = CURVATURE_PER_KG * field[axis][term];
    ctx->bend = -ctx->field[2][0];
    ctx->drift_per_tick = detector->drift_velocity / TICKS_PER_BIN;
    ctx->ticks_per_cm = 1 / ctx->drift_per_tick;
    ctx->drift_length = detector->drift_length;
    ctx->z_at_collision = detector->drift_length + detector->time_offset * detector->drift_velocity;
    ctx->continuous = detector->continuous;
    describe_geometry(detector, &chain->geometry);
    ctx->geometry = device_import(device, "geometry", &chain->geometry, 1, sizeof chain->geometry);
    ctx->has_distortion = detector->distortion != NULL;
    if (ctx->has_distortion)
        ctx->distortion =
            device_import(device, "distortion", detector->distortion, distortion_bytes(detector->distortion), 1);
}

void add_note(TpcResult *result, TpcNote note) {
    if (note.count && result->note_count < TPC_MAX_NOTES) result->notes[result->note_count++] = note;
}

void release_buffers(Chain *chain, const void *const *buffers, size_t count) {
    for (size_t i = 0; i < count; i++) device_release(chain->device, buffers[i]);
}

Counter *take_counter(Chain *chain) {
    Counter *counter;
    TAKE_FILLED(chain, counter, 1, 0);
    return counter;
}

int64_t read_counter(Chain *chain, Counter *counter) {
    Counter value = 0;
    device_download(chain->device, &value, counter, sizeof value);
    RELEASE(chain, counter);
    return (int64_t)value;
}
