/* tpctrack diff */
#include "qa/stages.h"
#include "standalone/command_line/command.h"

static int diff(const void *options, Words operands, TpcError *error) {
    (void)options;
    bool different;
    if (!stages_diff(operands.items[0], operands.items[1], stdout, &different, error)) return error->status;
    return different;
}

const Command diff_command = {
    .name = "diff",
    .operands = "A B",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "name the first stage, object and field in which two runs differ",
    .description = "A and B are output folders of `run`. It compares what both have: stage dumps (--dump-stages), or "
                   "else track files (--tracks), or else hashes. The exit status is 1 on a difference.",
    .run = diff};
