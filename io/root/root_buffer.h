/* ROOT's serialisation: big-endian numbers, and objects that open with their length and class version. */
#ifndef IO_ROOT_ROOT_BUFFER_H
#define IO_ROOT_ROOT_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {0}. Once memory has run out, `failed` is set and writing does nothing. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    bool failed;
} RootBuffer;

void root_put_bytes(RootBuffer *buffer, const void *bytes, size_t size);
void root_put_integer(RootBuffer *buffer, int bytes, uint64_t value);
/* `count` values of 1 or 4 bytes each, as the host has them. */
void root_put_values(RootBuffer *buffer, int bytes, const void *values, size_t count);
void root_put_float(RootBuffer *buffer, float value);
void root_put_double(RootBuffer *buffer, double value);
void root_put_string(RootBuffer *buffer, const char *text); /* of under 255 bytes */

/* root_begin opens an object in place and root_begin_pointer one behind a pointer. root_end takes what they return. */
size_t root_begin(RootBuffer *buffer, int version);
size_t root_begin_pointer(RootBuffer *buffer, const char *class_name);
void root_end(RootBuffer *buffer, size_t start);

void root_put_object(RootBuffer *buffer);                                                    /* a TObject */
void root_put_named(RootBuffer *buffer, const char *name, const char *title, uint32_t bits); /* a TNamed */
/* Opens a TList. Each of its `count` entries is a pointer and an empty string. */
size_t root_begin_list(RootBuffer *buffer, size_t count);
/* Opens a TObjArray of `count` pointers. */
size_t root_begin_array(RootBuffer *buffer, size_t count);
void root_put_fill(RootBuffer *buffer);  /* a TAttFill */
void root_put_style(RootBuffer *buffer); /* a TAttLine, a TAttFill and a TAttMarker */

/* The description of a file's classes, which lets a ROOT with other versions of them read it. */
typedef enum { ROOT_HISTOGRAMS, ROOT_TREES } RootSchema;
void root_put_schema(RootBuffer *buffer, RootSchema schema);
enum { ROOT_FEATURES_CHECKSUM = 0x1aa12f10 };

#endif
