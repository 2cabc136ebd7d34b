/* The ROOT container: a header, then records that each open with a key. In order they are the directory, the
 * content, the class descriptions, the list of the content's keys, and the free space.
 * Offsets have 32 bits, so a file has at most 2 GB. */
#include "io/root/root_file.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { ROOT_VERSION = 62400, DIRECTORY_AT = 100, DIRECTORY_BYTES = 60, ZLIB_LEVEL = 1, LAST_SMALL_OFFSET = 2000000000 };
enum { BLOCK_HEADER_BYTES = 9, MAX_BLOCK_BYTES = 0xffffff };
enum { NO_DATE = 1 << 22 | 1 << 17 }; /* 1 January 1995, where ROOT's calendar starts */

typedef struct {
    RootKey directory, schema, key_list, free_list;
    size_t end;
    uint32_t identity;
} Layout;

size_t root_key_bytes(const RootKey *key) {
    return 26 + 3 + strlen(key->class_name) + strlen(key->name) + strlen(key->title) + key->header_bytes;
}

static size_t record_bytes(const RootKey *key) { return root_key_bytes(key) + key->stored_bytes; }

void root_put_key(RootBuffer *buffer, const RootKey *key) {
    root_put_integer(buffer, 4, record_bytes(key));
    root_put_integer(buffer, 2, 4); /* version */
    root_put_integer(buffer, 4, key->object_bytes);
    root_put_integer(buffer, 4, NO_DATE);
    root_put_integer(buffer, 2, root_key_bytes(key));
    root_put_integer(buffer, 2, 1); /* cycle */
    root_put_integer(buffer, 4, key->at);
    root_put_integer(buffer, 4, key->at == DIRECTORY_AT ? 0 : DIRECTORY_AT);
    root_put_string(buffer, key->class_name);
    root_put_string(buffer, key->name);
    root_put_string(buffer, key->title);
}

/* Replaces an object by one compressed block, if that is shorter. */
static void compress_object(RootBuffer *object) {
    if (object->failed || object->size <= BLOCK_HEADER_BYTES + 1 || object->size > MAX_BLOCK_BYTES) return;
    uLongf size = object->size - BLOCK_HEADER_BYTES - 1;
    uint8_t *block = malloc(object->size);
    if (!block || compress2(block + BLOCK_HEADER_BYTES, &size, object->bytes, object->size, ZLIB_LEVEL) != Z_OK) {
        free(block);
        return;
    }
    block[0] = 'Z', block[1] = 'L', block[2] = Z_DEFLATED;
    for (int i = 0; i < 3; i++)
        block[3 + i] = (uint8_t)(size >> 8 * i), block[6 + i] = (uint8_t)(object->size >> 8 * i);
    free(object->bytes);
    *object = (RootBuffer){.bytes = block, .size = size + BLOCK_HEADER_BYTES, .capacity = object->size};
}

void root_put_record(RootBuffer *file, RootKey *key, RootBuffer *object, bool compressed) {
    key->at = file->size, key->object_bytes = object->size;
    if (compressed) compress_object(object);
    key->stored_bytes = object->size;
    root_put_key(file, key);
    root_put_bytes(file, object->bytes, object->size);
    file->failed |= object->failed;
    free(object->bytes);
    *object = (RootBuffer){0};
}

static void put_identity(RootBuffer *buffer, const Layout *layout) {
    root_put_integer(buffer, 2, 1); /* version */
    for (int i = 0; i < 4; i++) root_put_integer(buffer, 4, layout->identity);
}

static void pad_to(RootBuffer *buffer, size_t size) {
    while (!buffer->failed && buffer->size < size) root_put_integer(buffer, 1, 0);
}

/* The header and the directory, which say where the other records are. */
static void put_front(RootBuffer *buffer, const Layout *layout) {
    const size_t name_bytes = record_bytes(&layout->directory) - DIRECTORY_BYTES;
    root_put_bytes(buffer, "root", 4);
    const size_t header[] = {
        ROOT_VERSION, DIRECTORY_AT, layout->end, layout->free_list.at, record_bytes(&layout->free_list), 1, name_bytes};
    for (int i = 0; i < 7; i++) root_put_integer(buffer, 4, header[i]);
    root_put_integer(buffer, 1, 4);                /* bytes per offset */
    root_put_integer(buffer, 4, 100 + ZLIB_LEVEL); /* 100 stands for zlib */
    root_put_integer(buffer, 4, layout->schema.at);
    root_put_integer(buffer, 4, record_bytes(&layout->schema));
    put_identity(buffer, layout);
    pad_to(buffer, DIRECTORY_AT);

    root_put_key(buffer, &layout->directory);
    root_put_string(buffer, layout->directory.name);
    root_put_string(buffer, layout->directory.title);
    root_put_integer(buffer, 2, 5); /* version */
    const size_t directory[] = {
        NO_DATE, NO_DATE, record_bytes(&layout->key_list), name_bytes, DIRECTORY_AT, 0, layout->key_list.at};
    for (int i = 0; i < 7; i++) root_put_integer(buffer, 4, directory[i]);
    put_identity(buffer, layout);
    pad_to(buffer, DIRECTORY_AT + record_bytes(&layout->directory));
}

static void put_records(RootBuffer *file, Layout *layout, RootContent content) {
    RootBuffer object = {0}, keys = {0};
    content.put(file, &keys, content.content);
    root_put_schema(&object, content.schema);
    root_put_record(file, &layout->schema, &object, true);
    root_put_record(file, &layout->key_list, &keys, false);

    layout->end = file->size + root_key_bytes(&layout->free_list) + 10;
    root_put_integer(&object, 2, 1); /* version */
    root_put_integer(&object, 4, layout->end);
    root_put_integer(&object, 4, LAST_SMALL_OFFSET);
    root_put_record(file, &layout->free_list, &object, false);
}

bool root_write_file(FILE *file, const char *file_name, RootContent content, TpcError *error) {
    const RootKey own = {.class_name = "TFile", .name = file_name, .title = ""};
    Layout layout = {.directory = own, .key_list = own, .free_list = own};
    layout.schema = (RootKey){.class_name = "TList", .name = "StreamerInfo", .title = "Doubly linked list"};
    layout.directory.at = DIRECTORY_AT;
    layout.directory.stored_bytes = layout.directory.object_bytes = 2 + strlen(file_name) + DIRECTORY_BYTES;

    RootBuffer whole = {0}, front = {0};
    pad_to(&whole, DIRECTORY_AT + record_bytes(&layout.directory));
    put_records(&whole, &layout, content);
    layout.identity = (uint32_t)crc32_z(0, whole.bytes, whole.size);
    put_front(&front, &layout);
    const bool fits = whole.size < LAST_SMALL_OFFSET, complete = fits && !whole.failed && !front.failed;
    if (complete) {
        memcpy(whole.bytes, front.bytes, front.size);
        fwrite(whole.bytes, 1, whole.size, file);
    }
    free(whole.bytes);
    free(front.bytes);
    if (!fits)
        return tpc_fail(error, TPC_BAD_INPUT, "%s would exceed the 2 GB that our ROOT files can have", file_name);
    return complete || tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to write %s", file_name);
}
