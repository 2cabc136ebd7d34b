/* See context.h. */
#include "context/context.h"

#include "detector/field_map.h"
#include "detector/response.h"

/* Space charge distorts most at the inner wall; what is left of it fades over about this distance (cm). */
static const float SLACK_RANGE = 30;

/* The cosines of 10, 30, ... 170 degrees, written out so that no maths library has a say in the hash. */
static const float SECTOR_COSINES[] = {0.98480775f,  0.8660254f,   0.64278761f, 0.34202014f, 0.0f,
                                       -0.34202014f, -0.64278761f, -0.8660254f, -0.98480775f};
static const float SECTOR_SINES[] = {0.17364818f, 0.5f,        0.76604444f, 0.93969262f, 1.0f,
                                     0.93969262f, 0.76604444f, 0.5f,        0.17364818f};

/* The field is distorted near the inner field cage, which lies this far inside the first row. The error falls by e over
 * the range (both cm). */
static const float CAGE_TO_FIRST_ROW = 1.7f, CAGE_RANGE = 5;

/* exp(-2 distance / range), as (1 + u / 16)^-16. */
static float near_cage(float distance) {
    float value = 1 / (1 + distance / (8 * CAGE_RANGE));
    for (int i = 0; i < 4; i++) value *= value;
    return value;
}

static void describe_geometry(const TpcDetector *detector, Geometry *geometry) {
    for (int row = 0; row < TPC_ROWS; row++) {
        const TpcRow *from = &detector->rows[row];
        const float fade = 1 + (from->x - detector->rows[0].x) / (2 * SLACK_RANGE);
        geometry->rows[row] = (RowGeometry){from->x,
                                            from->pad_height,
                                            from->pad_width,
                                            STEPS_PER_PAD / from->pad_width,
                                            0.5f * (float)(from->pads - 1) * from->pad_width,
                                            1 / (fade * fade * fade),
                                            near_cage(from->x - detector->rows[0].x + CAGE_TO_FIRST_ROW)};
    }
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        const float half_turn = sector % SECTORS_PER_SIDE < SECTORS_PER_SIDE / 2 ? 1 : -1;
        geometry->cos_alpha[sector] = half_turn * SECTOR_COSINES[sector % (SECTORS_PER_SIDE / 2)];
        geometry->sin_alpha[sector] = half_turn * SECTOR_SINES[sector % (SECTORS_PER_SIDE / 2)];
        geometry->alpha[sector] = tpc_sector_alpha(sector);
    }
}

Context describe_context(const TpcDetector *detector, const TpcSettings *settings, Geometry *geometry) {
    Context ctx = {
        .geometry = geometry, .distortion = detector->distortion, .has_distortion = detector->distortion != NULL};
    ctx.settings = *settings;
    ctx.model = cluster_model_of(settings);
    float field[3][FIELD_TERMS];
    field_coefficients(detector, FIELD_TPC, field);
    for (int axis = 0; axis < 3; axis++)
        for (int term = 0; term < TPC_FIELD_TERMS; term++) ctx.field[axis][term] = CURVATURE_PER_KG * field[axis][term];
    ctx.bend = -ctx.field[2][0];
    ctx.drift_per_tick = detector->drift_velocity / TICKS_PER_BIN;
    ctx.ticks_per_cm = 1 / ctx.drift_per_tick;
    ctx.drift_length = detector->drift_length;
    ctx.z_at_collision = detector->drift_length + detector->time_offset * detector->drift_velocity;
    ctx.continuous = detector->continuous;
    ctx.response = detector->response;
    ctx.has_dead_pads = ctx.response && ctx.response->has_dead_pads;
    ctx.has_pad_gains = ctx.response && ctx.response->has_gains;
    describe_geometry(detector, geometry);
    for (int chamber = 0; chamber < TPC_CHAMBERS; chamber++)
        geometry->per_chamber_gain[chamber] = 1 / (float)tpc_settings_get(settings, chamber_gain_setting(chamber));
    return ctx;
}
