/* The distortion map times the setting distortion_scale. Only its weights change, so lookups pay nothing. */
#include "context/settings_table.h"
#include "detector/distortion.h"
#include "tpctrack_host.h"

#include <stdlib.h>
#include <string.h>

bool scale_detector(ScaledDetector *kept, const TpcDetector *detector, const TpcSettings *settings, TpcError *error) {
    const TpcDistortion *original = detector->distortion;
    const float scale = settings->distortion_scale;
    kept->detector = *detector;
    if (!original || scale == 1) return true;
    if (!kept->copy || kept->original_hash != original->hash) {
        free(kept->copy);
        kept->copy = malloc(original->bytes);
        kept->original_hash = original->hash;
        if (!kept->copy) return tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the scaled distortion map");
        memcpy(kept->copy, original, original->bytes);
    }
    for (int i = 0; i < original->map_count; i++)
        for (int direction = 0; direction < TPC_DIRECTIONS; direction++)
            for (int k = 0; k < 3; k++) kept->copy->weight[i][direction][k] = scale * original->weight[i][direction][k];
    kept->copy->grid_scale = scale * original->grid_scale;
    kept->copy->hash = tpc_hash_bytes(original->hash, &scale, sizeof scale);
    kept->detector.distortion = kept->copy;
    return true;
}

void scaled_detector_free(ScaledDetector *kept) {
    free(kept->copy);
    kept->copy = NULL;
}
