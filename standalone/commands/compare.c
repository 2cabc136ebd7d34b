/* tpctrack compare */
#include "qa/compare/compare.h"
#include "standalone/command_line/command.h"

enum { REQUIRE_EITHER, REQUIRE_SPEED, REQUIRE_PHYSICS, REQUIRE_BOTH };

typedef struct {
    const char *output, *junit, *json;
    bool markdown;
    double threshold, sigmas;
    int require, particles;
    Words accepted;
} CompareOptions;

#define FIELD(name) offsetof(CompareOptions, name)
static const Option options[] = {
    {"output,o", "DIR", OPTION_PATH, FIELD(output), "where compare.html and the CSV files go (default: NEW)", 0, 0},
    {"markdown", NULL, OPTION_SWITCH, FIELD(markdown), "print Markdown, for a pull request", 0, 0},
    {"junit", "FILE", OPTION_PATH, FIELD(junit), "write every check as a test case in JUnit's XML", 0, 0},
    {"json", "FILE", OPTION_PATH, FIELD(json), "write the verdict and every check as JSON", 0, 0},
    {"threshold", "PERCENT", OPTION_REAL, FIELD(threshold), "the change of a time that counts (default 5)", 0, 1000},
    {"sigmas", "N", OPTION_REAL, FIELD(sigmas),
     "the change of a figure that counts, in errors (default: about 3.5, by the number of figures)", 0.1, 1000},
    {"accept", "FIGURE", OPTION_LIST, FIELD(accepted),
     "a loss that is meant, which is shown and does not fail: a figure, a pattern or a subject", 0, 0},
    {"require", "either|speed|physics|both", OPTION_CHOICE, FIELD(require),
     "what must be judged; if it cannot be, or is inconclusive, the exit status is 2 (default: either)", 0, 0},
    {"particles", "N", OPTION_INTEGER, FIELD(particles),
     "lost and gained particles, and lost and split tracks, to print (default 10 each)", 0, 1e9},
    {0}};

/* What had to be judged and could not be; empty if there is nothing. scripts/benchmark.sh reads the number. */
static String unmet_requirement(const Comparison *comparison, int require) {
    const SpeedChange *times = &comparison->speed;
    const char *speed = times->refusal ? times->refusal : "it takes more runs (--runs)";
    const char *physics = "it takes --qa in both runs, and the same data or truth";
    if (!comparison->speed_judged && !comparison->physics_judged)
        return string_format("cannot judge speed, as %s, nor physics, as %s", speed, physics);
    if (require & REQUIRE_PHYSICS && !comparison->physics_judged)
        return string_format("cannot judge physics: %s", physics);
    if (require & REQUIRE_SPEED && !comparison->speed_judged) return string_format("cannot judge speed: %s", speed);
    if (require & REQUIRE_SPEED && times->samples_to_settle)
        return string_format("speed is inconclusive: about %d runs or rounds on each side would settle it",
                             times->samples_to_settle);
    return (String){""};
}

static int conclude(const Comparison *comparison, const CompareOptions *given, TpcError *error) {
    Document document = {.file = stdout, .style = given->markdown ? DOCUMENT_MARKDOWN : DOCUMENT_TEXT};
    comparison_print(comparison, &document, given->particles);
    const String requirement = unmet_requirement(comparison, given->require);
    const char *unmet = *requirement.text ? requirement.text : NULL;
    if (!comparison_write(comparison, given->output ? given->output : comparison->now.path, error) ||
        (given->junit && !comparison_write_junit(comparison, unmet, given->junit, error)) ||
        (given->json && !comparison_write_json(comparison, unmet, given->json, error)))
        return (int)error->status;
    if (comparison->regressions) return 1;
    if (!unmet) return 0;
    tpc_fail(error, TPC_BAD_INPUT, "%s", unmet);
    return TPC_BAD_INPUT;
}

static int compare(const void *parsed, Words operands, TpcError *error) {
    const CompareOptions *given = parsed;
    Comparison comparison;
    const CompareRules rules = {given->threshold, given->sigmas, {given->accepted.items, given->accepted.count}};
    const bool ok = compare_folders(&comparison, operands.items[0], operands.items[1], rules, error);
    const int status = ok ? conclude(&comparison, given, error) : (int)error->status;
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
                   "on a regression, or if NEW failed on an event or lacks one.",
    .groups = {{"Options", options, 0}},
    .options_size = sizeof(CompareOptions),
    .defaults = &(const CompareOptions){.threshold = 5, .particles = 10},
    .run = compare};
