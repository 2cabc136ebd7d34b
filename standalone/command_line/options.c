#include "standalone/command_line/options.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/input.h"

#define LIST_COMMAND(name) &name##_command,
const Command *const commands[] = {COMMANDS(LIST_COMMAND) NULL};

bool words_add(Words *words, const char *word, TpcError *error) {
    const char **items = realloc(words->items, ((size_t)words->count + 1) * sizeof *items);
    if (!items) return tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the command line");
    items[words->count++] = word;
    words->items = items;
    return true;
}

int option_name_length(const Option *option) { return (int)strcspn(option->name, ","); }

char option_letter(const Option *option) {
    const char *comma = strchr(option->name, ',');
    return (char)(comma ? comma[1] : 0);
}

Suggestion suggestion_for(const char *typed) {
    return (Suggestion){.typed = typed, .distance = (int)strlen(typed) / 2 + 2};
}

void suggestion_offer(Suggestion *suggestion, const char *name, int length) {
    char candidate[sizeof suggestion->best];
    snprintf(candidate, sizeof candidate, "%.*s", length, name);
    const size_t typed_length = strlen(suggestion->typed);
    const bool abbreviated = typed_length >= 3 && strncasecmp(candidate, suggestion->typed, typed_length) == 0;
    int distance = tpc_name_distance(suggestion->typed, candidate);
    if (abbreviated && distance > 2) distance = 2;
    if (distance >= suggestion->distance) return;
    suggestion->distance = distance;
    memcpy(suggestion->best, candidate, sizeof candidate);
}

/* ---- values ---- */

static bool refuse(const Option *option, const char *wanted, const char *text, TpcError *error) {
    return tpc_fail(error, TPC_BAD_INPUT, "--%.*s takes %s, not '%.100s'", option_name_length(option), option->name,
                    wanted, text);
}

static bool parse_number(const Option *option, const char *text, double *value, TpcError *error) {
    char *end, wanted[96];
    *value = strtod(text, &end);
    const bool whole = option->type == OPTION_INTEGER;
    if (end != text && !*end && *value >= option->min && *value <= option->max && (!whole || *value == floor(*value)))
        return true;
    snprintf(wanted, sizeof wanted, "a %snumber from %.10g to %.10g", whole ? "whole " : "", option->min, option->max);
    return refuse(option, wanted, text, error);
}

/* K, M, G and T are powers of 1000, as in the sizes that we print; Ki, Mi, Gi and Ti are powers of 1024. */
static bool parse_bytes(const Option *option, const char *text, uint64_t *bytes, TpcError *error) {
    static const char prefixes[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    const bool has_number = end != text;
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    if (prefix) {
        const bool binary = end[1] == 'i';
        value *= pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
        end += 1 + binary;
    }
    if (!has_number || (*end && strcasecmp(end, "B") != 0) || !(value == 0 || (value >= 1 && value < 1e18)))
        return refuse(option, "a size such as 512M or 6G", text, error);
    *bytes = (uint64_t)value;
    return true;
}

static bool parse_choice(const Option *option, const char *text, int *position, TpcError *error) {
    const char *word = option->value;
    for (*position = 0; *word; ++*position) {
        const size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(word, text, length) == 0) return true;
        word += length + (word[length] == '|');
    }
    return refuse(option, option->value, text, error);
}

static bool is_bit(const char *text) { return strcmp(text, "0") == 0 || strcmp(text, "1") == 0; }

static bool store(const Option *option, const char *text, void *field, TpcError *error) {
    double number = 0;
    switch (option->type) {
    case OPTION_SWITCH: *(bool *)field = *text == '1'; return is_bit(text) || refuse(option, "0 or 1", text, error);
    case OPTION_INTEGER:
        if (!parse_number(option, text, &number, error)) return false;
        *(int *)field = (int)number;
        return true;
    case OPTION_REAL: return parse_number(option, text, field, error);
    case OPTION_BYTES: return parse_bytes(option, text, field, error);
    case OPTION_CHOICE: return parse_choice(option, text, field, error);
    case OPTION_LIST:
    case OPTION_PATH_LIST: return words_add(field, text, error);
    default: *(const char **)field = text; return *text || refuse(option, option->value, text, error);
    }
}

/* ---- words ---- */

static void *field_of(const Arguments *arguments, const OptionGroup *group, const Option *option) {
    return (char *)arguments->options + group->offset + option->offset;
}

static bool names(const Option *option, const char *word, int length) {
    if (word[1] != '-') return length == 2 && word[1] == option_letter(option);
    return length - 2 == option_name_length(option) && strncmp(word + 2, option->name, (size_t)length - 2) == 0;
}

/* Words that another command, or O2's benchmark, has taught. Their spelling would suggest the wrong option. */
static const struct {
    const char *command, *typed, *meant;
} HABITS[] = {{"run", "event", "--first N --count 1"},
              {"run", "c", "--backend cpu"},
              {"run", "g", "--backend cuda or hip"},
              {"run", "t", "--threads"},
              {"run", "s", "--first"},
              {"run", "n", "--count"},
              {"run", "r", "--runs"},
              {"run", "q", "--qa"},
              {"explain", "first", "--event"}};

/* The setting that was typed as an option, with dashes or underscores; NULL if none, or if the command has no --set. */
static const char *setting_meant(const Command *command, const char *typed) {
    String name = string_format("%s", typed);
    for (char *dash = name.text; (dash = strchr(dash, '-'));) *dash = '_';
    const int index = tpc_setting_find(name.text);
    EACH_OPTION (command, group, option)
        if (index >= 0 && strcmp(option->name, "set") == 0) return tpc_setting_info(index)->name;
    return NULL;
}

/* Empty if there is no good guess. */
static String option_meant(const Command *command, const char *typed) {
    for (size_t i = 0; i < sizeof HABITS / sizeof *HABITS; i++)
        if (strcmp(HABITS[i].command, command->name) == 0 && strcmp(HABITS[i].typed, typed) == 0)
            return string_format("%s", HABITS[i].meant);
    const char *setting = setting_meant(command, typed);
    if (setting) return string_format("--set %s=VALUE", setting);
    Suggestion suggestion = suggestion_for(typed);
    EACH_OPTION (command, group, option) suggestion_offer(&suggestion, option->name, option_name_length(option));
    return *suggestion.best && strlen(typed) > 1 ? string_format("--%s", suggestion.best) : (String){""};
}

static bool refuse_option(const Command *command, const char *word, int length, TpcError *error) {
    char typed[64];
    const int dashes = word[1] == '-' ? 2 : 1;
    snprintf(typed, sizeof typed, "%.*s", length - dashes, word + dashes);
    const String meant = option_meant(command, typed);
    if (*meant.text)
        return tpc_fail(error, TPC_BAD_INPUT, "%s has no option %.*s%s; did you mean %s?", command->name, dashes, word,
                        typed, meant.text);
    return tpc_fail(error, TPC_BAD_INPUT, "%s has no option %.*s%s; 'tpctrack %s --help' lists its options",
                    command->name, dashes, word, typed, command->name);
}

/* What a 0 or 1 after a switch is, if a file or folder has that name. Results are often named by job number. */
typedef enum { NUMBERED_PATH_IS_OPERAND, NUMBERED_PATH_IS_VALUE } NumberedPath;

/* In `--keep-order 1 1 2`, the first 1 is the value all the same. */
static bool is_switch_value(Words words, int at, NumberedPath numbered) {
    if (at >= words.count || !is_bit(words.items[at])) return false;
    return numbered == NUMBERED_PATH_IS_VALUE || !path_exists(words.items[at]) ||
           (at + 1 < words.count && strcmp(words.items[at], words.items[at + 1]) == 0);
}

/* Reads the option at words.items[*at], and moves past its value if that is the next word. */
static bool parse_option(Words words, int *at, NumberedPath numbered, Arguments *arguments, TpcError *error) {
    const char *word = words.items[*at], *next = *at + 1 < words.count ? words.items[*at + 1] : NULL;
    const int length = (int)strcspn(word, "=");
    EACH_OPTION (arguments->command, group, option) {
        if (!names(option, word, length)) continue;
        void *field = field_of(arguments, group, option);
        if (word[length]) return store(option, word + length + 1, field, error);
        if (option->type == OPTION_SWITCH && !is_switch_value(words, *at + 1, numbered))
            return store(option, "1", field, error);
        if (!next || strncmp(next, "--", 2) == 0)
            return tpc_fail(error, TPC_BAD_INPUT, "%s needs a value: %s %s", word, word, option->value);
        ++*at;
        return store(option, next, field, error);
    }
    return refuse_option(arguments->command, word, length, error);
}

static const Command *find_command(const char *name, TpcError *error) {
    Suggestion suggestion = suggestion_for(name);
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) return *command;
        suggestion_offer(&suggestion, (*command)->name, (int)strlen((*command)->name));
    }
    suggestion_offer(&suggestion, "--version", (int)strlen("--version"));
    if (path_exists(name))
        tpc_fail(error, TPC_BAD_INPUT, "a command must come first; did you mean 'tpctrack run %s'?", name);
    else if (*suggestion.best)
        tpc_fail(error, TPC_BAD_INPUT, "there is no command '%.100s'; did you mean '%s'?", name, suggestion.best);
    else
        tpc_fail(error, TPC_BAD_INPUT, "there is no command '%.100s'; 'tpctrack --help' lists them", name);
    return NULL;
}

static bool check_operands(const Command *command, Words operands, TpcError *error) {
    if (operands.count > command->max_operands)
        return tpc_fail(error, TPC_BAD_INPUT, "'%.200s' is one argument too many: tpctrack %s %s",
                        operands.items[command->max_operands], command->name, command->operands);
    return operands.count >= command->min_operands ||
           tpc_fail(error, TPC_BAD_INPUT, "an argument is missing: tpctrack %s %s", command->name, command->operands);
}

static bool parse_words(Words words, NumberedPath numbered, Arguments *arguments, TpcError *error) {
    const Command *command = find_command(words.items[0], error);
    *arguments = (Arguments){.command = command};
    if (command) arguments->options = allocate_array(1, command->options_size, "the options", error);
    if (!arguments->options) return false;
    if (command->defaults) memcpy(arguments->options, command->defaults, command->options_size);
    bool only_operands = false, ok = true;
    for (int at = 1; ok && !arguments->help && at < words.count; at++) {
        const char *word = words.items[at];
        if (only_operands || word[0] != '-' || !word[1])
            ok = words_add(&arguments->operands, word, error);
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            arguments->help = true;
        else
            ok = parse_option(words, &at, numbered, arguments, error);
    }
    return ok;
}

bool arguments_parse(Words words, Arguments *arguments, TpcError *error) {
    if (!parse_words(words, NUMBERED_PATH_IS_OPERAND, arguments, error)) return false;
    if (arguments->operands.count > arguments->command->max_operands) {
        arguments_free(arguments);
        if (!parse_words(words, NUMBERED_PATH_IS_VALUE, arguments, error)) return false;
    }
    return arguments->help || check_operands(arguments->command, arguments->operands, error);
}

void arguments_free(Arguments *arguments) {
    if (arguments->options) {
        EACH_OPTION (arguments->command, group, option)
            if (option->type == OPTION_LIST || option->type == OPTION_PATH_LIST)
                free(((Words *)field_of(arguments, group, option))->items);
    }
    free(arguments->options);
    free(arguments->operands.items);
    *arguments = (Arguments){0};
}
