/* A track on its way through the TPC: a helix in a sector's frame, and what it has learnt about its particle. */
#ifndef TPC_WALKER_H
#define TPC_WALKER_H

#include "detector/distortion.h"
#include "math/kalman.h"
#include "work.h"

#define TAN_HALF_SECTOR 0.17632698f
#define PION_MASS 0.13957f
/* In units of 1 / (GeV/c)^2: without a field, material is reckoned for this 1 / pT^2. */
#define QPT2_WITHOUT_FIELD 4.0f
/* A leg may fly inward, and then gains what it is taken to lose. So the loss is also noise, over this length (cm). */
#define LOSS_CORRELATION 60.0f
#define LONGEST_STEP 5.0f

typedef struct {
    Helix helix;
    Int sector, time0;
    Mask timed; /* time0 is known, and so is the side that z stands for */
    Real cos_alpha, sin_alpha;
    Real qpt2;             /* the (q/pT)^2 for which material is reckoned; steadier than the running estimate */
    Real scattering, loss; /* per cm of transverse arc: angle^2, and relative momentum */
    Real ionisation;       /* typical ADC counts per cm */
    Real own_y, own_z;     /* typical width^2 of its clusters, less diffusion and inclination */
    Real shift_y, shift_z; /* from the track to where distortion lets it appear in the current row */
} Walker;

/* Searches allow for the unknown; fits use the exact field. */
typedef enum { WALK_FOLLOW, WALK_SEARCH, WALK_FIT } WalkMode;

INLINE Real side_of(Int sector) { return pick(sector < SECTORS_PER_SIDE, 1.0f, -1.0f); }

INLINE Real z_at_time(const Work *w, Int sector, Int ticks_after_collision) {
    return side_of(sector) * mad(to_real(ticks_after_collision), -w->drift_per_tick, w->z_at_collision);
}

INLINE Int ticks_at_z(const Work *w, Int sector, Real z) {
    return to_int(within(mad(-side_of(sector), z, w->z_at_collision) * w->ticks_per_cm, 1e8f));
}

INLINE void enter_sector(const Work *w, Walker *walker, Int sector) {
    walker->sector = sector;
    walker->cos_alpha = load_reals(w->geometry->cos_alpha, sector, everywhere(true));
    walker->sin_alpha = load_reals(w->geometry->sin_alpha, sector, everywhere(true));
}

/* Sets the rates of scattering and energy loss. The particle is a pion unless its ionisation says otherwise. */
ROUTINE void reckon_material(const Work *w, Walker *walker, Mask mask) {
    const Helix *h = &walker->helix;
    const Real running = square(h->p[P_QPT]), variance = COV(h, P_QPT, P_QPT);
    const Real measured = pick(variance < 0.01f * running, running, lesser(walker->qpt2, running + variance));
    const Real qpt2 = w->bend != 0.0f ? lesser(measured, 1e6f) : REAL(QPT2_WITHOUT_FIELD);
    const Real secant2 = mad(h->p[P_TGL], h->p[P_TGL], 1.0f), per_p2 = qpt2 * rough_inverse(secant2);
    const Real secant = rough_root(secant2);
    /* Ionisation relative to its minimum is about 0.3 + 0.67 / beta^2, and rises by half for fast particles. */
    const Real per_beta2_seen = mad(walker->ionisation, rough_inverse(REAL(0.67f * SETTING(w, mip_charge))), -0.45f);
    const Real per_beta2 = greater(
        clamp(mad(per_p2, PION_MASS * PION_MASS, 1.0f), mad(per_beta2_seen, 0.9f, -0.7f), 1.3f * per_beta2_seen), 1.0f);
    const Real scattering =
        per_beta2 * per_p2 * secant * (0.0136f * 0.0136f) * rough_inverse(REAL(SETTING(w, gas_radiation_length)));
    const Real loss =
        SETTING(w, gas_energy_loss) * mad(per_beta2, 0.67f, 0.4f) * secant * rough_root(per_beta2 * per_p2);
    walker->qpt2 = pick(mask, qpt2, walker->qpt2);
    walker->scattering = pick(mask, lesser(scattering, 1e-2f), walker->scattering);
    walker->loss = pick(mask, lesser(loss, 1e-2f), walker->loss);
}

/* The field along and across the track's transverse direction and along z, as curvature per q/pT. */
INLINE void field_at(const Work *w, const Walker *walker, Real *along, Real *across, Real *vertical) {
    const Helix *h = &walker->helix;
    const Real x = mad(h->x, walker->cos_alpha, -h->p[P_Y] * walker->sin_alpha);
    const Real y = mad(h->x, walker->sin_alpha, h->p[P_Y] * walker->cos_alpha), z = within(h->p[P_Z], 300.0f);
    Real b[3];
    UNROLL for (int axis = 0; axis < 3; axis++) {
        const float *k = w->field[axis];
        const Real with_x = mad(x, k[4], mad(y, k[5], mad(z, k[6], k[1]))), with_y = mad(y, k[7], mad(z, k[8], k[2]));
        b[axis] = mad(x, with_x, mad(y, with_y, mad(z, mad(z, k[9], k[3]), k[0])));
    }
    const Real snp = h->p[P_SNP], csp = cosine_from(snp);
    const Real heading_x = mad(csp, walker->cos_alpha, -snp * walker->sin_alpha);
    const Real heading_y = mad(csp, walker->sin_alpha, snp * walker->cos_alpha);
    *along = mad(b[0], heading_x, b[1] * heading_y);
    *across = mad(b[1], heading_x, -b[0] * heading_y);
    *vertical = b[2];
}

/* `turn` is -1, 0 or 1. */
INLINE Int neighbour_sector(Int sector, Int turn) {
    const Int side = pick_int(sector < SECTORS_PER_SIDE, 0, SECTORS_PER_SIDE), turned = sector - side + turn;
    return side + pick_int(turned < 0, SECTORS_PER_SIDE - 1, pick_int(turned == SECTORS_PER_SIDE, 0, turned));
}

/* The sector in which a walker will appear at x. */
INLINE Int sector_ahead(const Walker *walker, Real x) {
    const Helix *h = &walker->helix;
    const Real snp = h->p[P_SNP], path = (x - h->x) * mad(square(square(snp)), 2.5f, 1.0f);
    const Real y = mad(snp, path, h->p[P_Y] + walker->shift_y), edge = x * TAN_HALF_SECTOR;
    const Int turned = neighbour_sector(walker->sector, one_if(y > edge) - one_if(y < -edge));
    const Int side_now = one_if(turned >= SECTORS_PER_SIDE);
    const Int side_ahead = one_if(mad(h->p[P_TGL], path, h->p[P_Z]) < 0.0f);
    return turned + pick_int(walker->timed, (side_ahead - side_now) * SECTORS_PER_SIDE, 0);
}

ROUTINE Mask change_sector(const Work *w, Walker *walker, Int sector, Mask mask) {
    const Real old_cos = walker->cos_alpha, old_sin = walker->sin_alpha;
    const Mask crosses = mask & (side_of(sector) != side_of(walker->sector));
    enter_sector(w, walker, pick_int(mask, sector, walker->sector));
    const Real cosine = pick(mask, mad(walker->cos_alpha, old_cos, walker->sin_alpha * old_sin), 1.0f);
    const Real sine = pick(mask, mad(walker->sin_alpha, old_cos, -walker->cos_alpha * old_sin), 0.0f);
    COV(&walker->helix, P_Z, P_Z) += pick(crosses, SETTING(w, error_electrode) * SETTING(w, error_electrode), 0.0f);
    return mask & helix_rotate(&walker->helix, cosine, sine, REAL(w->bend), SETTING(w, max_snp));
}

/* One step to x in `sector`, through field and gas. Returns the lanes that turned back before they got there. */
ROUTINE Mask step_to(const Work *w, Walker *walker, Real x, Int sector, WalkMode mode, Mask active) {
    Helix *h = &walker->helix;
    const Mask changes = active & (sector != walker->sector);
    const Mask turned_at_border = any(changes) ? change_sector(w, walker, sector, changes) : changes;
    Real along = REAL(0.0f), across = REAL(0.0f), vertical = REAL(-w->bend);
    if (mode != WALK_FOLLOW) field_at(w, walker, &along, &across, &vertical);
    const Real tgl = h->p[P_TGL], qpt = h->p[P_QPT];
    Mask turned;
    const Real arc = helix_move(h, pick(active, x - h->x, 0.0f), pick(active, mad(tgl, along, -vertical), 0.0f),
                                SETTING(w, max_snp), &turned);
    h->x = pick(active, x, h->x);

    const Real dip = pick(active, within(across * qpt * arc, 0.1f), 0.0f), lost = walker->loss * qpt;
    h->p[P_TGL] = mad(dip, mad(tgl, tgl, 1.0f), tgl);
    h->p[P_QPT] = mad(lost, arc, mad(dip * tgl, qpt, qpt));
    COV(h, P_QPT, P_QPT) = mad(square(lost) * LOSS_CORRELATION, magnitude(arc), COV(h, P_QPT, P_QPT));
    helix_scatter(h, walker->scattering * magnitude(arc));
    return turned | turned_at_border;
}

typedef struct {
    float along[3];
} Shift;

SELDOM Shift shift_at(const TpcDistortion *distortion, int32_t sector, int32_t row, float y, float z) {
    Shift shift;
    distortion_forward(distortion, sector, row, y, z, shift.along);
    return shift;
}

/* Finds where the track appears in a distorted row. The last row's answer is close, so one iteration does. */
ROUTINE void update_shift(const Work *w, Walker *walker, int32_t row, Mask active) {
    const Helix *h = &walker->helix;
    Real shift[3] = {REAL(0.0f), REAL(0.0f), REAL(0.0f)};
    EACH_LANE (lane) {
        if (!LANE(active, lane)) continue;
        const Shift found = shift_at(w->distortion, LANE(walker->sector, lane), row,
                                     LANE(h->p[P_Y] + walker->shift_y, lane), LANE(h->p[P_Z] + walker->shift_z, lane));
        UNROLL for (int axis = 0; axis < 3; axis++) LANE(shift[axis], lane) = found.along[axis];
    }
    const Real snp = within(mad(0.5f * w->bend * h->p[P_QPT], shift[0], h->p[P_SNP]), SETTING(w, max_snp));
    const Real arc = shift[0] * rough_inverse_root(mad(-snp, snp, 1.0f));
    walker->shift_y = pick(active, mad(snp, arc, -shift[1]), walker->shift_y);
    walker->shift_z = pick(active, mad(h->p[P_TGL], arc, -shift[2]), walker->shift_z);
}

/* Steps to a pad row, like step_to. */
INLINE Mask step_to_row(const Work *w, Walker *walker, int32_t row, Int sector, WalkMode mode, Mask active) {
    const RowGeometry *geometry = &w->geometry->rows[row];
    const Mask changes = active & (sector != walker->sector);
    if (row % (mode == WALK_FOLLOW ? 4 : 8) == 0) reckon_material(w, walker, active);
    const Mask turned = step_to(w, walker, REAL(geometry->x), sector, mode, active);
    /* In a new sector the shift starts further off, and gets a second round. */
    for (int round = 0; w->distortion && round < 2 && any(round ? changes : active); round++)
        update_shift(w, walker, row, round ? changes : active);
    if (mode != WALK_FIT) {
        /* Distortion that was left uncorrected bends a track's image, and breaks it at sector borders. */
        const float turn = SETTING(w, search_slack) * geometry->slack, jump = 100.0f * turn;
        Helix *h = &walker->helix;
        COV(h, P_SNP, P_SNP) += pick(active, turn * turn, 0.0f);
        COV(h, P_TGL, P_TGL) += pick(active, 0.25f * turn * turn, 0.0f);
        COV(h, P_Y, P_Y) += pick(changes, jump * jump, 0.0f);
        COV(h, P_Z, P_Z) += pick(changes, 0.25f * jump * jump, 0.0f);
    }
    return turned;
}

/* Walks any distance, through the sectors on the way. Returns the lanes that got to x. */
ROUTINE Mask walk_to(const Work *w, Walker *walker, Real x, Mask active) {
    Mask going = active;
    for (int step = 0; step < 80 && any(going); step++) {
        const Real left = x - walker->helix.x;
        const Mask arrives = magnitude(left) <= LONGEST_STEP;
        const Real next = pick(arrives, x, mad(sign_of(left), LONGEST_STEP, walker->helix.x));
        active &= except(step_to(w, walker, next, sector_ahead(walker, next), WALK_FIT, going) & going);
        going &= active & except(arrives);
    }
    return active & except(going);
}

/* Adding zero makes -0 into +0. Which of the two a lane holds may depend on the steps that it sat out. */
ROUTINE void store_state(StoredState *states, size_t stride, Int index, const Walker *walker, Mask mask) {
    EACH_LANE (lane) {
        if (!LANE(mask, lane)) continue;
        StoredState *state = (StoredState *)((char *)states + stride * (size_t)LANE(index, lane));
        state->x = LANE(walker->helix.x, lane);
        state->sector = LANE(walker->sector, lane);
        UNROLL for (int i = 0; i < PARAMETERS; i++) state->param[i] = LANE(walker->helix.p[i], lane) + 0.0f;
        UNROLL for (int i = 0; i < COVARIANCES; i++) state->cov[i] = LANE(walker->helix.c[i], lane) + 0.0f;
    }
}

/* A walker from a stored state, taken for a minimum-ionising particle or a slower pion. */
ROUTINE void load_state(const Work *w, const StoredState *states, size_t stride, Int index, Mask mask, Walker *walker) {
    Helix *h = &walker->helix;
    h->x = as_real(gather_words(&states->x, stride, index, mask));
    UNROLL for (int i = 0; i < PARAMETERS; i++) h->p[i] = as_real(gather_words(&states->param[i], stride, index, mask));
    UNROLL for (int i = 0; i < COVARIANCES; i++) h->c[i] = as_real(gather_words(&states->cov[i], stride, index, mask));
    enter_sector(w, walker, gather_words(&states->sector, stride, index, mask));
    walker->time0 = INT(0);
    walker->timed = everywhere(false);
    walker->qpt2 = square(h->p[P_QPT]) + COV(h, P_QPT, P_QPT);
    walker->ionisation =
        SETTING(w, mip_charge) * mad(lesser(walker->qpt2, 200.0f), 0.67f * PION_MASS * PION_MASS, 1.0f);
    walker->scattering = walker->loss = walker->own_y = walker->own_z = walker->shift_y = walker->shift_z = REAL(0.0f);
    reckon_material(w, walker, mask);
}

#endif
