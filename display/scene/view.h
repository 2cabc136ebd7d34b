/* What the user has chosen to see. Options, keys, buttons and the prompt all change it through the same words. */
#ifndef DISPLAY_VIEW_H
#define DISPLAY_VIEW_H

#include "display/scene/camera.h"
#include "display/scene/layers.h"

/* Each enum is in the order of the words beside it. */
#define PROJECTION_NAMES "3d|xy|rz|sector|flat"
enum { VIEW_3D, VIEW_XY, VIEW_RZ, VIEW_SECTOR, VIEW_FLAT };
#define CLUSTER_COLOUR_NAMES "class|flags|charge|collision|fate|track" /* the Paints */
#define TRACK_COLOUR_NAMES "pt|charge|collision|truth"
enum { COLOUR_BY_PT, COLOUR_BY_CHARGE, COLOUR_BY_COLLISION, COLOUR_BY_TRUTH };
#define PANEL_NAMES "track|merges|settings"
enum { PANEL_TRACK, PANEL_MERGES, PANEL_SETTINGS };
#define THEME_NAMES "dark|light"
#define SWITCH_NAMES "off|on"
#define THINNING_NAMES "auto|1|2|4|8|16|32|64|128"

enum { FLAT_ROW, FLAT_PAD, FLAT_TIME, FLAT_AXES };
enum { ALL_SECTORS = -1, AUTO_THINNING = 0 };

/* Which owners show, and in what colours. */
typedef struct {
    float min_pt, max_pt;
    int fault;                           /* 0: any; else 1 + the bit number of a FAULT_ */
    uint32_t track, particle, collision; /* TPC_NONE: any */
    int colouring;
} Filter;

typedef struct {
    int projection;
    Camera camera;
    float flat_shift[FLAT_AXES]; /* how far the flat view has been panned */
    unsigned layers;             /* a bit for each */
    int cluster_colour, theme, panel;
    int sector;
    int neighbours, apart, panels, help, slab; /* switches */
    int thinning;                              /* AUTO_THINNING, or 1 + n to keep one owner in 2 to the n */
    double time;                               /* the collision time that places the window */
    Filter filter;
} View;

static inline bool shows_one_sector(int projection) { return projection >= VIEW_SECTOR; }

View view_initial(void);
/* Whether view_set knows this name. */
bool view_has(const char *name);
/* Changes nothing if it fails. Any list of choices also takes "next" and "previous". */
bool view_set(View *view, const char *name, const char *value, TpcError *error);
void view_reset_camera(View *view);

/* A bit for each sector that shows. */
uint64_t view_sectors(const View *view);
/* Moves a global point to where this view draws it, as the shader does. */
void view_place(const View *view, int sector, float point[3]);

/* How far sectors are pulled apart, in cm along the radius and along the beam. */
static const float APART_RADIALLY = 70, APART_ALONG_BEAM = 40;

/* Helpers for commands. A list of words reads "a|b|c". */
bool choose_word(const char *words, const char *value, int *choice, TpcError *error);
String word_of(const char *words, int choice);
bool read_number(const char *text, double min, double max, double *number, TpcError *error);
bool read_index(const char *text, uint32_t *index, TpcError *error);
/* 1 for "next", -1 for "previous", else 0. */
int read_step(const char *value);
/* The text after a prefix, or NULL. */
const char *after_prefix(const char *text, const char *prefix);

#endif
