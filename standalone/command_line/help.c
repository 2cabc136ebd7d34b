#include "standalone/command_line/help.h"

#include <stdio.h>
#include <string.h>

#include "io/string_value.h"
#include "io/text/config.h"
#include "standalone/command_line/options.h"

enum { LINE_WIDTH = 100, HELP_COLUMN = 30 };

static const char SUMMARY[] = "find tracks in the clusters of the ALICE TPC, on a CPU or a GPU";
static const char EXIT_STATUS[] = "0 done; 1 compare or diff found a regression or a difference; 2 bad usage or input; "
                                  "3 the backend or a resource failed.";
static const char O2_NOTE[] = "Without a command, the options of O2's standalone benchmark are understood, as in "
                              "'tpctrack -e NAME -g --runs 5'.";

static String option_label(const Option *option) {
    char letter[8] = "";
    if (option_letter(option)) snprintf(letter, sizeof letter, "-%c, ", option_letter(option));
    return string_format("%s--%.*s%s%s", letter, option_name_length(option), option->name, option->value ? " " : "",
                         option->value ? option->value : "");
}

/* ---- the terminal ---- */

/* Goes on from `column`, and starts further lines at `indent`. */
static void print_wrapped(const char *text, int column, int indent) {
    for (bool first = true; *text; text += strspn(text, " ")) {
        const int length = (int)strcspn(text, " \n");
        if (*text == '\n' || (!first && column + 1 + length > LINE_WIDTH)) {
            column = printf("\n%*s", indent, "") - 1;
            first = true;
            text += *text == '\n';
            continue;
        }
        column += printf("%s%.*s", first ? "" : " ", length, text);
        text += length;
        first = false;
    }
    putchar('\n');
}

static void print_entry(const char *label, const char *help) {
    int column = printf("  %s", label);
    if (column + 2 > HELP_COLUMN) column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(help, HELP_COLUMN, HELP_COLUMN);
}

void print_overview(void) {
    printf("tpctrack: %s\n\nUsage: tpctrack COMMAND [OPTION...]\n\n", SUMMARY);
    for (const Command *const *command = commands; *command; command++) {
        const String label = string_format("%s %s", (*command)->name, (*command)->operands);
        print_entry(label.text, (*command)->summary);
    }
    print_entry("COMMAND --help", "the options of a command");
    print_entry("--version", "the version, the backends built in and the devices found");
    printf("\nFor a first run:  tpctrack generate demo --preset full-demo --as pages && tpctrack run demo\n\n");
    print_wrapped(O2_NOTE, 0, 0);
    print_wrapped(EXIT_STATUS, printf("Exit status: "), 0);
}

void print_help(const Command *command) {
    printf("Usage: tpctrack %s %s [OPTION...]\n\n", command->name, command->operands);
    print_wrapped(command->description ? command->description : command->summary, 0, 0);
    EACH_OPTION (command, group, option) {
        if (option == group->options && group->title) printf("\n%s:\n", group->title);
        print_entry(option_label(option).text, option->help);
    }
}

void print_version(void) {
    printf("tpctrack %s\n", tpc_version());
    for (TpcBackend backend = TPC_BACKEND_CPU; backend <= TPC_BACKEND_HIP; backend++) {
        const char *name = tpc_backend_name(backend);
        char device[256];
        int count = 0;
        for (; (!count || backend != TPC_BACKEND_CPU) && tpc_device_name(backend, count, device, sizeof device);
             count++)
            printf("%-5s device %d: %s\n", name, count, device);
        TpcError why;
        if (count) continue;
        if (tpc_backend_barred(backend, &why))
            printf("%-5s built in, but %s\n", name, why.message);
        else
            printf("%-5s %s\n", name, tpc_backend_built(backend) ? "built in, no device found" : "not built in");
    }
}

/* ---- the man page ---- */

static void print_roff_line(const char *text) {
    fputs("\\&", stdout); /* so that a line may start with a dot */
    for (; *text; text++) {
        if (*text == '\n')
            fputs(text[1] == '\n' ? "\n.PP" : "\n\\&", stdout);
        else if (*text == '|')
            fputs("|\\:", stdout); /* a long list of choices may break here */
        else if (strchr("-\\'", *text))
            fputs(*text == '-' ? "\\-" : *text == '\'' ? "\\(aq" : "\\e", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_roff_entry(const char *label, const char *help) {
    fputs(".TP\n.B\n", stdout);
    print_roff_line(label);
    print_roff_line(help);
}

void print_manual(void) {
    printf(".TH TPCTRACK 1 \"\" \"tpctrack %s\"\n.ad l\n.SH NAME\ntpctrack \\- %s\n", tpc_version(), SUMMARY);
    printf(".SH SYNOPSIS\n.B tpctrack\n.I command\n.RI [ option ...]\n.SH DESCRIPTION\n");
    print_roff_line(O2_NOTE);
    printf(".SH COMMANDS\n");
    for (const Command *const *each = commands; *each; each++) {
        const Command *command = *each;
        printf(".SS \"%s %s\"\n", command->name, command->operands);
        print_roff_line(command->description ? command->description : command->summary);
        EACH_OPTION (command, group, option) print_roff_entry(option_label(option).text, option->help);
    }
    printf(".SH SETTINGS\nEach is shown with its default. Change one with \\-\\-set or in a config file.\n");
    TpcSettings *defaults = tpc_settings_create();
    for (int i = 0; defaults && i < tpc_setting_count(); i++) {
        char value[32], range[96];
        tpc_settings_format(defaults, i, value, sizeof value);
        config_range(tpc_setting_info(i), range, sizeof range);
        const String label = string_format("%s=%s (%s)", tpc_setting_info(i)->name, value, range);
        print_roff_entry(label.text, tpc_setting_info(i)->help);
    }
    tpc_settings_destroy(defaults);
    printf(".SH EXIT STATUS\n%s\n", EXIT_STATUS);
}

/* ---- bash completion ---- */

static void print_value_completion(const Command *command, const Option *option) {
    printf("    '%s --%.*s'", command->name, option_name_length(option), option->name);
    if (option_letter(option)) printf(" | '%s -%c'", command->name, option_letter(option));
    const bool is_path = option->type == OPTION_PATH || option->type == OPTION_PATH_LIST;
    fputs(is_path ? ") return" : ") words='", stdout);
    for (const char *next = option->value; option->type == OPTION_CHOICE && *next; next++)
        putchar(*next == '|' ? ' ' : *next);
    const bool settings = strcmp(option->name, "set") == 0;
    for (int i = 0; settings && i < tpc_setting_count(); i++) printf("%s= ", tpc_setting_info(i)->name);
    printf("%s ;;\n", is_path ? "" : "'");
}

void print_completion(void) {
    printf("# shellcheck shell=bash\n"
           "# Where the function offers nothing, bash completes file names.\n"
           "_tpctrack() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} words\n"
           "    COMPREPLY=()\n"
           "    case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]}\" in\n"
           "    *\" ${COMP_WORDS[0]}\") words='--help --version");
    for (const Command *const *command = commands; *command; command++) printf(" %s", (*command)->name);
    printf("' ;;\n");
    for (const Command *const *command = commands; *command; command++) {
        EACH_OPTION (*command, group, option)
            if (option->value) print_value_completion(*command, option);
        printf("    '%s '*) [[ $word == -* ]] && words='--help", (*command)->name);
        EACH_OPTION (*command, group, option) printf(" --%.*s", option_name_length(option), option->name);
        printf("' ;;\n");
    }
    printf("    esac\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
           "    if [[ ${COMPREPLY[0]} == *= ]]; then compopt -o nospace 2>/dev/null; fi\n"
           "}\n"
           "complete -o default -F _tpctrack tpctrack\n");
}
