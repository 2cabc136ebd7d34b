/* A collision has a peak on each side, and its time is midway between them. Which two belong together shows in their
 * sizes, and in their profiles: legs that end at the end plate or cross the electrode tell the time from one side
 * alone.
 *
 * Peaks of two collisions may coincide on one side. So each peak chooses its partner by itself, whether or not that
 * prefers another; and one without a partner is a collision too, if its own profile is sharp. */
#include "stages/collisions/host/fit_peaks.h"

#include "math/functions.h"
#include "math/scalar.h"

#include <stdlib.h>
#include <string.h>

/* A collision is listed if its time is this likely to be right, within so many bins, and if it has so many legs in
 * peaks. */
static const float LEAST_CERTAINTY = 0.9F;
enum { MODE_REACH = 3, FEWEST_LEGS = 6 };
/* Variances in bins^2 that no number of legs removes: of a peak's place, and of a profile's. */
static const float LEAST_PEAK_VARIANCE = 0.02F, LEAST_PROFILE_VARIANCE = 0.25F;
/* The chance that a peak's legs are mostly another collision's, so that its profile and size say nothing of this one.
 */
static const float SHARED_PEAK = 0.1F;
/* The chance that a peak is lost in the flank of a larger one. */
static const float HIDDEN_PEAK = 0.02F;
/* The share of collisions that the other detector misses, if times are given. */
static const float NOT_GIVEN = 0.05F;

/* A time that is less likely than this, per bin, is not looked at. */
static const float NEGLIGIBLE = 1e-9F;

/* To within 0.3%, without a maths library, which could differ between machines. */
static Real plain_exp(Real x) {
    const Real twos = clamp_abs(x, 40) * 1.442695F + 127, fraction = twos - to_real(truncate_in_range(twos));
    const Real power = as_real(truncate_in_range(twos) << 23) * (1 + fraction * (0.6565F + 0.3435F * fraction));
    return pick(x > -40, power, 0.0F); /* products of smaller numbers would be subnormal, and slow */
}

static float plain_log(float x) { return (float)(float_bits(x) - float_bits(1.0F)) * (0.693147F / (1 << 23)) + 0.03F; }

static float bins_of(int32_t ticks) { return (float)ticks / TICKS_PER_BIN; }

static int32_t tick_of(float bins) { return (int32_t)lroundf(bins * TICKS_PER_BIN); }

/* What a peak says by itself. */
typedef struct {
    float prior[PROFILE_BINS], posterior[PROFILE_BINS]; /* of the time; each adds up to 1 */
    float time, variance, certainty;                    /* around the likeliest time, counted from the peak's */
    int32_t partner;                                    /* or NONE */
    float claimed;                                      /* the sizes of the peaks that chose this one */
} Opinion;

typedef struct {
    const Context *ctx;
    Peaks peaks;
    TpcCollisionTimes given;
    int32_t first_of_side[3];
    Opinion *opinions;
    float spread;                  /* of vertices, in bins */
    float by_vertex[PROFILE_BINS]; /* the prior if no times are given */
} Pairing;

static int32_t first_given_from(TpcCollisionTimes given, float time) {
    int32_t low = 0;
    for (int32_t high = (int32_t)given.count; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (given.time0[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The device waits for this file. So a profile is folded in halves, which the compiler does in vectors. */
#define FOLD(name, join)                                                                                               \
    static float name(const float bins[PROFILE_BINS]) {                                                                \
        float folded[PROFILE_BINS];                                                                                    \
        memcpy(folded, bins, sizeof folded);                                                                           \
        UNROLL for (int half = PROFILE_BINS / 2; half > 0; half /= 2) for (int bin = 0; bin < half; bin++)             \
            folded[bin] = join(folded[bin], folded[half + bin]);                                                       \
        return folded[0];                                                                                              \
    }
static float plus(float a, float b) { return a + b; }
FOLD(sum_of, plus)
FOLD(highest_of, scalar_max)

static void normalise(float bins[PROFILE_BINS]) {
    const float factor = 1 / sum_of(bins);
    for (int bin = 0; bin < PROFILE_BINS; bin++) bins[bin] *= factor;
}

/* Vertices lie around z = 0, with long tails. */
static void set_vertex_prior(Pairing *pairing) {
    for (int bin = 0; bin < PROFILE_BINS; bin++) {
        const float off = (float)(bin - PROFILE_MIDDLE) / pairing->spread, fall = 1 / (1 + off * off / 7);
        pairing->by_vertex[bin] = fall * fall * fall * fall;
    }
    normalise(pairing->by_vertex);
}

/* Most collisions are at a given time, if there are any. */
static void set_prior(const Pairing *pairing, const Peak *peak, float prior[PROFILE_BINS]) {
    memcpy(prior, pairing->by_vertex, sizeof pairing->by_vertex);
    if (!pairing->given.count) return;
    const float first = bins_of(peak->tick) - PROFILE_MIDDLE;
    for (int bin = 0; bin < PROFILE_BINS; bin++) prior[bin] *= NOT_GIVEN / PROFILE_BINS;
    for (int32_t i = first_given_from(pairing->given, first); i < (int32_t)pairing->given.count; i++) {
        const float place = pairing->given.time0[i] - first, share = place - floorf(place);
        if (place >= PROFILE_BINS - 1) break;
        prior[(int)place] += (1 - share) * pairing->by_vertex[(int)place];
        prior[(int)place + 1] += share * pairing->by_vertex[(int)place + 1];
    }
    normalise(prior);
}

static Opinion opinion_of(const Pairing *pairing, int32_t peak) {
    const float *profile = &pairing->peaks.profiles[(int64_t)peak * PROFILE_BINS];
    Opinion opinion = {.partner = NONE};
    float *posterior = opinion.posterior;
    const float highest = highest_of(profile);
    set_prior(pairing, &pairing->peaks.at[peak], opinion.prior);
    for (int bin = 0; bin < PROFILE_BINS; bin += LANES) {
        Real bins;
        memcpy(&bins, &profile[bin], sizeof bins);
        bins = plain_exp(bins - highest);
        memcpy(&posterior[bin], &bins, sizeof bins);
    }
    for (int bin = 0; bin < PROFILE_BINS; bin++) posterior[bin] *= opinion.prior[bin];
    normalise(posterior);
    int mode = 0;
    for (const float top = highest_of(posterior); posterior[mode] < top;) mode++;
    float moment = 0, squares = 0;
    for (int off = max_int(-MODE_REACH, -mode); off <= min_int(MODE_REACH, PROFILE_BINS - 1 - mode); off++) {
        opinion.certainty += posterior[mode + off];
        moment += posterior[mode + off] * (float)off;
        squares += posterior[mode + off] * (float)(off * off);
    }
    moment /= opinion.certainty;
    opinion.time = (float)(mode - PROFILE_MIDDLE) + moment;
    opinion.variance = squares / opinion.certainty - moment * moment + LEAST_PROFILE_VARIANCE;
    return opinion;
}

/* One of an opinion's distributions at a time after its peak's, blurred by about a bin. */
static float around(const float bins[PROFILE_BINS], float time) {
    float sum = 0;
    const int middle = (int)(time + (PROFILE_MIDDLE + 0.5F));
    for (int bin = max_int(middle - 2, 0); bin <= min_int(middle + 2, PROFILE_BINS - 1); bin++)
        sum += bins[bin] * scalar_max(1 - fabsf((float)(bin - PROFILE_MIDDLE) - time) / 2, 0) / 2;
    return sum;
}

/* How much likelier these sizes are for one collision than for two, whose logarithms are spread over about 5. */
static float odds_of_sizes(float own, float other) {
    const float variance = 1 / own + 1 / other + 0.02F, ratio = plain_log(other / own);
    return 5 * 0.4F * LANE(plain_exp(REAL(-0.5F * ratio * ratio / variance)), 0) / sqrtf(variance);
}

static int32_t first_peak_from(const Pairing *pairing, int32_t side, int32_t tick) {
    int32_t low = pairing->first_of_side[side];
    for (int32_t high = pairing->first_of_side[side + 1]; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (pairing->peaks.at[middle].tick < tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Weighs each peak of the other side against the chance that the partner was too small to be seen, or is hidden. A
 * partner at t + z / v has the density of half the time's, against that of any peak to be there by chance. */
static int32_t choose_partner(const Pairing *pairing, int32_t index) {
    const Peak *peak = &pairing->peaks.at[index];
    const int32_t reach = 2 * (PROFILE_MIDDLE - MODE_REACH) * TICKS_PER_BIN, side = !peak->side;
    const int32_t first = first_peak_from(pairing, side, peak->tick - reach),
                  end = first_peak_from(pairing, side, peak->tick + reach);
    const float by_chance = (float)(end - first + 1) / bins_of(2 * reach);
    float sum = HIDDEN_PEAK + 3 / (1 + peak->size * peak->size / 8), highest = 0;
    int32_t best = NONE;
    for (int32_t other = first; other < end; other++) {
        const Peak *partner = &pairing->peaks.at[other];
        const Opinion *theirs = &pairing->opinions[other];
        const float time = bins_of(partner->tick - peak->tick) / 2;
        const float by_own = around(pairing->opinions[index].posterior, time);
        if (by_own < NEGLIGIBLE) continue;
        const float agrees = around(theirs->posterior, -time) / scalar_max(around(theirs->prior, -time), 1e-30F);
        const float hides = partner->size > peak->size ? SHARED_PEAK : SHARED_PEAK * SHARED_PEAK;
        const float odds = agrees * (odds_of_sizes(peak->size, partner->size) + SHARED_PEAK) + hides;
        const float weight = 0.5F * by_own * odds / by_chance;
        sum += weight;
        if (weight > highest) highest = weight, best = other;
    }
    return highest > LEAST_CERTAINTY * sum ? best : NONE;
}

static void measure(float *time, float *variance, float measured, float its_variance) {
    const float share = *variance / (*variance + its_variance);
    *time += share * (measured - *time);
    *variance = share * its_variance;
}

/* A peak that is much larger than its partner also has another collision's legs, which pull it aside by up to a bin. */
static float variance_of_peak(const Peak *peak, float own_size) {
    const float foreign = scalar_max(1 - own_size / peak->size, 0);
    return peak->variance + LEAST_PEAK_VARIANCE + 2 * foreign * foreign;
}

/* The legs of a peak that belong with its partner's. */
static float share_of_peak(const Pairing *pairing, int32_t index, float partner_size) {
    const float claimed = scalar_max(pairing->opinions[index].claimed, partner_size);
    return scalar_min(pairing->peaks.at[index].size * partner_size / claimed, 1.5F * partner_size + FEWEST_LEGS);
}

static Collision collision_of(const Pairing *pairing, int32_t index) {
    const Peak *peak = &pairing->peaks.at[index];
    const Opinion *opinion = &pairing->opinions[index];
    const int32_t own = peak->side, other = !own;
    Collision made = {.size = {peak->size, peak->size}};
    float time = opinion->time, variance = opinion->certainty > LEAST_CERTAINTY ? opinion->variance : UNKNOWN_VARIANCE;
    made.pointing_variance[own] = variance_of_peak(peak, peak->size);
    if (opinion->partner == NONE) {
        made.pointing[other] = time;
        made.pointing_variance[other] = 4 * variance;
    } else {
        const Peak *partner = &pairing->peaks.at[opinion->partner];
        const float apart = bins_of(partner->tick - peak->tick);
        made.pointing_variance[own] = variance_of_peak(peak, partner->size);
        made.pointing_variance[other] = variance_of_peak(partner, peak->size);
        made.size[own] = share_of_peak(pairing, index, partner->size);
        made.size[other] = share_of_peak(pairing, opinion->partner, peak->size);
        measure(&time, &variance, apart / 2, (made.pointing_variance[0] + made.pointing_variance[1]) / 4);
        made.pointing[other] = apart - time;
    }
    made.pointing[own] = -time;
    made.tick = peak->tick + tick_of(time);
    made.variance = variance;
    return made;
}

/* Of two peaks that chose each other, that of side A speaks for both. So do others for a peak that they explain. */
static bool makes_collision(const Pairing *pairing, int32_t index) {
    const Peak *peak = &pairing->peaks.at[index];
    const Opinion *opinion = &pairing->opinions[index];
    if (opinion->partner != NONE && pairing->opinions[opinion->partner].partner == index) return peak->side == 0;
    if (2 * opinion->claimed > peak->size) return false;
    return opinion->partner != NONE || (opinion->certainty > LEAST_CERTAINTY && peak->size >= FEWEST_LEGS);
}

static int by_time(const void *left, const void *right) {
    const Collision *a = left, *b = right;
    if (a->tick != b->tick) return a->tick < b->tick ? -1 : 1;
    if (a->size[0] != b->size[0]) return a->size[0] < b->size[0] ? -1 : 1;
    return (a->pointing[0] > b->pointing[0]) - (a->pointing[0] < b->pointing[0]);
}

static bool coincide(int32_t ticks, float variance) { return fabsf(bins_of(ticks)) < 0.5F + 2.5F * sqrtf(variance); }

/* A collision may have been made twice: from each of its peaks, or from a bump in the flank of one. The larger stays.
 * Two of like size that are sure of their different vertices both do. */
static bool is_repeat(const Collision *a, const Collision *b) {
    const float a_size = a->size[0] + a->size[1], b_size = b->size[0] + b->size[1];
    const float apart = a->pointing[0] - b->pointing[0], variance = a->pointing_variance[0] + b->pointing_variance[0] +
                                                                    a->pointing_variance[1] + b->pointing_variance[1];
    return coincide(a->tick - b->tick, a->variance + b->variance) &&
           (coincide(tick_of(apart), variance) || 8 * scalar_min(a_size, b_size) < scalar_max(a_size, b_size));
}

static int32_t sort_without_repeats(Collision *collisions, int32_t count) {
    qsort(collisions, (size_t)count, sizeof *collisions, by_time);
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        Collision next = collisions[i];
        for (; kept > 0 && is_repeat(&collisions[kept - 1], &next); kept--) {
            const Collision *last = &collisions[kept - 1];
            if (last->size[0] + last->size[1] > next.size[0] + next.size[1]) next = *last;
        }
        collisions[kept++] = next;
    }
    return kept;
}

/* A given time is exact. It replaces that of the nearest collision, if they agree; or else it is one with few legs,
 * from anywhere along the beam. Without the setting find_collisions, only they stay. */
static int32_t add_given_times(const Pairing *pairing, Collision *collisions, int32_t found) {
    int32_t count = found, nearest = 0;
    for (uint32_t i = 0; i < pairing->given.count; i++) {
        const int32_t tick = tick_of(pairing->given.time0[i]);
        const int32_t next = i + 1 < pairing->given.count ? tick_of(pairing->given.time0[i + 1]) : INT32_MAX / 2;
        while (nearest + 1 < found && abs(collisions[nearest + 1].tick - tick) <= abs(collisions[nearest].tick - tick))
            nearest++;
        Collision *same = &collisions[nearest];
        if (found && same->variance > 0 && abs(same->tick - tick) <= abs(same->tick - next) &&
            coincide(same->tick - tick, same->variance + LEAST_PROFILE_VARIANCE)) {
            for (int side = 0; side < 2; side++) same->pointing[side] += bins_of(same->tick - tick);
            same->tick = tick;
            same->variance = 0;
        } else {
            const float variance = pairing->spread * pairing->spread, size = 0.5F * FEWEST_LEGS;
            collisions[count++] =
                (Collision){.tick = tick, .pointing_variance = {variance, variance}, .size = {size, size}};
        }
    }
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++)
        if (SETTING(pairing->ctx, find_collisions) || collisions[i].variance == 0) collisions[kept++] = collisions[i];
    qsort(collisions, (size_t)kept, sizeof *collisions, by_time);
    return kept;
}

int32_t pair_peaks(Run *run, Peaks peaks, TpcCollisionTimes given, Collision *collisions) {
    const Context *ctx = &run->context;
    Pairing pairing = {.ctx = ctx,
                       .peaks = peaks,
                       .given = given,
                       .first_of_side = {0, 0, peaks.count},
                       .opinions = device_take_host(run->device, (uint64_t)peaks.count, sizeof(Opinion)),
                       .spread = spread_in_bins(ctx)};
    if (device_failed(run->device)) return 0;
    set_vertex_prior(&pairing);
    for (int32_t i = 0; i < peaks.count; i++) {
        pairing.first_of_side[1] += peaks.at[i].side == 0;
        pairing.opinions[i] = opinion_of(&pairing, i);
    }
    for (int32_t i = 0; i < peaks.count; i++) {
        const int32_t partner = pairing.opinions[i].partner = choose_partner(&pairing, i);
        if (partner != NONE) pairing.opinions[partner].claimed += peaks.at[i].size;
    }
    int32_t count = 0;
    for (int32_t i = 0; i < peaks.count; i++)
        if (makes_collision(&pairing, i)) collisions[count++] = collision_of(&pairing, i);
    return add_given_times(&pairing, collisions, sort_without_repeats(collisions, count));
}
