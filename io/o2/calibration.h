/* The calibration files of a data set: tpctransform.dump with its companions, matlut.dump and trdrecoparam.dump for
 * the TRD, the pad gains and link mapping for the cluster finder, and dEdxCalibContainer.dump. */
#ifndef IO_O2_CALIBRATION_H
#define IO_O2_CALIBRATION_H

#include "io/string_value.h"
#include "tpctrack.h"

/* What dEdxCalibContainer.dump gave. One of an unknown layout is there, but not read. */
typedef struct {
    bool is_there, was_read;
    bool has_residual_gains, has_gain_map, has_chamber_gains;
    int dead_pads;
} ResponseReport;

/* The same in words. */
String response_summary(const ResponseReport *report);

typedef struct {
    const char *note;               /* what was assumed about the transform; NULL if nothing */
    const char *trd_note;           /* likewise about the TRD's error model */
    TpcClusterRules earliest_rules; /* of any O2 that writes such files */
    bool takes_companions;          /* the transform has a layout that a helper and further maps belong to */
    ResponseReport response;
    /* Only the TRD needs its two files, so an unknown layout is no obstacle until an event has TRD data. */
    TpcError trd_obstacle; /* its status is TPC_OK if there is none */
    /* Likewise for any fault in these two, until an event has pages or digits. */
    TpcError gains_obstacle, mapping_obstacle;
} CalibrationReport;

/* Changes a nominal detector by the files that the folder has. Call calibration_free even after a failure. */
bool calibration_read(const char *folder, TpcDetector *detector, CalibrationReport *report, TpcError *error);
/* Likewise, by one transform file without companions. */
bool calibration_read_transform(const char *path, TpcDetector *detector, TpcError *error);
void calibration_free(TpcDetector *detector);

#endif
