/* Matches an event's tracks with truth, hands it to every topic, and writes the files. */
#include "qa/qa.h"

#include <omp.h>
#include <stdlib.h>

#include "io/input.h"
#include "io/npz/npz.h"
#include "io/output.h"
#include "io/root/root.h"
#include "qa/objects.h"
#include "qa/page/report.h"
#include "qa/results.h"
#include "qa/topics/topic.h"
#include "tpctrack_host.h"

#define TOPIC_ADDRESS(name) &qa_##name##_topic,
static const QaTopic *const TOPICS[] = {QA_TOPICS(TOPIC_ADDRESS)};
#define TOPIC_STEP(name) "fill " #name,
static const char *const TOPIC_STEPS[] = {QA_TOPICS(TOPIC_STEP)};
enum { TOPIC_COUNT = sizeof TOPICS / sizeof TOPICS[0], MOST_PARTICLE_ARRAYS = 64 };

struct Qa {
    QaSums sums;
    void *states[TOPIC_COUNT];
    QaObserver observer;
};

static bool out_of_memory(TpcError *error) { return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for QA"); }

Qa *qa_create(TpcError *error) {
    Qa *qa = calloc(1, sizeof *qa);
    bool ok = qa;
    for (int i = 0; ok && i < TOPIC_COUNT; i++) {
        qa->states[i] = calloc(1, TOPICS[i]->size);
        if (qa->states[i]) TOPICS[i]->book(qa->states[i], &qa->sums);
        ok = qa->states[i] && !qa->sums.failed;
    }
    if (ok) return qa;
    qa_destroy(qa);
    out_of_memory(error);
    return NULL;
}

void qa_destroy(Qa *qa) {
    if (!qa) return;
    for (int i = 0; i < TOPIC_COUNT; i++) free(qa->states[i]);
    qa_sums_free(&qa->sums);
    free(qa);
}

QaSums *qa_sums(Qa *qa) { return &qa->sums; }

void qa_observe(Qa *qa, QaObserver observer) { qa->observer = observer; }

static void end_step(const Qa *qa, const char *name, const Event *event, double start_ms) {
    if (qa->observer.step_done) qa->observer.step_done(qa->observer.context, name, event->index, start_ms);
}

static bool clear_marks(QaSums *sums, uint32_t particles, TpcError *error) {
    for (QaFigure *figure = sums->figures; figure; figure = figure->next) {
        if (figure->kind != QA_EFFICIENCY) continue;
        free(figure->marks);
        figure->marks = calloc((size_t)particles + 1, 1);
        if (!figure->marks) return out_of_memory(error);
    }
    return true;
}

/* The sets go side by side, so that what one does on a single thread keeps no other thread waiting. */
static bool match_event(const Qa *qa, QaEvent *event, const QaCensus censuses[QA_RULE_SETS], TpcError *error) {
    enum { FINAL, SECTOR_TRACKS, COLLECTED, SETS };
    static const char *const STEPS[SETS] = {"match tracks", "match sector tracks", "match collected tracks"};
    const TpcResult *result = event->result;
    const TpcTracks *sets[SETS] = {&result->tracks, &result->history.sector_tracks, &result->history.collected};
    const QaCensus *field = &censuses[QA_RULES_FIELD], *strict = &censuses[QA_RULES_STRICT];
    QaMatch matches[SETS][QA_RULE_SETS] = {0};
    int failures = 0;
#pragma omp parallel for num_threads(event->threads) schedule(dynamic) reduction(+ : failures)
    for (int set = 0; set < SETS; set++) {
        const double start = tpc_clock_ms();
        TpcError unused;
        failures += set == FINAL ? !qa_match_by_all_rules(matches[set], censuses, sets[set], &unused)
                                 : !qa_match(&matches[set][QA_RULES_FIELD], field, sets[set], &unused);
        end_step(qa, STEPS[set], event->event, start);
    }
    event->field = (QaMatched){field, matches[FINAL][QA_RULES_FIELD]};
    event->strict = (QaMatched){strict, matches[FINAL][QA_RULES_STRICT]};
    event->sector_tracks = (QaMatched){field, matches[SECTOR_TRACKS][QA_RULES_FIELD]};
    event->collected = (QaMatched){field, matches[COLLECTED][QA_RULES_FIELD]};
    return !failures || out_of_memory(error);
}

static bool fill_topics(Qa *qa, const QaEvent *event, TpcError *error) {
    int failures = 0;
    for (QaFigure *figure = qa->sums.figures; figure; figure = figure->next) figure->entries.count = 0;
#pragma omp parallel for num_threads(event->threads) schedule(dynamic) reduction(+ : failures)
    for (int i = 0; i < TOPIC_COUNT; i++) {
        if (TOPICS[i]->needs_truth && !event->has_truth) continue;
        const double start = tpc_clock_ms();
        failures += !TOPICS[i]->fill(qa->states[i], event);
        end_step(qa, TOPIC_STEPS[i], event->event, start);
    }
    for (const QaFigure *figure = qa->sums.figures; figure; figure = figure->next)
        failures += figure->entries.incomplete;
    return !failures || out_of_memory(error);
}

String qa_particles_path(const char *folder, int event) { return string_format("%s/particles.%d.npz", folder, event); }

/* Per particle: pT, eta and its number of clusters, then its QaMark in each efficiency. */
static bool write_particles(const QaSums *sums, const QaCensus *census, const char *folder, TpcError *error) {
    static const int32_t format = QA_PARTICLES_FORMAT;
    const size_t count = census->event->truth.particle_count - census->event->truth.background_count;
    float *pt = allocate_array(count, 3 * sizeof *pt, "the list of particles", error);
    if (!pt) return false;
    float *eta = pt + count;
    uint32_t *clusters = (uint32_t *)(eta + count);
    for (size_t i = 0; i < count; i++)
        pt[i] = census->particles[i].pt, eta[i] = census->particles[i].eta, clusters[i] = census->particles[i].clusters;
    NpzArray arrays[MOST_PARTICLE_ARRAYS] = {
        NPZ_ARRAY("format", int32_t, 1, 1, &format), NPZ_ARRAY("pt", float, count, 1, pt),
        NPZ_ARRAY("eta", float, count, 1, eta), NPZ_ARRAY("clusters", uint32_t, count, 1, clusters)};
    int used = 4;
    for (const QaFigure *figure = sums->figures; figure && used < MOST_PARTICLE_ARRAYS; figure = figure->next) {
        if (!figure->marks) continue;
        arrays[used] = NPZ_ARRAY("", uint8_t, count, 1, figure->marks);
        snprintf(arrays[used++].name, sizeof arrays->name, "%.63s", qa_figure_key(figure).text);
    }
    const bool ok = npz_write(qa_particles_path(folder, census->event->index).text, arrays, used, error);
    free(pt);
    return ok;
}

static bool fill_with_truth(Qa *qa, QaEvent *matched, const char *folder, TpcError *error) {
    const Event *event = matched->event;
    QaCensus censuses[QA_RULE_SETS];
    double start = tpc_clock_ms();
    if (!clear_marks(&qa->sums, event->truth.particle_count, error) ||
        !qa_census_by_all_rules(censuses, event, matched->threads, error))
        return false;
    end_step(qa, "count clusters", event, start);
    bool ok = match_event(qa, matched, censuses, error) && fill_topics(qa, matched, error);
    if (ok && folder) {
        start = tpc_clock_ms();
        ok = write_particles(&qa->sums, &censuses[QA_RULES_STRICT], folder, error);
        end_step(qa, "write particles", event, start);
    }
    qa_match_free(&matched->field.match);
    qa_match_free(&matched->strict.match);
    qa_match_free(&matched->sector_tracks.match);
    qa_match_free(&matched->collected.match);
    for (int i = 0; i < QA_RULE_SETS; i++) qa_census_free(&censuses[i]);
    return ok;
}

static bool fill_event(Qa *qa, QaEvent *event, const char *folder, TpcError *error) {
    return event->has_truth ? fill_with_truth(qa, event, folder, error) : fill_topics(qa, event, error);
}

bool qa_add_event(Qa *qa, const TpcDetector *detector, const Event *event, const TpcResult *result, int threads,
                  const char *folder, TpcError *error) {
    if (threads <= 0) threads = omp_get_max_threads();
    QaEvent matched = {.detector = detector,
                       .event = event,
                       .result = result,
                       .threads = threads,
                       .has_truth = event->truth.label_start};
    if (!folder) return fill_event(qa, &matched, NULL, error);
    QaObjectsDraft objects;
    if (!qa_objects_begin(&objects, &qa->sums, event, result, folder, threads, error)) return false;
    if (!fill_event(qa, &matched, folder, error)) {
        qa_objects_discard(&objects);
        return false;
    }
    const double start = tpc_clock_ms();
    const bool ok = qa_objects_commit(&objects, &qa->sums, error);
    end_step(qa, "write objects", event, start);
    return ok;
}

bool qa_add_folder(Qa *qa, const char *folder, TpcError *error) {
    return qa_sums_add_file(&qa->sums, path_join(folder, QA_SUMS_FILE).text, true, error);
}

static bool write_root(const QaHistograms *histograms, const char *folder, TpcError *error) {
    static const char name[] = "histograms.root";
    Output output;
    if (!output_open(&output, path_join(folder, name).text, error)) return false;
    if (root_write(output.file, name, histograms->items, histograms->count, error))
        return output_commit(&output, error);
    output_discard(&output);
    return false;
}

bool qa_write(const Qa *qa, const json_t *record, const char *folder, TpcError *error) {
    QaHistograms histograms, plotted = {0};
    if (!qa_histograms(&qa->sums, &histograms, error)) return false;
    json_t *figures = qa_figures_json(&qa->sums);
    const bool ok = (figures || out_of_memory(error)) &&
                    qa_sums_write(&qa->sums, path_join(folder, QA_SUMS_FILE).text, error) &&
                    write_root(&histograms, folder, error) &&
                    output_json(path_join(folder, QA_FIGURES_FILE).text, figures, error) &&
                    qa_histograms_to_plot(&qa->sums, &plotted, error) &&
                    report_write(path_join(folder, "report.html").text, record, figures, &plotted, error);
    json_decref(figures);
    qa_histograms_free(&histograms);
    qa_histograms_free(&plotted);
    return ok;
}

void qa_print(const Qa *qa, FILE *file) {
    json_t *figures = qa_figures_json(&qa->sums);
    report_print_headlines(figures, file);
    const String advice = report_calibration_advice(figures);
    fflush(file);
    if (*advice.text) fprintf(stderr, "note: %s\n", advice.text);
    json_decref(figures);
}
