/* tpctrack trend */
#include "qa/trend/trend.h"
#include "standalone/command_line/command.h"

typedef struct {
    const char *output;
    TrendRules rules;
} TrendOptions;

#define FIELD(name) offsetof(TrendOptions, name)
static const Option OPTIONS[] = {
    {"output,o", "DIR", OPTION_PATH, FIELD(output), "where trend.html and trend.csv go", 0, 0},
    {"keep-order", NULL, OPTION_SWITCH, FIELD(rules.keep_order),
     "take the folders as given, not by the dates of their commits", 0, 0},
    {"threshold", "PERCENT", OPTION_REAL, FIELD(rules.threshold), "the change of a time that counts (default 5)", 0,
     1000},
    {"sigmas", "N", OPTION_REAL, FIELD(rules.sigmas), "the change of a figure that counts, as in compare", 0.1, 1000},
    {0}};

static int trend(const void *parsed, Words operands, TpcError *error) {
    const TrendOptions *given = parsed;
    if (!given->output) {
        tpc_fail(error, TPC_BAD_INPUT, "say where the page goes: tpctrack trend FOLDER... -o DIR");
        return TPC_BAD_INPUT;
    }
    Trend history;
    const bool ok = trend_read(&history, operands.items, (size_t)operands.count, given->rules, error) &&
                    trend_write(&history, given->output, error);
    if (ok) {
        printf("Runs: %zu\n", history.count);
        trend_print_changes(&history, &(Document){.file = stdout});
        printf("Results are in %s\n", given->output);
    }
    trend_free(&history);
    return ok ? 0 : (int)error->status;
}

const Command trend_command = {
    .name = "trend",
    .operands = "FOLDER... -o DIR",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .summary = "follow times and figures over many runs",
    .description =
        "Each FOLDER is one point of the history: an output folder of `run`, or a folder of the rounds of one "
        "benchmark. Writes a page and a table of every stage's time and every figure, and marks the commits "
        "at which something changed.",
    .groups = {{"Options", OPTIONS, 0}},
    .options_size = sizeof(TrendOptions),
    .defaults = &(const TrendOptions){.rules.threshold = 5},
    .run = trend};
