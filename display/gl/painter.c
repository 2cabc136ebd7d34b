/* One frame: the panels, the choice of thinning, the drawing. */
#include "display/gl/painter.h"

#include <stdlib.h>
#include <string.h>

#include "display/ui/view_line.h"
#include "tpctrack_host.h"

static const double FRAME_SECONDS = 1.0 / 70; /* a little under a frame at 60 Hz */
enum { LEAST_VERTICES = 30000 };              /* fewer would show too little */

static void compose(Shot *shot, Viewer *viewer, int thinning) {
    shot_compose(shot, viewer_geometry(viewer), &viewer->view, &viewer->diagnosis, &viewer->frame, viewer->canvas.scale,
                 thinning);
}

/* More detail than in the last frame must fit with room to spare, or the picture would flicker between two levels. */
static int affordable_thinning(const Painter *painter, size_t vertices) {
    const double affordable = painter->vertices_per_second * FRAME_SECONDS;
    int thinning = 0;
    while (thinning < DETAIL_LEVELS - 1 && vertices >> (thinning + 1) >= LEAST_VERTICES &&
           (double)(vertices >> thinning) > affordable * (thinning < painter->thinning ? 0.75 : 1))
        thinning++;
    return thinning;
}

bool painter_draw(Painter *painter, Viewer *viewer, bool hurry, TpcError *error) {
    const Geometry geometry = viewer_geometry(viewer);
    const bool automatic = viewer->view.thinning == AUTO_THINNING;
    const int chosen = automatic ? 0 : viewer->view.thinning - 1;
    if (!viewer_paint(viewer, painter->width, painter->height, painter->scale, error)) return false;
    Shot shot;
    compose(&shot, viewer, chosen);
    const bool changed = renderer_upload(&painter->renderer, geometry) || !shots_equal(&shot, &painter->wanted);
    memcpy(&painter->wanted, &shot, sizeof shot);
    if (!hurry || !automatic)
        painter->thinning = chosen;
    else if (changed)
        painter->thinning = affordable_thinning(painter, shot_vertices(&shot, geometry));
    painter->coarse = painter->thinning > chosen;
    if (painter->coarse) compose(&shot, viewer, painter->thinning);

    const bool fresh = !shots_equal(&shot, &painter->renderer.shown);
    const double start = tpc_clock_ms();
    if (!renderer_draw(&painter->renderer, &shot, geometry, &viewer->canvas, error)) return false;
    painter->vertices = shot_vertices(&shot, geometry);
    if (fresh) painter->vertices_per_second = (double)painter->vertices * 1e3 / (tpc_clock_ms() - start);
    return true;
}

/* In the file it stands on a line of its own, for grep. */
bool painter_save(const Painter *painter, const Viewer *viewer, const char *path, TpcError *error) {
    char *comment = NULL;
    size_t length;
    FILE *text = open_memstream(&comment, &length);
    if (text) {
        fputs("This brings the view back:\n", text);
        view_line_print(text, viewer, painter->width, painter->height);
    }
    const bool ok = text && fclose(text) == 0 ? renderer_save(&painter->renderer, comment, path, error)
                                              : tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to save %s", path);
    if (ok) fprintf(stderr, "Saved %s. %s", path, comment);
    free(comment);
    return ok;
}
