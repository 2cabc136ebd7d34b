/* See changes.h. */
#include "qa/explain/changes.h"

#include <stdlib.h>

/* Tracks of two runs are counterparts if they have so many hits in common. Fewer hits make no difference either. */
enum { TELLING_HITS = 8, MOST_COUNTERPARTS = 32 };

const char *change_kind_name(ChangeKind kind) {
    static const char *const NAMES[CHANGE_KINDS] = {"Worse: it is lost",
                                                    "Worse: it is wrongly merged",
                                                    "Worse: it has more fake tracks",
                                                    "Worse: fewer of its clusters are on good tracks",
                                                    "Worse: it is split into more tracks",
                                                    "Better: it is found",
                                                    "Better: it is no longer wrongly merged",
                                                    "Better: it has fewer fake tracks",
                                                    "Better: more of its clusters are on good tracks",
                                                    "Better: it is split into fewer tracks",
                                                    "Changed: it joins earlier tracks",
                                                    "Changed: it is a part of an earlier track",
                                                    "Changed: it has other hits",
                                                    "Changed: it is new",
                                                    "Changed: it is gone"};
    return NAMES[kind];
}

static int sign_of_step(uint32_t from, uint32_t to) { return (to > from) - (to < from); }

/* CHANGE_KINDS if it did not change. As in the counts of faults, only a findable particle can be lost or split. */
static ChangeKind particle_change(const Changes *changes, const QaParticle *counted, uint32_t particle) {
    const ParticleOutcome *was = &changes->earlier.particles[particle], *is = &changes->now.particles[particle];
    const uint32_t step = (uint32_t)abs((int)is->found_clusters - (int)was->found_clusters);
    const bool telling = step >= TELLING_HITS && 10 * step >= counted->clusters;
    const int worsened[WORSE_KINDS] = {
        [CHANGE_LOST] = counted->findable * sign_of_step(!was->good_tracks, !is->good_tracks),
        [CHANGE_MISMERGED] =
            (changes->earlier.knows_merges && changes->now.knows_merges) * (is->mismerged - was->mismerged),
        [CHANGE_MORE_FAKES] = sign_of_step(was->fake_tracks, is->fake_tracks),
        [CHANGE_FEWER_CLUSTERS] =
            (counted->findable && telling) * sign_of_step(is->found_clusters, was->found_clusters),
        [CHANGE_MORE_SPLIT] = counted->findable * sign_of_step(was->good_tracks, is->good_tracks)};
    for (int kind = 0; kind < WORSE_KINDS; kind++)
        if (worsened[kind]) return (ChangeKind)(worsened[kind] > 0 ? kind : kind + WORSE_KINDS);
    return CHANGE_KINDS;
}

static bool have_same_clusters(const Changes *changes) {
    return changes->earlier.cluster_hash == changes->now.cluster_hash;
}

typedef struct {
    uint32_t tracks[MOST_COUNTERPARTS], hits[MOST_COUNTERPARTS];
    uint32_t count;
} Counterparts;

/* A track's own hits leave out those that it rejected or that a better track has. */
static uint32_t count_own_hits(const RunOutcome *run, uint32_t track) {
    const Numbers hits = hits_of(&run->tracks, track);
    uint32_t count = 0;
    for (uint32_t i = 0; i < hits.count; i++) count += run->track_with[hits.items[i]] == track;
    return count;
}

/* The tracks of the other run that have enough of a track's own hits, the one with most first. */
static Counterparts counterparts_of(const RunOutcome *run, uint32_t own, const RunOutcome *other) {
    const Numbers hits = hits_of(&run->tracks, own);
    const uint32_t own_hits = count_own_hits(run, own);
    Counterparts all = {0}, telling = {0};
    for (uint32_t i = 0; i < hits.count; i++) {
        const uint32_t track = run->track_with[hits.items[i]] == own ? other->track_with[hits.items[i]] : TPC_NONE;
        int at = numbers_find((Numbers){all.tracks, all.count}, track);
        if (track == TPC_NONE || (at < 0 && all.count == MOST_COUNTERPARTS)) continue;
        if (at < 0) at = (int)all.count++;
        all.tracks[at] = track;
        all.hits[at]++;
    }
    for (uint32_t i = 0; i < all.count; i++) {
        if (all.hits[i] < TELLING_HITS && 2 * all.hits[i] < own_hits) continue;
        uint32_t at = telling.count++;
        for (; at > 0 && telling.hits[at - 1] < all.hits[i]; at--) {
            telling.tracks[at] = telling.tracks[at - 1];
            telling.hits[at] = telling.hits[at - 1];
        }
        telling.tracks[at] = all.tracks[i];
        telling.hits[at] = all.hits[i];
    }
    return telling;
}

/* Whether the other run has nearly the same track. */
static bool has_twin(const RunOutcome *run, uint32_t track, const RunOutcome *other) {
    const Counterparts found = counterparts_of(run, track, other);
    return found.count == 1 &&
           count_own_hits(run, track) + count_own_hits(other, found.tracks[0]) < 2 * found.hits[0] + TELLING_HITS;
}

/* Of the parts of an earlier track, only the longest counts as changed. */
static ChangeKind track_change(const Changes *changes, uint32_t track) {
    const RunOutcome *earlier = &changes->earlier, *now = &changes->now;
    if (has_twin(now, track, earlier) || !count_own_hits(now, track)) return CHANGE_KINDS;
    const Counterparts was = counterparts_of(now, track, earlier);
    if (was.count != 1) return was.count ? CHANGE_JOINED : CHANGE_NEW;
    const Counterparts is = counterparts_of(earlier, was.tracks[0], now);
    if (is.count <= 1) return CHANGE_OTHER_HITS;
    return is.tracks[0] == track ? CHANGE_PARTED : CHANGE_KINDS;
}

static void note(Changes *changes, ChangeKind kind, uint32_t number, float pt) {
    if (kind != CHANGE_KINDS) changes->items[changes->count++] = (Change){kind, number, pt};
}

static bool is_told(const Changes *changes, const HistoryIndex *index, uint32_t particle) {
    return particle != TPC_NONE &&
           particle_change(changes, &index->census.particles[particle], particle) != CHANGE_KINDS;
}

static void note_tracks(Changes *changes, const HistoryIndex *index) {
    const RunOutcome *earlier = &changes->earlier, *now = &changes->now;
    for (uint32_t track = 0; track < now->tracks.count; track++)
        if (!is_told(changes, index, now->particle[track]))
            note(changes, track_change(changes, track), track, now->pt[track]);
    for (uint32_t track = 0; track < earlier->tracks.count; track++)
        if (count_own_hits(earlier, track) && !is_told(changes, index, earlier->particle[track]) &&
            !counterparts_of(earlier, track, now).count)
            note(changes, CHANGE_GONE, track, earlier->pt[track]);
}

static int by_kind_then_pt(const void *left, const void *right) {
    const Change *a = left, *b = right;
    if (a->kind != b->kind) return (int)a->kind - (int)b->kind;
    return a->pt != b->pt ? (a->pt < b->pt) - (a->pt > b->pt) : sign_of_step(b->number, a->number);
}

bool changes_find(Changes *changes, RunOutcome earlier, const HistoryIndex *index, TpcError *error) {
    changes_free(changes);
    changes->earlier = earlier;
    changes->items = calloc(earlier.tracks.count + index->tracks->count + index->particle_count + 1, sizeof(Change));
    const bool ok = changes->items && outcome_keep(&changes->now, index, error);
    for (uint32_t i = 0; ok && i < index->particle_count; i++)
        note(changes, particle_change(changes, &index->census.particles[i], i), i, index->census.particles[i].pt);
    if (ok && have_same_clusters(changes)) note_tracks(changes, index);
    if (!ok) {
        changes_free(changes);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to compare two runs");
    }
    qsort(changes->items, changes->count, sizeof *changes->items, by_kind_then_pt);
    return true;
}

bool changes_since_run(Changes *changes, const char *path, const HistoryIndex *index, TpcError *error) {
    RunOutcome earlier;
    changes_free(changes);
    return outcome_read(&earlier, path, index, error) && changes_find(changes, earlier, index, error);
}

void changes_free(Changes *changes) {
    outcome_free(&changes->earlier);
    outcome_free(&changes->now);
    free(changes->items);
    *changes = (Changes){0};
}

uint32_t count_changes(const Changes *changes, Trend trend) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < changes->count; i++) count += change_trend(changes->items[i].kind) == trend;
    return count;
}

Subject change_subject(const Change *change) {
    if (change->kind == CHANGE_GONE) return NO_SUBJECT;
    return change_trend(change->kind) == NEITHER ? (Subject){change->number, TPC_NONE}
                                                 : (Subject){TPC_NONE, change->number};
}

/* Of those that the other run lacks. It names a track's particle unless that is `particle`. */
static String tracks_phrase(const RunOutcome *run, Numbers tracks, const RunOutcome *other, uint32_t particle) {
    String list = {""};
    int count = 0;
    for (uint32_t i = 0; i < tracks.count; i++) {
        const uint32_t track = tracks.items[i], own = run->particle[track];
        if (has_twin(run, track, other)) continue;
        list = string_format("%s%s %u (%u hits%s)", list.text, count++ ? "," : "", track, count_own_hits(run, track),
                             own == TPC_NONE || own == particle ? "" : string_format(", particle %u", own).text);
    }
    return string_format("%s%s", !count ? "no track" : count > 1 ? "tracks" : "track", list.text);
}

static String particle_outcome_phrase(const RunOutcome *run, uint32_t particle) {
    const ParticleOutcome *outcome = &run->particles[particle];
    return string_format("%u clusters on %u good track%s%s", outcome->found_clusters, outcome->good_tracks,
                         outcome->good_tracks == 1 ? "" : "s",
                         outcome->fake_tracks ? string_format(", and %u fake", outcome->fake_tracks).text : "");
}

static String change_remark(const Changes *changes, const Change *change, const Diagnosis *diagnosis) {
    const String head = string_format("%s.", change_kind_name(change->kind));
    const String counts =
        change_trend(change->kind) == NEITHER
            ? (String){""}
            : string_format(" It had %s; it has %s.", particle_outcome_phrase(&changes->earlier, change->number).text,
                            particle_outcome_phrase(&changes->now, change->number).text);
    if (!have_same_clusters(changes)) return string_format("%s%s The clusters changed too.", head.text, counts.text);
    return string_format(
        "%s%s Only before: %s. Only now: %s.", head.text, counts.text,
        tracks_phrase(&changes->earlier, diagnosis->earlier_tracks, &changes->now, diagnosis->particle).text,
        tracks_phrase(&changes->now, diagnosis->tracks, &changes->earlier, diagnosis->particle).text);
}

static bool add_counterparts(Numbers *tracks, Counterparts holders) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < holders.count; i++) ok = numbers_add(tracks, holders.tracks[i]);
    return ok;
}

/* The earlier tracks, since changed, that had hits of the subject or of its tracks; and the tracks that have theirs
 * now. */
static bool gather_both_runs(Diagnosis *diagnosis, const Changes *changes, Numbers *heirs) {
    Numbers *earlier = &diagnosis->earlier_tracks;
    bool ok = true;
    for (uint32_t i = 0; ok && diagnosis->subject.particle != TPC_NONE && i < changes->earlier.tracks.count; i++)
        if (changes->earlier.particle[i] == diagnosis->subject.particle) ok = numbers_add(earlier, i);
    for (uint32_t i = 0; ok && i < diagnosis->tracks.count; i++)
        ok = add_counterparts(earlier, counterparts_of(&changes->now, diagnosis->tracks.items[i], &changes->earlier));
    uint32_t differing = 0;
    for (uint32_t i = 0; i < earlier->count; i++)
        if (!has_twin(&changes->earlier, earlier->items[i], &changes->now))
            earlier->items[differing++] = earlier->items[i];
    earlier->count = differing;
    for (uint32_t i = 0; ok && i < earlier->count; i++)
        ok = add_counterparts(heirs, counterparts_of(&changes->earlier, earlier->items[i], &changes->now));
    return ok;
}

static bool tell_change(Diagnosis *diagnosis, const HistoryIndex *index, const Changes *changes, const Change *change,
                        TpcError *error) {
    Numbers heirs = {0};
    if (change->kind == CHANGE_GONE) diagnosis->vanished = hits_of(&changes->earlier.tracks, change->number);
    const bool ok = (change->kind != CHANGE_GONE || numbers_add(&diagnosis->earlier_tracks, change->number)) &&
                    (!have_same_clusters(changes) || gather_both_runs(diagnosis, changes, &heirs)) &&
                    diagnosis_widen(diagnosis, index, heirs, TPC_NONE, error);
    free(heirs.items);
    if (!ok) {
        diagnosis_free(diagnosis);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to gather a track's history");
    }
    diagnosis->remark = change_remark(changes, change, diagnosis);
    return true;
}

bool change_diagnose(Diagnosis *diagnosis, const HistoryIndex *index, const Changes *changes, const Change *change,
                     TpcError *error) {
    return diagnosis_compile(diagnosis, index, change_subject(change), error) &&
           tell_change(diagnosis, index, changes, change, error);
}

bool diagnosis_with_change(Diagnosis *diagnosis, const HistoryIndex *index, const Changes *changes, Subject subject,
                           TpcError *error) {
    if (!diagnosis_compile(diagnosis, index, subject, error)) return false;
    for (const Change *change = changes->items; change && change < changes->items + changes->count; change++) {
        const uint32_t own = change_trend(change->kind) == NEITHER ? diagnosis->track : diagnosis->particle;
        if (change->kind != CHANGE_GONE && change->number == own)
            return tell_change(diagnosis, index, changes, change, error);
    }
    return true;
}
