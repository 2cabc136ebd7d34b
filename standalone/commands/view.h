/* The display's options, for `run`. */
#ifndef STANDALONE_COMMANDS_VIEW_H
#define STANDALONE_COMMANDS_VIEW_H

#include "display/display.h"
#include "standalone/commands/setup.h"

/* For a DisplayOptions. */
extern const Option display_options[];

/* Shows an event of the setup, if the options ask for that. `given` is as in DisplayInput. */
bool show_event(const Setup *setup, int event, const char *given, const DisplayOptions *options, TpcError *error);

#endif
