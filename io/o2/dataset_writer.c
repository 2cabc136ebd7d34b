#include "io/o2/dataset_writer.h"

#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/o2/transform_writer.h"
#include "io/output.h"

/* O2's plain framing: the payload's size, and the payload. */
static bool write_plain(const char *folder, const char *name, const void *payload, uint64_t size, TpcError *error) {
    Output output;
    if (!output_open(&output, path_join(folder, name).text, error)) return false;
    fwrite(&size, sizeof size, 1, output.file);
    fwrite(payload, size, 1, output.file);
    return output_commit(&output, error);
}

bool settings_file_write(const char *folder, const DumpSettings *settings, SettingsLayout layout, TpcError *error) {
    return write_plain(folder, "settings.dump", settings, layout, error);
}

bool link_mapping_write(const char *folder, const LinkMapping *mapping, TpcError *error) {
    return write_plain(folder, "tpczslinkmapping.dump", mapping, sizeof *mapping, error);
}

static void fill_with_ones(GainFile *gains) {
    PadPlane plane;
    describe_pad_plane(&plane);
    memcpy(gains->first_pad, plane.first_pad, sizeof gains->first_pad);
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        gains->sectors[sector].high = 2;
        for (int pad = 0; pad < SECTOR_PADS; pad++) gains->sectors[sector].codes[pad] = MAX_GAIN_CODE / 2;
    }
}

bool unit_gains_write(const char *folder, TpcError *error) {
    GainFile *gains = allocate_array(1, sizeof *gains, "the pad gains", error);
    if (!gains) return false;
    fill_with_ones(gains);
    const bool ok = write_plain(folder, "tpcpadgaincalib.dump", gains, sizeof *gains, error);
    free(gains);
    return ok;
}

/* It scales no map, and overrides nothing. */
static bool transform_helper_write(const char *folder, TpcError *error) {
    const struct {
        int32_t owns_maps, luminosity_source, scaling_mode, unused[5];
        float scale, overrides[3];
        int32_t flags_and_addresses[8];
    } helper = {.luminosity_source = -1, .scaling_mode = -1, .overrides = {-1, -1, -1}};
    return write_plain(folder, "tpctransformhelper.dump", &helper, sizeof helper, error);
}

/* O2 drops the tracks whose two dE/dx are too low or too far apart, so the divisors must bring both to its scale. The
 * share of the peak is that of our simulation, not ALICE's. */
static void fill_divisors(DedxHead *head) {
    static const float PAD_HEIGHTS[SECTOR_STACKS] = {0.75f, 1, 1.2f, 1.5f}, PEAK_SHARE = 0.28f;
    for (int stack = 0; stack < SECTOR_STACKS; stack++)
        for (int sector = 0; sector < TPC_SECTORS; sector++) {
            head->stack_divisors[CHARGE_PEAK][stack][sector][0] = PEAK_SHARE * PAD_HEIGHTS[stack];
            head->stack_divisors[CHARGE_TOTAL][stack][sector][0] = PAD_HEIGHTS[stack];
        }
}

static bool dedx_file_write(const char *folder, const DeadPads *dead, TpcError *error) {
    struct {
        uint64_t head_bytes, buffer_bytes;
        DedxHead head;
        uint64_t buffer;
    } *file = allocate_array(1, sizeof *file, "the dE/dx calibration", error);
    if (!file) return false;
    DedxHead *head = &file->head;
    file->head_bytes = sizeof *head;
    file->buffer_bytes = head->buffer_bytes = sizeof file->buffer;
    head->is_complete = 1;
    fill_with_ones(&head->thresholds);
    fill_with_ones(&head->gains);
    fill_with_ones(&head->residual_gains);
    memcpy(head->dead_first_pad, head->gains.first_pad, sizeof head->dead_first_pad);
    head->dead = *dead;
    fill_divisors(head);
    const bool ok = output_bytes(path_join(folder, "dEdxCalibContainer.dump").text, file, sizeof *file, error);
    free(file);
    return ok;
}

static bool has_file(const char *folder, const char *name) { return path_exists(path_join(folder, name).text); }

/* A helper would bring a map of M-shaped distortion into force, which is left out without one. */
bool missing_calibration_write(const char *folder, const PlainCalibration *calibration, TpcError *error) {
    return (has_file(folder, "tpctransform.dump") ||
            nominal_transform_write(folder, calibration->t0, calibration->drift_velocity, error)) &&
           (has_file(folder, "tpctransformhelper.dump") || has_file(folder, "tpctransformmshape.dump") ||
            transform_helper_write(folder, error)) &&
           (has_file(folder, "dEdxCalibContainer.dump") || dedx_file_write(folder, &calibration->dead, error));
}
