#include "display/ui/labels.h"

#include <math.h>

static bool place_on_stage(const Viewer *viewer, int sector, float point[3], float pixel[2]) {
    view_place(&viewer->view, sector, point);
    return camera_project(&viewer->view.camera, &viewer->frame, point, pixel) &&
           box_contains(viewer->frame.stage, pixel[0], pixel[1]);
}

/* Along the beam the two sides coincide, so they share a label. In perspective only the nearer side has any. */
void label_sectors(const Column *column) {
    const Viewer *viewer = column->viewer;
    const View *view = &viewer->view;
    const bool both_sides = view->sector == ALL_SECTORS && view->projection == VIEW_XY;
    const float facing = cosf(view->camera.yaw * (float)M_PI / 180);
    const Pen pen = aligned(muted_pen(column), ALIGN_CENTRE);
    const float length = viewer->index.detector->drift_length, clearance = both_sides ? 22 : 12;
    const float radius = 251 + clearance / camera_pixels_per_cm(&view->camera, &viewer->frame);
    for (int sector = 0; sector < (both_sides ? TPC_SECTORS / 2 : TPC_SECTORS); sector++) {
        const float alpha = tpc_sector_alpha(sector);
        float point[3] = {radius * cosf(alpha), radius * sinf(alpha), side_of(sector) * length}, pixel[2];
        if (view->projection == VIEW_RZ) point[2] /= 2;
        if (view->projection == VIEW_3D && view->sector == ALL_SECTORS && side_of(sector) * facing < 0) continue;
        if (!place_on_stage(viewer, sector, point, pixel)) continue;
        if (view->projection == VIEW_RZ && sector % 9 == 0 && view_sectors(view) >> sector & 0x1ff)
            canvas_text(column->canvas, pixel[0], pixel[1], pen, "side %c, sectors %d–%d",
                        side_of(sector) > 0 ? 'A' : 'C', sector, sector + 8);
        else if (view->projection != VIEW_RZ && view_sectors(view) >> sector & 1)
            canvas_text(column->canvas, pixel[0], pixel[1], pen, "%s",
                        both_sides ? string_format("%d/%d", sector, sector + 18).text
                                   : string_format("%d", sector).text);
    }
}

/* Which parts of the stage are taken. */
enum { CELLS = 160 };
typedef struct {
    const Viewer *viewer;
    double time;
    bool taken[CELLS][CELLS];
} Ground;

static int cell_of(float at, float start, float length) {
    return (int)fminf(CELLS - 1, fmaxf(0, (at - start) / length * CELLS));
}

/* Counts the cells under a box that were taken, and with `take` takes them all. */
static int cover(Ground *ground, Box box, bool take) {
    const Box stage = ground->viewer->frame.stage;
    int taken = 0;
    for (int y = cell_of(box.y, stage.y, stage.height); y <= cell_of(box.y + box.height, stage.y, stage.height); y++)
        for (int x = cell_of(box.x, stage.x, stage.width); x <= cell_of(box.x + box.width, stage.x, stage.width); x++) {
            taken += ground->taken[y][x];
            ground->taken[y][x] |= take;
        }
    return taken;
}

static bool pixel_of(const Ground *ground, Vertex vertex, float pixel[2]) {
    float point[3];
    vertex_position(ground->viewer->index.detector, &vertex, ground->time, point);
    return place_on_stage(ground->viewer, vertex.sector, point, pixel);
}

static void take_clusters(Ground *ground, Numbers clusters) {
    static const float ROOM = 6;
    for (uint32_t i = 0; i < clusters.count; i++) {
        float pixel[2];
        if (pixel_of(ground, cluster_vertex(&ground->viewer->scene.source, clusters.items[i]), pixel))
            cover(ground, (Box){pixel[0] - ROOM, pixel[1] - ROOM, 2 * ROOM, 2 * ROOM}, true);
    }
}

static void take_selection(Ground *ground) {
    const Viewer *viewer = ground->viewer;
    const HistoryIndex *index = &viewer->index;
    const Diagnosis *diagnosis = &viewer->diagnosis;
    take_clusters(ground, diagnosis_clusters(index, diagnosis));
    for (uint32_t i = 0; i < diagnosis->tracks.count; i++)
        take_clusters(ground, hits_of(index->tracks, diagnosis->tracks.items[i]));
    for (int end = 0; viewer->view.panel == PANEL_MERGES && diagnosis->pairs.count && end < 2; end++)
        take_clusters(ground, pair_hits(index, viewer_pair(viewer, viewer->pair), end));
}

/* On wider and wider rings around the pixel. If no place is free, the one that covers least. */
static Box find_place(Ground *ground, const float pixel[2], float width, float height) {
    enum { RINGS = 24, DIRECTIONS = 16, RING_STEP = 14 };
    const Box stage = ground->viewer->frame.stage;
    Box best = {pixel[0], pixel[1], width, height};
    int least = INT32_MAX;
    for (int ring = 1; ring <= RINGS && least > 0; ring++)
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const float angle = 2 * (float)M_PI * (float)direction / DIRECTIONS, radius = (float)(ring * RING_STEP);
            const Box box = {pixel[0] + radius * cosf(angle) - width / 2, pixel[1] + radius * sinf(angle) - height / 2,
                             width, height};
            if (!box_contains(stage, box.x, box.y) || !box_contains(stage, box.x + width, box.y + height)) continue;
            const int covered = cover(ground, box, false);
            if (covered >= least) continue;
            least = covered;
            best = box;
        }
    cover(ground, best, true);
    return best;
}

static void paint_leader(Canvas *canvas, const float from[2], Box to, Colour colour) {
    const float right = to.x + to.width / 2 - from[0], down = to.y + to.height / 2 - from[1];
    const int dots = (int)(hypotf(right, down) / 4);
    for (int dot = 1; dot < dots; dot++) {
        const float share = (float)dot / (float)dots;
        canvas_mark(canvas, from[0] + share * right, from[1] + share * down, 1.5F, MARK_DOT, colour);
    }
}

/* All leaders lie under all labels. */
void label_focus(const Column *column) {
    const Viewer *viewer = column->viewer;
    const Focus *focus = &viewer->focus;
    if (!focus->label_count) return;
    Ground ground = {viewer, shot_focus_time(&viewer->scene, &viewer->view, &viewer->diagnosis), {{false}}};
    take_selection(&ground);
    Box boxes[MAX_LABELS] = {{0}};
    for (int i = 0; i < focus->label_count; i++) {
        float pixel[2];
        if (!pixel_of(&ground, focus->labels[i].at, pixel)) continue;
        const String text = string_format("%u", focus->labels[i].number);
        boxes[i] = find_place(&ground, pixel, canvas_text_width(column->canvas, FONT_BOLD, text.text) + 12, 18);
        paint_leader(column->canvas, pixel, boxes[i], column->theme->ink[focus->labels[i].ink]);
    }
    for (int i = 0; i < focus->label_count; i++) {
        const Colour colour = column->theme->ink[focus->labels[i].ink];
        if (boxes[i].width == 0) continue;
        canvas_box(column->canvas, boxes[i], 5, colour);
        canvas_text(column->canvas, boxes[i].x + 6, boxes[i].y + 9, (Pen){FONT_BOLD, colour_on(colour), ALIGN_LEFT},
                    "%u", focus->labels[i].number);
    }
}
