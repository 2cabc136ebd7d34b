/* Chooses each track's hits again.
 *
 * The outward sweep fits the old hits, notes what it expects in each row, and searches on beyond the outer end. The
 * inward sweep combines that with its own prediction from the new hits, searches every row, and goes on beyond the
 * inner end. */
#ifndef TPC_REBUILD_REBUILD_TRACKS_H
#define TPC_REBUILD_REBUILD_TRACKS_H

#include "stages/rebuild/kernels.h"
#include "track/search_score.h"
#include "track/smoother.h"
#include "track/start.h"

typedef struct {
    Tracks old;
    Int first, last; /* the rows of the old hits that can be fitted */
    TrackState state;
    SavedState turn;
    Int confirmed; /* old hits that the way in chose too; those of the extension do not count */
} Rebuild;

/* The lanes that keep what they had in a row: on the way out all between the ends, on the way in those for which the
 * attachment step is switched off. */
INLINE Mask keeps_old(const Context *ctx, const Rebuild *r, int32_t row, bool outward, RowHits old) {
    if (outward) return row <= r->last;
    const Int step_is_on = pick_int(old.hit >= 0, SETTING(ctx, rebuild_replace), SETTING(ctx, rebuild_fill));
    return (row >= r->old.first_row) & (row <= r->old.last_row) & (step_is_on == 0);
}

/* The lanes that go on past a row. */
INLINE Mask sweep_goes_on(const Context *ctx, const Rebuild *r, int32_t row, bool outward, const SearchScore *score) {
    const Mask inside = outward ? row < r->last : row > r->first;
    const Mask may_extend = outward ? everywhere(SETTING(ctx, rebuild_outward)) | (row < r->old.last_row)
                                    : everywhere(SETTING(ctx, rebuild_inward)) | (row > r->old.first_row);
    return inside | (may_extend & search_goes_on(ctx, score, &r->state, SETTING(ctx, rebuild_give_up)));
}

/* What is known of a row before a sweep comes to it: on the way out its old hit, on the way in that of the way out. */
INLINE RowHits read_notes(const RebuildTracks *args, const Rebuild *r, const RowHits *by_row, int32_t row, bool outward,
                          Mask alive) {
    if (outward) return load_row_hits(&args->old.tracks, &r->old, INT(row), alive);
    return row >= 0 && row < TPC_ROWS ? by_row[row] : no_row_hits();
}

/* One loop serves both sweeps: two would not fit a GPU's instruction cache. `by_row` also gets the sector of every
 * row on the way out, so that the way back takes the same. */
INLINE SearchScore sweep(const Context *ctx, const RebuildTracks *args, Rebuild *r, int32_t step, RowHits *by_row,
                         Prediction *predictions, Mask alive) {
    const bool outward = step > 0, needs_old = outward || !SETTING(ctx, rebuild_replace) || !SETTING(ctx, rebuild_fill);
    const Pass pass = {outward ? r->first : r->turn.row, INT(0), step, alive};
    TrackState *state = &r->state;
    SearchScore score = start_score(outward ? r->last : INT(TPC_ROWS));
    /* What a row needs from memory is read a row early, so that it is under way while the track is propagated. */
    RowHits next = read_notes(args, r, by_row, first_row_of(&pass), outward, alive);
    for (int32_t row = first_row_of(&pass); row >= 0 && row < TPC_ROWS && any(alive); row += step) {
        const RowHits notes = next;
        next = read_notes(args, r, by_row, row + step, outward, alive);
        Prediction from_inside = {REAL(0.0f), REAL(0.0f), REAL(0.0f), REAL(0.0f)};
        if (!outward) from_inside = predictions[row];
        const Mask started = alive & ((row - pass.from) * step >= 0);
        const Mask inside = started & (outward ? row <= r->last : row >= r->first);
        Request request = {started, pick(inside, SETTING(ctx, rebuild_least_ratio), -cost_of_miss(ctx, state, &score)),
                           no_row_hits(), step};
        if (needs_old) {
            const RowHits old = outward ? notes : load_row_hits(&args->old.tracks, &r->old, INT(row), started);
            const Mask keeps = started & keeps_old(ctx, r, row, outward, old);
            request.given = pick_row_hits(keeps, old, request.given), request.active &= except(keeps);
            prefetch(args->old.hits.at, sizeof(Hit), vmax_int(old.hit, 0));
        }
        const Mask knows_sector = outward ? request.given.hit >= 0 : inside;
        const Int sector = notes.info & ROW_HIT_SECTOR;
        const Int ahead = sector_ahead(state, REAL(ctx->geometry->rows[row].x));
        const Mask turned =
            propagate_to_row(ctx, state, row, pick_int(knows_sector, sector, ahead), PROPAGATE_SEARCH, started);
        alive &= inside | except(turned), request.active &= alive;

        Crossing crossing;
        Choice choice;
        cross_row(ctx, state, row, &crossing);
        if (outward)
            predictions[row] = prediction_of(&crossing.at);
        else
            crossing.at = interpolate(&crossing.at, &from_inside, inside);
        search_row(ctx, &args->old.hits, state, &crossing, &request, &choice);
        update(ctx, state, &choice.measurement, choice.chi2, can_be_fitted(choice.row_hit) & except(turned));
        if (!outward)
            r->confirmed +=
                one_if(inside & (row <= r->last) & (choice.row_hit.hit >= 0) & (choice.row_hit.hit == notes.hit));
        note_row_hits(&by_row[row], choice.row_hit, started);

        const Mask best =
            score_row(ctx, state, &score, row, &choice, outward ? request.active : (Mask)(started & alive));
        const Mask saves = (inside & (row == r->last)) | (best & except(crossing.steep));
        if (outward && any(saves)) save_state(&r->turn, state, row, score.sum, saves);
        alive &= except(started) | sweep_goes_on(ctx, r, row, outward, &score);
    }
    return score;
}

/* A sweep can lose its track, mostly where that runs nearly along a row, or change over to a neighbour. Then the old
 * hits stay. */
INLINE void keep_old_if_lost(const Context *ctx, const RebuildTracks *args, const Rebuild *r, Tracks *rebuilt,
                             RowHits *by_row, Mask started) {
    const Tracks *old = &r->old;
    const Mask lost = (rebuilt->score < SETTING(ctx, rebuild_least_score) * old->score) |
                      (to_real(r->confirmed) < SETTING(ctx, rebuild_least_kept) * to_real(old->hits));
    const Pass rows = {old->first_row, old->last_row, 1, (Mask)(started & lost)};
    EACH_ROW (row, rows)
        note_row_hits(&by_row[row], load_row_hits(&args->old.tracks, old, INT(row), rows.live), rows.live);
    rebuilt->first_row = pick_int(rows.live, old->first_row, rebuilt->first_row);
    rebuilt->last_row = pick_int(rows.live, old->last_row, rebuilt->last_row);
    rebuilt->score = pick(rows.live, old->score, rebuilt->score);
}

KERNEL rebuild_tracks(const Context *ctx, const RebuildTracks *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    Rebuild r;
    RowHits by_row[TPC_ROWS];
    Prediction predictions[TPC_ROWS];
    r.old = load_tracks(&args->old.tracks, index, live);
    const Mask started = start_fit(ctx, &args->old, &r.old, live, &r.state, &r.first, &r.last);
    r.confirmed = INT(0);
    r.turn = first_saved_state(&r.state);
    Tracks rebuilt = {INT(0),     INT(0),        INT(0),
                      INT(0),     r.state.time0, r.old.flags | flag_if(r.state.timed, TRACK_TIMED),
                      REAL(0.0f), index};
    NO_UNROLL for (int32_t step = 1; step >= -1; step -= 2) {
        const SearchScore score = sweep(ctx, args, &r, step, by_row, predictions, started);
        end_sweep(ctx, &r.state, &r.turn, START_INFLATION, step, &score, &rebuilt);
    }
    keep_old_if_lost(ctx, args, &r, &rebuilt, by_row, started);
    const Mask kept = started & (rebuilt.first_row < rebuilt.last_row) & (rebuilt.score >= SETTING(ctx, min_score));
    store_tracks(&args->made, index, &rebuilt, by_row, kept, live);
    if (!args->removals) return;
    const Mask removed = live & except(kept), spans_rows = started & (rebuilt.first_row < rebuilt.last_row);
    SCATTER_INT(args->removals, index, kind, pick_int(spans_rows, REMOVAL_SCORE, REMOVAL_NO_START), removed);
    SCATTER(args->removals, index, value, rebuilt.score, removed);
}

#endif
