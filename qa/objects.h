/* objects.N.npz: what each particle and track of one event added to each figure, and the tracks' clusters, by which
 * they are recognised in another run. It lets compare judge two runs on the same data object by object. */
#ifndef QA_OBJECTS_H
#define QA_OBJECTS_H

#include <pthread.h>

#include "io/npz/npz.h"
#include "qa/sums.h"

enum { QA_OBJECTS_FORMAT = 1 };

String qa_objects_path(const char *folder, int event);

/* Half of the file is the tracks' clusters, and one thread can write only so fast. They need no truth, so a thread of
 * their own writes them while the figures are filled. */
typedef struct {
    NpzDraft file;
    uint32_t clusters, particles;
    uint64_t tracks, *hit_offset;
    uint32_t *hit_cluster;
    float *pt;
    int threads;
    pthread_t writer;
    bool has_writer;
} QaObjectsDraft;

/* A draft that was begun stays where it is, and ends with one of the other two. Committing adds the figures' entries.
 */
bool qa_objects_begin(QaObjectsDraft *draft, const QaSums *sums, const Event *event, const TpcTracks *tracks,
                      const char *folder, int threads, TpcError *error);
bool qa_objects_commit(QaObjectsDraft *draft, const QaSums *sums, TpcError *error);
void qa_objects_discard(QaObjectsDraft *draft);

/* Every number in it has been checked against these counts. */
typedef struct {
    Npz file;
    uint32_t clusters, particles, tracks;
    const uint64_t *hit_offset;
    const uint32_t *hit_cluster; /* without hits that are rejected, or that a better track has too */
    const float *pt;
} QaObjects;

/* Free `objects->file`, also after a failure. */
bool qa_objects_read(QaObjects *objects, const char *path, TpcError *error);
/* A figure's entries, which belong to the file. False if it has no list for that figure. */
bool qa_objects_entries(const QaObjects *objects, const char *key, QaEntries *entries);

#endif
