/* An output folder of `tpctrack run`, or a folder of several such: the rounds of one benchmark. */
#ifndef QA_COMPARE_RUN_FOLDER_H
#define QA_COMPARE_RUN_FOLDER_H

#include "io/text/record.h"
#include "qa/timings.h"

typedef struct {
    const char *path;
    json_t *records;         /* the run.json of each round */
    Timings timings[CLOCKS]; /* of all rounds */
    String main;             /* the first round that has QA, or else the first round */
    const json_t *record;    /* that round's */
    json_t *figures;         /* that round's qa.json, or NULL */
} RunFolder;

/* The folder must be freed even after a failure. */
bool run_folder_read(RunFolder *folder, const char *path, TpcError *error);
void run_folder_free(RunFolder *folder);

/* The steadiest that both runs have. */
Clock common_clock(const RunFolder *a, const RunFolder *b);

/* Whether the run wrote a file. One that is merely in its folder may be left from an earlier run. */
bool record_lists_file(const json_t *record, const char *path);

size_t record_event_count(const json_t *record);
int record_event_index(const json_t *record, size_t place);
/* The entry of that event, or NULL. */
const json_t *record_find_event(const json_t *record, double index);
/* The {"index", "cause"} of the events that a run failed on, was asked for and lacks, or lacks though `base` has them
 * beside events that both have. `base` may be NULL. Gives NULL if memory is short. */
json_t *record_absent_events(const json_t *record, const json_t *base);

bool records_share(const json_t *a, const json_t *b, const char *key);
/* Whether an event had particles, or wide labels, in only one of them. */
bool records_differ_in_truth(const json_t *a, const json_t *b);
bool records_share_device(const json_t *a, const json_t *b);
/* Of two entries of "events". */
bool entries_share_input(const json_t *a, const json_t *b);
/* From raw data, two runs may find different clusters all the same. */
bool records_share_data(const json_t *a, const json_t *b);
/* Whether both list the same events with the same `key`. */
bool records_share_events(const json_t *a, const json_t *b, const char *key);

#endif
