#include "tests/support/plain_model.h"

#include <math.h>

PlainModel plain_model(void) {
    TpcSettings *defaults = tpc_settings_create();
    const PlainModel model = {tpc_detector_nominal(), *defaults, {true, true}};
    tpc_settings_destroy(defaults);
    return model;
}

static double squared(double value) { return value * value; }
static bool by_chance(Random *random, double share) { return random_between(random, 0, 1) < share; }

static double pitch_of(const PlainModel *model, int row, int axis) {
    return axis ? model->detector.drift_velocity : model->detector.rows[row].pad_width;
}

static double diffusion_of(const PlainModel *model, const HitSample *hit, int axis) {
    return squared(axis ? model->settings.diffusion_z : model->settings.diffusion_y) * hit->drift;
}

HitSample random_hit(const PlainModel *model, int row, double ionisation, Random *random) {
    HitSample hit = {.row = row, .hits_inside = row, .hits_outside = TPC_ROWS - 1 - row};
    hit.ionisation = (float)ionisation;
    hit.drift = (float)random_between(random, 0, 250);
    hit.occupancy = (float)(0.004 * exp(random_between(random, 0, 4)));
    for (int axis = 0; axis < 2; axis++) hit.slope[axis] = (float)(0.7 * random_gauss(random));
    for (int flag = SAMPLE_SPLIT_PAD; flag <= SAMPLE_SHARED; flag *= 2) hit.flags |= by_chance(random, 0.1) ? flag : 0;
    const PlainCrossing crossing = plain_crossing(model, &hit);
    hit.charge = (float)(crossing.typical_charge * exp(0.6 * random_gauss(random)));
    for (int axis = 0; axis < 2; axis++) {
        const double width = crossing.typical_width[axis] * exp(0.5 * random_gauss(random));
        hit.width[axis] = by_chance(random, 0.1) ? 0 : (float)width;
    }
    return hit;
}

PlainCrossing plain_crossing(const PlainModel *model, const HitSample *hit) {
    const struct TpcSettings *s = &model->settings;
    const double height = model->detector.rows[hit->row].pad_height;
    PlainCrossing crossing = {.path = height * sqrt(1 + squared(hit->slope[0]) + squared(hit->slope[1]))};
    crossing.typical_charge = hit->ionisation * crossing.path;
    for (int axis = 0; axis < 2; axis++) {
        const double pitch = pitch_of(model, hit->row, axis), span = height * fabsf(hit->slope[axis]);
        const double response = axis ? s->width_time : s->width_pad, seen = axis ? s->width_seen_z : s->width_seen_y;
        crossing.typical_width[axis] =
            squared(response * pitch) + seen * (diffusion_of(model, hit, axis) + span * span / 12);
        crossing.is_long |= span > (axis ? 3 : 2) * pitch;
    }
    return crossing;
}

PlainErrors plain_errors(const PlainModel *model, const HitSample *hit) {
    const struct TpcSettings *s = &model->settings;
    const TpcRow *row = &model->detector.rows[hit->row];
    const PlainCrossing crossing = plain_crossing(model, hit);
    const double charge = model->measured.charges ? hit->charge : crossing.typical_charge;
    const double ratio = charge / crossing.typical_charge, per_charge = 0.7 / charge + 0.3 / crossing.typical_charge;
    const double share = model->measured.charges ? ratio : row->pad_height / crossing.path;
    const double heavy = fmin(fmax(ratio - 1, 0), 4), lack = crossing.is_long ? fmax(1 - share, 0) : 0;
    const double along =
        squared(row->pad_height) / 12 *
        (s->error_clumps * per_charge + s->error_heavy * heavy / (1 + heavy) + s->error_partial * lack);
    const double to_cage = row->x - model->detector.rows[0].x + 1.7;
    const double base =
        squared(s->error_floor) + squared(s->error_cage * exp(-to_cage / 5)) + s->error_occupancy * hit->occupancy;
    const double by_width = (hit->flags & (SAMPLE_SPLIT_PAD | SAMPLE_SPLIT_TIME) ? s->error_split_width : 0) +
                            (hit->flags & SAMPLE_SHARED ? s->error_shared : 0);
    PlainErrors errors = {.covariance = along * hit->slope[0] * hit->slope[1], .charge_ratio = ratio};
    for (int axis = 0; axis < 2; axis++) {
        const double pitch2 = squared(pitch_of(model, hit->row, axis)), typical = crossing.typical_width[axis];
        const double width = model->measured.widths ? hit->width[axis] : typical;
        const double excess = fmax(width - (1 + s->width_tolerance) * typical, 0);
        const double statistics =
            (s->error_charge * diffusion_of(model, hit, axis) + (axis ? s->error_time : s->error_pad) * pitch2) *
            per_charge;
        const double steps =
            (hit->flags & (axis ? SAMPLE_SPLIT_TIME : SAMPLE_SPLIT_PAD) ? squared(s->error_split) : 0) +
            (width == 0 ? squared(s->error_single) : 0);
        const double edge = axis == 0 && (hit->flags & SAMPLE_EDGE) ? squared(s->error_edge) * pitch2 : 0;
        errors.bias_variance[axis] =
            excess * (s->error_merged + s->error_merged_heavy * heavy) + by_width * width + edge;
        errors.variance[axis] = base + statistics + steps * pitch2 + errors.bias_variance[axis] +
                                squared(hit->slope[axis]) * (along + s->error_angle * row->pad_height);
    }
    return errors;
}

double plain_dedx_correction(const PlainModel *model, const HitSample *hit) {
    const struct TpcSettings *s = &model->settings;
    const double gain = hit->row < 63    ? 0
                        : hit->row < 97  ? s->dedx_oroc1
                        : hit->row < 127 ? s->dedx_oroc2
                                         : s->dedx_oroc3;
    return s->dedx_path * log(plain_crossing(model, hit).path) +
           s->dedx_drift * (hit->drift / model->detector.drift_length - 0.5) +
           s->dedx_angle * squared(sin(atan((double)hit->slope[0]))) + s->dedx_occupancy * hit->occupancy + gain;
}
