/* A comparison as text, Markdown or a page. */
#include "qa/compare/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "io/output.h"
#include "qa/page/gallery.h"
#include "qa/page/report.h"
#include "qa/qa.h"

enum { LISTED_ON_PAGE = 20 };

static Tone tone_of(Verdict verdict) {
    return verdict == VERDICT_WORSE ? TONE_BAD : verdict == VERDICT_BETTER ? TONE_GOOD : TONE_PLAIN;
}

static String number(const char *format, int decimals, double value) {
    return isnan(value) ? string_format("–") : string_format(format, decimals, value);
}

static bool has_verdict(const json_t *check, const char *verdict) {
    return !strcmp(json_text_at(check, "verdict"), verdict);
}

/* The first few of the checks with this verdict. */
static String name_checks(const Comparison *comparison, const char *verdict) {
    enum { ROOM = 160 };
    String names = {""};
    size_t i;
    const json_t *check;
    json_array_foreach (comparison->checks, i, check) {
        if (!has_verdict(check, verdict)) continue;
        if (strlen(names.text) > ROOM) return string_format("%s, ...", names.text);
        names = string_format("%s%s%.100s", names.text, *names.text ? ", " : "", json_text_at(check, "name"));
    }
    return names;
}

String comparison_verdict(const Comparison *comparison) {
    const bool speed = comparison->speed_judged && !comparison->speed.samples_to_settle,
               physics = comparison->physics_judged;
    const String unsettled =
        comparison->speed_judged
            ? string_format("speed is inconclusive (%s), and about %d runs or rounds on each side would settle it",
                            name_checks(comparison, "inconclusive").text, comparison->speed.samples_to_settle)
            : string_format("speed was not judged");
    const String scope = speed && physics ? string_format("speed and physics")
                         : speed          ? string_format("speed; physics was not judged")
                         : physics        ? string_format("physics; %s", unsettled.text)
                                          : string_format("physics was not judged; %s", unsettled.text);
    const size_t absent = json_array_size(comparison->absent);
    const String events = absent ? string_format("events failed or missing: %zu; ", absent) : (String){""};
    if (comparison->regressions)
        return string_format("Verdict: %s%d regression%s (%s)%s %s.", events.text, comparison->regressions,
                             comparison->regressions == 1 ? "" : "s", name_checks(comparison, "regression").text,
                             speed || physics ? ", judging" : ";", scope.text);
    if (speed || physics) return string_format("Verdict: no regression in %s.", scope.text);
    return comparison->speed_judged ? string_format("No verdict: %s.", scope.text)
                                    : string_format("No verdict: neither speed nor physics could be judged.");
}

static void print_verdict(const Comparison *comparison, Document *document) {
    const bool passed = !comparison->regressions && !comparison->speed.samples_to_settle &&
                        (comparison->speed_judged || comparison->physics_judged);
    if (document->style == DOCUMENT_TEXT) fputc('\n', document->file);
    document_paragraph(document, passed ? TONE_GOOD : TONE_BAD, "%s", comparison_verdict(comparison).text);
}

static void print_checks(const Comparison *comparison, Document *document, const char *verdict, const char *heading) {
    static const Column columns[] = {{"in", -7}, {"name", -38}, {"what happened", -1}, {0}};
    size_t i;
    const json_t *check;
    json_array_foreach (comparison->checks, i, check) {
        if (!has_verdict(check, verdict)) continue;
        if (!document->columns) {
            document_heading(document, heading);
            document_table(document, columns);
        }
        document_row(document, TONE_PLAIN,
                     (const char *[]){json_text_at(check, "group"), json_text_at(check, "name"),
                                      json_text_at(check, "message")});
    }
    if (document->columns) document_table_end(document);
}

static void print_findings(const Comparison *comparison, Document *document) {
    print_checks(comparison, document, "regression", "Regressions");
    print_checks(comparison, document, "inconclusive", "Inconclusive");
}

static void print_setting(Document *document, const char *name, const json_t *base, const json_t *now) {
    static const Column columns[] = {{"setting", -28}, {"base", 10}, {"new", 10}, {0}};
    const String before = report_setting_text(base), after = report_setting_text(now);
    if (!strcmp(before.text, after.text)) return;
    if (!document->columns) {
        document_heading(document, "Settings that differ");
        document_table(document, columns);
    }
    document_row(document, TONE_PLAIN, (const char *[]){name, before.text, after.text});
}

static void print_settings(Document *document, json_t *base, json_t *now) {
    const char *name;
    json_t *value;
    json_object_foreach (now, name, value) print_setting(document, name, json_object_get(base, name), value);
    json_object_foreach (base, name, value) {
        if (!json_object_get(now, name)) print_setting(document, name, value, NULL);
    }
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
    print_settings(document, json_object_get(base, "settings"), json_object_get(now, "settings"));
    print_settings(document, json_object_get(base, "detector"), json_object_get(now, "detector"));
    if (document->columns) document_table_end(document);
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
    document_paragraph(document, TONE_PLAIN, "Medians of %zu and %zu samples; the threshold is %g%%.",
                       comparison->base.timings.samples, comparison->now.timings.samples, comparison->threshold);
    if (speed->samples_for_total)
        document_paragraph(document, TONE_PLAIN, "Too few to judge: the total takes %d on each side (--runs).",
                           speed->samples_for_total);
    if (speed->samples_for_kernels)
        document_paragraph(document, TONE_PLAIN, "To be sure of single kernels takes %d on each side.",
                           speed->samples_for_kernels);
    const bool page = document->style == DOCUMENT_HTML;
    if (page) fputs("<div class=\"columns\">\n", document->file);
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
    if (page) gallery_kernels(document, &comparison->now.timings, &comparison->base.timings);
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

/* On a terminal the last lines are seen first, and elsewhere the first. */
void comparison_print(const Comparison *comparison, Document *document, int most) {
    if (document->style != DOCUMENT_TEXT) {
        print_verdict(comparison, document);
        print_findings(comparison, document);
    }
    print_runs(comparison, document);
    print_speed(comparison, document);
    print_physics(comparison, document);
    print_particles(&comparison->physics, document, (size_t)most);
    print_tracks(&comparison->physics, document, (size_t)most);
    if (document->style == DOCUMENT_TEXT) {
        print_findings(comparison, document);
        print_verdict(comparison, document);
    }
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
        comparison_print(comparison, &page, LISTED_ON_PAGE);
        if (base.count && now.count) gallery_write(&page, &now, &base);
        page_end(&page);
        ok = output_commit(&output, error) &&
             write_particles(&comparison->physics, path_join(folder, "compare.csv").text, error) &&
             write_tracks(&comparison->physics, path_join(folder, "compare-tracks.csv").text, error);
    }
    qa_histograms_free(&base);
    qa_histograms_free(&now);
    return ok;
}
