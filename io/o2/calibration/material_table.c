/* matlut.dump: cylindrical layers of cells. Its records point to their arrays by addresses of the writing process. */
#include <stdlib.h>

#include "io/o2/calibration/files.h"

enum { LAYER_COUNT = 20, LAYERS_ADDRESS = 32, LAYERS = 56, LAYER_RECORD = 96, MAX_LAYERS = 10000 };
static const float MAX_VALUE = 1e8f;

typedef struct {
    Blob *blob;
    uint64_t buffer;
    uint64_t array_bytes; /* of all layers so far */
} Table;

bool is_material_table(uint64_t layout) { return layout == 40032; }

/* The file offset of the array whose address stands at `at`. */
static uint64_t locate(Table *table, uint64_t at, uint64_t count, uint64_t size, const char *what) {
    Blob *blob = table->blob;
    const uint64_t from_layers = blob_u64(blob, at) - blob_u64(blob, table->buffer + LAYERS_ADDRESS);
    if (from_layers > blob->size) blob_fail(blob, at, "the address of %s points outside the file", what);
    blob_holds(blob, table->buffer + LAYERS + from_layers, count, size, what);
    table->array_bytes += count * size;
    if (table->array_bytes > blob->size) blob_fail(blob, at, "the layers have more cells than the file has room for");
    return table->buffer + LAYERS + from_layers;
}

static void read_arrays(Table *table, uint64_t record, TpcMaterialLayer *layer) {
    Blob *blob = table->blob;
    const uint64_t bins = (uint64_t)layer->phi_bins, cell_count = (uint64_t)layer->slices * (uint64_t)layer->z_bins;
    const uint64_t slices_at = locate(table, record + 64, bins, sizeof(int16_t), "a layer's slices");
    const uint64_t cells_at = locate(table, record + 88, cell_count, sizeof(TpcMaterialCell), "a layer's cells");
    int16_t *slice_of = blob_allocate(blob, bins, sizeof *slice_of, "the material table");
    TpcMaterialCell *cells = blob_allocate(blob, cell_count, sizeof *cells, "the material table");
    layer->slice_of = slice_of;
    layer->cells = cells;
    if (!slice_of || !cells) return;
    for (uint64_t bin = 0; bin < bins; bin++)
        slice_of[bin] = (int16_t)blob_i16_in(blob, slices_at + 2 * bin, 0, layer->slices - 1, "a slice's number");
    for (uint64_t cell = 0; cell < cell_count; cell++) {
        cells[cell].density = blob_f32_in(blob, cells_at + 8 * cell, 0, MAX_VALUE, "a cell's density");
        cells[cell].inverse_x0 = blob_f32_in(blob, cells_at + 8 * cell + 4, 0, MAX_VALUE, "a cell's 1/X0");
    }
}

static void read_layer(Table *table, uint64_t record, float least_r2, TpcMaterialLayer *layer) {
    Blob *blob = table->blob;
    layer->z_bins = blob_i16_in(blob, record + 24, 1, INT16_MAX, "a layer's number of z bins");
    layer->phi_bins = blob_i16_in(blob, record + 26, 1, INT16_MAX, "a layer's number of phi bins");
    layer->slices = blob_i16_in(blob, record + 28, 1, layer->phi_bins, "a layer's number of slices");
    layer->half_length = blob_f32_in(blob, record + 32, 1e-3f, MAX_VALUE, "a layer's half length");
    layer->inner_r2 = blob_f32_in(blob, record + 36, least_r2, MAX_VALUE, "a layer's squared inner radius");
    layer->outer_r2 = blob_f32_in(blob, record + 40, layer->inner_r2, MAX_VALUE, "a layer's squared outer radius");
    read_arrays(table, record, layer);
}

bool read_material_table(Blob *blob, TpcDetector *detector) {
    Table table = {.blob = blob, .buffer = blob_flat_buffer(blob)};
    const int count = blob_i32_in(blob, table.buffer + LAYER_COUNT, 1, MAX_LAYERS, "the number of layers");
    TpcMaterialLayer *layers = blob_allocate(blob, (uint64_t)count, sizeof *layers, "the material table");
    if (!layers) return false;
    for (int i = 0; i < count && blob->ok; i++)
        read_layer(&table, table.buffer + LAYERS + (uint64_t)i * LAYER_RECORD, i ? layers[i - 1].inner_r2 : 0,
                   &layers[i]);
    if (blob->ok) {
        detector->material = tpc_material_create(layers, count, blob->error);
        blob->ok = detector->material != NULL;
    }
    for (int i = 0; i < count; i++) {
        free((int16_t *)layers[i].slice_of);
        free((TpcMaterialCell *)layers[i].cells);
    }
    free(layers);
    return blob->ok;
}
