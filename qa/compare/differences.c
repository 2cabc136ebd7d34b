/* The list here is of what is left out, so that a new field of run.json is compared by default. */
#include "qa/compare/differences.h"

#include <string.h>

#include "qa/compare/run_folder.h"
#include "qa/compare/subjects.h"
#include "qa/page/report.h"

/* What is shown elsewhere, or differs between any two runs. */
static const char NOT_OF_RUNS[] =
    "@(*format|version|commit*|dirty|date|host|dataset|events*|failed|seconds|outputs|*files|file_sums|fingerprint|"
    "shard|first|count|gaps|runs|warmup|timed_with_history|frame_time)";
static const char NOT_OF_EVENTS[] = "@(index|input_id|tracks|hits|hash|*_bytes|*_ms|kernels)";

enum { DEPTH = 3 };

/* By name, so that what many events share is listed once. */
typedef struct {
    json_t *both, *one_sided;
    bool failed;
} Lists;

/* A list is one of notes. */
static String value_text(const json_t *value) {
    if (!json_is_array(value)) return report_setting_text(value);
    String text = {""};
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *note = json_array_get(value, i);
        text = string_format("%s%s%s: %.0f", text.text, i ? "; " : "", json_text_at(note, "what"),
                             json_number_at(note, "count"));
    }
    return text;
}

static void add_value(Lists *lists, const char *name, const json_t *base, const json_t *now, bool may_be_absent) {
    const String before = value_text(base), after = value_text(now);
    const bool one_sided = !may_be_absent && (!base || !now);
    json_t *list = one_sided ? lists->one_sided : lists->both;
    if (!strcmp(before.text, after.text) || json_object_get(list, name)) return;
    lists->failed |=
        json_object_set_new(list, name,
                            json_pack("{so so so so*}", "name", json_text(name), "base", json_text(before.text), "new",
                                      json_text(after.text), "one_sided", one_sided ? json_true() : NULL)) != 0;
}

/* The members of `settings` and `detector` go by their own names, and those of other objects by both. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than `depth` */
static void add_members(Lists *lists, const char *prefix, const json_t *base, const json_t *now, const char *left_out,
                        int depth) {
    const json_t *const objects[] = {now, base};
    const char *key;
    const json_t *value;
    for (int side = 0; side < 2; side++)
        json_object_foreach ((json_t *)objects[side], key, value) {
            if (name_matches(key, left_out)) continue;
            const String name = string_format("%.200s%.200s", prefix, key);
            const json_t *before = json_object_get(base, key), *after = json_object_get(now, key);
            if (side == 1 && after) continue;
            if (!json_is_object(value) || depth == 0)
                add_value(lists, name.text, before, after, json_is_array(value));
            else if (name_matches(name.text, "@(settings|detector)"))
                add_members(lists, "", before, after, "", depth - 1);
            else
                add_members(lists, string_format("%s.", name.text).text, before, after, "", depth - 1);
        }
}

json_t *record_differences(const json_t *base, const json_t *now) {
    Lists lists = {json_object(), json_object(), false};
    add_members(&lists, "", base, now, NOT_OF_RUNS, DEPTH);
    size_t i;
    const json_t *event;
    json_array_foreach (json_object_get(now, "events"), i, event) {
        const json_t *twin = record_find_event(base, json_number_at(event, "index"));
        if (twin && entries_share_input(twin, event)) add_members(&lists, "", twin, event, NOT_OF_EVENTS, DEPTH);
    }
    json_t *differences = json_array(), *const parts[] = {lists.both, lists.one_sided}, *difference;
    const char *name;
    for (int part = 0; part < 2; part++) {
        json_object_foreach (parts[part], name, difference)
            lists.failed |= json_array_append(differences, difference) != 0;
        json_decref(parts[part]);
    }
    if (!lists.failed) return differences;
    json_decref(differences);
    return NULL;
}
