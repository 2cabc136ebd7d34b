/* Settles the hits that several rebuilt tracks want.
 *
 * Every track bids for its hits with its rank (claim_hits), and one that loses most of them is a clone. In further
 * rounds a loser bids for its runners-up, below every earlier bid. What is still lost then is shared, up to a limit,
 * or given up. */
#ifndef TPC_REBUILD_AMBIGUITIES_H
#define TPC_REBUILD_AMBIGUITIES_H

#include "stages/rebuild/kernels.h"
#include "track/sets/row_hits.h"
#include "track/sets/winnings.h"

/* The bids of round k lie in the k-th block of `tracks.count` numbers from the top. 0 is no bid. */
INLINE int32_t bid_in_round(const SettleHits *args, int32_t track, int32_t round) {
    return args->bids.base + args->bids.rank[track] - round * args->tracks.count;
}

/* The runner-up that a row bids for in a round, or NONE. */
INLINE int32_t next_choice(RowHit row_hit, int32_t round) {
    const int32_t distance = OTHER_DISTANCE(row_hit.info, RUNNER_UP, round - 1);
    return (row_hit.info & ROW_HIT_LOST) && distance ? row_hit.hit + distance : NONE;
}

/* A track with many hits of its own is no clone: it was extended onto another, and settle_hits cuts it back.
 *
 * A track that is no clone gets its lost rows marked, and bids for the runners-up of all later rounds at once: a later
 * round's bid never beats an earlier one's. A row that wins its first runner-up may thus also win its second, unused.
 */
KERNEL remove_clones(const Context *ctx, const SettleHits *args, int32_t index) {
    const Track track = args->tracks.at[index];
    RowHit *row_hits = args->tracks.row_hits + track.row_hits;
    const RowSet *lost_rows = &args->claims[index].lost;
    const int32_t lost = count_rows(lost_rows, 0, TPC_ROWS);
    if ((float)lost > SETTING(ctx, clone_shared) * (float)track.hits &&
        track.hits - lost < SETTING(ctx, clone_own_hits)) {
        args->tracks.at[index].hits = 0;
        note_removal(args->removals, index, REMOVAL_CLONE, (float)lost / (float)track.hits);
        return;
    }
    EACH_ROW_OF (row, lost_rows) {
        row_hits[row].info |= ROW_HIT_LOST;
        for (int32_t round = 1; round < SETTING(ctx, rebuild_rounds); round++) {
            const int32_t hit = next_choice(row_hits[row], round);
            if (hit != NONE) atomic_max(&args->highest[hit], bid_in_round(args, index, round));
        }
    }
}

/* Gives a row the first runner-up that it won. */
INLINE RowHit after_rounds(const Context *ctx, const SettleHits *args, int32_t index, RowHit *row_hit) {
    const RowHit old = *row_hit;
    for (int32_t round = 1; round < SETTING(ctx, rebuild_rounds) && (old.info & ROW_HIT_LOST); round++) {
        const int32_t hit = next_choice(old, round);
        if (hit == NONE || args->highest[hit] != bid_in_round(args, index, round)) continue;
        const RowHit won = {hit, WITHOUT_OTHERS(old.info) & ~ROW_HIT_LOST};
        return *row_hit = won;
    }
    return old;
}

/* How much a hit speaks for the track running through its row. A merged cluster is expected to be shared. */
enum { SUPPORT_OWN = 2, SUPPORT_MERGED = 1, SUPPORT_LOST = -1 };

INLINE int32_t support_of(RowHit row_hit) {
    if (!(row_hit.info & ROW_HIT_LOST)) return SUPPORT_OWN;
    return (row_hit.info & (ROW_HIT_MERGED | ROW_HIT_VERDICT)) == ROW_HIT_MERGED ? SUPPORT_MERGED : SUPPORT_LOST;
}

/* Keeps the span with the most support. A track gives up lost hits outside it, doubtful ones, and if it would share
 * too many, those that do not look merged. */
KERNEL settle_hits(const Context *ctx, const SettleHits *args, int32_t index) {
    const Track track = args->tracks.at[index];
    if (track.hits == 0) return;
    RowHit *row_hits = args->tracks.row_hits + track.row_hits;
    const Winnings rows = winnings_of(&args->claims[index]);
    RowSpan span = {0};
    int32_t own = 0, merged = 0;
    EACH_ROW_OF (row, &rows.lost) {
        const int32_t support = support_of(after_rounds(ctx, args, index, &row_hits[row]));
        add_lost_row(&span, &rows.won, SUPPORT_OWN, row, support);
        own += support == SUPPORT_OWN;
        merged += support == SUPPORT_MERGED;
    }
    add_won_rows(&span, &rows.won, TPC_ROWS, SUPPORT_OWN);
    own += span.won;
    const float may_share = SETTING(ctx, rebuild_share) ? SETTING(ctx, max_shared) * (float)track.hits : 0.0f;
    const int32_t least_support = (float)(track.hits - own) <= may_share ? SUPPORT_LOST
                                  : (float)merged <= may_share           ? SUPPORT_MERGED
                                                                         : SUPPORT_OWN;
    int32_t hits = count_rows(&rows.won, span.from, span.end);
    EACH_ROW_WORD (word)
        EACH_ROW_IN (row, word, rows.won.words[word] & ~rows_in_word(&rows.won, word, span.from, span.end))
            row_hits[row].info |= ROW_HIT_REJECTED;
    EACH_ROW_OF (row, &rows.lost) {
        const RowHit row_hit = row_hits[row];
        const bool doubtful = (row_hit.info & ROW_HIT_LOST) && HAS_VERDICT(row_hit.info, VERDICT_DOUBTFUL);
        const bool given_up = row < span.from || row >= span.end || doubtful || support_of(row_hit) < least_support;
        if (given_up) row_hits[row].info |= ROW_HIT_REJECTED;
        hits += !given_up;
    }
    const bool kept =
        hits >= SETTING(ctx, min_hits) && track.score * (float)own >= SETTING(ctx, min_score) * (float)track.hits;
    args->tracks.at[index].hits = kept ? hits : 0;
    if (!kept) note_removal(args->removals, index, REMOVAL_OWN_SCORE, track.score * (float)own / (float)track.hits);
    if (hits < SETTING(ctx, min_hits)) note_removal(args->removals, index, REMOVAL_HITS, (float)hits);
    if (!kept) return;
    EACH_ROW_OF (row, &rows.lost)
        if ((row_hits[row].info & (ROW_HIT_LOST | ROW_HIT_REJECTED)) == ROW_HIT_LOST)
            atomic_or(&args->hits[row_hits[row].hit].where, HIT_SHARED);
}

/* Without a rebuild, this alone removes tracks. */
KERNEL remove_short_tracks(const Context *ctx, const RemoveShortTracks *args, int32_t index) {
    Track *track = &args->tracks[index];
    if (track->score < SETTING(ctx, min_score)) note_removal(args->removals, index, REMOVAL_SCORE, track->score);
    if (track->hits < SETTING(ctx, min_hits)) note_removal(args->removals, index, REMOVAL_HITS, (float)track->hits);
    if (track->hits < SETTING(ctx, min_hits) || track->score < SETTING(ctx, min_score)) track->hits = 0;
}

#endif
