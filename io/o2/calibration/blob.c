#include "io/o2/calibration/blob.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"

bool blob_open(Blob *blob, const char *path, TpcError *error) {
    size_t size = 0;
    uint8_t *bytes = input_whole(path, &size, error);
    *blob = (Blob){path, bytes, size, bytes != NULL, error};
    return blob->ok;
}

bool blob_close(Blob *blob) {
    free(blob->bytes);
    blob->bytes = NULL;
    return blob->ok;
}

bool blob_fail(Blob *blob, uint64_t offset, const char *format, ...) {
    if (!blob->ok) return false;
    blob->ok = false;
    char cause[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return tpc_fail(blob->error, TPC_BAD_INPUT, "%s, offset %" PRIu64 ": %s", path_brief(blob->path).text, offset,
                    cause);
}

bool blob_holds(Blob *blob, uint64_t offset, uint64_t count, uint64_t size, const char *what) {
    if (offset <= blob->size && count <= (blob->size - offset) / size) return blob->ok;
    return blob_fail(blob, offset, "the file ends at %" PRIu64 ", before the end of %s", blob->size, what);
}

void *blob_allocate(Blob *blob, uint64_t count, size_t size, const char *what) {
    void *memory = blob->ok ? allocate_array(count, size, what, blob->error) : NULL;
    blob->ok = memory != NULL;
    return memory;
}

static void fetch(Blob *blob, uint64_t offset, void *value, size_t size, const char *what) {
    if (blob_holds(blob, offset, 1, size, what)) memcpy(value, blob->bytes + offset, size);
}

uint8_t blob_u8(Blob *blob, uint64_t offset) {
    uint8_t value = 0;
    fetch(blob, offset, &value, sizeof value, "a flag");
    return value;
}

uint64_t blob_u64(Blob *blob, uint64_t offset) {
    uint64_t value = 0;
    fetch(blob, offset, &value, sizeof value, "a size");
    return value;
}

float blob_f32(Blob *blob, uint64_t offset) {
    float value = 0;
    fetch(blob, offset, &value, sizeof value, "a number");
    return value;
}

static double within(Blob *blob, uint64_t offset, double value, double min, double max, const char *what) {
    if (blob->ok && value >= min && value <= max) return value;
    if (min == max)
        blob_fail(blob, offset, "%s is %.10g, not %.10g", what, value, min);
    else
        blob_fail(blob, offset, "%s is %.7g, not between %.7g and %.7g", what, value, min, max);
    return min;
}

int32_t blob_i16_in(Blob *blob, uint64_t offset, int32_t min, int32_t max, const char *what) {
    int16_t value = 0;
    fetch(blob, offset, &value, sizeof value, what);
    return (int32_t)within(blob, offset, value, min, max, what);
}

int32_t blob_i32_in(Blob *blob, uint64_t offset, int32_t min, int32_t max, const char *what) {
    int32_t value = 0;
    fetch(blob, offset, &value, sizeof value, what);
    return (int32_t)within(blob, offset, value, min, max, what);
}

float blob_f32_in(Blob *blob, uint64_t offset, float min, float max, const char *what) {
    float value = 0;
    fetch(blob, offset, &value, sizeof value, what);
    return (float)within(blob, offset, value, min, max, what);
}

uint64_t blob_offset(Blob *blob, uint64_t offset, const char *what) {
    const uint64_t value = blob_u64(blob, offset);
    if (value <= blob->size) return value;
    blob_fail(blob, offset, "%s is %" PRIu64 ", but the file ends at %" PRIu64, what, value, blob->size);
    return 0;
}

uint64_t blob_layout(Blob *blob) { return blob_u64(blob, 0); }

bool blob_has_length(Blob *blob, uint64_t length) {
    if (blob->size == length) return blob->ok;
    if (blob->size < length)
        return blob_fail(blob, blob->size, "the file is cut off; it declares a length of %" PRIu64, length);
    return blob_fail(blob, length, "the file should end here, but has %" PRIu64 " more bytes", blob->size - length);
}

uint64_t blob_flat_buffer(Blob *blob) {
    const uint64_t buffer = FLAT_HEAD + blob_layout(blob), buffer_size = blob_u64(blob, 8);
    blob_has_length(blob, buffer_size > UINT64_MAX - buffer ? UINT64_MAX : buffer + buffer_size);
    return buffer;
}
