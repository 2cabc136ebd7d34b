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

#define TOPIC_ADDRESS(name) &qa_##name##_topic,
static const QaTopic *const TOPICS[] = {QA_TOPICS(TOPIC_ADDRESS)};
enum { TOPIC_COUNT = sizeof TOPICS / sizeof TOPICS[0], MOST_PARTICLE_ARRAYS = 64 };

struct Qa {
    QaSums sums;
    void *states[TOPIC_COUNT];
    bool labels_taken_as_narrow; /* in an event that was added */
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

static bool clear_marks(QaSums *sums, uint32_t particles, TpcError *error) {
    for (QaFigure *figure = sums->figures; figure; figure = figure->next) {
        if (figure->kind != QA_EFFICIENCY) continue;
        free(figure->marks);
        figure->marks = calloc((size_t)particles + 1, 1);
        if (!figure->marks) return out_of_memory(error);
    }
    return true;
}

static bool match(QaMatched *matched, const QaCensus *census, const TpcTracks *tracks, TpcError *error) {
    matched->census = census;
    return qa_match(&matched->match, census, tracks, error);
}

static bool match_event(QaEvent *event, QaCensus *field, QaCensus *strict, int threads, TpcError *error) {
    const TpcResult *result = event->result;
    return qa_census(field, event->event, QA_RULES_FIELD, threads, error) &&
           qa_census(strict, event->event, QA_RULES_STRICT, threads, error) &&
           match(&event->field, field, &result->tracks, error) &&
           match(&event->strict, strict, &result->tracks, error) &&
           match(&event->sector_tracks, field, &result->history.sector_tracks, error) &&
           match(&event->collected, field, &result->history.collected, error);
}

static bool fill_topics(Qa *qa, const QaEvent *event, int threads, TpcError *error) {
    int failures = 0;
    for (QaFigure *figure = qa->sums.figures; figure; figure = figure->next) figure->entries.count = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(+ : failures)
    for (int i = 0; i < TOPIC_COUNT; i++)
        if (event->has_truth || !TOPICS[i]->needs_truth) failures += !TOPICS[i]->fill(qa->states[i], event);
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

static bool fill_with_truth(Qa *qa, QaEvent *matched, int threads, const char *folder, TpcError *error) {
    const Truth *truth = &matched->event->truth;
    qa->labels_taken_as_narrow |= !truth->wide_labels;
    QaCensus field = {0}, strict = {0};
    const bool ok = clear_marks(&qa->sums, truth->particle_count, error) &&
                    match_event(matched, &field, &strict, threads, error) && fill_topics(qa, matched, threads, error) &&
                    (!folder || write_particles(&qa->sums, &strict, folder, error));
    qa_match_free(&matched->field.match);
    qa_match_free(&matched->strict.match);
    qa_match_free(&matched->sector_tracks.match);
    qa_match_free(&matched->collected.match);
    qa_census_free(&field);
    qa_census_free(&strict);
    return ok;
}

bool qa_add_event(Qa *qa, const TpcDetector *detector, const Event *event, const TpcResult *result, int threads,
                  const char *folder, TpcError *error) {
    QaEvent matched = {.detector = detector, .event = event, .result = result, .has_truth = event->truth.label_start};
    if (threads <= 0) threads = omp_get_max_threads();
    const bool filled = matched.has_truth ? fill_with_truth(qa, &matched, threads, folder, error)
                                          : fill_topics(qa, &matched, threads, error);
    return filled && (!folder || qa_objects_write(&qa->sums, event, &result->tracks, folder, error));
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

/* In Pb-Pb, 8% of the clusters have several labels by their peaks alone, and 35% by O2's rule. */
static const double WIDE_LABELS_PERCENT = 20;

static void note_wide_labels(const Qa *qa, const json_t *figures) {
    const json_t *field = json_object_get(figures, qa_block_name(QA_BLOCK_FIELD));
    const double share = qa_value(json_object_get(field, "several_labels")).value;
    if (qa->labels_taken_as_narrow && share > WIDE_LABELS_PERCENT)
        fprintf(stderr,
                "note: %.0f%% of the clusters have several labels. If O2 made them, give --wide-labels: otherwise "
                "particles seem to lack their neighbours' clusters.\n",
                share);
}

void qa_print(const Qa *qa, FILE *file) {
    json_t *figures = qa_figures_json(&qa->sums);
    report_print_headlines(figures, file);
    const String advice = report_calibration_advice(figures);
    fflush(file);
    if (*advice.text) fprintf(stderr, "note: %s\n", advice.text);
    note_wide_labels(qa, figures);
    json_decref(figures);
}
