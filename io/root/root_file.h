/* A ROOT file while it is built in memory, for the files of this folder. */
#ifndef IO_ROOT_ROOT_FILE_H
#define IO_ROOT_ROOT_FILE_H

#include "io/root/root.h"
#include "io/root/root_buffer.h"

/* What opens a record. The sizes are without the key. A basket has a header of its own, which counts as its key's. */
typedef struct {
    const char *class_name, *name, *title;
    size_t at, stored_bytes, object_bytes, header_bytes;
} RootKey;

size_t root_key_bytes(const RootKey *key);
void root_put_key(RootBuffer *buffer, const RootKey *key);
/* Appends `object` under `key`, whose place and sizes it fills in, and frees it. */
void root_put_record(RootBuffer *file, RootKey *key, RootBuffer *object, bool compressed);

typedef struct {
    /* Appends the records to `file`, and to `keys` the number and the keys of those that the directory lists. */
    void (*put)(RootBuffer *file, RootBuffer *keys, const void *content);
    const void *content;
    RootSchema schema;
} RootContent;

bool root_write_file(FILE *file, const char *file_name, RootContent content, TpcError *error);

#endif
