/* The distortion map times the setting distortion_scale. It is a copy with other weights, so lookups pay nothing. */
#include "context/settings_table.h"
#include "detector/shift_grid.h"
#include "tpctrack_host.h"

#include <stdlib.h>
#include <string.h>

bool scale_detector(ScaledDetector *kept, const TpcDetector *detector, const TpcSettings *settings, TpcError *error) {
    const TpcDistortion *original = detector->distortion;
    const float scale = settings->distortion_scale;
    kept->detector = *detector;
    if (!original || scale == 1) return true;
    const uint64_t hash = tpc_hash_bytes(original->hash, &scale, sizeof scale);
    if (!kept->copy || kept->copy->hash != hash) {
        free(kept->copy);
        kept->copy = new_distortion_block(original);
        if (!kept->copy) return tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the scaled distortion map");
        memcpy(kept->copy, original, original->grid_at);
        memcpy((char *)kept->copy + original->host_part_at, (const char *)original + original->host_part_at,
               original->grid_state_at - original->host_part_at);
        for (int i = 0; i < original->map_count; i++)
            for (int direction = 0; direction < TPC_DIRECTIONS; direction++)
                for (int k = 0; k < 3; k++) kept->copy->weight[i][direction][k] *= scale;
        kept->copy->hash = hash;
    }
    kept->detector.distortion = kept->copy;
    return true;
}

void scaled_detector_free(ScaledDetector *kept) {
    free(kept->copy);
    kept->copy = NULL;
}
