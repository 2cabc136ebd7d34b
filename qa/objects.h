/* objects.N.npz: the arrays of one event's tracks, and what each particle and track added to each figure. It lets
 * compare judge two runs on the same data object by object. */
#ifndef QA_OBJECTS_H
#define QA_OBJECTS_H

#include <pthread.h>

#include "io/npz/npz.h"
#include "qa/sums.h"

/* Of the tracks, format 1 has only `pt` and the lists of their own hits. */
enum { QA_OBJECTS_FORMAT = 2 };

String qa_objects_path(const char *folder, int event);

/* Most of the file is the tracks, and one thread can write only so fast. They need no truth, so a thread of
 * their own writes them while the figures are filled. */
typedef struct {
    NpzDraft file;
    uint32_t clusters, particles;
    const TpcResult *result;
    int threads;
    pthread_t writer;
    bool has_writer;
} QaObjectsDraft;

/* A begun draft stays where it is, and ends with one of the other two. Committing adds the figures' entries. */
bool qa_objects_begin(QaObjectsDraft *draft, const QaSums *sums, const Event *event, const TpcResult *result,
                      const char *folder, int threads, TpcError *error);
bool qa_objects_commit(QaObjectsDraft *draft, const QaSums *sums, TpcError *error);
void qa_objects_discard(QaObjectsDraft *draft);

/* Every number in it has been checked against these counts. */
typedef struct {
    Npz file;
    uint32_t format, clusters, particles, tracks;
    const uint64_t *hit_offset;
    const uint32_t *hit_cluster;
    const uint8_t *hit_state; /* not in format 1 */
    uint64_t compressed_hash; /* of the block of compressed clusters; 0 if there was none */
    const NpzArray *momenta;  /* `param`, or `pt` in format 1 */
} QaObjects;

/* A track's own hits are those that it did not reject, and that no better track has too. */
static inline bool qa_objects_is_own(const QaObjects *objects, uint64_t hit) {
    return objects->format == 1 || (objects->hit_state[hit] & (TPC_HIT_ON_TRACK | TPC_HIT_SHARED)) == TPC_HIT_ON_TRACK;
}

float qa_objects_pt(const QaObjects *objects, uint32_t track);

/* Free `objects->file`, also after a failure. */
bool qa_objects_read(QaObjects *objects, const char *path, TpcError *error);
/* A figure's entries, which belong to the file. False if it has no list for that figure. */
bool qa_objects_entries(const QaObjects *objects, const char *key, QaEntries *entries);

#endif
