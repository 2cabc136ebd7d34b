/* run --root */
#include <stdlib.h>

#include "io/npz/track_file.h"
#include "io/output.h"
#include "io/root/root.h"
#include "standalone/outputs/run_output.h"

static bool write_tree(const TpcTracks *tracks, const char *folder, const char *name, TpcError *error) {
    NpzArray arrays[TPC_TRACK_ARRAY_COUNT];
    const int per_track = track_arrays_per(tracks, TPC_PER_TRACK, arrays);
    const int per_hit = track_arrays_per(tracks, TPC_PER_HIT, arrays + per_track);
    const RootTree tree = {"tracks", "TPC tracks, format 1", tracks->count, tracks->hit_offset,
                           arrays,   per_track + per_hit,    per_hit};
    Output output;
    if (!output_open(&output, path_join(folder, name).text, error)) return false;
    if (root_write_tree(output.file, name, &tree, error)) return output_commit(&output, error);
    output_discard(&output);
    return false;
}

static bool add_event(void *state, const TrackedEvent *tracked, TpcError *error) {
    (void)state;
    TpcTracks tracks = tracked->result->tracks;
    uint32_t *translated;
    const bool ok =
        tracks_as_stored(&tracks, tracked->event, &translated, error) &&
        write_tree(&tracks, tracked->folder, string_format("tracks.%d.root", tracked->event->index).text, error);
    free(translated);
    return ok;
}

const RunOutput root_output = {.add_event = add_event};
