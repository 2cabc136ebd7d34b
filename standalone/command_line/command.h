/* Commands and their options, as tables. The parser, --help, the man page and bash completion all read them.
 *
 * A command keeps its options in a struct of its own, and each Option says where in that struct its value goes. */
#ifndef STANDALONE_COMMAND_LINE_COMMAND_H
#define STANDALONE_COMMAND_LINE_COMMAND_H

#include "tpctrack.h"

typedef struct {
    const char **items;
    int count;
} Words;

typedef enum {
    OPTION_SWITCH,    /* bool; may be followed by 0 or 1, unless that is an operand */
    OPTION_INTEGER,   /* int, from min to max */
    OPTION_REAL,      /* double, from min to max */
    OPTION_BYTES,     /* uint64_t; accepts 512M, 6G */
    OPTION_CHOICE,    /* int: the word's position in `value`, which reads "a|b|c" */
    OPTION_TEXT,      /* const char * */
    OPTION_PATH,      /* const char *, completed as a file name */
    OPTION_LIST,      /* Words: every value of an option that may be repeated */
    OPTION_PATH_LIST, /* likewise, completed as a file name */
} OptionType;

/* A table of options ends with {0}. */
typedef struct {
    const char *name;  /* without dashes; "output,o" is --output and -o */
    const char *value; /* how help shows the value: "N", "FILE"; NULL for a switch */
    OptionType type;
    size_t offset; /* of its field */
    const char *help;
    double min, max;
} Option;

/* A table whose struct lies at `offset` in the command's struct, so that commands can share it. */
typedef struct {
    const char *title;
    const Option *options;
    size_t offset;
} OptionGroup;

enum { MAX_OPTION_GROUPS = 8, ANY_NUMBER = 1 << 30 };

typedef struct {
    const char *name;
    const char *operands; /* as help shows them: "BASE NEW" */
    int min_operands, max_operands;
    const char *summary;     /* one line */
    const char *description; /* a paragraph or two, or NULL */
    OptionGroup groups[MAX_OPTION_GROUPS];
    size_t options_size;
    const void *defaults; /* the struct before parsing; NULL: all zero */
    /* Returns the exit status. With 2 or 3 the caller prints `error`, so a failure is `return error->status`. */
    int (*run)(const void *options, Words operands, TpcError *error);
} Command;

/* Every command, in the order of the help. X(name) stands for `const Command name_command`, in commands/name.c. */
/* clang-format off */
#define COMMANDS(X) \
    X(run) \
    X(generate) \
    X(convert) \
    X(calibrate) \
    X(scan) \
    X(info) \
    X(compare) \
    X(trend) \
    X(diff) \
    X(merge) \
    X(explain) \
    X(selftest)
/* clang-format on */

#define DECLARE_COMMAND(name) extern const Command name##_command;
COMMANDS(DECLARE_COMMAND)
#undef DECLARE_COMMAND

#endif
