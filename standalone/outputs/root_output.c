/* run --root */
#include <stdlib.h>

#include "io/npz/track_file.h"
#include "io/output.h"
#include "io/root/root.h"
#include "standalone/outputs/run_output.h"

enum { PER_TRACK = 0 TPC_TRACK_ARRAYS(TRACK_FILE_COUNT), PER_HIT = 0 TPC_HIT_ARRAYS(TRACK_FILE_COUNT) };

static bool write_tree(const TpcTracks *tracks, const char *folder, const char *name, TpcError *error) {
    NpzArray stored[TRACK_ARRAY_COUNT], arrays[TRACK_ARRAY_COUNT + OPTIONAL_ARRAY_COUNT];
    track_arrays(tracks, "", stored); /* hit_offset, those per track, those per hit */
    int count = 0;
    for (int i = 0; i < PER_TRACK; i++) arrays[count++] = stored[1 + i];
    count += track_optional_arrays(tracks, arrays + count);
    for (int i = 0; i < PER_HIT; i++) arrays[count++] = stored[1 + PER_TRACK + i];
    const RootTree tree = {"tracks", "TPC tracks, format 1", tracks->count, tracks->hit_offset, arrays, count, PER_HIT};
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
