/* The ROOT container: a header, then records that each open with a key. In order they are the directory, the
 * content, the class descriptions, the list of the content's keys, and the free space.
 * Offsets have 32 bits up to 2 GB. Whatever holds a larger one says so by its version, and gives all of its own 64. */
#include "io/root/root_file.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "io/output.h"

enum { ROOT_VERSION = 62400, DIRECTORY_AT = 100, DIRECTORY_BYTES = 60, ZLIB_LEVEL = 1, LAST_SMALL_OFFSET = 2000000000 };
enum { LARGE_VERSION = 1000, LARGE_FILE_VERSION = 1000000 }; /* added to the usual versions */
enum { BLOCK_HEADER_BYTES = 9, MAX_BLOCK_BYTES = 0xffffff };
enum { NO_DATE = 1 << 22 | 1 << 17 }; /* 1 January 1995, where ROOT's calendar starts */

typedef struct {
    RootKey directory, schema, key_list, free_list;
    uint64_t end;
    uint32_t identity;
} Layout;

static bool is_large(uint64_t offset) { return offset > LAST_SMALL_OFFSET; }

static int offset_bytes(uint64_t largest) { return is_large(largest) ? 8 : 4; }

static void put_version(RootBuffer *buffer, int version, uint64_t largest_offset) {
    root_put_integer(buffer, 2, (uint64_t)version + (is_large(largest_offset) ? LARGE_VERSION : 0));
}

size_t root_key_bytes(const RootKey *key) {
    return 18 + 2 * (size_t)offset_bytes(key->at) + 3 + strlen(key->class_name) + strlen(key->name) +
           strlen(key->title) + key->header_bytes;
}

static size_t record_bytes(const RootKey *key) { return root_key_bytes(key) + key->stored_bytes; }

void root_put_key(RootBuffer *buffer, const RootKey *key) {
    root_put_integer(buffer, 4, record_bytes(key));
    put_version(buffer, 4, key->at);
    root_put_integer(buffer, 4, key->object_bytes);
    root_put_integer(buffer, 4, NO_DATE);
    root_put_integer(buffer, 2, root_key_bytes(key));
    root_put_integer(buffer, 2, 1); /* cycle */
    root_put_integer(buffer, offset_bytes(key->at), key->at);
    root_put_integer(buffer, offset_bytes(key->at), key->at == DIRECTORY_AT ? 0 : DIRECTORY_AT);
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

void root_append(RootFile *file, RootBuffer *bytes) {
    file->failed |= bytes->failed;
    if (!file->failed && bytes->size) {
        fwrite(bytes->bytes, 1, bytes->size, file->stream);
        file->checksum = (uint32_t)crc32_z(file->checksum, bytes->bytes, bytes->size);
        file->end += bytes->size;
    }
    free(bytes->bytes);
    *bytes = (RootBuffer){0};
}

void root_put_record(RootFile *file, RootKey *key, RootBuffer *object, bool compressed) {
    key->at = file->end;
    key->object_bytes = object->size;
    if (compressed) compress_object(object);
    key->stored_bytes = object->size;
    RootBuffer head = {0};
    root_put_key(&head, key);
    root_append(file, &head);
    root_append(file, object);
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
    const int width = offset_bytes(layout->end);
    root_put_integer(buffer, 4, ROOT_VERSION + (is_large(layout->end) ? LARGE_FILE_VERSION : 0));
    root_put_integer(buffer, 4, DIRECTORY_AT);
    root_put_integer(buffer, width, layout->end);
    root_put_integer(buffer, width, layout->free_list.at);
    root_put_integer(buffer, 4, record_bytes(&layout->free_list));
    root_put_integer(buffer, 4, 1); /* ranges of free space */
    root_put_integer(buffer, 4, name_bytes);
    root_put_integer(buffer, 1, (uint64_t)width);
    root_put_integer(buffer, 4, 100 + ZLIB_LEVEL); /* 100 stands for zlib */
    root_put_integer(buffer, width, layout->schema.at);
    root_put_integer(buffer, 4, record_bytes(&layout->schema));
    put_identity(buffer, layout);
    pad_to(buffer, DIRECTORY_AT);

    root_put_key(buffer, &layout->directory);
    root_put_string(buffer, layout->directory.name);
    root_put_string(buffer, layout->directory.title);
    put_version(buffer, 5, layout->end);
    const size_t directory[] = {NO_DATE, NO_DATE, record_bytes(&layout->key_list), name_bytes};
    for (int i = 0; i < 4; i++) root_put_integer(buffer, 4, directory[i]);
    root_put_integer(buffer, width, DIRECTORY_AT);
    root_put_integer(buffer, width, 0); /* no parent */
    root_put_integer(buffer, width, layout->key_list.at);
    put_identity(buffer, layout);
    pad_to(buffer, DIRECTORY_AT + record_bytes(&layout->directory));
}

static void put_records(RootFile *file, Layout *layout, RootContent content) {
    RootBuffer object = {0}, keys = {0};
    content.put(file, &keys, content.content);
    root_put_schema(&object, content.schema);
    root_put_record(file, &layout->schema, &object, true);
    root_put_record(file, &layout->key_list, &keys, false);

    /* The free space runs from the end of this very record, whose size depends on how large that offset is. */
    layout->free_list.at = file->end;
    const uint64_t range_at = file->end + root_key_bytes(&layout->free_list) + 2;
    layout->end = range_at + 2 * (uint64_t)offset_bytes(range_at + 8);
    put_version(&object, 1, layout->end);
    root_put_integer(&object, offset_bytes(layout->end), layout->end);
    root_put_integer(&object, offset_bytes(layout->end), LAST_SMALL_OFFSET + (is_large(layout->end) ? layout->end : 0));
    root_put_record(file, &layout->free_list, &object, false);
}

bool root_write_file(FILE *file, const char *file_name, RootContent content, TpcError *error) {
    const RootKey own = {.class_name = "TFile", .name = file_name, .title = ""};
    Layout layout = {.directory = own, .key_list = own, .free_list = own};
    layout.schema = (RootKey){.class_name = "TList", .name = "StreamerInfo", .title = "Doubly linked list"};
    layout.directory.at = DIRECTORY_AT;
    layout.directory.stored_bytes = layout.directory.object_bytes = 2 + strlen(file_name) + DIRECTORY_BYTES;

    RootFile written = {.stream = file};
    RootBuffer front = {0};
    const off_t position = ftello(file);
    bool seekable = fseeko(file, 0, SEEK_SET) == 0;
    pad_to(&front, DIRECTORY_AT + record_bytes(&layout.directory));
    root_append(&written, &front);
    if (position > (off_t)written.end) written.end = (uint64_t)position;
    seekable = seekable && fseeko(file, (off_t)written.end, SEEK_SET) == 0;
    put_records(&written, &layout, content);
    layout.identity = written.checksum;
    put_front(&front, &layout);
    seekable = seekable && fseeko(file, 0, SEEK_SET) == 0;
    if (!seekable) fail_on_file(error, "write", file_name);
    root_append(&written, &front);
    return seekable &&
           (!written.failed || tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to write %s", file_name));
}
