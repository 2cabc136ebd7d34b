#include "io/o2/cartesian.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/o2/truth_file.h"

typedef struct {
    int32_t number;
    int16_t row, flags;
    float x, y, z, charge;
} CartesianCluster;

enum { LABELS_PER_CLUSTER = 3 };

typedef struct {
    int32_t particle;
    float weight;
} CartesianLabel;

/* The inverse of tpc_cluster_position, for a collision at time 0. */
static bool to_native(const TpcDetector *detector, int plane, const CartesianCluster *from, TpcCluster *to) {
    float shift[3] = {0};
    if (detector->distortion) tpc_distortion_shift(detector->distortion, TPC_INVERSE, plane, from->y, from->z, shift);
    const TpcRow *row = &detector->rows[plane % TPC_ROWS];
    const double side = plane < TPC_PLANES / 2 ? 1 : -1;
    const double pad = side * (from->y - shift[1]) / row->pad_width + 0.5 * (row->pads - 1);
    const double drift = detector->drift_length - side * (from->z - shift[2]);
    if (!cluster_pack(pad, drift / detector->drift_velocity + detector->time_offset, from->flags & 0xff, to))
        return false;
    const float peak_share = (float)to->q_max / (float)to->q_total;
    const float charge = fminf(fmaxf(from->charge, 0), UINT16_MAX);
    to->q_total = (uint16_t)roundf(charge);
    to->q_max = (uint16_t)roundf(charge * peak_share);
    return true;
}

static bool grow(Cartesian *cartesian, uint64_t count, TpcError *error) {
    TpcCluster *clusters = realloc(cartesian->clusters, count * sizeof *clusters + 1);
    if (clusters) cartesian->clusters = clusters;
    uint16_t *planes = realloc(cartesian->planes, count * sizeof *planes + 1);
    if (planes) cartesian->planes = planes;
    return (clusters && planes) || tpc_fail(error, TPC_NO_RESOURCE, "out of memory for %" PRIu64 " clusters", count);
}

bool cartesian_read(Input *input, const TpcDetector *detector, int sector, uint32_t count, Cartesian *cartesian,
                    TpcError *error) {
    const uint64_t offset = input->offset;
    CartesianCluster *records = input_array(input, count, sizeof *records, "the Cartesian clusters", error);
    bool ok = records && grow(cartesian, (uint64_t)cartesian->count + count, error);
    for (uint32_t i = 0; ok && i < count; i++) {
        const CartesianCluster *record = &records[i];
        if (record->row < 0 || record->row >= TPC_ROWS || !isfinite((double)record->y + record->z + record->charge)) {
            ok = input_fail(input, offset + i * sizeof *record, error,
                            "a Cartesian cluster cannot have row %d, y = %g, z = %g and charge %g", record->row,
                            record->y, record->z, record->charge);
            break;
        }
        const int plane = sector * TPC_ROWS + record->row;
        const bool inside = to_native(detector, plane, record, &cartesian->clusters[cartesian->count]);
        cartesian->planes[cartesian->count++] = inside ? (uint16_t)plane : NO_PLANE;
    }
    free(records);
    return ok;
}

bool cartesian_read_labels(Input *input, uint32_t count, Cartesian *cartesian, Truth *truth, TpcError *error) {
    cartesian->label_offset = input->offset;
    if (count != cartesian->count)
        return input_fail(input, input->offset, error,
                          "there are labels of %" PRIu32 " Cartesian clusters, not of %" PRIu32, count,
                          cartesian->count);
    const uint64_t most = (uint64_t)count * LABELS_PER_CLUSTER;
    CartesianLabel *records = input_array(input, most, sizeof *records, "the labels of Cartesian clusters", error);
    if (records) truth->label_start = allocate_array(count + 1ULL, sizeof(uint32_t), "the labels", error);
    if (truth->label_start) truth->labels = allocate_array(most, sizeof(uint32_t), "the labels", error);
    uint32_t used = 0;
    for (uint64_t i = 0; records && truth->labels && i < most; i++) {
        if (records[i].particle >= 0) truth->labels[used++] = (uint32_t)records[i].particle;
        truth->label_start[i / LABELS_PER_CLUSTER + 1] = used;
    }
    free(records);
    return truth->labels;
}

static bool number_labels(Truth *truth, uint32_t count, TpcError *error) {
    uint64_t *wide = allocate_array(count, sizeof *wide, "the labels", error);
    if (!wide) return false;
    for (uint32_t i = 0; i < count; i++) wide[i] = truth->labels[i];
    free(truth->labels);
    const bool ok = truth_number_labels(truth, wide, count, error);
    free(wide);
    return ok;
}

static bool check_labels(const Input *input, const Cartesian *cartesian, Truth *truth, TpcError *error) {
    if (!truth->label_start) return true;
    if (!truth->particles) return number_labels(truth, truth->label_start[cartesian->count], error);
    for (uint32_t i = 0; i < cartesian->count; i++)
        for (uint32_t k = truth->label_start[i]; k < truth->label_start[i + 1]; k++)
            if (truth->labels[k] >= truth->particle_count)
                return input_fail(input, cartesian->label_offset + i * sizeof(CartesianLabel[LABELS_PER_CLUSTER]),
                                  error, "a label names particle %" PRIu32 ", but the MC truth has only %" PRIu32,
                                  truth->labels[k], truth->particle_count);
    return true;
}

bool cartesian_finish(const Input *input, const Cartesian *cartesian, Event *event, TpcError *error) {
    return check_labels(input, cartesian, &event->truth, error) &&
           event_arrange(event, cartesian->clusters, cartesian->planes, cartesian->count, error);
}

void cartesian_free(Cartesian *cartesian) {
    free(cartesian->clusters);
    free(cartesian->planes);
    *cartesian = (Cartesian){0};
}
