/* The physics, in order; docs/chain.md draws and explains it. Each stage takes what it reads and returns what it makes.
 *
 * `after` shows a step's products to all that is no physics: the stage's contract, the history, and the schedule, which
 * sends results to the host and gives memory back. */
#include "run/chain.h"

#include "run/result.h"
#include "run/schedule.h"
#include "stages/dedx/dedx.h"
#include "stages/trd/trd.h"
#include "track/time_errors/time_errors.h"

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
            follow_segments(run, all_hits_in(hits, sides), &made->segments, &made->sector_tracks,
                            seed_log(&job->recorder, hits));
    }
    after(job, ENDED_PASS);
    if (run->context.settings.link_steep_factor > 0) {
        find_segments(job, copy_leftovers(run, hits));
        follow_segments(run, made->pass, &made->segments, &made->sector_tracks, seed_log(&job->recorder, hits));
        after(job, ENDED_PASS);
    }
    sort_sector_tracks(run, hits, &made->sector_tracks);
    after(job, MADE_SECTOR_TRACKS);

    made->merged = merge_tracks(run, hits, &made->sector_tracks);
    after(job, MADE_MERGED_TRACKS);
}

static void rebuild_tracks(Job *job) {
    Run *run = &job->run;
    Products *made = &job->made;
    HitSet *hits = &made->prepared.hits;

    if (run->context.settings.rebuild) {
        if (run->context.has_distortion)
            time_roughly(run, hits, job->request.event->collision_times, &made->merged.tracks);

        made->legs = choose_hits_again(run, hits, &made->merged.tracks);
        after(job, CHOSE_HITS);
        settle_ambiguities(run, hits, &made->legs);
    } else {
        made->legs = keep_merged_tracks(run, &made->merged.tracks);
    }
    after(job, MADE_LEGS);
}

void fit_flights(Job *job) {
    Run *run = &job->run;
    Products *made = &job->made;
    const HitSet *hits = &made->prepared.hits;
    TrackSet *legs = &made->legs.tracks;

    rebuild_tracks(job);
    made->outlines = outline_legs(run, hits, legs);
    made->collisions = find_collisions(run, legs, &made->outlines, job->request.event->collision_times);
    if (run->context.has_distortion) time_legs(run, hits, &made->collisions, legs, &made->outlines);
    made->joined = join_looper_legs(run, legs, made->outlines.fits);
    after(job, MADE_FLIGHTS);
    made->times = time_flights(run, &made->collisions, made->joined.flights, legs, &made->outlines);
    after(job, MADE_TIMES);

    made->fitted = fit_final_tracks(run, hits, legs, made->outlines.fits, fit_detail(job));
    add_time_errors(run, hits, legs, made->times.core_error, made->fitted.fits);
    after(job, MADE_FITS);
}

/* Strands need only the hits that legs list, so they are on their way to the host while the other hits are attached. */
static void attach_and_compress(Job *job) {
    Run *run = &job->run;
    Products *made = &job->made;
    HitSet *hits = &made->prepared.hits;
    const TrackSet *legs = &made->legs.tracks;
    const TrackFit *fits = made->fitted.fits;
    const bool compresses = run->context.settings.compress, lists_owners = wants(job, TPC_WANT_CLUSTER_OWNERS);
    if (!compresses && !lists_owners) return;

    made->owners = claim_listed_hits(run, legs, fits, made->joined.flights, hits->count);
    if (compresses) {
        made->block = compress_attached(run, made->clusters.at, hits, legs, &made->owners);
        after(job, MADE_BLOCK_PART);
        compress_strands(run, fits, &made->block);
        after(job, MADE_BLOCK_PART);
    }
    if (lists_owners || run->context.settings.remove_clusters != REMOVE_NONE)
        attach_other_hits(run, hits, legs, fits, made->joined.flights, &made->owners);
    after(job, MADE_OWNERS);
    if (compresses) {
        compress_loose(run, made->clusters.at, hits, &made->owners, &made->block);
        after(job, MADE_BLOCK_PART);
    }
    if (lists_owners) {
        made->cluster_owners = list_cluster_owners(run, hits, &made->owners, made->listing.track_of);
        after(job, MADE_CLUSTER_OWNERS);
    }
}

/* dE/dx has the smallest result, so it comes last, while the others travel to the host. */
void finish_tracks(Job *job) {
    Run *run = &job->run;
    Products *made = &job->made;
    const HitSet *hits = &made->prepared.hits;
    const TrackSet *legs = &made->legs.tracks;
    const TrackFit *fits = made->fitted.fits;

    if (matches_trd(job)) made->trd = match_trd(run, &job->request.event->trd, legs, fits, made->joined.flights.paths);
    after(job, MADE_TRD_MATCHES);
    attach_and_compress(job);
    made->dedx = measure_dedx(run, hits, legs, fits, made->joined.flights.paths);
    after(job, MADE_DEDX);
}

void track_event(Job *job) {
    find_merged_tracks(job);
    fit_flights(job);
    finish_tracks(job);
}
