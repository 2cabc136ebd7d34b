/* A breach of each stage's contract, planted in its products, ends the run and is named. */
#include "tests/support/helpers.h"
#include "tests/support/trial.h"

#include "backend/lifecycle.h"

#include <math.h>

/* The CPU backend, but it lets `plant` spoil a buffer of the products just before the host first reads it. */
static struct {
    Job job;
    void (*plant)(const Products *made, void *buffer);
    size_t pointer; /* the offset in Products of the pointer to that buffer */
    bool planted;
} saboteur;

static Fault spoil_and_copy(void *state, Queue queue, CopyKind kind, void *to, const void *from, uint64_t bytes) {
    const Products *made = &saboteur.job.made;
    void *buffer = *(void *const *)((const char *)made + saboteur.pointer);
    if ((kind == COPY_DOWN || kind == COPY_PEEK) && from == buffer && !saboteur.planted) {
        saboteur.plant(made, buffer);
        saboteur.planted = true;
    }
    return tpc_cpu_backend()->copy(state, queue, kind, to, from, bytes);
}

static int32_t a_leg(const Products *made) {
    int32_t leg = 0;
    while (made->legs.tracks.at[leg].hits == 0) leg++;
    return leg;
}

static int32_t a_pair(const PairList *pairs) {
    int32_t pair = 0;
    while (pairs->at[pair].verdict != TPC_MERGE_ACCEPTED) pair++;
    return pair;
}

static int32_t a_joined_leg(const Products *made) {
    const Paths paths = made->joined.flights.paths;
    int32_t leg = 0;
    while (paths.previous[leg] != NONE || paths.next[leg] == NONE) leg++;
    return leg;
}

#define AS(Type) ((Type *)buffer)

static void cluster_twice(const Products *made, void *buffer) { AS(int32_t)[made->prepared.hits.count - 1] = 0; }

static void hit_of_another_row(const Products *made, void *buffer) {
    const Track *track = &made->sector_tracks.at[0];
    AS(RowHit)[track->row_hits + track->last_row] = AS(RowHit)[track->row_hits + track->first_row];
}

static void merge_undone(const Products *made, void *buffer) {
    AS(TpcMergePair)[a_pair(&made->merged.pairs)].verdict = TPC_MERGE_OUTBID;
}

static void end_met_twice(const Products *made, void *buffer) {
    const PairList *pairs = &made->merged.pairs;
    const int32_t pair = a_pair(pairs), other = (pair + 1) % pairs->count;
    AS(TpcMergePair)[other] = pairs->at[pair];
    pairs->ends[other] = pairs->ends[pair];
}

static void merged_elsewhere(const Products *made, void *buffer) {
    AS(uint32_t)[made->merged.pairs.at[a_pair(&made->merged.pairs)].first]++;
}

static void removed_for_no_reason(const Products *made, void *buffer) { AS(Track)[a_leg(made)].hits = 0; }

static void negative_variance(const Products *made, void *buffer) { AS(TrackFit)[a_leg(made)].outer.cov[2] = -1; }

static void one_sided_link(const Products *made, void *buffer) { AS(int32_t)[a_joined_leg(made)] = NONE; }

static void ring_of_legs(const Products *made, void *buffer) {
    const int32_t first = a_joined_leg(made);
    int32_t last = first;
    while (AS(int32_t)[last] != NONE) last = AS(int32_t)[last];
    AS(int32_t)[last] = first;
    ((int32_t *)made->joined.flights.paths.previous)[first] = last;
}

static void unknown_collision(const Products *made, void *buffer) { AS(int32_t)[a_leg(made)] = made->collisions.count; }

static void time_without_error(const Products *made, void *buffer) { AS(float)[a_leg(made)] = NAN; }

static void collision_moved(const Products *made, void *buffer) {
    for (int32_t i = 0; i < made->collisions.count; i++) AS(Collision)[i].tick++;
}

static void dedx_of_nan(const Products *made, void *buffer) { AS(Dedx)[a_leg(made)].total = NAN; }

static void unknown_trigger(const Products *made, void *buffer) { AS(TrdMatch)[a_leg(made)].trigger = INT32_MAX; }

static void leg_of_another_track(const Products *made, void *buffer) { AS(uint32_t)[a_leg(made)]++; }

static void unknown_owner(const Products *made, void *buffer) {
    AS(int32_t)[0] = claim_of(TPC_CLASS_ADJACENT, OWNER_LEGS - made->legs.tracks.count);
}

static void cluster_too_many(const Products *made, void *buffer) {
    block_part_writer(&made->block.head, PART_STRANDS, buffer).strand_length[0]++;
}

#define AT(member) offsetof(Products, member)
static const struct {
    void (*plant)(const Products *made, void *buffer);
    size_t pointer;
    const char *stage, *rule;
} BREACHES[] = {
    {cluster_twice, AT(prepared.hits.cluster_of), "stage prepare ", "each cluster is one hit"},
    {hit_of_another_row, AT(sector_tracks.row_hits), "stage sector ", "a hit lies in the row"},
    {merge_undone, AT(merged.pairs.at), "stage merge ", "as many merged tracks as paths"},
    {end_met_twice, AT(merged.pairs.at), "stage merge ", "an end meets one other at most"},
    {merged_elsewhere, AT(merged.collected_of), "stage merge ", "in the same merged track"},
    {removed_for_no_reason, AT(legs.tracks.at), "stage rebuild ", "a reason for its removal"},
    {negative_variance, AT(fitted.fits), "stage fit ", "variances are positive"},
    {one_sided_link, AT(joined.flights.paths.next), "stage loopers ", "are mutual"},
    {ring_of_legs, AT(joined.flights.paths.next), "stage loopers ", "no ring"},
    {unknown_collision, AT(times.collision), "stage collisions ", "collision exists"},
    {time_without_error, AT(times.error), "stage collisions ", "has an error"},
    {collision_moved, AT(collisions.at), "stage collisions ", "has its collision's time"},
    {dedx_of_nan, AT(dedx), "stage dedx ", "is finite"},
    {unknown_trigger, AT(trd), "stage trd ", "a trigger that is in use"},
    {leg_of_another_track, AT(listing.track_of), "stage export ", "have its track"},
    {unknown_owner, AT(owners.of_hit), "stage attach ", "unless it is unattached"},
    {cluster_too_many, AT(block.bytes), "stage compress ", "all attached clusters"},
};

static bool tracks_on(const Backend *backend, TpcError *error) {
    Device *device = device_create(backend, &(TpcTrackerOptions){.threads = 1}, error);
    ck_assert_ptr_nonnull(device);
    TpcResult result;
    const Request request = {&trial.detector, trial.settings, trial.event, TPC_WANT_CLUSTER_OWNERS, 0};
    begin_job(&saboteur.job, device, &request, &result);
    track_event(&saboteur.job);
    const bool succeeded = end_job(&saboteur.job, error);
    device_destroy(device);
    return succeeded;
}

START_TEST(a_breach_ends_the_run_and_names_its_stage_and_rule) {
    SimOptions options = sim_preset(SIM_DEMO);
    options.collisions = 1;
    options.dndeta = 25;
    options.trd = true;
    trial_begin_generated(options);
    trial_set("compress", 1);
    TpcError error;
    ASSERT_OK(tracks_on(tpc_cpu_backend(), &error));
    Backend backend = *tpc_cpu_backend();
    backend.copy = spoil_and_copy;
    for (int i = 0; i < COUNT_OF(BREACHES); i++) {
        saboteur.plant = BREACHES[i].plant;
        saboteur.pointer = BREACHES[i].pointer;
        saboteur.planted = false;
        ck_assert_msg(!tracks_on(&backend, &error), "nothing checks that %s", BREACHES[i].rule);
        ck_assert_int_eq(error.status, TPC_NO_RESOURCE);
        ASSERT_CONTAINS(error.message, BREACHES[i].stage);
        ASSERT_CONTAINS(error.message, BREACHES[i].rule);
    }
}
END_TEST

SUITE(contracts, a_breach_ends_the_run_and_names_its_stage_and_rule)
