/* settings.dump: the field and the read-out of a data set, and what its events hold. */
#ifndef IO_O2_SETTINGS_FILE_H
#define IO_O2_SETTINGS_FILE_H

#include "tpctrack.h"

/* The file's payload. Fields were only ever appended; those that a file lacks are 0. */
typedef struct {
    float bz;
    int32_t uniform_field, toy_mc;
    int32_t frame_bins;           /* 0: triggered */
    int32_t needs_cluster_finder; /* the events hold pages or digits */
    int32_t compressed, time_cut;
} DumpSettings;

/* The payload's size. It is also the only sign of which O2 a data set comes from. */
typedef enum { SETTINGS_OF_2022 = 20, SETTINGS_OF_2024 = 24, SETTINGS_WITH_TIME_CUT = 28 } SettingsLayout;

#endif
