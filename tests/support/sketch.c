#include "tests/support/sketch.h"

#include <stdlib.h>

#include "tests/support/helpers.h"

Sketch sketch;

static const double STEP = 0.25, SCATTER = 0.03; /* cm */
static const double CHARGE_PER_CM = 70, STEEPEST_SNP = 0.98;

typedef struct {
    double x, y, z, phi;
} Point;

void sketch_begin(void) {
    static TpcEvent event;
    TpcDetector detector = tpc_detector_nominal();
    detector.uniform_field = true;
    sketch.mark_count = sketch.flight_count = 0, sketch.random = 1;
    trial_begin(&event, detector);
    trial_set("gas_energy_loss", 0);
    /* A sketch's charges are exactly proportional to the path. */
    for (int i = 0; i < tpc_setting_count(); i++)
        if (tpc_setting_is_fitted(i) && strncmp(tpc_setting_info(i)->name, "dedx_", 5) == 0)
            trial_set(tpc_setting_info(i)->name, 0);
}

static double curvature_per_qpt(void) { return -0.000299792458 * trial.detector.bz; }

/* In the frame rotated by alpha. */
static Point point_at(const Flight *flight, double arc, double alpha) {
    const double half_turn = curvature_per_qpt() * flight->qpt * arc / 2, phi = flight->phi - alpha;
    const double chord = half_turn == 0 ? arc : arc * sin(half_turn) / half_turn;
    return (Point){flight->x * cos(alpha) + flight->y * sin(alpha) + chord * cos(phi + half_turn),
                   flight->y * cos(alpha) - flight->x * sin(alpha) + chord * sin(phi + half_turn),
                   flight->z + flight->tgl * arc, phi + 2 * half_turn};
}

Flight looper_around(double r, double phi, double radius, double z, double tgl, double turns) {
    const double nearest = r - fabs(radius), sense = radius > 0 ? 1 : -1;
    return (Flight){.x = nearest * cos(phi),
                    .y = nearest * sin(phi),
                    .z = z,
                    .phi = phi - sense * M_PI / 2,
                    .tgl = tgl,
                    .qpt = 1 / (radius * curvature_per_qpt()),
                    .length = 2 * M_PI * fabs(radius) * turns};
}

Mark *sketch_add(Mark mark) {
    REQUIRE(sketch.mark_count < MOST_MARKS);
    sketch.marks[sketch.mark_count] = mark;
    return &sketch.marks[sketch.mark_count++];
}

static uint8_t packed_width(double width) { return (uint8_t)fmin(255, 32 * width + 0.5); }

/* A cluster as wide as diffusion and inclination make it. */
static void cross_row(const Flight *flight, double arc, int azimuth, int row) {
    const TpcDetector *detector = &trial.detector;
    const TpcRow *pads = &detector->rows[row];
    const Point at = point_at(flight, arc, tpc_sector_alpha(azimuth));
    const double side = at.z < 0 ? -1 : 1, velocity = detector->drift_velocity, height = pads->pad_height;
    const double y = at.y + SCATTER * random_gauss(&sketch.random);
    const double drift = detector->drift_length - fabs(at.z) + SCATTER * random_gauss(&sketch.random);
    const double pad = side * y / pads->pad_width + 0.5 * (pads->pads - 1);
    if (pad < 0 || pad > pads->pads - 1 || drift < 0 || fabs(sin(at.phi)) > STEEPEST_SNP) return;
    const double across = height * tan(at.phi), along = height * flight->tgl / cos(at.phi);
    const double charge = CHARGE_PER_CM * sqrt(height * height + across * across + along * along);
    const TpcCluster cluster = {
        .time_flags = (uint32_t)lrint(64 * (flight->time0 + detector->time_offset + drift / velocity)),
        .pad = (uint16_t)lrint(64 * pad),
        .sigma_pad = packed_width(sqrt(0.015 + 4.4e-4 * drift + across * across / 12) / pads->pad_width),
        .sigma_time = packed_width(sqrt(0.053 + 4.9e-4 * drift + along * along / 12) / velocity),
        .q_max = (uint16_t)(charge / 4),
        .q_total = (uint16_t)charge};
    const int sector = azimuth + (side < 0 ? TPC_SECTORS / 2 : 0);
    sketch_add((Mark){cluster, sector, row, (int)(flight - sketch.flights), arc, sin(at.phi)});
}

int sketch_fly(Flight flight) {
    REQUIRE(sketch.flight_count < MOST_FLIGHTS);
    Flight *kept = &sketch.flights[sketch.flight_count];
    *kept = flight;
    for (int step = 0; step * STEP < (flight.length > 0 ? flight.length : 500); step++) {
        const double arc = step * STEP;
        const Point global = point_at(kept, arc, 0);
        if (hypot(global.x, global.y) > 255) break;
        const int azimuth = (int)(atan2(global.y, global.x) / (20 * DEGREE) + 18) % 18;
        const double alpha = tpc_sector_alpha(azimuth);
        const double from = point_at(kept, arc, alpha).x, to = point_at(kept, arc + STEP, alpha).x;
        for (int row = 0; row < TPC_ROWS; row++) {
            const double x = trial.detector.rows[row].x;
            if ((from < x) != (to < x)) cross_row(kept, arc + STEP * (x - from) / (to - from), azimuth, row);
        }
    }
    return sketch.flight_count++;
}

void sketch_erase(int particle, int first_row, int last_row) {
    int kept = 0;
    for (const Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++)
        if (mark->particle != particle || mark->row < first_row || mark->row > last_row) sketch.marks[kept++] = *mark;
    sketch.mark_count = kept;
}

Mark *sketch_mark(int particle, int row) {
    for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++)
        if (mark->particle == particle && mark->row == row) return mark;
    ck_abort_msg("particle %d has no cluster in row %d", particle, row);
    return NULL;
}

void sketch_move(Mark *mark, double dy, double dz) {
    const double steps = mark->sector < TPC_SECTORS / 2 ? 64 : -64;
    mark->cluster.pad = (uint16_t)(mark->cluster.pad + lrint(steps * dy / trial.detector.rows[mark->row].pad_width));
    mark->cluster.time_flags -= (uint32_t)lrint(steps * dz / trial.detector.drift_velocity);
}

Mark *sketch_add_beside(const Mark *mark, double dy, double dz) {
    Mark *stray = sketch_add(*mark);
    stray->particle = STRAY;
    sketch_move(stray, dy, dz);
    return stray;
}

static int64_t place_of(const Mark *mark) {
    const int64_t plane = mark->sector * TPC_ROWS + mark->row, time = mark->cluster.time_flags & 0xffffff;
    return plane << 40 | time << 16 | mark->cluster.pad;
}

static int by_place(const void *a, const void *b) { return (place_of(a) > place_of(b)) - (place_of(a) < place_of(b)); }

void sketch_finish(void) {
    static TpcCluster clusters[MOST_MARKS];
    static TpcEvent event;
    event = (TpcEvent){.clusters = clusters};
    qsort(sketch.marks, (size_t)sketch.mark_count, sizeof(Mark), by_place);
    for (int i = 0; i < sketch.mark_count; i++) {
        clusters[i] = sketch.marks[i].cluster;
        event.plane_start[sketch.marks[i].sector * TPC_ROWS + sketch.marks[i].row + 1]++;
    }
    for (int plane = 0; plane < TPC_PLANES; plane++) event.plane_start[plane + 1] += event.plane_start[plane];
    trial.event = &event;
}

const TpcResult *sketch_track(void) {
    sketch_finish();
    return trial_track();
}

Finding finding_of(const TpcTracks *tracks, int particle) {
    Finding finding = {.track = -1};
    for (int i = 0; i < sketch.mark_count; i++) finding.drawn += sketch.marks[i].particle == particle;
    for (uint64_t track = 0; track < tracks->count; track++) {
        int own = 0, foreign = 0;
        for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
            if (tracks->hit_state[hit] & TPC_HIT_ON_TRACK)
                ++*(sketch.marks[tracks->hit_cluster[hit]].particle == particle ? &own : &foreign);
        finding.pieces += own > foreign;
        if (own > finding.own) finding.track = (int)track, finding.own = own, finding.foreign = foreign;
    }
    return finding;
}

int assert_found(const TpcTracks *tracks, int particle) {
    const Finding found = finding_of(tracks, particle);
    ck_assert_msg(found.pieces == 1 && found.own >= 0.95 * found.drawn && found.foreign == 0,
                  "particle %d is %d tracks; the best has %d of its %d clusters, and %d others", particle, found.pieces,
                  found.own, found.drawn, found.foreign);
    return found.track;
}

/* The arc at which a flight first passes x on its way outward. */
static double arc_at(const Flight *flight, double alpha, double x) {
    double low = -20, high;
    while (!(point_at(flight, low, alpha).x < x && point_at(flight, high = low + 1, alpha).x >= x))
        REQUIRE(++low < 500);
    for (int halving = 0; halving < 30; halving++) {
        const double middle = (low + high) / 2;
        *(point_at(flight, middle, alpha).x < x ? &low : &high) = middle;
    }
    return low;
}

static void assert_state(const Flight *flight, double z_shift, float x, float alpha, const float *param,
                         const float *cov) {
    const Point at = point_at(flight, arc_at(flight, alpha, x), alpha);
    const double truth[5] = {at.y, at.z + (at.z < 0 ? -z_shift : z_shift), sin(at.phi), flight->tgl, flight->qpt};
    for (int i = 0; i < 5; i++) {
        const double sigma = sqrtf(cov[i * (i + 3) / 2]);
        ck_assert_msg(fabs(param[i] - truth[i]) < 5 * sigma, "parameter %d at x = %g is %g +- %g, not %g", i, x,
                      param[i], sigma, truth[i]);
    }
}

void assert_on_helix(const TpcTracks *t, int track, int particle) {
    const Flight *flight = &sketch.flights[particle];
    const double z_shift = (t->time0[track] - flight->time0) * trial.detector.drift_velocity;
    assert_state(flight, z_shift, t->x[track], t->alpha[track], t->param + 5 * track, t->cov + 15 * track);
    assert_state(flight, z_shift, t->outer_x[track], t->outer_alpha[track], t->outer_param + 5 * track,
                 t->outer_cov + 15 * track);
}

int state_on(const TpcTracks *tracks, int track, const Mark *mark) {
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
        if (tracks->hit_cluster[hit] == (uint32_t)(mark - sketch.marks)) return tracks->hit_state[hit];
    return -1;
}
