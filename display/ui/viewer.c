/* Reading, tracking and selecting. */
#include "display/ui/viewer.h"

#include <math.h>
#include <stdlib.h>

#include "io/event_clusters.h"

void viewer_say(Viewer *viewer, String message, bool is_error) {
    viewer->message = message;
    viewer->message_is_error = is_error;
}

static void announce_work(Viewer *viewer, String message) {
    if (!viewer->redraw) return;
    const String earlier = viewer->message;
    const bool was_error = viewer->message_is_error;
    viewer_say(viewer, message, false);
    viewer->redraw(viewer->context);
    viewer_say(viewer, earlier, was_error);
}

static void forget_result(Viewer *viewer) {
    viewer_forget_lists(viewer);
    focus_free(&viewer->focus);
    scene_close(&viewer->scene);
    history_index_close(&viewer->index);
    given_tracks_free(viewer->given);
    viewer->given = NULL;
    viewer->view.filter.track = viewer->cluster = TPC_NONE;
}

static const TpcResult *take_given(Viewer *viewer, TpcError *error) {
    const DisplayInput *input = &viewer->input;
    Event *event = &viewer->event;
    if (event->tpc.input == TPC_INPUT_CLUSTERS ||
        event_find_clusters(event, input->tracker, &input->data->detector, input->settings, error))
        viewer->given = given_tracks_read(input->given, event, error);
    return viewer->given;
}

/* If tracking fails, the clusters stay on view without tracks, so that another setting can be tried. */
static bool track_event(Viewer *viewer, TpcError *error) {
    static const TpcResult NO_TRACKS;
    const DisplayInput *input = &viewer->input;
    const TpcResult *result = input->given
                                  ? take_given(viewer, error)
                                  : event_track(&viewer->event, input->tracker, &input->data->detector, input->settings,
                                                TPC_WANT_CLUSTER_OWNERS | TPC_WANT_HISTORY | TPC_WANT_CLUSTERS, error);
    if (scale_detector(&viewer->scaled, &input->data->detector, input->settings, &viewer->failure) &&
        history_index_open(&viewer->index, &viewer->scaled.detector, &viewer->event, result ? result : &NO_TRACKS,
                           &viewer->failure) &&
        scene_open(&viewer->scene, &viewer->index, &viewer->failure)) {
        Filter *filter = &viewer->view.filter;
        if (filter->collision >= viewer->scene.timeline.collision_count) filter->collision = TPC_NONE;
        return result != NULL;
    }
    *error = viewer->failure;
    return false;
}

void viewer_set_time(Viewer *viewer, double time) {
    const Timeline *timeline = &viewer->scene.timeline;
    const bool continuous = viewer->input.data->detector.continuous;
    viewer->view.time = continuous ? fmax(timeline->first - timeline->drift, fmin(timeline->last, time)) : 0;
}

bool viewer_load(Viewer *viewer, int event, TpcError *error) {
    const DataSet *data = viewer->input.data;
    if (!dataset_check_event(data, event, error)) return false;
    const char *given = viewer->input.given;
    if (given && !path_is_folder(given) && event != viewer->input.event)
        return tpc_fail(error, TPC_BAD_INPUT, "the given tracks are those of event %d", viewer->input.event);
    announce_work(viewer, string_format("Tracking event %d…", event));
    Event next;
    if (!dataset_read(data, event, READ_TRUTH | READ_TRD, NULL, &next, error)) return false;
    forget_result(viewer);
    event_free(&viewer->event);
    viewer->event = next;
    viewer->view.filter.particle = viewer->view.filter.collision = TPC_NONE;
    const bool tracked = track_event(viewer, error);
    viewer_set_time(viewer, timeline_highlight(&viewer->scene.timeline));
    return tracked &&
           (!*viewer->against.text || changes_since_run(&viewer->changes, viewer->against.text, &viewer->index, error));
}

typedef struct {
    int tracks, split, mismerged, lost;
} Tally;

static Tally tally_of(const HistoryIndex *index) {
    return (Tally){(int)index->tracks->count, (int)count_faulty(index, FAULT_SPLIT),
                   (int)count_faulty(index, FAULT_MISMERGED), (int)count_faulty(index, FAULT_LOST)};
}

static String change_phrase(const HistoryIndex *index, Tally before) {
    const Tally now = tally_of(index);
    const String tracks =
        string_format("%s tracks (%+d)", count_phrase((uint64_t)now.tracks).text, now.tracks - before.tracks);
    if (!index->has_truth) return tracks;
    return string_format("%s; particles: %d split (%+d), %d mismerged (%+d), %d lost (%+d)", tracks.text, now.split,
                         now.split - before.split, now.mismerged, now.mismerged - before.mismerged, now.lost,
                         now.lost - before.lost);
}

/* Tracks get new numbers, so a selected track is found again by the cluster in its middle. */
bool viewer_retrack(Viewer *viewer, TpcError *error) {
    announce_work(viewer, string_format("Tracking again…"));
    const Tally before = tally_of(&viewer->index);
    Subject subject = {TPC_NONE, viewer->diagnosis.subject.particle};
    uint32_t anchor = TPC_NONE;
    if (subject.particle == TPC_NONE && viewer->diagnosis.track != TPC_NONE) {
        const Numbers hits = hits_of(viewer->index.tracks, viewer->diagnosis.track);
        if (hits.count) anchor = hits.items[hits.count / 2];
    }
    RunOutcome earlier = {0};
    if (!*viewer->against.text && !outcome_keep(&earlier, &viewer->index, error)) return false;
    forget_result(viewer);
    if (!track_event(viewer, error)) {
        outcome_free(&earlier);
        return false;
    }
    if (*viewer->against.text ? !changes_since_run(&viewer->changes, viewer->against.text, &viewer->index, error)
                              : !changes_find(&viewer->changes, earlier, &viewer->index, error))
        return false;
    if (anchor != TPC_NONE) subject.track = cluster_owner(&viewer->index, anchor);
    const char *keys =
        viewer->index.has_truth ? "W steps through what is worse, B what is better" : "C steps through what changed";
    viewer_say(viewer, string_format("%s. %s; U undoes.", change_phrase(&viewer->index, before).text, keys), false);
    return viewer_select(viewer, subject, error);
}

bool viewer_select(Viewer *viewer, Subject subject, TpcError *error) {
    Diagnosis diagnosis;
    if (!diagnosis_with_change(&diagnosis, &viewer->index, &viewer->changes, subject, error)) return false;
    viewer_take_diagnosis(viewer, diagnosis);
    return true;
}

void viewer_take_diagnosis(Viewer *viewer, Diagnosis diagnosis) {
    viewer->tour.is_selected = false;
    diagnosis_free(&viewer->diagnosis);
    viewer->diagnosis = diagnosis;
    viewer->pair = 0;
    viewer->at_pair = false;
    viewer->details.scroll = 0;
    viewer->focus_stale = true;
}

static bool refresh_focus(Viewer *viewer, TpcError *error) {
    const bool merges = viewer->view.panel == PANEL_MERGES;
    if (!viewer->focus_stale && (merges == viewer->focus_merges || diagnosis_empty(&viewer->diagnosis))) return true;
    viewer->focus_stale = false;
    viewer->focus_merges = merges;
    if (!focus_build(&viewer->focus, &viewer->scene.source, viewer->input.settings, &viewer->diagnosis, merges,
                     viewer->pair))
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to draw the selection");
    viewer_draw_earlier_tracks(viewer);
    if (viewer->at_pair) focus_narrow_slab(&viewer->focus, viewer->index.detector);
    return true;
}

bool viewer_refresh(Viewer *viewer, TpcError *error) {
    if (!viewer->failure.status) {
        if (viewer->scene.covered && scene_lags(&viewer->scene, &viewer->view))
            announce_work(viewer, string_format("Building the scene…"));
        if (scene_follow(&viewer->scene, &viewer->view, viewer->scene_memory, &viewer->failure))
            refresh_focus(viewer, &viewer->failure);
    }
    if (viewer->failure.status) *error = viewer->failure;
    return !viewer->failure.status;
}

Viewer *viewer_create(const DisplayInput *input, uint64_t scene_memory, TpcError *error) {
    Viewer *viewer = calloc(1, sizeof *viewer);
    if (!viewer) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the viewer"), NULL;
    viewer->input = *input;
    viewer->scene_memory = scene_memory ? scene_memory : DEFAULT_SCENE_MEMORY;
    viewer->view = view_initial();
    viewer->pointer = (Pointer){.x = -1, .y = -1};
    if (viewer_load(viewer, input->event, error)) return viewer;
    viewer_destroy(viewer);
    return NULL;
}

void viewer_destroy(Viewer *viewer) {
    if (!viewer) return;
    forget_result(viewer);
    event_free(&viewer->event);
    scaled_detector_free(&viewer->scaled);
    canvas_free(&viewer->canvas);
    free(viewer);
}
