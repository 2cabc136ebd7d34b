/* The TPC as both simulations know it, apart from the tracker's own description. Units are cm and time bins. */
#ifndef SIM_TPC_H
#define SIM_TPC_H

#include <math.h>

#include "tpctrack.h"

enum { SIDE_SECTORS = TPC_SECTORS / 2, SECTOR_CHAMBERS = 4, PAD_REGIONS = 10, CARDS_PER_REGION = 9 };

/* Beyond these, random streams or labels would collide. */
enum { SIM_MAX_EVENTS = 4096, SIM_MAX_COLLISIONS = 500000, SIM_MAX_SEED = (1 << 20) - 1 };

#define SIM_BIN_US 0.19960636
#define SIM_HALF_LENGTH 250.0
#define SIM_DRIFT_CM_PER_US 2.58
#define SIM_DRIFT_VELOCITY (SIM_DRIFT_CM_PER_US * SIM_BIN_US)
#define SIM_SECTOR_ANGLE (M_PI / 9)

typedef struct {
    double x, height, width;
    int pads, region;
} PadRow;

void sim_pad_rows(PadRow rows[TPC_ROWS]);

/* The inner chamber has four regions, and each outer one two. */
static inline int sim_chamber_of(const PadRow *row) { return row->region < 4 ? 0 : row->region / 2 - 1; }

/* The sector, from 0 to 17, of a global point. */
static inline int sim_sector_at(double x, double y) {
    return (int)((atan2(y, x) + 2 * M_PI) / SIM_SECTOR_ANGLE) % SIDE_SECTORS;
}

/* The time that collisions at this rate are spread over. */
static inline double sim_collision_span(int collisions, double rate_khz) {
    return collisions * 1000 / rate_khz / SIM_BIN_US;
}

/* Fails if an event that lasts until `last_time` is too long for a cluster's time field. */
bool sim_check_length(double last_time, int collisions, double rate_khz, TpcError *error);

/* Whether a pad of a row lies on a dead card. */
typedef bool PadTest(const void *simulation, int sector, int row, int pad);

/* Adds the nominal transform, unless there is a map already, and the other calibration files that O2 needs. */
bool sim_write_calibration(const char *folder, PadTest *is_dead, const void *simulation, TpcError *error);

#endif
