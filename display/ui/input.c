/* Keys and the pointer. A key or a button is a command line, which could as well be typed at the prompt. */
#include <math.h>
#include <string.h>

#include "display/ui/flat.h"

static const float CLICK_TRAVEL = 4, SCROLL_STEP = 48, ZOOM_STEP = 1.25F;

const Binding BINDINGS[] = {
    {.help = "Look"},
    {.label = "drag", .help = "orbit; in a flat view, pan"},
    {.label = "right drag", .help = "pan; in a flat view, orbit"},
    {{'-', '+'}, {"zoom previous", "zoom next"}, "wheel - +", "zoom"},
    {{'='}, {"zoom next"}, NULL, NULL},
    {{'p', 'x'}, {"view 3d", "view xy"}, "p x", "perspective; along the beam"},
    {{'z', 'o'}, {"view rz", "view sector"}, "z o", "radius against z; one sector"},
    {{'j', 'v'}, {"view flat", "slab next"}, "j v", "flat view; slab around the selection"},
    {{KEY_DOWN, KEY_UP}, {"sector previous", "sector next"}, "↓ ↑", "step through the sectors"},
    {{'b', 'a'}, {"neighbours next", "sector all"}, "b a", "with neighbours; all sectors"},
    {{'e'}, {"apart next"}, "e", "pull the sectors apart"},
    {{'c', 'k'}, {"cluster-colour next", "track-colour next"}, "c k", "colour of clusters; of tracks"},
    {{'r'}, {"reset"}, "r", "reset the camera and filters"},
    {.help = "Time and filters"},
    {{KEY_LEFT, KEY_RIGHT}, {"time previous", "time next"}, "← →", "move the time window"},
    {{'[', ']'}, {"collision previous", "collision next"}, "[ ]", "one collision, tracks at their own z"},
    {{'w'}, {"collision off"}, "w", "back to the time window"},
    {{KEY_PAGE_UP, KEY_PAGE_DOWN}, {"event previous", "event next"}, "PgUp PgDn", "previous and next event"},
    {{'<', '>'}, {"pt previous", "pt next"}, "< >", "lower and raise the least pT"},
    {{'f'}, {"only next"}, "f", "only fake, clone, lost, split, mismerged"},
    {{'i'}, {"only selection"}, "i", "only the selection"},
    {{'l'}, {"thin next"}, "l", "thin out a large event"},
    {.help = "Ask"},
    {.label = "click", .help = "select a track, a particle or a cluster"},
    {{'n', 'N'}, {"step next", "step previous"}, "n N", "next split particle, suspect or change"},
    {{'S', 'C'},
     {"select suspects; panel merges", "select changed; panel track"},
     "S C W B",
     "suspects; changed, worse, better"},
    {{'W', 'B'}, {"select worse; panel track", "select better; panel track"}, NULL, NULL},
    {{'m'}, {"toggle merges"}, "m", "merge view"},
    {{',', '.'}, {"pair previous", "pair next"}, ", .", "step through its candidate pairs"},
    {{'g', KEY_ESCAPE}, {"go", "back"}, "g Esc", "go to the selection; drop it"},
    {{'u', 'U'}, {"toggle settings", "undo"}, "u U", "change a setting and track again; undo"},
    {{'/', KEY_ENTER}, {"prompt", "prompt"}, "/", "type a command"},
    {.help = "Window"},
    {{'d', KEY_TAB}, {"theme next", "panels next"}, "d Tab", "dark or light; hide the panels"},
    {{'s'}, {"screenshot"}, "s", "save a screenshot"},
    {{'h', '?'}, {"keys next", "keys next"}, "h", "this help"},
    {{'q'}, {"quit"}, "q", "quit"},
    {.help = NULL}};

static void type_key(Viewer *viewer, int key) {
    const size_t length = strlen(viewer->prompt);
    if (key == KEY_ENTER || key == KEY_ESCAPE) viewer->prompting = false;
    if (key == KEY_ENTER) viewer_run(viewer, viewer->prompt);
    if (key == KEY_BACKSPACE && length) viewer->prompt[length - 1] = 0;
    if (key >= ' ' && key <= '~' && length + 1 < sizeof viewer->prompt) {
        viewer->prompt[length] = (char)key;
        viewer->prompt[length + 1] = 0;
    }
}

static String command_of_key(int key) {
    for (int i = 0; i < LAYER_COUNT; i++)
        if (LAYERS[i].key == key) return string_format("layers ~%s", LAYERS[i].name);
    for (const Binding *binding = BINDINGS; !bindings_end(binding); binding++)
        for (int i = 0; i < 2; i++)
            if (binding->commands[i] && binding->keys[i] == key) return string_format("%s", binding->commands[i]);
    return (String){""};
}

void viewer_key(Viewer *viewer, int key) {
    if (viewer->prompting)
        type_key(viewer, key);
    else
        viewer_run(viewer, command_of_key(key).text);
}

static Pane *pane_at_pointer(Viewer *viewer) {
    if (box_contains(viewer->legend.box, viewer->pointer.x, viewer->pointer.y)) return &viewer->legend;
    return box_contains(viewer->details.box, viewer->pointer.x, viewer->pointer.y) ? &viewer->details : NULL;
}

void viewer_press(Viewer *viewer, bool primary) {
    Pointer *pointer = &viewer->pointer;
    pointer->drag = DRAG_NONE;
    pointer->travel = primary ? 0 : INFINITY;
    viewer->prompting = false;
    for (int i = viewer->button_count - 1; i >= 0; i--)
        if (box_contains(viewer->buttons[i].box, pointer->x, pointer->y)) {
            if (primary) viewer_run(viewer, viewer->buttons[i].command);
            return;
        }
    if (box_contains(viewer->timeline, pointer->x, pointer->y))
        pointer->drag = DRAG_TIME;
    else if (!pane_at_pointer(viewer))
        pointer->drag = primary == viewer->view.camera.perspective ? DRAG_ORBIT : DRAG_PAN;
    viewer_move(viewer, pointer->x, pointer->y);
}

void viewer_move(Viewer *viewer, float x, float y) {
    Pointer *pointer = &viewer->pointer;
    const float right = x - pointer->x, down = y - pointer->y;
    pointer->x = x, pointer->y = y;
    pointer->travel += hypotf(right, down);
    if (viewer->view.projection == VIEW_FLAT && (pointer->drag == DRAG_ORBIT || pointer->drag == DRAG_PAN)) {
        flat_pan(viewer, right, down);
        return;
    }
    if (pointer->drag == DRAG_ORBIT) camera_orbit(&viewer->view.camera, &viewer->frame, right, down);
    if (pointer->drag == DRAG_PAN) camera_pan(&viewer->view.camera, &viewer->frame, right, down);
    if (pointer->drag != DRAG_TIME) return;
    viewer->view.filter.collision = TPC_NONE;
    viewer_set_time(viewer, viewer_time_at(viewer, x));
    if (!scene_lags(&viewer->scene, &viewer->view)) viewer_run(viewer, ""); /* building waits for the release */
}

bool viewer_release(Viewer *viewer) {
    const Drag drag = viewer->pointer.drag;
    viewer->pointer.drag = DRAG_NONE;
    if (drag == DRAG_TIME) viewer_run(viewer, "");
    return (drag == DRAG_ORBIT || drag == DRAG_PAN) && viewer->pointer.travel <= CLICK_TRAVEL;
}

void viewer_pick(Viewer *viewer, uint32_t owner) {
    const uint32_t tracks = (uint32_t)viewer->index.tracks->count;
    const bool flat = viewer->view.projection == VIEW_FLAT;
    const uint32_t cluster = flat ? flat_cluster_at_pointer(viewer) : viewer_cluster_at_pointer(viewer);
    viewer_run(viewer, cluster == TPC_NONE
                           ? "cluster none"
                           : string_format("cluster %u", cluster_in_file(&viewer->index, cluster)).text);
    /* Looking at a cluster beside the selection must not drop that. */
    if (flat || (cluster != TPC_NONE && !diagnosis_empty(&viewer->diagnosis))) return;
    if (viewer->view.panel == PANEL_SETTINGS && owner != TPC_NONE) viewer->view.panel = PANEL_TRACK;
    if (owner == TPC_NONE)
        viewer_run(viewer, "select none");
    else
        viewer_run(viewer, string_format("inspect %s:%u", owner < tracks ? "track" : "particle",
                                         owner < tracks ? owner : owner - tracks)
                               .text);
}

void viewer_scroll(Viewer *viewer, float steps) {
    Pane *pane = pane_at_pointer(viewer);
    if (pane)
        pane->scroll -= steps * SCROLL_STEP;
    else
        camera_zoom(&viewer->view.camera, &viewer->frame, powf(ZOOM_STEP, steps), viewer->pointer.x, viewer->pointer.y);
}
