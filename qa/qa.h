/* Quality assurance: sums over events, and the files that show them.
 *
 *     Qa *qa = qa_create(error);
 *     qa_add_event(qa, ...) for each event, or qa_add_folder(qa, ...) for each part of a run
 *     qa_write(qa, record, folder, error);
 *
 * However the events are divided among parts, the files are the same. */
#ifndef QA_QA_H
#define QA_QA_H

#include <jansson.h>

#include "io/path.h"
#include "qa/sums.h"

#define QA_FIGURES_FILE "qa.json"
#define QA_SUMS_FILE "qa-sums.npz"

enum { QA_PARTICLES_FORMAT = 1 };

typedef struct Qa Qa;

Qa *qa_create(TpcError *error); /* NULL on failure */
void qa_destroy(Qa *qa);
QaSums *qa_sums(Qa *qa);

/* Is told of each step of qa_add_event as it ends, by the thread that began it. `start_ms` is by tpc_clock_ms. */
typedef struct {
    void (*step_done)(void *context, const char *name, int event, double start_ms);
    void *context;
} QaObserver;

void qa_observe(Qa *qa, QaObserver observer);

/* The event may be empty or lack truth, and the result may lack cluster owners and history. Unless `folder` is NULL,
 * the event's objects and, with truth, the fate of each particle go to files there. `threads` 0 means all cores. */
bool qa_add_event(Qa *qa, const TpcDetector *detector, const Event *event, const TpcResult *result, int threads,
                  const char *folder, TpcError *error);
String qa_particles_path(const char *folder, int event);

/* Adds the sums that qa_write left in a folder. */
bool qa_add_folder(Qa *qa, const char *folder, TpcError *error);

/* Writes histograms.root, qa.json, report.html and the sums. `record` is the content of run.json. */
bool qa_write(const Qa *qa, const json_t *record, const char *folder, TpcError *error);

/* Prints the headline figures, and on stderr notes on cluster errors or labels that do not suit them. */
void qa_print(const Qa *qa, FILE *file);

#endif
