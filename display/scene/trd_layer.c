#include "display/scene/trd_layer.h"

#include <stdlib.h>

#include "qa/explain/phrases.h"

enum { CHAMBERS_PER_SECTOR = 30, SIDE_SECTORS = TPC_SECTORS / 2 };
static const double MICROSECONDS_PER_BIN = 0.19960628;

const Symbol TRD_SYMBOLS[TRD_SYMBOL_COUNT] = {
    {"on a track", INK_GREEN, MARK_SQUARE}, {"wrongly", INK_RED, MARK_CROSS}, {"unattached", INK_GREY, MARK_DOT}};

/* A tracklet is placed like a cluster at its z, so that it moves with its track when the assumed time changes. */
static Vertex tracklet_vertex(const Source *source, uint32_t trigger, uint32_t tracklet, uint32_t owner, int symbol) {
    const TpcTrdData *trd = &source->index->event->tpc.trd;
    const float *point = trd->points + 4 * (size_t)tracklet;
    const int sector = TPC_TRD_CHAMBER(trd->tracklets[tracklet]) / CHAMBERS_PER_SECTOR % SIDE_SECTORS;
    const double time = source->index->detector->continuous ? trd->trigger_time[trigger] / MICROSECONDS_PER_BIN : 0;
    return vertex_styled(sector_vertex(source, sector + (point[2] < 0 ? SIDE_SECTORS : 0), point, time), owner,
                         TRD_SYMBOLS[symbol].ink, TRD_SYMBOLS[symbol].mark);
}

static void draw_match(const Source *source, Drawing *drawing, uint32_t track, bool *attached) {
    const TpcTracks *tracks = source->index->tracks;
    uint64_t last = tracks->hit_offset[track + 1] - 1;
    while (last > tracks->hit_offset[track] && !(tracks->hit_state[last] & TPC_HIT_ON_TRACK)) last--;
    mesh_line_to(&drawing->lines,
                 vertex_styled(cluster_vertex(source, tracks->hit_cluster[last]), track, INK_GREEN, MARK_DOT));
    for (size_t layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        const uint32_t tracklet = tracks->trd_tracklet[TPC_TRD_LAYERS * (size_t)track + layer];
        if (tracklet == TPC_NONE) continue;
        attached[tracklet] = true;
        const int symbol = tracklet_is_wrong(source->index, track, tracklet) ? TRD_WRONG : TRD_ON_TRACK;
        const Vertex vertex = tracklet_vertex(source, tracks->trd_trigger[track], tracklet, track, symbol);
        mesh_add_point(&drawing->points, vertex, detail_level(track));
        mesh_line_to(&drawing->lines, vertex_styled(vertex, track, INK_GREEN, MARK_DOT));
    }
    mesh_end_line(&drawing->lines, detail_level(track));
}

/* Like a cluster without a track, each goes with its particle. */
static void draw_unattached(const Source *source, Mesh *points, uint32_t trigger, const bool *attached) {
    const HistoryIndex *index = source->index;
    const TpcTrdData *trd = &index->event->tpc.trd;
    const uint32_t *labels = index->has_truth ? index->event->truth.tracklet_labels : NULL;
    const uint32_t end =
        trigger + 1 < trd->trigger_count ? (uint32_t)trd->trigger_first[trigger + 1] : trd->tracklet_count;
    for (uint32_t tracklet = (uint32_t)trd->trigger_first[trigger]; tracklet < end; tracklet++) {
        if (attached[tracklet]) continue;
        const uint32_t owner = particle_owner(index, labels ? labels[tracklet] : TPC_NONE);
        mesh_add_point(points, tracklet_vertex(source, trigger, tracklet, owner, TRD_UNATTACHED),
                       detail_level(owner != TPC_NONE ? owner : tracklet));
    }
}

void build_trd(const Source *source, Drawing *drawing) {
    const TpcTrdData *trd = &source->index->event->tpc.trd;
    const TpcTracks *tracks = source->index->tracks;
    if (!trd->points) return;
    bool *attached = calloc((size_t)trd->tracklet_count + 1, sizeof *attached);
    drawing->points.failed |= !attached;
    if (!attached) return;
    for (uint32_t track = 0; tracks->trd_trigger && track < tracks->count; track++)
        if (tracks->trd_trigger[track] != TPC_NONE) draw_match(source, drawing, track, attached);
    for (uint32_t trigger = 0; trigger < trd->trigger_count; trigger++)
        if (trd->trigger_used[trigger]) draw_unattached(source, &drawing->points, trigger, attached);
    free(attached);
}
