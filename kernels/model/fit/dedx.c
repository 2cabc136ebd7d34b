/* Fits the corrections of dE/dx. A particle's ionisation is unknown, but it is the same in all of its rows. So the
 * corrections are those that make ln(sample) - ln(its track's level) independent of every feature.
 *
 * The level is a low quantile of the track's samples, where the truncated mean lies, and each sample counts only by the
 * side of the level that it is on; so the Landau tail has no say. The charge lost below the threshold shows in that the
 * sample depends more on the path for faint tracks than for heavy ones. */
#include "model/dedx.h"
#include "model/fit/tools.h"

#include <stdlib.h>

enum { TURNS = 25, THRESHOLD = DEDX_TERM_COUNT, UNKNOWNS };
_Static_assert((int)UNKNOWNS <= (int)MOST_UNKNOWNS, "the normal equations have room");

enum { FEWEST_DEDX_SAMPLES = 30 };
static const double LEVEL = 0.35;
/* The quantiles so far to either side of the level give the density of samples there, which sets the size of a step. */
static const double LEVEL_SPAN = 0.15;
/* The least such range of ln(sample), for charges without noise. */
static const double LEAST_RANGE = 0.02;
/* Row and path go together so closely that the data hardly tell a chamber's gain from the dependence on the path. This
 * weight per sample draws the gains to 0, where calibration should have left them. */
static const double GAIN_PRIOR = 0.01;

typedef struct {
    float feature[DEDX_TERM_COUNT], charge, per_path;
} ChargeSample;

typedef struct {
    ChargeSample at[TPC_ROWS];
    int count;
} TrackCharges;

static void list_charges(const Context *ctx, const TrackSample *track, TrackCharges *charges) {
    charges->count = 0;
    for (const HitSample *sample = track->at; sample < track->at + TPC_ROWS; sample++) {
        if (sample->row == NONE || (sample->flags & (SAMPLE_EDGE | SAMPLE_SHARED)) || !(sample->exact_charge > 0))
            continue;
        const Crossing crossing = crossing_of(ctx, sample);
        Real feature[DEDX_TERM_COUNT];
        dedx_features(ctx, &crossing, REAL(sample->occupancy), feature);
        ChargeSample *charge = &charges->at[charges->count++];
        *charge = (ChargeSample){.charge = sample->exact_charge, .per_path = LANE(crossing.per_path, 0)};
        for (int k = 0; k < DEDX_TERM_COUNT; k++) charge->feature[k] = LANE(feature[k], 0);
    }
}

/* Adds the equations for a Newton step from x. */
static void add_track(NormalEquations *equations, const TrackCharges *track, const double x[UNKNOWNS]) {
    const int count = track->count;
    float logs[TPC_ROWS], sorted[TPC_ROWS];
    double slopes[TPC_ROWS][UNKNOWNS], mean[UNKNOWNS] = {0};
    for (int i = 0; i < count; i++) {
        double correction = 0;
        for (int k = 0; k < DEDX_TERM_COUNT; k++) correction += x[k] * track->at[i].feature[k];
        sorted[i] = logs[i] = (float)(log((track->at[i].charge + x[THRESHOLD]) * track->at[i].per_path) - correction);
    }
    const double level = quantile(sorted, (size_t)count, LEVEL);
    const double range = sorted[(int)((LEVEL + LEVEL_SPAN) * count)] - sorted[(int)((LEVEL - LEVEL_SPAN) * count)];
    const double per_density = fmax(range, LEAST_RANGE) / (2 * LEVEL_SPAN);
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < DEDX_TERM_COUNT; k++) slopes[i][k] = track->at[i].feature[k];
        /* By the charge at the level, not the sample's own, or the fit would add charge merely to narrow the samples.
         */
        slopes[i][THRESHOLD] = -exp(logs[i] - level) / (track->at[i].charge + x[THRESHOLD]);
        for (int k = 0; k < UNKNOWNS; k++) mean[k] += slopes[i][k] / count;
    }
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < UNKNOWNS; k++) slopes[i][k] -= mean[k];
        add_equation(equations, slopes[i], (logs[i] > level ? LEVEL : LEVEL - 1) * per_density, 1);
    }
    for (int k = DEDX_OROC1; k <= DEDX_OROC3; k++) {
        equations->a[k][k] += GAIN_PRIOR * count;
        equations->b[k] -= GAIN_PRIOR * count * x[k];
    }
}

bool fit_dedx(ModelFit *fit) {
    Context *ctx = &fit->context;
    TrackCharges *tracks = malloc((size_t)fit->samples.count * sizeof *tracks);
    if (!tracks) return false;
    for (int i = 0; i < fit->samples.count; i++) list_charges(ctx, &fit->samples.at[i], &tracks[i]);
#define PRESENT_VALUE(term, setting) ctx->settings.setting,
    double x[UNKNOWNS] = {DEDX_TERMS(PRESENT_VALUE) ctx->settings.dedx_threshold};
    for (int turn = 0; turn < TURNS; turn++) {
        NormalEquations equations = {.size = UNKNOWNS};
        for (int i = 0; i < fit->samples.count; i++)
            if (tracks[i].count >= FEWEST_DEDX_SAMPLES) add_track(&equations, &tracks[i], x);
        double step[UNKNOWNS] = {0};
        solve_from(&equations, -INFINITY, step);
        /* A loss cannot be negative: then the others are fitted without it. */
        if (x[THRESHOLD] + step[THRESHOLD] < 0) {
            equations.size = DEDX_TERM_COUNT;
            step[THRESHOLD] = -x[THRESHOLD];
            for (int k = 0; k < DEDX_TERM_COUNT; k++) equations.b[k] -= equations.a[THRESHOLD][k] * step[THRESHOLD];
            solve_from(&equations, -INFINITY, step);
        }
        for (int k = 0; k < UNKNOWNS; k++) x[k] += step[k];
    }
    free(tracks);
#define SET_VALUE(term, setting) set_fitted(ctx, #setting, x[DEDX_##term]);
    DEDX_TERMS(SET_VALUE)
    set_fitted(ctx, "dedx_threshold", x[THRESHOLD]);
    return true;
}
