/* run.json: what was run, on what, and how long each kernel took. docs/files.md lists the fields. */
#ifndef IO_TEXT_RECORD_H
#define IO_TEXT_RECORD_H

#include <jansson.h>

#include "io/dataset.h"

enum { RECORD_FORMAT = 1 };
#define RECORD_FILE "run.json"
/* With --tables: where the settings and calibration are that go with the clusters, as a full path. */
#define RECORD_CALIBRATION_FOLDER "calibration_folder"
/* What to say of a record that is "timed_with_history". */
#define RECORD_HISTORY_NOTE "These times include recording every stage; with --runs or --warmup they do not."

/* Each that returns JSON gives NULL if memory is short. */

/* Passes on `ok`, the outcome of a step that only a lack of memory can spoil, with that message. */
static inline bool record_fits(bool ok, TpcError *error) {
    if (!ok) tpc_fail(error, TPC_NO_RESOURCE, "out of memory for " RECORD_FILE);
    return ok;
}

/* A record without events. */
json_t *record_create(const DataSet *data, const TpcSettings *settings, const TpcTracker *tracker);

/* Numbers for which the data set has no event: from `first` up to `end`. */
typedef struct {
    int64_t first, end;
} EventGap;

/* The next such numbers from `index` on. Both are INT64_MAX if there are none. */
EventGap record_gap_from(const json_t *record, int64_t index);

/* An entry of "events" without runs; record_add_run adds the times of each, and record_add_tracks the outcome. */
json_t *record_event(const Event *event);
bool record_add_run(json_t *entry, const TpcResult *result);
bool record_add_tracks(json_t *entry, const TpcTracks *tracks);

/* folder/run.json, checked to be of our format and to have well-formed events, with its settings migrated. NULL on
 * failure. */
json_t *record_read(const char *folder, TpcError *error);

/* A string from bytes that need not be UTF-8, as a file name's need not. */
json_t *json_text(const char *text);
/* A hash as 16 hexadecimal digits. */
json_t *json_hash(uint64_t hash);
/* The member as a number, or 0; as a string, or "". */
double json_number_at(const json_t *object, const char *key);
const char *json_text_at(const json_t *object, const char *key);
/* json_equal, but 1 is the same as 1.0: tools that rewrite JSON turn one into the other. */
bool json_same(const json_t *a, const json_t *b);

#endif
