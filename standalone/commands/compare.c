/* tpctrack compare */
#include "qa/compare/compare.h"
#include "standalone/command_line/command.h"

enum { REQUIRE_EITHER, REQUIRE_SPEED, REQUIRE_PHYSICS, REQUIRE_BOTH };

typedef struct {
    const char *output;
    bool markdown;
    double threshold, sigmas;
    int require, particles;
} CompareOptions;

#define FIELD(name) offsetof(CompareOptions, name)
static const Option options[] = {
    {"output,o", "DIR", OPTION_PATH, FIELD(output), "where compare.html and compare.csv go (default: NEW)", 0, 0},
    {"markdown", NULL, OPTION_SWITCH, FIELD(markdown), "print Markdown, for a pull request", 0, 0},
    {"threshold", "PERCENT", OPTION_REAL, FIELD(threshold), "the change of a time that counts (default 5)", 0, 1000},
    {"sigmas", "N", OPTION_REAL, FIELD(sigmas),
     "the change of a figure that counts, in errors (default: about 3.3, by the number of figures)", 0.1, 1000},
    {"require", "either|speed|physics|both", OPTION_CHOICE, FIELD(require),
     "what must be judged; if it cannot be, the exit status is 2 (default: either)", 0, 0},
    {"particles", "N", OPTION_INTEGER, FIELD(particles), "lost and gained particles to print (default 10 each)", 0,
     1e9},
    {0}};

static int exit_status(const Comparison *comparison, int require, TpcError *error) {
    if (comparison->regressions) return 1;
    const int judged = comparison->speed_judged * REQUIRE_SPEED + comparison->physics_judged * REQUIRE_PHYSICS;
    if (judged && !(require & ~judged)) return 0;
    const char *speed = comparison->speed.refusal ? comparison->speed.refusal : "it takes more runs (--runs)";
    const char *physics = "it takes --qa on data with truth";
    if (!judged)
        tpc_fail(error, TPC_BAD_INPUT, "cannot judge speed, as %s, nor physics, as %s", speed, physics);
    else
        tpc_fail(error, TPC_BAD_INPUT, "cannot judge %s: %s", comparison->speed_judged ? "physics" : "speed",
                 comparison->speed_judged ? physics : speed);
    return error->status;
}

static int compare(const void *parsed, Words operands, TpcError *error) {
    const CompareOptions *given = parsed;
    const char *base = operands.items[0], *now = operands.items[1];
    Comparison comparison;
    bool ok = compare_folders(&comparison, base, now, given->threshold, given->sigmas, error);
    if (ok) {
        Document document = {.file = stdout, .style = given->markdown ? DOCUMENT_MARKDOWN : DOCUMENT_TEXT};
        comparison_print(&comparison, &document, given->particles);
        ok = comparison_write(&comparison, given->output ? given->output : now, error);
    }
    const int status = ok ? exit_status(&comparison, given->require, error) : (int)error->status;
    comparison_free(&comparison);
    return status;
}

const Command compare_command = {
    .name = "compare",
    .operands = "BASE NEW",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "judge the speed and the physics of one run against another",
    .description = "BASE and NEW are output folders of `run`, or folders of several such, the rounds of a benchmark. "
                   "Speed takes at least 4 runs or rounds on each side, and physics takes --qa. The exit status is 1 "
                   "on a regression.",
    .groups = {{"Options", options, 0}},
    .options_size = sizeof(CompareOptions),
    .defaults = &(const CompareOptions){.threshold = 5, .particles = 10},
    .run = compare};
