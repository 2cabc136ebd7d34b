/* Our own, since minizip takes twice as long to write an archive, even when it is given the checksums. */
#include "io/npz/zip.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "io/input.h"

enum { LOCAL = 0x04034b50, ENTRY = 0x02014b50, END = 0x06054b50, END64 = 0x06064b50, LOCATOR = 0x07064b50 };
enum { LOCAL_SIZE = 30, ENTRY_SIZE = 46, END_SIZE = 22, END64_SIZE = 56, LOCATOR_SIZE = 20 };
enum { STORED = 0, DEFLATED = 8, VERSION = 45, FIRST_DAY = 0x21, WIDE_FIELDS = 1, MOST_RATIO = 1032 };

enum { BYTES_WORTH_THREADS = 1 << 24 };

static uint32_t checksum(uint32_t crc, const uint8_t *bytes, uint64_t size) {
    enum { PIECES = 64 };
    if (size < BYTES_WORTH_THREADS) return size ? (uint32_t)crc32_z(crc, bytes, size) : crc;
    const uint64_t step = size / PIECES;
    uLong pieces[PIECES];
#pragma omp parallel for
    for (int i = 0; i < PIECES; i++) pieces[i] = crc32_z(0, bytes + i * step, step);
    for (int i = 0; i < PIECES; i++) crc = (uint32_t)crc32_combine(crc, pieces[i], (z_off_t)step);
    return (uint32_t)crc32_z(crc, bytes + PIECES * step, size % PIECES);
}

/* ---- writing ---- */

/* Little-endian, like the host. */
static void put(FILE *file, uint64_t value, size_t bytes) { fwrite(&value, 1, bytes, file); }

/* The local header and the directory entry differ only in a few fields. Sizes always go into the 64-bit ones. */
static void write_header(FILE *file, const ZipMember *member, bool entry) {
    const uint64_t size = member->head_size + member->body_size, wide_bytes = entry ? 24 : 16;
    put(file, entry ? ENTRY : LOCAL, 4);
    if (entry) put(file, VERSION, 2);
    put(file, VERSION, 2);
    put(file, 0, 6); /* flags, method, time of day */
    put(file, FIRST_DAY, 2);
    put(file, member->crc, 4);
    put(file, UINT64_MAX, 8);
    put(file, strlen(member->name), 2);
    put(file, 4 + wide_bytes, 2);
    if (entry) {
        put(file, 0, 6); /* comment, disk, attributes */
        put(file, 0, 4);
        put(file, UINT32_MAX, 4);
    }
    fputs(member->name, file);
    put(file, WIDE_FIELDS, 2);
    put(file, wide_bytes, 2);
    put(file, size, 8);
    put(file, size, 8);
    if (entry) put(file, member->offset, 8);
}

static void write_end(FILE *file, uint64_t count, uint64_t directory) {
    const uint64_t end = (uint64_t)ftello(file);
    const uint64_t fields[][2] = {{END64, 4},
                                  {END64_SIZE - 12, 8},
                                  {VERSION, 2},
                                  {VERSION, 2},
                                  {0, 8},
                                  {count, 8},
                                  {count, 8},
                                  {end - directory, 8},
                                  {directory, 8},
                                  {LOCATOR, 4},
                                  {0, 4},
                                  {end, 8},
                                  {1, 4},
                                  {END, 4},
                                  {0, 4},
                                  {count, 2},
                                  {count, 2},
                                  {end - directory, 4},
                                  {directory < UINT32_MAX ? directory : UINT32_MAX, 4},
                                  {0, 2}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) put(file, fields[i][0], fields[i][1]);
}

static void sum_member(ZipMember *member) {
    member->crc = checksum(checksum(0, member->head, member->head_size), member->body, member->body_size);
}

/* Threads share a large member, and take small ones side by side. */
static void sum_members(ZipMember *members, int count) {
    uint64_t small_bytes = 0;
    for (int i = 0; i < count; i++) {
        if (members[i].body_size < BYTES_WORTH_THREADS)
            small_bytes += members[i].body_size;
        else
            sum_member(&members[i]);
    }
#pragma omp parallel for schedule(dynamic) if (small_bytes >= BYTES_WORTH_THREADS)
    for (int i = 0; i < count; i++)
        if (members[i].body_size < BYTES_WORTH_THREADS) sum_member(&members[i]);
}

void zip_write_members(FILE *file, ZipMember *members, int count) {
    sum_members(members, count);
    for (ZipMember *member = members; member < members + count && !ferror(file); member++) {
        member->offset = (uint64_t)ftello(file);
        write_header(file, member, false);
        fwrite(member->head, 1, member->head_size, file);
        if (member->body_size) fwrite(member->body, 1, member->body_size, file);
    }
}

void zip_write_directory(FILE *file, const ZipMember *members, int count) {
    const uint64_t directory = (uint64_t)ftello(file);
    for (int i = 0; i < count; i++) write_header(file, &members[i], true);
    write_end(file, (uint64_t)count, directory);
}

void zip_write(FILE *file, ZipMember *members, int count) {
    zip_write_members(file, members, count);
    zip_write_directory(file, members, count);
}

/* ---- reading ---- */

typedef struct {
    uint64_t size, packed_size, offset, method, crc;
} Entry;

static bool holds(const ZipReader *zip, uint64_t offset, uint64_t size) {
    return offset <= zip->size && size <= zip->size - offset;
}

/* 0 beyond the end. */
static uint64_t get(const ZipReader *zip, uint64_t offset, size_t bytes) {
    uint64_t value = 0;
    if (holds(zip, offset, bytes)) memcpy(&value, zip->bytes + offset, bytes);
    return value;
}

static bool damaged(const ZipReader *zip, uint64_t offset, const char *cause, TpcError *error) {
    return tpc_fail(error, TPC_BAD_INPUT, "%s, offset %" PRIu64 ": %s", path_brief(zip->path).text, offset, cause);
}

bool zip_open(ZipReader *zip, const char *path, const void *bytes, uint64_t size, TpcError *error) {
    *zip = (ZipReader){.path = path, .bytes = bytes, .size = size};
    uint64_t end = size < END_SIZE ? 0 : size - END_SIZE;
    while (end > 0 && size - end < END_SIZE + UINT16_MAX && get(zip, end, 4) != END) end--;
    if (get(zip, end, 4) != END) return damaged(zip, size, "not a NumPy archive, or one that is cut off", error);
    zip->count = get(zip, end + 10, 2);
    zip->next = get(zip, end + 16, 4);
    if (end >= LOCATOR_SIZE && get(zip, end - LOCATOR_SIZE, 4) == LOCATOR) {
        const uint64_t end64 = get(zip, end - LOCATOR_SIZE + 8, 8);
        if (get(zip, end64, 4) != END64) return damaged(zip, end, "the end of the archive is damaged", error);
        zip->count = get(zip, end64 + 32, 8);
        zip->next = get(zip, end64 + 48, 8);
    }
    return zip->count <= size / ENTRY_SIZE || damaged(zip, end, "more members than the archive has room for", error);
}

/* Each of the three that does not fit 32 bits stands in an extra field. */
static void read_wide_fields(const ZipReader *zip, uint64_t at, uint64_t end, Entry *entry) {
    while (at + 4 <= end && get(zip, at, 2) != WIDE_FIELDS) at += 4 + get(zip, at + 2, 2);
    uint64_t *fields[] = {&entry->size, &entry->packed_size, &entry->offset};
    at += 4;
    for (int i = 0; i < 3 && at + 8 <= end; i++) {
        if (*fields[i] != UINT32_MAX) continue;
        *fields[i] = get(zip, at, 8);
        at += 8;
    }
}

/* Leaves the offset of the member's data in `entry`. */
static bool read_entry(ZipReader *zip, char name[ZIP_NAME_SIZE], Entry *entry, TpcError *error) {
    const uint64_t at = zip->next, name_size = get(zip, at + 28, 2), extra_size = get(zip, at + 30, 2);
    if (get(zip, at, 4) != ENTRY || !holds(zip, at, ENTRY_SIZE + name_size + extra_size))
        return damaged(zip, at, "the directory of the archive is damaged", error);
    if (name_size >= ZIP_NAME_SIZE) return damaged(zip, at, "the name of a member is too long", error);
    memcpy(name, zip->bytes + at + ENTRY_SIZE, name_size);
    name[name_size] = '\0';
    *entry = (Entry){get(zip, at + 24, 4), get(zip, at + 20, 4), get(zip, at + 42, 4), get(zip, at + 10, 2),
                     get(zip, at + 16, 4)};
    const uint64_t extra = at + ENTRY_SIZE + name_size;
    read_wide_fields(zip, extra, extra + extra_size, entry);
    zip->next = extra + extra_size + get(zip, at + 32, 2);
    if (entry->method != STORED && entry->method != DEFLATED)
        return damaged(zip, at, "a member is compressed by a method other than deflate", error);
    const uint64_t local = entry->offset;
    entry->offset += LOCAL_SIZE + get(zip, local + 26, 2) + get(zip, local + 28, 2);
    const bool plausible =
        entry->method == STORED ? entry->size == entry->packed_size : entry->size / MOST_RATIO <= entry->packed_size;
    return (get(zip, local, 4) == LOCAL && holds(zip, entry->offset, entry->packed_size) && plausible) ||
           damaged(zip, at, "a member does not fit the archive", error);
}

bool zip_skip(ZipReader *zip, bool (*is_wanted)(const char *name)) {
    const uint64_t at = zip->next, name_size = get(zip, at + 28, 2);
    if (get(zip, at, 4) != ENTRY || !holds(zip, at, ENTRY_SIZE + name_size)) return false;
    char name[ZIP_NAME_SIZE] = "";
    if (name_size < ZIP_NAME_SIZE) memcpy(name, zip->bytes + at + ENTRY_SIZE, name_size);
    if (is_wanted(name)) return false;
    zip->next = at + ENTRY_SIZE + name_size + get(zip, at + 30, 2) + get(zip, at + 32, 2);
    return true;
}

static uInt take_step(uint64_t *left) {
    const uInt step = *left < UINT32_MAX ? (uInt)*left : UINT32_MAX;
    *left -= step;
    return step;
}

static bool unpack(const uint8_t *packed, uint64_t packed_size, uint8_t *bytes, uint64_t size) {
    z_stream stream = {.next_in = (Bytef *)packed};
    stream.next_out = bytes;
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return false;
    int status = Z_OK;
    while (status == Z_OK) {
        if (!stream.avail_in) stream.avail_in = take_step(&packed_size);
        if (!stream.avail_out) stream.avail_out = take_step(&size);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && !stream.avail_out && !size;
}

static void copy(uint8_t *to, const uint8_t *from, uint64_t size) {
    enum { PIECE = 1 << 22 };
#pragma omp parallel for if (size >= BYTES_WORTH_THREADS)
    for (uint64_t at = 0; at < size; at += PIECE) memcpy(to + at, from + at, size - at < PIECE ? size - at : PIECE);
}

uint8_t *zip_next(ZipReader *zip, char name[ZIP_NAME_SIZE], uint64_t *size, TpcError *error) {
    Entry entry = {0};
    if (!read_entry(zip, name, &entry, error)) return NULL;
    uint8_t *bytes = allocate_array(entry.size, 1, name, error);
    if (!bytes) return NULL;
    const uint8_t *packed = zip->bytes + entry.offset;
    if (entry.method == STORED) copy(bytes, packed, entry.size);
    *size = entry.size;
    if ((entry.method == STORED || unpack(packed, entry.packed_size, bytes, entry.size)) &&
        checksum(0, bytes, entry.size) == entry.crc)
        return bytes;
    free(bytes);
    damaged(zip, entry.offset, "a member is damaged: its checksum is wrong", error);
    return NULL;
}
