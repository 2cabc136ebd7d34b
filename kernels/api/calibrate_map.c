/* See calibrate_map.h. */
#include "api/calibrate_map.h"

#include "model/fit/map.h"

#include <stdlib.h>

/* They give the scale of a map of several cm to 0.001. */
enum { MOST_PRIMARIES = 6000 };
/* A track may be a primary if it has so many hits, starts within so many cm of the first row, has at most this |q/pT|
 * (c/GeV), and misses its collision by at most so many cm. */
enum { FEWEST_HITS = 70 };
static const double LATEST_START = 10, MOST_QPT = 3, FARTHEST_MISS = 12;
/* Derivatives come from fits with scales so far to either side. After a larger change, the data are tracked again. */
static const float SCALE_STEP = 0.02f;
static const double LINEAR_RANGE = 0.03;
enum { MOST_PASSES = 5, SCALE_STEPS_PER_UNIT = 1000 };
/* Two tracks that enter at one place part by about this (cm) per unit of q/pT, in the middle of the TPC. */
static const double PARTING_PER_QPT = 10;

/* Where a primary of the present event came from. */
typedef struct {
    uint64_t track;
    double time0, z;
} Origin;

typedef struct {
    const CalibrationInput *input;
    const Context *ctx;
    TpcSettings settings; /* to track with */
    Primaries primaries;
    Origin *origins; /* per primary */
    int64_t vertices;
} Survey;

/* Moves the state to the collision. */
static bool find_misses(const Survey *survey, const Origin *origin, TpcTrackState *state, double misses[MISS_AXES]) {
    return tpc_propagate_to_point(survey->input->detector, state, (double[3]){0, 0, origin->z}, misses);
}

static const int ELEMENT_OF_MISS[MISS_AXES] = {0, 2}; /* in a covariance */

static bool note_map_variances(const Survey *survey, const Origin *origin, const TpcTrackState *inner,
                               Primary *primary) {
    float param[PARAMETERS];
    for (int i = 0; i < PARAMETERS; i++) param[i] = (float)inner->param[i];
    for (int axis = 0; axis < MAP_AXES; axis++) {
        const float sizes[MAP_AXES] = {axis == 0, axis == 1, axis == 2};
        TpcTrackState state = *inner;
        for (int i = 0; i < PARAMETERS; i++)
            for (int j = 0; j <= i; j++)
                state.cov[triangle(i, j)] =
                    map_covariance(survey->ctx, sizes, (float)inner->x, param, (float)primary->side, i, j);
        if (!find_misses(survey, origin, &state, (double[MISS_AXES]){0})) return false;
        for (int k = 0; k < MISS_AXES; k++)
            primary->misses[k].map_variance[axis] = fmax(state.cov[ELEMENT_OF_MISS[k]], 0);
    }
    return true;
}

/* All but the derivatives by the scale. False if the track is no primary. */
static bool measure_primary(const Survey *survey, const TpcTracks *tracks, const Origin *origin, Primary *primary) {
    TpcTrackState inner;
    tpc_track_state(survey->input->detector, tracks, origin->track, origin->time0, &inner);
    const double qpt = survey->ctx->bend == 0 ? 0 : inner.param[P_QPT], tgl = inner.param[P_TGL];
    if (fabs(qpt) > MOST_QPT || inner.x > survey->input->detector->rows[0].x + LATEST_START) return false;
    TpcTrackState closest = inner;
    double misses[MISS_AXES];
    if (!find_misses(survey, origin, &closest, misses) || !(fabs(misses[ACROSS]) < FARTHEST_MISS)) return false;
    if (!(fabs(misses[ALONG]) < FARTHEST_MISS)) primary->vertex = NONE;

    const double cosine = cos(closest.alpha), sine = sin(closest.alpha);
    const double scatter = survey->settings.pointing_scatter * qpt;
    primary->misses[ACROSS] =
        (Miss){.value = misses[ACROSS],
               .by = {[BY_BEAM_X] = sine, [BY_BEAM_Y] = -cosine, [BY_FIELD] = qpt, [BY_ENERGY_LOSS] = qpt * fabs(qpt)},
               .variance = closest.cov[ELEMENT_OF_MISS[ACROSS]] + scatter * scatter};
    primary->misses[ALONG] =
        (Miss){.value = misses[ALONG],
               .by = {[BY_BEAM_X] = tgl * cosine, [BY_BEAM_Y] = tgl * sine},
               .variance = closest.cov[ELEMENT_OF_MISS[ALONG]] + scatter * scatter * (1 + tgl * tgl)};
    primary->place[PLACE_Z] = (float)inner.param[P_Z];
    primary->place[PLACE_X] = (float)(inner.x * cos(inner.alpha) - inner.param[P_Y] * sin(inner.alpha));
    primary->place[PLACE_Y] = (float)(inner.x * sin(inner.alpha) + inner.param[P_Y] * cos(inner.alpha));
    primary->place[PLACE_BEND] = (float)(PARTING_PER_QPT * qpt);
    return primary->misses[ACROSS].variance > 0 && primary->misses[ALONG].variance > 0 &&
           note_map_variances(survey, origin, &inner, primary);
}

static void add_primaries(Survey *survey, const TpcResult *result) {
    const TpcTracks *tracks = &result->tracks;
    Primaries *primaries = &survey->primaries;
    for (uint64_t i = 0; i < tracks->count && primaries->count < MOST_PRIMARIES; i++) {
        if (tracks->hit_offset[i + 1] - tracks->hit_offset[i] < FEWEST_HITS ||
            (tracks->flags[i] & (TPC_TRACK_LOOPER | TPC_TRACK_CROSSES_ELECTRODE)))
            continue;
        Primary *primary = &primaries->at[primaries->count];
        Origin *origin = &survey->origins[primaries->count];
        *primary = (Primary){.side = tracks->side[i], .vertex = NONE};
        *origin = (Origin){i, tracks->time0[i], 0};
        if (tracks->collision[i] != NONE) {
            const TpcCollision *collision = &result->collisions[tracks->collision[i]];
            primary->vertex = survey->vertices + 2 * (int64_t)tracks->collision[i] + (primary->side < 0);
            *origin = (Origin){i, collision->time0, collision->z};
        }
        primaries->count += measure_primary(survey, tracks, origin, primary);
    }
    survey->vertices += 2 * (int64_t)result->collision_count;
}

/* Fits the same hits with a scale to either side, for the primaries from `first` on. A primary for which either fit
 * fails keeps derivatives of 0. */
static bool note_scale_derivatives(Survey *survey, const TpcEvent *event, TpcTracks tracks, int first,
                                   TpcError *error) {
    const Primaries *primaries = &survey->primaries;
    tracks.count = survey->origins[primaries->count - 1].track + 1;
    tracks.hit_count = tracks.hit_offset[tracks.count];
    for (int sign = -1; sign <= 1; sign += 2) {
        TpcSettings settings = survey->settings;
        settings.distortion_scale += (float)sign * SCALE_STEP;
        const TpcResult *result =
            tpc_refit(survey->input->tracker, survey->input->detector, &settings, event, &tracks, error);
        if (!result) return false;
        tracks = result->tracks;
        for (int i = first; i < primaries->count; i++) {
            const Origin *origin = &survey->origins[i];
            TpcTrackState state;
            double misses[MISS_AXES];
            tpc_track_state(survey->input->detector, &tracks, origin->track, origin->time0, &state);
            if ((tracks.flags[origin->track] & TPC_TRACK_REFIT_FAILED) || !find_misses(survey, origin, &state, misses))
                misses[ACROSS] = misses[ALONG] = NAN;
            for (int k = 0; k < MISS_AXES; k++) {
                double *derivative = &primaries->at[i].misses[k].by[BY_SCALE];
                *derivative += sign * misses[k] / (2 * SCALE_STEP);
                if (sign > 0 && !isfinite(*derivative)) *derivative = 0;
            }
        }
    }
    return true;
}

static bool survey_events(Survey *survey, TpcError *error) {
    const CalibrationInput *input = survey->input;
    survey->primaries.count = 0;
    for (int i = 0; i < input->event_count && survey->primaries.count < MOST_PRIMARIES; i++) {
        const TpcResult *result =
            tpc_track(input->tracker, input->detector, &survey->settings, input->events[i], 0, error);
        if (!result) return false;
        const int first = survey->primaries.count;
        add_primaries(survey, result);
        if (survey->ctx->has_distortion && survey->primaries.count > first &&
            !note_scale_derivatives(survey, input->events[i], result->tracks, first, error))
            return false;
    }
    return true;
}

static bool fit_scale(Survey *survey, TpcError *error) {
    const int index = tpc_setting_find("distortion_scale");
    const TpcSettingInfo *info = tpc_setting_info(index);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        if (!survey_events(survey, error)) return false;
        const double old = survey->settings.distortion_scale, change = fit_scale_change(&survey->primaries);
        if (change == 0) break;
        const double scale = round((old + change) * SCALE_STEPS_PER_UNIT) / SCALE_STEPS_PER_UNIT;
        settings_store(&survey->settings, index, fmin(fmax(scale, info->min), info->max));
        if (fabs(survey->settings.distortion_scale - old) < LINEAR_RANGE) break;
    }
    return true;
}

/* The covariances are to be the fit's own, and no more is made than the inner states. */
static TpcSettings settings_for_survey(TpcSettings settings) {
    settings.error_map_x = settings.error_map_y = settings.error_map_z = 0;
    settings.dedx = settings.trd = settings.compress = 0;
    settings.refit_direction = REFIT_INWARD;
    settings.refit_reset = 1;
    return settings;
}

static bool out_of_memory(TpcError *error) {
    return tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the calibration of the map");
}

bool calibrate_map(const CalibrationInput *input, Context *ctx, TpcError *error) {
    Survey survey = {.input = input,
                     .ctx = ctx,
                     .settings = settings_for_survey(ctx->settings),
                     .primaries.at = malloc(MOST_PRIMARIES * sizeof(Primary)),
                     .primaries.scratch = malloc(MOST_PRIMARIES * sizeof(float)),
                     .origins = malloc(MOST_PRIMARIES * sizeof(Origin))};
    const bool done =
        survey.primaries.at && survey.primaries.scratch && survey.origins
            ? fit_scale(&survey, error) && (fit_map_errors(&survey.primaries, ctx) || out_of_memory(error))
            : out_of_memory(error);
    ctx->settings.distortion_scale = survey.settings.distortion_scale;
    free(survey.primaries.at);
    free(survey.primaries.scratch);
    free(survey.origins);
    return done;
}
