/* The primitives of ROOT's serialisation. */
#include "io/root/root_buffer.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH_FOLLOWS = 0x40000000, OBJECT_IS_ALIVE = 0x03000000 };
#define CLASS_NAME_FOLLOWS UINT32_MAX

void root_put_bytes(RootBuffer *buffer, const void *bytes, size_t size) {
    if (buffer->failed || size == 0) return;
    if (buffer->size + size > buffer->capacity) {
        const size_t capacity = 2 * (buffer->size + size);
        uint8_t *grown = realloc(buffer->bytes, capacity);
        buffer->failed = !grown;
        if (!grown) return;
        buffer->bytes = grown, buffer->capacity = capacity;
    }
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

static void store_big_endian(uint8_t *to, int bytes, uint64_t value) {
    for (int i = 0; i < bytes; i++) to[i] = (uint8_t)(value >> 8 * (bytes - 1 - i));
}

void root_put_integer(RootBuffer *buffer, int bytes, uint64_t value) {
    uint8_t stored[8];
    store_big_endian(stored, bytes, value);
    root_put_bytes(buffer, stored, (size_t)bytes);
}

void root_put_values(RootBuffer *buffer, int bytes, const void *values, size_t count) {
    root_put_bytes(buffer, values, count * (size_t)bytes);
    if (buffer->failed || bytes == 1) return;
    uint8_t *end = buffer->bytes + buffer->size;
    for (uint8_t *at = end - count * sizeof(uint32_t); at < end; at += sizeof(uint32_t)) {
        uint32_t value;
        memcpy(&value, at, sizeof value);
        value = htobe32(value);
        memcpy(at, &value, sizeof value);
    }
}

void root_put_float(RootBuffer *buffer, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    root_put_integer(buffer, 4, bits);
}

void root_put_double(RootBuffer *buffer, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    root_put_integer(buffer, 8, bits);
}

void root_put_string(RootBuffer *buffer, const char *text) {
    root_put_integer(buffer, 1, strlen(text));
    root_put_bytes(buffer, text, strlen(text));
}

size_t root_begin(RootBuffer *buffer, int version) {
    const size_t start = buffer->size;
    root_put_integer(buffer, 4, 0);
    root_put_integer(buffer, 2, (uint64_t)version);
    return start;
}

size_t root_begin_pointer(RootBuffer *buffer, const char *class_name) {
    const size_t start = buffer->size;
    root_put_integer(buffer, 4, 0);
    root_put_integer(buffer, 4, CLASS_NAME_FOLLOWS);
    root_put_bytes(buffer, class_name, strlen(class_name) + 1);
    return start;
}

void root_end(RootBuffer *buffer, size_t start) {
    if (!buffer->failed) store_big_endian(buffer->bytes + start, 4, LENGTH_FOLLOWS | (buffer->size - start - 4));
}

static void put_object_with(RootBuffer *buffer, uint32_t bits) {
    root_put_integer(buffer, 2, 1); /* version */
    root_put_integer(buffer, 4, 0); /* unique id */
    root_put_integer(buffer, 4, OBJECT_IS_ALIVE | bits);
}

void root_put_object(RootBuffer *buffer) { put_object_with(buffer, 0); }

void root_put_named(RootBuffer *buffer, const char *name, const char *title, uint32_t bits) {
    const size_t start = root_begin(buffer, 1);
    put_object_with(buffer, bits);
    root_put_string(buffer, name);
    root_put_string(buffer, title);
    root_end(buffer, start);
}

size_t root_begin_list(RootBuffer *buffer, size_t count) {
    const size_t start = root_begin(buffer, 5);
    root_put_object(buffer);
    root_put_string(buffer, "");
    root_put_integer(buffer, 4, count);
    return start;
}

size_t root_begin_array(RootBuffer *buffer, size_t count) {
    const size_t start = root_begin(buffer, 3);
    root_put_object(buffer);
    root_put_string(buffer, "");
    root_put_integer(buffer, 4, count);
    root_put_integer(buffer, 4, 0); /* the first index */
    return start;
}

enum { BLACK = 1, DARK_BLUE = 602, SOLID_FILL = 1001 };

void root_put_fill(RootBuffer *buffer) {
    const size_t start = root_begin(buffer, 2);
    root_put_integer(buffer, 2, 0); /* white */
    root_put_integer(buffer, 2, SOLID_FILL);
    root_end(buffer, start);
}

void root_put_style(RootBuffer *buffer) {
    const size_t line = root_begin(buffer, 2);
    root_put_integer(buffer, 2, DARK_BLUE);
    root_put_integer(buffer, 2, 1); /* solid */
    root_put_integer(buffer, 2, 1); /* width */
    root_end(buffer, line);
    root_put_fill(buffer);
    const size_t marker = root_begin(buffer, 2);
    root_put_integer(buffer, 2, BLACK);
    root_put_integer(buffer, 2, 1); /* a dot */
    root_put_float(buffer, 1);
    root_end(buffer, marker);
}
