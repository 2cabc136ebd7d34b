/* The command line of O2's standalone benchmark, translated into our commands. */
#ifndef STANDALONE_COMMAND_LINE_O2_FLAGS_H
#define STANDALONE_COMMAND_LINE_O2_FLAGS_H

#include "standalone/command_line/command.h"

typedef struct {
    Words words;       /* they start with a command's name and are owned */
    Words second_pass; /* likewise, of a command that follows it; none without --syncAsync */
    Words notes;       /* for the user to see; owned too */
    int repeats;       /* how often the whole command is run */
} Translation;

/* Call translation_free after a failure too. */
bool o2_flags_translate(Words words, Translation *translation, TpcError *error);
void translation_free(Translation *translation);

#endif
