/* Reads a command line into a command's struct, by its tables. */
#ifndef STANDALONE_COMMAND_LINE_OPTIONS_H
#define STANDALONE_COMMAND_LINE_OPTIONS_H

#include "standalone/command_line/command.h"

/* Every command; ends with NULL. */
extern const Command *const commands[];

typedef struct {
    const Command *command;
    void *options;
    Words operands;
    bool help; /* --help was given, so the rest is not checked */
} Arguments;

/* `words` start with the command's name and must outlive the result. Call arguments_free after a failure too. */
bool arguments_parse(Words words, Arguments *arguments, TpcError *error);
void arguments_free(Arguments *arguments);

bool words_add(Words *words, const char *word, TpcError *error);

/* An option's name without its letter is "%.*s" of this length; the letter is 0 if there is none. */
int option_name_length(const Option *option);
char option_letter(const Option *option);

/* Finds the known name that is most like a mistyped one. */
typedef struct {
    const char *typed;
    char best[64]; /* empty if none comes close */
    int distance;
} Suggestion;

Suggestion suggestion_for(const char *typed);
void suggestion_offer(Suggestion *suggestion, const char *name, int length);

/* A loop over every option of a command. */
#define EACH_OPTION(command, group, option)                                                                            \
    for (const OptionGroup *group = (command)->groups;                                                                 \
         group < (command)->groups + MAX_OPTION_GROUPS && group->options; group++)                                     \
        for (const Option *option = group->options; option->name; option++)

#endif
