/* Starts a walker from three hits, and turns it round for the way back. No fit depends on an earlier one's result. */
#ifndef TPC_START_H
#define TPC_START_H

#include "fit/measure.h"

/* The position error (cm) assumed for the three hits, and the spread of q/pT where they say nothing about it. */
#define ANCHOR_ERROR 0.15f
#define QPT_PRIOR 12.0f
/* Bounds (cm^2) on the width that a track starts with. It can be negative, since the drift length is a guess. */
#define WIDEST_OWN 0.15f
#define NARROWEST_OWN (-0.1f)

typedef struct {
    Int hit, row, sector;
} Anchor;

typedef struct {
    Real x, y, z;
    Blob blob;
    Real height;
} AnchorPoint;

/* An anchor in the walker's frame. With `corrected`, distortion is undone, for the walker's collision time. */
INLINE AnchorPoint place_anchor(const Work *w, const Walker *walker, const Anchor *anchor, bool corrected, Mask live) {
    const RowGeometry *rows = w->geometry->rows;
    Walker there = *walker;
    enter_sector(w, &there, anchor->sector);
    AnchorPoint point;
    point.blob = read_blob(w, &there, GATHER(rows, anchor->row, pad_width, live),
                           GATHER(rows, anchor->row, half_width, live), load_hits(w, anchor->hit, live));
    point.height = GATHER(rows, anchor->row, pad_height, everywhere(true));
    Real x = GATHER(rows, anchor->row, x, live), y = point.blob.y;
    point.z = point.blob.z;
    EACH_LANE (lane) {
        if (!corrected || !LANE(live, lane)) continue;
        const Shift shift = shift_at(w->distortion, LANE(anchor->sector, lane), LANE(anchor->row, lane), LANE(y, lane),
                                     LANE(point.z, lane));
        LANE(x, lane) += shift.along[0], LANE(y, lane) += shift.along[1], LANE(point.z, lane) += shift.along[2];
    }
    const Real cosine = mad(there.cos_alpha, walker->cos_alpha, there.sin_alpha * walker->sin_alpha);
    const Real sine = mad(there.sin_alpha, walker->cos_alpha, -there.cos_alpha * walker->sin_alpha);
    point.x = mad(x, cosine, -y * sine), point.y = mad(x, sine, y * cosine);
    return point;
}

/* The helix at the first of three points, with the variances that they leave. */
INLINE void helix_through(const Work *w, const AnchorPoint p[3], Helix *h) {
    const Real ux = p[1].x - p[0].x, uy = p[1].y - p[0].y, vx = p[2].x - p[1].x, vy = p[2].y - p[1].y;
    const Real dx = ux + vx, dy = uy + vy, chord2 = greater(mad(dx, dx, dy * dy), 0.1f), chord = root(chord2);
    const Real arms2 = greater(mad(ux, ux, uy * uy) * mad(vx, vx, vy * vy), 0.01f);
    const Real seen = 2.0f * mad(ux, vy, -uy * vx) / (root(arms2) * chord);
    const Real seen_variance = 6.0f * ANCHOR_ERROR * ANCHOR_ERROR / arms2;
    const Real gain = QPT_PRIOR * QPT_PRIOR / (seen_variance + QPT_PRIOR * QPT_PRIOR * w->bend * w->bend);
    /* The curvature that the points show is weighed against the prior, which also covers the case of no field. */
    const Real qpt = seen * w->bend * gain, qpt_variance = seen_variance * gain;
    const Real half_sine = within(0.5f * w->bend * qpt * chord, 0.999f), half_cosine = cosine_from(half_sine);
    const Real sine = greater(magnitude(half_sine), 1e-4f), arc = chord * angle_of(sine, half_cosine) / sine;

    h->x = p[0].x;
    h->p[P_Y] = p[0].y, h->p[P_Z] = p[0].z, h->p[P_QPT] = qpt;
    h->p[P_SNP] =
        within(within(mad(dy, half_cosine, -dx * half_sine) / chord, SETTING(w, steep_snp)), SETTING(w, max_snp));
    h->p[P_TGL] = (p[2].z - p[0].z) / arc;
    const Real secant2 = mad(h->p[P_TGL], h->p[P_TGL], 1.0f);
    const Real by_chord = 2.0f * ANCHOR_ERROR * ANCHOR_ERROR / chord2 + 1e-5f;
    UNROLL for (int i = 0; i < COVARIANCES; i++) h->c[i] = REAL(0.0f);
    COV(h, P_Y, P_Y) = ANCHOR_ERROR * ANCHOR_ERROR / mad(-h->p[P_SNP], h->p[P_SNP], 1.0f);
    COV(h, P_Z, P_Z) = COV(h, P_Y, P_Y) * secant2;
    COV(h, P_SNP, P_SNP) = mad(0.25f * w->bend * w->bend * qpt_variance, chord2, by_chord);
    COV(h, P_TGL, P_TGL) = by_chord * secant2;
    COV(h, P_QPT, P_QPT) = mad(0.0025f * qpt, qpt, qpt_variance);
}

/* The arc from where the helix is nearest to the beam line to where it is now. */
INLINE Real arc_from_beam(const Work *w, const Helix *h) {
    const Real signed_curvature = w->bend * h->p[P_QPT], snp = h->p[P_SNP], csp = cosine_from(snp);
    const Real curvature = sign_of(signed_curvature) * greater(magnitude(signed_curvature), 1e-6f);
    const Real ahead = mad(h->x, csp, h->p[P_Y] * snp), aside = mad(h->p[P_Y], csp, -h->x * snp);
    return angle_of(curvature * ahead, mad(curvature, aside, 1.0f)) / curvature;
}

/* Unless it is known, the collision time is the one that puts the track's origin at z = 0, as far as the drift length
 * allows for its first and last point. */
INLINE void guess_time0(const Work *w, Walker *walker, Real last_z) {
    Helix *h = &walker->helix;
    const Real side = side_of(walker->sector), first = side * h->p[P_Z], last = side * last_z;
    const Real wanted = side * mad(h->p[P_TGL], arc_from_beam(w, h), -h->p[P_Z]);
    const Real allowed = clamp(wanted, -lesser(first, last), w->drift_length - greater(first, last));
    const Int ticks = pick_int(walker->timed, 0, to_int(within(allowed * w->ticks_per_cm, 1e8f)));
    walker->time0 += ticks;
    h->p[P_Z] = mad(side * w->drift_per_tick, to_real(ticks), h->p[P_Z]);
}

/* The ionisation and the widths of the cleanest of the three clusters. */
INLINE void learn_from_anchors(const Work *w, Walker *walker, const AnchorPoint points[3], const Anchor anchors[3],
                               Real moved) {
    const Helix *h = &walker->helix;
    const Real per_csp2 = 1.0f / mad(-h->p[P_SNP], h->p[P_SNP], 1.0f), secant2 = mad(h->p[P_TGL], h->p[P_TGL], 1.0f);
    Real charge[3];
    walker->own_y = walker->own_z = REAL(WIDEST_OWN);
    UNROLL for (int k = 0; k < 3; k++) {
        const Blob *blob = &points[k].blob;
        const Real drift = drift_of(w, anchors[k].sector, blob->z + moved);
        const Real smear = square(points[k].height) * (1.0f / 12);
        const Real own_y =
            blob->width_y - mad(drift, SETTING(w, diffusion_y) * SETTING(w, diffusion_y), smear * (per_csp2 - 1.0f));
        const Real own_z = blob->width_z - mad(drift, SETTING(w, diffusion_z) * SETTING(w, diffusion_z),
                                               smear * per_csp2 * (secant2 - 1.0f));
        walker->own_y = pick(blob->width_y > 0.0f, lesser(walker->own_y, greater(own_y, NARROWEST_OWN)), walker->own_y);
        walker->own_z = pick(blob->width_z > 0.0f, lesser(walker->own_z, greater(own_z, NARROWEST_OWN)), walker->own_z);
        charge[k] = blob->charge / points[k].height;
    }
    const Real median = clamp(charge[2], lesser(charge[0], charge[1]), greater(charge[0], charge[1]));
    walker->ionisation = median / root(per_csp2 * secant2);
}

/* The walker starts at the first anchor. `time0` counts only where `timed`. */
ROUTINE void start_walker(const Work *w, const Anchor anchors[3], Int time0, Mask timed, Mask live, Walker *walker) {
    AnchorPoint points[3];
    Real moved = REAL(0.0f);
    enter_sector(w, walker, anchors[0].sector);
    walker->timed = timed;
    walker->time0 = pick_int(timed, time0, GATHER_INT(w->hits, anchors[0].hit, when, live) & HIT_TIME);
    walker->shift_y = walker->shift_z = walker->scattering = walker->loss = REAL(0.0f);
    for (int pass = 0; pass < (w->distortion ? 2 : 1); pass++) {
        UNROLL for (int k = 0; k < 3; k++) points[k] = place_anchor(w, walker, &anchors[k], pass == 1, live);
        helix_through(w, points, &walker->helix);
        guess_time0(w, walker, points[2].z);
        moved = walker->helix.p[P_Z] - points[0].z;
    }
    learn_from_anchors(w, walker, points, anchors, moved);
    if (w->distortion)
        walker->shift_y = points[0].blob.y - points[0].y, walker->shift_z = points[0].blob.z - points[0].z;
    walker->qpt2 = square(walker->helix.p[P_QPT]) + COV(&walker->helix, P_QPT, P_QPT);
    reckon_material(w, walker, live);
}

/* Forgets the correlations and multiplies the variances, so that the same hits can be used again. */
INLINE void loosen(Helix *h, float factor, Mask mask) {
    const float least[PARAMETERS] = {0.003f, 0.003f, 2e-6f, 2e-6f, 1e-4f}, most[PARAMETERS] = {4, 4, 0.05f, 4, 900};
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        const Real loose = clamp(factor * (COV(h, i, i) + least[i]), least[i], most[i]);
        UNROLL for (int j = 0; j <= i; j++) COV(h, i, j) = pick(mask, i == j ? loose : REAL(0.0f), COV(h, i, j));
    }
}

/* How far a fit loosens its start: enough that the start weighs nothing against the hits. */
#define LOOSE_START 40.0f
#define LOOSE_RETURN 300.0f

/* Where a walker will turn round. */
typedef struct {
    Real x, p[PARAMETERS], variance[PARAMETERS];
    Int sector, row;
    Real score; /* of the search up to there */
} Bookmark;

INLINE void set_bookmark(Bookmark *mark, const Walker *walker, int32_t row, Real score, Mask mask) {
    mark->score = pick(mask, score, mark->score);
    mark->x = pick(mask, walker->helix.x, mark->x);
    mark->sector = pick_int(mask, walker->sector, mark->sector);
    mark->row = pick_int(mask, row, mark->row);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        mark->p[i] = pick(mask, walker->helix.p[i], mark->p[i]);
        mark->variance[i] = pick(mask, COV(&walker->helix, i, i), mark->variance[i]);
    }
}

/* A bookmark at the walker's present state, in no row. */
INLINE Bookmark first_bookmark(const Walker *walker) {
    Bookmark mark;
    mark.x = walker->helix.x, mark.sector = walker->sector, mark.row = INT(NONE), mark.score = REAL(0.0f);
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        mark.p[i] = walker->helix.p[i];
        mark.variance[i] = COV(&walker->helix, i, i);
    }
    return mark;
}

INLINE void return_to_bookmark(const Work *w, Walker *walker, const Bookmark *mark, float looseness) {
    walker->helix.x = mark->x;
    UNROLL for (int i = 0; i < PARAMETERS; i++) {
        walker->helix.p[i] = mark->p[i];
        COV(&walker->helix, i, i) = mark->variance[i];
    }
    loosen(&walker->helix, looseness, everywhere(true));
    enter_sector(w, walker, mark->sector);
    reckon_material(w, walker, everywhere(true));
}

/* Moves `row` by `step` until it has a hit that can be fitted. Returns the lanes that found one before `end`. */
INLINE Mask find_anchor(const TrackSet *set, const Tracks *tracks, Int row, int32_t step, Int end, Mask mask,
                        Anchor *anchor) {
    Mask found = everywhere(false);
    anchor->hit = anchor->row = anchor->sector = INT(0);
    for (Mask open = mask & ((end - row) * step > 0); any(open); open &= except(found) & ((end - row) * step > 0)) {
        const Slots slot = load_slots(set, tracks, row, open);
        const Mask good = can_be_fitted(slot);
        anchor->hit = pick_int(good, slot.hit, anchor->hit);
        anchor->row = pick_int(good, row, anchor->row);
        anchor->sector = pick_int(good, slot.info & SLOT_SECTOR, anchor->sector);
        found |= good;
        row += step;
    }
    return found;
}

/* Starts the fit of stored tracks, over the rows from `first` to `last`. Returns the lanes with three hits to fit. */
ROUTINE Mask start_fit(const Work *w, const Tracks *tracks, Mask live, Walker *walker, Int *first, Int *last) {
    const TrackSet *set = &w->tracks;
    Anchor anchors[3], below;
    live &= find_anchor(set, tracks, tracks->first_row, 1, tracks->last_row, live & (tracks->hits > 0), &anchors[0]);
    live &= find_anchor(set, tracks, tracks->last_row, -1, anchors[0].row, live, &anchors[2]);
    const Int middle = (anchors[0].row + anchors[2].row + 1) >> 1;
    const Mask has_above = find_anchor(set, tracks, middle, 1, anchors[2].row, live, &anchors[1]);
    const Mask has_below = find_anchor(set, tracks, middle - 1, -1, anchors[0].row, live, &below);
    const Mask lower = has_below & (except(has_above) | (middle - below.row < anchors[1].row - middle));
    anchors[1].hit = pick_int(lower, below.hit, anchors[1].hit);
    anchors[1].row = pick_int(lower, below.row, anchors[1].row);
    anchors[1].sector = pick_int(lower, below.sector, anchors[1].sector);
    live &= has_above | has_below;
    start_walker(w, anchors, tracks->time0, has_flag(tracks->flags, TRACK_TIMED), live, walker);
    loosen(&walker->helix, LOOSE_START, live);
    *first = pick_int(live, anchors[0].row, TPC_ROWS), *last = pick_int(live, anchors[2].row, NONE);
    return live;
}

#endif
