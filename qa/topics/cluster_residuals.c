/* Residuals and pulls of single hits, which show without truth whether the tracker's cluster errors suit the data.
 *
 * A residual is the cluster minus its track, fitted without that cluster. The pull divides it by its standard
 * deviation, which has the errors of both. */
#include "qa/topics/topic.h"

#include <math.h>
#include <stdlib.h>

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
    uint32_t *counts; /* by plane and slice */
    size_t slices;
} Occupancy;

static size_t slice_of(const TpcCluster *cluster) { return (size_t)cluster_time(cluster) / SLICE_BINS; }

static bool count_occupancy(Occupancy *occupancy, const TpcEvent *tpc) {
    occupancy->slices = 1;
    for (uint32_t i = 0; i < tpc->plane_start[TPC_PLANES]; i++)
        if (slice_of(&tpc->clusters[i]) >= occupancy->slices) occupancy->slices = slice_of(&tpc->clusters[i]) + 1;
    occupancy->counts = calloc(TPC_PLANES * occupancy->slices, sizeof *occupancy->counts);
    if (!occupancy->counts) return false;
    for (size_t plane = 0; plane < TPC_PLANES; plane++)
        for (uint32_t i = tpc->plane_start[plane]; i < tpc->plane_start[plane + 1]; i++)
            occupancy->counts[plane * occupancy->slices + slice_of(&tpc->clusters[i])]++;
    return true;
}

/* Clusters per m^2 of the row's plane, in y and z. */
static double occupancy_at(const Occupancy *occupancy, const TpcDetector *detector, int plane,
                           const TpcCluster *cluster) {
    const TpcRow *row = &detector->rows[plane % TPC_ROWS];
    const double area_cm2 = (double)row->pads * row->pad_width * SLICE_BINS * detector->drift_velocity;
    return 1e4 * occupancy->counts[(size_t)plane * occupancy->slices + slice_of(cluster)] / area_cm2;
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

/* ---- filling ---- */

/* The sums of the magnitudes along one track. */
typedef struct {
    double residual, pull;
    int hits;
} TrackSums;

/* For compare, a track stands for all its hits with one width: that of a normal distribution of their mean size. */
static void attribute_to_track(Coordinate *coordinate, uint64_t track, const TrackSums *sums) {
    if (sums->hits == 0) return;
    const double scale = sqrt(M_PI / 2) / sums->hits;
    qa_attribute(coordinate->residual_width, qa_track_object(track), scale * sums->residual, sums->hits);
    qa_attribute(coordinate->pull_width, qa_track_object(track), scale * sums->pull, sums->hits);
}

static void fill_coordinate(Coordinate *coordinate, TrackSums *sums, const int bins[AXES], double residual_cm,
                            double sigma_cm) {
    const double residual = 10 * residual_cm, pull = residual_cm / sigma_cm;
    sums->residual += fabs(residual);
    sums->pull += fabs(pull);
    sums->hits++;
    const int residual_bin = histogram_bin(&RESIDUAL_AXIS, residual), pull_bin = histogram_bin(&PULL_AXIS, pull);
    for (int axis = 0; axis < AXES; axis++) {
        qa_fill_bins(coordinate->residuals[axis], bins[axis], residual_bin);
        qa_fill_bins(coordinate->pulls[axis], bins[axis], pull_bin);
    }
    qa_spread_add(coordinate->residual_width->spread, residual);
    qa_spread_add(coordinate->pull_width->spread, pull);
}

static void fill_track(ClusterResiduals *topic, const QaEvent *event, const Occupancy *occupancy, uint64_t track) {
    const TpcTracks *tracks = &event->result->tracks;
    const TpcDetector *detector = event->detector;
    const double time0 = tracks->time0[track];
    const int dip_bin = histogram_bin(&AXIS[VS_ANGLE], degrees_of_slope(tracks->param[QA_PARAMETERS * track + 3]));
    Circle circle = {.sector = -1};
    TrackSums sums[COORDINATES] = {0};
    int plane = 0;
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
                                 [VS_OCCUPANCY] = occupancy_at(occupancy, detector, plane, cluster)};
        int bins[AXES];
        for (int axis = 0; axis < AXES; axis++) bins[axis] = histogram_bin(&AXIS[axis], at[axis]);
        fill_coordinate(&topic->coordinates[0], &sums[0], bins, residual[0], sigma[0]);
        bins[VS_ANGLE] = dip_bin;
        fill_coordinate(&topic->coordinates[1], &sums[1], bins, residual[1], sigma[1]);
    }
    for (int i = 0; i < COORDINATES; i++) attribute_to_track(&topic->coordinates[i], track, &sums[i]);
}

static bool fill(void *state, const QaEvent *event) {
    const TpcTracks *tracks = &event->result->tracks;
    if (!event->result->history.hit_residual) return true;
    Occupancy occupancy;
    if (!count_occupancy(&occupancy, &event->event->tpc)) return false;
    const uint64_t step = tracks->hit_count / MOST_HITS + 1;
    for (uint64_t track = 0; track < tracks->count; track += step) fill_track(state, event, &occupancy, track);
    free(occupancy.counts);
    return true;
}

const QaTopic qa_cluster_residuals_topic = {sizeof(ClusterResiduals), false, book, fill};
