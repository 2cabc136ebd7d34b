/* One event or time frame in memory: its TPC data and, on request, its truth and TRD data. If the TPC data are not
 * clusters, event_clusters.h makes them. */
#ifndef IO_EVENT_H
#define IO_EVENT_H

#include "tpctrack.h"

/* Where clusters go, so that a tracker can offer pinned memory. All zero: malloc. */
typedef struct {
    void *(*allocate)(void *context, size_t bytes, TpcError *error);
    void (*release)(void *context, void *memory);
    void *context;
} Allocator;

/* O2's particle record, byte for byte. */
typedef struct {
    int32_t charge; /* in units of e/3 */
    int8_t primary, has_primary_daughter;
    uint8_t padding[2];
    int32_t pid;           /* MC_ELECTRON to MC_PROTON; negative for others */
    float x, y, z;         /* global, where it enters the TPC; these and the momentum are 0 if it never does */
    float px, py, pz;      /* global, at that point */
    float vertex_distance; /* of its production from the origin */
    float time0;           /* of its collision, in time bins; MC_NO_TIME if that was before the time frame */
} McParticle;

enum { MC_ELECTRON, MC_MUON, MC_PION, MC_KAON, MC_PROTON };
enum { MC_NO_TIME = -100 };

typedef struct {
    uint32_t first, count; /* its particles */
} McCollision;

/* Labels are resolved and checked: each is an index below particle_count, or TPC_NONE for noise. */
typedef struct {
    uint32_t *label_start; /* cluster i has the labels from label_start[i] up to label_start[i + 1]; NULL: no truth */
    uint32_t *labels;
    uint32_t particle_count, collision_count;
    McParticle *particles; /* NULL if the data set has labels alone, as a CSV has */
    McCollision *collisions;
    uint32_t *tracklet_labels; /* one for each TRD tracklet; NULL if they are not known */
    /* The last so many particles are QED background. They are known by their labels alone, so their records are those
     * of particles that never enter the TPC, and no collision lists them. */
    uint32_t background_count;
    /* The labels name every particle that touched the 5 x 5 samples around a cluster's peak, the peak's own first, as
     * O2's do. label_kind.h finds that out. */
    bool wide_labels;
} Truth;

static inline bool truth_is_background(const Truth *truth, uint32_t particle) {
    return particle >= truth->particle_count - truth->background_count;
}

/* The labels of an event's digits, from which its clusters get theirs. */
typedef struct {
    uint32_t *start[TPC_SECTORS]; /* like Truth.label_start, for a sector's digits; NULL: they have no labels */
    uint32_t *labels;             /* like Truth.labels */
} DigitLabels;

/* What to read beside the clusters. The rest of the file is skipped unread. READ_OUTLINE reads only the counts: it
 * leaves the clusters of a dump out, and so accepts one that cannot be tracked. */
enum { READ_TRUTH = 1, READ_TRD = 2, READ_OUTLINE = 4 };

enum { SECTION_IDS = 20, EVENT_NOTES = 4 };

typedef struct {
    int index;
    TpcEvent tpc;
    Truth truth;
    DigitLabels digit_labels;
    TpcDigit *digit_block; /* from the allocator, for all sectors' digits; without it, each sector owns its own */
    /* The tracker needs clusters by plane and within the time cut. Where the file's are not, this gives each one's
     * index in the file, which is what track files hold. NULL if the two indices are the same. */
    uint32_t *file_index;
    uint32_t dropped;                    /* clusters of the file that are beyond the time cut or outside the volume */
    uint64_t section_count[SECTION_IDS]; /* elements in the file's first section of each id */
    struct {
        uint64_t first, end;
    } section_bytes[SECTION_IDS]; /* where the sections of each id lie in the unpacked file */
    TpcNote notes[EVENT_NOTES];   /* what its reader went past */
    int note_count;
    Allocator allocator;
} Event;

/* Adds a note, unless its count is 0. */
void event_note(Event *event, const char *what, uint64_t count);

static inline uint32_t event_clusters(const Event *event) { return event->tpc.plane_start[TPC_PLANES]; }

/* Room for `count` clusters from the event's allocator, which becomes event->tpc.clusters. NULL on failure. */
TpcCluster *event_allocate_clusters(Event *event, uint32_t count, TpcError *error);

/* The same for the bytes of pages, digits or compressed clusters, which the caller puts into event->tpc. An event takes
 * from its allocator only once. */
void *event_allocate_input(Event *event, uint64_t bytes, TpcError *error);

enum { NO_PLANE = UINT16_MAX };

/* Makes `clusters`, in the file's order, the event's: sorts them and their labels by plane, and drops those of
 * NO_PLANE. They may be the event's present clusters. */
bool event_arrange(Event *event, const TpcCluster *clusters, const uint16_t *planes, uint32_t count, TpcError *error);

/* Drops the clusters from this time bin on. */
bool event_cut_time(Event *event, int time_bin, TpcError *error);

static inline double cluster_pad(const TpcCluster *cluster) { return cluster->pad / 64.0; }
static inline double cluster_time(const TpcCluster *cluster) { return (cluster->time_flags & 0xffffff) / 64.0; }
static inline uint8_t cluster_flags(const TpcCluster *cluster) { return (uint8_t)(cluster->time_flags >> 24); }
/* Of sigma_pad or sigma_time: in pads or time bins. */
static inline float cluster_width(uint8_t sigma) { return (float)sigma / 32; }

/* The native form of a cluster of ordinary shape; false if the pad or the time does not fit its field. */
bool cluster_pack(double pad, double time, unsigned flags, TpcCluster *cluster);

/* Safe on an event that is all zero, or whose reading failed. */
void event_free(Event *event);

#endif
