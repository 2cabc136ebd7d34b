/* Writes a data set again, with its TPC data in another form:
 *
 *     Conversion conversion = conversion_begin(&data, form, folder);
 *     conversion_add_...(&conversion, &event, ...);        for each event, with the function of that form
 *     conversion_finish(&conversion, &error);
 *
 * The new events are numbered from 0. They keep their TRD data, and their truth where the form has labels. */
#ifndef IO_O2_CONVERSION_H
#define IO_O2_CONVERSION_H

#include "io/dataset.h"

typedef enum { FORM_CLUSTERS, FORM_PAGES, FORM_COMPRESSED } DataForm;
#define DATA_FORM_NAMES "clusters|pages|compressed"

typedef struct {
    const DataSet *data;
    DataForm form;
    const char *folder;
    bool encoded_pages;
    bool lost_truth; /* an event had labels that the form cannot hold */
} Conversion;

/* Gives the detector the length of a time frame that the new settings.dump is going to state. */
Conversion conversion_begin(DataSet *data, DataForm form, const char *folder);
String conversion_event_path(const Conversion *conversion, const Event *event);

/* The event has its clusters. */
bool conversion_add_clusters(Conversion *conversion, const Event *event, TpcError *error);
/* Fails unless the event has digits or pages, or is empty. */
bool conversion_add_pages(Conversion *conversion, const Event *event, TpcError *error);
bool conversion_add_compressed(Conversion *conversion, const Event *event, const TpcCompressed *compressed,
                               TpcError *error);

/* Writes settings.dump and the calibration files. */
bool conversion_finish(const Conversion *conversion, TpcError *error);

#endif
