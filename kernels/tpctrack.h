/* The tpctrack library: turns ALICE TPC data in memory into tracks, on a CPU or a GPU.
 *
 * Units are cm, GeV/c, kG and time bins. Track parameters are y, z, sin(phi), tan(lambda) and q/pT on a plane of
 * constant x, in the frame rotated by alpha. The library knows no files and has no global state. The caller's locale
 * and floating-point modes change no result of a run, and are left as they were. NULL settings are the defaults. */
#ifndef TPCTRACK_H
#define TPCTRACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- errors ---- */

/* The values are the executable's exit statuses. */
typedef enum { TPC_OK = 0, TPC_BAD_INPUT = 2, TPC_NO_RESOURCE = 3 } TpcStatus;

typedef struct {
    TpcStatus status;
    char message[512];
} TpcError;

/* Fills `error` and returns false, so that `return tpc_fail(...)` ends a function that reports success. */
bool tpc_fail(TpcError *error, TpcStatus status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* ---- clusters ---- */

/* A plane is one pad row of one sector: sector * TPC_ROWS + row. Sectors 0 to 17 are side A (z > 0). */
enum { TPC_SECTORS = 36, TPC_ROWS = 152, TPC_PLANES = TPC_SECTORS * TPC_ROWS, TPC_MAX_CLUSTERS = 1000000000 };

enum { TPC_CLUSTER_SPLIT_PAD = 1, TPC_CLUSTER_SPLIT_TIME = 2, TPC_CLUSTER_EDGE = 4, TPC_CLUSTER_SINGLE = 8 };

/* O2's native cluster. */
typedef struct {
    uint32_t time_flags;           /* bits 0 to 23: time bin * 64; bits 24 to 31: TPC_CLUSTER_ flags */
    uint16_t pad;                  /* pad * 64; 0 is the centre of the first pad */
    uint8_t sigma_time, sigma_pad; /* r.m.s. widths * 32 */
    uint16_t q_max, q_total;       /* ADC counts */
} TpcCluster;

enum { TPC_TRD_LAYERS = 6 };

/* O2's TRD tracklets, trigger by trigger and within a trigger by chamber. All zero: there are none. */
typedef struct {
    uint32_t tracklet_count, trigger_count;
    const uint64_t *tracklets;
    const float *points;          /* x, y, z, dy of each, in its sector's frame; if NULL, the TRD is not matched */
    const float *trigger_time;    /* in microseconds */
    const int32_t *trigger_first; /* each trigger's first tracklet */
    const uint8_t *trigger_used;  /* 0: ignore the trigger */
} TpcTrdData;

/* 30 sector + 6 stack + layer */
#define TPC_TRD_CHAMBER(tracklet) ((int32_t)((tracklet) >> 50 & 0x3ff))

/* ---- the other forms of an event's TPC data ---- */

typedef enum { TPC_INPUT_CLUSTERS, TPC_INPUT_PAGES, TPC_INPUT_DIGITS, TPC_INPUT_COMPRESSED } TpcInput;

/* A stream is one of the two endpoints of one of a sector's ten regions: 20 sector + 2 region + endpoint. */
enum { TPC_PAGE_BYTES = 8192, TPC_STREAMS = 20 * TPC_SECTORS, TPC_SECTOR_PADS = 14560, TPC_LINK_INPUTS = 91 * 256 };

/* About what gives the most clusters that an event may have. */
enum { TPC_MAX_PAGES = 1 << 21, TPC_MAX_SECTOR_DIGITS = 1 << 28 };

/* O2's zero-suppressed raw pages, of versions 1 to 4, stream after stream. */
typedef struct {
    const void *bytes; /* at a multiple of 4 */
    uint32_t stream_pages[TPC_STREAMS];
    bool has_first_orbit; /* false: time starts with the earliest orbit of any stream */
    uint32_t first_orbit;
    uint64_t file_offset; /* added to the offsets in notes and messages */
} TpcPages;

/* O2's digit: one ADC sample. */
typedef struct {
    int32_t time;  /* bin, from the start of the event or time frame */
    float charge;  /* ADC counts above the pedestal */
    uint16_t unit; /* of the read-out: 10 sector + region. Nothing depends on it */
    uint8_t row, pad;
} TpcDigit;

/* Sector by sector. Within a sector the time never falls, and a cell (row, pad, time) occurs once. */
typedef struct {
    const TpcDigit *at[TPC_SECTORS];
    uint32_t count[TPC_SECTORS];
} TpcDigits;

/* O2's block of compressed clusters. */
typedef struct {
    const void *bytes;
    uint64_t size;
    uint64_t file_offset; /* added to the offsets in notes and messages */
} TpcCompressed;

/* Times of collisions that another detector has measured, in time bins and rising. All zero: there are none. */
typedef struct {
    const float *time0;
    uint32_t count;
} TpcCollisionTimes;
enum { TPC_MAX_COLLISION_TIMES = 1 << 20 };

/* One event or time frame. Clusters lie plane by plane, in any order within a plane. */
typedef struct {
    const TpcCluster *clusters;
    uint32_t plane_start[TPC_PLANES + 1]; /* the last entry is the number of clusters */
    TpcTrdData trd;
    TpcInput input; /* which is read: the clusters, or one of the next three. The others are ignored */
    TpcPages pages;
    TpcDigits digits;
    TpcCompressed compressed;
    TpcCollisionTimes collision_times;
} TpcEvent;

/* ---- detector ---- */

typedef struct {
    float x, pad_height, pad_width;
    int32_t pads;
} TpcRow;

typedef struct {
    uint8_t row, pad;
} TpcPadAddress;

/* The rules of O2's cluster finder: in October 2024, in July 2025, and after that. docs/cluster-finder.md has them. */
typedef enum { TPC_RULES_OF_2024, TPC_RULES_OF_2025, TPC_RULES_LATER } TpcClusterRules;

typedef struct TpcDistortion TpcDistortion;
typedef struct TpcMaterial TpcMaterial;
typedef struct TpcResponse TpcResponse;
typedef struct TpcTrdModel TpcTrdModel;

/* Geometry and calibration. Start from tpc_detector_nominal, then change what differs. */
typedef struct {
    float bz; /* nominal field, signed */
    bool uniform_field;
    bool continuous;      /* false: triggered, every collision is at time 0 */
    float drift_velocity; /* cm per time bin */
    float time_offset;    /* T0: the time of a cluster that did not drift, after its collision */
    float drift_length;
    TpcRow rows[TPC_ROWS];
    const TpcDistortion *distortion; /* NULL: none */
    const TpcMaterial *material;     /* for the way to and through the TRD; NULL: a mean budget */
    const TpcTrdModel *trd_model;    /* NULL: that of the field */

    /* These five matter only for input other than clusters. */
    const float *pad_gains; /* TPC_SECTOR_PADS for each sector, by row and pad: factors on the charge. NULL: 1 */
    const TpcPadAddress *link_mapping; /* TPC_LINK_INPUTS, as in O2's file; pages of version 3 and 4 need it */
    int32_t frame_bins;                /* the length of a time frame; 0: triggered, or not known */
    int32_t time_cut;                  /* if positive, O2's limit on the time bins of samples and clusters */
    TpcClusterRules cluster_rules;     /* of the O2 that the data come from */

    const TpcResponse *response; /* NULL: the clusters' charges have even gains, and no pad is known to be dead */
} TpcDetector;

TpcDetector tpc_detector_nominal(void);

/* The angle of a sector's frame, in radians. */
float tpc_sector_alpha(int sector);

/* A cluster's x, y, z in its sector's frame for a collision at `time0`, corrected for distortion. */
void tpc_cluster_position(const TpcDetector *detector, int plane, const TpcCluster *cluster, double time0,
                          float position[3]);

/* ---- distortion: the shift from a cluster's nominal position to its true one ---- */

/* The forward map is looked up from the nominal y and z, the inverse one from the true y and z. */
typedef enum { TPC_FORWARD, TPC_INVERSE, TPC_DIRECTIONS } TpcDirection;

enum { TPC_MAX_DISTORTION_MAPS = 3, TPC_KNOT_VALUES = 12, TPC_MAX_KNOT_POSITION = 10000 };

/* Index 0 is the y axis and 1 the z axis. Knot positions are whole numbers that rise from 0. */
typedef struct {
    int32_t knots[2];
    const float *positions[2];
} TpcSplineGrid;

/* Where a spline holds. Its grid coordinates are (clamp(y or z, low, high) - origin) * scale. Its x, y and z are
 * clamped to [min, max], then multiplied by 1 - clamp((z - fade_start) * fade_rate, 0, 1). */
typedef struct {
    float low[2], high[2], origin[2], scale[2];
    float min[3], max[3];
    float fade_start, fade_rate;
} TpcSplineFrame;

/* The bicubic Hermite spline of one plane. Knots run along y first. Each has the shift in x, y and z, then its
 * derivatives by the grid's z, by its y and by both. A shift beyond 100 cm counts as none. */
typedef struct {
    TpcSplineFrame frame;
    int32_t grid;
    const float *values;
} TpcSpline;

typedef struct {
    const TpcSplineGrid *grids;
    int32_t grid_count;
    const TpcSpline
        *splines[TPC_DIRECTIONS];    /* TPC_PLANES each; if NULL, all zero or not finite, the inverse is iterated */
    float weight[TPC_DIRECTIONS][3]; /* of this map's x, y and z in the sum of all maps */
    float z_offset;                  /* an alignment: added to every shift, without a weight */
} TpcDistortionMap;

/* Checks and copies the maps. `*distortion` becomes NULL if they shift no cluster. */
bool tpc_distortion_create(const TpcDistortionMap *maps, int count, TpcDistortion **distortion, TpcError *error);
void tpc_distortion_destroy(TpcDistortion *distortion);
void tpc_distortion_shift(const TpcDistortion *distortion, TpcDirection direction, int plane, float y, float z,
                          float shift[3]);

/* ---- response: the gains that are left in the clusters' charges, and the dead pads ---- */

/* A sector has an inner chamber and three outer ones, which begin at rows 63, 97 and 127. */
enum { TPC_CHAMBERS = 4 * TPC_SECTORS };
#define TPC_LEAST_GAIN 0.01f
#define TPC_MOST_GAIN 100.0f

/* dE/dx divides a charge by the gains of its nearest pad and of its chamber. A search counts no miss on a dead pad.
 * Each table goes sector by sector, and may be NULL: then its gains are 1, or no pad is dead. */
typedef struct {
    const float *pad_gains;                          /* TPC_SECTOR_PADS for each sector, by row and pad */
    const uint8_t *dead_pads;                        /* likewise; not 0 for a dead one */
    const float *chamber_gains, *chamber_peak_gains; /* 4 for each sector, outward: of q_total, and of q_max */
} TpcResponseTables;

/* Checks and copies the tables. `*response` becomes NULL if they change nothing. */
bool tpc_response_create(const TpcResponseTables *tables, TpcResponse **response, TpcError *error);
void tpc_response_destroy(TpcResponse *response);

/* ---- material ---- */

typedef struct {
    float density;    /* g/cm^3 */
    float inverse_x0; /* radiation lengths per cm */
} TpcMaterialCell;

/* A cylindrical shell in even bins of phi and z. Its cells are cells[slice_of[phi bin] * z_bins + z bin]. */
typedef struct {
    float inner_r2, outer_r2, half_length; /* the radii are squared */
    int32_t z_bins, phi_bins, slices;
    const int16_t *slice_of;
    const TpcMaterialCell *cells;
} TpcMaterialLayer;

typedef struct {
    float radiation_lengths;
    float mean_density; /* over the part of the segment that lies in a layer */
    float length;
} TpcMaterialBudget;

/* Checks and copies the layers, which come in order of radius. Returns NULL on failure. */
TpcMaterial *tpc_material_create(const TpcMaterialLayer *layers, int count, TpcError *error);
void tpc_material_destroy(TpcMaterial *material);
/* What lies on the straight segment between two global points. */
TpcMaterialBudget tpc_material_between(const TpcMaterial *material, const float from[3], const float to[3]);

/* ---- TRD ---- */

/* The errors of a tracklet, for a track at snp = sin(phi) and slope = tan(phi), with n tracklets in the chamber:
 *
 *   expected dy    = dy_by_snp[0] + dy_by_snp[1] snp + dy_by_snp[2] snp^2 + dy_by_slope slope
 *   variance of dy = dy_variance + dy_variance_by_snp (snp - dy_best_snp)^2 + dy_variance_by_tracklet n
 *   variance of y  = (y_error + y_error_by_slope |slope|)^2 + y_variance_by_snp (snp - y_best_snp)^2
 *                    + (y_error_by_pull[0] p + y_error_by_pull[1] p^2)^2 + y_variance_by_tracklet n
 *
 * where p is the pull of dy, at most 10. The track's z lies z_by_tgl tan(lambda) beyond the tracklet's. */
struct TpcTrdModel {
    float dy_by_snp[3], dy_by_slope;
    float dy_variance, dy_variance_by_snp, dy_best_snp, dy_variance_by_tracklet;
    float y_error, y_error_by_slope, y_variance_by_snp, y_best_snp, y_error_by_pull[2], y_variance_by_tracklet;
    float z_by_tgl;
};

/* The model in force: the detector's own, or else the one measured in its field. */
TpcTrdModel tpc_trd_model(const TpcDetector *detector);

/* A track at the x of a tracklet's space point. */
typedef struct {
    float z, z_variance, snp, tgl;
    int32_t tracklets_in_chamber;
} TpcTrdCrossing;

/* What the tracklet says of the track's y and z there, with their covariance, and the deflection it should have. */
typedef struct {
    float y, z, yy, yz, zz, expected_dy, dy_variance;
} TpcTrdMeasurement;

TpcTrdMeasurement tpc_trd_measure(const TpcTrdModel *model, uint64_t tracklet, const float point[4],
                                  const TpcTrdCrossing *track);

/* ---- settings ---- */

typedef struct TpcSettings TpcSettings;

typedef enum { TPC_SETTING_SWITCH, TPC_SETTING_INTEGER, TPC_SETTING_REAL, TPC_SETTING_CHOICE } TpcSettingType;

typedef struct {
    const char *name, *help;
    TpcSettingType type;
    double initial, min, max;
    const char *choices; /* of a choice: the words for 0, 1, ..., joined by '|' */
} TpcSettingInfo;

int tpc_setting_count(void);
const TpcSettingInfo *tpc_setting_info(int index);
int tpc_setting_find(const char *name); /* the index, or -1 */
/* The edit distance of two names, in any letter case: for suggesting what a mistyped one meant. */
int tpc_name_distance(const char *typed, const char *name);

TpcSettings *tpc_settings_create(void); /* the defaults; NULL if memory is short */
void tpc_settings_destroy(TpcSettings *settings);
bool tpc_settings_set(TpcSettings *settings, const char *name, const char *value, TpcError *error);
double tpc_settings_get(const TpcSettings *settings, int index); /* NaN if there is no such setting */
/* The shortest text that tpc_settings_set reads back as the same value; empty if there is no such setting. */
void tpc_settings_format(const TpcSettings *settings, int index, char *text, size_t size);

/* The rules in force: those that the setting cluster_rules names, or else the detector's. */
TpcClusterRules tpc_cluster_rules(const TpcDetector *detector, const TpcSettings *settings);
const char *tpc_cluster_rules_name(TpcClusterRules rules); /* as the setting spells it */

/* ---- tracks ---- */

/* Bits of hit_state. */
enum {
    TPC_HIT_ON_TRACK = 1, /* clear for a hit that was rejected or dropped */
    TPC_HIT_FITTED = 2,   /* it updated the last fit */
    TPC_HIT_STEEP = 4,    /* found at high inclination */
    TPC_HIT_SHARED = 8,   /* a better track has it too */
    TPC_HIT_ORIGIN_SHIFT = 4,
    TPC_HIT_ORIGIN_MASK = 7 << TPC_HIT_ORIGIN_SHIFT,
    TPC_HIT_NEW_LEG = 128 /* the first hit of a looper's second or later leg */
};

/* What the rebuild did. A replaced hit is the newcomer; the hit that it displaced follows it as dropped. */
typedef enum {
    TPC_ORIGIN_KEPT,
    TPC_ORIGIN_REPLACED,
    TPC_ORIGIN_FILLED,
    TPC_ORIGIN_EXTENDED,
    TPC_ORIGIN_DROPPED
} TpcHitOrigin;

/* Bits of a track's flags. */
enum {
    TPC_TRACK_CROSSES_ELECTRODE = 1,
    TPC_TRACK_LOOPER = 2,        /* it has several legs; the parameters are those of the first */
    TPC_TRACK_INWARD = 4,        /* the first leg flies inward, so the true momentum and charge are the opposite */
    TPC_TRACK_RETRIED = 8,       /* the last fit broke and was repeated without outlier rejection */
    TPC_TRACK_REFIT_FAILED = 16, /* tpc_refit left the stored parameters as they were */
};

/* What an array has a row for. The bounds of the hit lists are one more than the tracks. */
typedef enum { TPC_PER_TRACK, TPC_PER_HIT, TPC_PER_BOUND } TpcPer;

typedef enum {
    TPC_REQUIRED, /* of a track file */
    TPC_FILLED,   /* the reader of a file that lacks it fills it in */
    TPC_WITH_TRD  /* NULL, and in no file, unless the TRD was matched */
} TpcPresence;

/* The arrays of a track set, which are also those of a track file. The columns are those of TpcTrackArray.
 *
 * Track i has the hits from hit_offset[i] up to hit_offset[i + 1], in flight order. x, alpha, param and cov hold at the
 * inner end, at the reference x if the track reaches it; z is for a collision at time0. cov is the lower triangle, row
 * by row. dE/dx is in ADC counts per cm, from dedx_samples clusters.
 *
 * trd_trigger and trd_tracklet, by layer, may be TPC_NONE. A matched track has its trigger's time0, and its outer
 * parameters hold at its last tracklet.
 *
 * side is 1 on side A, -1 on side C and 0 across the electrode. time0_range has the earliest and the latest time that
 * keep the track in the drift volume. mass, in GeV/c^2, is a pion's unless the ionisation rules that out. collision is
 * an index among the result's collisions, or -1. */
/* clang-format off */
#define TPC_TRACK_ARRAYS(X) \
    X(hit_offset,   uint64_t, 1,              TPC_PER_BOUND, TPC_REQUIRED, 0,        1) \
    X(x,            float,    1,              TPC_PER_TRACK, TPC_REQUIRED, 0,        1) \
    X(alpha,        float,    1,              TPC_PER_TRACK, TPC_REQUIRED, 0,        1) \
    X(param,        float,    5,              TPC_PER_TRACK, TPC_REQUIRED, 0,        1) \
    X(cov,          float,    15,             TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(time0,        float,    1,              TPC_PER_TRACK, TPC_REQUIRED, 0,        1) \
    X(chi2,         float,    1,              TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(ndf,          int32_t,  1,              TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(flags,        uint8_t,  1,              TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(outer_x,      float,    1,              TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(outer_alpha,  float,    1,              TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(outer_param,  float,    5,              TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(outer_cov,    float,    15,             TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(dedx_total,   float,    1,              TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(dedx_peak,    float,    1,              TPC_PER_TRACK, TPC_FILLED,   0,        1) \
    X(hit_cluster,  uint32_t, 1,              TPC_PER_HIT,   TPC_REQUIRED, 0,        1) \
    X(hit_state,    uint8_t,  1,              TPC_PER_HIT,   TPC_REQUIRED, 0,        1) \
    X(trd_trigger,  uint32_t, 1,              TPC_PER_TRACK, TPC_WITH_TRD, TPC_NONE, 1) \
    X(trd_tracklet, uint32_t, TPC_TRD_LAYERS, TPC_PER_TRACK, TPC_WITH_TRD, TPC_NONE, 1) \
    X(trd_chi2,     float,    1,              TPC_PER_TRACK, TPC_WITH_TRD, 0,        1) \
    X(dedx_samples, uint8_t,  1,              TPC_PER_TRACK, TPC_FILLED,   0,        2) \
    X(side,         int8_t,   1,              TPC_PER_TRACK, TPC_FILLED,   0,        2) \
    X(time0_error,  float,    1,              TPC_PER_TRACK, TPC_FILLED,   NAN,      2) \
    X(time0_range,  float,    2,              TPC_PER_TRACK, TPC_FILLED,   NAN,      2) \
    X(mass,         float,    1,              TPC_PER_TRACK, TPC_FILLED,   0.13957,  2) \
    X(collision,    int32_t,  1,              TPC_PER_TRACK, TPC_FILLED,   -1,       3)
/* clang-format on */

typedef struct {
    uint64_t count, hit_count;
#define TPC_DECLARE_ARRAY(name, type, width, per, presence, fill, edition) type *name;
    TPC_TRACK_ARRAYS(TPC_DECLARE_ARRAY)
#undef TPC_DECLARE_ARRAY
} TpcTracks;

typedef struct {
    const char *name;
    char type[4];   /* NumPy's code without the byte order: "f4", "u1", "i4" */
    uint32_t width; /* values per row */
    TpcPer per;
    TpcPresence presence;
    double fill;   /* what a reader fills in */
    int edition;   /* the same for arrays that came with one release, and higher for a later one */
    size_t offset; /* of its pointer in TpcTracks */
} TpcTrackArray;

enum { TPC_TRACK_ARRAY_COUNT = (sizeof(TpcTracks) - 2 * sizeof(uint64_t)) / sizeof(void *) };
extern const TpcTrackArray tpc_track_arrays[TPC_TRACK_ARRAY_COUNT];
#define TPC_EACH_TRACK_ARRAY(array)                                                                                    \
    for (const TpcTrackArray *array = tpc_track_arrays; (array) < tpc_track_arrays + TPC_TRACK_ARRAY_COUNT; (array)++)

void *tpc_array_values(const TpcTracks *tracks, const TpcTrackArray *array);
void tpc_array_point(TpcTracks *tracks, const TpcTrackArray *array, void *values);
/* These two follow from the counts of `tracks`. */
uint64_t tpc_array_rows(const TpcTracks *tracks, const TpcTrackArray *array);
uint64_t tpc_array_bytes(const TpcTracks *tracks, const TpcTrackArray *array);
/* Sets every value to the array's `fill`. */
void tpc_array_fill(const TpcTracks *tracks, const TpcTrackArray *array);

/* A hash of every array. It is the same on every backend and for every number of threads. A later edition whose arrays
 * are all just filled in adds nothing, so stored tracks keep the hash that was recorded with them. */
uint64_t tpc_tracks_hash(const TpcTracks *tracks);

/* A collision that the tracks have shown, or whose time was given. */
typedef struct {
    float time0, time0_error; /* the error is 0 for a time that was given */
    float z, z_error;
    uint32_t tracks; /* that name it */
} TpcCollision;

/* ---- moving a track: along a helix in the nominal field, without material ---- */

typedef struct {
    double x, alpha, param[5], cov[15];
} TpcTrackState;

/* A track's inner end for a collision at `time0`: z moves by side * drift_velocity * (time0 - the track's time0).
 * False if there is no such track. */
bool tpc_track_state(const TpcDetector *detector, const TpcTracks *tracks, uint64_t track, double time0,
                     TpcTrackState *state);
/* To the plane at `x` in the frame `alpha`, which it crosses towards growing x, by less than half a turn either way.
 * False, with the state as it was, if it never gets there. */
bool tpc_propagate_to_x(const TpcDetector *detector, TpcTrackState *state, double x, double alpha);
/* Likewise, to its closest approach to a global point, seen along the beam. alpha becomes its heading there, and `dca`
 * the track minus the point in y and z. */
bool tpc_propagate_to_point(const TpcDetector *detector, TpcTrackState *state, const double point[3], double dca[2]);

/* ---- history: what each stage made, for QA and debugging ---- */

#define TPC_NONE UINT32_MAX

typedef enum {
    TPC_CLASS_UNATTACHED,
    TPC_CLASS_LOOPER,   /* on a looper's path beyond its hits */
    TPC_CLASS_ADJACENT, /* beside a track's hit */
    TPC_CLASS_REJECTED, /* listed by a track that does not accept it */
    TPC_CLASS_ON_TRACK,
    TPC_CLASS_COUNT
} TpcClusterClass;

/* Which values of remove_clusters leave a cluster out of the compressed ones. It does not depend on them. */
typedef enum {
    TPC_FATE_PROTECTED,  /* none: it is on or beside a track that is worth keeping */
    TPC_FATE_UNATTACHED, /* only `unattached` */
    TPC_FATE_USELESS,    /* `useless` too */
    TPC_FATE_COUNT
} TpcClusterFate;

typedef enum {
    TPC_MERGE_WITHIN_SECTOR,
    TPC_MERGE_ACROSS_SECTORS,
    TPC_MERGE_ACROSS_ELECTRODE,
    TPC_MERGE_LOOPER_LEGS,
    TPC_MERGE_KIND_COUNT
} TpcMergeKind;

typedef enum {
    TPC_MERGE_ACCEPTED,
    TPC_MERGE_UNREACHABLE, /* the two cannot be moved to a common plane */
    TPC_MERGE_CUT_CHI2,    /* chi2 is above `limit` */
    TPC_MERGE_OUTBID,      /* it passed, but one of the two has a partner of lower cost; `limit` is that cost */
    TPC_MERGE_VERDICT_COUNT
} TpcMergeVerdict;

/* A candidate pair: two sector tracks, the inner one first, or for looper legs two collected tracks. */
typedef struct {
    uint32_t first, second;
    uint8_t kind, verdict; /* TpcMergeKind, TpcMergeVerdict */
    int16_t gap;           /* pad rows between the two; negative if they overlap */
    float residual[5];     /* second minus first, in the five track parameters, where they meet */
    float sigma[5];        /* the residuals' standard deviations */
    float chi2, cost;      /* cost: chi2 and a penalty for vague or distant partners; the lowest wins */
    float limit;           /* the value that decided, see TpcMergeVerdict; for an accepted pair the chi2 cut */
} TpcMergePair;

/* A cluster that the rebuild considered for a collected track. */
typedef struct {
    uint32_t track, cluster;
    uint8_t row, rank; /* rank 0 fits best */
    uint16_t chosen;   /* 1 if the track ended up with it */
} TpcCandidate;

typedef struct TpcDecisions TpcDecisions;

typedef struct {
    uint32_t *link;          /* per cluster: its mutual neighbour one row further out, or TPC_NONE */
    TpcTracks seeds;         /* the segments that were followed: hit lists only, the other arrays are zero */
    TpcTracks sector_tracks; /* fitted; x is that of the innermost hit */
    TpcMergePair *pairs;
    uint64_t pair_count;
    uint32_t *collected_of;   /* per sector track: the collected track that it went into */
    TpcTracks collected;      /* merged sector tracks, one per looper leg, before the rebuild: hit lists and time0 */
    TpcCandidate *candidates; /* by track, row and rank */
    uint64_t candidate_count;
    uint32_t *track_of;      /* per collected track: the final track that it is, or is a leg of; TPC_NONE if removed */
    float *hit_residual;     /* per final hit: cluster minus track in y and z, then their standard deviations */
    TpcDecisions *decisions; /* with TPC_WANT_HISTORY, for the tpc_why_ functions */
} TpcHistory;

/* The decision behind a loss. Its texts are constants, in UTF-8. */
typedef struct {
    const char *stage, *what; /* "merge", "the gap is too long"; NULL if there is nothing to tell */
    const char *setting;      /* that sets the limit, or NULL */
    const char *quantity;     /* the name of the value that failed; NULL if there is none */
    float value, limit;
    uint32_t collected[2]; /* the tracks concerned, or TPC_NONE */
    uint32_t pair, rival;  /* among the history's pairs: theirs, and one that was preferred; or TPC_NONE */
} TpcCause;

TpcCause tpc_why_removed(const TpcHistory *history, uint32_t collected);
TpcCause tpc_why_refused(const TpcHistory *history, uint64_t pair);

enum { TPC_MAX_OBSTACLES = 8 };

/* Every rule that keeps two tracks apart, in the order of the chain. */
typedef struct {
    const char *place; /* "at their outer turn" */
    int count;
    TpcCause causes[TPC_MAX_OBSTACLES];
    double passing[TPC_MAX_OBSTACLES]; /* a value of each cause's setting with which it passes; NaN if there is none */
} TpcObstacles;

/* Of collected tracks that should be one, takes two in different final tracks that follow each other, and tells why
 * neither the merger nor the joining of legs united them. */
TpcObstacles tpc_obstacles(const TpcHistory *history, const uint32_t *collected, uint32_t count);
/* The first of these. */
TpcCause tpc_why_apart(const TpcHistory *history, const uint32_t *collected, uint32_t count);

/* The rows through which a seed was followed. If it did not find its own hits again, the first lies above the last. */
typedef struct {
    int16_t first_row, last_row;
    int16_t hits_needed; /* to become a sector track, in its round */
} TpcSeedReach;

/* These two need TPC_WANT_HISTORY. Without it the reach is all 0, and the settings are NULL. */
TpcSeedReach tpc_seed_reach(const TpcHistory *history, uint32_t seed);
const TpcSettings *tpc_history_settings(const TpcHistory *history);

/* ---- debug rows: what the kernels' DEBUG_ROW lines wrote ---- */

enum { TPC_DEBUG_COLUMNS = 12 };

typedef union {
    int32_t whole;
    float real;
} TpcDebugValue;

typedef struct {
    int32_t table;
    TpcDebugValue values[TPC_DEBUG_COLUMNS];
} TpcDebugRow;

typedef struct {
    const char *name, *columns[TPC_DEBUG_COLUMNS];
    bool is_whole[TPC_DEBUG_COLUMNS];
    int column_count;
    const TpcDebugRow *rows; /* sorted by their first value, then by their second, and so on */
    uint64_t row_count;
} TpcDebugTable;

/* ---- tracking ---- */

typedef enum { TPC_BACKEND_AUTO, TPC_BACKEND_CPU, TPC_BACKEND_CUDA, TPC_BACKEND_HIP } TpcBackend;

/* Run-time compilation, for GPUs: the kernels are compiled with the settings as constants, before the first run and
 * whenever the settings change. Any member that is set turns it on. The texts must last as long as the tracker. */
typedef struct {
    bool enabled;
    bool fast_math;     /* gives up exact rounding, and with it the hash */
    const char *source; /* a working tree to take the kernels from; NULL: those built in */
    const char *cache;  /* the folder for compiled kernels; NULL: ~/.cache/tpctrack */
} TpcRtcOptions;

/* Aids for finding faults in kernels. None changes a result. */
enum {
    TPC_DEBUG_GARBAGE = 1,        /* every buffer is filled with nonsense when it is taken */
    TPC_DEBUG_SEPARATE = 2,       /* every buffer is an allocation of its own, so that memory checkers see overruns */
    TPC_DEBUG_WAIT = 4,           /* every step is waited for, so that a failure names the kernel that caused it */
    TPC_DEBUG_LIST_BUFFERS = 8,   /* every buffer is listed on stderr when it is taken */
    TPC_DEBUG_BASELINE_CPU = 16,  /* the CPU uses the kernels that run on any processor */
    TPC_DEBUG_NO_AVX512 = 32,     /* it goes no further than AVX2 */
    TPC_DEBUG_SMALLEST_PARTS = 64 /* the input comes sector by sector, however small it is */
};

typedef struct {
    TpcBackend backend; /* one that is asked for by name never falls back */
    int device;
    int threads;           /* 0: all cores */
    uint64_t memory_limit; /* bytes of working memory; 0: no limit */
    TpcRtcOptions rtc;
    unsigned debug; /* TPC_DEBUG_ bits; the variables TPCTRACK_DEBUG and TPCTRACK_CPU add to them */
} TpcTrackerOptions;

typedef struct {
    const char *name, *stage; /* transfers are the stage "transfer" */
    uint32_t launches;
    double ms;
    double cpu_ms; /* the part of that in which it had the processor; 0 unless the CPU tracks on one thread */
} TpcKernelTime;

/* One launch or transfer. Its times are milliseconds of CLOCK_MONOTONIC. */
typedef struct {
    const char *name, *stage;
    bool on_side_queue; /* a transfer or kernel that goes on beside the others */
    double start_ms, end_ms;
} TpcStep;

/* What to hand back beside the tracks. None of it changes them. The stages are the history without its bulky parts:
 * links, seeds, candidates and residuals. */
enum {
    TPC_WANT_CLUSTER_OWNERS = 1,
    TPC_WANT_STAGES = 2,
    TPC_WANT_HISTORY = 4 | TPC_WANT_STAGES,
    TPC_WANT_RESIDUALS = 8, /* history.hit_residual, without the rest of the history */
    TPC_WANT_CLUSTERS = 16, /* the clusters that were tracked */
    TPC_WANT_PEAKS = 32,    /* of clusters that were found in pages or digits */
    TPC_WANT_DEBUG_ROWS = 64
};

/* The sample at a cluster's peak. Such clusters lie in the order of their peaks within a plane. */
#define TPC_PEAK(time_bin, pad) ((uint32_t)(time_bin) << 8 | (uint32_t)(pad))

/* Damage in the input that the run went past. */
typedef struct {
    const char *what; /* a constant text that reads well before a count: "damaged pages, read in part or not at all" */
    uint64_t count;
    uint64_t offset; /* the byte at which the first of them lies; 0: not known */
} TpcNote;

enum { TPC_MAX_NOTES = 16 };

/* It belongs to the tracker and lasts until that tracker's next run, whose input may be a part of it. */
typedef struct {
    TpcTracks tracks;
    const TpcCollision *collisions; /* in order of time */
    uint32_t collision_count;
    uint32_t *cluster_track; /* with TPC_WANT_CLUSTER_OWNERS, per cluster: a track or TPC_NONE */
    uint8_t *cluster_class;  /* likewise: a TpcClusterClass */
    TpcHistory history;      /* with TPC_WANT_STAGES or TPC_WANT_HISTORY */
    double wall_ms;          /* from the input in host memory to tracks in host memory */
    double cpu_ms;           /* the part of that in which it had the processor, as for a kernel */
    uint64_t peak_bytes;     /* the most working memory in use at once */
    uint64_t reserved_bytes; /* the most allocated at once, with the gaps between buffers and room for earlier events */
    const TpcKernelTime *kernels; /* in the order of their first launch */
    int kernel_count;
    const TpcEvent *clusters; /* with TPC_WANT_CLUSTERS: those that hit_cluster counts */
    uint32_t cluster_count;
    const uint32_t *cluster_peak; /* with TPC_WANT_PEAKS, per cluster: a TPC_PEAK; NULL for other input */
    TpcNote notes[TPC_MAX_NOTES];
    int note_count;
    TpcCompressed compressed; /* with the setting `compress`: the clusters, in O2's mode 7 */
    const TpcStep *steps;     /* what `kernels` sums up, in the order of queueing */
    int step_count;
    const TpcDebugTable *debug_tables; /* with TPC_WANT_DEBUG_ROWS: those that have rows, by name */
    int debug_table_count;
    uint8_t *cluster_fate;     /* with TPC_WANT_CLUSTER_OWNERS, per cluster: a TpcClusterFate */
    uint32_t removed_clusters; /* that `compressed` lacks, by the setting remove_clusters */
} TpcResult;

typedef struct TpcTracker TpcTracker;

const char *tpc_version(void);
const char *tpc_backend_name(TpcBackend backend);
bool tpc_backend_built(TpcBackend backend);
/* False if the backend has no such device. */
bool tpc_device_name(TpcBackend backend, int device, char *name, size_t size);
/* The version that a GPU's driver reports, such as "CUDA 13.0". False if there is no driver, as for the CPU. */
bool tpc_driver_name(TpcBackend backend, char *name, size_t size);
/* True if the machine has such a GPU, or its driver, but this build can use none; `why` says why. */
bool tpc_backend_barred(TpcBackend backend, TpcError *why);

TpcTracker *tpc_tracker_create(const TpcTrackerOptions *options, TpcError *error);
void tpc_tracker_destroy(TpcTracker *tracker);
/* The options in force, with the backend and the number of threads decided. */
TpcTrackerOptions tpc_tracker_options(const TpcTracker *tracker);
/* Why TPC_BACKEND_AUTO passed over a GPU that the machine has; NULL if it did not. */
const char *tpc_tracker_note(const TpcTracker *tracker);

/* Host memory that uploads at full speed. The input may also lie in any other memory. */
void *tpc_host_alloc(TpcTracker *tracker, size_t bytes, TpcError *error);
void tpc_host_free(TpcTracker *tracker, void *memory);

/* Runs the chain. `want` is a set of TPC_WANT_ bits. Returns NULL on failure. */
const TpcResult *tpc_track(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                           const TpcEvent *event, unsigned want, TpcError *error);

/* Runs the chain as far as the clusters, from any input. The result has them, and no tracks. `want` may add
 * TPC_WANT_PEAKS. */
const TpcResult *tpc_find_clusters(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                                   const TpcEvent *event, unsigned want, TpcError *error);

/* Fits stored tracks again from their hit lists, as the refit_ settings say. Track i of the result is track i of
 * `tracks`, with the same hits. */
const TpcResult *tpc_refit(TpcTracker *tracker, const TpcDetector *detector, const TpcSettings *settings,
                           const TpcEvent *event, const TpcTracks *tracks, TpcError *error);

/* ---- calibration ---- */

/* The 68.3% quantiles of |residual| over its standard deviation, in y and z: 1 if the errors are right. */
typedef struct {
    double hit[2];    /* of a hit against the rest of its track */
    double halves[2]; /* of the two parts of a track, fitted separately, where they meet */
} TpcPulls;

typedef struct {
    uint64_t tracks, hits;                  /* that the fit used */
    bool widths_measured, charges_measured; /* if not, the settings that concern them stay as they were */
    TpcPulls before, after;
} TpcCalibrationReport;

/* Fits the cluster model and the corrections of dE/dx to the events, without truth, in a few rounds of tracking. It
 * reads only as many events as it needs. `settings` changes only on success; too few tracks are bad input. */
bool tpc_calibrate(TpcTracker *tracker, const TpcDetector *detector, TpcSettings *settings,
                   const TpcEvent *const *events, int event_count, TpcCalibrationReport *report, TpcError *error);
/* Whether tpc_calibrate may change a setting. */
bool tpc_setting_is_fitted(int index);

#ifdef __cplusplus
}
#endif
#endif
