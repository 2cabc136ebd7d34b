/* One cluster: choosing it, and the card with its values, owners, labels and ADC samples. */
#include <math.h>
#include <string.h>

#include "display/ui/widgets.h"

static const float CELL_HEIGHT = 15, CLICK_REACH = 5;

static bool has_samples(const Viewer *viewer) {
    return viewer->event.tpc.input == TPC_INPUT_PAGES || viewer->event.tpc.input == TPC_INPUT_DIGITS;
}

bool viewer_choose_cluster(Viewer *viewer, const char *value, TpcError *error) {
    const HistoryIndex *index = &viewer->index;
    uint32_t number = 0, cluster = 0;
    viewer->cluster = TPC_NONE;
    if (!strcmp(value, "none")) return true;
    if (!read_index(value, &number, error)) return false;
    while (cluster < event_clusters(&viewer->event) && cluster_in_file(index, cluster) != number) cluster++;
    if (cluster == event_clusters(&viewer->event))
        return tpc_fail(error, TPC_BAD_INPUT, "event %d has no cluster %u", viewer->event.index, number);
    const TpcCluster *packed = &viewer->event.tpc.clusters[cluster];
    viewer->patch = (SamplePatch){.plane = cluster_plane(index, cluster),
                                  .first_pad = (int)lround(cluster_pad(packed)) - PATCH_PADS / 2,
                                  .first_bin = (int)lround(cluster_time(packed)) - PATCH_BINS / 2};
    if (has_samples(viewer) &&
        !read_sample_patch(index->detector, viewer->input.settings, &viewer->event.tpc, &viewer->patch, error))
        return false;
    viewer->cluster = cluster;
    return true;
}

bool viewer_shows_cluster(const Viewer *viewer, uint32_t cluster, double *time) {
    const Scene *scene = &viewer->scene;
    const View *view = &viewer->view;
    const uint32_t owner = cluster_owner(&viewer->index, cluster),
                   entry = owner < scene->owner_count ? owner : scene->owner_count;
    const double arrival = cluster_time(&viewer->event.tpc.clusters[cluster]) - viewer->index.detector->time_offset;
    const Slab slab = focus_slab(&viewer->focus, view, &viewer->diagnosis);
    *time = view->filter.collision == TPC_NONE ? view->time : (double)scene->owner_ticks[entry] / TICKS_PER_BIN;
    return scene->looks[entry].ink >= LOOK_VISIBLE && arrival >= *time && arrival <= *time + scene->timeline.drift &&
           ticks_of(arrival) >= slab.first_tick && ticks_of(arrival) <= slab.last_tick &&
           (view_sectors(view) & slab.sectors) >> cluster_plane(&viewer->index, cluster) / TPC_ROWS & 1;
}

uint32_t viewer_cluster_at_pointer(const Viewer *viewer) {
    uint32_t nearest = TPC_NONE;
    float least = CLICK_REACH;
    const uint32_t count = viewer->view.layers >> LAYER_CLUSTERS & 1 ? event_clusters(&viewer->event) : 0;
    for (uint32_t cluster = 0; cluster < count; cluster++) {
        double time;
        if (!viewer_shows_cluster(viewer, cluster, &time)) continue;
        const Vertex vertex = cluster_vertex(&viewer->scene.source, cluster);
        float point[3], pixel[2];
        vertex_position(viewer->index.detector, &vertex, time, point);
        view_place(&viewer->view, vertex.sector, point);
        if (!camera_project(&viewer->view.camera, &viewer->frame, point, pixel)) continue;
        const float distance = hypotf(pixel[0] - viewer->pointer.x, pixel[1] - viewer->pointer.y);
        if (distance >= least) continue;
        least = distance;
        nearest = cluster;
    }
    return nearest;
}

static String cluster_flags_phrase(unsigned flags) {
    static const char *const NAMES[] = {"split in pad", "split in time", "edge", "single"};
    String list = {""};
    for (size_t bit = 0; bit < sizeof NAMES / sizeof *NAMES; bit++)
        if (flags >> bit & 1) list = string_format("%s%s%s", list.text, *list.text ? ", " : "", NAMES[bit]);
    return *list.text ? list : string_format("none");
}

/* From where it was measured to where it is drawn, in its sector's x, y and z. */
static String shift_phrase(const Source *source, uint32_t cluster) {
    const TpcCluster *packed = &source->index->event->tpc.clusters[cluster];
    const int plane = cluster_plane(source->index, cluster);
    const double time = cluster_collision_time(source, cluster);
    float from[3], to[3];
    tpc_cluster_position(&source->index->undistorted, plane, packed, time, from);
    tpc_cluster_position(source->index->detector, plane, packed, time, to);
    return string_format("%+.2f, %+.2f, %+.2f", to[0] - from[0], to[1] - from[1], to[2] - from[2]);
}

static void paint_values(Column *column, uint32_t cluster) {
    const Viewer *viewer = column->viewer;
    const TpcCluster *packed = &viewer->event.tpc.clusters[cluster];
    const int plane = viewer->patch.plane;
    fact(column, "sector, row", string_format("%d, %d", plane / TPC_ROWS, plane % TPC_ROWS).text, NULL);
    fact(column, "pad, width", string_format("%.2f, %.2f", cluster_pad(packed), cluster_width(packed->sigma_pad)).text,
         NULL);
    fact(column, "time, width",
         string_format("%.2f, %.2f", cluster_time(packed), cluster_width(packed->sigma_time)).text, NULL);
    fact(column, "qmax, qtot", string_format("%u, %u", packed->q_max, packed->q_total).text, NULL);
    fact(column, "flags", cluster_flags_phrase(cluster_flags(packed)).text, NULL);
    if (viewer->index.detector->distortion)
        fact(column, "shift, cm", shift_phrase(&viewer->scene.source, cluster).text, NULL);
    if (viewer->index.result->cluster_class)
        fact(column, "class", CLASS_SYMBOLS[viewer->index.result->cluster_class[cluster]].name, NULL);
}

static void paint_owners(Column *column) {
    const Viewer *viewer = column->viewer;
    const HistoryIndex *index = &viewer->index;
    const TpcTracks *tracks = index->tracks;
    const uint32_t cluster = viewer->cluster, owner = cluster_owner(index, cluster);
    bool owner_listed = false;
    for (uint32_t track = 0; track < tracks->count; track++) {
        const int place = numbers_find(hits_of(tracks, track), cluster);
        if (place < 0) continue;
        owner_listed |= track == owner;
        fact(column, string_format("track %u", track).text,
             FATE_NAMES[hit_fate(tracks->hit_state[tracks->hit_offset[track] + place])],
             string_format("inspect track:%u", track).text);
    }
    if (owner != TPC_NONE && !owner_listed)
        fact(column, string_format("track %u", owner).text, "claims it", string_format("inspect track:%u", owner).text);
    const Truth *truth = &viewer->event.truth;
    if (!index->has_truth) return;
    for (uint32_t i = truth->label_start[cluster]; i < truth->label_start[cluster + 1]; i++)
        if (truth->labels[i] == TPC_NONE)
            fact(column, "label", "noise", NULL);
        else
            fact(column, "label", string_format("particle %u", truth->labels[i]).text,
                 string_format("inspect particle:%u", truth->labels[i]).text);
}

/* Pads run to the right and time upward, as in the flat view. */
static void paint_samples(Column *column) {
    const SamplePatch *patch = &column->viewer->patch;
    const float left = column->x + 36, width = (column->width - 36) / PATCH_PADS;
    heading(column, "ADC samples, by pad and time bin");
    for (int bin = PATCH_BINS - 1; bin >= 0; bin--) {
        const float middle = column->y + CELL_HEIGHT / 2;
        canvas_text(column->canvas, left - 5, middle, aligned(muted_pen(column), ALIGN_RIGHT), "%d",
                    patch->first_bin + bin);
        for (int pad = 0; pad < PATCH_PADS; pad++) {
            const float charge = patch->charge[bin][pad], x = left + (float)pad * width;
            const float peak = column->viewer->event.tpc.clusters[column->viewer->cluster].q_max;
            const Colour colour =
                charge > 0 ? ramp_colour(column->theme, fminf(1, charge / fmaxf(peak, 1))) : column->theme->background;
            canvas_box(column->canvas, (Box){x, column->y, width - 1, CELL_HEIGHT - 1}, 0, colour);
            if (charge > 0)
                canvas_text(column->canvas, x + width / 2, middle, (Pen){FONT_SMALL, colour_on(colour), ALIGN_CENTRE},
                            "%.0f", charge);
        }
        column->y += CELL_HEIGHT;
    }
    for (int pad = 0; pad < PATCH_PADS; pad += 2)
        canvas_text(column->canvas, left + ((float)pad + 0.5F) * width, column->y + 8,
                    aligned(muted_pen(column), ALIGN_CENTRE), "%d", patch->first_pad + pad);
    column->y += LINE;
}

/* It takes the legend's place. */
void paint_cluster(Viewer *viewer) {
    Column column = column_open(viewer, &viewer->legend);
    button(&column, (Box){column.x + column.width - 20, column.y, 24, 20}, "cluster none");
    canvas_text(column.canvas, column.x, column.y + 10, (Pen){FONT_TITLE, column.theme->text, ALIGN_LEFT}, "Cluster %u",
                cluster_in_file(&viewer->index, viewer->cluster));
    canvas_text(column.canvas, column.x + column.width - 8, column.y + 10, aligned(plain_pen(&column), ALIGN_CENTRE),
                "×");
    column.y += 28;
    paint_values(&column, viewer->cluster);
    paint_owners(&column);
    if (has_samples(viewer)) paint_samples(&column);
    column_close(&column, &viewer->legend);
}
