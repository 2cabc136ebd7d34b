#include "io/npz/collision_file.h"

#include "io/npz/table.h"

bool collision_file_write(const char *path, const TpcResult *result, TpcError *error) {
    const uint32_t count = result->collision_count;
    Table table = table_begin(error);
    COLUMN(&table, float, time0, count, 1);
    COLUMN(&table, float, time0_error, count, 1);
    COLUMN(&table, float, z, count, 1);
    COLUMN(&table, float, z_error, count, 1);
    COLUMN(&table, uint32_t, tracks, count, 1);
    for (uint32_t i = 0; !table.failed && i < count; i++) {
        const TpcCollision *collision = &result->collisions[i];
        time0[i] = collision->time0;
        time0_error[i] = collision->time0_error;
        z[i] = collision->z;
        z_error[i] = collision->z_error;
        tracks[i] = collision->tracks;
    }
    return table_write(&table, path);
}
