/* What each layer draws, and the table of layers. */
#include "display/scene/layers.h"

#include <math.h>
#include <stdlib.h>

#include "display/scene/trd_layer.h"

enum { NEVER_THINNED = DETAIL_LEVELS - 1 };
static const float HALF_SECTOR_SLOPE = 0.17632698F; /* tan 10° */

static void draw_edge(const Source *source, Mesh *lines, int sector, const float from[3], const float to[3], Ink ink) {
    mesh_line_to(lines, vertex_styled(sector_vertex(source, sector, from, 0), TPC_NONE, ink, MARK_DOT));
    mesh_line_to(lines, vertex_styled(sector_vertex(source, sector, to, 0), TPC_NONE, ink, MARK_DOT));
    mesh_end_line(lines, NEVER_THINNED);
}

static void draw_chord(const Source *source, Mesh *lines, int sector, float x, float y, float z, Ink ink) {
    draw_edge(source, lines, sector, (float[]){x, -y, z}, (float[]){x, y, z}, ink);
}

static void build_sectors(const Source *source, Drawing *drawing) {
    static const int CHAMBER_STARTS[] = {63, 97, 127};
    const TpcRow *rows = source->index->detector->rows;
    const float radii[2] = {rows[0].x - 1, rows[TPC_ROWS - 1].x + 1}, slope = HALF_SECTOR_SLOPE;
    Mesh *lines = &drawing->lines;
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        const float end = side_of(sector) * source->index->detector->drift_length;
        for (size_t i = 0; i < sizeof CHAMBER_STARTS / sizeof *CHAMBER_STARTS; i++) {
            const float x = (rows[CHAMBER_STARTS[i] - 1].x + rows[CHAMBER_STARTS[i]].x) / 2;
            draw_chord(source, lines, sector, x, x * slope, end, INK_FAINT);
        }
        for (int i = 0; i < 2; i++) {
            const float x = radii[i], sign = i ? 1 : -1;
            draw_chord(source, lines, sector, x, x * slope, 0, INK_FAINT);
            draw_chord(source, lines, sector, x, x * slope, end, INK_GREY);
            for (int left = -1; left <= 1; left += 2) {
                const float y = (float)left * x * slope;
                draw_edge(source, lines, sector, (float[]){x, y, 0}, (float[]){x, y, end}, INK_FAINT);
            }
            for (int at_end = 0; at_end < 2; at_end++)
                draw_edge(source, lines, sector, (float[]){radii[0], sign * radii[0] * slope, (float)at_end * end},
                          (float[]){radii[1], sign * radii[1] * slope, (float)at_end * end},
                          at_end ? INK_GREY : INK_FAINT);
        }
    }
}

static void build_rows(const Source *source, Drawing *drawing) {
    const TpcDetector *detector = source->index->detector;
    for (int plane = 0; plane < TPC_PLANES; plane++) {
        const int sector = plane / TPC_ROWS;
        const TpcRow *row = &detector->rows[plane % TPC_ROWS];
        draw_chord(source, &drawing->lines, sector, row->x, (float)row->pads * row->pad_width / 2,
                   side_of(sector) * detector->drift_length, plane % TPC_ROWS % 10 ? INK_FAINT : INK_GREY);
    }
}

uint32_t owner_of_cluster(const HistoryIndex *index, uint32_t cluster) {
    const uint32_t track = cluster_owner(index, cluster);
    return track != TPC_NONE ? track : particle_owner(index, cluster_particle(index, cluster));
}

static bool out_of_time(const Source *source, const Mesh *mesh, uint32_t cluster) {
    const int64_t ticks = source->index->event->tpc.clusters[cluster].time_flags & 0xffffff;
    const int64_t slack = 64 * (int64_t)TICKS_PER_BIN; /* for T0 and distortion */
    return ticks + slack < mesh->coverage.first_tick || ticks - slack > mesh->coverage.last_tick;
}

static void build_clusters(const Source *source, Drawing *drawing) {
    const HistoryIndex *index = source->index;
    const uint8_t *classes = index->result->cluster_class, *fates = index->result->cluster_fate;
    for (uint32_t cluster = 0; cluster < event_clusters(index->event); cluster++) {
        if (out_of_time(source, &drawing->points, cluster)) continue;
        const uint32_t owner = owner_of_cluster(index, cluster);
        const int level = detail_level(owner != TPC_NONE ? owner : cluster);
        if (level < drawing->points.coverage.thinning) continue;
        const TpcCluster *packed = &index->event->tpc.clusters[cluster];
        const Ink ink = CLASS_SYMBOLS[classes ? classes[cluster] : TPC_CLASS_UNATTACHED].ink;
        const uint32_t collision = owner == TPC_NONE ? TPC_NONE : source->timeline->collision_of[owner];
        Vertex vertex = vertex_styled(cluster_vertex(source, cluster), owner, ink, MARK_DOT);
        vertex.shade = ramp_shade(&CHARGE_RAMP, packed->q_total);
        vertex.inks = (uint8_t)(cluster_look(packed->time_flags >> 24, fates ? fates[cluster] : TPC_FATE_UNATTACHED) |
                                (collision == TPC_NONE ? INK_FAINT : cycle_ink(collision)) << 4);
        mesh_add_point(&drawing->points, vertex, level);
    }
}

/* Links are mutual, so they form segments, each of which is one line. */
static void build_links(const Source *source, Drawing *drawing) {
    const HistoryIndex *index = source->index;
    const uint32_t *link = index->result->history.link, count = link ? event_clusters(index->event) : 0;
    bool *continues = calloc((size_t)count + 1, sizeof *continues);
    drawing->lines.failed |= !continues;
    if (!continues) return;
    for (uint32_t cluster = 0; cluster < count; cluster++)
        if (link[cluster] != TPC_NONE) continues[link[cluster]] = true;
    for (uint32_t first = 0; first < count; first++) {
        if (continues[first] || link[first] == TPC_NONE) continue;
        uint32_t clusters[TPC_ROWS];
        Numbers segment = {clusters, 0};
        for (uint32_t at = first; at != TPC_NONE && segment.count < TPC_ROWS; at = link[at])
            clusters[segment.count++] = at;
        draw_polyline(source, &drawing->lines, segment,
                      (Style){owner_of_cluster(index, clusters[segment.count / 2]), INK_GREEN, MARK_DOT});
    }
    free(continues);
}

static void build_seeds(const Source *source, Drawing *drawing) {
    const TpcTracks *seeds = &source->index->result->history.seeds;
    for (uint32_t seed = 0; seed < seeds->count; seed++) {
        const Numbers hits = hits_of(seeds, seed);
        if (!hits.count) continue;
        draw_polyline(source, &drawing->lines, hits,
                      (Style){owner_of_cluster(source->index, hits.items[hits.count / 2]), INK_ORANGE, MARK_DOT});
    }
}

static const Symbol SECTOR_TRACK_SYMBOLS[] = {
    {"even sector", INK_SKY, MARK_DOT}, {"odd sector", INK_ORANGE, MARK_DOT}, {"removed", INK_PINK, MARK_DOT}};

static void build_sector_tracks(const Source *source, Drawing *drawing) {
    const HistoryIndex *index = source->index;
    for (uint32_t sector_track = 0; sector_track < index->sector_tracks->count; sector_track++) {
        const Numbers hits = hits_of(index->sector_tracks, sector_track);
        if (!hits.count || (out_of_time(source, &drawing->lines, hits.items[0]) &&
                            out_of_time(source, &drawing->lines, hits.items[hits.count - 1])))
            continue;
        const uint32_t track = final_track_of(index, sector_track);
        const int symbol = track == TPC_NONE ? 2 : cluster_plane(index, hits.items[hits.count / 2]) / TPC_ROWS % 2;
        const Style style = {track != TPC_NONE ? track
                                               : particle_owner(index, sector_track_particle(index, sector_track)),
                             SECTOR_TRACK_SYMBOLS[symbol].ink, MARK_DOT};
        draw_polyline(source, &drawing->lines, hits, style);
        for (int end = 0; end < 2; end++) {
            const Vertex vertex = cluster_vertex(source, hits.items[end ? hits.count - 1 : 0]);
            mesh_add_point(&drawing->points, vertex_styled(vertex, style.owner, style.ink, MARK_RING),
                           detail_level(style.owner != TPC_NONE ? style.owner : hits.items[0]));
        }
    }
}

static void build_tracks(const Source *source, Drawing *drawing) {
    for (uint32_t track = 0; track < source->index->tracks->count; track++)
        draw_track(source, &drawing->lines, source->index->tracks, track, (Style){.owner = track});
}

static void build_helices(const Source *source, Drawing *drawing) {
    for (uint32_t track = 0; track < source->index->tracks->count; track++)
        draw_helix(source, &drawing->lines, track, (Style){.owner = track});
}

static void build_rebuilt(const Source *source, Drawing *drawing) {
    for (uint32_t track = 0; track < source->index->tracks->count; track++)
        draw_fates(source, drawing, track, FATE_SYMBOLS[TPC_ORIGIN_KEPT].ink);
}

static const Symbol LEG_SYMBOLS[] = {{"first leg", INK_YELLOW, MARK_DOT},
                                     {"2nd, 4th, …", INK_PINK, MARK_DOT},
                                     {"3rd, 5th, …", INK_SKY, MARK_DOT},
                                     {"join", INK_GREY, MARK_DOT}};

static void draw_legs(const Source *source, Mesh *lines, uint32_t track) {
    const TpcTracks *tracks = source->index->tracks;
    const Numbers hits = hits_of(tracks, track);
    const uint8_t *states = tracks->hit_state + tracks->hit_offset[track];
    uint32_t join[2] = {TPC_NONE, TPC_NONE};
    int leg = 0, drawn_leg = 0;
    for (uint32_t i = 0; i < hits.count; i++) {
        leg += (states[i] & TPC_HIT_NEW_LEG) != 0;
        if (!(states[i] & TPC_HIT_ON_TRACK)) continue;
        join[0] = join[1], join[1] = hits.items[i];
        if (leg != drawn_leg && join[0] != TPC_NONE) {
            mesh_end_line(lines, detail_level(track));
            draw_polyline(source, lines, (Numbers){join, 2}, (Style){track, INK_GREY, MARK_DOT});
        }
        drawn_leg = leg;
        const Ink ink = LEG_SYMBOLS[leg ? 2 - leg % 2 : 0].ink;
        mesh_line_to(lines, vertex_styled(cluster_vertex(source, hits.items[i]), track, ink, MARK_DOT));
    }
    mesh_end_line(lines, detail_level(track));
}

static void build_legs(const Source *source, Drawing *drawing) {
    for (uint32_t track = 0; track < source->index->tracks->count; track++)
        if (source->index->tracks->flags[track] & TPC_TRACK_LOOPER) draw_legs(source, &drawing->lines, track);
}

static const Symbol TRUTH_SYMBOLS[] = {{"found", INK_GREY, MARK_DOT},
                                       {"split", INK_YELLOW, MARK_DOT},
                                       {"lost", INK_RED, MARK_DOT},
                                       {"not findable", INK_FAINT, MARK_DOT}};

static void build_truth(const Source *source, Drawing *drawing) {
    const HistoryIndex *index = source->index;
    for (uint32_t particle = 0; particle < index->particle_count; particle++) {
        const unsigned faults = index->particle_faults[particle];
        const bool found = index->match.particles[particle].good_tracks;
        const int symbol = faults & FAULT_LOST ? 2 : faults & FAULT_SPLIT ? 1 : found ? 0 : 3;
        draw_particle(source, &drawing->lines, particle,
                      (Style){particle_owner(index, particle), TRUTH_SYMBOLS[symbol].ink, MARK_DOT});
    }
}

static const Symbol SHIFT_SYMBOLS[] = {{"measured", INK_PINK, MARK_RING}, {"correction", INK_GREY, MARK_DOT}};

static void build_shifts(const Source *source, Drawing *drawing) {
    for (uint32_t track = 0; source->index->detector->distortion && track < source->index->tracks->count; track++)
        draw_shifts(source, drawing, track, SHIFT_SYMBOLS[0].ink, SHIFT_SYMBOLS[1].ink);
}

#define LEGEND(list) .symbols = (list), .symbol_count = sizeof(list) / sizeof *(list)
#define SWATCH(ink) .symbols = (const Symbol[]){{NULL, (ink), MARK_DOT}}, .symbol_count = 1

/* clang-format off */
const Layer LAYERS[LAYER_COUNT] = {
    [LAYER_SECTORS] = {"sectors", "Sector outlines", '1', build_sectors, SWATCH(INK_GREY),
                       .fixed = true, .beneath = true, .width = 1, .opacity = 0.4F},
    [LAYER_ROWS] = {"rows", "Pad rows", '2', build_rows, SWATCH(INK_FAINT),
                    .fixed = true, .beneath = true, .width = 1, .opacity = 0.35F},
    [LAYER_CLUSTERS] = {"clusters", "Clusters", '3', build_clusters, LEGEND(CLASS_SYMBOLS), .size = 2, .opacity = 0.9F},
    [LAYER_LINKS] = {"links", "Links", '4', build_links, SWATCH(INK_GREEN), .width = 1, .step = 1.5F, .opacity = 1},
    [LAYER_SEEDS] = {"seeds", "Seeds", '5', build_seeds, SWATCH(INK_ORANGE), .width = 1.2F, .step = 1.5F, .opacity = 1},
    [LAYER_SECTOR_TRACKS] = {"pieces", "Sector tracks", '6', build_sector_tracks, LEGEND(SECTOR_TRACK_SYMBOLS),
                      .width = 1.2F, .size = 2.2F, .step = 1.3F, .opacity = 1},
    [LAYER_TRACKS] = {"tracks", "Tracks: joined hits", '7', build_tracks,
                      .paint = PAINT_OWNER, .width = 1.2F, .step = 1.3F, .opacity = 1},
    [LAYER_HELICES] = {"helices", "Tracks: fitted helix", '8', build_helices,
                       .paint = PAINT_OWNER, .width = 1.2F, .step = 8, .opacity = 1},
    [LAYER_REBUILT] = {"rebuilt", "Rebuilt hits", '9', build_rebuilt, LEGEND(FATE_SYMBOLS),
                       .width = 1.2F, .size = 2.2F, .step = 1, .opacity = 0.5F},
    [LAYER_LEGS] = {"legs", "Looper legs", '0', build_legs, LEGEND(LEG_SYMBOLS), .width = 1.4F, .step = 1.3F, .opacity = 1},
    [LAYER_TRUTH] = {"truth", "Truth", 't', build_truth, LEGEND(TRUTH_SYMBOLS),
                     .beneath = true, .width = 3, .step = 4, .opacity = 0.8F},
    [LAYER_TRD] = {"trd", "TRD tracklets", 'y', build_trd, LEGEND(TRD_SYMBOLS),
                   .width = 1.2F, .size = 2.5F, .step = 15, .opacity = 1},
    [LAYER_SHIFTS] = {"distortion", "Distortion", 'D', build_shifts, LEGEND(SHIFT_SYMBOLS),
                      .width = 1, .size = 1.8F, .step = 2, .opacity = 1},
};
/* clang-format on */
