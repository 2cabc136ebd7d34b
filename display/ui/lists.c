/* Stepping through suspects and changes, and what the viewer compares with. */
#include <string.h>

#include "display/ui/widgets.h"

static bool passes_filters(const Viewer *viewer, Subject subject) {
    Filter filter = viewer->view.filter;
    filter.track = filter.particle = TPC_NONE;
    const uint32_t owner =
        subject.particle == TPC_NONE ? subject.track : particle_owner(&viewer->index, subject.particle);
    return owner == TPC_NONE || owner_passes(&viewer->scene, &filter, owner);
}

static bool open_list(Viewer *viewer, ListKind kind, TpcError *error) {
    Tour *tour = &viewer->tour;
    if (tour->listing.index && tour->listing.kind == kind) return true;
    Listing listing;
    if (!listing_open(&listing, &viewer->index, &viewer->changes, kind, NO_LIST_FILTER, error)) return false;
    listing_close(&tour->listing);
    *tour = (Tour){listing, kind, .is_on = true};
    return true;
}

static String list_name(ListKind kind) { return word_of(LIST_NAMES, (int)kind); }

bool viewer_select_entry(Viewer *viewer, ListKind kind, uint32_t number, TpcError *error) {
    Tour *tour = &viewer->tour;
    Diagnosis diagnosis;
    if (!open_list(viewer, kind, error)) return false;
    if (number < 1 || number > tour->listing.entries.count)
        return tpc_fail(error, TPC_BAD_INPUT, "there is no entry %u: the list has %u, numbered from 1", number,
                        tour->listing.entries.count);
    if (!listing_diagnose(&diagnosis, &tour->listing, number - 1, error)) return false;
    viewer_take_diagnosis(viewer, diagnosis);
    tour->number = number;
    tour->is_on = tour->is_selected = true;
    viewer_say(viewer,
               string_format("%s: %u of %u. n goes on.", list_name(kind).text, number, tour->listing.entries.count),
               false);
    return true;
}

bool viewer_step_through(Viewer *viewer, ListKind kind, int step, TpcError *error) {
    if (!open_list(viewer, kind, error)) return false;
    const Listing *listing = &viewer->tour.listing;
    const int count = (int)listing->entries.count;
    int position = viewer->tour.number || step > 0 ? (int)viewer->tour.number - 1 : 0;
    for (int tried = 0; tried < count; tried++) {
        position = (position + count + step) % count;
        if (passes_filters(viewer, listing_subject(listing, (uint32_t)position)))
            return viewer_select_entry(viewer, kind, (uint32_t)position + 1, error);
    }
    return tpc_fail(error, TPC_BAD_INPUT,
                    count ? "nothing in the list '%s' passes the filters" : "the list '%s' is empty",
                    list_name(kind).text);
}

String viewer_entry_name(const Viewer *viewer) {
    const Tour *tour = &viewer->tour;
    return tour->is_selected ? string_format("%s:%u", list_name(tour->kind).text, tour->number) : (String){""};
}

void viewer_forget_lists(Viewer *viewer) {
    viewer_take_diagnosis(viewer, no_diagnosis());
    listing_close(&viewer->tour.listing);
    viewer->tour.number = 0;
    changes_free(&viewer->changes);
}

bool viewer_compare_with_run(Viewer *viewer, const char *folder, TpcError *error) {
    const Subject subject = viewer->diagnosis.subject;
    const bool off = !strcmp(folder, "off");
    Changes changes = {0};
    if (!off && !changes_since_run(&changes, folder, &viewer->index, error)) return false;
    viewer_forget_lists(viewer);
    viewer->changes = changes;
    viewer->against = string_format("%s", off ? "" : folder);
    return viewer_select(viewer, subject, error);
}

bool viewer_change_setting(Viewer *viewer, const char *value, TpcError *error) {
    const size_t length = strcspn(value, "= ");
    const String name = string_format("%.*s", (int)length, value);
    const char *wanted = value + length + strspn(value + length, "= ");
    if (!*wanted) return tpc_fail(error, TPC_BAD_INPUT, "write set NAME=VALUE");
    Undo undo = {.setting = tpc_setting_find(name.text)};
    tpc_settings_format(viewer->input.settings, undo.setting, undo.value, sizeof undo.value);
    if (!tpc_settings_set(viewer->input.settings, name.text, wanted, error)) return false;
    if (viewer->undo_count == MOST_UNDOS)
        memmove(viewer->undos, viewer->undos + 1, (size_t)--viewer->undo_count * sizeof undo);
    viewer->undos[viewer->undo_count++] = viewer->last_change = undo;
    viewer->settings_changed = true;
    return viewer_retrack(viewer, error);
}

bool viewer_undo(Viewer *viewer, const char *value, TpcError *error) {
    (void)value;
    if (!viewer->undo_count) return tpc_fail(error, TPC_BAD_INPUT, "there is no change of a setting to undo");
    const Undo *undo = &viewer->undos[--viewer->undo_count];
    viewer->last_change.setting = undo->setting;
    tpc_settings_format(viewer->input.settings, undo->setting, viewer->last_change.value, SETTING_TEXT_SIZE);
    return tpc_settings_set(viewer->input.settings, tpc_setting_info(undo->setting)->name, undo->value, error) &&
           viewer_retrack(viewer, error);
}

/* The last to be changed here come first, since a calibration may bring dozens. */
String viewer_settings_phrase(const Viewer *viewer) {
    String last = {""}, others = {""};
    for (int i = 0; i < tpc_setting_count(); i++) {
        bool changed_here = false;
        for (int k = 0; k < viewer->undo_count; k++) changed_here |= viewer->undos[k].setting == i;
        if (!changed_here && tpc_settings_get(viewer->input.settings, i) == tpc_settings_get(NULL, i)) continue;
        char value[SETTING_TEXT_SIZE];
        tpc_settings_format(viewer->input.settings, i, value, sizeof value);
        String *list = changed_here ? &last : &others;
        *list = string_format("%s  %s=%s", list->text, tpc_setting_info(i)->name, value);
    }
    const String against =
        *viewer->against.text ? string_format("  ·  against %.40s", path_name(viewer->against.text)) : (String){""};
    return string_format("%s%s%s%s", against.text, *last.text || *others.text ? "  ·" : "", last.text, others.text);
}

void paint_lists(Column *column) {
    const Changes *changes = &column->viewer->changes;
    if (!column->viewer->index.has_truth) heading(column, "Tracks to look at");
    fact(column, "Suspects", "key S", "select suspects; panel merges");
    if (!changes_known(changes)) return;
    heading(column, *column->viewer->against.text ? "Since the earlier run" : "Since the last setting");
    if (column->viewer->index.has_truth) {
        fact(column, "Worse", count_phrase(count_changes(changes, WORSE)).text, "select worse; panel track");
        fact(column, "Better", count_phrase(count_changes(changes, BETTER)).text, "select better; panel track");
    }
    fact(column, "All that changed", count_phrase(changes->count).text, "select changed; panel track");
}

static Ink earlier_track_ink(uint32_t position) { return position % 2 ? INK_ORANGE : INK_BLUE; }

void paint_remark(Column *column) {
    const Diagnosis *diagnosis = &column->viewer->diagnosis;
    if (!*diagnosis->remark.text) return;
    column->y += 6;
    paragraph(column, plain_pen(column), diagnosis->remark.text);
    if (diagnosis->earlier_tracks.count)
        paragraph(column, muted_pen(column), "Broad bands, blue and orange in turn, are the tracks from before.");
    column->y += 6;
}

void viewer_draw_earlier_tracks(Viewer *viewer) {
    const Numbers tracks = viewer->diagnosis.earlier_tracks;
    for (uint32_t i = 0; i < tracks.count; i++)
        draw_track(&viewer->scene.source, &viewer->focus.parts[FOCUS_EARLIER].lines, &viewer->changes.earlier.tracks,
                   tracks.items[i], (Style){TPC_NONE, earlier_track_ink(i), MARK_DOT});
}
