/* --tracks */
#include "io/npz/collision_file.h"
#include "io/npz/track_file.h"
#include "standalone/outputs/run_output.h"

static bool write_tracks(void *state, const TrackedEvent *tracked, TpcError *error) {
    (void)state;
    const String path = string_format("%s/tracks.%d.npz", tracked->folder, tracked->event->index);
    const String collisions = string_format("%s/collisions.%d.npz", tracked->folder, tracked->event->index);
    return track_file_write(path.text, &tracked->result->tracks, tracked->event, error) &&
           (tracked->from_track_file || collision_file_write(collisions.text, tracked->result, error));
}

const RunOutput tracks_output = {.add_event = write_tracks};
