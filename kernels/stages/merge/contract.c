/* The accepted pairs link the sector tracks into paths, and each path is one merged track. */
#include "stages/merge/merge.h"

#include "track/sets/contract.h"

/* Links that lead outward form no loop. So each accepted pair makes one path of two. */
static Breach breach_of_links(const TrackSet *sector_tracks, const MergedTracks *merged) {
    int32_t paths = sector_tracks->count;
    for (int32_t i = 0; i < merged->pairs.count; i++) {
        const TpcMergePair *pair = &merged->pairs.at[i];
        if (pair->verdict != TPC_MERGE_ACCEPTED) continue;
        const EndPair ends = merged->pairs.ends[i];
        MUST(ends.first % ENDS_PER_TRACK == OUTER_END && ends.second % ENDS_PER_TRACK == INNER_END &&
                 sector_tracks->at[pair->first].last_row < sector_tracks->at[pair->second].last_row,
             "a merge leads from an outer end to the inner end of a track that goes further out");
        MUST(merged->collected_of[pair->first] == merged->collected_of[pair->second],
             "the two of an accepted pair are in the same merged track");
        paths--;
    }
    MUST(merged->tracks.count == paths, "there are as many merged tracks as paths of accepted pairs");
    return NO_BREACH;
}

Breach breach_of_merge(Audit *audit, const HitSet *hits, TrackSet sector_tracks, MergedTracks merged) {
    MUST_KEEP(audit, breach_of_tracks(audit, hits, &merged.tracks));
    MUST_KEEP(audit, breach_of_pairs(audit, &merged.pairs, sector_tracks.count));
    FETCH(audit, sector_tracks.at, sector_tracks.count);
    FETCH(audit, merged.collected_of, sector_tracks.count);
    MUST_KEEP(audit, breach_of_links(&sector_tracks, &merged));
    bool *has_part;
    HOST_SCRATCH(audit, has_part, merged.tracks.count);
    for (int32_t i = 0; i < sector_tracks.count; i++) {
        MUST(is_index(merged.collected_of[i], merged.tracks.count), "each sector track is in a merged track");
        const Track *part = &sector_tracks.at[i], *whole = &merged.tracks.at[merged.collected_of[i]];
        MUST(whole->first_row <= part->first_row && part->last_row <= whole->last_row,
             "a merged track has the rows of its sector tracks");
        has_part[merged.collected_of[i]] = true;
    }
    for (int32_t i = 0; i < merged.tracks.count; i++) MUST(has_part[i], "each merged track has a sector track");
    return NO_BREACH;
}
