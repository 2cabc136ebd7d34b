/* The answer of a comparison: its verdict, what failed, and the plots that show it. */
#include "qa/compare/compare.h"

#include <string.h>

#include "qa/page/plot.h"

/* ---- the verdict ---- */

/* Events have no subject. */
static const char *subject_name(const json_t *check) {
    return json_text_at(check, json_object_get(check, "subject") ? "subject" : "group");
}

/* Adds to a list for people, which ends in "..." when it grows long. */
static void append(String *list, const char *item) {
    enum { ROOM = 160 };
    if (strlen(list->text) <= ROOM)
        *list = string_format("%s%s%.100s", list->text, *list->text ? ", " : "", item);
    else if (!path_has_suffix(list->text, "..."))
        *list = string_format("%s, ...", list->text);
}

/* How many checks have the verdict and the subject of the one at `place`; 0 unless it is the first of them. */
static int leads_subject(const json_t *checks, size_t place) {
    const json_t *leader = json_array_get(checks, place), *check;
    size_t i;
    int count = 0;
    json_array_foreach (checks, i, check) {
        if (!check_is(check, json_text_at(leader, "verdict")) || strcmp(subject_name(check), subject_name(leader)) != 0)
            continue;
        if (i < place) return 0;
        count++;
    }
    return count;
}

String name_checks(const json_t *checks, const char *verdict) {
    enum { MOST_BY_NAME = 3 };
    const bool by_name = count_checks(checks, verdict) <= MOST_BY_NAME;
    String names = {""};
    size_t i;
    const json_t *check;
    json_array_foreach (checks, i, check) {
        if (!check_is(check, verdict)) continue;
        const int count = by_name ? 1 : leads_subject(checks, i);
        if (count == 1) append(&names, json_text_at(check, "name"));
        if (count > 1) append(&names, string_format("%d in %s", count, subject_name(check)).text);
    }
    return names;
}

static String first_sentence(const Comparison *comparison) {
    const bool speed = comparison->speed_judged && !comparison->speed.samples_to_settle,
               physics = comparison->physics_judged;
    const String unsettled =
        comparison->speed_judged
            ? string_format("speed is inconclusive (%s), and about %d runs or rounds on each side would settle it",
                            name_checks(comparison->checks, "inconclusive").text, comparison->speed.samples_to_settle)
            : string_format("speed was not judged");
    const String scope = speed && physics ? string_format("speed and physics")
                         : speed          ? string_format("speed; physics was not judged")
                         : physics        ? string_format("physics; %s", unsettled.text)
                                          : string_format("physics was not judged; %s", unsettled.text);
    const size_t absent = json_array_size(comparison->absent);
    const String events = absent ? string_format("events failed or missing: %zu; ", absent) : (String){""};
    if (comparison->regressions)
        return string_format("Verdict: %s%d regression%s (%s)%s %s.", events.text, comparison->regressions,
                             comparison->regressions == 1 ? "" : "s",
                             name_checks(comparison->checks, "regression").text, speed || physics ? ", judging" : ";",
                             scope.text);
    if (speed || physics) return string_format("Verdict: no regression in %s.", scope.text);
    return comparison->speed_judged ? string_format("No verdict: %s.", scope.text)
                                    : string_format("No verdict: neither speed nor physics could be judged.");
}

static String changed_arrays(const ArrayChange *arrays) {
    String names = {""};
    for (int i = 0; arrays && i < TPC_TRACK_ARRAY_COUNT; i++)
        if (arrays[i].changed) append(&names, arrays[i].array->name);
    return *names.text ? string_format(" (%s)", names.text) : names;
}

String comparison_verdict(const Comparison *comparison) {
    String verdict = first_sentence(comparison);
    const String accepted = name_checks(comparison->checks, "accepted"),
                 better = name_checks(comparison->checks, "better");
    if (*accepted.text) verdict = string_format("%s Accepted: %s.", verdict.text, accepted.text);
    if (*better.text) verdict = string_format("%s Better: %s.", verdict.text, better.text);
    if (!comparison->unexplained) return verdict;
    return string_format("%s The tracks changed%s, and no figure explains it.", verdict.text,
                         changed_arrays(comparison->physics.arrays).text);
}

void print_verdict(const Comparison *comparison, Document *document) {
    const bool passed = !comparison->regressions && !comparison->speed.samples_to_settle &&
                        (comparison->speed_judged || comparison->physics_judged);
    String causes = {""};
    size_t i;
    const json_t *difference;
    json_array_foreach (comparison->differences, i, difference)
        append(&causes, string_format("%s (%.30s to %.30s)", json_text_at(difference, "name"),
                                      json_text_at(difference, "base"), json_text_at(difference, "new"))
                            .text);
    if (document->style == DOCUMENT_TEXT) fputc('\n', document->file);
    document_paragraph(document, passed ? TONE_GOOD : TONE_BAD, "%s", comparison_verdict(comparison).text);
    if (*causes.text && document->style != DOCUMENT_TEXT)
        document_paragraph(document, TONE_PLAIN, "The runs differ in %s.", causes.text);
}

/* ---- the findings and their plots ---- */

typedef struct {
    const Comparison *comparison;
    Document *document;
    const PlottedRun *now, *base; /* for a page */
    json_t *plots;                /* the names of those that are linked to, as the keys of an object */
} Findings;

static const ArrayChange *find_array(const PhysicsChange *physics, const char *key) {
    for (int i = 0; physics->arrays && i < TPC_TRACK_ARRAY_COUNT; i++)
        if (!strcmp(array_key(&physics->arrays[i]).text, key)) return &physics->arrays[i];
    return NULL;
}

/* The id of the check's plot, which is then due; empty if it has none. */
static const char *link_to_plot(const Findings *findings, const json_t *check) {
    const char *group = json_text_at(check, "group"), *key = json_text_at(check, "name");
    if (findings->document->style != DOCUMENT_HTML || !strcmp(group, "events")) return "";
    if (!strcmp(group, "speed")) return "kernels";
    const bool is_array = find_array(&findings->comparison->physics, key);
    const char *plot = is_array ? key : subject_of(key).plot;
    if (!is_array && !gallery_has(plot, findings->now, findings->base)) return "";
    return json_object_set_new(findings->plots, plot, json_null()) == 0 ? plot : "";
}

static void print_subject(const Findings *findings, size_t first) {
    const json_t *checks = findings->comparison->checks, *leader = json_array_get(checks, first);
    for (size_t i = first; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        if (!check_is(check, json_text_at(leader, "verdict")) || strcmp(subject_name(check), subject_name(leader)) != 0)
            continue;
        document_linked_row(findings->document, TONE_PLAIN,
                            (const char *[]){i == first ? subject_name(check) : "", json_text_at(check, "name"),
                                             json_text_at(check, "message")},
                            link_to_plot(findings, check));
    }
}

static void print_checks(const Findings *findings, const char *verdict, const char *heading) {
    static const Column columns[] = {{"subject", -11}, {"name", -38}, {"what happened", -1}, {0}};
    const json_t *checks = findings->comparison->checks;
    if (count_checks(checks, verdict) == 0) return;
    document_heading(findings->document, heading);
    document_table(findings->document, columns);
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (check_is(json_array_get(checks, i), verdict) && leads_subject(checks, i)) print_subject(findings, i);
    document_table_end(findings->document);
}

static void draw_deviations(FILE *file, const ArrayChange *array) {
    const Histogram deviations = array_histogram(array);
    const String title = string_format("%s: %s", array->array->name, array_column_name(array).text);
    plot_series(file, &(Plot){.title = array->array->width > 1 ? title.text : array->array->name,
                              .series = {{.now = &deviations}},
                              .count = 1});
}

static void draw_plots(const Findings *findings) {
    Document *page = findings->document;
    if (json_object_size(findings->plots) == 0) {
        gallery_main_plots(page, findings->now, findings->base);
        return;
    }
    const char *name;
    json_t *unused;
    fputs("<div class=\"plots first\">\n", page->file);
    json_object_foreach (findings->plots, name, unused) {
        const ArrayChange *array = find_array(&findings->comparison->physics, name);
        fprintf(page->file, "<div id=\"%s\">", name);
        if (array)
            draw_deviations(page->file, array);
        else
            gallery_plot(page, name, findings->now, findings->base);
        fputs("</div>\n", page->file);
    }
    fputs("</div>\n", page->file);
}

void print_findings(const Comparison *comparison, Document *document, const PlottedRun *now, const PlottedRun *base) {
    const Findings findings = {comparison, document, now, base, json_object()};
    print_checks(&findings, "regression", "Regressions");
    if ((size_t)comparison->regressions > json_array_size(comparison->absent))
        document_paragraph(
            document, TONE_PLAIN,
            "For a loss that is meant, give --accept with its subject or its name, which for a kernel is time.NAME.");
    print_checks(&findings, "accepted", "Accepted");
    if (document->style == DOCUMENT_HTML) draw_plots(&findings);
    print_checks(&findings, "inconclusive", "Inconclusive");
    json_decref(findings.plots);
}
