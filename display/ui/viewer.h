/* The viewer without its window: the event, the selection, and what commands, keys and the pointer do to them.
 * It makes no GL call. Lengths are in points. */
#ifndef DISPLAY_VIEWER_H
#define DISPLAY_VIEWER_H

#include "display/display.h"
#include "display/scene/shot.h"
#include "display/ui/canvas.h"
#include "qa/explain/listing.h"
#include "tpctrack_host.h"

enum { COMMAND_LENGTH = 96, MAX_BUTTONS = 256 };
#define DEFAULT_SCENE_MEMORY (2ULL << 30)

typedef struct {
    Box box;
    char command[COMMAND_LENGTH];
} Button;

/* A panel whose content may be taller than it is. */
typedef struct {
    Box box; /* empty if it is hidden */
    float scroll, content;
} Pane;

typedef enum { DRAG_NONE, DRAG_ORBIT, DRAG_PAN, DRAG_TIME } Drag;

typedef struct {
    float x, y;
    Drag drag;
    float travel; /* since the press: a short drag is a click */
} Pointer;

/* The list of suspects or changes that is being stepped through. */
typedef struct {
    Listing listing; /* closed whenever the tracks change */
    ListKind kind;
    uint32_t number;  /* of the last entry that was shown, from 1; 0 before the first */
    bool is_on;       /* "next" means this list */
    bool is_selected; /* that entry is still the selection */
} Tour;

enum { MOST_UNDOS = 64, SETTING_TEXT_SIZE = 64 };

typedef struct {
    int setting;
    char value[SETTING_TEXT_SIZE]; /* that it had before */
} Undo;

typedef struct {
    DisplayInput input;
    uint64_t scene_memory;
    Event event;
    TpcResult *given; /* the event's tracks, if they are from a file */
    ScaledDetector scaled;
    HistoryIndex index;
    Scene scene;
    View view;
    Diagnosis diagnosis;
    int pair;         /* the stressed one, by its position in the diagnosis */
    bool follow_pair; /* scroll it into view */
    bool at_pair;     /* the view has been zoomed to it */
    Focus focus;
    bool focus_stale, focus_merges;
    uint32_t cluster; /* the one whose card shows, or TPC_NONE */
    SamplePatch patch;
    bool settings_changed;
    Undo undos[MOST_UNDOS];
    int undo_count;
    Undo last_change; /* of a setting, be it by undoing */
    String against;   /* the folder of an earlier run; if it is empty, `changes` are those of the last setting */
    Changes changes;
    Tour tour;

    float chosen_scale; /* 0: that of the screen */
    Canvas canvas;
    Frame frame;
    Pane legend, details;
    Box timeline;
    Button buttons[MAX_BUTTONS];
    int button_count;
    Pointer pointer;
    bool prompting;
    char prompt[COMMAND_LENGTH];
    String message;
    bool message_is_error;

    /* For the window. It redraws before long work, so that the message shows. */
    void (*redraw)(void *context);
    void *context;
    bool wants_screenshot, wants_to_quit;
    TpcError failure; /* if its status is set, the viewer cannot go on */
} Viewer;

/* ---- viewer.c ---- */

/* Reads and tracks the first event. NULL on failure. */
Viewer *viewer_create(const DisplayInput *input, uint64_t scene_memory, TpcError *error);
void viewer_destroy(Viewer *viewer);

bool viewer_load(Viewer *viewer, int event, TpcError *error);
/* Tracks the event again with the present settings, and keeps the selection if it can be found again. */
bool viewer_retrack(Viewer *viewer, TpcError *error);
bool viewer_select(Viewer *viewer, Subject subject, TpcError *error);
void viewer_take_diagnosis(Viewer *viewer, Diagnosis diagnosis);
void viewer_set_time(Viewer *viewer, double time);
/* Brings scene and focus up to date with the view. A failure is also kept as the viewer's. */
bool viewer_refresh(Viewer *viewer, TpcError *error);
void viewer_say(Viewer *viewer, String message, bool is_error);

static inline Geometry viewer_geometry(Viewer *viewer) { return (Geometry){&viewer->scene, &viewer->focus}; }
static inline const TpcMergePair *viewer_pair(const Viewer *viewer, int position) {
    return &viewer->index.result->history.pairs[viewer->diagnosis.pairs.items[position]];
}

/* ---- commands.c ---- */

bool viewer_command(Viewer *viewer, const char *name, const char *value, TpcError *error);
/* Runs lines such as "select split; panel merges" and refreshes. An error becomes the message. */
void viewer_run(Viewer *viewer, const char *line);

/* ---- lists.c ---- */

/* Entries are numbered from 1. */
bool viewer_select_entry(Viewer *viewer, ListKind kind, uint32_t number, TpcError *error);
/* Selects the next or previous entry that the filters let pass. */
bool viewer_step_through(Viewer *viewer, ListKind kind, int step, TpcError *error);
/* "suspects:3", as `select` takes it; empty unless the selection is such an entry. */
String viewer_entry_name(const Viewer *viewer);
/* And the selection, which may point into them. */
void viewer_forget_lists(Viewer *viewer);
void viewer_draw_earlier_tracks(Viewer *viewer);
/* The earlier run and the settings that are not the defaults, to go on from the header's text. */
String viewer_settings_phrase(const Viewer *viewer);
/* The commands against, set and undo. */
bool viewer_compare_with_run(Viewer *viewer, const char *folder, TpcError *error);
bool viewer_change_setting(Viewer *viewer, const char *value, TpcError *error);
bool viewer_undo(Viewer *viewer, const char *value, TpcError *error);

/* ---- cluster_card.c ---- */

/* `value` is its number in the event's file, or "none". */
bool viewer_choose_cluster(Viewer *viewer, const char *value, TpcError *error);
/* Whether the filters and the time window let it pass, and for which collision time the scene places it. */
bool viewer_shows_cluster(const Viewer *viewer, uint32_t cluster, double *time);
/* Of the layer of clusters; TPC_NONE if none is near. */
uint32_t viewer_cluster_at_pointer(const Viewer *viewer);

/* ---- input.c ---- */

/* Keys without a character. */
enum {
    KEY_BACKSPACE = 8,
    KEY_TAB = 9,
    KEY_ENTER = 13,
    KEY_ESCAPE = 27,
    KEY_LEFT = 128,
    KEY_RIGHT,
    KEY_UP,
    KEY_DOWN,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN
};

typedef struct {
    int keys[2];
    const char *commands[2];
    const char *label, *help; /* without a label it is not in the help; without keys it is a heading or the mouse */
} Binding;

extern const Binding BINDINGS[];
static inline bool bindings_end(const Binding *binding) { return !binding->help && !binding->commands[0]; }

void viewer_key(Viewer *viewer, int key);
void viewer_press(Viewer *viewer, bool primary);
void viewer_move(Viewer *viewer, float x, float y);
/* True if it ends a click on the scene, which the window answers with viewer_pick. */
bool viewer_release(Viewer *viewer);
void viewer_pick(Viewer *viewer, uint32_t owner);
void viewer_scroll(Viewer *viewer, float steps);

/* ---- overlay.c ---- */

/* Lays the panels out on a surface of so many pixels, and fills the canvas and the buttons. */
bool viewer_paint(Viewer *viewer, int width, int height, float screen_scale, TpcError *error);
/* The collision time whose window is centred at this place on the timeline. */
double viewer_time_at(const Viewer *viewer, float x);
/* The state in a line, for the window's title. */
String viewer_title(const Viewer *viewer);

#endif
