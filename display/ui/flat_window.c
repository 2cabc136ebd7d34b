/* What the flat view shows of a sector, and where on the screen. */
#include "display/ui/flat.h"

#include <math.h>

/* Around the selection, in rows, pads and time bins. */
static const float WINDOW_MARGIN[FLAT_AXES] = {5, 6, 8};
static const float WIDEST_ROW = 140, AXIS_ROOM = 52, CLICK_REACH = 8;

FlatPoint flat_of_cluster(const HistoryIndex *index, uint32_t cluster) {
    const TpcCluster *packed = &index->event->tpc.clusters[cluster];
    const int row = cluster_plane(index, cluster) % TPC_ROWS;
    return (FlatPoint){{(float)row, (float)(cluster_pad(packed) - 0.5 * (index->detector->rows[row].pads - 1)),
                        (float)cluster_time(packed)}};
}

/* As tpc_cluster_position, backward. Between two rows the row is a fraction, and the pads are the nearer one's. */
FlatPoint flat_of_position(const TpcDetector *detector, int sector, int drifts_in, float time0, const float global[3]) {
    const float cosine = cosf(tpc_sector_alpha(sector)), sine = sinf(tpc_sector_alpha(sector));
    const TpcRow *rows = detector->rows;
    const float x = global[0] * cosine + global[1] * sine, y = global[1] * cosine - global[0] * sine;
    int below = 0;
    while (below < TPC_ROWS - 2 && rows[below + 1].x < x) below++;
    const float row = (float)below + (x - rows[below].x) / (rows[below + 1].x - rows[below].x);
    const int nearest = below + (row > (float)below + 0.5F);
    float shift[3] = {0};
    if (detector->distortion)
        tpc_distortion_shift(detector->distortion, TPC_INVERSE, sector * TPC_ROWS + nearest, y, global[2], shift);
    const float drift = detector->drift_length - side_of(drifts_in) * (global[2] - shift[2]);
    return (FlatPoint){{row, side_of(sector) * (y - shift[1]) / rows[nearest].pad_width,
                        time0 + detector->time_offset + drift / detector->drift_velocity}};
}

static void include(FlatWindow *window, FlatPoint point) {
    for (int axis = 0; axis < FLAT_AXES; axis++) {
        window->low[axis] = fminf(window->low[axis], point.at[axis] - WINDOW_MARGIN[axis]);
        window->high[axis] = fmaxf(window->high[axis], point.at[axis] + WINDOW_MARGIN[axis]);
    }
}

static void include_clusters(FlatWindow *window, const Viewer *viewer, Numbers clusters) {
    for (uint32_t i = 0; i < clusters.count; i++)
        if (cluster_plane(&viewer->index, clusters.items[i]) / TPC_ROWS == viewer->view.sector)
            include(window, flat_of_cluster(&viewer->index, clusters.items[i]));
}

static void include_selection(FlatWindow *window, const Viewer *viewer) {
    const HistoryIndex *index = &viewer->index;
    const Diagnosis *diagnosis = &viewer->diagnosis;
    for (int end = 0; viewer->at_pair && viewer->view.panel == PANEL_MERGES && end < 2; end++) {
        const Extrapolation *path = &viewer->focus.extrapolations[end];
        for (int i = 0; i < path->count; i++)
            include(window, flat_of_position(index->detector, viewer->view.sector, path->sector, path->time0,
                                             path->points[i].position));
    }
    if (window->low[0] < window->high[0]) return;
    for (uint32_t i = 0; i < diagnosis->tracks.count; i++)
        include_clusters(window, viewer, hits_of(index->tracks, diagnosis->tracks.items[i]));
    include_clusters(window, viewer, particle_clusters(index, diagnosis->particle));
}

static bool passes_filters(const Viewer *viewer, uint32_t cluster) {
    const Scene *scene = &viewer->scene;
    const uint32_t owner = owner_of_cluster(&viewer->index, cluster);
    return scene->looks[owner < scene->owner_count ? owner : scene->owner_count].ink >= LOOK_VISIBLE;
}

/* A crowded time window is cut down to its end. That is the electrode, where a collision's tracks stay within few bins
 * from the first row to the last. */
static FlatWindow opening_window(const Viewer *viewer) {
    enum { SLICES = 128, LEGIBLE_CLUSTERS = 3500 };
    const float drift = (float)viewer->scene.timeline.drift, slice = drift / SLICES;
    const float end = (float)viewer->view.time + viewer->index.detector->time_offset + drift;
    uint32_t in_slice[SLICES] = {0};
    for (uint32_t cluster = flat_first_cluster(viewer, 0); cluster < flat_first_cluster(viewer, TPC_ROWS); cluster++) {
        const double before = (end - cluster_time(&viewer->event.tpc.clusters[cluster])) / slice;
        if (before >= 0 && before < SLICES) in_slice[(int)before] += passes_filters(viewer, cluster);
    }
    int slices = 1;
    for (uint32_t count = in_slice[0]; slices < SLICES && count + in_slice[slices] <= LEGIBLE_CLUSTERS;)
        count += in_slice[slices++];
    return (FlatWindow){{-1, -WIDEST_ROW / 2, end - slice * (float)slices}, {TPC_ROWS, WIDEST_ROW / 2, end}};
}

/* Zooming out stops at the size of the sector, and then adds only time. */
FlatWindow flat_window(const Viewer *viewer) {
    const float whole[FLAT_AXES] = {TPC_ROWS + 1, WIDEST_ROW, INFINITY};
    FlatWindow window = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    include_selection(&window, viewer);
    if (!(window.low[0] < window.high[0])) window = opening_window(viewer);
    for (int axis = 0; axis < FLAT_AXES; axis++) {
        const float middle = (window.low[axis] + window.high[axis]) / 2 + viewer->view.flat_shift[axis];
        const float length = window.high[axis] - window.low[axis];
        const float half = fminf(length / viewer->view.camera.zoom, fmaxf(length, whole[axis])) / 2;
        window.low[axis] = middle - half;
        window.high[axis] = middle + half;
    }
    return window;
}

bool flat_contains(const FlatWindow *window, FlatPoint point) {
    for (int axis = 0; axis < FLAT_AXES; axis++)
        if (!(point.at[axis] >= window->low[axis] && point.at[axis] <= window->high[axis])) return false;
    return true;
}

bool flat_shows(const Viewer *viewer, const FlatWindow *window, uint32_t cluster) {
    return flat_contains(window, flat_of_cluster(&viewer->index, cluster)) && passes_filters(viewer, cluster);
}

Box flat_plot(const Viewer *viewer, int axis) {
    const Box stage = viewer->frame.stage;
    const float top = 36, height = fmaxf(1, (stage.height - top - AXIS_ROOM - MARGIN) / 2);
    return (Box){stage.x + MARGIN + AXIS_ROOM, stage.y + top + (axis == FLAT_TIME ? height + MARGIN : 0),
                 fmaxf(1, stage.width - AXIS_ROOM - 2 * MARGIN), height};
}

static float share_of(const FlatWindow *window, int axis, float value) {
    return (value - window->low[axis]) / (window->high[axis] - window->low[axis]);
}

float flat_x(const FlatWindow *window, Box plot, float row) {
    return plot.x + plot.width * share_of(window, FLAT_ROW, row);
}

float flat_y(const FlatWindow *window, Box plot, int axis, float value) {
    return plot.y + plot.height * (1 - share_of(window, axis, value));
}

static int axis_at_pointer(const Viewer *viewer) {
    return viewer->pointer.y < flat_plot(viewer, FLAT_TIME).y ? FLAT_PAD : FLAT_TIME;
}

void flat_pan(Viewer *viewer, float right, float down) {
    const FlatWindow window = flat_window(viewer);
    const int axis = axis_at_pointer(viewer);
    const Box plot = flat_plot(viewer, axis);
    viewer->view.flat_shift[FLAT_ROW] -= right / plot.width * (window.high[FLAT_ROW] - window.low[FLAT_ROW]);
    viewer->view.flat_shift[axis] += down / plot.height * (window.high[axis] - window.low[axis]);
}

uint32_t flat_cluster_at_pointer(const Viewer *viewer) {
    const FlatWindow window = flat_window(viewer);
    const int axis = axis_at_pointer(viewer);
    const Box plot = flat_plot(viewer, axis);
    uint32_t nearest = TPC_NONE;
    float least = CLICK_REACH;
    for (uint32_t cluster = flat_first_cluster(viewer, 0); cluster < flat_first_cluster(viewer, TPC_ROWS); cluster++) {
        if (!flat_shows(viewer, &window, cluster)) continue;
        const FlatPoint point = flat_of_cluster(&viewer->index, cluster);
        const float distance = hypotf(flat_x(&window, plot, point.at[FLAT_ROW]) - viewer->pointer.x,
                                      flat_y(&window, plot, axis, point.at[axis]) - viewer->pointer.y);
        if (distance >= least) continue;
        least = distance;
        nearest = cluster;
    }
    return nearest;
}
