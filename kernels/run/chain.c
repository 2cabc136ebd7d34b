/* The physics, in order; docs/chain.md draws and explains it. Each stage takes what it reads and returns what it makes.
 *
 * `after` shows a step's products to all that is no physics: the stage's contract, the history, and the schedule, which
 * sends results to the host and gives memory back. */
#include "run/chain.h"

#include "run/result.h"
#include "run/schedule.h"
#include "stages/compress/compress.h"
#include "stages/dedx/dedx.h"
#include "stages/trd/trd.h"

void make_hits(Job *job) {
    Products *made = &job->made;
    make_clusters(&job->run, &job->input, made->part, &made->clusters);
    prepare_hits(&job->run, &made->clusters, made->part, &made->prepared);
    after(job, MADE_HITS);
}

static void find_segments(Job *job, PassHits hits) {
    Products *made = &job->made;
    made->pass = hits;
    made->links = find_links(&job->run, &made->pass);
    after(job, MADE_LINKS);
    list_segments(&job->run, &made->pass, made->links, &made->segments);
}

void find_merged_tracks(Job *job) {
    Run *run = &job->run;
    Products *made = &job->made;
    const HitSet *hits = &made->prepared.hits;

    for (SectorRange sides; next_part(job, &made->part);) {
        make_hits(job);
        find_segments(job, all_hits_in(hits, made->part));
        if (sides_are_ready(job, &sides))
            follow_segments(run, all_hits_in(hits, sides), &made->segments, &made->sector_tracks);
    }
    after(job, ENDED_PASS);
    if (run->context.settings.link_steep_factor > 0) {
        find_segments(job, copy_leftovers(run, hits));
        follow_segments(run, made->pass, &made->segments, &made->sector_tracks);
        after(job, ENDED_PASS);
    }
    sort_sector_tracks(run, hits, &made->sector_tracks);
    after(job, MADE_SECTOR_TRACKS);

    made->merged = merge_tracks(run, hits, &made->sector_tracks);
    after(job, MADE_MERGED_TRACKS);
}

void fit_flights(Job *job) {
    Run *run = &job->run;
    Products *made = &job->made;
    HitSet *hits = &made->prepared.hits;
    TrackSet *legs = &made->legs.tracks;

    if (run->context.settings.rebuild) {
        made->legs = choose_hits_again(run, hits, &made->merged.tracks);
        after(job, CHOSE_HITS);
        settle_ambiguities(run, hits, &made->legs);
    } else {
        made->legs = keep_merged_tracks(run, &made->merged.tracks);
    }
    after(job, MADE_LEGS);

    made->fitted = fit_final_tracks(run, hits, legs, fit_detail(job));
    after(job, MADE_FITS);

    made->joined = join_looper_legs(run, legs, made->fitted.fits);
    after(job, MADE_FLIGHTS);
}

void finish_tracks(Job *job) {
    Run *run = &job->run;
    Products *made = &job->made;
    const HitSet *hits = &made->prepared.hits;
    const TrackSet *legs = &made->legs.tracks;
    const TrackFit *fits = made->fitted.fits;

    IN_BACKGROUND(job, made->dedx = measure_dedx(run, hits, legs, fits));
    if (matches_trd(job)) made->trd = match_trd(run, &job->request.event->trd, legs, fits, made->joined.flights.paths);
    write_tracks(job);

    if (wants(job, TPC_WANT_CLUSTER_OWNERS)) {
        made->owners = attach_clusters(run, hits, legs, fits, made->listing.track_of);
        after(job, MADE_OWNERS);
    }
    if (run->context.settings.compress) {
        made->block = compress_clusters(run, made->clusters.at, hits, legs, fits);
        after(job, MADE_BLOCK);
    }
}

void track_event(Job *job) {
    find_merged_tracks(job);
    fit_flights(job);
    finish_tracks(job);
}
