/* One event or time frame of the full simulation: which collisions it has, where and when. */
#ifndef SIM_FULL_FRAME_H
#define SIM_FULL_FRAME_H

#include "sim/full/distortion.h"
#include "sim/full/library.h"
#include "sim/full/response.h"
#include "sim/random.h"

enum { X_STEPS_PER_CM = 20, X_STEPS = 256 * X_STEPS_PER_CM }; /* all edges of pad rows lie on these steps */

/* What all events share. */
typedef struct {
    FullOptions options;
    Library library;
    Response response;
    Distortion distortion;
    PadRow rows[TPC_ROWS];
    uint8_t row_at[X_STEPS]; /* TPC_ROWS between the chambers */
    double collision_span;   /* an event's collisions lie before this time */
    int time_bins;           /* and its digits before this one */
} FullSim;

/* NULL on failure. */
FullSim *full_sim_create(const FullOptions *options, TpcError *error);
void full_sim_destroy(FullSim *sim);

/* The length of a time frame as a data set declares it. */
static inline int full_sim_frame_bins(const FullSim *sim) { return sim->options.triggered ? 0 : sim->time_bins; }

/* A library's collision in a frame. */
typedef struct {
    const LibraryCollision *source;
    int rotation;            /* in sectors */
    bool mirrored;           /* in z */
    uint32_t first_particle; /* in the frame */
} Placement;

typedef struct {
    const FullSim *sim;
    int index;
    Placement *placements;  /* one for each collision */
    double *particle_times; /* of each particle's collision, plus its delay by the option `apart_us` */
    Truth truth;            /* the particles and collisions; all zero without the option `truth` */
} Frame;

/* Free the frame after a failure too. */
bool frame_build(Frame *frame, const FullSim *sim, int index, TpcError *error);
void frame_free(Frame *frame);

typedef enum { STREAM_TIMES = 1, STREAM_SECTOR, STREAM_ROW, STREAM_CARD, STREAM_DELAYS, STREAM_LUMPS } StreamPurpose;

/* Each piece of work has random numbers of its own, so the order in which threads take them does not show. */
static inline Random full_random_stream(int seed, int event, StreamPurpose purpose, int index) {
    Random key = (uint64_t)seed << 40 ^ (uint64_t)purpose << 32 ^ (uint64_t)event << 16 ^ (uint64_t)index;
    return random_bits(&key);
}

#endif
