/* A constructed event and its history, with one of each thing that can happen. Every particle has a cluster in every
 * row.
 *
 * - Particle 0 (sector 0, 1 GeV/c) is split: sector tracks 0 (rows 0-59) and 1 (70-151) fail the chi2 cut, and become
 *   tracks 0 and 1.
 * - Particle 1 (sector 5, 2 GeV/c) has sector track 2 (rows 0-99), and particle 2 (sector 6, 3 GeV/c) has sector
 *   track 3 (100-151). These are merged into the fake track 2.
 * - Particle 3 (sector 20, 4 GeV/c) is of a later collision, and has sector track 4 and track 3. Row 10 is replaced,
 *   and a noise cluster dropped for it; row 20 is filled, row 30 rejected and row 151 extended. Rows 0-9 are a seed. */
#ifndef TESTS_SUPPORT_STORY_H
#define TESTS_SUPPORT_STORY_H

#include "qa/explain/history_index.h"

enum {
    STORY_PARTICLES = 4,
    STORY_CLUSTERS = STORY_PARTICLES * TPC_ROWS + 1,
    STORY_TRACKS = 4,
    STORY_SECTOR_TRACKS = 5
};
enum { FIRST_TIME = 100, LATER_TIME = 3000 };

typedef struct {
    TpcDetector detector;
    Event event;
    TpcResult result;
    HistoryIndex index;
    uint32_t cluster_at[STORY_PARTICLES][TPC_ROWS], noise;
    void *blocks[96];
    int block_count;
} Story;

/* A test may change the story between these two. */
void story_write(Story *story);
void story_open(Story *story);
void story_close(Story *story);

/* Where a particle crosses a row, globally. */
void story_position(const Story *story, int particle, int row, float position[3]);

#endif
