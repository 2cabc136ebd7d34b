/* Monte Carlo truth as O2 stores it: labels that name a source, an event and a track, and the tables that lead from
 * those to a particle, either in the event's file or in mc.N.dump. */
#ifndef IO_O2_TRUTH_FILE_H
#define IO_O2_TRUTH_FILE_H

#include "io/event.h"
#include "io/input.h"

#define NOISE_LABEL (UINT64_MAX - 1)
enum { QED_SOURCE = 99 };

/* Labels that lie together in their file. */
typedef struct {
    uint32_t first;
    uint64_t offset;
} LabelBlock;

typedef struct {
    uint64_t *labels;
    uint32_t count;
    int block_count; /* one, or for digits one for each sector */
    LabelBlock blocks[TPC_SECTORS];
} RawLabels;

/* Reads `bytes` bytes with the labels of `clusters` clusters or digits, into truth->label_start and `raw`. */
bool truth_read_labels(Input *input, uint64_t bytes, uint32_t clusters, Truth *truth, RawLabels *raw, TpcError *error);

bool truth_read_particles(Input *input, uint32_t count, Truth *truth, TpcError *error);
bool truth_read_collisions(Input *input, uint32_t count, Truth *truth, TpcError *error);

/* An event's mc.N.dump. From one that serves several, an event takes only the collisions that its labels name. */
typedef struct {
    enum { MC_FILE_ABSENT, MC_FILE_OWN, MC_FILE_SHARED } kind;
    String path;
} McFile;

/* Fills truth->labels. If the truth has no particles yet, they come from `mc`. */
bool truth_resolve(Truth *truth, const RawLabels *raw, const Input *event_file, const McFile *mc, TpcError *error);

/* For labels that come without particles: numbers the distinct ones in rising order, into truth->labels. */
bool truth_number_labels(Truth *truth, const uint64_t *labels, uint32_t count, TpcError *error);

#endif
