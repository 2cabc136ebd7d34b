/* What the stages' host code shares: the state of one run, and short ways to take buffers and launch kernels. */
#ifndef TPC_STAGE_H
#define TPC_STAGE_H

#include "backend/device.h"
#include "work.h"

typedef struct {
    Device *device;
    Work work;
    Geometry geometry;
    unsigned want;
    TpcResult *result;
    const TpcDetector *detector;
    const TpcTrdData *trd; /* NULL: leave the TRD out */
} Chain;

/* Each names a member of Work. */
#define TAKE(chain, member, count)                                                                                     \
    ((chain)->work.member = device_take((chain)->device, #member, (uint64_t)(count), sizeof *(chain)->work.member))
#define TAKE_FILLED(chain, member, count, byte)                                                                        \
    device_fill((chain)->device, TAKE(chain, member, count), byte, (uint64_t)(count) * sizeof *(chain)->work.member)
#define RELEASE(chain, member) (device_release((chain)->device, (chain)->work.member), (chain)->work.member = NULL)
#define EXPORT(chain, member, count)                                                                                   \
    device_export((chain)->device, (chain)->work.member, (uint64_t)(count), sizeof *(chain)->work.member)
#define LAUNCH(chain, kernel, count) device_launch((chain)->device, KERNEL_##kernel, &(chain)->work, count)

/* The byte that fills an array of int32_t with NONE. */
enum { ALL_NONE = 0xff };

void chain_begin(Chain *chain, Device *device, const TpcDetector *detector, const TpcSettings *settings);
static inline bool wants_stages(const Chain *chain) { return chain->want & TPC_WANT_STAGES; }
static inline bool wants_history(const Chain *chain) { return (chain->want & TPC_WANT_HISTORY) == TPC_WANT_HISTORY; }

static inline int32_t cell_entries(const Work *w) { return (w->cells + 1) * TPC_PLANES; }

void clear_counters(Chain *chain);
Counters read_counters(Chain *chain);

/* A number of tracks or slots, or a failure if 32 bits cannot index them. */
int32_t checked_count(Chain *chain, int64_t count);

/* Launches a kernel that writes `tracks` new tracks to `made`, again with a larger pool if `slots` was too few. */
TrackSet make_tracks(Chain *chain, KernelId kernel, int32_t items, int32_t tracks, int64_t slots);
/* Launches a kernel that appends `tracks` tracks with at most `slots` slots to a set. */
void append_tracks(Chain *chain, TrackSet *to, KernelId kernel, int32_t items, int32_t tracks, int64_t slots);
/* Makes room for so many in all. */
void reserve_tracks(Chain *chain, TrackSet *set, int64_t tracks, int64_t slots);
void release_tracks(Chain *chain, TrackSet *set);

/* Takes `keys` and `order`, has a kernel fill them for each track, and sorts them. */
void sort_by_keys(Chain *chain, KernelId kernel, int bits);
/* Takes and fills `order`, so that batches of lanes get tracks with like rows. */
void order_by_rows(Chain *chain);
/* Likewise, so that teams at work together touch the same hits. */
void order_by_place(Chain *chain);
/* Takes and fills `rank`. */
void rank_by_quality(Chain *chain);

/* The stages, in their order. Each leaves its result in work.tracks. */
/* With `link`, each part of the event is also linked as it arrives, by link_arrived_hits. */
void prepare_hits(Chain *chain, const TpcEvent *event, bool link);
void link_arrived_hits(Chain *chain);
void find_sector_tracks(Chain *chain);
void merge_sector_tracks(Chain *chain);
void rebuild_tracks_and_settle(Chain *chain);
void fit_final_tracks(Chain *chain);
void measure_and_claim(Chain *chain);
void join_looper_legs(Chain *chain);
void finish_tracks(Chain *chain);

/* Within finish_tracks, if the event has TRD space points: updates work.out, and gives `tracks` its TRD arrays. */
void match_trd(Chain *chain, TpcTracks *tracks);

void refit_stored_tracks(Chain *chain, const TpcTracks *stored);

/* Hand the arrays of `out` over, for the counts that `tracks` holds. */
void export_track_arrays(Chain *chain, TpcTracks *tracks);
void export_hit_arrays(Chain *chain, TpcTracks *tracks);
/* Hands work.tracks over one by one, with work.fits if there are any. */
TpcTracks export_stage_tracks(Chain *chain);

#endif
