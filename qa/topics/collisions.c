/* The found collisions against the true ones. A found collision stands for the true one that made most of its tracks.
 * It is right if its time is not missed, and no other that stands for the same has more tracks. */
#include "qa/topics/topic.h"

#include <math.h>
#include <stdlib.h>

#include "io/given_tracks.h"

/* A collision is findable if so many of its core particles have a track. */
enum { FINDABLE_TRACKS = 10 };
enum { TIME, Z, COORDINATES };

typedef struct {
    QaFigure *found, *fake, *right_tracks, *wrong_tracks, *deviation[COORDINATES], *pull[COORDINATES];
    QaCounts *pulls[COORDINATES], *all_by_size, *found_by_size;
} Collisions;

static QaFigure *book_figure(QaSums *sums, const char *name, const char *title, QaFigureKind kind, QaBetter better,
                             const char *unit) {
    return qa_book_figure(sums, QA_BLOCK_STRICT, (QaFigureInfo){name, title, kind, QA_ON_SAME_DATA(better), unit});
}

static void book(void *state, QaSums *sums) {
    Collisions *c = state;
    c->found = book_figure(sums, "collisions_found", "Findable collisions that are found", QA_PERCENT, QA_HIGHER, NULL);
    c->fake = book_figure(sums, "collisions_fake", "Found collisions that are fake", QA_PERCENT, QA_LOWER, NULL);
    c->deviation[TIME] =
        book_figure(sums, "collisions_time_bins", "Resolution of collisions in time", QA_QUANTILE, QA_LOWER, "bins");
    c->deviation[Z] =
        book_figure(sums, "collisions_z_mm", "Resolution of collisions in z", QA_QUANTILE, QA_LOWER, "mm");
    c->pull[TIME] =
        book_figure(sums, "collisions_time_pull", "Pull of collisions in time", QA_QUANTILE, QA_NEAR_ONE, NULL);
    c->pull[Z] = book_figure(sums, "collisions_z_pull", "Pull of collisions in z", QA_QUANTILE, QA_NEAR_ONE, NULL);
    c->right_tracks =
        book_figure(sums, "right_collision", "Core tracks that name their collision", QA_PERCENT, QA_HIGHER, NULL);
    c->wrong_tracks = book_figure(sums, "wrong_collision", "Core tracks that name another", QA_PERCENT, QA_LOWER, NULL);

    const HistogramAxis pull = {"pull", 40, -10, 10, false}, size = {"core particles with a track", 16, 1, 10000, true},
                        collisions = {.title = "collisions"};
    c->pulls[TIME] = qa_book(sums, "collisionPullTime", "Pull of collisions in time", pull, collisions);
    c->pulls[Z] = qa_book(sums, "collisionPullZ", "Pull of collisions in z", pull, collisions);
    c->all_by_size = qa_book(sums, "collisionsTrueVsSize", "True collisions", size, collisions);
    c->found_by_size = qa_book(sums, "collisionsFoundVsSize", "True collisions that are found", size, collisions);
    qa_book_derived(sums, "collisionEfficiencyVsSize", "Collisions that are found", "found (%)", QA_SHARE,
                    c->found_by_size, (QaCounts *const[]){c->all_by_size, NULL});
}

typedef struct {
    uint32_t collision; /* a true one, or TPC_NONE */
    int64_t lead;       /* of its votes */
    uint32_t track;     /* one that voted for it */
} Vote;

typedef struct {
    const QaEvent *event;
    uint32_t *collision_of; /* per particle: its true collision, or TPC_NONE */
    Vote *votes;            /* per found collision */
    uint32_t *found_as;     /* per true collision: the right found one, or TPC_NONE */
} Matching;

/* Boyer and Moore's vote, which finds a majority if there is one. */
static void count_votes(const Matching *matching) {
    const TpcResult *result = matching->event->result;
    for (uint32_t track = 0; track < result->tracks.count; track++) {
        const uint32_t particle = matching->event->strict.match.tracks[track].particle;
        if (result->tracks.collision[track] < 0 || particle == TPC_NONE) continue;
        Vote *vote = &matching->votes[result->tracks.collision[track]];
        if (vote->lead == 0) *vote = (Vote){matching->collision_of[particle], 0, track};
        vote->lead += vote->collision == matching->collision_of[particle] ? 1 : -1;
    }
}

static const McParticle *particle_of(const QaEvent *event, const Vote *vote) {
    return &event->event->truth.particles[event->strict.match.tracks[vote->track].particle];
}

/* One that no track names does no harm, and one from before the time frame has no true time. */
static bool is_judged(const Matching *matching, uint32_t found) {
    const QaEvent *event = matching->event;
    const Vote *vote = &matching->votes[found];
    if (!event->result->collisions[found].tracks) return false;
    return vote->lead == 0 || qa_has_true_time(event, vote->track, event->strict.match.tracks[vote->track].particle);
}

static void match_collisions(const Matching *matching) {
    const TpcResult *result = matching->event->result;
    count_votes(matching);
    for (uint32_t i = 0; i < result->collision_count; i++) {
        const TpcCollision *found = &result->collisions[i];
        const Vote *vote = &matching->votes[i];
        if (vote->lead == 0 || vote->collision == TPC_NONE ||
            qa_time_is_missed(found->time0 - particle_of(matching->event, vote)->time0, found->time0_error))
            continue;
        uint32_t *best = &matching->found_as[vote->collision];
        if (*best == TPC_NONE || found->tracks > result->collisions[*best].tracks) *best = i;
    }
}

/* The truth has only the distance of the vertex from the origin. The side is the one that the primaries point to. */
static double true_z(const QaEvent *event, McCollision collision) {
    double distance = NAN, pointing = 0;
    for (uint32_t i = collision.first; i < collision.first + collision.count; i++) {
        if (!qa_is_core(event->strict.census, i)) continue;
        const McParticle *mc = &event->event->truth.particles[i];
        const double pt = event->strict.census->particles[i].pt, chord = hypotf(mc->x, mc->y);
        const double bend = QA_CURVATURE * event->detector->bz * chord / pt, arc = chord * (1 + bend * bend / 24);
        pointing += fmax(-1, fmin(1, mc->z - arc * mc->pz / pt));
        distance = fmin(distance, mc->vertex_distance);
    }
    return copysign(distance, pointing);
}

/* A time that was given has no error. */
static void fill_coordinate(Collisions *c, int coordinate, double deviation, double error) {
    qa_measure(c->deviation[coordinate], TPC_NONE, deviation);
    if (error == 0) return;
    qa_measure(c->pull[coordinate], TPC_NONE, deviation / error);
    qa_fill(c->pulls[coordinate], deviation / error);
}

static void fill_true_collision(Collisions *c, const Matching *matching, uint32_t index) {
    const QaEvent *event = matching->event;
    const McCollision collision = event->event->truth.collisions[index];
    const uint32_t found_as = matching->found_as[index];
    int size = 0;
    for (uint32_t i = collision.first; i < collision.first + collision.count; i++) {
        const uint32_t track = event->strict.match.particles[i].best_track;
        if (track == TPC_NONE || !qa_is_core(event->strict.census, i) || !qa_has_true_time(event, track, i)) continue;
        const int32_t named = event->result->tracks.collision[track];
        qa_count(c->right_tracks, i, named >= 0 && (uint32_t)named == found_as, 1);
        qa_count(c->wrong_tracks, i, named >= 0 && (uint32_t)named != found_as, 1);
        size++;
    }
    if (size == 0) return;
    qa_fill(c->all_by_size, size);
    if (size >= FINDABLE_TRACKS) qa_count(c->found, TPC_NONE, found_as != TPC_NONE, 1);
    if (found_as == TPC_NONE) return;
    const TpcCollision *found = &event->result->collisions[found_as];
    qa_fill(c->found_by_size, size);
    fill_coordinate(c, TIME, found->time0 - particle_of(event, &matching->votes[found_as])->time0, found->time0_error);
    fill_coordinate(c, Z, 10 * (found->z - true_z(event, collision)), 10 * found->z_error);
}

static void fill_matched(Collisions *c, const Matching *matching) {
    const Truth *truth = &matching->event->event->truth;
    for (uint32_t i = 0; i < truth->particle_count; i++) matching->collision_of[i] = TPC_NONE;
    for (uint32_t i = 0; i < truth->collision_count; i++) {
        matching->found_as[i] = TPC_NONE;
        for (uint32_t k = 0; k < truth->collisions[i].count; k++)
            matching->collision_of[truth->collisions[i].first + k] = i;
    }
    match_collisions(matching);
    for (uint32_t i = 0; i < truth->collision_count; i++) fill_true_collision(c, matching, i);
    for (uint32_t i = 0; i < matching->event->result->collision_count; i++) {
        const Vote *vote = &matching->votes[i];
        const bool right = vote->lead > 0 && vote->collision != TPC_NONE && matching->found_as[vote->collision] == i;
        if (is_judged(matching, i)) qa_count(c->fake, TPC_NONE, !right, 1);
    }
}

static bool fill(void *state, const QaEvent *event) {
    const Truth *truth = &event->event->truth;
    if (!truth->particles || !event->detector->continuous || result_lacks_history(event->result)) return true;
    const Matching matching = {event, calloc(truth->particle_count + 1ULL, sizeof *matching.collision_of),
                               calloc(event->result->collision_count + 1ULL, sizeof *matching.votes),
                               calloc(truth->collision_count + 1ULL, sizeof *matching.found_as)};
    const bool ok = matching.collision_of && matching.votes && matching.found_as;
    if (ok) fill_matched(state, &matching);
    free(matching.collision_of);
    free(matching.votes);
    free(matching.found_as);
    return ok;
}

const QaTopic qa_collisions_topic = {sizeof(Collisions), true, book, fill};
