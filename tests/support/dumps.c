#include "tests/support/dumps.h"

#include <stdlib.h>

static FILE *create(const char *path) {
    FILE *file = fopen(path, "wb");
    if (file) return file;
    perror(path);
    abort();
}

void write_settings(const char *path, float bz, int frame_bins, int time_cut) {
    FILE *file = create(path);
    PUT(file, uint64_t, time_cut ? 28 : 24);
    PUT(file, float, bz);
    PUT(file, int32_t, 0, 0, frame_bins, 0, 0);
    if (time_cut) PUT(file, int32_t, time_cut);
    fclose(file);
}

FILE *begin_event(const char *path) {
    FILE *file = create(path);
    fputs("CAv1", file);
    PUT(file, uint32_t, 2);
    return file;
}

void put_clusters(FILE *file, uint32_t count) {
    PUT(file, uint32_t, 10, count);
    for (uint32_t i = 0; i < count; i++) {
        PUT(file, uint32_t, 6400 * (count - i));
        PUT(file, uint16_t, (uint16_t)(64 * i + 32), 0x1010, 20, 70);
    }
    for (uint32_t plane = 0; plane < 36 * 152; plane++) PUT(file, uint32_t, plane % 1000 == 0 && plane / 1000 < count);
}

void put_labels(FILE *file, const uint32_t *starts, uint32_t clusters, const uint64_t *labels, uint32_t count) {
    PUT(file, uint32_t, 15);
    PUT(file, uint64_t, 12 + 4ULL * clusters + 8ULL * count);
    PUT(file, uint8_t, 1, 4, 8, 0);
    PUT(file, uint32_t, clusters, count);
    fwrite(starts, 4, clusters, file);
    fwrite(labels, 8, count, file);
}

void put_particles(FILE *file, uint32_t count) {
    PUT(file, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        PUT(file, int32_t, 3, 1, 2);
        PUT(file, float, 85, 0, 0, (float)i, 0, 0, 0, 0);
    }
}

void write_labelled_event(const char *path) {
    const uint64_t fake = 1ULL << 63;
    FILE *file = begin_event(path);
    put_clusters(file, 4);
    put_labels(file, (uint32_t[]){0, 1, 3}, 3,
               (uint64_t[]){LABEL(0, 0, 1), LABEL(0, 1, 1) | fake, LABEL(1, 0, 1), LABEL(99, 7, 7)}, 4);
    fclose(file);
}

void write_mc_file(const char *path) {
    FILE *file = create(path);
    put_particles(file, 7);
    PUT(file, uint32_t, 3, 0, 2, 2, 3, 5, 2); /* collisions */
    PUT(file, uint32_t, 2, 0, 2);             /* sources */
    fclose(file);
}

static void put_cartesian(FILE *file, int16_t row, float y, float z) {
    PUT(file, int32_t, 0);
    PUT(file, int16_t, row, 0);
    PUT(file, float, 0, y, z, 140);
}

void write_toy_event(const char *path) {
    FILE *file = begin_event(path);
    PUT(file, uint32_t, 0);
    for (int sector = 0; sector < 36; sector++) {
        PUT(file, uint32_t, sector == 0 || sector == 20 ? 2 : 0);
        if (sector == 0) put_cartesian(file, 9, 3, 40), put_cartesian(file, 2, -7, 200);
        if (sector == 20) put_cartesian(file, 100, 11, -90), put_cartesian(file, 0, 50, -90);
    }
    PUT(file, int32_t, 3, 4);
    PUT(file, int32_t, 1, 0, 0, 0, -1, 0); /* pairs of a particle and a weight */
    PUT(file, int32_t, -1, 0, 2, 0, -1, 0);
    PUT(file, int32_t, -1, 0, -1, 0, -1, 0);
    PUT(file, int32_t, 0, 0, -1, 0, -1, 0);
    PUT(file, uint32_t, 4);
    put_particles(file, 3);
    fclose(file);
}

static void put_column(FILE *file, const int *numbers, int count) {
    uint8_t bytes[128];
    uint32_t size = 0;
    for (int i = 0; i < count; i++) {
        uint32_t zigzag = numbers[i] < 0 ? -2 * numbers[i] - 1 : 2 * numbers[i];
        for (; zigzag > 127; zigzag /= 128) bytes[size++] = 128 + zigzag % 128;
        bytes[size++] = (uint8_t)zigzag;
    }
    PUT(file, uint32_t, size);
    fwrite(bytes, 1, size, file);
}

void write_library(const char *path) {
    const int general[] = {200000, 1, 0, -1, 5, 0, 300000, 0, -400000, 1, 0, 2, 50000, 5000, -25000, 1, 6};
    const int by_arc[][2] = {{15000, 30000}, {0, 0}, {0, 0}, {-20000, 0}, {0, 16}};
    FILE *file = fopen(path, "wb");
    fputs("TPCLIB1\n", file);
    put_column(file, general, sizeof general / sizeof *general);
    for (size_t column = 0; column < sizeof by_arc / sizeof *by_arc; column++) put_column(file, by_arc[column], 2);
    fclose(file);
}
