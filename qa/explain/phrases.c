/* Short descriptions. */
#include "qa/explain/phrases.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const Quantity PARAMETERS[] = {{"y", "cm"}, {"z", "cm"}, {"sin φ", ""}, {"tan λ", ""}, {"q/pT", "c/GeV"}};
const char *const MERGE_KIND_NAMES[] = {[TPC_MERGE_WITHIN_SECTOR] = "within a sector",
                                        [TPC_MERGE_ACROSS_SECTORS] = "across sectors",
                                        [TPC_MERGE_ACROSS_ELECTRODE] = "across the electrode",
                                        [TPC_MERGE_LOOPER_LEGS] = "as looper legs"};

const char FATE_NAMES[FATE_COUNT][NAME_SIZE] = {
    [TPC_ORIGIN_KEPT] = "kept",         [TPC_ORIGIN_REPLACED] = "replaced", [TPC_ORIGIN_FILLED] = "filled",
    [TPC_ORIGIN_EXTENDED] = "extended", [TPC_ORIGIN_DROPPED] = "dropped",   [FATE_REJECTED] = "rejected",
};

const char VERDICT_NAMES[TPC_MERGE_VERDICT_COUNT][NAME_SIZE] = {
    [TPC_MERGE_ACCEPTED] = "accepted",
    [TPC_MERGE_UNREACHABLE] = "unreachable",
    [TPC_MERGE_CUT_CHI2] = "cut",
    [TPC_MERGE_OUTBID] = "outbid",
};

int hit_fate(uint8_t hit_state) {
    const int origin = (hit_state & TPC_HIT_ORIGIN_MASK) >> TPC_HIT_ORIGIN_SHIFT;
    if (origin >= TPC_ORIGIN_DROPPED) return TPC_ORIGIN_DROPPED;
    return hit_state & TPC_HIT_ON_TRACK ? origin : FATE_REJECTED;
}

String count_phrase(uint64_t count) {
    String groups = {""};
    for (; count >= 1000; count /= 1000) groups = string_format(",%03d%s", (int)(count % 1000), groups.text);
    return string_format("%" PRIu64 "%s", count, groups.text);
}

unsigned purity_percent(const QaTrackMatch *match) { return match->hits ? 100 * match->right_hits / match->hits : 0; }

int digits_to_tell_apart(double value, double limit) {
    int digits = 4;
    while (value != limit &&
           !strcmp(string_format("%.*g", digits, value).text, string_format("%.*g", digits, limit).text))
        digits++;
    return digits;
}

RowRange row_range(const HistoryIndex *index, Numbers clusters) {
    RowRange range = {TPC_ROWS, 0};
    for (uint32_t i = 0; i < clusters.count; i++) {
        const int row = cluster_plane(index, clusters.items[i]) % TPC_ROWS;
        if (row < range.first) range.first = row;
        if (row > range.last) range.last = row;
    }
    return range;
}

String extent_phrase(const HistoryIndex *index, Numbers clusters) {
    enum { NAMED_SECTORS = 3 };
    if (!clusters.count) return string_format("no rows");
    const RowRange rows = row_range(index, clusters);
    int sector_count = 0;
    uint64_t seen = 0;
    String sectors = {""};
    for (uint32_t i = 0; i < clusters.count; i++) {
        const int sector = cluster_plane(index, clusters.items[i]) / TPC_ROWS;
        if (seen >> sector & 1) continue;
        seen |= 1ULL << sector;
        sectors = string_format("%s%s%d", sectors.text, sector_count++ ? ", " : "", sector);
    }
    if (sector_count > NAMED_SECTORS)
        return string_format("rows %d–%d of %d sectors", rows.first, rows.last, sector_count);
    return string_format("rows %d–%d of sector%s %s", rows.first, rows.last, sector_count > 1 ? "s" : "", sectors.text);
}

String particle_phrase(const HistoryIndex *index, uint32_t particle) {
    static const char *const SPECIES[] = {"e", "µ", "π", "K", "p"};
    const QaParticle *counted = &index->census.particles[particle];
    if (truth_is_background(&index->event->truth, particle))
        return string_format("QED background, %u clusters", counted->clusters);
    if (!index->event->truth.particles) return string_format("%u clusters", counted->clusters);
    const McParticle *mc = &index->event->truth.particles[particle];
    const char *sign = mc->charge < 0 ? "-" : "+";
    return string_format("%s %s%s, pT %.3f GeV/c, η %.2f, %u clusters", counted->primary ? "primary" : "secondary",
                         mc->pid >= 0 && mc->pid <= 4 ? SPECIES[mc->pid] : "particle", mc->charge ? sign : "",
                         counted->pt, counted->eta, counted->clusters);
}

String match_phrase(const QaTrackMatch *match) {
    static const char *const KINDS[] = {"good", "clone", "fake"};
    if (match->kind == QA_TRACK_SHORT) return string_format("too short to match");
    if (match->particle == TPC_NONE) return string_format("fake: all hits are noise");
    return string_format("%s: %u of %u hits are from particle %u", KINDS[match->kind], match->right_hits, match->hits,
                         match->particle);
}

String flags_phrase(unsigned track_flags) {
    static const char *const NAMES[] = {"crosses the electrode", "looper", "flies inward", "fit retried"};
    String list = {""};
    for (size_t bit = 0; bit < sizeof NAMES / sizeof *NAMES; bit++)
        if (track_flags >> bit & 1) list = string_format("%s%s%s", list.text, *list.text ? ", " : "", NAMES[bit]);
    return list;
}

String parameter_phrase(const TpcTracks *tracks, uint32_t track, int parameter) {
    const int digits = parameter < 2 ? 3 : 4;
    const float variance = tracks->cov[15 * (size_t)track + (size_t)(parameter * (parameter + 3) / 2)];
    return string_format("%.*f ± %.*f", digits, tracks->param[5 * (size_t)track + (size_t)parameter], digits,
                         sqrtf(variance));
}

String pair_phrase(const HistoryIndex *index, const TpcMergePair *pair) {
    return string_format("sector tracks %u and %u", pair_sector_track(index, pair, 0),
                         pair_sector_track(index, pair, 1));
}

float pair_pull(const TpcMergePair *pair, int parameter) {
    return pair->sigma[parameter] > 0 ? pair->residual[parameter] / pair->sigma[parameter] : 0;
}

String verdict_phrase(const TpcMergePair *pair) {
    int worst = 0;
    for (int i = 1; i < TRACK_PARAMETERS; i++)
        if (fabsf(pair_pull(pair, i)) > fabsf(pair_pull(pair, worst))) worst = i;
    /* A margin that is too slight to show at one decimal gets more. */
    const float margin = fabsf((pair->verdict == TPC_MERGE_OUTBID ? pair->cost : pair->chi2) - pair->limit);
    const int decimals = margin >= 0.1F || margin == 0 ? 1 : (int)ceilf(-log10f(margin));
    const String cut = string_format("%g", round(pair->limit * pow(10, decimals)) / pow(10, decimals));
    const String worst_pull =
        string_format("%s is off by %.1f σ", PARAMETERS[worst].name, fabsf(pair_pull(pair, worst)));
    switch (pair->verdict) {
    case TPC_MERGE_ACCEPTED:
        return string_format("χ² %.*f is %.*f below the cut of %s", decimals, pair->chi2, decimals, margin, cut.text);
    case TPC_MERGE_CUT_CHI2:
        if (pair->limit < 0)
            return string_format("they are too vague for any χ², and theirs is %.1f; %s", pair->chi2, worst_pull.text);
        return string_format("χ² %.*f is %.*f above the cut of %s; %s", decimals, pair->chi2, decimals, margin,
                             cut.text, worst_pull.text);
    case TPC_MERGE_OUTBID:
        return string_format("χ² %.1f passes, but the cost of %.*f is %.*f above a rival's %.*f", pair->chi2, decimals,
                             pair->cost, decimals, margin, decimals, pair->limit);
    default: return string_format("they cannot be moved to a common plane");
    }
}

String meeting_phrase(const TpcMergePair *pair) {
    if (pair->kind == TPC_MERGE_LOOPER_LEGS) return string_format("%s", MERGE_KIND_NAMES[pair->kind]);
    const int rows = pair->gap < 0 ? -pair->gap : pair->gap;
    return string_format("%s, %d row%s %s", MERGE_KIND_NAMES[pair->kind], rows, rows == 1 ? "" : "s",
                         pair->gap < 0 ? "in common" : "apart");
}

String pair_truth_phrase(const HistoryIndex *index, const TpcMergePair *pair) {
    const uint32_t a = sector_track_particle(index, pair_sector_track(index, pair, 0));
    const uint32_t b = sector_track_particle(index, pair_sector_track(index, pair, 1));
    if (a == TPC_NONE || b == TPC_NONE) return (String){""};
    return a == b ? string_format("same particle") : string_format("particles %u and %u", a, b);
}
