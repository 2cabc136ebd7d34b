#include "tests/support/qa_results.h"

void add_toy(Qa *qa, const Toy *toy) {
    TpcError error;
    ASSERT_OK(qa_add_event(qa, &toy->detector, &toy->event, &toy->result, 1, NULL, &error));
}

Results results_of(Toy *toy) {
    TpcError error;
    Results results;
    Qa *qa = qa_create(&error);
    add_toy(qa, toy);
    ASSERT_OK(qa_histograms(qa_sums(qa), &results.histograms, &error));
    results.figures = qa_figures_json(qa_sums(qa));
    qa_destroy(qa);
    toy_destroy(toy);
    return results;
}

void free_results(Results *results) {
    json_decref(results->figures);
    qa_histograms_free(&results->histograms);
}

QaValue figure(const Results *results, const char *block, const char *name) {
    const json_t *json = json_object_get(json_object_get(results->figures, block), name);
    ck_assert_msg(json, "there is no figure %s.%s", block, name);
    return qa_value(json);
}

double cell(const Results *results, const char *name, double x) {
    const Histogram *histogram = qa_find_histogram(&results->histograms, name);
    ck_assert_msg(histogram, "there is no histogram %s", name);
    return histogram_cell(histogram, histogram_bin(&histogram->x, x), 0)->value;
}

void spoil(Toy *toy, uint32_t other, int count) {
    TpcTracks *tracks = &toy->result.tracks;
    for (uint64_t hit = tracks->hit_count - (uint64_t)count; hit < tracks->hit_count; hit++)
        tracks->hit_cluster[hit] = toy_cluster(toy, other, (int)(tracks->hit_cluster[hit] / toy->particles));
}
