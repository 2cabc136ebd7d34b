/* The geometry of the selection. */
#include "display/scene/focus.h"

#include <math.h>

Ink focus_track_ink(uint32_t position) { return position ? cycle_ink(position) : INK_STRONG; }

/* Green, yellow and red are left to the verdicts. */
Ink focus_sector_track_ink(uint32_t position) {
    static const Ink INKS[] = {INK_SKY, INK_ORANGE, INK_PINK, INK_BLUE};
    return INKS[position % (sizeof INKS / sizeof *INKS)];
}

Ink focus_ink_of_sector_track(const Diagnosis *diagnosis, uint32_t sector_track) {
    const int position = numbers_find(diagnosis->sector_tracks, sector_track);
    return position < 0 ? INK_STRONG : focus_sector_track_ink((uint32_t)position);
}

const Symbol *pair_symbol(const HistoryIndex *index, const TpcMergePair *pair) {
    static const Symbol WRONG_MERGE = {"wrong", INK_RED, MARK_TRIANGLE};
    return pair->verdict == TPC_MERGE_ACCEPTED && pair_misjudged(index, pair) ? &WRONG_MERGE
                                                                              : &VERDICT_SYMBOLS[pair->verdict];
}

double focus_time(const Source *source, const Diagnosis *diagnosis) {
    const HistoryIndex *index = source->index;
    if (!index->detector->continuous || diagnosis_empty(diagnosis)) return 0;
    const McParticle *particles = index->event->truth.particles;
    if (particles && diagnosis->subject.particle != TPC_NONE && particles[diagnosis->particle].time0 != MC_NO_TIME)
        return particles[diagnosis->particle].time0;
    if (diagnosis->track != TPC_NONE) return index->tracks->time0[diagnosis->track];
    const Numbers clusters = diagnosis_clusters(index, diagnosis);
    if (!clusters.count) return source->timeline->first;
    return (double)cluster_vertex(source, clusters.items[0]).ticks / TICKS_PER_BIN - source->timeline->drift / 2;
}

static void add_label(Focus *focus, const Source *source, Numbers hits, uint32_t number, Ink ink) {
    if (focus->label_count == MAX_LABELS || !hits.count) return;
    focus->labels[focus->label_count++] = (Label){cluster_vertex(source, hits.items[hits.count / 2]), number, ink};
}

static void mark_cluster(Mesh *points, const Source *source, uint32_t cluster, Style style) {
    mesh_add_point(points, vertex_styled(cluster_vertex(source, cluster), style.owner, style.ink, style.mark), 0);
}

/* The particle's path, and a ring on each of its clusters that the subject's tracks do not have. */
static void draw_truth(Focus *focus, const Source *source, const Diagnosis *diagnosis, bool with_rings) {
    const Style style = {particle_owner(source->index, diagnosis->particle), INK_GREY, MARK_RING};
    const Numbers clusters = particle_clusters(source->index, diagnosis->particle);
    draw_particle(source, &focus->parts[FOCUS_TRUTH].lines, diagnosis->particle,
                  (Style){style.owner, INK_GREY, MARK_DOT});
    for (uint32_t i = 0; with_rings && i < clusters.count; i++) {
        bool taken = false;
        for (uint32_t k = 0; !taken && k < diagnosis->tracks.count; k++)
            taken = numbers_find(hits_of(source->index->tracks, diagnosis->tracks.items[k]), clusters.items[i]) >= 0;
        if (!taken) mark_cluster(&focus->parts[FOCUS_CONTEXT].points, source, clusters.items[i], style);
    }
}

static void draw_tracks(Focus *focus, const Source *source, const Diagnosis *diagnosis) {
    const TpcTracks *tracks = source->index->tracks;
    for (uint32_t i = 0; i < diagnosis->tracks.count; i++) {
        const uint32_t track = diagnosis->tracks.items[i];
        draw_track(source, &focus->parts[FOCUS_LINES].lines, tracks, track,
                   (Style){track, focus_track_ink(i), MARK_DOT});
        draw_fates(source, &focus->parts[FOCUS_MARKS], track, focus_track_ink(i));
        if (diagnosis->tracks.count > 1) add_label(focus, source, hits_of(tracks, track), track, focus_track_ink(i));
    }
}

/* The two hits, one of each, that lie closest together. */
static bool find_meeting(const Source *source, const TpcMergePair *pair, uint32_t meeting[2]) {
    const Numbers hits[2] = {pair_hits(source->index, pair, 0), pair_hits(source->index, pair, 1)};
    const float cm_per_tick = source->index->detector->drift_velocity / TICKS_PER_BIN;
    float nearest = INFINITY;
    for (int end = 0; end < 4 && hits[0].count && hits[1].count; end++) {
        const int own = end / 2;
        const uint32_t tip = hits[own].items[end % 2 ? hits[own].count - 1 : 0];
        const Vertex a = cluster_vertex(source, tip);
        for (uint32_t i = 0; i < hits[!own].count; i++) {
            const Vertex b = cluster_vertex(source, hits[!own].items[i]);
            const float across = hypotf((float)(a.x - b.x), (float)(a.y - b.y)) / STEPS_PER_CM;
            const float distance = hypotf(across, (float)(a.ticks - b.ticks) * cm_per_tick);
            if (distance < nearest) nearest = distance, meeting[own] = tip, meeting[!own] = hits[!own].items[i];
        }
    }
    return nearest < INFINITY;
}

static void draw_pair(Focus *focus, const Source *source, const Diagnosis *diagnosis, const TpcMergePair *pair,
                      bool stressed) {
    const HistoryIndex *index = source->index;
    const Symbol *symbol = pair_symbol(index, pair);
    uint32_t meeting[2];
    if (!find_meeting(source, pair, meeting)) return;
    for (int end = 0; end < 2; end++) {
        const uint32_t sector_track = pair_sector_track(index, pair, end);
        if (numbers_find(diagnosis->sector_tracks, sector_track) >= 0) continue;
        const Style style = {final_track_of(index, sector_track), stressed ? INK_STRONG : INK_GREY, MARK_DOT};
        draw_polyline(source, &focus->parts[stressed ? FOCUS_LINES : FOCUS_CONTEXT].lines, pair_hits(index, pair, end),
                      style);
        if (stressed) add_label(focus, source, pair_hits(index, pair, end), sector_track, style.ink);
    }
    Drawing *drawing = &focus->parts[stressed ? FOCUS_MARKS : FOCUS_CONTEXT];
    const Style style = {TPC_NONE, symbol->ink, symbol->mark};
    draw_polyline(source, &drawing->lines, (Numbers){meeting, 2}, style);
    for (int end = 0; end < 2; end++) mark_cluster(&drawing->points, source, meeting[end], style);
}

/* The track itself, and the edges of its band to either side and along the beam. */
static void draw_extrapolation(Focus *focus, const Source *source, const Extrapolation *path, Ink ink) {
    static const float LINES[][2] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    enum { STRIDE = 6 };
    for (size_t line = 0; line < sizeof LINES / sizeof *LINES; line++) {
        Mesh *mesh = &focus->parts[line ? FOCUS_BANDS : FOCUS_CONTEXT].lines;
        for (int i = 0; i < path->count; i += STRIDE) {
            float position[3];
            path_point_shifted(&path->points[i], BAND_SIGMAS * LINES[line][0], BAND_SIGMAS * LINES[line][1], position);
            const Vertex vertex = vertex_at(source->index->detector, path->sector, position, path->time0);
            mesh_line_to(mesh, vertex_styled(vertex, TPC_NONE, ink, MARK_DOT));
        }
        mesh_end_line(mesh, 0);
    }
}

static void draw_merges(Focus *focus, const Source *source, const TpcSettings *settings, const Diagnosis *diagnosis,
                        int stressed) {
    const HistoryIndex *index = source->index;
    for (uint32_t i = 0; i < diagnosis->pairs.count; i++)
        draw_pair(focus, source, diagnosis, &index->result->history.pairs[diagnosis->pairs.items[i]],
                  (int)i == stressed);
    if (diagnosis->pairs.count)
        extrapolate_pair(index, settings, &index->result->history.pairs[diagnosis->pairs.items[stressed]],
                         focus->extrapolations);
    for (const Extrapolation *path = focus->extrapolations; path < focus->extrapolations + 2; path++)
        draw_extrapolation(focus, source, path, focus_ink_of_sector_track(diagnosis, path->sector_track));
    for (uint32_t i = 0; i < diagnosis->sector_tracks.count; i++) {
        const uint32_t sector_track = diagnosis->sector_tracks.items[i];
        const Numbers hits = hits_of(index->sector_tracks, sector_track);
        const Style style = {final_track_of(index, sector_track), focus_sector_track_ink(i), MARK_DOT};
        draw_polyline(source, &focus->parts[FOCUS_LINES].lines, hits, style);
        for (uint32_t hit = 0; hit < hits.count; hit++)
            mark_cluster(&focus->parts[FOCUS_LINES].points, source, hits.items[hit], style);
        add_label(focus, source, hits, sector_track, style.ink);
    }
}

/* The subject's clusters, by sector and in time. */
typedef struct {
    uint32_t in_sector[TPC_SECTORS];
    double first, last;
} Extent;

static void extend(Extent *extent, const HistoryIndex *index, Numbers clusters) {
    for (uint32_t i = 0; i < clusters.count; i++) {
        const double time = cluster_time(&index->event->tpc.clusters[clusters.items[i]]);
        extent->in_sector[cluster_plane(index, clusters.items[i]) / TPC_ROWS]++;
        extent->first = fmin(extent->first, time);
        extent->last = fmax(extent->last, time);
    }
}

static Extent extent_of(const HistoryIndex *index, const Diagnosis *diagnosis) {
    Extent extent = {.first = INFINITY, .last = -INFINITY};
    for (uint32_t i = 0; i < diagnosis->tracks.count; i++)
        extend(&extent, index, hits_of(index->tracks, diagnosis->tracks.items[i]));
    extend(&extent, index, diagnosis_clusters(index, diagnosis));
    return extent;
}

enum { MARGIN_BINS = 10 };

static Slab slab_around(const HistoryIndex *index, const Diagnosis *diagnosis) {
    const Extent extent = extent_of(index, diagnosis);
    if (extent.first > extent.last) return (Slab){UINT64_MAX, INT32_MIN, INT32_MAX};
    Slab slab = {0, ticks_of(extent.first - MARGIN_BINS), ticks_of(extent.last + MARGIN_BINS)};
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        slab.sectors |= (uint64_t)(extent.in_sector[sector] > 0) << sector;
    return slab;
}

void focus_narrow_slab(Focus *focus, const TpcDetector *detector) {
    Slab slab = {focus->slab.sectors, INT32_MAX, INT32_MIN};
    for (const Extrapolation *path = focus->extrapolations; path < focus->extrapolations + 2; path++)
        for (int i = 0; i < path->count; i++) {
            const int32_t ticks = vertex_at(detector, path->sector, path->points[i].position, path->time0).ticks;
            slab.sectors |= 1ULL << path->sector;
            slab.first_tick = (int32_t)fmin(slab.first_tick, ticks - MARGIN_BINS * TICKS_PER_BIN);
            slab.last_tick = (int32_t)fmax(slab.last_tick, ticks + MARGIN_BINS * TICKS_PER_BIN);
        }
    if (slab.first_tick < slab.last_tick) focus->slab = slab;
}

Slab focus_slab(const Focus *focus, const View *view, const Diagnosis *diagnosis) {
    return view->slab && !diagnosis_empty(diagnosis) ? focus->slab : (Slab){UINT64_MAX, INT32_MIN, INT32_MAX};
}

int focus_sector(const HistoryIndex *index, const Diagnosis *diagnosis, int preferred) {
    const Extent extent = extent_of(index, diagnosis);
    int fullest = 0;
    for (int sector = 1; sector < TPC_SECTORS; sector++)
        if (extent.in_sector[sector] > extent.in_sector[fullest]) fullest = sector;
    return extent.in_sector[preferred] || !extent.in_sector[fullest] ? preferred : fullest;
}

int focus_sector_of_pair(const Source *source, const TpcMergePair *pair, int otherwise) {
    uint32_t meeting[2];
    return find_meeting(source, pair, meeting) ? cluster_plane(source->index, meeting[1]) / TPC_ROWS : otherwise;
}

bool focus_build(Focus *focus, const Source *source, const TpcSettings *settings, const Diagnosis *diagnosis,
                 bool merges, int pair) {
    focus_free(focus);
    focus->slab = slab_around(source->index, diagnosis);
    draw_truth(focus, source, diagnosis, !merges);
    if (merges)
        draw_merges(focus, source, settings, diagnosis, pair);
    else
        draw_tracks(focus, source, diagnosis);
    for (int i = 0; i < FOCUS_PARTS; i++)
        if (focus->parts[i].lines.failed || focus->parts[i].points.failed) return false;
    return true;
}

void focus_free(Focus *focus) {
    for (int i = 0; i < FOCUS_PARTS; i++) drawing_reset(&focus->parts[i], FULL_COVERAGE);
    focus->label_count = focus->extrapolations[0].count = focus->extrapolations[1].count = 0;
}

static void include_clusters(const View *view, const Source *source, Numbers clusters, Bounds *bounds) {
    for (uint32_t i = 0; i < clusters.count; i++) {
        const Vertex vertex = cluster_vertex(source, clusters.items[i]);
        float point[3];
        vertex_position(source->index->detector, &vertex, view->time, point);
        view_place(view, vertex.sector, point);
        camera_include(&view->camera, bounds, point);
    }
}

void focus_aim(View *view, const Source *source, const Diagnosis *diagnosis) {
    Bounds bounds = {0};
    for (uint32_t i = 0; i < diagnosis->tracks.count; i++)
        include_clusters(view, source, hits_of(source->index->tracks, diagnosis->tracks.items[i]), &bounds);
    include_clusters(view, source, particle_clusters(source->index, diagnosis->subject.particle), &bounds);
    include_clusters(view, source, diagnosis->vanished, &bounds);
    camera_aim(&view->camera, &bounds);
}

void focus_aim_at_pair(View *view, const Source *source, const TpcMergePair *pair) {
    uint32_t meeting[2];
    Bounds bounds = {0};
    if (find_meeting(source, pair, meeting)) include_clusters(view, source, (Numbers){meeting, 2}, &bounds);
    for (int axis = 0; axis < 2; axis++) bounds.low[axis] -= 8, bounds.high[axis] += 8;
    camera_aim(&view->camera, &bounds);
}
