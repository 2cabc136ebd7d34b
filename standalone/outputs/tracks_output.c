/* --tracks */
#include "io/npz/track_file.h"
#include "standalone/outputs/run_output.h"

static bool write_tracks(void *state, const TrackedEvent *tracked, TpcError *error) {
    (void)state;
    const String path = string_format("%s/tracks.%d.npz", tracked->folder, tracked->event->index);
    return track_file_write(path.text, &tracked->result->tracks, tracked->event, error);
}

const RunOutput tracks_output = {.add_event = write_tracks};
