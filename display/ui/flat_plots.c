/* Paints the flat view: axes, clusters, extrapolations and the selection. */
#include "display/ui/flat.h"

#include <math.h>

/* The canvas has room for so many clusters in each plot, beside the panels. */
enum { MOST_CLUSTERS = 9000 };

typedef struct {
    Column column;
    FlatWindow window;
    Box box;
    int axis;
} Plot;

/* 1, 2 or 5 times a power of ten, and at least 1, that leaves `room` points between ticks. */
static int tick_step(float range, float length, float room) {
    const float least = fmaxf(1, range * room / length), decade = powf(10, floorf(log10f(least)));
    return (int)fminf(1e6F, decade * (least <= decade       ? 1.0F
                                      : least <= 2 * decade ? 2.0F
                                      : least <= 5 * decade ? 5.0F
                                                            : 10.0F));
}

static void paint_axes(const Plot *plot) {
    const Column *column = &plot->column;
    const FlatWindow *window = &plot->window;
    const Box box = plot->box;
    const Pen pen = muted_pen(column);
    const Colour grid = colour_faded(column->theme->edge, 0.6F);
    canvas_box(column->canvas, box, 0, column->theme->panel);
    const int rows = tick_step(window->high[FLAT_ROW] - window->low[FLAT_ROW], box.width, 50);
    for (int row = 0; row < TPC_ROWS; row += rows) {
        const float x = flat_x(window, box, (float)row);
        if (x < box.x || x > box.x + box.width) continue;
        canvas_box(column->canvas, (Box){x, box.y, 1, box.height}, 0, grid);
        if (plot->axis == FLAT_TIME)
            canvas_text(column->canvas, x, box.y + box.height + 12, aligned(pen, ALIGN_CENTRE), "%d", row);
    }
    const float low = window->low[plot->axis], high = window->high[plot->axis];
    const int step = tick_step(high - low, box.height, 32);
    for (int value = (int)ceilf(low / (float)step) * step; (float)value <= high; value += step) {
        const float y = flat_y(window, box, plot->axis, (float)value);
        canvas_box(column->canvas, (Box){box.x, y, box.width, 1}, 0, grid);
        canvas_text(column->canvas, box.x - 7, y, aligned(pen, ALIGN_RIGHT), "%d", value);
    }
    if (plot->axis == FLAT_TIME)
        canvas_text(column->canvas, box.x + box.width, box.y + box.height + 30, aligned(plain_pen(column), ALIGN_RIGHT),
                    "pad row →");
}

static void paint_title(const Plot *plot) {
    const Column *column = &plot->column;
    const char *title = plot->axis == FLAT_PAD ? "↑ pad, from the middle of its row" : "↑ time bin";
    const float width = canvas_text_width(column->canvas, FONT_BODY, title) + 16;
    canvas_box(column->canvas, (Box){plot->box.x, plot->box.y, width, 24}, 0,
               colour_faded(column->theme->panel, 0.85F));
    canvas_text(column->canvas, plot->box.x + 8, plot->box.y + 12, plain_pen(column), "%s", title);
}

static void mark_point(const Plot *plot, FlatPoint point, float size, Mark mark, Colour colour) {
    if (flat_contains(&plot->window, point))
        canvas_mark(plot->column.canvas, flat_x(&plot->window, plot->box, point.at[FLAT_ROW]),
                    flat_y(&plot->window, plot->box, plot->axis, point.at[plot->axis]), size, mark, colour);
}

static void mark_clusters(const Plot *plot, Numbers clusters, float size, Mark mark, Ink ink) {
    const Viewer *viewer = plot->column.viewer;
    for (uint32_t i = 0; i < clusters.count; i++)
        if (cluster_plane(&viewer->index, clusters.items[i]) / TPC_ROWS == viewer->view.sector)
            mark_point(plot, flat_of_cluster(&viewer->index, clusters.items[i]), size, mark,
                       plot->column.theme->ink[ink]);
}

/* Those of other sectors are diamonds, where this one's rows would have them. */
static void mark_hits(const Plot *plot, Numbers hits, float size, Ink ink) {
    const Viewer *viewer = plot->column.viewer;
    const TpcDetector *detector = viewer->index.detector;
    mark_clusters(plot, hits, size, MARK_DOT, ink);
    for (uint32_t i = 0; i < hits.count; i++) {
        const Vertex vertex = cluster_vertex(&viewer->scene.source, hits.items[i]);
        if (vertex.sector == viewer->view.sector) continue;
        float position[3];
        vertex_position(detector, &vertex, viewer->view.time, position);
        mark_point(plot,
                   flat_of_position(detector, viewer->view.sector, vertex.sector, (float)viewer->view.time, position),
                   size + 2, MARK_DIAMOND, plot->column.theme->ink[ink]);
    }
}

static uint32_t count_clusters(const Viewer *viewer, const FlatWindow *window) {
    uint32_t count = 0;
    for (uint32_t cluster = flat_first_cluster(viewer, 0); cluster < flat_first_cluster(viewer, TPC_ROWS); cluster++)
        count += flat_shows(viewer, window, cluster);
    return count;
}

/* Thinning keeps or drops each track whole. Beside a selection the colours fade, since it uses the same. */
static void paint_clusters(const Plot *plot, int thinning, float size) {
    const Viewer *viewer = plot->column.viewer;
    const float opacity = diagnosis_empty(&viewer->diagnosis) ? 1 : 0.35F;
    for (uint32_t cluster = flat_first_cluster(viewer, 0); cluster < flat_first_cluster(viewer, TPC_ROWS); cluster++) {
        if (!flat_shows(viewer, &plot->window, cluster)) continue;
        const uint32_t track = cluster_owner(&viewer->index, cluster);
        if (detail_level(track != TPC_NONE ? track : cluster) < thinning) continue;
        const Colour *inks = plot->column.theme->ink;
        mark_point(plot, flat_of_cluster(&viewer->index, cluster), size, MARK_DOT,
                   track == TPC_NONE ? inks[INK_FAINT] : colour_faded(inks[cycle_ink(track)], opacity));
    }
}

static FlatPoint path_point(const Plot *plot, const Extrapolation *path, int i, float sigmas) {
    const Viewer *viewer = plot->column.viewer;
    float position[3];
    path_point_shifted(&path->points[i], plot->axis == FLAT_PAD ? sigmas : 0, plot->axis == FLAT_TIME ? sigmas : 0,
                       position);
    return flat_of_position(viewer->index.detector, viewer->view.sector, path->sector, path->time0, position);
}

/* The band is filled strip by strip along the rows, and has dotted edges, which also show where it turns. */
static void paint_extrapolation(const Plot *plot, const Extrapolation *path, Colour colour) {
    const FlatWindow *window = &plot->window;
    Canvas *canvas = plot->column.canvas;
    canvas_clip(canvas, plot->box.y, plot->box.y + plot->box.height);
    for (int i = 0; i < path->count; i++) {
        const FlatPoint middle = path_point(plot, path, i, 0),
                        next = path_point(plot, path, i + (i + 1 < path->count), 0);
        const FlatPoint low = path_point(plot, path, i, -BAND_SIGMAS), high = path_point(plot, path, i, BAND_SIGMAS);
        if (!flat_contains(window, middle)) continue;
        const float from = roundf(flat_x(window, plot->box, middle.at[FLAT_ROW]));
        const float to = roundf(flat_x(window, plot->box, next.at[FLAT_ROW]));
        const float a = flat_y(window, plot->box, plot->axis, low.at[plot->axis]);
        const float b = flat_y(window, plot->box, plot->axis, high.at[plot->axis]);
        if (from != to && flat_contains(window, next))
            canvas_box(canvas, (Box){fminf(from, to), fminf(a, b), fabsf(to - from), fabsf(b - a)}, 0,
                       colour_faded(colour, 0.2F));
        mark_point(plot, middle, 2, MARK_DOT, colour);
        if (i % 3) continue;
        mark_point(plot, low, 1.5F, MARK_DOT, colour);
        mark_point(plot, high, 1.5F, MARK_DOT, colour);
    }
    canvas_clip(canvas, -INFINITY, INFINITY);
}

static void paint_pair(const Plot *plot, float size) {
    const Viewer *viewer = plot->column.viewer;
    const Theme *theme = plot->column.theme;
    const TpcMergePair *pair = viewer_pair(viewer, viewer->pair);
    const Symbol *symbol = pair_symbol(&viewer->index, pair);
    for (int end = 0; end < 2; end++) {
        const Extrapolation *path = &viewer->focus.extrapolations[end];
        const Ink ink = focus_ink_of_sector_track(&viewer->diagnosis, path->sector_track);
        if (!path->count) continue;
        paint_extrapolation(plot, path, theme->ink[ink]);
        if (ink == INK_STRONG) mark_hits(plot, pair_hits(&viewer->index, pair, end), size, ink);
        const FlatPoint there = path_point(plot, path, path->plane_point, 0);
        if (end && flat_contains(&plot->window, there))
            canvas_box(plot->column.canvas,
                       (Box){flat_x(&plot->window, plot->box, there.at[FLAT_ROW]), plot->box.y, 1, plot->box.height}, 0,
                       theme->ink[symbol->ink]);
        mark_point(plot, there, 11, symbol->mark, theme->ink[symbol->ink]);
    }
}

static void paint_selection(const Plot *plot, float size) {
    const Viewer *viewer = plot->column.viewer;
    const HistoryIndex *index = &viewer->index;
    const Diagnosis *diagnosis = &viewer->diagnosis;
    const bool merges = viewer->view.panel == PANEL_MERGES;
    mark_clusters(plot, particle_clusters(index, diagnosis->particle), size + 4, MARK_RING, INK_GREY);
    if (merges && diagnosis->pairs.count) paint_pair(plot, size);
    for (uint32_t i = 0; merges && i < diagnosis->sector_tracks.count; i++)
        mark_hits(plot, hits_of(index->sector_tracks, diagnosis->sector_tracks.items[i]), size,
                  focus_sector_track_ink(i));
    for (uint32_t i = 0; !merges && i < diagnosis->tracks.count; i++)
        mark_hits(plot, hits_of(index->tracks, diagnosis->tracks.items[i]), size, focus_track_ink(i));
    uint32_t chosen = viewer->cluster;
    mark_clusters(plot, (Numbers){&chosen, chosen != TPC_NONE}, size + 11, MARK_RING, INK_STRONG);
}

void paint_flat(Viewer *viewer) {
    Plot plot = {.column = column_at(viewer, 0, 0, viewer->frame.width), .window = flat_window(viewer)};
    const uint32_t count = count_clusters(viewer, &plot.window);
    int thinning = 0;
    while (count >> thinning > MOST_CLUSTERS && thinning < DETAIL_LEVELS - 1) thinning++;
    const Box first = flat_plot(viewer, FLAT_PAD);
    const float size =
        fminf(6, fmaxf(3, 0.6F * first.width / (plot.window.high[FLAT_ROW] - plot.window.low[FLAT_ROW])));
    const bool has_pair = viewer->view.panel == PANEL_MERGES && viewer->diagnosis.pairs.count;
    canvas_text(plot.column.canvas, first.x, first.y - 15, plain_pen(&plot.column), "Sector %d  ·  %s clusters%s%s",
                viewer->view.sector, count_phrase(count).text,
                thinning ? string_format(", one track in %d drawn", 1 << thinning).text : "",
                has_pair ? string_format("  ·  bands are ±%g σ; the upright line is the common plane", BAND_SIGMAS).text
                         : "");
    for (plot.axis = FLAT_PAD; plot.axis <= FLAT_TIME; plot.axis++) {
        plot.box = flat_plot(viewer, plot.axis);
        paint_axes(&plot);
        paint_clusters(&plot, thinning, 0.7F * size);
        paint_selection(&plot, size);
        paint_title(&plot);
    }
}
