/* --csv */
#include "io/text/track_csv.h"
#include "standalone/outputs/run_output.h"

static bool write_tables(void *state, const TrackedEvent *tracked, TpcError *error) {
    (void)state;
    const Event *event = tracked->event;
    const TpcTracks *tracks = &tracked->result->tracks;
    return track_csv_write(string_format("%s/tracks.%d.csv", tracked->folder, event->index).text, tracks, error) &&
           hit_csv_write(string_format("%s/hits.%d.csv", tracked->folder, event->index).text, tracks, event, error);
}

const RunOutput csv_output = {.want = TPC_WANT_CLUSTERS, .add_event = write_tables};
