/* Notes the charges that dE/dx takes of a track, with all that their corrections depend on. */
#ifndef TPC_SAMPLE_SAMPLE_CHARGES_H
#define TPC_SAMPLE_SAMPLE_CHARGES_H

#include "stages/sample/choose_tracks.h"
#include "track/sets/charges.h"
#include "track/state/trajectory.h"

KERNEL sample_charges(const Context *ctx, const SampleCharges *args, Int item, Mask live) {
    const TrackSource *source = &args->chosen.source;
    const Int index = tracks_of_samples(&args->chosen, item);
    const Trajectory path = load_trajectory(ctx, &source->tracks, args->fits, index, live);
    const Real per_momentum =
        vabs(GATHER(args->fits, index, inner.param[P_QPT], live)) / vsqrt(mad(path.tgl, path.tgl, 1.0f));
    const Pass rows = {path.tracks.first_row, path.tracks.last_row, 1, live};
    TrueRows true_rows;
    Reader reader;
    find_true_rows(ctx, source, &path.tracks, live, &true_rows);
    start_reading(source, &path.tracks, &rows, &reader);
    EACH_ROW (row, rows) {
        const RowHits row_hit = read_row(ctx, row, &reader);
        read_ahead(source, &path.tracks, &rows, row, &reader);
        const Mask noted = (row_hit.hit >= 0) & has_clean_charge(row_hit, reader.hit);
        const Int sector = row_hit.info & ROW_HIT_SECTOR, at = item * TPC_ROWS + row;
        const Crossing crossing =
            true_crossing(ctx, &path, &true_rows, row, &reader.row, sector, reader.hit.when & HIT_TIME);
        Real feature[DEDX_TERM_COUNT];
        dedx_features(ctx, &crossing, occupancy_of(reader.hit.where), feature);
#define NOTE(member, value) SCATTER(args->samples->at, at, member, (value) + 0.0f, noted)
        SCATTER_INT(args->samples->at, at, chamber, sector * CHAMBERS_PER_SECTOR + chamber_of_row(row), noted);
        NOTE(charge, charges_of(args->chosen.charges, row_hit, noted).total);
        NOTE(factor, crossing.per_path * per_pad_gain(ctx, sector, row, reader.hit, noted));
        NOTE(per_momentum, per_momentum);
        UNROLL for (int k = 0; k < DEDX_TERM_COUNT; k++) NOTE(feature[k], feature[k]);
#undef NOTE
    }
}

#endif
