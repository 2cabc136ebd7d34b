/* The event display: a window, or a picture drawn without one. */
#ifndef DISPLAY_DISPLAY_H
#define DISPLAY_DISPLAY_H

#include "io/dataset.h"

/* What to show: X(field, name, value, help). Each is an option of `run` and a command at the viewer's prompt.
 * Options take effect in this order. */
#define VIEW_COMMANDS(X)                                                                                               \
    X(layers, "layers", "LIST", "the layers, such as clusters,tracks; +truth adds one and -sectors removes one")       \
    X(cluster_colour, "cluster-colour", "class|flags|charge|collision|fate|track",                                     \
      "what the colour of a cluster says")                                                                             \
    X(track_colour, "track-colour", "pt|charge|collision|truth", "what the colour of a track says")                    \
    X(theme, "theme", "dark|light", "the colours")                                                                     \
    X(view, "view", "3d|xy|rz|sector|flat", "the projection; flat is pad and time against row")                        \
    X(sector, "sector", "N|all", "show one sector")                                                                    \
    X(neighbours, "neighbours", "off|on", "with the sector, its two neighbours")                                       \
    X(apart, "apart", "off|on", "pull the sectors apart")                                                              \
    X(angle, "angle", "YAW:PITCH", "turn the camera, in degrees")                                                      \
    X(time, "time", "T", "put the time window at this collision time, in time bins")                                   \
    X(collision, "collision", "N|off", "show one collision, each track at its own z")                                  \
    X(pt, "pt", "MIN:MAX", "filter by pT in GeV/c; either end may be left out")                                        \
    X(only, "only", "WHAT", "filter: all, fake, clone, lost, split, mismerged, track:N or particle:N")                 \
    X(against, "against", "FOLDER", "compare with an earlier run of the same data, written with --tracks")             \
    X(select, "select", "WHAT",                                                                                        \
      "track:N, particle:N, or the next of split, mismerged, lost, suspects, changed, worse, better")                  \
    X(panel, "panel", "track|merges|settings", "the right-hand panel; merges is the merge view")                       \
    X(pair, "pair", "N", "in the merge view, zoom to the N-th candidate pair")                                         \
    X(slab, "slab", "off|on", "with a selection, show only the sectors and times around it")                           \
    X(cluster, "cluster", "N|none", "show the values, owners, labels and ADC samples of a cluster")                    \
    X(zoom, "zoom", "F", "magnify")                                                                                    \
    X(thin, "thin", "auto|1|2|4|8|16|32|64|128", "draw one track in so many; auto thins only while moving")            \
    X(panels, "panels", "off|on", "all panels and labels")                                                             \
    X(keys, "keys", "off|on", "the help overlay")                                                                      \
    X(scale, "scale", "F", "pixels per point of text and lines; by default it follows the screen")

/* All zero: no display. */
typedef struct {
    bool window;
    const char *screenshot, *phoenix;
    const char *then; /* commands, for after the options */
    int timed_frames; /* draw so many without a window, and print the frame rate */
    const char *size;
    uint64_t scene_memory;
#define DECLARE_FIELD(field, ...) const char *field;
    VIEW_COMMANDS(DECLARE_FIELD)
#undef DECLARE_FIELD
} DisplayOptions;

/* The display reads and tracks events itself, and changes the settings when the user does. */
typedef struct {
    const DataSet *data;
    TpcSettings *settings;
    TpcTracker *tracker;
    int event;         /* the first to show */
    const char *given; /* that event's track file, or a folder of them, to show instead of tracking; may be NULL */
    String command;    /* the start of a command line that opens these data, without the event and the settings */
} DisplayInput;

static inline bool display_draws_offscreen(const DisplayOptions *options) {
    return options->screenshot || options->timed_frames;
}

static inline bool display_wanted(const DisplayOptions *options) {
    return options->window || options->phoenix || display_draws_offscreen(options);
}

/* Finds what can be found before any tracking: a bad option, no screen, a build without the display. */
bool display_check(const DisplayOptions *options, TpcError *error);
/* Returns when the picture is written or the window closed. */
bool display_run(const DisplayInput *input, const DisplayOptions *options, TpcError *error);

#endif
