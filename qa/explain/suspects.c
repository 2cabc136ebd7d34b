/* See suspects.h. */
#include "qa/explain/suspects.h"

#include <math.h>
#include <stdlib.h>

#include "qa/explain/loose_ends.h"

typedef enum { CUT_PAIR, OUTBID_PAIR, CUT_LEGS, OUTBID_LEGS, END_AT_TRACK, END_AT_CLUSTERS, KINK, BAD_HALF } Kind;

static const struct {
    const char *what, *strength;
} KINDS[] = {[CUT_PAIR] = {"a merge failed", "χ²"},
             [OUTBID_PAIR] = {"a merge was outbid", "cost"},
             [CUT_LEGS] = {"two legs failed to join", "cost"},
             [OUTBID_LEGS] = {"two legs were outbid", "cost"},
             [END_AT_TRACK] = {"it ends where another track begins", "hits in line"},
             [END_AT_CLUSTERS] = {"it ends beside free clusters", "clusters in line"},
             [KINK] = {"it has a kink at a junction", "χ² of the angles"},
             [BAD_HALF] = {"one half fits worse than the other", "difference in χ² per hit"}};

/* `explain --find suspects` on data with truth measures the shares; docs/split-track.md names the samples. */
static const struct {
    Kind kind;
    float from, below; /* the strength */
    int percent;
} GRADES[] = {
    {END_AT_CLUSTERS, 6, INFINITY, 93},
    {END_AT_TRACK, 6, INFINITY, 84},
    {END_AT_CLUSTERS, 3, 6, 84},
    {OUTBID_LEGS, 0, INFINITY, 77},
    {CUT_LEGS, 0, 40, 67},
    {END_AT_TRACK, 3, 6, 51},
    {CUT_PAIR, 0, 200, 45},
    {OUTBID_PAIR, 0, INFINITY, 23},
    {CUT_LEGS, 40, 50, 23},
    {BAD_HALF, 3, INFINITY, 6},
    {CUT_LEGS, 50, 60, 6},
    {KINK, 12, INFINITY, 2},
};
enum { GRADE_COUNT = sizeof GRADES / sizeof *GRADES };

int suspect_grade_percent(int grade) { return GRADES[grade].percent; }

String suspect_grade_phrase(int grade) {
    const float from = GRADES[grade].from, below = GRADES[grade].below;
    if (from == 0 && isinf(below)) return string_format("%s", KINDS[GRADES[grade].kind].what);
    const String range = isinf(below) ? string_format("from %g", from)
                         : from > 0   ? string_format("from %g, below %g", from, below)
                                      : string_format("below %g", below);
    return string_format("%s (%s %s)", KINDS[GRADES[grade].kind].what, KINDS[GRADES[grade].kind].strength, range.text);
}

/* `by_track` has each track's likeliest suspicion so far. Of two tracks, that with the lower number bears it. */
static void suspect(Suspect *by_track, Kind kind, Suspect found) {
    if (found.partner < found.track) {
        const uint32_t higher = found.track;
        found.track = found.partner;
        found.partner = higher;
    }
    for (found.grade = 0; found.grade < by_track[found.track].grade; found.grade++)
        if (GRADES[found.grade].kind == kind && found.strength >= GRADES[found.grade].from &&
            found.strength < GRADES[found.grade].below)
            by_track[found.track] = found;
}

static bool of_one_particle(const HistoryIndex *index, uint32_t track, uint32_t other) {
    return track_particle(index, track) != TPC_NONE && track_particle(index, track) == track_particle(index, other);
}

static void suspect_pair(Suspect *by_track, const HistoryIndex *index, uint32_t number) {
    enum { SNP = 2, TGL = 3 };
    const TpcMergePair *pair = &index->result->history.pairs[number];
    const uint32_t first = final_track_of(index, pair_sector_track(index, pair, 0)),
                   second = final_track_of(index, pair_sector_track(index, pair, 1));
    if (first == TPC_NONE || second == TPC_NONE || pair->verdict == TPC_MERGE_UNREACHABLE) return;
    if (pair->verdict == TPC_MERGE_ACCEPTED) {
        const float kink = powf(pair_pull(pair, SNP), 2) + powf(pair_pull(pair, TGL), 2);
        suspect(by_track, KINK, (Suspect){0, kink, first, TPC_NONE, number, 0, pair_misjudged(index, pair)});
    } else if (first != second) {
        const bool legs = pair->kind == TPC_MERGE_LOOPER_LEGS, outbid = pair->verdict == TPC_MERGE_OUTBID;
        const Kind kind = legs ? (outbid ? OUTBID_LEGS : CUT_LEGS) : (outbid ? OUTBID_PAIR : CUT_PAIR);
        suspect(by_track, kind,
                (Suspect){0, kind == CUT_PAIR ? pair->chi2 : pair->cost, first, second, number, 0,
                          of_one_particle(index, first, second)});
    }
}

/* Whether a track has one of its ends within so many hits of a cluster. */
static bool ends_near(const HistoryIndex *index, uint32_t track, uint32_t cluster) {
    const Numbers hits = hits_of(index->tracks, track);
    const int place = numbers_find(hits, cluster);
    return place < ROWS_BEYOND_END || place >= (int)hits.count - ROWS_BEYOND_END;
}

static void suspect_end(Suspect *by_track, const HistoryIndex *index, uint32_t track, const LooseEnd *end) {
    int unused = 0, own = 0;
    for (int i = 0; i < end->count; i++) {
        const uint32_t cluster = end->clusters[i], other = track_with(index, cluster),
                       particle = track_particle(index, track);
        if (other == TPC_NONE) {
            unused++;
            own += particle != TPC_NONE && qa_find_label(&index->census, cluster, particle) != TPC_NONE;
        } else if (other != track && ends_near(index, other, cluster)) {
            int in_line = 0;
            for (int k = i; k < end->count; k++) in_line += track_with(index, end->clusters[k]) == other;
            suspect(
                by_track, END_AT_TRACK,
                (Suspect){0, (float)in_line, track, other, TPC_NONE, end->row, of_one_particle(index, track, other)});
        }
    }
    suspect(by_track, END_AT_CLUSTERS,
            (Suspect){0, (float)unused, track, TPC_NONE, TPC_NONE, end->row, 2 * own > unused});
}

static void suspect_halves(Suspect *by_track, const HistoryIndex *index, uint32_t track) {
    static const float MOST_HIT_CHI2 = 16;
    const uint64_t first = index->tracks->hit_offset[track], count = hits_of(index->tracks, track).count;
    float sums[2] = {0}, hits[2] = {0};
    for (uint64_t i = 0; i < count; i++) {
        const float *residual = &index->result->history.hit_residual[4 * (first + i)];
        if (!(residual[2] > 0 && residual[3] > 0)) continue;
        sums[2 * i / count] +=
            fminf(powf(residual[0] / residual[2], 2) + powf(residual[1] / residual[3], 2), MOST_HIT_CHI2);
        hits[2 * i / count]++;
    }
    if (hits[0] == 0 || hits[1] == 0) return;
    suspect(by_track, BAD_HALF,
            (Suspect){0, fabsf(sums[0] / hits[0] - sums[1] / hits[1]), track, TPC_NONE, TPC_NONE, 0,
                      (track_faults(index, track) & FAULT_FAKE) != 0});
}

static int by_grade_then_pt(const void *left, const void *right, void *tracks) {
    const Suspect *a = left, *b = right;
    const float pt_a = track_pt(tracks, a->track), pt_b = track_pt(tracks, b->track);
    if (a->grade != b->grade) return a->grade - b->grade;
    return pt_a != pt_b ? (pt_a < pt_b) - (pt_a > pt_b) : (a->track > b->track) - (a->track < b->track);
}

bool suspects_find(Suspects *suspects, const HistoryIndex *index, TpcError *error) {
    const uint32_t tracks = (uint32_t)index->tracks->count;
    Suspect *by_track = calloc((size_t)tracks + 1, sizeof *by_track);
    uint32_t *by_time = by_track ? clusters_by_time(index) : NULL;
    *suspects = (Suspects){0};
    if (!by_time) {
        free(by_track);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to look for suspects");
    }
    for (uint32_t track = 0; track < tracks; track++) by_track[track].grade = GRADE_COUNT;
    for (uint32_t pair = 0; pair < index->result->history.pair_count; pair++) suspect_pair(by_track, index, pair);
    for (uint32_t track = 0; track < tracks; track++) {
        for (int end = 0; end < 2; end++) {
            const LooseEnd beyond = look_beyond(index, by_time, track, end);
            suspect_end(by_track, index, track, &beyond);
        }
        suspect_halves(by_track, index, track);
    }
    free(by_time);
    suspects->items = by_track;
    for (uint32_t track = 0; track < tracks; track++)
        if (by_track[track].grade < GRADE_COUNT) by_track[suspects->count++] = by_track[track];
    qsort_r(suspects->items, suspects->count, sizeof *suspects->items, by_grade_then_pt, (void *)index->tracks);
    return true;
}

/* None if they are not those of the suspect's own pair. */
static TpcObstacles obstacles_of(const HistoryIndex *index, const Suspect *suspect) {
    enum { MOST_LEGS = 512 };
    const TpcHistory *history = &index->result->history;
    if (suspect->pair != TPC_NONE) {
        const TpcObstacles obstacles = tpc_obstacles(history, tpc_why_refused(history, suspect->pair).collected, 2);
        return obstacles.causes[0].pair == suspect->pair ? obstacles : (TpcObstacles){0};
    }
    uint32_t legs[MOST_LEGS], count = 0;
    for (uint32_t leg = 0; suspect->partner != TPC_NONE && leg < history->collected.count && count < MOST_LEGS; leg++)
        if (history->track_of[leg] == suspect->track || history->track_of[leg] == suspect->partner) legs[count++] = leg;
    return tpc_obstacles(history, legs, count);
}

static String particulars(const HistoryIndex *index, const Suspect *suspect, const TpcObstacles *obstacles) {
    if (obstacles->count) return obstacle_sentences(index, obstacles);
    if (suspect->pair != TPC_NONE) {
        const TpcMergePair *pair = &index->result->history.pairs[suspect->pair];
        return string_format("For %s, %s.", pair_phrase(index, pair).text, verdict_phrase(pair).text);
    }
    if (suspect->partner != TPC_NONE)
        return string_format("The two are tracks %u and %u.", suspect->track, suspect->partner);
    if (GRADES[suspect->grade].kind == BAD_HALF)
        return string_format("Their χ² per hit differ by %.1f.", suspect->strength);
    return string_format("Its accepted hits end in row %d, and %g of the next %d rows have one in line.", suspect->row,
                         suspect->strength, ROWS_BEYOND_END);
}

bool suspect_diagnose(Diagnosis *diagnosis, const HistoryIndex *index, const Suspect *suspect, TpcError *error) {
    uint32_t partner = suspect->partner;
    if (!diagnosis_compile(diagnosis, index, (Subject){suspect->track, TPC_NONE}, error) ||
        !diagnosis_widen(diagnosis, index, (Numbers){&partner, partner != TPC_NONE}, suspect->pair, error))
        return false;
    const TpcObstacles obstacles = obstacles_of(index, suspect);
    if (obstacles.count) diagnosis->obstacles = obstacles;
    diagnosis->remark = string_format("Suspect: %s; on the simulation, %d%% of such are real. %s%s",
                                      KINDS[GRADES[suspect->grade].kind].what, GRADES[suspect->grade].percent,
                                      particulars(index, suspect, &obstacles).text,
                                      !index->has_truth ? ""
                                      : suspect->real   ? " This one is real."
                                                        : " This one is not real.");
    return true;
}
