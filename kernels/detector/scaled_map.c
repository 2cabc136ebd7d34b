/* See scaled_map.h. */
#include "detector/scaled_map.h"

#include "detector/distortion.h"
#include "tpctrack_host.h"

#include <stdlib.h>
#include <string.h>

bool scale_map(ScaledMap *kept, float scale, const TpcDistortion **map, TpcError *error) {
    const TpcDistortion *original = *map;
    if (!original || scale == 1) return true;
    if (!kept->copy || kept->original_hash != original->hash) {
        free(kept->copy);
        *kept = (ScaledMap){malloc(original->bytes), original->hash};
        if (!kept->copy) return tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the scaled distortion map");
        memcpy(kept->copy, original, original->bytes);
    }
    for (int i = 0; i < original->map_count; i++)
        for (int direction = 0; direction < TPC_DIRECTIONS; direction++)
            for (int k = 0; k < 3; k++) kept->copy->weight[i][direction][k] = scale * original->weight[i][direction][k];
    kept->copy->hash = tpc_hash_bytes(original->hash, &scale, sizeof scale);
    *map = kept->copy;
    return true;
}
