/* dE/dx: the truncated mean of corrected charge per path length, for the total and for the peak charge. */
#ifndef TPC_DEDX_MEASURE_DEDX_H
#define TPC_DEDX_MEASURE_DEDX_H

#include "model/dedx.h"
#include "stages/dedx/kernels.h"
#include "stages/dedx/truncated_mean.h"
#include "track/sets/charges.h"
#include "track/state/trajectory.h"

/* A track with fewer clean hits than this takes its shared and edge hits too, on a second turn. */
enum { FEWEST_CLEAN_SAMPLES = 8 };

/* An ideal detector has even gains and no distortion. */
typedef enum { IDEAL_DETECTOR, REAL_DETECTOR } DetectorKind;

/* 1 / the gain, for each kind of sample. */
INLINE void look_up_gains(const Context *ctx, Int sector, int32_t row, Hits hit, Mask mask,
                          Real per_gain[SAMPLE_KINDS]) {
    const Int chamber = sector * CHAMBERS_PER_SECTOR + chamber_of_row(row);
    per_gain[0] = per_gain[1] =
        load_reals(ctx->geometry->per_chamber_gain, chamber, mask) * per_pad_gain(ctx, sector, row, hit, mask);
    if (ctx->has_pad_gains) per_gain[1] *= load_reals(ctx->response->per_peak_gain, chamber, mask);
}

INLINE void measure_legs(const Context *ctx, const MeasureDedx *args, DetectorKind kind, Int index, Mask live) {
    const TrackSource *source = &args->source;
    live &= load_own(args->previous, index, live) == NONE;
    const Trajectory path = load_trajectory(ctx, &source->tracks, args->fits, index, live);
    Pass rows = {path.tracks.first_row, path.tracks.last_row, 1, (Mask)(live & (path.tracks.hits > 0))};
    TrueRows true_rows;
    if (kind == REAL_DETECTOR) find_true_rows(ctx, source, &path.tracks, rows.live, &true_rows);
    NO_UNROLL for (int takes_all = 0; takes_all < 2; takes_all++) {
        if (!any(rows.live)) break;
        Samples samples;
        Reader reader;
        clear_samples(&samples);
        start_reading(source, &path.tracks, &rows, &reader);
        Int next_charges = load_ints(args->charges, reader.next.hit, reader.next.hit >= 0);
        EACH_ROW (row, rows) {
            const RowHits row_hit = read_row(ctx, row, &reader);
            const Mask is_sample = (row_hit.hit >= 0) & (takes_all ? (Mask)IS_ACCEPTED(row_hit.info)
                                                                   : has_clean_charge(row_hit, reader.hit));
            const Charges charges = charges_with(args->charges, next_charges, row_hit, is_sample);
            const Int sector = row_hit.info & ROW_HIT_SECTOR, tick = reader.hit.when & HIT_TIME;
            const Crossing crossing = kind == REAL_DETECTOR
                                          ? true_crossing(ctx, &path, &true_rows, row, &reader.row, sector, tick)
                                          : crossing_at(ctx, &path, &reader.row, reader.row.x, sector, tick);
            Real per_gain[SAMPLE_KINDS] = {REAL(1.0f), REAL(1.0f)};
            if (kind == REAL_DETECTOR) look_up_gains(ctx, sector, row, reader.hit, is_sample, per_gain);
            read_ahead(source, &path.tracks, &rows, row, &reader);
            next_charges = load_ints(args->charges, reader.next.hit, reader.next.hit >= 0);
            prefetch(args->charges, sizeof *args->charges, vmax_int(reader.after_next.hit, 0));
            const Real factor = dedx_factor(ctx, &crossing, occupancy_of(reader.hit.where));
            Real values[SAMPLE_KINDS] = {vmax(charges.total + SETTING(ctx, dedx_threshold), LEAST_CHARGE) * factor,
                                         vmax(charges.peak, LEAST_CHARGE) * factor * peak_factor(ctx, &crossing)};
            UNROLL for (int k = 0; k < SAMPLE_KINDS; k++) values[k] *= per_gain[k];
            note_samples(&samples, row, values, is_sample);
        }
        Real means[SAMPLE_KINDS];
        truncated_means(&samples, &rows, SETTING(ctx, dedx_fraction), means);
        const Mask measured = rows.live & (samples.count > 0);
        SCATTER(args->dedx, index, total, means[0], measured);
        SCATTER(args->dedx, index, peak, means[1], measured);
        SCATTER_INT(args->dedx, index, samples, samples.count, measured);
        rows.live &= samples.count < FEWEST_CLEAN_SAMPLES;
    }
}

/* Two kernels, so that on a GPU the corrections cost an ideal detector no registers. */
KERNEL measure_dedx(const Context *ctx, const MeasureDedx *args, Int index, Mask live) {
    measure_legs(ctx, args, IDEAL_DETECTOR, index, live);
}

KERNEL measure_corrected_dedx(const Context *ctx, const MeasureDedx *args, Int index, Mask live) {
    measure_legs(ctx, args, REAL_DETECTOR, index, live);
}

#endif
