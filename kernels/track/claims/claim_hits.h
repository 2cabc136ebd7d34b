/* Every track bids for its hits, and each hit goes to the highest bid.
 *
 * Each bid meets the highest before it, and the lower of the two is noted as lost. In whatever order they come, that
 * befalls every bid but the highest exactly once. */
#ifndef TPC_TRACK_CLAIMS_CLAIM_HITS_H
#define TPC_TRACK_CLAIMS_CLAIM_HITS_H

#include "track/claims/kernels.h"
#include "track/sets/row_hits.h"

KERNEL note_ranks(const Context *ctx, const NoteRanks *args, int32_t rank) {
    (void)ctx;
    const Claims none = {{{0}}, {{0}}};
    args->rank[args->order[rank]] = rank;
    args->claims[rank] = none;
}

/* Other threads may be taking parts out of the same row meanwhile. */
INLINE RowHit read_contested(const RowHit *row_hit) {
    const RowHit read = {row_hit->hit, atomic_read(&row_hit->info)};
    return read;
}

INLINE void note_loss(const ClaimHits *args, int32_t loser, int32_t row, int32_t hit) {
    RowHit *row_hit = &args->row_hits[args->tracks[loser].row_hits + row];
    const RowHit read = read_contested(row_hit);
    if (read.hit == hit)
        atomic_or((int32_t *)&args->claims[loser].lost.words[row / 32], (int32_t)(1U << row % 32));
    else
        atomic_and(&row_hit->info, ~other_bits(OTHER_CODES(PART), PART, row_hit_part(read, 1) == hit ? 0 : 1));
}

/* Returns whether the bid is lower than one before it. If it is higher, the other is noted as lost. */
INLINE bool is_outbid(const ClaimHits *args, int32_t row, int32_t hit, int32_t bid) {
    const int32_t before = atomic_max(&args->highest[hit], bid);
    if (before >= args->bids.base && before < bid)
        note_loss(args, args->bids.track_of_rank[before - args->bids.base], row, hit);
    return before > bid;
}

INLINE void claim_other_parts(const ClaimHits *args, int32_t index, int32_t row, RowHit row_hit, int32_t bid) {
    for (int k = 1; k <= ROW_HIT_OTHERS; k++) {
        const int32_t part = row_hit_part(row_hit, k);
        if (part != NONE && is_outbid(args, row, part, bid)) note_loss(args, index, row, part);
    }
}

KERNEL claim_hits(const Context *ctx, const ClaimHits *args, int32_t index, int32_t member) {
    (void)ctx;
    const int32_t bid = args->bids.base + args->bids.rank[index];
    const Track track = args->tracks[index];
    if (track.hits == 0) return;
    const RowHit *row_hits = args->row_hits + track.row_hits;
    /* A CPU's atomics wait for each other, and so would their cache misses. */
    for (int32_t row = track.first_row; !TPC_GPU && row <= track.last_row; row++)
        prefetch_line(&args->highest[max_int(row_hits[row].hit, 0)]);
    for (int32_t word = track.first_row / 32; word <= track.last_row / 32; word++) {
        const int32_t first = TEAM_SIZE == 1 ? max_int(32 * word, track.first_row) : 32 * word + member;
        uint32_t claimed = 0, lost = 0;
        for (int32_t row = first; row >= track.first_row && row <= min_int(track.last_row, 32 * word + 31);
             row += TEAM_SIZE) {
            const RowHit row_hit = read_contested(&row_hits[row]);
            if (row_hit.hit == NONE) continue;
            claimed |= 1U << row % 32;
            lost |= (uint32_t)is_outbid(args, row, row_hit.hit, bid) << row % 32;
            if (row_hit.info & ROW_HIT_PARTS) claim_other_parts(args, index, row, row_hit, bid);
        }
        claimed = team_bits(claimed), lost = team_bits(lost);
        if (member != 0) continue;
        args->claims[index].claimed.words[word] = claimed;
        if (lost) atomic_or((int32_t *)&args->claims[index].lost.words[word], (int32_t)lost);
    }
}

#endif
