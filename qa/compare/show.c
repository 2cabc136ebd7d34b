/* A comparison as text, Markdown or a page. */
#include "qa/compare/compare.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "io/output.h"
#include "qa/page/report.h"
#include "qa/qa.h"

enum { LISTED_ON_PAGE = 20, MOST_DIFFERENCES = 12 };

static Tone tone_of(Verdict verdict) {
    return verdict == VERDICT_WORSE ? TONE_BAD : verdict == VERDICT_BETTER ? TONE_GOOD : TONE_PLAIN;
}

static String number(const char *format, int decimals, double value) {
    return isnan(value) ? string_format("–") : string_format(format, decimals, value);
}

/* Two versions may differ in many settings that only one of them has. */
static void print_differences(const Comparison *comparison, Document *document) {
    static const Column columns[] = {{"name", -28}, {"base", 16}, {"new", 16}, {0}};
    size_t i, left_out = 0;
    const json_t *difference;
    json_array_foreach (comparison->differences, i, difference) {
        if (document->style != DOCUMENT_HTML && json_object_get(difference, "one_sided") && i >= MOST_DIFFERENCES) {
            left_out++;
            continue;
        }
        if (!document->columns) {
            document_heading(document, "Settings and circumstances that differ");
            document_table(document, columns);
        }
        document_row(document, TONE_PLAIN,
                     (const char *[]){json_text_at(difference, "name"), json_text_at(difference, "base"),
                                      json_text_at(difference, "new")});
    }
    if (document->columns) document_table_end(document);
    if (left_out)
        document_paragraph(document, TONE_PLAIN, "compare.html lists %zu more that only one run recorded.", left_out);
}

static void print_runs(const Comparison *comparison, Document *document) {
    const json_t *base = comparison->base.record, *now = comparison->now.record;
    if (document->style != DOCUMENT_TEXT) document_heading(document, "The two runs");
    report_describe_run(document, string_format("Base (%.100s)", comparison->base.path).text, base);
    report_describe_run(document, string_format("New (%.100s)", comparison->now.path).text, now);
    const size_t failed = json_array_size(json_object_get(base, "failed"));
    if (failed) document_paragraph(document, TONE_PLAIN, "Events that failed in the base: %zu.", failed);
    if (records_share_data(base, now))
        document_paragraph(document, TONE_PLAIN, "The tracks %s.",
                           records_share_events(base, now, "hash") ? "are identical" : "differ");
    print_differences(comparison, document);
}

static void print_time(Document *document, const TimeChange *time) {
    static const char *const words[] = {"", "", "inconclusive", "faster", "SLOWER", "slower, but the total gains"};
    const char *word = !time->base ? "new" : !time->now ? "gone" : words[time->verdict];
    const Timing *either = time->now ? time->now : time->base;
    if (!either) return;
    document_row(document, tone_of(time->verdict),
                 (const char *[]){either->name, either->stage,
                                  number("%.*f", 3, time->base ? time->base->median : NAN).text,
                                  number("%.*f", 3, time->now ? time->now->median : NAN).text,
                                  number("%+.*f%%", 1, time->change).text, number("%.*g", 2, time->chance).text, word});
}

static void print_speed(const Comparison *comparison, Document *document) {
    static const Column columns[] = {{"kernel", -22}, {"stage", -8}, {"base ms", 10}, {"new ms", 10},
                                     {"change", 8},   {"p", 8},      {"", -1},        {0}};
    const SpeedChange *speed = &comparison->speed;
    document_heading(document, "Speed");
    if (speed->refusal) {
        document_paragraph(document, TONE_PLAIN, "Refusing to compare times: %s.", speed->refusal);
        return;
    }
    const Timings *base = &comparison->base.timings[comparison->clock],
                  *now = &comparison->now.timings[comparison->clock];
    document_paragraph(document, TONE_PLAIN, "Medians of %zu and %zu samples of %s time; the threshold is %g%%.",
                       base->samples, now->samples, comparison->clock == CPU_CLOCK ? "CPU" : "wall",
                       comparison->rules.threshold);
    if (base->lone_and_disturbed || now->lone_and_disturbed)
        document_paragraph(document, TONE_PLAIN,
                           "A run was disturbed by other processes, so all but a gross change takes rounds to prove.");
    if (speed->samples_for_total)
        document_paragraph(document, TONE_PLAIN, "Too few to judge: the total takes %d on each side (--runs).",
                           speed->samples_for_total);
    if (speed->samples_for_kernels)
        document_paragraph(document, TONE_PLAIN, "To be sure of single kernels takes %d on each side.",
                           speed->samples_for_kernels);
    const bool page = document->style == DOCUMENT_HTML;
    if (page) fputs("<div class=\"columns\" id=\"kernels\">\n", document->file);
    if (page) gallery_kernels(document, now, base);
    document_table(document, columns);
    int left_out = 0;
    for (int i = 0; i < speed->count; i++) {
        if (!page && kernel_is_short(&speed->kernels[i], &speed->total))
            left_out++;
        else
            print_time(document, &speed->kernels[i]);
    }
    print_time(document, &speed->total);
    document_table_end(document);
    if (left_out)
        document_paragraph(document, TONE_PLAIN, "Kernels too short to judge: %d. compare.html lists them.", left_out);
    if (page) fputs("</div>\n", document->file);
}

static void print_figure(Document *document, const FigureChange *figure) {
    static const Column columns[] = {{"figure", -38}, {"base", 10}, {"new", 10}, {"change", 9},
                                     {"error", 7},    {"unit", -4}, {"", -1},    {0}};
    const int decimals = qa_decimals(fmax(figure->base.error, figure->now.error));
    const bool page = document->style == DOCUMENT_HTML;
    const String word = !figure->not_why ? string_format("%s", figure_word(figure))
                        : page           ? string_format("not judged: %s", figure->not_why)
                                         : string_format("not judged");
    if (!document->columns) document_table(document, columns);
    document_row(document, tone_of(figure->verdict),
                 (const char *[]){figure_key(figure).text, number("%.*f", decimals, figure->base.value).text,
                                  number("%.*f", decimals, figure->now.value).text,
                                  number("%+.*f", decimals, figure->now.value - figure->base.value).text,
                                  decimals || figure->error > 0 ? number("%.*f", decimals, figure->error).text : "",
                                  figure->now.unit, word.text});
}

static void print_physics(const Comparison *comparison, Document *document) {
    const PhysicsChange *physics = &comparison->physics;
    document_heading(document, "Physics");
    if (!comparison->base.figures || !comparison->now.figures) {
        document_paragraph(document, TONE_PLAIN, "Not compared: %s has no " QA_FIGURES_FILE ", which --qa writes.",
                           comparison->base.figures ? comparison->now.path : comparison->base.path);
        return;
    }
    int unchanged = 0;
    for (int i = 0; i < physics->count; i++)
        unchanged += physics->figures[i].base.value == physics->figures[i].now.value;
    if (!records_share_data(comparison->base.record, comparison->now.record))
        document_paragraph(document, TONE_PLAIN, "The data differ, so a change may be theirs and not the tracker's.");
    if (records_differ_in_truth(comparison->base.record, comparison->now.record))
        document_paragraph(
            document, TONE_PLAIN,
            "Only one run had the particles, or wide labels, so figures that need truth are not judged.");
    else if (json_is_true(json_object_get(comparison->base.record, "wide_labels")) !=
             json_is_true(json_object_get(comparison->now.record, "wide_labels")))
        document_paragraph(document, TONE_PLAIN, "Only one run had --wide-labels, so a change may be the truth's.");
    if (physics->judged)
        document_paragraph(document, TONE_PLAIN, "%d of %d figures are unchanged. A change counts from %.1f errors.",
                           unchanged, physics->count, physics->sigmas);
    else
        document_paragraph(document, TONE_PLAIN, "Not judged: that takes the same data, or truth, in both runs.");
    if (physics->judged && records_share_data(comparison->base.record, comparison->now.record) &&
        !physics->tracks_paired)
        document_paragraph(document, TONE_PLAIN,
                           "The tracks cannot be paired, as the clusters differ or a run has no objects.N.npz, so "
                           "small changes may go unseen.");
    for (const FigureChange *figure = physics->figures; figure < physics->figures + physics->count; figure++)
        if (document->style == DOCUMENT_HTML || figure->base.value != figure->now.value) print_figure(document, figure);
    if (document->columns) document_table_end(document);
}

static void print_arrays(const Comparison *comparison, Document *document) {
    static const Column columns[] = {{"array", -20}, {"pairs", 8}, {"differ", 8}, {"", -7}, {"what happened", -1}, {0}};
    size_t i;
    int identical = 0;
    const json_t *check;
    if (!comparison->physics.arrays) return;
    document_heading(document, "The tracks that both runs have");
    json_array_foreach (comparison->checks, i, check) {
        if (!json_object_get(check, "pairs")) continue;
        const bool failed = check_is(check, "regression") || check_is(check, "accepted");
        if (check_is(check, "same") && json_number_at(check, "changed") == 0) {
            identical++;
            continue;
        }
        if (!document->columns) document_table(document, columns);
        document_row(document, failed ? TONE_BAD : TONE_PLAIN,
                     (const char *[]){json_text_at(check, "name"),
                                      number("%.*f", 0, json_number_at(check, "pairs")).text,
                                      number("%.*f", 0, json_number_at(check, "changed")).text, failed ? "CHANGED" : "",
                                      json_text_at(check, "message")});
    }
    if (document->columns) document_table_end(document);
    document_paragraph(document, TONE_PLAIN, "Arrays in which no pair differs: %d.", identical);
}

static void print_particles(const PhysicsChange *physics, Document *document, size_t most) {
    static const Column columns[] = {{"in new", -6},  {"event", 5}, {"particle", 9}, {"pT", 8}, {"eta", 6},
                                     {"clusters", 8}, {0}};
    if (physics->particle_count == 0) return;
    document_heading(document, "Findable particles that only one run found");
    document_paragraph(document, TONE_PLAIN,
                       "%zu lost and %zu gained, the highest pT first. compare.csv lists them all.", physics->lost,
                       physics->particle_count - physics->lost);
    if (most == 0) return;
    document_table(document, columns);
    for (size_t i = 0; i < physics->particle_count; i++) {
        const ParticleChange *particle = &physics->particles[i];
        if (i - (particle->lost ? 0 : physics->lost) >= most) continue;
        document_row(document, TONE_PLAIN,
                     (const char *[]){particle->lost ? "lost" : "gained", string_format("%d", particle->event).text,
                                      string_format("%" PRIu32, particle->particle).text,
                                      string_format("%.3f", particle->pt).text,
                                      string_format("%.2f", particle->eta).text,
                                      string_format("%" PRIu32, particle->clusters).text});
    }
    document_table_end(document);
}

static void print_tracks(const PhysicsChange *physics, Document *document, size_t most) {
    static const Column columns[] = {{"in new", -6}, {"event", 5}, {"base track", 10}, {"pT", 8}, {"hits", 5}, {0}};
    const size_t *fates = physics->fates;
    if (physics->track_count == 0) return;
    document_heading(document, "Tracks that were lost or split");
    document_paragraph(document, TONE_PLAIN,
                       "Of the base's tracks, %zu are lost and %zu split; of the new ones, %zu are gained and %zu "
                       "joined. compare-tracks.csv lists them all.",
                       fates[TRACK_LOST], fates[TRACK_SPLIT], fates[TRACK_GAINED], fates[TRACK_JOINED]);
    for (size_t i = 0; i < fates[TRACK_LOST] + fates[TRACK_SPLIT]; i++) {
        const TrackChange *track = &physics->tracks[i];
        if (i - (track->fate == TRACK_LOST ? 0 : fates[TRACK_LOST]) >= most) continue;
        if (!document->columns) document_table(document, columns);
        document_row(document, TONE_PLAIN,
                     (const char *[]){track_fate_name(track->fate), string_format("%d", track->event).text,
                                      string_format("%" PRIu32, track->track).text,
                                      string_format("%.3f", track->pt).text,
                                      string_format("%" PRIu32, track->hits).text});
    }
    if (document->columns) document_table_end(document);
}

static void print_tables(const Comparison *comparison, Document *document, size_t most) {
    print_runs(comparison, document);
    print_speed(comparison, document);
    print_physics(comparison, document);
    print_arrays(comparison, document);
    print_particles(&comparison->physics, document, most);
    print_tracks(&comparison->physics, document, most);
}

/* On a terminal the last lines are seen first, and elsewhere the first. */
void comparison_print(const Comparison *comparison, Document *document, int most) {
    const bool terminal = document->style == DOCUMENT_TEXT;
    if (terminal) print_tables(comparison, document, (size_t)most);
    if (!terminal) print_verdict(comparison, document);
    print_findings(comparison, document, NULL, NULL);
    if (terminal) print_verdict(comparison, document);
    if (!terminal) print_tables(comparison, document, (size_t)most);
}

static bool write_particles(const PhysicsChange *physics, const char *path, TpcError *error) {
    if (!physics->paired) {
        unlink(path); /* an earlier comparison's */
        return true;
    }
    Output output;
    if (!output_open(&output, path, error)) return false;
    fputs("change,event,particle,pt,eta,clusters\n", output.file);
    for (size_t i = 0; i < physics->particle_count; i++) {
        const ParticleChange *particle = &physics->particles[i];
        fprintf(output.file, "%s,%d,%" PRIu32 ",%g,%g,%" PRIu32 "\n", particle->lost ? "lost" : "gained",
                particle->event, particle->particle, particle->pt, particle->eta, particle->clusters);
    }
    return output_commit(&output, error);
}

static bool write_tracks(const PhysicsChange *physics, const char *path, TpcError *error) {
    if (!physics->tracks_paired) {
        unlink(path); /* an earlier comparison's */
        return true;
    }
    Output output;
    if (!output_open(&output, path, error)) return false;
    fputs("change,event,track,pt,hits\n", output.file);
    for (const TrackChange *track = physics->tracks; track < physics->tracks + physics->track_count; track++)
        fprintf(output.file, "%s,%d,%" PRIu32 ",%g,%" PRIu32 "\n", track_fate_name(track->fate), track->event,
                track->track, track->pt, track->hits);
    return output_commit(&output, error);
}

/* Without the folder's sums, there are no histograms. */
static bool read_histograms(const RunFolder *folder, QaHistograms *histograms, TpcError *error) {
    const String path = path_join(folder->main.text, QA_SUMS_FILE);
    if (!folder->figures || !record_lists_file(folder->record, path.text)) return true;
    Qa *qa = qa_create(error);
    const bool ok = qa && qa_sums_add_file(qa_sums(qa), path.text, false, error) &&
                    qa_histograms_to_plot(qa_sums(qa), histograms, error);
    qa_destroy(qa);
    return ok;
}

bool comparison_write(const Comparison *comparison, const char *folder, TpcError *error) {
    QaHistograms base = {0}, now = {0};
    Output output;
    bool ok = read_histograms(&comparison->base, &base, error) && read_histograms(&comparison->now, &now, error) &&
              make_folder(folder, error) && output_open(&output, path_join(folder, "compare.html").text, error);
    if (ok) {
        Document page = page_begin(output.file, "TPC tracking: new against base");
        const PlottedRun before = {&base, comparison->base.record}, after = {&now, comparison->now.record};
        if (!base.count) qa_histograms_free(&now); /* there is nothing to lay them over */
        print_verdict(comparison, &page);
        print_findings(comparison, &page, &after, &before);
        print_tables(comparison, &page, LISTED_ON_PAGE);
        if (now.count) gallery_write(&page, &after, &before);
        page_end(&page);
        ok = output_commit(&output, error) &&
             write_particles(&comparison->physics, path_join(folder, "compare.csv").text, error) &&
             write_tracks(&comparison->physics, path_join(folder, "compare-tracks.csv").text, error);
    }
    qa_histograms_free(&base);
    qa_histograms_free(&now);
    return ok;
}
