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

static EndPair ends_of_pair(const TpcDecisions *decisions, uint32_t pair) {
    return pair < decisions->merged_pairs ? decisions->merged_ends[pair]
                                          : decisions->joined_ends[pair - decisions->merged_pairs];
}

static bool has_end(EndPair ends, int32_t end) { return ends.first == end || ends.second == end; }

/* Puts the other candidates of the two ends against a pair that passes. A looser setting may bring further ones, which
 * are not known here. `own` gets the pair's number, if it was a candidate. */
static TpcCause rivalry(const Appeal *appeal, const Hearing *hearing, uint32_t *own) {
    const TpcDecisions *decisions = appeal->history->decisions;
    const char *stage = appeal->of_legs ? "loopers" : "merge";
    const uint32_t end = appeal->of_legs ? (uint32_t)appeal->history->pair_count : decisions->merged_pairs;
    TpcCause cause = cause_in(NULL, NULL);
    float cheapest = hearing->cost;
    int likelier = 0;
    for (uint32_t pair = appeal->of_legs ? decisions->merged_pairs : 0; pair < end; pair++) {
        const EndPair ends = ends_of_pair(decisions, pair);
        const int shared = has_end(ends, appeal->ends.first) + has_end(ends, appeal->ends.second);
        if (shared == 2) *own = pair;
        if (shared != 1 || hearing->count) continue;
        const Hearing rival = hear(appeal, ends);
        if (!rival.count && rival.cost < cheapest) {
            cheapest = rival.cost;
            cause = cause_of_outbidding(stage, hearing->cost, cheapest, pair);
        }
        likelier += ends.first == hearing->seeker && rival.mismatch <= hearing->mismatch;
        if (likelier < PARTNERS || cause.stage) continue;
        cause = cause_in(stage, "three other partners look likelier");
        cause.rival = pair;
    }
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
    uint32_t own = TPC_NONE;
    const TpcCause rival = rivalry(&appeal, &hearing, &own);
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
