/* See unfollowed.h. */
#include "qa/explain/unfollowed.h"

static bool is_own(const HistoryIndex *index, uint32_t cluster, uint32_t particle) {
    return cluster != TPC_NONE && qa_find_label(&index->census, cluster, particle) != TPC_NONE;
}

/* A seed or sector track, and how many of a particle's clusters it has. */
typedef struct {
    uint32_t number, clusters;
} Holder;

typedef enum { ANY_HOLDER, MOSTLY_OWN } Holders;

static Holder best_holder(const HistoryIndex *index, uint32_t particle, const TpcTracks *tracks, const uint32_t *with,
                          Holders which) {
    const Numbers clusters = particle_clusters(index, particle);
    Holder best = {TPC_NONE, 0};
    for (uint32_t i = 0; i < clusters.count; i++) {
        Holder holder = {with[clusters.items[i]], 0};
        if (holder.number == TPC_NONE || holder.number == best.number) continue;
        const Numbers hits = hits_of(tracks, holder.number);
        for (uint32_t k = 0; k < hits.count; k++) holder.clusters += is_own(index, hits.items[k], particle);
        if (holder.clusters > best.clusters && (which == ANY_HOLDER || 2 * holder.clusters > hits.count)) best = holder;
    }
    return best;
}

uint32_t own_sector_track(const HistoryIndex *index, uint32_t particle) {
    return best_holder(index, particle, index->sector_tracks, index->sector_track_with, MOSTLY_OWN).number;
}

/* The most clusters of the particle that are linked in a row. */
static uint32_t longest_chain(const HistoryIndex *index, uint32_t particle) {
    const uint32_t *link = index->result->history.link;
    const Numbers clusters = particle_clusters(index, particle);
    uint32_t longest = 0;
    for (uint32_t i = 0; i < clusters.count; i++) {
        uint32_t length = 0;
        for (uint32_t at = clusters.items[i]; is_own(index, at, particle); at = link[at]) length++;
        if (length > longest) longest = length;
    }
    return longest;
}

static String rival_sentence(const HistoryIndex *index, Holder rival) {
    enum { FEWEST_TO_TELL = 4 };
    if (rival.clusters < FEWEST_TO_TELL) return (String){""};
    const uint32_t track = final_track_of(index, rival.number), particle = sector_track_particle(index, rival.number);
    return string_format(" Sector track %u%s took %u of its clusters, and %s.", rival.number,
                         particle == TPC_NONE ? "" : string_format(", of particle %u,", particle).text, rival.clusters,
                         track == TPC_NONE ? "was removed" : string_format("went into track %u", track).text);
}

static String seed_story(const HistoryIndex *index, uint32_t seed, TpcCause *cause) {
    const TpcHistory *history = &index->result->history;
    const TpcSeedReach reach = tpc_seed_reach(history, seed);
    const Numbers hits = hits_of(&history->seeds, seed);
    const String head = string_format("its best seed, in %s,", extent_phrase(index, hits).text);
    if (reach.first_row > reach.last_row) {
        *cause = cause_from_truth("sector", "its seed did not find its own hits again");
        return string_format("%s was given up in row %d: it did not find its own hits again.", head.text,
                             row_range(index, hits).first);
    }
    if (reach.last_row - reach.first_row + 1 < reach.hits_needed) {
        *cause = cause_from_truth("sector", "its seed was given up early");
        return string_format(
            "%s was followed through rows %d–%d and then given up, short of the %d hits that it needed.", head.text,
            reach.first_row, reach.last_row, reach.hits_needed);
    }
    *cause = cause_from_truth("sector", "its seed was followed, but won too few of its hits");
    return string_format("%s was followed through rows %d–%d, where it had to win %d hits, but left no sector track "
                         "of this particle.",
                         head.text, reach.first_row, reach.last_row, reach.hits_needed);
}

static String link_story(const HistoryIndex *index, uint32_t particle, TpcCause *cause) {
    const TpcSettings *settings = tpc_history_settings(&index->result->history);
    const uint32_t chain = longest_chain(index, particle),
                   needed = (uint32_t)tpc_settings_get(settings, tpc_setting_find("seed_hits"));
    if (chain < 2) {
        *cause = cause_from_truth("sector", "none of its clusters are linked");
        return string_format("no two of its clusters, in %s, are linked.",
                             extent_phrase(index, particle_clusters(index, particle)).text);
    }
    if (chain >= needed) {
        *cause = cause_from_truth("sector", "its chain of links became no seed");
        return string_format("%u of its clusters are linked in a chain, which became no seed of its own.", chain);
    }
    *cause = cause_from_truth("sector", "its chains of links are too short");
    cause->setting = "seed_hits";
    cause->quantity = "the clusters of the longest";
    cause->value = (float)chain;
    cause->limit = (float)needed;
    return cause_sentences(index, cause);
}

String unfollowed_story(const HistoryIndex *index, uint32_t particle, TpcCause *cause) {
    const TpcHistory *history = &index->result->history;
    *cause = cause_from_truth("sector", "no sector track follows it");
    if (!tpc_history_settings(history)) return string_format("%s.", cause->what);
    const Holder seed = best_holder(index, particle, &history->seeds, index->seed_with, MOSTLY_OWN);
    const Holder rival = best_holder(index, particle, index->sector_tracks, index->sector_track_with, ANY_HOLDER);
    String story = seed.number == TPC_NONE ? link_story(index, particle, cause) : seed_story(index, seed.number, cause);
    if (2 * rival.clusters > particle_clusters(index, particle).count) {
        *cause = cause_from_truth("sector", "most of its clusters went to another particle's sector track");
        story = string_format("%s.", cause->what);
    }
    return string_format("%s%s", story.text, rival_sentence(index, rival).text);
}
