/* The file is written as it is made: a Pb-Pb collision has millions of numbers, and there is no text of the user's. */
#include "display/ui/phoenix.h"

#include <math.h>

#include "io/output.h"

/* A track's line goes through one hit in so many, and its last. Phoenix needs three points. */
enum { HIT_STRIDE = 4, LEAST_POINTS = 3 };
static const float MM_PER_CM = 10, MOST_PT = 1e4F;

/* A JSON list that is being written. */
typedef struct {
    const Viewer *viewer;
    FILE *file;
    bool begun;
} List;

static List open_list(const Viewer *viewer, FILE *file, const char *key) {
    fprintf(file, "\"%s\": [", key);
    return (List){viewer, file, false};
}

static void begin_entry(List *list) {
    if (list->begun) fputc(',', list->file);
    list->begun = true;
}

/* A selection is whole, wherever the time window is. */
static bool is_shown(const Viewer *viewer, uint32_t cluster, double *time) {
    if (diagnosis_empty(&viewer->diagnosis)) return viewer_shows_cluster(viewer, cluster, time);
    *time = focus_time(&viewer->scene.source, &viewer->diagnosis);
    return true;
}

static void add_cluster(List *list, uint32_t cluster) {
    double time;
    if (!is_shown(list->viewer, cluster, &time)) return;
    const Vertex vertex = cluster_vertex(&list->viewer->scene.source, cluster);
    float at[3];
    vertex_position(list->viewer->index.detector, &vertex, time, at);
    begin_entry(list);
    fprintf(list->file, "[%.1f,%.1f,%.1f]", MM_PER_CM * at[0], MM_PER_CM * at[1], MM_PER_CM * at[2]);
}

static bool is_on_line(const Viewer *viewer, uint64_t hit) {
    const TpcTracks *tracks = viewer->index.tracks;
    double time;
    return tracks->hit_state[hit] & TPC_HIT_ON_TRACK && is_shown(viewer, tracks->hit_cluster[hit], &time);
}

/* The direction is that of the flight at the inner end. */
static void print_values(FILE *file, const TpcTracks *tracks, uint32_t track) {
    const float *param = &tracks->param[5 * (size_t)track];
    const bool inward = tracks->flags[track] & TPC_TRACK_INWARD;
    const double phi = tracks->alpha[track] + asin(fmax(-1, fmin(1, param[2]))) + (inward ? M_PI : 0);
    fprintf(file,
            "\"track\": %u, \"pT\": %.5g, \"eta\": %.4f, \"phi\": %.4f, \"chi2\": %.5g, \"dof\": %d, \"time0\": %.2f",
            track, fminf(track_pt(tracks, track), MOST_PT), asinhf(inward ? -param[3] : param[3]),
            remainder(phi, 2 * M_PI), tracks->chi2[track], tracks->ndf[track], tracks->time0[track]);
}

static void add_track(List *list, uint32_t track, Colour colour) {
    const Viewer *viewer = list->viewer;
    const TpcTracks *tracks = viewer->index.tracks;
    const uint64_t first = tracks->hit_offset[track], end = tracks->hit_offset[track + 1];
    uint32_t count = 0, seen = 0;
    for (uint64_t hit = first; hit < end; hit++) count += is_on_line(viewer, hit);
    if (count < LEAST_POINTS) return;
    const uint32_t stride = count > LEAST_POINTS * HIT_STRIDE ? HIT_STRIDE : 1;
    begin_entry(list);
    fprintf(list->file, "\n{\"color\": \"0x%06x\", ", colour >> 8);
    print_values(list->file, tracks, track);
    fputs(", ", list->file);
    List points = open_list(viewer, list->file, "pos");
    for (uint64_t hit = first; hit < end; hit++) {
        if (!is_on_line(viewer, hit)) continue;
        if (seen % stride == 0 || seen == count - 1) add_cluster(&points, tracks->hit_cluster[hit]);
        seen++;
    }
    fputs("]}", list->file);
}

static void print_tracks(const Viewer *viewer, FILE *file) {
    const Theme *theme = &THEMES[viewer->view.theme];
    const Numbers selected = viewer->diagnosis.tracks;
    List list = open_list(viewer, file, "TPC tracks");
    for (uint32_t i = 0; i < selected.count; i++) add_track(&list, selected.items[i], theme->ink[cycle_ink(i)]);
    for (uint32_t track = 0; diagnosis_empty(&viewer->diagnosis) && track < viewer->index.tracks->count; track++) {
        const Look look = viewer->scene.looks[track];
        if (look.ink < LOOK_VISIBLE) continue;
        add_track(&list, track,
                  look.shade ? ramp_colour(theme, (float)(look.shade - 1) / 254) : theme->ink[look.ink - LOOK_VISIBLE]);
    }
    fputc(']', file);
}

static void add_clusters(List *list, Numbers clusters) {
    for (uint32_t i = 0; i < clusters.count; i++) add_cluster(list, clusters.items[i]);
}

static void print_hits(const Viewer *viewer, FILE *file) {
    const Diagnosis *diagnosis = &viewer->diagnosis;
    const bool all = diagnosis_empty(diagnosis) && viewer->view.layers >> LAYER_CLUSTERS & 1;
    const Numbers of_particle = particle_clusters(&viewer->index, diagnosis->particle);
    if (!all && !diagnosis->tracks.count && !of_particle.count) return;
    fputs(",\n\"Hits\": {", file);
    if (all || diagnosis->tracks.count) {
        List list = open_list(viewer, file, "TPC clusters");
        for (uint32_t cluster = 0; all && cluster < event_clusters(&viewer->event); cluster++)
            add_cluster(&list, cluster);
        for (uint32_t i = 0; i < diagnosis->tracks.count; i++)
            add_clusters(&list, hits_of(viewer->index.tracks, diagnosis->tracks.items[i]));
        fputs(of_particle.count ? "],\n" : "]", file);
    }
    if (of_particle.count) {
        List list = open_list(viewer, file, "Clusters of the particle");
        add_clusters(&list, of_particle);
        fputc(']', file);
    }
    fputc('}', file);
}

/* Only a collision at the time of the view lies where its tracks are drawn. */
static void print_vertex(const Viewer *viewer, FILE *file) {
    const TpcResult *result = viewer->index.result;
    if (!result->collision_count) return;
    const double time =
        diagnosis_empty(&viewer->diagnosis) ? viewer->view.time : focus_time(&viewer->scene.source, &viewer->diagnosis);
    const TpcCollision *nearest = &result->collisions[timeline_nearest(&viewer->scene.timeline, time)];
    if (fabs(nearest->time0 - time) < 1)
        fprintf(file, ",\n\"Vertices\": {\"Collision\": [{\"x\": 0, \"y\": 0, \"z\": %.1f}]}", MM_PER_CM * nearest->z);
}

bool phoenix_write(const Viewer *viewer, const char *path, TpcError *error) {
    Output output;
    if (!output_open(&output, path, error)) return false;
    fprintf(output.file, "{\"event %d\": {\"event number\": %d, \"run number\": 0,\n\"Tracks\": {", viewer->event.index,
            viewer->event.index);
    print_tracks(viewer, output.file);
    fputc('}', output.file);
    print_hits(viewer, output.file);
    print_vertex(viewer, output.file);
    fputs("}}\n", output.file);
    return output_commit(&output, error);
}
