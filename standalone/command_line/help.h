/* The tables of commands, options and settings, written out for people and for the shell. */
#ifndef STANDALONE_COMMAND_LINE_HELP_H
#define STANDALONE_COMMAND_LINE_HELP_H

#include "standalone/command_line/command.h"

void print_overview(void);
void print_help(const Command *command);
void print_version(void);
void print_manual(void);     /* in roff */
void print_completion(void); /* for bash */

#endif
