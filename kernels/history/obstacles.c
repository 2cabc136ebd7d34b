/* See obstacles.h. */
#include "history/obstacles.h"

#include <string.h>

typedef struct {
    const TpcHistory *history;
    EndPair ends;
    bool of_legs;
    Context context; /* with the settings as far as they have been loosened */
} Appeal;

static Hearing hear(const Appeal *appeal, EndPair ends) {
    return (appeal->of_legs ? hear_loopers : hear_merger)(appeal->history->decisions, &appeal->context, ends);
}

/* The position of the same rule, or `count`. */
static int find_rule(const TpcCause *causes, int count, const TpcCause *cause) {
    int at = 0;
    while (at < count && strcmp(causes[at].what, cause->what) != 0) at++;
    return at;
}

static bool passes_with(Appeal appeal, const TpcCause *cause, int setting, double value) {
    settings_store(&appeal.context.settings, setting, value);
    const Hearing hearing = hear(&appeal, appeal.ends);
    return find_rule(hearing.objections, hearing.count, cause) == hearing.count;
}

/* Gives the cause's setting the nearest value of two digits with which its rule passes. False if none does. */
static bool loosen(Appeal *appeal, const TpcCause *cause) {
    enum { HALVINGS = 20 };
    if (!cause->setting) return false;
    const int setting = tpc_setting_find(cause->setting);
    const TpcSettingInfo *info = tpc_setting_info(setting);
    const bool rises = passes_with(*appeal, cause, setting, info->max);
    if (!rises && !passes_with(*appeal, cause, setting, info->min)) return false;
    double (*const outward)(double) = rises ? ceil : floor;
    double failing = tpc_settings_get(&appeal->context.settings, setting), passing = rises ? info->max : info->min;
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (failing + passing) / 2,
                     tried = info->type == TPC_SETTING_REAL ? middle : outward(middle);
        *(passes_with(*appeal, cause, setting, tried) ? &passing : &failing) = tried;
    }
    if (info->type == TPC_SETTING_REAL && passing > 0) {
        const double unit = pow(10, floor(log10(passing)) - 1);
        passing = fmin(outward(passing / unit) * unit, info->max);
    }
    settings_store(&appeal->context.settings, setting, passing);
    return true;
}

static bool has_end(EndPair ends, int32_t end) { return ends.first == end || ends.second == end; }

static int ends_in_common(EndPair a, EndPair b) { return has_end(a, b.first) + has_end(a, b.second); }

/* Among the history's pairs, or TPC_NONE. */
static uint32_t number_of_pair(const Appeal *appeal, EndPair ends) {
    const TpcDecisions *decisions = appeal->history->decisions;
    const uint32_t first = appeal->of_legs ? decisions->merged_pairs : 0;
    const uint32_t end = appeal->of_legs ? (uint32_t)appeal->history->pair_count : decisions->merged_pairs;
    const EndPair *all = appeal->of_legs ? decisions->joined_ends : decisions->merged_ends;
    for (uint32_t pair = first; pair < end; pair++)
        if (ends_in_common(all[pair - first], ends) == 2) return pair;
    return TPC_NONE;
}

/* How a pair that passes stands against the others that have one of its ends. */
typedef struct {
    Hearing own;
    EndPair cheapest;
    float least_cost;
    int likelier; /* on its seeker's shortlist */
} Rivalry;

static void weigh(Rivalry *rivalry, const Appeal *appeal, EndPair ends) {
    const Hearing rival = hear(appeal, ends);
    rivalry->likelier +=
        rival.is_candidate && rival.seeker == rivalry->own.seeker && rival.mismatch < rivalry->own.mismatch;
    if (rival.count || rival.cost >= rivalry->least_cost) return;
    rivalry->least_cost = rival.cost;
    rivalry->cheapest = ends;
}

/* Looser settings give legs many new rivals, so all are tried. For sector tracks, the candidates of the run suffice. */
static TpcCause stronger_rival(const Appeal *appeal, const Hearing *own) {
    const TpcDecisions *decisions = appeal->history->decisions;
    const char *stage = appeal->of_legs ? "loopers" : "merge";
    Rivalry rivalry = {.own = *own, .least_cost = own->cost};
    for (uint32_t pair = 0; !appeal->of_legs && pair < decisions->merged_pairs; pair++)
        if (ends_in_common(decisions->merged_ends[pair], appeal->ends) == 1)
            weigh(&rivalry, appeal, decisions->merged_ends[pair]);
    for (int32_t leg = 0; appeal->of_legs && leg < (int32_t)appeal->history->collected.count; leg++) {
        const int32_t other = end_number(leg, appeal->ends.first % ENDS_PER_TRACK);
        const EndPair rivals[2] = {{appeal->ends.first, other}, {appeal->ends.second, other}};
        for (int i = 0; i < 2 && !has_end(appeal->ends, other); i++)
            if (might_meet(decisions, &appeal->context, rivals[i])) weigh(&rivalry, appeal, rivals[i]);
    }
    if (rivalry.least_cost == own->cost)
        return rivalry.likelier < PARTNERS ? cause_in(NULL, NULL)
                                           : cause_in(stage, "three other partners look likelier");
    TpcCause cause =
        cause_of_outbidding(stage, own->cost, rivalry.least_cost, number_of_pair(appeal, rivalry.cheapest));
    if (cause.rival == TPC_NONE) cause.what = "the looser settings let in a cheaper rival";
    return cause;
}

/* Notes the objections that are new, and loosens the first that can be. False if that changed nothing. */
static bool answer(Appeal *appeal, const Hearing *hearing, TpcObstacles *obstacles) {
    bool loosened = false;
    for (const TpcCause *cause = hearing->objections; cause < hearing->objections + hearing->count; cause++) {
        const int at = find_rule(obstacles->causes, obstacles->count, cause);
        if (at == TPC_MAX_OBSTACLES) break;
        if (at == obstacles->count) obstacles->causes[obstacles->count++] = *cause;
        if (!loosened) loosened = loosen(appeal, cause);
    }
    return loosened;
}

TpcObstacles obstacles_between(const TpcHistory *history, EndPair ends) {
    enum { MOST_ROUNDS = 2 * TPC_MAX_OBSTACLES };
    Appeal appeal = {history, ends, ends.first % ENDS_PER_TRACK == ends.second % ENDS_PER_TRACK,
                     history->decisions->context};
    TpcObstacles obstacles = {0};
    Hearing hearing = hear(&appeal, ends);
    for (int round = 0; round < MOST_ROUNDS && answer(&appeal, &hearing, &obstacles); round++)
        hearing = hear(&appeal, ends);
    const uint32_t own = number_of_pair(&appeal, ends);
    const TpcCause rival = hearing.count ? cause_in(NULL, NULL) : stronger_rival(&appeal, &hearing);
    if (rival.stage && obstacles.count < TPC_MAX_OBSTACLES) obstacles.causes[obstacles.count++] = rival;
    for (int i = 0; i < obstacles.count; i++) {
        TpcCause *cause = &obstacles.causes[i];
        const bool passes = cause->setting && find_rule(hearing.objections, hearing.count, cause) == hearing.count;
        obstacles.passing[i] =
            passes ? tpc_settings_get(&appeal.context.settings, tpc_setting_find(cause->setting)) : NAN;
        cause->pair = own;
    }
    return obstacles;
}
