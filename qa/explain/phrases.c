/* Short descriptions. */
#include "qa/explain/phrases.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

const Quantity PARAMETERS[] = {{"y", "cm"}, {"z", "cm"}, {"sin φ", ""}, {"tan λ", ""}, {"q/pT", "c/GeV"}};
static const Quantity TURN_PARAMETERS[] = {
    {"centre rφ", "cm"}, {"z", "cm"}, {"centre r", "cm"}, {"tan λ", ""}, {"radius", "cm"}};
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

Phrase phrase(const char *format, ...) {
    Phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

Phrase count_phrase(uint64_t count) {
    Phrase groups = {""};
    for (; count >= 1000; count /= 1000) groups = phrase(",%03d%s", (int)(count % 1000), groups.text);
    return phrase("%" PRIu64 "%s", count, groups.text);
}

RowRange row_range(const Inquiry *inquiry, Numbers clusters) {
    RowRange range = {TPC_ROWS, 0};
    for (uint32_t i = 0; i < clusters.count; i++) {
        const int row = cluster_plane(inquiry, clusters.items[i]) % TPC_ROWS;
        if (row < range.first) range.first = row;
        if (row > range.last) range.last = row;
    }
    return range;
}

Phrase extent_phrase(const Inquiry *inquiry, Numbers clusters) {
    enum { NAMED_SECTORS = 3 };
    if (!clusters.count) return phrase("no rows");
    const RowRange rows = row_range(inquiry, clusters);
    int sector_count = 0;
    uint64_t seen = 0;
    Phrase sectors = {""};
    for (uint32_t i = 0; i < clusters.count; i++) {
        const int sector = cluster_plane(inquiry, clusters.items[i]) / TPC_ROWS;
        if (seen >> sector & 1) continue;
        seen |= 1ULL << sector;
        sectors = phrase("%s%s%d", sectors.text, sector_count++ ? ", " : "", sector);
    }
    if (sector_count > NAMED_SECTORS) return phrase("rows %d–%d of %d sectors", rows.first, rows.last, sector_count);
    return phrase("rows %d–%d of sector%s %s", rows.first, rows.last, sector_count > 1 ? "s" : "", sectors.text);
}

Phrase particle_phrase(const Inquiry *inquiry, uint32_t particle) {
    static const char *const SPECIES[] = {"e", "µ", "π", "K", "p"};
    const QaParticle *counted = &inquiry->census.particles[particle];
    if (!inquiry->event->truth.particles) return phrase("%u clusters", counted->clusters);
    const McParticle *mc = &inquiry->event->truth.particles[particle];
    const char *sign = mc->charge < 0 ? "-" : "+";
    return phrase("%s %s%s, pT %.3f GeV/c, η %.2f, %u clusters", counted->primary ? "primary" : "secondary",
                  mc->pid >= 0 && mc->pid <= 4 ? SPECIES[mc->pid] : "particle", mc->charge ? sign : "", counted->pt,
                  counted->eta, counted->clusters);
}

Phrase match_phrase(const QaTrackMatch *match) {
    static const char *const KINDS[] = {"good", "clone", "fake"};
    if (match->kind == QA_TRACK_SHORT) return phrase("too short to match");
    if (match->particle == TPC_NONE) return phrase("fake: all hits are noise");
    return phrase("%s: %u of %u hits are from particle %u", KINDS[match->kind], match->right_hits, match->hits,
                  match->particle);
}

Phrase flags_phrase(unsigned track_flags) {
    static const char *const NAMES[] = {"crosses the electrode", "looper", "flies inward", "fit retried"};
    Phrase list = {""};
    for (size_t bit = 0; bit < sizeof NAMES / sizeof *NAMES; bit++)
        if (track_flags >> bit & 1) list = phrase("%s%s%s", list.text, *list.text ? ", " : "", NAMES[bit]);
    return list;
}

Phrase parameter_phrase(const TpcTracks *tracks, uint32_t track, int parameter) {
    const int digits = parameter < 2 ? 3 : 4;
    const float variance = tracks->cov[15 * (size_t)track + (size_t)(parameter * (parameter + 3) / 2)];
    return phrase("%.*f ± %.*f", digits, tracks->param[5 * (size_t)track + (size_t)parameter], digits, sqrtf(variance));
}

Phrase pair_phrase(const Inquiry *inquiry, const TpcMergePair *pair) {
    return phrase("sector tracks %u and %u", pair_piece(inquiry, pair, 0), pair_piece(inquiry, pair, 1));
}

const Quantity *pair_quantity(const TpcMergePair *pair, int parameter) {
    return &(pair->kind == TPC_MERGE_LOOPER_LEGS ? TURN_PARAMETERS : PARAMETERS)[parameter];
}

float pair_pull(const TpcMergePair *pair, int parameter) {
    return pair->sigma[parameter] > 0 ? pair->residual[parameter] / pair->sigma[parameter] : 0;
}

Phrase verdict_phrase(const TpcMergePair *pair) {
    int worst = 0;
    for (int i = 1; i < TRACK_PARAMETERS; i++)
        if (fabsf(pair_pull(pair, i)) > fabsf(pair_pull(pair, worst))) worst = i;
    switch (pair->verdict) {
    case TPC_MERGE_ACCEPTED:
        return phrase("χ² %.1f is %.1f below the cut of %g", pair->chi2, pair->limit - pair->chi2, pair->limit);
    case TPC_MERGE_CUT_CHI2:
        return phrase("χ² %.1f is %.1f above the cut of %g; %s is off by %.1f σ", pair->chi2, pair->chi2 - pair->limit,
                      pair->limit, pair_quantity(pair, worst)->name, fabsf(pair_pull(pair, worst)));
    case TPC_MERGE_OUTBID:
        return phrase("χ² %.1f passes, but the cost of %.1f is %.1f above a rival's %.1f", pair->chi2, pair->cost,
                      pair->cost - pair->limit, pair->limit);
    default: return phrase("they cannot be moved to a common plane");
    }
}

Phrase meeting_phrase(const TpcMergePair *pair) {
    if (pair->kind == TPC_MERGE_LOOPER_LEGS) return phrase("%s", MERGE_KIND_NAMES[pair->kind]);
    const int rows = pair->gap < 0 ? -pair->gap : pair->gap;
    return phrase("%s, %d row%s %s", MERGE_KIND_NAMES[pair->kind], rows, rows == 1 ? "" : "s",
                  pair->gap < 0 ? "in common" : "apart");
}
