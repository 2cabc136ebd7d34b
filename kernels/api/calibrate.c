/* Calibration: rounds of tracking, and of fitting the model to the tracks' hits. docs/model.md explains it. */
#include "api/calibrate_map.h"
#include "api/checks.h"
#include "api/environment.h"
#include "api/recycled.h"
#include "api/tracker.h"
#include "model/fit/held_out.h"

#include <stdlib.h>
#include <string.h>

/* The model shapes the tracks that it is fitted to; after so many rounds it no longer moves. */
enum { MOST_ROUNDS = 4 };
/* With fewer tracks than this, the fit would follow chance. */
enum { FEWEST_TRACKS = 100 };

typedef struct {
    CalibrationInput input;
    RunInput **copies;  /* per event: of what lay in the tracker's last result, or NULL if nothing did */
    int sampled_events; /* in this round */
} Data;

bool tpc_setting_is_fitted(int index) {
    return (index >= tpc_setting_find(FIRST_FITTED_SETTING) && index <= tpc_setting_find(LAST_FITTED_SETTING)) ||
           (index >= chamber_gain_setting(0) && index < tpc_setting_count());
}

/* Tracks further events with the fit's present settings, until it has so many samples. */
static bool add_samples(Data *data, ModelFit *fit, SampleSizes enough, TpcError *error) {
    TrackSamples *all = &fit->samples;
    while (data->sampled_events < data->input.event_count &&
           (all->count < enough.of_hits || all->charges_count < enough.of_charges)) {
        const SampleSizes room = {MOST_HIT_TRACKS - all->count, MOST_CHARGE_TRACKS - all->charges_count};
        TrackSamples more;
        if (!tracker_sample(data->input.tracker, data->input.detector, &fit->context.settings,
                            data->input.events[data->sampled_events++], room, &more, error))
            return false;
        if (more.charges_count == 0) continue;
        if (more.count) memcpy(all->at + all->count, more.at, (size_t)more.count * sizeof *more.at);
        memcpy(all->charges + all->charges_count, more.charges, (size_t)more.charges_count * sizeof *more.charges);
        all->count += more.count;
        all->charges_count += more.charges_count;
        all->measured.widths &= more.measured.widths;
        all->measured.charges &= more.measured.charges;
    }
    return true;
}

/* Begins a round. */
static bool take_samples(Data *data, ModelFit *fit, TpcError *error) {
    TrackSamples *all = &fit->samples;
    data->sampled_events = all->count = all->charges_count = 0;
    all->measured = (Measured){true, true};
    if (!add_samples(data, fit, (SampleSizes){.of_hits = MOST_HIT_TRACKS}, error)) return false;
    fit->context.model.measured = all->measured;
    return all->count >= FEWEST_TRACKS ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "too few tracks to calibrate on: %d long ones were found, and at least %d are needed", all->count,
                    FEWEST_TRACKS);
}

static bool out_of_memory(TpcError *error) {
    return tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the calibration");
}

/* Every round reads the events, and the first already takes the last result back. */
static bool secure_events(Data *data, const TpcEvent *const *events, TpcError *error) {
    const Device *device = tracker_device(data->input.tracker);
    data->input.events = calloc((size_t)data->input.event_count + 1, sizeof(const TpcEvent *));
    data->copies = calloc((size_t)data->input.event_count + 1, sizeof(RunInput *));
    if (!data->input.events || !data->copies) return out_of_memory(error);
    for (int i = 0; i < data->input.event_count; i++) {
        data->input.events[i] = events[i];
        if (!events[i] || !is_recycled(device, events[i])) continue;
        if (!check_event(events[i], error)) return false;
        data->copies[i] = malloc(sizeof(RunInput));
        if (!data->copies[i]) return out_of_memory(error);
        if (!run_input_secure(data->copies[i], device, events[i], NULL, error)) return false;
        data->input.events[i] = &data->copies[i]->event;
    }
    return true;
}

static void free_events(Data *data) {
    for (int i = 0; data->copies && i < data->input.event_count; i++) {
        if (data->copies[i]) run_input_free(data->copies[i]);
        free(data->copies[i]);
    }
    free(data->copies);
    free(data->input.events);
}

static bool fit_cluster_model(ModelFit *fit, bool *changed) {
    const Measured measured = fit->samples.measured;
    hold_out_tracks(&fit->samples);
    return try_group(fit, &ROW_CORRELATION, changed) &&
           (!measured.widths || (try_group(fit, &WIDTH_LINES, changed) && try_group(fit, &WIDTH_SCATTER, changed))) &&
           (!measured.charges || try_group(fit, &MIP_CHARGE, changed)) && try_group(fit, &HIT_ERRORS, changed);
}

/* No track depends on these settings. A higher threshold narrows the band by itself, and a lower one widens it even if
 * it is right; so the other corrections first get a chance without it. */
static bool fit_dedx(ModelFit *fit) {
    bool changed;
    hold_out_tracks(&fit->samples);
    return try_group(fit, &CHAMBER_GAINS, &changed) && try_group(fit, &DEDX_FACTORS, &changed) &&
           try_group(fit, &DEDX_CORRECTIONS, &changed);
}

static bool run_rounds(Data *data, ModelFit *fit, TpcCalibrationReport *report, TpcError *error) {
    if (!take_samples(data, fit, error)) return false;
    report->before = measure_pulls(fit);
    /* The map comes first, or the clusters' errors would have to cover for it. */
    const float old_scale = fit->context.settings.distortion_scale;
    if (!calibrate_map(&data->input, &fit->context, error)) return false;
    if (fit->context.settings.distortion_scale != old_scale && !take_samples(data, fit, error)) return false;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool changed = false;
        if (!fit_cluster_model(fit, &changed)) return out_of_memory(error);
        if (!changed) break;
        if (!take_samples(data, fit, error)) return false;
    }
    if (fit->samples.measured.charges) {
        if (!add_samples(data, fit, (SampleSizes){.of_charges = MOST_CHARGE_TRACKS}, error)) return false;
        if (!fit_dedx(fit)) return out_of_memory(error);
    }
    report->after = measure_pulls(fit);
    report->tracks = (uint64_t)fit->samples.count;
    for (int i = 0; i < fit->samples.count; i++)
        for (int row = 0; row < TPC_ROWS; row++) report->hits += fit->samples.at[i].at[row].row != NONE;
    report->widths_measured = fit->samples.measured.widths;
    report->charges_measured = fit->samples.measured.charges;
    return true;
}

bool tpc_calibrate(TpcTracker *tracker, const TpcDetector *detector, TpcSettings *settings,
                   const TpcEvent *const *events, int event_count, TpcCalibrationReport *report, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    if (!tracker || !detector || !settings || !report || event_count < 0 || (event_count > 0 && !events))
        return tpc_fail(error, TPC_BAD_INPUT, "calibration needs a tracker, a detector, settings, events and a report");
    Data data = {.input = {.tracker = tracker, .detector = detector, .event_count = event_count}};
    Geometry geometry;
    ModelFit fit = {.context = describe_context(detector, settings, &geometry),
                    .samples.at = malloc(MOST_HIT_TRACKS * sizeof(TrackSample)),
                    .samples.charges = malloc(MOST_CHARGE_TRACKS * sizeof(TrackCharges)),
                    .scratch = malloc((size_t)MOST_CHARGE_TRACKS * TPC_ROWS * sizeof(float))};
    *report = (TpcCalibrationReport){0};
    const bool done = fit.samples.at && fit.samples.charges && fit.scratch
                          ? secure_events(&data, events, error) && run_rounds(&data, &fit, report, error)
                          : out_of_memory(error);
    if (done) *settings = fit.context.settings;
    free_events(&data);
    free(fit.samples.at);
    free(fit.samples.charges);
    free(fit.scratch);
    return done;
}
