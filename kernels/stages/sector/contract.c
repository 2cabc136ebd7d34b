/* Sector tracks are sound, none is removed, and each keeps to one side of the electrode. */
#include "stages/sector/sector.h"

#include "track/sets/contract.h"

Breach breach_of_sector(Audit *audit, const HitSet *hits, TrackSet tracks) {
    MUST_KEEP(audit, breach_of_tracks(audit, hits, &tracks));
    for (const Track *track = tracks.at; track < tracks.at + tracks.count; track++) {
        MUST(track->hits > 0, "every sector track has hits");
        bool on_side[2] = {false, false};
        for (int32_t row = track->first_row; row <= track->last_row; row++) {
            const RowHit row_hit = tracks.row_hits[track->row_hits + row];
            if (row_hit.hit != NONE) on_side[(row_hit.info & ROW_HIT_SECTOR) / SECTORS_PER_SIDE] = true;
        }
        MUST(on_side[0] != on_side[1], "a sector track keeps to one side");
    }
    return NO_BREACH;
}
