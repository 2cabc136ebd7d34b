/* A ROOT file while it is written, for the files of this folder. */
#ifndef IO_ROOT_ROOT_FILE_H
#define IO_ROOT_ROOT_FILE_H

#include "io/root/root.h"
#include "io/root/root_buffer.h"

/* Records go to the stream one by one. Once memory has run out, `failed` is set. */
typedef struct {
    FILE *stream;
    uint64_t end;      /* where the next record goes */
    uint32_t checksum; /* of what was written, from which the file takes its identity */
    bool failed;
} RootFile;

/* Writes `bytes` at the file's end, and frees them. */
void root_append(RootFile *file, RootBuffer *bytes);

/* What opens a record. The sizes are without the key. A basket has a header of its own, which counts as its key's. */
typedef struct {
    const char *class_name, *name, *title;
    uint64_t at;
    size_t stored_bytes, object_bytes, header_bytes;
} RootKey;

/* It depends on `at`. */
size_t root_key_bytes(const RootKey *key);
void root_put_key(RootBuffer *buffer, const RootKey *key);
/* Appends `object` under `key`, whose place and sizes it fills in, and frees it. */
void root_put_record(RootFile *file, RootKey *key, RootBuffer *object, bool compressed);

typedef struct {
    /* Appends the records to `file`, and to `keys` the number and the keys of those that the directory lists. */
    void (*put)(RootFile *file, RootBuffer *keys, const void *content);
    const void *content;
    RootSchema schema;
} RootContent;

bool root_write_file(FILE *file, const char *file_name, RootContent content, TpcError *error);

#endif
