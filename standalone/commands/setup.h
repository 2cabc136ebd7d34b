/* What every command that tracks starts with: an open data set, the settings and a tracker. */
#ifndef STANDALONE_COMMANDS_SETUP_H
#define STANDALONE_COMMANDS_SETUP_H

#include "io/dataset.h"
#include "io/event_clusters.h"
#include "io/given_tracks.h"
#include "standalone/command_line/command.h"
#include "tpctrack_host.h"

/* All zero is the default. A command offers them with the group {"Tracking", setup_options, offsetof(...)}. */
typedef struct {
    int backend; /* a TpcBackend */
    int device, threads;
    uint64_t memory_limit;
    TpcRtcOptions rtc;
    Words configs;
    Words assignments;   /* NAME=VALUE */
    const char *bz;      /* these three replace what the data set says */
    int field, read_out; /* 0: as it says */
    const char *collision_times;
    bool wide_labels;
    unsigned debug; /* TPC_DEBUG_ bits */
} SetupOptions;

extern const Option setup_options[];

typedef struct {
    DataSet data;
    TpcSettings *settings;
    ScaledDetector scaled; /* that of the data set, with these settings */
    TpcTracker *tracker;
    SetupOptions options;
} Setup;

/* The defaults, changed by each config file in turn and then by --set. NULL on failure. */
TpcSettings *setup_settings(const SetupOptions *options, TpcError *error);

/* Prints the data set's notes to stderr. After a failure there is nothing to close. */
bool setup_open(Setup *setup, const char *dataset, const SetupOptions *options, TpcError *error);
/* The same in two steps, since a GPU is slow to start. After a failure of the second, the setup must be closed. */
bool setup_open_data(Setup *setup, const char *dataset, const SetupOptions *options, TpcError *error);
bool setup_start_tracker(Setup *setup, const SetupOptions *options, TpcError *error);
void setup_close(Setup *setup);

/* Holds the calling thread's readers and writers to as many threads as the tracker has. */
void setup_limit_threads(const Setup *setup);

/* Reads an event into memory that uploads at full speed. Free it with event_free, before setup_close. */
bool setup_read(const Setup *setup, int index, unsigned parts, Event *event, TpcError *error);
/* Gives an event of any input its clusters and labels, and prints the notes. The tracker's last result is lost. */
bool setup_find_clusters(const Setup *setup, Event *event, TpcError *error);
/* given_tracks_read, for an event of any input. */
TpcResult *setup_take_given(const Setup *setup, Event *event, const char *given, TpcError *error);
/* event_track with this setup. */
const TpcResult *setup_track(const Setup *setup, Event *event, unsigned want, TpcError *error);

/* Prints to stderr what damage the run met in the event's input. */
void print_notes(const Event *event, const TpcResult *result);
/* Likewise for what the event's reader went past. setup_read calls it. */
void print_reading_notes(const Event *event);

#endif
