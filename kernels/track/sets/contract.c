/* See contract.h. */
#include "track/sets/contract.h"

#include "math/kalman.h"
#include "track/sets/row_hits.h"

#include <math.h>

static Breach breach_of_rows(const uint32_t *plane_start, const TrackSet *set, const Track *track) {
    MUST(0 <= track->first_row && track->first_row <= track->last_row && track->last_row < TPC_ROWS,
         "a track's rows are pad rows, from the inside out");
    MUST(is_index((int64_t)track->row_hits + track->first_row, set->rows_used) &&
             is_index((int64_t)track->row_hits + track->last_row, set->rows_used),
         "a track's rows lie in the pool");
    int32_t filled = 0;
    for (int32_t row = track->first_row; row <= track->last_row; row++) {
        const RowHit row_hit = set->row_hits[track->row_hits + row];
        if (row_hit.hit == NONE) continue;
        filled++;
        const int32_t sector = row_hit.info & ROW_HIT_SECTOR;
        MUST(sector < TPC_SECTORS, "a hit names a sector");
        const uint32_t *plane = &plane_start[sector * TPC_ROWS + row];
        for (int k = 0; k <= ROW_HIT_OTHERS; k++) {
            const int64_t hit = row_hit_part(row_hit, k);
            MUST(hit == NONE || (hit >= plane[0] && hit < plane[1]), "a hit lies in the row and sector that name it");
        }
    }
    MUST(track->hits <= filled, "a track counts no more hits than it has");
    return NO_BREACH;
}

Breach breach_of_tracks(Audit *audit, const HitSet *hits, TrackSet *set) {
    FETCH(audit, set->at, set->count);
    FETCH(audit, set->row_hits, set->rows_used);
    for (const Track *track = set->at; track < set->at + set->count; track++) {
        if (track->hits == 0) continue;
        MUST(track->hits > 0 && isfinite(track->score), "a track has a number of hits and a finite score");
        MUST_KEEP(audit, breach_of_rows(hits->starts.on_host, set, track));
    }
    return NO_BREACH;
}

Breach breach_of_state(const StoredState *state) {
    MUST(is_index(state->sector, TPC_SECTORS) && isfinite(state->x), "a state has a sector and an x");
    for (int i = 0; i < PARAMETERS; i++) {
        MUST(isfinite(state->param[i]), "a state's parameters are finite");
        MUST(state->cov[triangle(i, i)] > 0, "a state's variances are positive");
    }
    for (int i = 0; i < COVARIANCES; i++) MUST(isfinite(state->cov[i]), "a state's covariance is finite");
    MUST(fabsf(state->param[P_SNP]) < 1, "a state's snp is a sine");
    return NO_BREACH;
}
