/* The commands that need the event. The others are the view's. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "display/ui/viewer.h"

static bool need_truth(const Viewer *viewer, TpcError *error) {
    return viewer->index.has_truth ||
           tpc_fail(error, TPC_BAD_INPUT, "this needs truth, and event %d has none", viewer->event.index);
}

/* Beyond either end of the data set it is a number that no event has. */
static int event_beside(const Viewer *viewer, int step) {
    const DataSet *data = viewer->input.data;
    const int place = dataset_place(data, viewer->event.index) + step;
    return place >= 0 && place < data->event_count ? data->events[place] : viewer->event.index + step;
}

static bool go_to_event(Viewer *viewer, const char *value, TpcError *error) {
    uint32_t event = 0;
    if (read_step(value)) return viewer_load(viewer, event_beside(viewer, read_step(value)), error);
    return read_index(value, &event, error) && viewer_load(viewer, (int)event, error);
}

static bool set_time(Viewer *viewer, const char *value, TpcError *error) {
    const Timeline *timeline = &viewer->scene.timeline;
    double time = viewer->view.time + read_step(value) * timeline->drift / 20;
    if (!viewer->index.detector->continuous)
        return tpc_fail(error, TPC_BAD_INPUT, "triggered data have no time window");
    if (!read_step(value) &&
        !read_number(value, floor(timeline->first - timeline->drift), ceil(timeline->last), &time, error))
        return false;
    viewer->view.filter.collision = TPC_NONE;
    viewer_set_time(viewer, time);
    return true;
}

/* From the time window, the first step goes to the nearest collision. */
static bool set_collision(Viewer *viewer, const char *value, TpcError *error) {
    const Timeline *timeline = &viewer->scene.timeline;
    const uint32_t count = timeline->collision_count, shown = viewer->view.filter.collision;
    uint32_t collision = timeline_nearest(timeline, viewer->view.time);
    if (!strcmp(value, "off")) return viewer->view.filter.collision = TPC_NONE, true;
    if (!read_step(value) && !read_index(value, &collision, error)) return false;
    if (read_step(value) && shown != TPC_NONE) collision = timeline_step(timeline, shown, read_step(value));
    if (collision >= count)
        return tpc_fail(error, TPC_BAD_INPUT, "there is no collision %u: event %d has %u, numbered from 0", collision,
                        viewer->event.index, count);
    viewer->view.filter.collision = collision;
    viewer_set_time(viewer, timeline->collisions[collision].time);
    return true;
}

/* Moves the time window to the selection. */
static void catch_up(Viewer *viewer) {
    const Diagnosis *diagnosis = &viewer->diagnosis;
    const uint32_t owner =
        diagnosis->track != TPC_NONE ? diagnosis->track : particle_owner(&viewer->index, diagnosis->particle);
    if (viewer->view.filter.collision != TPC_NONE)
        viewer->view.filter.collision =
            diagnosis->vanished.count ? TPC_NONE : viewer->scene.timeline.collision_of[owner];
    viewer_set_time(viewer, focus_time(&viewer->scene.source, diagnosis));
}

static void turn_to_sector(Viewer *viewer, int sector) {
    viewer->view.sector = sector;
    view_reset_camera(&viewer->view);
}

static bool go_to_selection(Viewer *viewer, const char *value, TpcError *error) {
    (void)value;
    if (diagnosis_empty(&viewer->diagnosis))
        return tpc_fail(error, TPC_BAD_INPUT, "nothing is selected: click a track");
    catch_up(viewer);
    viewer->at_pair = false;
    viewer->focus_stale = true;
    if (shows_one_sector(viewer->view.projection))
        turn_to_sector(viewer, focus_sector(&viewer->index, &viewer->diagnosis, viewer->view.sector));
    focus_aim(&viewer->view, &viewer->scene.source, &viewer->diagnosis);
    return true;
}

/* Steps from the selected particle through those with one of the faults, as far as the filters let them pass. */
static bool select_faulty(Viewer *viewer, unsigned faults, int step, TpcError *error) {
    const HistoryIndex *index = &viewer->index;
    const int count = (int)index->faulty.count;
    viewer->tour.is_on = false;
    Filter filter = viewer->view.filter;
    filter.track = filter.particle = TPC_NONE;
    int position = numbers_find(index->faulty, viewer->diagnosis.particle);
    if (position < 0 && step < 0) position = 0;
    for (int tried = 0; tried < count; tried++) {
        position = (position + count + step) % count;
        const uint32_t particle = index->faulty.items[position];
        if (index->particle_faults[particle] & faults &&
            owner_passes(&viewer->scene, &filter, particle_owner(index, particle)))
            return viewer_select(viewer, (Subject){TPC_NONE, particle}, error);
    }
    return need_truth(viewer, error) && tpc_fail(error, TPC_BAD_INPUT, "%s",
                                                 count_faulty(index, faults) ? "no such particle passes the filters"
                                                                             : "this event has no such particle");
}

static bool select_by_word(Viewer *viewer, const char *value, TpcError *error) {
    const char *track = after_prefix(value, "track:"), *particle = after_prefix(value, "particle:");
    const bool only_lost = viewer->view.filter.fault == __builtin_ffs(FAULT_LOST);
    Subject subject = NO_SUBJECT;
    if (track) return read_index(track, &subject.track, error) && viewer_select(viewer, subject, error);
    if (particle) return read_index(particle, &subject.particle, error) && viewer_select(viewer, subject, error);
    if (read_step(value) && (viewer->tour.is_on || !viewer->index.has_truth))
        return viewer_step_through(viewer, viewer->tour.is_on ? viewer->tour.kind : LIST_SUSPECTS, read_step(value),
                                   error);
    if (read_step(value))
        return select_faulty(viewer, only_lost ? FAULT_LOST : FAULT_SPLIT | FAULT_MISMERGED, read_step(value), error);
    const size_t length = strcspn(value, ":");
    int list = 0;
    uint32_t number = 0;
    if (!choose_word(LIST_NAMES, string_format("%.*s", (int)length, value).text, &list, error))
        return tpc_fail(error, TPC_BAD_INPUT, "'%.60s' is not one of track:N|particle:N|" LIST_NAMES "|none", value);
    if (value[length])
        return read_index(value + length + 1, &number, error) &&
               viewer_select_entry(viewer, (ListKind)list, number, error);
    return list < LIST_SUSPECTS ? select_faulty(viewer, FAULT_LOST << list, 1, error)
                                : viewer_step_through(viewer, (ListKind)list, 1, error);
}

static bool set_selection(Viewer *viewer, const char *value, TpcError *error) {
    if (!strcmp(value, "none")) return viewer_select(viewer, NO_SUBJECT, error);
    return select_by_word(viewer, value, error) && go_to_selection(viewer, "", error);
}

/* A change shows best with the final tracks, and all else in the merge view. */
static bool step_on(Viewer *viewer, const char *value, TpcError *error) {
    if (!set_selection(viewer, value, error)) return false;
    if (!viewer->tour.is_on || viewer->tour.kind < LIST_CHANGED) viewer->view.panel = PANEL_MERGES;
    return true;
}

/* Selects without moving the camera. Another track of the selected particle leaves that selected. */
static bool inspect(Viewer *viewer, const char *value, TpcError *error) {
    const uint32_t particle = viewer->diagnosis.subject.particle;
    if (!select_by_word(viewer, value, error)) return false;
    const Diagnosis *diagnosis = &viewer->diagnosis;
    if (particle == TPC_NONE || diagnosis->particle != particle) return true;
    return viewer_select(viewer, (Subject){diagnosis->subject.track, particle}, error);
}

static bool set_only(Viewer *viewer, const char *value, TpcError *error) {
    View view = viewer->view;
    if (!strcmp(value, "selection")) {
        const Subject subject = viewer->diagnosis.subject;
        const bool undo = view.filter.track != TPC_NONE || view.filter.particle != TPC_NONE;
        if (!undo && diagnosis_empty(&viewer->diagnosis))
            return tpc_fail(error, TPC_BAD_INPUT, "nothing is selected: click a track");
        view.filter.particle = undo ? TPC_NONE : subject.particle;
        view.filter.track = undo || subject.particle != TPC_NONE ? TPC_NONE : subject.track;
        view.filter.fault = 0;
    } else if (!view_set(&view, "only", value, error) || (view.filter.fault && !need_truth(viewer, error))) {
        return false;
    }
    Diagnosis diagnosis;
    if (!diagnosis_compile(&diagnosis, &viewer->index, (Subject){view.filter.track, view.filter.particle}, error))
        return false;
    if (view.filter.fault == __builtin_ffs(FAULT_LOST)) view.layers |= 1 << LAYER_TRUTH; /* few have a track to show */
    viewer->view = view;
    if (!diagnosis_empty(&diagnosis)) {
        viewer->view.filter.particle = diagnosis.subject.particle;
        viewer->view.filter.collision = TPC_NONE;
        viewer_set_time(viewer, focus_time(&viewer->scene.source, &diagnosis));
    }
    diagnosis_free(&diagnosis);
    return true;
}

/* Pairs are numbered from 1, as the panel lists them. */
static bool stress_pair(Viewer *viewer, const char *value, TpcError *error) {
    const uint32_t count = viewer->diagnosis.pairs.count;
    if (!count) return tpc_fail(error, TPC_BAD_INPUT, "the selection has no candidate pairs");
    uint32_t number = ((uint32_t)(viewer->pair + read_step(value)) + count) % count + 1;
    if (!read_step(value) && !read_index(value, &number, error)) return false;
    if (number < 1 || number > count)
        return tpc_fail(error, TPC_BAD_INPUT, "there is no pair %u, only 1 to %u", number, count);
    viewer->pair = (int)number - 1;
    viewer->view.panel = PANEL_MERGES;
    viewer->focus_stale = viewer->follow_pair = true;
    catch_up(viewer);
    viewer->at_pair = true;
    if (shows_one_sector(viewer->view.projection))
        turn_to_sector(viewer, focus_sector_of_pair(&viewer->scene.source, viewer_pair(viewer, viewer->pair),
                                                    viewer->view.sector));
    focus_aim_at_pair(&viewer->view, &viewer->scene.source, viewer_pair(viewer, viewer->pair));
    return true;
}

/* A view of one sector opens on the selection. */
static bool set_projection(Viewer *viewer, const char *value, TpcError *error) {
    if (!view_set(&viewer->view, "view", value, error)) return false;
    if (!shows_one_sector(viewer->view.projection) || diagnosis_empty(&viewer->diagnosis)) return true;
    return viewer->at_pair ? stress_pair(viewer, string_format("%d", viewer->pair + 1).text, error)
                           : go_to_selection(viewer, "", error);
}

static bool set_scale(Viewer *viewer, const char *value, TpcError *error) {
    double scale = 0;
    if (!read_number(value, 0.5, 6, &scale, error)) return false;
    viewer->chosen_scale = (float)scale;
    return true;
}

/* Opens a panel, or goes back from it to the track panel. */
static bool toggle_panel(Viewer *viewer, const char *value, TpcError *error) {
    const int before = viewer->view.panel;
    if (!view_set(&viewer->view, "panel", value, error)) return false;
    if (viewer->view.panel == before) viewer->view.panel = PANEL_TRACK;
    return true;
}

/* Closes whatever is on top. */
static void go_back(Viewer *viewer) {
    if (viewer->view.help) {
        viewer->view.help = false;
    } else if (viewer->cluster != TPC_NONE) {
        viewer->cluster = TPC_NONE;
    } else if (viewer->view.panel == PANEL_SETTINGS) {
        viewer->view.panel = PANEL_TRACK;
    } else {
        viewer_take_diagnosis(viewer, no_diagnosis());
        viewer->view.panel = PANEL_TRACK;
    }
}

static void reset_view(Viewer *viewer) {
    View *view = &viewer->view;
    const int colouring = view->filter.colouring;
    view->filter = view_initial().filter;
    view->filter.colouring = colouring;
    if (!shows_one_sector(view->projection)) view->sector = ALL_SECTORS;
    view_reset_camera(view);
}

/* Those that cannot fail. False if the name is none of them. */
static bool plain_command(Viewer *viewer, const char *name, const char *value) {
    if (!strcmp(name, "back")) return go_back(viewer), true;
    if (!strcmp(name, "reset")) return reset_view(viewer), true;
    if (!strcmp(name, "screenshot")) return viewer->wants_screenshot = true;
    if (!strcmp(name, "quit")) return viewer->wants_to_quit = true;
    if (strcmp(name, "prompt") != 0) return false;
    snprintf(viewer->prompt, sizeof viewer->prompt, "%s", value);
    return viewer->prompting = true;
}

static const struct {
    const char *name;
    bool (*run)(Viewer *viewer, const char *value, TpcError *error);
} COMMANDS[] = {
    {"event", go_to_event},
    {"time", set_time},
    {"collision", set_collision},
    {"select", set_selection},
    {"step", step_on},
    {"inspect", inspect},
    {"go", go_to_selection},
    {"only", set_only},
    {"pair", stress_pair},
    {"set", viewer_change_setting},
    {"undo", viewer_undo},
    {"against", viewer_compare_with_run},
    {"scale", set_scale},
    {"toggle", toggle_panel},
    {"view", set_projection},
    {"cluster", viewer_choose_cluster},
};

bool viewer_command(Viewer *viewer, const char *name, const char *value, TpcError *error) {
    if (!strcmp(name, "track") || !strcmp(name, "particle"))
        return set_selection(viewer, string_format("%s:%s", name, value).text, error);
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++)
        if (!strcmp(COMMANDS[i].name, name)) return COMMANDS[i].run(viewer, value, error);
    return plain_command(viewer, name, value) || view_set(&viewer->view, name, value, error);
}

void viewer_run(Viewer *viewer, const char *line) {
    if (viewer->failure.status) return;
    String copy = string_format("%s", line);
    const int panel = viewer->view.panel;
    TpcError error;
    bool ok = true;
    viewer_say(viewer, (String){""}, false);
    for (char *rest = copy.text, *name = NULL; ok && (name = strsep(&rest, ";"));) {
        name += strspn(name, " ");
        for (size_t length = strlen(name); length && name[length - 1] == ' ';) name[--length] = 0;
        char *value = name + strcspn(name, " ");
        if (*value) *value++ = 0;
        ok = !*name || viewer_command(viewer, name, value + strspn(value, " "), &error);
    }
    if (!ok) viewer_say(viewer, string_format("%s", error.message), true);
    if (viewer->view.panel != panel) viewer->details.scroll = 0;
    viewer_refresh(viewer, &error);
}
