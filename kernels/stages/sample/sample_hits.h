/* Runs the smoother over tracks, and notes each hit's unbiased residual with all that the model may depend on. */
#ifndef TPC_SAMPLE_SAMPLE_HITS_H
#define TPC_SAMPLE_SAMPLE_HITS_H

#include "stages/sample/choose_tracks.h"
#include "track/state/filter.h"

INLINE Int sample_flags(const LocalCluster *cluster, RowHits row_hit) {
    return flag_if(cluster->split_pad, SAMPLE_SPLIT_PAD) | flag_if(cluster->split_time, SAMPLE_SPLIT_TIME) |
           flag_if(cluster->edge, SAMPLE_EDGE) | flag_if(cluster->shared, SAMPLE_SHARED) |
           flag_if(has_flag(row_hit.info, ROW_HIT_PARTS), SAMPLE_SUM);
}

KERNEL sample_hits(const Context *ctx, const SampleHits *args, Int item, Mask live) {
    const TrackSource *source = &args->chosen.source;
    const Tracks tracks = load_tracks(&source->tracks, tracks_of_samples(&args->chosen, item), live);
    RowNotes notes;
    TrackState state;
    const Pass out = start_fit(ctx, source, &tracks, live, &state);
    const Int all = filter_hits(ctx, source, &tracks, &out, &state, &notes).fitted;
    const Pass in = {out.to, out.from, -1, (Mask)(out.live & helix_is_sound(&state.helix))};
    const Real qpt = state.helix.p[P_QPT];
    inflate_covariance(&state.helix, RETURN_INFLATION, in.live);
    Int outside = INT(0);
    EACH_ROW (row, in) {
        const Mask active = in_pass(&in, row);
        const NotedRow read = noted_row(ctx, source, &tracks, &in, &notes, row);
        const RowHits row_hit = read.row_hit;
        Crossing crossing;
        const Mask fits = can_be_fitted(row_hit) &
                          except(return_to_row(ctx, &state, one_row(ctx, row), row, &read, active, &crossing));
        const LocalCluster cluster = read_row_hit(ctx, &source->hits, &state, &crossing.row, row_hit, read.hit);
        const Measurement measurement = measure_cluster(ctx, &crossing, &cluster);
        const Prediction inner = unpack_prediction(notes.predictions[row], &measurement.at);
        const Position smoothed = interpolate(&crossing.at, &inner, active);
        const Mask noted = fits & helix_is_sound(&state.helix);
        const Int at = item * TPC_ROWS + row;
#define NOTE(member, value) SCATTER(args->samples->at, at, member, (value) + 0.0f, noted)
#define NOTE_INT(member, value) SCATTER_INT(args->samples->at, at, member, value, noted)
        NOTE_INT(row, row);
        NOTE_INT(flags, sample_flags(&cluster, row_hit));
        NOTE_INT(hits_inside, all - outside - 1);
        NOTE_INT(hits_outside, outside);
        NOTE(slope[0], crossing.slope_y), NOTE(slope[1], crossing.slope_z);
        NOTE(drift, crossing.drift), NOTE(ionisation, state.ionisation);
        NOTE(qpt, qpt), NOTE(tgl, state.helix.p[P_TGL]);
        NOTE(charge, cluster.charge);
        NOTE(width[0], cluster.width_y), NOTE(width[1], cluster.width_z), NOTE(occupancy, cluster.occupancy);
        NOTE(residual[0], cluster.y - smoothed.y), NOTE(residual[1], cluster.z - smoothed.z);
        NOTE(track_variance[0], smoothed.yy), NOTE(track_variance[1], smoothed.zz);
        NOTE(halves_difference[0], crossing.at.y - inner.y), NOTE(halves_difference[1], crossing.at.z - inner.z);
        NOTE(halves_variance[0], crossing.at.yy + inner.yy), NOTE(halves_variance[1], crossing.at.zz + inner.zz);
#undef NOTE
#undef NOTE_INT
        Real determinant;
        update(ctx, &state, &measurement, position_chi2(&measurement.at, &smoothed, &determinant), fits);
        outside += one_if(fits);
    }
}

#endif
