/* The flat view: one sector as it was read out, in pad against row above and in time against row below. */
#ifndef DISPLAY_FLAT_H
#define DISPLAY_FLAT_H

#include "display/ui/widgets.h"

/* Pads count from the middle of their row, since rows differ in length. */
typedef struct {
    float at[FLAT_AXES];
} FlatPoint;

/* Both plots show the clusters within all three ranges. */
typedef struct {
    float low[FLAT_AXES], high[FLAT_AXES];
} FlatWindow;

static inline uint32_t flat_first_cluster(const Viewer *viewer, int row) {
    return viewer->event.tpc.plane_start[viewer->view.sector * TPC_ROWS + row];
}

/* ---- flat_window.c ---- */

FlatPoint flat_of_cluster(const HistoryIndex *index, uint32_t cluster);
/* A global point in the rows and pads of `sector`, at the time at which it arrives in the sector `drifts_in`. */
FlatPoint flat_of_position(const TpcDetector *detector, int sector, int drifts_in, float time0, const float global[3]);
/* Around the pair that was zoomed to, or else the selection, or else the time window, or as much of it as is not
 * crowded. */
FlatWindow flat_window(const Viewer *viewer);
bool flat_contains(const FlatWindow *window, FlatPoint point);
/* Whether it lies in the window and passes the filters. */
bool flat_shows(const Viewer *viewer, const FlatWindow *window, uint32_t cluster);
/* `axis` is FLAT_PAD or FLAT_TIME. */
Box flat_plot(const Viewer *viewer, int axis);
float flat_x(const FlatWindow *window, Box plot, float row);
float flat_y(const FlatWindow *window, Box plot, int axis, float value);
void flat_pan(Viewer *viewer, float right, float down);
uint32_t flat_cluster_at_pointer(const Viewer *viewer); /* or TPC_NONE */

/* ---- flat_plots.c ---- */

void paint_flat(Viewer *viewer);

#endif
