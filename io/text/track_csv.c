#include "io/text/track_csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/npz/track_file.h"
#include "io/output.h"

enum { PARAMETERS = 5 };

/* param gives the columns y, z, snp, tgl, qpt, and outer_param the same after "outer_"; others are numbered. */
static void write_names(FILE *file, const NpzArray *array) {
    static const char *const parameters[PARAMETERS] = {"y", "z", "snp", "tgl", "qpt"};
    const char *param = array->width == PARAMETERS ? strstr(array->name, "param") : NULL;
    for (uint32_t i = 0; i < array->width; i++) {
        if (param)
            fprintf(file, ",%.*s%s", (int)(param - array->name), array->name, parameters[i]);
        else if (array->width > 1)
            fprintf(file, ",%s_%" PRIu32, array->name, i);
        else
            fprintf(file, ",%s", array->name);
    }
}

static void write_track(FILE *file, const TpcTracks *tracks, const NpzArray *arrays, int count, uint64_t track) {
    int hits = 0;
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
        hits += tracks->hit_state[hit] & TPC_HIT_ON_TRACK;
    const float *param = &tracks->param[PARAMETERS * track];
    /* The parameters always point outward; these columns are of the particle's flight. */
    const int sense = tracks->flags[track] & TPC_TRACK_INWARD ? -1 : 1;
    const double qpt = sense * (double)param[4], tgl = sense * (double)param[3];
    const double phi = tracks->alpha[track] + asin(fmin(fmax(param[2], -1), 1)) + (sense < 0 ? M_PI : 0);
    fprintf(file, "%" PRIu64 ",%d,%d,", track, hits, (qpt > 0) - (qpt < 0));
    if (qpt != 0) fprintf(file, "%.7g", 1 / fabs(qpt)); /* a straight track has none */
    fprintf(file, ",%.7g,%.7g", asinh(tgl), phi - 2 * M_PI * floor(phi / (2 * M_PI)));
    for (const NpzArray *array = arrays; array < arrays + count; array++)
        for (uint32_t i = 0; i < array->width; i++)
            fprintf(file, array->type[0] == 'f' ? ",%.9g" : ",%.0f", npz_value(array, track * array->width + i));
    fputc('\n', file);
}

bool track_csv_write(const char *path, const TpcTracks *tracks, TpcError *error) {
    Output output;
    if (!output_open(&output, path, error)) return false;
    NpzArray arrays[TPC_TRACK_ARRAY_COUNT];
    const int count = track_arrays_per(tracks, TPC_PER_TRACK, arrays);
    fputs("track,hits,charge,pt,eta,phi", output.file);
    for (int i = 0; i < count; i++) write_names(output.file, &arrays[i]);
    fputc('\n', output.file);
    for (uint64_t track = 0; track < tracks->count && !ferror(output.file); track++)
        write_track(output.file, tracks, arrays, count, track);
    return output_commit(&output, error);
}

static int plane_of(const TpcEvent *event, uint32_t cluster) {
    int low = 0, high = TPC_PLANES;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(event->plane_start[middle] <= cluster ? &low : &high) = middle;
    }
    return low;
}

bool hit_csv_write(const char *path, const TpcTracks *tracks, const Event *event, TpcError *error) {
    Output output;
    if (!output_open(&output, path, error)) return false;
    fputs("track,cluster,on_track,state,sector,row,pad,time\n", output.file);
    for (uint64_t track = 0; track < tracks->count && !ferror(output.file); track++)
        for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
            const uint32_t index = tracks->hit_cluster[hit];
            const TpcCluster *cluster = &event->tpc.clusters[index];
            const int plane = plane_of(&event->tpc, index), state = tracks->hit_state[hit];
            fprintf(output.file, "%" PRIu64 ",%" PRIu32 ",%d,%d,%d,%d,%.12g,%.12g\n", track,
                    event->file_index ? event->file_index[index] : index, state & TPC_HIT_ON_TRACK, state,
                    plane / TPC_ROWS, plane % TPC_ROWS, cluster_pad(cluster), cluster_time(cluster));
        }
    return output_commit(&output, error);
}
