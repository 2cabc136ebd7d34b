/* See contracts.h. */
#include "run/contracts.h"

#include "run/result.h"
#include "stages/compress/compress.h"
#include "stages/dedx/dedx.h"
#include "stages/trd/trd.h"

#define CHECK(stage, ...)                                                                                              \
    do {                                                                                                               \
        Audit audit = {.run = &job->run};                                                                              \
        end_audit(&audit, #stage, breach_of_##stage(&audit, __VA_ARGS__));                                             \
    } while (false)

void check_contracts(Job *job, Step step) {
    if (!TPC_ALWAYS_VALIDATE && !job->request.settings->validate) return;
    const Products *made = &job->made;
    const HitSet *hits = &made->prepared.hits;
    const TrackSet *legs = &made->legs.tracks;
    switch (step) {
    case MADE_HITS:
        if (made->part.end == TPC_SECTORS) CHECK(prepare, made->clusters.at, *hits);
        break;
    case MADE_SECTOR_TRACKS: CHECK(sector, hits, made->sector_tracks); break;
    case MADE_MERGED_TRACKS: CHECK(merge, hits, made->sector_tracks, made->merged); break;
    case MADE_LEGS: CHECK(rebuild, hits, made->merged.tracks.count, made->legs); break;
    case MADE_FITS: CHECK(fit, *legs, made->fitted.fits); break;
    case MADE_FLIGHTS: CHECK(loopers, *legs, made->joined); break;
    case MADE_TIMES:
        CHECK(collisions, *legs, made->joined.flights.paths, made->collisions, made->times);
        CHECK(export, *legs, made->joined.flights.paths, made->listing);
        break;
    case MADE_TRD_MATCHES:
        if (matches_trd(job)) CHECK(trd, &job->request.event->trd, *legs, made->trd);
        break;
    case MADE_DEDX: CHECK(dedx, *legs, made->dedx); break;
    case MADE_OWNERS: CHECK(attach, hits->count, *legs, made->owners); break;
    case MADE_BLOCK_PART: CHECK(compress, hits->count, made->block); break;
    default: break;
    }
}
