/* Follows a track through the six layers among the tracklets of one trigger.
 *
 * In each layer the tracklet of least chi2, in y, z and deflection, is attached if it is likelier to be the track's
 * own than a chance one. Its cost is -2 log of those odds, so a sum of costs compares one trigger with another. */
#ifndef TPC_TRD_FOLLOW_H
#define TPC_TRD_FOLLOW_H

#include "stages/trd/error_model.h"
#include "stages/trd/passage.h"

#define TRD_MAX_OFF_PLANE 8.0f /* of a space point from its layer's nominal x */
/* A chamber's extent in y, z and deflection, over which chance tracklets are spread, in cm^3. */
#define TRD_CHAMBER_VOLUME (100.0f * 125.0f * 3.0f)
/* That a crossing gives a tracklet, gaps included, against that it does not. */
#define TRD_ODDS_OF_TRACKLET 3.0f
#define TRD_WIDEST_VARIANCE 0.5f /* cm^2: the most that angle and tilt add to a tracklet's variance in y */
#define TRD_DRIFT_LENGTH2 9.0f   /* cm^2: the deflection is measured over 3 cm */
#define TRD_STACK_SIGMAS 3.0f    /* stacks within so many standard deviations in z are searched */
#define TRD_TWO_PI_CUBED 248.05f

/* A track in a layer. */
typedef struct {
    int32_t trigger, sector, layer;
    float y, z, yy, yz, zz, snp, tgl, snp_variance;
} TrdProbe;

/* The measurement has been moved along the track to the layer's nominal x. */
typedef struct {
    int32_t tracklet; /* or NONE */
    TpcTrdMeasurement measured;
    float chi2, chance2; /* chance2: the squared density of chance tracklets, over that of the track's at chi2 = 0 */
} TrdChoice;

/* The trigger's first tracklet in this chamber or a later one. */
INLINE int32_t trd_chamber_start(const TpcTrdData *data, int32_t trigger, int32_t chamber) {
    int32_t low = data->trigger_first[trigger];
    int32_t high =
        (uint32_t)trigger + 1 < data->trigger_count ? data->trigger_first[trigger + 1] : (int32_t)data->tracklet_count;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (TPC_TRD_CHAMBER(data->tracklets[middle]) < chamber)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

INLINE void trd_search_chamber(const Context *ctx, const Trd *trd, const TrdProbe *probe, int32_t chamber,
                               TrdChoice *best) {
    const TpcTrdData *data = &trd->data;
    const int32_t first = trd_chamber_start(data, probe->trigger, chamber);
    const int32_t end = trd_chamber_start(data, probe->trigger, chamber + 1);
    const float secant = 1.0f / sqrtf(1.0f - probe->snp * probe->snp), x = trd_layer_x(probe->layer);
    /* A first cut, generous enough for any tracklet's own error. */
    const float reach2 =
        SETTING(ctx, trd_chi2) * (probe->yy + trd_square(trd->constants->model.y_error) + TRD_WIDEST_VARIANCE);
    for (int32_t tracklet = first; tracklet < end; tracklet++) {
        const float *point = data->points + 4 * (size_t)tracklet;
        const float off_plane = point[0] - x, y_run = off_plane * probe->snp * secant;
        if (!(fabsf(off_plane) < TRD_MAX_OFF_PLANE && trd_square(point[1] - y_run - probe->y) < reach2)) continue;
        const float z_run = off_plane * probe->tgl * secant;
        const TpcTrdCrossing crossing = {probe->z + z_run, probe->zz, probe->snp, probe->tgl, end - first};
        TpcTrdMeasurement m = trd_measure(&trd->constants->model, data->tracklets[tracklet], point, &crossing);
        m.y -= y_run, m.z -= z_run;
        const float dy = m.y - probe->y, dz = m.z - probe->z, yy = m.yy + probe->yy, yz = m.yz + probe->yz;
        const float zz = m.zz + probe->zz, determinant = scalar_max(yy * zz - yz * yz, LEAST_DIVISOR);
        const float bend_variance = m.dy_variance + TRD_DRIFT_LENGTH2 * probe->snp_variance;
        const float chi2 = (dy * dy * zz - 2.0f * dy * dz * yz + dz * dz * yy) / determinant +
                           trd_square(point[3] - m.expected_dy) / bend_variance;
        if (!(chi2 < best->chi2)) continue;
        const float density = (float)(end - first) / (TRD_CHAMBER_VOLUME * TRD_ODDS_OF_TRACKLET);
        const TrdChoice choice = {tracklet, m, chi2,
                                  density * density * TRD_TWO_PI_CUBED * determinant * bend_variance};
        *best = choice;
    }
}

ROUTINE TrdChoice trd_search_layer(const Context *ctx, const Trd *trd, const TrdProbe *probe) {
    TrdChoice best = {NONE, {0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f}, SETTING(ctx, trd_chi2), 1.0f};
    const float z = probe->z - trd->constants->model.z_by_tgl * probe->tgl, reach = TRD_STACK_SIGMAS * sqrtf(probe->zz);
    const int32_t last = trd_stack_at(probe->layer, z - reach);
    for (int32_t stack = trd_stack_at(probe->layer, z + reach); stack <= last; stack++)
        trd_search_chamber(ctx, trd, probe, trd_chamber(probe->sector, stack, probe->layer), &best);
    return best;
}

/* What one layer added. */
typedef struct {
    Mask attached;
    Int tracklet;
    Real chi2, cost;
} TrdLayerResult;

/* Searches the layer that the track is in, and filters it with the tracklet, if any. */
ROUTINE TrdLayerResult trd_attach(const Context *ctx, const Trd *trd, TrackState *track, Int trigger, int32_t layer,
                                  Mask active) {
    Helix *h = &track->helix;
    Position measured = {REAL(0.0f), REAL(0.0f), REAL(1.0f), REAL(0.0f), REAL(1.0f)};
    Int tracklet = INT(NONE);
    Real chi2 = REAL(0.0f), chance2 = REAL(1.0f);
    active &= helix_is_sound(h);
    EACH_LANE (lane) {
        if (!LANE(active, lane)) continue;
        const TrdProbe probe = {LANE(trigger, lane),
                                LANE(track->sector, lane) % TRD_SECTORS,
                                layer,
                                LANE(h->p[P_Y], lane),
                                LANE(h->p[P_Z], lane),
                                LANE(COV(h, P_Y, P_Y), lane),
                                LANE(COV(h, P_Y, P_Z), lane),
                                LANE(COV(h, P_Z, P_Z), lane),
                                LANE(h->p[P_SNP], lane),
                                LANE(h->p[P_TGL], lane),
                                LANE(COV(h, P_SNP, P_SNP), lane)};
        const TrdChoice choice = trd_search_layer(ctx, trd, &probe);
        if (choice.tracklet == NONE) continue;
        LANE(tracklet, lane) = choice.tracklet;
        LANE(chi2, lane) = choice.chi2, LANE(chance2, lane) = choice.chance2;
        LANE(measured.y, lane) = choice.measured.y, LANE(measured.z, lane) = choice.measured.z;
        LANE(measured.yy, lane) = choice.measured.yy, LANE(measured.yz, lane) = choice.measured.yz;
        LANE(measured.zz, lane) = choice.measured.zz;
    }
    const Real cost = chi2 + rough_log(clamp(chance2, 1e-30f, 1e30f));
    const Mask attached = (tracklet != NONE) & (cost < 0.0f);
    helix_update(h, &measured, attached, SETTING(ctx, max_snp));
    const TrdLayerResult result = {attached, pick_int(attached, tracklet, NONE), pick(attached, chi2, 0.0f),
                                   pick(attached, cost, 0.0f)};
    return result;
}

#endif
