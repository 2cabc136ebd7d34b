/* A data set: a folder of O2 dumps, one event file (with the settings and calibration beside it), or a table of
 * clusters as CSV or NumPy archive. Any file may be gzipped. Several threads may read events at once. */
#ifndef IO_DATASET_H
#define IO_DATASET_H

#include "io/event.h"
#include "io/o2/calibration.h"
#include "io/path.h"
#include "io/text/collision_times.h"

typedef enum { DATASET_FOLDER, DATASET_EVENT_FILE, DATASET_CSV, DATASET_NPZ } DataSetKind;

enum { DATASET_NOTES = 12 };
enum { LONGEST_FRAME = 114049 /* bins in 256 orbits, which a length of -1 stands for */ };

typedef struct {
    DataSetKind kind;
    String path;
    String folder;            /* of the events, and of the settings and calibration */
    int *events, event_count; /* their numbers, at least one, in rising order; there may be gaps */
    TpcDetector detector;
    CalibrationReport calibration;
    int frame_bins;                 /* the declared length of a time frame; 0 in triggered data */
    int time_cut;                   /* if positive, clusters from this time bin on are dropped */
    bool toy_mc;                    /* O2 would fit without multiple scattering; the tracker never asks */
    bool lacks_settings;            /* the field and read-out are those of the nominal detector */
    bool needs_cluster_finder;      /* the settings announce pages or digits */
    char *piped_text;               /* of a CSV from a pipe, which can be read only once */
    CollisionTimes collision_times; /* its events point into these */
    int note_count;
    char notes[DATASET_NOTES][256]; /* what was assumed, taken or left out, for the user to see */
} DataSet;

static inline bool dataset_is_table(const DataSet *data) {
    return data->kind == DATASET_CSV || data->kind == DATASET_NPZ;
}

bool dataset_open(DataSet *data, const char *path, TpcError *error);
void dataset_close(DataSet *data);
/* Gives its events the times of a CSV. */
bool dataset_add_collision_times(DataSet *data, const char *path, TpcError *error);

/* The number of events before this number, which is its place in `events` if there is such an event. */
int dataset_place(const DataSet *data, int index);
/* Fails if there is no event of this number. */
bool dataset_check_event(const DataSet *data, int index, TpcError *error);
String dataset_event_path(const DataSet *data, int index);
/* Tells data sets apart, wherever they lie, by the number of events and the start of the first. */
uint64_t dataset_identity(const DataSet *data);
/* The mc.N.dump that serves this event, if there is one. */
bool dataset_truth_path(const DataSet *data, int index, String *path);

/* `parts` is a set of READ_ bits; a part that the data set lacks stays zero. `allocator` may be NULL.
 * After a failure there is nothing to free. */
bool dataset_read(const DataSet *data, int index, unsigned parts, const Allocator *allocator, Event *event,
                  TpcError *error);

#endif
