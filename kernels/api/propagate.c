/* Moves finished tracks, for the library's users: along a helix in the nominal field, in double precision. The
 * covariance goes along through the Jacobian, which central differences give. */
#include "tpctrack.h"

#include "api/environment.h"
#include "detector/field_map.h"

#include <math.h>
#include <string.h>

enum { Y, Z, SNP, TGL, QPT, PARAMETERS };

/* The step of the differences in every parameter; a turn (rad) below which the arc is found without the curvature. */
static const double STEP = 1e-6, SMALL_TURN = 0.1;

typedef struct {
    double x, alpha;
} Plane;

/* A place on a helix, in the frame of some plane. */
typedef struct {
    double x, y, phi, curvature;
} Place;

static double sinc(double angle) { return angle == 0 ? 1 : sin(angle) / angle; }

static Place place_in(double bz, Plane from, const double param[PARAMETERS], double alpha) {
    const double cosine = cos(alpha - from.alpha), sine = sin(alpha - from.alpha);
    return (Place){from.x * cosine + param[Y] * sine, param[Y] * cosine - from.x * sine,
                   remainder(asin(param[SNP]) + from.alpha - alpha, 2 * M_PI), -CURVATURE_PER_KG * bz * param[QPT]};
}

/* To where the helix crosses the plane towards growing x, by less than half a turn. */
static bool move(double bz, Plane from, Plane to, const double param[PARAMETERS], double moved[PARAMETERS]) {
    const Place place = place_in(bz, from, param, to.alpha);
    const double snp = sin(place.phi) + place.curvature * (to.x - place.x);
    if (!(fabs(snp) < 1)) return false;
    const double turn = remainder(asin(snp) - place.phi, 2 * M_PI), heading = place.phi + turn / 2;
    const double arc =
        fabs(turn) < SMALL_TURN ? (to.x - place.x) / (cos(heading) * sinc(turn / 2)) : turn / place.curvature;
    memcpy(moved, param, PARAMETERS * sizeof *moved);
    moved[Y] = place.y + arc * sinc(turn / 2) * sin(heading);
    moved[Z] += arc * param[TGL];
    moved[SNP] = snp;
    return isfinite(moved[Y]) && isfinite(moved[Z]);
}

static int triangle(int i, int j) { return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }

static bool move_state(const TpcDetector *detector, TpcTrackState *state, Plane to) {
    const Plane from = {state->x, state->alpha};
    TpcTrackState moved = {.x = to.x, .alpha = to.alpha};
    double jacobian[PARAMETERS][PARAMETERS];
    if (!move(detector->bz, from, to, state->param, moved.param)) return false;
    for (int k = 0; k < PARAMETERS; k++) {
        double ends[2][PARAMETERS];
        for (int end = 0; end < 2; end++) {
            TpcTrackState shifted = *state;
            shifted.param[k] += end ? STEP : -STEP;
            if (!move(detector->bz, from, to, shifted.param, ends[end])) return false;
        }
        for (int i = 0; i < PARAMETERS; i++) jacobian[i][k] = (ends[1][i] - ends[0][i]) / (2 * STEP);
    }
    for (int i = 0; i < PARAMETERS; i++)
        for (int j = 0; j <= i; j++)
            for (int k = 0; k < PARAMETERS; k++)
                for (int l = 0; l < PARAMETERS; l++)
                    moved.cov[triangle(i, j)] += jacobian[i][k] * state->cov[triangle(k, l)] * jacobian[j][l];
    *state = moved;
    return true;
}

bool tpc_propagate_to_x(const TpcDetector *detector, TpcTrackState *state, double x, double alpha) {
    USE_DEFAULT_ENVIRONMENT;
    return move_state(detector, state, (Plane){x, alpha});
}

/* There the heading is at right angles to the line to the point. */
bool tpc_propagate_to_point(const TpcDetector *detector, TpcTrackState *state, const double point[3], double dca[2]) {
    USE_DEFAULT_ENVIRONMENT;
    const Place place = place_in(detector->bz, (Plane){state->x, state->alpha}, state->param, 0);
    const double dx = point[0] - place.x, dy = point[1] - place.y;
    const double ahead = dx * cos(place.phi) + dy * sin(place.phi), aside = dy * cos(place.phi) - dx * sin(place.phi);
    const double alpha = remainder(place.phi + atan2(place.curvature * ahead, 1 - place.curvature * aside), 2 * M_PI);
    if (!move_state(detector, state, (Plane){point[0] * cos(alpha) + point[1] * sin(alpha), alpha})) return false;
    dca[0] = state->param[Y] - (point[1] * cos(alpha) - point[0] * sin(alpha));
    dca[1] = state->param[Z] - point[2];
    return true;
}

bool tpc_track_state(const TpcDetector *detector, const TpcTracks *tracks, uint64_t track, double time0,
                     TpcTrackState *state) {
    USE_DEFAULT_ENVIRONMENT;
    if (track >= tracks->count) return false;
    *state = (TpcTrackState){.x = tracks->x[track], .alpha = tracks->alpha[track]};
    for (int i = 0; i < PARAMETERS; i++) state->param[i] = tracks->param[PARAMETERS * track + i];
    for (int i = 0; i < 15; i++) state->cov[i] = tracks->cov[15 * track + i];
    state->param[Z] += (time0 - tracks->time0[track]) * tracks->side[track] * detector->drift_velocity;
    return true;
}
