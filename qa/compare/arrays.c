/* The loop is over tpc_track_arrays, so that no array can be left out. One that has no line in RULES is compared all
 * the same: whole numbers must be equal, and reals count in the errors of an array <name>_error, or else relative to
 * themselves.
 *
 * Tracks with other hits are bound to have other values. So all but the hit lists are compared on the pairs that have
 * the same hits, unless those are few. */
#include "qa/compare/arrays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "qa/compare/subjects.h"

/* The least change that counts, in units. A momentum scale of 0.1% is a shift of about 0.1. A scatter of 0.4 is also
 * what 1.8% of the values give if they change beyond all measure. */
static const double LEAST[MEASURES] = {0.05, 0.05, 0.4 * 0.4};
/* The unit of a real without an error, as a share of its size. The least shift is then 1%, as for the figures. */
static const double RELATIVE_UNIT = 0.2;
enum { FEWEST_SAME_HITS_ONE_IN = 4, Z_COLUMN = 1, MOST_GROUPS = 1 << 16 };
enum { BASE, NEW, SIDES };

typedef enum {
    UNIT_EXACT,      /* any difference is beyond all measure */
    UNIT_RELATIVE,   /* RELATIVE_UNIT of the larger value */
    UNIT_FIXED,      /* `size` */
    UNIT_ERROR,      /* the same row of the array `errors` */
    UNIT_PARAMETER,  /* the root of the diagonal of the covariance `errors` */
    UNIT_COVARIANCE, /* the product of the errors of its two parameters */
    UNIT_GROUP,      /* the numbers of groups, which shift when one comes or goes: tracks must only stay together */
    UNIT_ORDER       /* of hit_cluster: a hit must be in both tracks, and follow the same one */
} Unit;

typedef struct {
    const char *array;
    Unit unit;
    const char *errors;
    double size;
    const char *figures; /* those that can explain a change, as a pattern */
    bool follows_collision;
} Rule;

#define RESOLUTIONS "strict.res_*"
#define PULLS "strict.pull_*"
#define CLUSTER_PULLS "tracks.cluster_pull_*"
#define HITS "@(strict.@(attached*|covered|*_hits|clone_*)|tracks.@(hits_per_track|clusters_*)|stages.rightly_*)"
#define NAMED_COLLISIONS "strict.@(right|wrong)_collision"
#define TIMES "@(field.resolution_time|strict.time0_*|" NAMED_COLLISIONS ")"
#define TRD "stages.trd_*"

static const Rule RULES[] = {{"hit_offset", UNIT_RELATIVE, .figures = HITS},
                             {"hit_cluster", UNIT_ORDER, .figures = HITS},
                             {"hit_state", UNIT_EXACT, .figures = HITS},
                             {"x", UNIT_FIXED, .size = 0.1, .figures = RESOLUTIONS},
                             {"alpha", UNIT_FIXED, .size = 0.001, .figures = RESOLUTIONS},
                             {"param", UNIT_PARAMETER, "cov", .figures = RESOLUTIONS},
                             {"cov", UNIT_COVARIANCE, "cov", .figures = PULLS},
                             {"outer_x", UNIT_FIXED, .size = 0.1, .figures = TRD},
                             {"outer_alpha", UNIT_FIXED, .size = 0.001, .figures = TRD},
                             {"outer_param", UNIT_PARAMETER, "outer_cov", .figures = "@(" RESOLUTIONS "|" TRD ")"},
                             {"outer_cov", UNIT_COVARIANCE, "outer_cov", .figures = "@(" PULLS "|" TRD ")"},
                             {"time0", UNIT_ERROR, "time0_error", .figures = TIMES, .follows_collision = true},
                             {"time0_error", UNIT_RELATIVE, .figures = TIMES, .follows_collision = true},
                             {"time0_range", UNIT_FIXED, .size = 1, .figures = TIMES},
                             {"collision", UNIT_GROUP, .figures = TIMES, .follows_collision = true},
                             {"chi2", UNIT_RELATIVE, .figures = CLUSTER_PULLS},
                             {"ndf", UNIT_EXACT, .figures = HITS},
                             {"dedx_total", UNIT_RELATIVE, .figures = "@(strict.dedx_*|tracks.dedx_@(mip|band))"},
                             {"dedx_peak", UNIT_RELATIVE, .figures = "@(strict.dedx_missing|tracks.dedx_peak_band)"},
                             {"dedx_samples", UNIT_EXACT, .figures = "@(strict.dedx_*|" HITS ")"},
                             {"trd_trigger", UNIT_EXACT, .figures = TRD},
                             {"trd_tracklet", UNIT_EXACT, .figures = TRD},
                             {"trd_chi2", UNIT_RELATIVE, .figures = TRD}};

static Rule rule_of(const TpcTrackArray *array) {
    for (size_t i = 0; i < sizeof RULES / sizeof *RULES; i++)
        if (!strcmp(RULES[i].array, array->name)) return RULES[i];
    if (array->type[0] != 'f') return (Rule){array->name, UNIT_EXACT, .figures = ""};
    TPC_EACH_TRACK_ARRAY (errors)
        if (!strcmp(errors->name, string_format("%s_error", array->name).text) && errors->width == array->width &&
            errors->per == array->per)
            return (Rule){array->name, UNIT_ERROR, errors->name, .figures = ""};
    return (Rule){array->name, UNIT_RELATIVE, .figures = ""};
}

ArrayChange *arrays_create(void) {
    ArrayChange *arrays = calloc(TPC_TRACK_ARRAY_COUNT, sizeof *arrays);
    for (int i = 0; arrays && i < TPC_TRACK_ARRAY_COUNT; i++) {
        arrays[i].array = &tpc_track_arrays[i];
        arrays[i].columns = calloc(tpc_track_arrays[i].width, sizeof(ColumnSums));
        if (arrays[i].columns) continue;
        arrays_free(arrays);
        return NULL;
    }
    return arrays;
}

void arrays_free(ArrayChange *arrays) {
    for (int i = 0; arrays && i < TPC_TRACK_ARRAY_COUNT; i++) free(arrays[i].columns);
    free(arrays);
}

/* ---- deviations ---- */

/* NULL unless the set has it, in its proper shape. A track file counts clusters differently, so its hits are out. */
static const NpzArray *find_array(const TrackSet *set, const char *name) {
    const QaObjects *objects = set->objects;
    const TpcTracks counts = {.count = objects->tracks, .hit_count = objects->hit_offset[objects->tracks]};
    const NpzArray *found = name ? npz_find(set->arrays, name) : NULL;
    TPC_EACH_TRACK_ARRAY (array)
        if (found && !strcmp(array->name, name) && found->width == array->width &&
            found->rows == tpc_array_rows(&counts, array) && (objects->format > 1 || array->per == TPC_PER_TRACK))
            return found;
    return NULL;
}

/* One array of one event. */
typedef struct {
    ArrayChange *change;
    Rule rule;
    const TrackSet *sets;
    const NpzArray *values[SIDES], *errors; /* the errors are BASE's, and may be missing */
    const NpzArray *time0[SIDES], *side;    /* to move z; likewise */
    double drift_velocity;
    uint64_t *hit_of;          /* by cluster: scratch for the hits of one track of NEW */
    double (*partners)[SIDES]; /* by group and side: 1 + its number in the other run, or 0 */
} Walk;

static double variance_at(const Walk *walk, uint64_t row, int parameter) {
    return npz_value(walk->errors, 15 * row + parameter * (parameter + 3) / 2);
}

/* Not a number if the errors are not known. */
static double error_at(const Walk *walk, uint64_t row, int column) {
    if (!walk->errors) return NAN;
    if (walk->rule.unit == UNIT_ERROR) return npz_value(walk->errors, row * walk->errors->width + column);
    if (!(variance_at(walk, row, 0) > 0)) return NAN;
    if (walk->rule.unit == UNIT_PARAMETER) return sqrt(variance_at(walk, row, column));
    int first = 0;
    while (column > first) column -= ++first;
    return sqrt(variance_at(walk, row, first) * variance_at(walk, row, column));
}

static double unit_at(const Walk *walk, uint64_t row, int column, double size) {
    if (walk->rule.unit == UNIT_EXACT) return 0;
    if (walk->rule.unit == UNIT_FIXED) return walk->rule.size;
    const double error = error_at(walk, row, column);
    return error >= 0 ? error : RELATIVE_UNIT * size;
}

/* z holds for the track's own time0, so that of NEW is moved to BASE's. */
static double drift_between(const Walk *walk, TrackPair pair) {
    if (!walk->side || !walk->time0[BASE] || !walk->time0[NEW]) return 0;
    const double earlier = npz_value(walk->time0[BASE], pair.base) - npz_value(walk->time0[NEW], pair.now);
    return npz_value(walk->side, pair.now) * walk->drift_velocity * earlier;
}

/* For the bounds of the hit lists, the length of the list. */
static double value_at(const Walk *walk, int side, uint64_t row, int column) {
    const NpzArray *values = walk->values[side];
    if (walk->change->array->per == TPC_PER_BOUND) return npz_value(values, row + 1) - npz_value(values, row);
    return npz_value(values, row * values->width + column);
}

/* What one pair of tracks adds to a column. */
typedef struct {
    double count, sums[MEASURES];
    bool changed;
} Tally;

static void tally_add(Tally *tally, ColumnSums *column, double deviation, double base) {
    const double limited = fmax(fmin(deviation, DEVIATION_LIMIT), -DEVIATION_LIMIT);
    HistogramCell *bin =
        &column->bins[1 + lrint((limited + DEVIATION_LIMIT) / (2 * DEVIATION_LIMIT) * (DEVIATION_BINS - 1))];
    bin->variance = ++bin->value;
    tally->count++;
    tally->sums[MEASURE_SHIFT] += limited;
    tally->sums[MEASURE_SCALE] += base < 0 ? -limited : limited;
    tally->sums[MEASURE_SCATTER] += limited * limited;
}

/* Values that are empty in both runs are left out, lest they water down an array that few tracks fill. */
static void tally_value(Tally *tally, const Walk *walk, const uint64_t rows[SIDES], int column, double moved) {
    const double base = value_at(walk, BASE, rows[BASE], column), now = value_at(walk, NEW, rows[NEW], column);
    const bool same = base == now || (isnan(base) && isnan(now));
    if (same && (isnan(base) || (float)base == (float)walk->change->array->fill)) return;
    const double difference = same && moved == 0 ? 0 : now + moved - base;
    const double unit = unit_at(walk, rows[BASE], column, fmax(fabs(base), fabs(now)));
    tally->changed |= !same;
    tally_add(tally, &walk->change->columns[column], difference == 0 ? 0 : difference / unit, base);
}

/* A track has strayed if its group was last seen with another partner, in either run. */
static void tally_group(Tally *tally, const Walk *walk, TrackPair pair) {
    const double groups[SIDES] = {value_at(walk, BASE, pair.base, 0), value_at(walk, NEW, pair.now, 0)};
    const double none = walk->change->array->fill;
    if (groups[BASE] == none && groups[NEW] == none) return;
    const bool in_both = groups[BASE] >= 0 && groups[NEW] >= 0;
    bool astray = !in_both;
    for (int side = 0; in_both && side < SIDES; side++) {
        double *partner = &walk->partners[(int32_t)fmin(groups[side], INT32_MAX) % MOST_GROUPS][side];
        astray |= *partner != 0 && *partner != groups[!side] + 1;
        *partner = groups[!side] + 1;
    }
    tally->changed = groups[BASE] != groups[NEW];
    tally_add(tally, walk->change->columns, astray ? INFINITY : 0, 0);
}

static void tally_hits(Tally *tally, const Walk *walk, TrackPair pair, int column) {
    const QaObjects *base = walk->sets[BASE].objects, *now = walk->sets[NEW].objects;
    const uint64_t first = now->hit_offset[pair.now], end = now->hit_offset[pair.now + 1];
    for (uint64_t hit = first; hit < end; hit++) walk->hit_of[now->hit_cluster[hit]] = hit;
    uint64_t due = first;
    for (uint64_t hit = base->hit_offset[pair.base]; hit < base->hit_offset[pair.base + 1]; hit++) {
        const uint64_t twin = walk->hit_of[base->hit_cluster[hit]];
        const bool listed = twin >= first && twin < end && now->hit_cluster[twin] == base->hit_cluster[hit];
        if (walk->rule.unit == UNIT_ORDER) {
            const bool astray = !listed || twin != due;
            tally->changed |= astray;
            tally_add(tally, &walk->change->columns[column], astray ? INFINITY : 0, 0);
        } else if (listed) {
            tally_value(tally, walk, (uint64_t[]){hit, twin}, column, 0);
        }
        if (listed) due = twin + 1;
    }
}

static void add_pair(const Walk *walk, TrackPair pair) {
    ArrayChange *change = walk->change;
    bool changed = false;
    for (int column = 0; column < (int)change->array->width; column++) {
        Tally tally = {0};
        const bool is_z = walk->rule.unit == UNIT_PARAMETER && column == Z_COLUMN;
        if (change->array->per == TPC_PER_HIT)
            tally_hits(&tally, walk, pair, column);
        else if (walk->rule.unit == UNIT_GROUP)
            tally_group(&tally, walk, pair);
        else
            tally_value(&tally, walk, (uint64_t[]){pair.base, pair.now}, column, is_z ? drift_between(walk, pair) : 0);
        if (tally.count == 0) continue;
        ColumnSums *sums = &change->columns[column];
        sums->pairs++;
        for (int i = 0; i < MEASURES; i++) {
            sums->sums[i] += tally.sums[i] / tally.count;
            sums->squares[i] += pow(tally.sums[i] / tally.count, 2);
        }
        changed |= tally.changed;
    }
    change->pairs++;
    change->changed += changed;
}

bool arrays_add_event(ArrayChange *arrays, const TrackSet sets[SIDES], const TrackPair *pairs, size_t count,
                      double drift_velocity, TpcError *error) {
    Walk walk = {.sets = sets,
                 .time0 = {find_array(&sets[BASE], "time0"), find_array(&sets[NEW], "time0")},
                 .side = find_array(&sets[NEW], "side"),
                 .drift_velocity = drift_velocity,
                 .hit_of = allocate_array(sets[NEW].objects->clusters, sizeof(uint64_t), "the clusters", error)};
    walk.partners = allocate_array(MOST_GROUPS, sizeof *walk.partners, "the groups of tracks", error);
    const bool ok = walk.hit_of && walk.partners;
    size_t with_same_hits = 0;
    for (size_t i = 0; i < count; i++) with_same_hits += pairs[i].same_hits;
    for (walk.change = arrays; ok && walk.change < arrays + TPC_TRACK_ARRAY_COUNT; walk.change++) {
        const TpcTrackArray *array = walk.change->array;
        walk.rule = rule_of(array);
        walk.errors = find_array(&sets[BASE], walk.rule.errors);
        for (int side = 0; side < SIDES; side++) walk.values[side] = find_array(&sets[side], array->name);
        walk.change->in_base |= walk.values[BASE] != NULL;
        walk.change->in_new |= walk.values[NEW] != NULL;
        if (!walk.values[BASE] || !walk.values[NEW]) continue;
        const bool takes_all = array->per == TPC_PER_BOUND || walk.rule.unit == UNIT_ORDER ||
                               FEWEST_SAME_HITS_ONE_IN * with_same_hits < count;
        for (size_t i = 0; i < count; i++)
            if (takes_all || pairs[i].same_hits) add_pair(&walk, pairs[i]);
    }
    free(walk.hit_of);
    free(walk.partners);
    return ok;
}

/* ---- verdicts ---- */

/* As for the figures, each pair could as well have changed the other way. So a proof takes sigmas^2 pairs. */
static bool is_proved(const ColumnSums *column, Measure measure, double sigmas) {
    return fabs(column->sums[measure]) > fmax(sigmas * sqrt(column->squares[measure]), LEAST[measure] * column->pairs);
}

void array_judge(ArrayChange *change, double sigmas) {
    double most = 0;
    bool proved = false;
    for (int i = 0; i < (int)change->array->width; i++)
        for (Measure measure = 0; measure < MEASURES; measure++) {
            const ColumnSums *column = &change->columns[i];
            const double size = fabs(column->sums[measure]) / (LEAST[measure] * column->pairs);
            const bool is_sure = is_proved(column, measure, sigmas);
            if (is_sure == proved ? !(size > most) : proved) continue;
            most = size;
            proved = is_sure;
            change->column = i;
            change->measure = measure;
        }
    change->verdict = proved ? VERDICT_WORSE : change->pairs ? VERDICT_SAME : VERDICT_NONE;
}

bool array_is_explained_by(const ArrayChange *change, const char *figure) {
    return name_matches(figure, rule_of(change->array).figures);
}

bool array_is_left_to(const ArrayChange *change, const char *figure) {
    return rule_of(change->array).follows_collision && name_matches(figure, NAMED_COLLISIONS);
}

/* ---- words ---- */

String array_key(const ArrayChange *change) { return string_format("arrays.%s", change->array->name); }

String array_column_name(const ArrayChange *change) {
    static const char *const PARAMETERS[] = {"y", "z", "sin φ", "tan λ", "q/pT"};
    if (rule_of(change->array).unit == UNIT_PARAMETER) return string_format("%s", PARAMETERS[change->column]);
    if (change->array->width == 1) return string_format("%s", change->array->name);
    return string_format("%s[%d]", change->array->name, change->column);
}

double array_measure(const ArrayChange *change, Measure measure) {
    const ColumnSums *column = &change->columns[change->column];
    const double mean = column->pairs > 0 ? column->sums[measure] / column->pairs : 0;
    return measure == MEASURE_SCATTER ? sqrt(mean) : mean;
}

String array_phrase(const ArrayChange *change) {
    const Rule rule = rule_of(change->array);
    const String name = array_column_name(change);
    const double amount = array_measure(change, change->measure);
    if (rule.unit == UNIT_EXACT || rule.unit == UNIT_GROUP || rule.unit == UNIT_ORDER)
        return string_format("%s differs in %.2g%% of its values", name.text,
                             100 * pow(array_measure(change, MEASURE_SCATTER) / DEVIATION_LIMIT, 2));
    const char *verb = change->measure == MEASURE_SCATTER ? "scatters"
                       : change->measure == MEASURE_SHIFT ? (amount > 0 ? "rose" : "fell")
                                                          : (amount > 0 ? "grew in size" : "shrank in size");
    const char *bound = array_measure(change, MEASURE_SCATTER) > DEVIATION_LIMIT / 2.0 ? "at least " : "";
    const double scale = rule.unit == UNIT_RELATIVE ? 100 * RELATIVE_UNIT : rule.unit == UNIT_FIXED ? rule.size : 1;
    const char *unit = rule.unit == UNIT_RELATIVE ? "%" : rule.unit == UNIT_FIXED ? "" : " errors";
    return string_format("%s %s by %s%.2g%s", name.text, verb, bound, scale * fabs(amount), unit);
}

Histogram array_histogram(const ArrayChange *change) {
    static const char *const TITLES[] = {
        [UNIT_EXACT] = "lower, equal or higher in new",  [UNIT_RELATIVE] = "new − base, in fifths of the value",
        [UNIT_FIXED] = "new − base, in units",           [UNIT_ERROR] = "(new − base) / error",
        [UNIT_PARAMETER] = "(new − base) / error",       [UNIT_COVARIANCE] = "(new − base) / product of the errors",
        [UNIT_GROUP] = "tracks in their group, and not", [UNIT_ORDER] = "hits in their place, and not"};
    const double edge = DEVIATION_LIMIT * DEVIATION_BINS / (DEVIATION_BINS - 1.0);
    Histogram histogram = {.x = {TITLES[rule_of(change->array).unit], DEVIATION_BINS, -edge, edge, false},
                           .y.title = "values",
                           .entries = change->columns[change->column].pairs,
                           .cells = change->columns[change->column].bins};
    snprintf(histogram.name, sizeof histogram.name, "%.63s", array_key(change).text);
    return histogram;
}
