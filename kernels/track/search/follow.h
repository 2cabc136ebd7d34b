/* Follows tracks from row to row and picks their hits: outward, where hits are sparse, and then back inward with what
 * has been learnt. A track ends, each way, in the row where its score was best.
 *
 * Searches differ in length from a few rows to all of them. So each lane has its own row and direction, and one that
 * has finished takes the next start from a queue. Lanes start, turn round and renew their material effects only between
 * quads of four rows. */
#ifndef TPC_TRACK_FOLLOW_H
#define TPC_TRACK_FOLLOW_H

#include "track/search/follower.h"
#include "track/search/queue.h"

/* The way back starts at most so many rows beyond a seed's first row, or beyond a track's last. */
enum { SEED_RETURN_ROWS = 7, TRACK_RETURN_ROWS = 12 };
/* A track that spans few rows predicts vaguely, and a few wrong hits spoil it. So it is more choosy, fully at no length
 * and not at all from so many rows on; a seed always counts as short. A hit between its ends needs a log-likelihood
 * ratio that is higher by the second number, and one that is to be its new end must raise its best score by the third.
 */
#define LONG_TRACK_ROWS 80.0f
#define SHORT_TRACK_RATIO 1.5f
#define SHORT_TRACK_MARGIN 1.0f
/* New starts are fetched once this share of the lanes is idle. */
enum { IDLE_SHARE_DIVISOR = 8 };

/* A GPU fetches the next row ahead only for up to so many starts. With more, other warps fill the wait, and fetching
 * would only add to the traffic. */
enum { MOST_STARTS_FETCHING_AHEAD = 40000 };

/* The shifts in the row at this nominal x, where the track is expected to appear if they are about `guess`. */
INLINE Shifts shifts_ahead(const Context *ctx, const TrackState *state, Int row, Real x, Shifts guess, Mask mask) {
    const Helix *h = &state->helix;
    const Real dx = x + guess.x - h->x;
    const Real snp = clamp_abs(mad(ctx->bend * dx, h->p[P_QPT], h->p[P_SNP]), SETTING(ctx, steep_snp));
    const Real middle = 0.5f * (h->p[P_SNP] + snp), arc = dx * rough_rsqrt(mad(-middle, middle, 1.0f));
    look_up_shifts(ctx, state->sector, row, mad(middle, arc, h->p[P_Y] - guess.y),
                   mad(h->p[P_TGL], arc, h->p[P_Z] - guess.z), mask, &guess);
    return guess;
}

/* Distortion is dear to look up, and changes slowly. So that is done for the last row of a quad, and the rows on the
 * way are interpolated. */
INLINE void look_ahead(const Context *ctx, Follower *f) {
    const Shifts *here = &f->state.shift;
    const Int next = clamp_int(f->row + f->step, 0, TPC_ROWS - 1);
    const Int last = pick_int(f->step > 0, next | LAST_OF_QUAD, next & ~LAST_OF_QUAD);
    const Real x = own_rows(ctx, last).x, dx = x - (f->state.helix.x - here->x);
    const Shifts there = shifts_ahead(ctx, &f->state, last, x, *here, f->going);
    const Real per_dx = per_step(dx);
    const Shifts slope = {(there.x - here->x) * per_dx, (there.y - here->y) * per_dx, (there.z - here->z) * per_dx};
    f->notes->shift_slope = slope;
}

/* On by `dx` of nominal x, to `row`. In a new sector the shifts are looked up afresh. */
INLINE void move_shifts(const Context *ctx, const Rows *row, Real dx, Mask new_sector, Follower *f) {
    Shifts *shift = &f->state.shift, *slope = &f->notes->shift_slope;
    shift->x = mad(slope->x, dx, shift->x);
    shift->y = mad(slope->y, dx, shift->y);
    shift->z = mad(slope->z, dx, shift->z);
    if (!any(new_sector)) return;
    slope->y = pick(new_sector, 0.0f, slope->y);
    *shift = shifts_ahead(ctx, &f->state, row->index, row->x, *shift, new_sector);
}

/* Searches the next row, in the lanes for which that belongs to this turn of a quad. Between the ends that it is
 * known to have, a track never gives up. */
INLINE void follow_one_row(const Context *ctx, const FollowStarts *args, Following following, int32_t turn,
                           Follower *f) {
    TrackState *state = &f->state;
    const bool of_seeds = following == FOLLOW_SEEDS;
    const Mask inward = f->step < 0;
    const Mask moves = f->going & (((f->row + f->step) & LAST_OF_QUAD) == pick_int(inward, LAST_OF_QUAD - turn, turn));
    f->row += pick_int(moves, f->step, 0);
    Rows row = own_rows(ctx, clamp_int(f->row, 0, TPC_ROWS - 1));

    const Mask inside = everywhere(!of_seeds) & inward & (f->row >= f->first_row);
    const Int sector = sector_seen_ahead(state, row.x, &state->shift);
    Mask active = moves;
    if (of_seeds && !SETTING(ctx, follow_across_sectors)) active &= sector == state->sector;
    const Real slack = pick(active, SETTING(ctx, search_slack) * row.slack, 0.0f);
    const Real dx = pick(active, row.x - (state->helix.x - state->shift.x), 0.0f);
    const Mask new_sector = active & (sector != state->sector);
    Mask turned = split_enter_sector(ctx, state, sector, slack, active);
    if (ctx->has_distortion) move_shifts(ctx, &row, dx, new_sector, f);
    turned |= split_propagate_to_x(ctx, state, pick(moves, row.x + state->shift.x, state->helix.x), slack);
    active &= inside | except(turned);

    if (ctx->has_distortion) stretch_row(f->notes->shift_slope.x, &row);
    Crossing crossing;
    Choice choice;
    split_cross_row(ctx, state, &row, &crossing);
    const Real miss_cost = cost_of_miss(ctx, state, &f->score);
    const Real shortness =
        of_seeds ? REAL(1.0f)
                 : vmax(1.0f - to_real(f->notes->last_row - f->first_row) * (1.0f / LONG_TRACK_ROWS), 0.0f);
    const Real least = pick(inside, mad(SHORT_TRACK_RATIO, shortness, SETTING(ctx, rebuild_least_ratio)), -miss_cost);
    search_row(ctx, &args->hits, state, &crossing, following, least, active, &choice);
    if (!TPC_GPU || args->queue.count <= MOST_STARTS_FETCHING_AHEAD)
        prefetch_next_rows(ctx, &args->hits, state, &crossing, f->step, active);
    write_row_hits(&f->notes->waiting, args->made.row_hits, f->track * TPC_ROWS + f->row, choice.row_hit, active);
    split_update_state(ctx, state, &choice.measurement, choice.chi2, can_be_fitted(choice.row_hit) & except(turned));

    const Mask best = score_row(&f->score, f->row, &choice, miss_cost, SHORT_TRACK_MARGIN * shortness, active);
    const Int last_turn = of_seeds ? f->first_row + SEED_RETURN_ROWS : f->notes->last_row + TRACK_RETURN_ROWS;
    const Mask saves = best & except(inward | crossing.steep) & (f->row <= last_turn);
    save_state(ctx, &f->notes->turn, state, f->row, f->score.sum, saves);
    const float give_up = of_seeds ? SETTING(ctx, follow_give_up) : SETTING(ctx, rebuild_give_up);
    const Mask goes_on = (inside & (f->row > f->first_row)) | search_goes_on(ctx, &f->score, state, give_up);
    f->going &= except(moves) | (active & goes_on & (f->row + f->step >= 0) & (f->row + f->step < TPC_ROWS));
}

INLINE void follow_quad(const Context *ctx, const FollowStarts *args, Following following, Follower *f) {
    const Int first_place = f->track * TPC_ROWS + f->row + f->step;
    const Mask going = f->going;
    prefetch_rows(args->made.row_hits, first_place + (ROWS_PER_QUAD + 1) * f->step);
    set_material_effects(ctx, &f->state, going);
    if (ctx->has_distortion) look_ahead(ctx, f);
    NO_UNROLL for (int turn = 0; turn < ROWS_PER_QUAD; turn++) follow_one_row(ctx, args, following, turn, f);
    end_quad(&f->notes->waiting, args->made.row_hits, first_place, f->step < 0, going);
}

INLINE void follow_starts(const Context *ctx, const FollowStarts *args, Following following, Mask live) {
    LANE_MEMORY(FollowerNotes, notes);
    Follower f = {0};
    f.notes = notes;
    Reserved reserved = {0, 0};
    const int32_t lanes = count_lanes(live);
    for (;;) {
        const Mask ended = f.busy & except(f.going), finished = ended & (f.step < 0);
        if (any(finished)) store_result(args, &f, finished);
        f.busy &= except(finished);
        if (any(ended & f.busy)) turn_round(following, ended & f.busy, &f);
        if (!is_used_up(&args->queue, &reserved) && count_lanes(live & except(f.busy)) * IDLE_SHARE_DIVISOR >= lanes) {
            Int item;
            const Mask starting = take_items(&args->queue, &reserved, live & except(f.busy), &item);
            load_starts(ctx, args->starts, item, following, starting, &f);
        }
        if (!any(f.busy) && is_used_up(&args->queue, &reserved)) break;
        follow_quad(ctx, args, following, &f);
    }
    end_fetching();
}

#endif
