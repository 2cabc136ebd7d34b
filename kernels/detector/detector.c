/* The nominal TPC: its pad plane, its drift, and where a cluster lies. */
#include "tpctrack.h"

typedef struct {
    int first_row;
    double first_x;
    float pad_height, pad_width;
} PadRegion;

static const PadRegion REGIONS[] = {
    {0, 85.225, 0.75f, 0.416f},   {17, 97.975, 0.75f, 0.420f}, {32, 109.225, 0.75f, 0.420f},
    {48, 121.225, 0.75f, 0.436f}, {63, 135.2, 1.0f, 0.600f},   {81, 153.2, 1.0f, 0.600f},
    {97, 171.4, 1.2f, 0.608f},    {113, 190.6, 1.2f, 0.588f},  {127, 209.65, 1.5f, 0.604f},
    {140, 229.15, 1.5f, 0.607f},  {TPC_ROWS, 0, 0, 0}};

/* Successive rows with the same number of pads: {pads, rows}. */
static const uint8_t PAD_RUNS[][2] = {
    {66, 3},  {68, 3},  {70, 3},  {72, 3},  {74, 4},  {76, 4},  {78, 3},  {80, 3},  {82, 3},  {84, 3},  {86, 3},
    {88, 3},  {90, 4},  {92, 3},  {94, 3},  {92, 3},  {94, 3},  {96, 3},  {98, 3},  {100, 3}, {76, 4},  {78, 3},
    {80, 4},  {82, 3},  {84, 4},  {86, 3},  {88, 3},  {90, 4},  {92, 3},  {94, 4},  {96, 3},  {98, 3},  {100, 2},
    {102, 3}, {104, 3}, {106, 1}, {110, 2}, {112, 3}, {114, 3}, {116, 3}, {118, 5}, {120, 2}, {122, 2}, {124, 3},
    {126, 2}, {128, 3}, {130, 2}, {132, 3}, {134, 2}, {136, 2}, {138, 2}};

TpcDetector tpc_detector_nominal(void) {
    TpcDetector detector = {.bz = -5.00668f,
                            .continuous = true,
                            .drift_velocity = 0.514984f,
                            .time_offset = 0.976923f,
                            .drift_length = 250};
    for (const PadRegion *region = REGIONS; region->first_row < TPC_ROWS; region++)
        for (int row = region->first_row; row < region[1].first_row; row++)
            detector.rows[row] =
                (TpcRow){.x = (float)(region->first_x + (double)region->pad_height * (row - region->first_row)),
                         .pad_height = region->pad_height,
                         .pad_width = region->pad_width};
    TpcRow *row = detector.rows;
    for (size_t run = 0; run < sizeof PAD_RUNS / sizeof *PAD_RUNS; run++)
        for (int i = 0; i < PAD_RUNS[run][1]; i++) row++->pads = PAD_RUNS[run][0];
    return detector;
}

float tpc_sector_alpha(int sector) {
    const double sector_angle = 3.14159265358979323846 / 9;
    return (float)((sector % (TPC_SECTORS / 2) + 0.5) * sector_angle);
}

void tpc_cluster_position(const TpcDetector *detector, int plane, const TpcCluster *cluster, double time0,
                          float position[3]) {
    const TpcRow *row = &detector->rows[plane % TPC_ROWS];
    const double side = plane < TPC_PLANES / 2 ? 1 : -1;
    const double time = (cluster->time_flags & 0xffffff) / 64.0;
    const double drift = (time - detector->time_offset - time0) * detector->drift_velocity;
    position[0] = row->x;
    position[1] = (float)(side * (cluster->pad / 64.0 - 0.5 * (row->pads - 1)) * row->pad_width);
    position[2] = (float)(side * (detector->drift_length - drift));
    if (!detector->distortion) return;
    float shift[3];
    tpc_distortion_shift(detector->distortion, TPC_FORWARD, plane, position[1], position[2], shift);
    for (int axis = 0; axis < 3; axis++) position[axis] += shift[axis];
}
