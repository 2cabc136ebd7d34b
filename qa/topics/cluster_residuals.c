/* Residuals and pulls of single hits, which show without truth whether the tracker's cluster errors suit the data.
 *
 * A residual is the cluster minus its track, fitted without that cluster. The pull divides it by its standard
 * deviation, which has the errors of both. */
#include "qa/topics/topic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COORDINATES = 2, RESIDUAL_VALUES = 2 * COORDINATES };
enum { VS_ROW, VS_DRIFT, VS_ANGLE, VS_CHARGE, VS_OCCUPANCY, AXES };

/* Of an event with more hits, every n-th track is taken. These give a width to about a percent in every pad row. */
enum { MOST_HITS = 1000000 };

/* Occupancy is counted over a whole pad row, in slices of this many time bins: about 33 cm of drift. */
enum { SLICE_BINS = 64 };

static const HistogramAxis AXIS[AXES] = {{"pad row", TPC_ROWS, 0, TPC_ROWS, false},
                                         {"drift length (cm)", 25, 0, 250, false},
                                         {"angle (degrees)", 18, 0, 90, false},
                                         {"total charge (ADC)", 24, 5, 5000, true},
                                         {"occupancy (clusters per m^{2})", 20, 1, 1e4, true}};
static const char *const AXIS_NAME[AXES] = {"Row", "Drift", "Angle", "Charge", "Occupancy"};
static const HistogramAxis RESIDUAL_AXIS = {"residual (mm)", 160, -16, 16, false};
static const HistogramAxis PULL_AXIS = {"pull", 60, -6, 6, false};

typedef struct {
    QaCounts *residuals[AXES], *pulls[AXES];
    QaFigure *residual_width, *pull_width;
} Coordinate;

typedef struct {
    Coordinate coordinates[COORDINATES]; /* y, z */
} ClusterResiduals;

static QaFigure *book_width(QaSums *sums, String name, String title, QaBetter better, const char *unit) {
    return qa_book_figure(sums, QA_BLOCK_TRACKS,
                          (QaFigureInfo){name.text, title.text, QA_QUANTILE, QA_ON_SAME_DATA(better), unit});
}

static void book_coordinate(Coordinate *coordinate, QaSums *sums, const char *name, const char *symbol) {
    const String residual = string_format("cluster residual in %s", symbol);
    const String pull = string_format("cluster pull in %s", symbol);
    for (int axis = 0; axis < AXES; axis++) {
        const String suffix = string_format("%s_vs_%s", name, AXIS_NAME[axis]);
        coordinate->residuals[axis] =
            qa_book(sums, string_format("cluster_res_%s", suffix.text).text, residual.text, AXIS[axis], RESIDUAL_AXIS);
        qa_book_profiles(sums, coordinate->residuals[axis], "cluster_", suffix.text, residual.text,
                         "mean residual (mm)", "residual width (mm)");
        coordinate->pulls[axis] =
            qa_book(sums, string_format("cluster_pull_%s", suffix.text).text, pull.text, AXIS[axis], PULL_AXIS);
        qa_book_profiles(sums, coordinate->pulls[axis], "cluster_pull_", suffix.text, pull.text, "mean pull",
                         "pull width");
    }
    coordinate->residual_width = book_width(sums, string_format("cluster_res_%s_mm", symbol),
                                            string_format("Cluster residual in %s", symbol), QA_LOWER, "mm");
    coordinate->pull_width = book_width(sums, string_format("cluster_pull_%s", symbol),
                                        string_format("Cluster pull in %s", symbol), QA_NEAR_ONE, NULL);
}

static void book(void *state, QaSums *sums) {
    ClusterResiduals *topic = state;
    book_coordinate(&topic->coordinates[0], sums, "Y", "y");
    book_coordinate(&topic->coordinates[1], sums, "Z", "z");
}

/* ---- occupancy ---- */

typedef struct {
    const TpcEvent *tpc;
    uint32_t *counts[TPC_PLANES]; /* by slice, up to the plane's last cluster */
} Occupancy;

enum { MOST_SLICES = (1 << 18) / SLICE_BINS }; /* a cluster's time has 18 bits of whole bins */

static size_t slice_of(const TpcCluster *cluster) { return (uint32_t)cluster_time(cluster) / SLICE_BINS; }

static bool count_occupancy(void *context, QaSpan planes) {
    Occupancy *occupancy = context;
    const TpcEvent *tpc = occupancy->tpc;
    uint32_t counts[MOST_SLICES] = {0};
    for (uint64_t plane = planes.first; plane < planes.end; plane++) {
        size_t last = 0;
        for (size_t i = tpc->plane_start[plane], end = tpc->plane_start[plane + 1]; i < end; i++) {
            const size_t slice = slice_of(&tpc->clusters[i]);
            counts[slice]++;
            if (slice > last) last = slice;
        }
        const size_t bytes = (last + 1) * sizeof *counts;
        occupancy->counts[plane] = malloc(bytes);
        if (!occupancy->counts[plane]) return false;
        memcpy(occupancy->counts[plane], counts, bytes);
        memset(counts, 0, bytes);
    }
    return true;
}

/* Clusters per m^2 of the row's plane, in y and z. */
static double occupancy_at(const Occupancy *occupancy, const TpcDetector *detector, int plane,
                           const TpcCluster *cluster) {
    const TpcRow *row = &detector->rows[plane % TPC_ROWS];
    const double area_cm2 = (double)row->pads * row->pad_width * SLICE_BINS * detector->drift_velocity;
    return 1e4 * occupancy->counts[plane][slice_of(cluster)] / area_cm2;
}

/* ---- the track's angle at a hit ---- */

/* A track's circle, in the frame of one sector: a point on it, the direction there and the signed curvature. */
typedef struct {
    int sector;
    double x, y, cosine, sine, curvature;
} Circle;

static Circle circle_in_sector(const QaEvent *event, uint64_t track, int sector) {
    const TpcTracks *tracks = &event->result->tracks;
    const float *param = &tracks->param[QA_PARAMETERS * track];
    const double turn = (double)tracks->alpha[track] - tpc_sector_alpha(sector);
    const double phi = asin((double)param[2]) + turn;
    return (Circle){.sector = sector,
                    .x = tracks->x[track] * cos(turn) - param[0] * sin(turn),
                    .y = tracks->x[track] * sin(turn) + param[0] * cos(turn),
                    .cosine = cos(phi),
                    .sine = sin(phi),
                    .curvature = QA_CURVATURE * event->detector->bz * param[4]};
}

static double degrees_of_slope(double slope) { return atan(fabs(slope)) * (180 / M_PI); }

/* The angle between the circle and the x axis at a point on it. Along a circle, d sin(phi) = curvature dx and
 * d cos(phi) = -curvature dy, which also holds for a straight line. Energy loss is ignored. */
static double crossing_angle(const Circle *circle, const float position[3]) {
    const double sine = circle->sine + circle->curvature * (position[0] - circle->x);
    const double cosine = circle->cosine - circle->curvature * (position[1] - circle->y);
    return degrees_of_slope(sine / cosine);
}

/* ---- finding the bins, on all threads ---- */

/* The bins of a hit in one coordinate. */
typedef struct {
    uint8_t axes[AXES], residual, pull;
    uint16_t residual_width, pull_width;
} Bins;

typedef struct {
    uint64_t first;                                  /* of its entries in Sample.bins */
    int hits;                                        /* that are fitted, and have such an entry */
    double residual[COORDINATES], pull[COORDINATES]; /* the sums of their magnitudes */
} SampledTrack;

typedef struct {
    const QaEvent *event;
    uint64_t step, count; /* every step-th track is taken */
    SampledTrack *tracks;
    Bins (*bins)[COORDINATES];
    Occupancy occupancy;
} Sample;

/* `fit` is the hit's part of hit_residual. */
static Bins measure_coordinate(SampledTrack *track, int coordinate, const int axes[AXES], const float *fit) {
    const double residual_cm = fit[coordinate], residual = 10 * residual_cm;
    const double pull = residual_cm / fit[COORDINATES + coordinate];
    track->residual[coordinate] += fabs(residual);
    track->pull[coordinate] += fabs(pull);
    Bins bins = {.residual = (uint8_t)histogram_bin(&RESIDUAL_AXIS, residual),
                 .pull = (uint8_t)histogram_bin(&PULL_AXIS, pull),
                 .residual_width = (uint16_t)qa_spread_bin(residual),
                 .pull_width = (uint16_t)qa_spread_bin(pull)};
    for (int axis = 0; axis < AXES; axis++) bins.axes[axis] = (uint8_t)axes[axis];
    return bins;
}

static void measure_track(const Sample *sample, uint64_t track, SampledTrack *sampled) {
    const QaEvent *event = sample->event;
    const TpcTracks *tracks = &event->result->tracks;
    const TpcDetector *detector = event->detector;
    const double time0 = tracks->time0[track];
    const int dip_bin = histogram_bin(&AXIS[VS_ANGLE], degrees_of_slope(tracks->param[QA_PARAMETERS * track + 3]));
    Circle circle = {.sector = -1};
    int plane = 0;
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
        __builtin_prefetch(&event->event->tpc.clusters[tracks->hit_cluster[hit]]);
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
        const float *residual = &event->result->history.hit_residual[RESIDUAL_VALUES * hit];
        const float *sigma = residual + COORDINATES;
        if (!(tracks->hit_state[hit] & TPC_HIT_FITTED) || !(sigma[0] > 0 && sigma[1] > 0)) continue;
        const TpcCluster *cluster = &event->event->tpc.clusters[tracks->hit_cluster[hit]];
        plane = qa_plane_of(&event->event->tpc, tracks->hit_cluster[hit], plane);
        if (circle.sector != plane / TPC_ROWS) circle = circle_in_sector(event, track, plane / TPC_ROWS);
        float position[3];
        tpc_cluster_position(detector, plane, cluster, time0, position);
        const double at[AXES] = {[VS_ROW] = plane % TPC_ROWS + 0.5,
                                 [VS_DRIFT] =
                                     (cluster_time(cluster) - time0 - detector->time_offset) * detector->drift_velocity,
                                 [VS_ANGLE] = crossing_angle(&circle, position),
                                 [VS_CHARGE] = cluster->q_total,
                                 [VS_OCCUPANCY] = occupancy_at(&sample->occupancy, detector, plane, cluster)};
        int axes[AXES];
        for (int axis = 0; axis < AXES; axis++) axes[axis] = histogram_bin(&AXIS[axis], at[axis]);
        Bins *bins = sample->bins[sampled->first + (uint64_t)sampled->hits++];
        bins[0] = measure_coordinate(sampled, 0, axes, residual);
        axes[VS_ANGLE] = dip_bin;
        bins[1] = measure_coordinate(sampled, 1, axes, residual);
    }
}

static bool measure_tracks(void *context, QaSpan span) {
    const Sample *sample = context;
    for (uint64_t i = span.first; i < span.end; i++) measure_track(sample, i * sample->step, &sample->tracks[i]);
    return true;
}

static bool take_sample(Sample *sample, const QaEvent *event) {
    const TpcTracks *tracks = &event->result->tracks;
    sample->event = event;
    sample->occupancy.tpc = &event->event->tpc;
    sample->step = tracks->hit_count / MOST_HITS + 1;
    sample->count = (tracks->count + sample->step - 1) / sample->step;
    sample->tracks = calloc(sample->count + 1, sizeof *sample->tracks);
    if (!sample->tracks) return false;
    for (uint64_t i = 0; i < sample->count; i++) {
        const uint64_t *offset = &tracks->hit_offset[i * sample->step];
        sample->tracks[i + 1].first = sample->tracks[i].first + offset[1] - offset[0];
    }
    sample->bins = calloc(sample->tracks[sample->count].first + 1, sizeof *sample->bins);
    return sample->bins && qa_in_spans(event->threads, TPC_PLANES, count_occupancy, &sample->occupancy) &&
           qa_in_spans(event->threads, sample->count, measure_tracks, sample);
}

/* ---- filling ---- */

static void fill_hit(Coordinate *coordinate, const Bins *bins) {
    for (int axis = 0; axis < AXES; axis++) {
        qa_fill_bins(coordinate->residuals[axis], bins->axes[axis], bins->residual);
        qa_fill_bins(coordinate->pulls[axis], bins->axes[axis], bins->pull);
    }
    coordinate->residual_width->spread->bins[bins->residual_width]++;
    coordinate->pull_width->spread->bins[bins->pull_width]++;
}

/* For compare, a track stands for all its hits with one width: that of a normal distribution of their mean size. */
static void fill_coordinate(Coordinate *coordinate, int index, const Sample *sample) {
    for (uint64_t i = 0; i < sample->count; i++) {
        const SampledTrack *track = &sample->tracks[i];
        if (track->hits == 0) continue;
        for (int hit = 0; hit < track->hits; hit++)
            fill_hit(coordinate, &sample->bins[track->first + (uint64_t)hit][index]);
        const uint32_t object = qa_track_object(i * sample->step);
        const double scale = sqrt(M_PI / 2) / track->hits;
        qa_attribute(coordinate->residual_width, object, scale * track->residual[index], track->hits);
        qa_attribute(coordinate->pull_width, object, scale * track->pull[index], track->hits);
    }
}

static bool fill(void *state, const QaEvent *event) {
    ClusterResiduals *topic = state;
    if (!event->result->history.hit_residual) return true;
    Sample sample = {0};
    const bool ok = take_sample(&sample, event);
    for (int i = 0; ok && i < COORDINATES; i++) fill_coordinate(&topic->coordinates[i], i, &sample);
    for (int plane = 0; plane < TPC_PLANES; plane++) free(sample.occupancy.counts[plane]);
    free(sample.tracks);
    free(sample.bins);
    return ok;
}

const QaTopic qa_cluster_residuals_topic = {sizeof(ClusterResiduals), false, book, fill};
