/* Tracks clusters that are in memory: here those of one particle of 2 GeV/c, which crosses sector 4.
 *
 *     cc track_from_memory.c $(pkg-config --cflags --libs tpctrack) -lm */
#include <math.h>
#include <stdio.h>
#include <tpctrack.h>

enum { SECTOR = 4 };

/* One cluster in each row, on a helix from the origin. */
static void make_event(const TpcDetector *detector, TpcCluster clusters[TPC_ROWS], TpcEvent *event) {
    const double pt = 2, tgl = 0.5, radius = pt / (0.000299792458 * fabsf(detector->bz));
    for (int i = 0; i < TPC_ROWS; i++) {
        const TpcRow *row = &detector->rows[i];
        const double angle = asin(row->x / radius), y = radius * (1 - cos(angle)), z = tgl * radius * angle;
        const double pad = y / row->pad_width + 0.5 * (row->pads - 1);
        const double time = (detector->drift_length - z) / detector->drift_velocity + detector->time_offset;
        clusters[i] = (TpcCluster){.time_flags = (uint32_t)lround(64 * time),
                                   .pad = (uint16_t)lround(64 * pad),
                                   .sigma_time = 19,
                                   .sigma_pad = 16,
                                   .q_max = 20,
                                   .q_total = 70};
    }
    *event = (TpcEvent){.input = TPC_INPUT_CLUSTERS, .clusters = clusters}; /* every other member must be zero */
    for (int plane = 0; plane < TPC_PLANES; plane++)
        event->plane_start[plane + 1] = event->plane_start[plane] + (plane / TPC_ROWS == SECTOR);
}

int main(void) {
    TpcDetector detector = tpc_detector_nominal();
    detector.continuous = false;
    detector.uniform_field = true;
    TpcCluster clusters[TPC_ROWS];
    TpcEvent event;
    make_event(&detector, clusters, &event);

    TpcError error = {TPC_NO_RESOURCE, "out of memory"};
    TpcSettings *settings = tpc_settings_create();
    TpcTracker *tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_AUTO}, &error);
    const TpcResult *result = settings && tracker ? tpc_track(tracker, &detector, settings, &event, 0, &error) : NULL;
    if (!result) fprintf(stderr, "%s\n", error.message);
    for (uint64_t i = 0; result && i < result->tracks.count; i++) {
        const TpcTracks *tracks = &result->tracks;
        printf("track %d: %d hits, pT = %.1f GeV/c\n", (int)i, (int)(tracks->hit_offset[i + 1] - tracks->hit_offset[i]),
               1 / fabsf(tracks->param[5 * i + 4]));
    }
    const int status = result ? 0 : (int)error.status;
    tpc_tracker_destroy(tracker);
    tpc_settings_destroy(settings);
    return status;
}
