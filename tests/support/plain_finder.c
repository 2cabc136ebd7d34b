/* O2's cluster finder with its default thresholds, step by step on a whole map of each row. It shares nothing with the
 * product's, and knows no noisy pads. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/finder.h"
#include "tests/support/helpers.h"

enum { MARGIN = 4, STRIDE = MAX_ROW_PADS + 2 * MARGIN };

typedef struct {
    int charge, share;
    bool present, candidate, peak, near, split;
} Cell;

static int sign(int x) { return (x > 0) - (x < 0); }

#define AT(pads, bins) cell[(bins)*STRIDE + (pads)]
#define AROUND(pads, bins)                                                                                             \
    for (int dp = -(pads); dp <= (pads); dp++)                                                                         \
        for (int dt = -(bins); dt <= (bins); dt++)
#define OUTER (abs(dp) == 2 || abs(dt) == 2)

static void drop_lesser_candidate(Cell *cell) {
    AROUND(1, 1) {
        const int later = dp > 0 || (dp == 0 && dt > 0);
        if (AT(dp, dt).charge + later > cell->charge) cell->candidate = false;
    }
}

static bool is_dip(int peak, int other) { return peak - other > 160 && 255 * (peak - other) > 76 * peak; }

static void mark_peak(Cell *cell) {
    cell->peak = cell->candidate;
    if (!cell->peak) return;
    AROUND(2, 3) {
        if (!AT(dp, dt).candidate || AT(dp, dt).charge <= cell->charge) continue;
        if (is_dip(cell->charge, AT(sign(dp), sign(dt)).charge)) continue;
        if (abs(dt) == 3 && is_dip(cell->charge, AT(sign(dp), 2 * sign(dt)).charge)) continue;
        cell->peak = false;
    }
}

static void share_charge(Cell *cell) {
    int owners = 0;
    AROUND(1, 1) owners += AT(dp, dt).peak;
    cell->near = owners > 0;
    if (!cell->near) AROUND(2, 2) owners += OUTER && AT(dp, dt).peak && AT(dp - sign(dp), dt - sign(dt)).charge;
    cell->share = cell->charge / (owners ? owners : 1);
    cell->split = owners > 1;
}

static TpcCluster sum_cluster(const Cell *cell, int peak_pad, int peak_time, int pads, TpcClusterRules rules) {
    int sum = 0, sum_p = 0, sum_t = 0, sum_pp = 0, sum_tt = 0;
    uint32_t flags = 0;
    AROUND(2, 2) {
        if (OUTER && (!AT(sign(dp), sign(dt)).share || AT(dp, dt).near)) continue;
        const int q = AT(dp, dt).share;
        sum += q;
        sum_p += q * dp;
        sum_t += q * dt;
        sum_pp += q * dp * dp;
        sum_tt += q * dt * dt;
        if (AT(dp, dt).split) flags |= (dp ? TPC_CLUSTER_SPLIT_PAD : 0) | (dt ? TPC_CLUSTER_SPLIT_TIME : 0);
    }
    const float total = (float)sum, mean_p = (float)sum_p / total, mean_t = (float)sum_t / total;
    const float width_p = sqrtf((float)sum_pp / total - mean_p * mean_p);
    const float width_t = sqrtf((float)sum_tt / total - mean_t * mean_t);
    const float time = mean_t + (float)peak_time;
    float pad = mean_p + (float)peak_pad;
    const int outward = peak_pad < pads / 2 ? -1 : 1, beyond = outward < 0 ? peak_pad : pads - 1 - peak_pad;
    const bool second_is_edge =
        rules == TPC_RULES_OF_2024 || (rules == TPC_RULES_OF_2025 && AT(outward, 0).charge >= 16);
    if (beyond == 0 || (beyond == 1 && second_is_edge)) flags |= TPC_CLUSTER_EDGE;
    if (flags & TPC_CLUSTER_EDGE && rules != TPC_RULES_LATER) pad = (outward < 0 ? fminf : fmaxf)(pad, (float)peak_pad);
    if (width_p == 0 || width_t == 0) flags |= TPC_CLUSTER_SINGLE;
    return (TpcCluster){(uint32_t)floor(64.0 * time + 0.5) | flags << 24,
                        (uint16_t)floor(64.0 * pad + 0.5),
                        (uint8_t)floor(32.0 * width_t + 0.5),
                        (uint8_t)floor(32.0 * width_p + 0.5),
                        (uint16_t)(cell->charge / 16),
                        (uint16_t)((sum + 8) / 16)};
}

/* The map of a row, from the sector's first time bin on; NULL if the row has no digit. */
static Cell *map_row(const SectorDigits *in, int row, const float *gains, int steps_per_count, size_t *cells) {
    Cell *map = NULL;
    for (const Digit *digit = in->digits; in->count && digit < in->digits + in->count; digit++) {
        if (digit->row != row) continue;
        *cells = (size_t)(in->digits[in->count - 1].time - in->digits->time + 1 + 2 * MARGIN) * STRIDE;
        if (!map) map = calloc(*cells, sizeof *map);
        const float charge = (float)(floor((double)steps_per_count * digit->charge + 0.5) / steps_per_count);
        map[(digit->time - in->digits->time + MARGIN) * STRIDE + digit->pad + MARGIN] =
            (Cell){.charge = (int)fminf(16383, 16 * (charge * (gains ? gains[digit->pad] : 1))), .present = true};
    }
    return map;
}

uint32_t assert_plain_clusters(const TpcResult *result, const RawEvent *event, const TpcDetector *detector,
                               int steps_per_count) {
    static void (*const STEPS[])(Cell *) = {drop_lesser_candidate, mark_peak, share_charge};
    const float *gains = detector->pad_gains;
    uint32_t count = 0;
    for (int plane = 0; plane < TPC_PLANES; plane++) {
        const SectorDigits *in = &event->sectors[plane / TPC_ROWS];
        const int pads = detector->rows[plane % TPC_ROWS].pads;
        size_t cells = 0;
        Cell *map = map_row(in, plane % TPC_ROWS, gains, steps_per_count, &cells);
        for (size_t i = 0; i < cells; i++)
            map[i].candidate = map[i].charge >= (detector->cluster_rules == TPC_RULES_OF_2024 ? 49 : 64);
        for (int step = 0; step < COUNT_OF(STEPS); step++)
            for (size_t i = 0; i < cells; i++)
                if (map[i].present) STEPS[step](&map[i]);
        for (size_t i = 0; i < cells; i++) {
            if (!map[i].peak) continue;
            const int pad = (int)(i % STRIDE) - MARGIN, time = (int)(i / STRIDE) - MARGIN + in->digits->time;
            const TpcCluster cluster = sum_cluster(&map[i], pad, time, pads, detector->cluster_rules);
            if (cluster.q_total <= 5) continue;
            if (count == result->cluster_count || result->cluster_peak[count] != TPC_PEAK(time, pad) ||
                memcmp(&result->clusters->clusters[count++], &cluster, sizeof cluster) != 0)
                ck_abort_msg("the cluster at pad %d and bin %d of plane %d differs", pad, time, plane);
        }
        REQUIRE(result->clusters->plane_start[plane + 1] == count);
        free(map);
        if (gains) gains += pads;
    }
    return count;
}
