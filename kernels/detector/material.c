/* Checks material layers and packs them into the block that material.h reads. */
#include "detector/material.h"
#include "api/environment.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LAYERS = 10000 };
/* Far beyond any real size or matter, and small enough that no sum overflows. */
static const float MAX_VALUE = 1e8f;

static bool in_range(float value) { return value >= 0 && value <= MAX_VALUE; }
static bool bins_valid(int32_t bins) { return bins >= 1 && bins <= INT16_MAX; }
static size_t cell_count(const TpcMaterialLayer *layer) { return (size_t)layer->slices * (size_t)layer->z_bins; }

static const char *layer_fault(const TpcMaterialLayer *layer, float previous_inner_r2) {
    if (!in_range(layer->inner_r2) || !in_range(layer->outer_r2) || layer->inner_r2 > layer->outer_r2 ||
        !in_range(layer->half_length) || layer->half_length < 1e-3f)
        return "has an impossible size";
    if (layer->inner_r2 < previous_inner_r2) return "is not in order of radius";
    if (!bins_valid(layer->z_bins) || !bins_valid(layer->phi_bins) || !bins_valid(layer->slices))
        return "has an impossible number of bins";
    if (!layer->slice_of || !layer->cells) return "lacks its slices or cells";
    for (int bin = 0; bin < layer->phi_bins; bin++)
        if (layer->slice_of[bin] < 0 || layer->slice_of[bin] >= layer->slices)
            return "names a slice that does not exist";
    for (size_t cell = 0; cell < cell_count(layer); cell++)
        if (!in_range(layer->cells[cell].density) || !in_range(layer->cells[cell].inverse_x0))
            return "has a cell with an impossible density or radiation length";
    return NULL;
}

static void pack_layers(const TpcMaterialLayer *layers, TpcMaterial *block) {
    MaterialShell *shells = (MaterialShell *)(block + 1);
    MaterialWedge *wedges = (MaterialWedge *)((char *)block + block->wedges_at);
    TpcMaterialCell *cells = (TpcMaterialCell *)((char *)block + block->cells_at);
    int32_t wedge = 0, cell = 0;
    for (int i = 0; i < block->layer_count; i++) {
        const TpcMaterialLayer *layer = &layers[i];
        const float z_step = 2 * layer->half_length / (float)layer->z_bins;
        shells[i] = (MaterialShell){
            layer->inner_r2, layer->outer_r2, layer->half_length, z_step, layer->z_bins, layer->phi_bins, wedge};
        for (int bin = 0; bin < layer->phi_bins; bin++) {
            const double phi = 2 * 3.14159265358979323846 * bin / layer->phi_bins;
            wedges[wedge++] =
                (MaterialWedge){(float)cos(phi), (float)sin(phi), cell + layer->slice_of[bin] * layer->z_bins};
        }
        memcpy(cells + cell, layer->cells, cell_count(layer) * sizeof *cells);
        cell += (int32_t)cell_count(layer);
    }
}

static bool lay_out(const TpcMaterialLayer *layers, int count, TpcMaterial *head, TpcError *error) {
    if (count < 1 || count > MAX_LAYERS)
        return tpc_fail(error, TPC_BAD_INPUT, "a material table has 1 to %d layers, not %d", MAX_LAYERS, count);
    uint64_t wedges = 0, cells = 0;
    for (int i = 0; i < count; i++) {
        const char *fault = layer_fault(&layers[i], i ? layers[i - 1].inner_r2 : 0);
        if (fault) return tpc_fail(error, TPC_BAD_INPUT, "material layer %d %s", i, fault);
        wedges += (uint64_t)layers[i].phi_bins;
        cells += cell_count(&layers[i]);
    }
    if (cells > INT32_MAX) return tpc_fail(error, TPC_BAD_INPUT, "the material table has too many cells");
    head->layer_count = count;
    head->wedges_at = sizeof *head + (uint64_t)count * sizeof(MaterialShell);
    head->cells_at = head->wedges_at + wedges * sizeof(MaterialWedge);
    head->bytes = head->cells_at + cells * sizeof(TpcMaterialCell);
    return true;
}

TpcMaterial *tpc_material_create(const TpcMaterialLayer *layers, int count, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    TpcMaterial head = {.bytes = sizeof head};
    if (!lay_out(layers, count, &head, error)) return NULL;
    TpcMaterial *block = calloc(1, head.bytes);
    if (!block) {
        tpc_fail(error, TPC_NO_RESOURCE, "no memory for a material table of %zu bytes", (size_t)head.bytes);
        return NULL;
    }
    *block = head;
    pack_layers(layers, block);
    return block;
}

void tpc_material_destroy(TpcMaterial *material) { free(material); }

TpcMaterialBudget tpc_material_between(const TpcMaterial *material, const float from[3], const float to[3]) {
    USE_DEFAULT_ENVIRONMENT;
    return material_between(material, from, to);
}
