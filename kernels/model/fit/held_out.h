/* New settings have to prove themselves. A third of the sampled tracks is held out of every fit, and a fitted group of
 * settings replaces the old one only if it suits those tracks better, by more than chance would. */
#ifndef TPC_MODEL_FIT_HELD_OUT_H
#define TPC_MODEL_FIT_HELD_OUT_H

#include "model/fit/fit.h"

/* Moves every third track to the front, where the held-out ones lie. */
void hold_out_tracks(TrackSamples *samples);

/* Tries one group. Sets `*changed` if it takes the new values. False if memory is short. */
bool try_group(ModelFit *fit, const SettingGroup *group, bool *changed);

#endif
