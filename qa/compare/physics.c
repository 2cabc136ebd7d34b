/* A figure has changed if it moved by several times the uncertainty of the difference.
 *
 * On the same data, most objects add the same to a figure in both runs. Only those that changed make the difference
 * uncertain: if the two runs are equally good, each of them could as well have changed the other way. For an efficiency
 * that is McNemar's test. It is far sharper than the two runs' errors, which serve where objects cannot be paired. */
#include "qa/compare/physics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "qa/compare/pairing.h"
#include "qa/compare/subjects.h"

/* In a large sample, pairing proves changes too small to matter. Any change of a rate counts, but a count, a mean or a
 * width must move by this share of itself. */
static const double LEAST_RELATIVE_CHANGE = 0.01;
static const double LEAST_BIAS = 0.05; /* and a mean pull by this much */

/* A figure with fewer entries may lose them all by chance. */
enum { FEWEST_ENTRIES_TO_MISS = 15 };

/* Samples of a few Pb-Pb collisions differ in crowding by large factors, which no figure's own error knows. Failures
 * grow about in proportion to it, and widths ten times more slowly. These are the errors, as shares of the failures or
 * the width, for each factor of e; they make such growth count as two errors. */
static const double CROWDING_ERROR_OF_FAILURES = 0.5, CROWDING_ERROR_OF_WIDTHS = 0.05;

enum { TRACK_FIGURES = 2 };
static const char COMPRESSED[] = "compressed";

/* The figures whose definition was corrected, each with the revision that did so. */
static const struct {
    const char *key;
    int revision;
} CORRECTED[] = {{"strict.eff_whole", 2},
                 {"strict.clone_core", 2},
                 {"strict.attached", 2},
                 {"strict.attached_inner", 2},
                 {"field.efficiency_primary", 3},
                 {"field.clone_rate_primary", 3},
                 {"field.fake_rate_primary", 3},
                 {"field.efficiency_secondary", 3},
                 {"field.clone_rate_secondary", 3},
                 {"field.fake_rate_secondary", 3},
                 {"field.efficiency_secondary_findable", 3},
                 {"field.clone_rate_secondary_findable", 3},
                 {"field.fake_rate_secondary_findable", 3},
                 {"field.pull_time", 3}};

/* ---- which figures are judged ---- */

typedef struct {
    const json_t *base, *now; /* qa.json */
    bool same_data, other_truth, both_have_truth;
} Circumstances;

static bool is_redefined(const FigureChange *figure, const Circumstances *runs) {
    const String key = figure_key(figure);
    for (size_t i = 0; i < sizeof CORRECTED / sizeof *CORRECTED; i++) {
        const int since = CORRECTED[i].revision;
        if (!strcmp(CORRECTED[i].key, key.text) &&
            (json_number_at(runs->base, "revision") >= since) != (json_number_at(runs->now, "revision") >= since))
            return true;
    }
    return false;
}

/* A merge of an earlier revision's parts lists the figures booked since, without entries. */
static bool is_gone(const FigureChange *figure, const Circumstances *runs) {
    return isnan(figure->now.value) && figure->base.entries >= FEWEST_ENTRIES_TO_MISS && runs->same_data &&
           json_number_at(runs->now, "revision") >= json_number_at(runs->base, "revision");
}

static const char *why_not_judged(const FigureChange *figure, const Circumstances *runs) {
    const QaValue *now = &figure->now;
    if (is_redefined(figure, runs)) return "it was redefined";
    if (now->better == QA_NEITHER) return *now->reason ? now->reason : "it has no better direction";
    if (runs->other_truth && strcmp(figure->block, qa_block_name(QA_BLOCK_TRACKS)) != 0)
        return "the kinds of truth differ";
    if (now->scope != QA_ANY_DATA && !runs->same_data) return "it depends on the data, which differ";
    if (now->scope == QA_SAME_DATA_WITHOUT_TRUTH && runs->both_have_truth) return "the figures with truth say more";
    if (isnan(figure->base.value) || (isnan(now->value) && !is_gone(figure, runs))) return "one run has no entries";
    return NULL;
}

static bool list_figures(PhysicsChange *physics, const Circumstances *runs, size_t further, TpcError *error) {
    const char *block, *name;
    json_t *figures, *figure;
    size_t most = further;
    json_object_foreach ((json_t *)runs->now, block, figures) most += json_object_size(figures);
    physics->figures = allocate_array(most, sizeof *physics->figures, "the figures", error);
    if (!physics->figures) return false;
    json_object_foreach ((json_t *)runs->now, block, figures) {
        json_object_foreach (figures, name, figure) {
            const QaValue before = qa_value(json_object_get(json_object_get(runs->base, block), name));
            FigureChange change = {.block = block, .name = name, .base = before, .now = qa_value(figure)};
            change.not_why = why_not_judged(&change, runs);
            change.gone = !change.not_why && isnan(change.now.value);
            if (!isnan(change.base.value) || !isnan(change.now.value)) physics->figures[physics->count++] = change;
        }
    }
    return true;
}

static void add_count(PhysicsChange *physics, const char *block, const char *name, const char *title, QaBetter better,
                      double base, double now) {
    const QaValue count = {.title = title, .unit = "", .reason = "", .better = better, .kind = QA_TOTAL};
    FigureChange *figure = &physics->figures[physics->count++];
    *figure = (FigureChange){.block = block, .name = name, .base = count, .now = count};
    figure->base.value = base;
    figure->now.value = now;
}

/* The fate of BASE's tracks in NEW is set against that of NEW's tracks in BASE. */
static void add_track_figure(PhysicsChange *physics, TrackFate fate, TrackFate opposite, const char *title) {
    add_count(physics, "matched", track_fate_name(fate), title, QA_LOWER, (double)physics->fates[opposite],
              (double)physics->fates[fate]);
}

static json_t *compressed_in(const json_t *record, size_t place) {
    return json_object_get(json_array_get(json_object_get(record, "events"), place), COMPRESSED);
}

static double compressed_total(const json_t *record, const char *name) {
    double total = 0;
    for (size_t i = 0; i < record_event_count(record); i++) total += json_number_at(compressed_in(record, i), name);
    return total;
}

/* Every count of the compressed clusters that both runs recorded. A smaller block may be one that lost data. */
static void add_compression_figures(PhysicsChange *physics, const json_t *base, const json_t *now) {
    const char *name;
    const json_t *value;
    json_object_foreach (compressed_in(now, 0), name, value)
        if (json_is_number(value) && json_object_get(compressed_in(base, 0), name))
            add_count(physics, COMPRESSED, name, "A count of the compressed clusters", QA_STEADY,
                      compressed_total(base, name), compressed_total(now, name));
}

static Hashed compare_files(const json_t *base, const json_t *now, const char *pattern) {
    Hashed hashed = {0};
    const char *name;
    const json_t *sum;
    json_object_foreach (json_object_get(now, "file_sums"), name, sum) {
        const json_t *earlier = json_object_get(json_object_get(base, "file_sums"), name);
        if (!earlier || !name_matches(name, pattern)) continue;
        hashed.count++;
        hashed.differing += !json_same(earlier, sum);
    }
    return hashed;
}

/* ---- errors ---- */

/* The change of a total or a ratio is a sum over the objects, each with these weights on its four amounts. Its
 * variance is the sum of their squares. */
static double paired_error(const FigureChange *figure) {
    const double *sums = figure->moments.sums;
    const QaFigureKind kind = figure->now.kind;
    const double pooled = (sums[BASE_PART] + sums[NEW_PART]) / (sums[BASE_WHOLE] + sums[NEW_WHOLE]);
    const double of_ratio[MOMENTS] = {-1 / sums[BASE_WHOLE], pooled / sums[BASE_WHOLE], 1 / sums[NEW_WHOLE],
                                      -pooled / sums[NEW_WHOLE]};
    const double of_total[MOMENTS] = {[BASE_PART] = -1, [NEW_PART] = 1};
    const double *weights = kind == QA_TOTAL ? of_total : of_ratio;
    double shift = 0, variance = 0;
    for (int i = 0; i < MOMENTS; i++) {
        shift += weights[i] * sums[i];
        for (int k = 0; k < MOMENTS; k++) variance += weights[i] * weights[k] * figure->moments.products[i][k];
    }
    const double error = sqrt(fabs(variance));
    if (kind == QA_TOTAL || kind == QA_AVERAGE || kind == QA_BIAS) return error;
    if (kind == QA_PERCENT || kind == QA_EFFICIENCY) return 100 * error;
    /* For a quantile the ratio is the share above a threshold, and the change is as many errors as that share's. */
    const double change = figure->now.value - figure->base.value;
    return fabs(change) / fmax((change > 0 ? shift : -shift) / error, 1);
}

static bool is_rate(const FigureChange *figure) {
    return figure->now.kind == QA_PERCENT || figure->now.kind == QA_EFFICIENCY;
}

/* The logarithm of the factor by which the two samples differ in crowding, going by the clusters that several
 * particles share; 0 if that is not known. */
static double crowding_difference(const Circumstances *runs) {
    const double base = qa_value_at(runs->base, "field.several_labels").value,
                 now = qa_value_at(runs->now, "field.several_labels").value;
    return !runs->same_data && base > 0 && now > 0 ? fabs(log(now / base)) : 0;
}

static double crowding_error(const FigureChange *figure, double difference) {
    if (difference == 0 || figure->not_why) return 0;
    const double mean = (figure->base.value + figure->now.value) / 2;
    if (figure->now.kind == QA_BIAS) return CROWDING_ERROR_OF_WIDTHS * difference;
    if (!is_rate(figure)) return CROWDING_ERROR_OF_WIDTHS * difference * mean;
    return CROWDING_ERROR_OF_FAILURES * difference * (figure->now.better == QA_HIGHER ? 100 - mean : mean);
}

static double independent_error(const FigureChange *figure, double uses) {
    if (figure->now.kind == QA_TOTAL && figure->now.better != QA_NEITHER)
        return sqrt(uses * (figure->base.value + figure->now.value));
    return hypot(figure->base.error, figure->now.error);
}

/* n objects can show no more than sqrt(n) paired errors, so in a small sample the independent error may be less. */
static void find_error(FigureChange *figure, size_t events, double crowding, double uses) {
    const double paired = events && figure->moments.events == events ? sqrt(uses) * paired_error(figure) : NAN;
    const double independent = hypot(independent_error(figure, uses), crowding_error(figure, crowding));
    figure->paired = isfinite(paired);
    figure->error = !figure->paired                    ? independent
                    : figure->now.scope == QA_ANY_DATA ? fmin(paired, independent)
                                                       : paired;
}

/* ---- verdicts ---- */

static double worsening(const FigureChange *figure) {
    const double base = figure->base.value, now = figure->now.value;
    const QaBetter better = figure->now.better;
    return better == QA_STEADY ? fabs(now - base) : qa_badness(better, now) - qa_badness(better, base);
}

static double least_change(const FigureChange *figure) {
    if (figure->now.kind == QA_BIAS) return LEAST_BIAS;
    return is_rate(figure) ? 0 : LEAST_RELATIVE_CHANGE * figure->base.value;
}

static Verdict verdict_on(const FigureChange *figure, double sigmas) {
    if (figure->not_why) return VERDICT_NONE;
    if (figure->gone) return VERDICT_WORSE;
    const double least = fmax(sigmas * figure->error, least_change(figure));
    if (fabs(worsening(figure)) <= least) return VERDICT_SAME;
    return worsening(figure) > 0 ? VERDICT_WORSE : VERDICT_BETTER;
}

static bool explains(const FigureChange *figure, const ArrayChange *array) {
    const String key = figure_key(figure);
    if (is_change(figure->verdict)) return array_is_explained_by(array, key.text);
    return figure->verdict == VERDICT_SAME && fabs(figure->now.value - figure->base.value) > 0 &&
           array_is_left_to(array, key.text);
}

/* An array has no better direction. Its change is a regression unless a figure that has one moved with it. */
static void judge_array(const PhysicsChange *physics, ArrayChange *array, double uses) {
    array_judge(array, physics->sigmas * sqrt(uses));
    if (array->verdict != VERDICT_WORSE) return;
    for (const FigureChange *figure = physics->figures; figure < physics->figures + physics->count; figure++) {
        if (!explains(figure, array)) continue;
        array->verdict = VERDICT_MOVED;
        array->explained_by = figure;
        return;
    }
}

static void judge(PhysicsChange *physics, size_t events, const Circumstances *runs, double sigmas) {
    const double crowding = crowding_difference(runs);
    const double uses = fmax(qa_value_at(runs->now, "strict." QA_COLLISION_USES).value, 1);
    int tails = 0;
    for (FigureChange *figure = physics->figures; figure < physics->figures + physics->count; figure++) {
        find_error(figure, events, crowding, uses);
        if (figure->not_why) continue;
        physics->judged++;
        tails += figure->now.better == QA_STEADY || figure->now.better == QA_NEAR_ZERO ? 2 : 1;
    }
    physics->sigmas = sigmas > 0 ? sigmas : qa_normal_limit(COMPARE_FIGURES_LEVEL / fmax(tails, 1));
    for (int i = 0; i < physics->count; i++)
        physics->figures[i].verdict = verdict_on(&physics->figures[i], physics->sigmas);
    for (int i = 0; physics->arrays && i < TPC_TRACK_ARRAY_COUNT; i++) judge_array(physics, &physics->arrays[i], uses);
}

bool compare_physics(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, double sigmas,
                     TpcError *error) {
    *physics = (PhysicsChange){0};
    if (!base->figures || !now->figures) return true;
    const bool other_truth = records_differ_in_truth(base->record, now->record);
    const Circumstances runs = {base->figures, now->figures, records_share_data(base->record, now->record), other_truth,
                                !other_truth && qa_has_truth(base->figures) && qa_has_truth(now->figures)};
    physics->same_tracks = records_share_events(base->record, now->record, "hash");
    const size_t further = TRACK_FIGURES + json_object_size(compressed_in(now->record, 0));
    if (!list_figures(physics, &runs, further, error)) return false;
    if (runs.same_data && records_share_events(base->record, now->record, "clusters") &&
        !((other_truth || pair_particles(physics, base, now, error)) && pair_objects(physics, base, now, error)))
        return false;
    if (physics->tracks_paired) {
        add_track_figure(physics, TRACK_LOST, TRACK_GAINED, "Tracks that only the other run has");
        add_track_figure(physics, TRACK_SPLIT, TRACK_JOINED, "Tracks of the other run that are in pieces");
    }
    if (runs.same_data) physics->collisions = compare_files(base->record, now->record, "collisions.*.npz");
    if (runs.same_data) add_compression_figures(physics, base->record, now->record);
    judge(physics, record_event_count(now->record), &runs, sigmas);
    return true;
}

void physics_change_free(PhysicsChange *physics) {
    free(physics->figures);
    free(physics->particles);
    free(physics->tracks);
    arrays_free(physics->arrays);
    *physics = (PhysicsChange){0};
}
