/* The refit of stored tracks. They are uploaded into `out`, where the new fits replace the old. */
#include "stage.h"

void refit_stored_tracks(Chain *chain, const TpcTracks *stored) {
    Work *w = &chain->work;
    const int32_t count = checked_count(chain, (int64_t)stored->count);
#define UPLOAD(name, length)                                                                                           \
    device_upload(chain->device, TAKE(chain, out.name, length), stored->name, (length) * sizeof *stored->name);
#define UPLOAD_PER_TRACK(name, type, width) UPLOAD(name, stored->count *(width))
#define UPLOAD_PER_HIT(name, type, width) UPLOAD(name, stored->hit_count *(width))
    UPLOAD(hit_offset, stored->count + 1)
    TPC_TRACK_ARRAYS(UPLOAD_PER_TRACK)
    TPC_HIT_ARRAYS(UPLOAD_PER_HIT)

    TAKE(chain, hit_of, w->hit_count);
    TAKE_FILLED(chain, fits, count, 0);
    LAUNCH(chain, index_clusters, w->hit_count);
    w->tracks = make_tracks(chain, KERNEL_load_stored_tracks, count, count,
                            (int64_t)(stored->hit_count + stored->hit_count / 4));
    RELEASE(chain, hit_of);
    order_by_rows(chain);
    LAUNCH(chain, refit_tracks, count);
    w->judged = true;
    LAUNCH(chain, export_refits, count);

    TpcTracks *tracks = &chain->result->tracks;
    *tracks = (TpcTracks){.count = stored->count, .hit_count = stored->hit_count};
    export_track_arrays(chain, tracks);
    export_hit_arrays(chain, tracks);
}
