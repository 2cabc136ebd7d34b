/* An .npy member is a magic, a version, a Python dictionary with the type and shape, and the values. */
#include "io/npz/npz.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_SIZE = 6, PREAMBLE_SIZE = 10, HEAD_SIZE = 128, LONGEST_DICTIONARY = 1024, MOST_ARRAYS = 4096 };

size_t npz_row_bytes(const NpzArray *array) { return (size_t)(array->type[1] - '0') * array->width; }

static ZipMember describe(const NpzArray *array) {
    ZipMember member = {.head_size = HEAD_SIZE, .body = array->data, .body_size = array->rows * npz_row_bytes(array)};
    snprintf(member.name, sizeof member.name, "%s.npy", array->name);
    char width[16] = "", dictionary[HEAD_SIZE];
    if (array->width != 1) snprintf(width, sizeof width, " %" PRIu32, array->width);
    snprintf(dictionary, sizeof dictionary, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%" PRIu64 ",%s), }",
             array->type[1] == '1' ? '|' : '<', array->type, array->rows, width);
    const int length = HEAD_SIZE - PREAMBLE_SIZE;
    snprintf((char *)member.head, sizeof member.head, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, length, 0, length - 1,
             dictionary);
    return member;
}

bool npz_begin(NpzDraft *draft, const char *path, int most_arrays, TpcError *error) {
    draft->count = 0;
    draft->members = allocate_array((uint64_t)most_arrays, sizeof *draft->members, "an archive", error);
    if (draft->members && output_open(&draft->output, path, error)) return true;
    free(draft->members);
    return false;
}

void npz_add(NpzDraft *draft, const NpzArray *arrays, int count) {
    ZipMember *members = draft->members + draft->count;
    for (int i = 0; i < count; i++) members[i] = describe(&arrays[i]);
    zip_write_members(draft->output.file, members, count);
    draft->count += count;
}

bool npz_commit(NpzDraft *draft, TpcError *error) {
    zip_write_directory(draft->output.file, draft->members, draft->count);
    free(draft->members);
    return output_commit(&draft->output, error);
}

void npz_discard(NpzDraft *draft) {
    free(draft->members);
    output_discard(&draft->output);
}

bool npz_write(const char *path, const NpzArray *arrays, int count, TpcError *error) {
    NpzDraft draft;
    if (!npz_begin(&draft, path, count, error)) return false;
    npz_add(&draft, arrays, count);
    return npz_commit(&draft, error);
}

/* The text after 'key': in the dictionary; empty if there is none. */
static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " :") : "";
}

static bool parse_type(const char *text, NpzArray *array) {
    if (strlen(text) < 5 || !strchr("<|=", text[1]) || !strchr("fiub", text[2]) || !strchr("1248", text[3]) ||
        text[4] != text[0] || (text[2] == 'f' && text[3] < '4'))
        return false;
    array->type[0] = (char)(text[2] == 'b' ? 'u' : text[2]);
    array->type[1] = text[3];
    return true;
}

/* A scalar is one row of one value. */
static bool parse_shape(const char *text, NpzArray *array) {
    uint64_t extent[2] = {1, 1};
    if (*text++ != '(') return false;
    for (int i = 0; i < 2 && *text >= '0' && *text <= '9'; i++) {
        char *end;
        extent[i] = strtoull(text, &end, 10);
        text = end + strspn(end, ", ");
    }
    array->rows = extent[0];
    array->width = (uint32_t)extent[1];
    return *text == ')' && extent[1] >= 1 && extent[1] <= UINT32_MAX;
}

/* Moves the values to the start of `bytes`. Returns what is wrong, or NULL. */
static const char *parse_member(uint8_t *bytes, uint64_t size, NpzArray *array) {
    if (size < PREAMBLE_SIZE + 2 || memcmp(bytes, MAGIC, MAGIC_SIZE) != 0) return "is not a NumPy array";
    const uint64_t start = bytes[MAGIC_SIZE] == 1 ? PREAMBLE_SIZE : PREAMBLE_SIZE + 2;
    uint64_t length = 0;
    memcpy(&length, bytes + MAGIC_SIZE + 2, start - MAGIC_SIZE - 2);
    if (length >= LONGEST_DICTIONARY || start + length > size) return "has a damaged head";
    char dictionary[LONGEST_DICTIONARY] = "";
    memcpy(dictionary, bytes + start, length);
    if (!parse_type(value_of(dictionary, "'descr'"), array)) return "is not of little-endian integers or floats";
    if (!parse_shape(value_of(dictionary, "'shape'"), array)) return "has an unsupported shape";
    if (array->width > 1 && array->rows > 1 && *value_of(dictionary, "'fortran_order'") != 'F')
        return "is in Fortran order; save numpy.ascontiguousarray of it";
    const uint64_t data_size = size - start - length, row_bytes = npz_row_bytes(array);
    if (data_size % row_bytes || data_size / row_bytes != array->rows)
        return "has not as many values as its shape says";
    memmove(bytes, bytes + start + length, data_size);
    return NULL;
}

static bool read_arrays(ZipReader *zip, bool (*is_wanted)(const char *), Npz *archive, TpcError *error) {
    if (zip->count > MOST_ARRAYS)
        return tpc_fail(error, TPC_BAD_INPUT, "%s has more than %d arrays", zip->path, MOST_ARRAYS);
    archive->arrays = allocate_array(zip->count, sizeof *archive->arrays, "an archive", error);
    if (!archive->arrays) return false;
    for (uint64_t member = 0; member < zip->count; member++) {
        if (is_wanted && zip_skip(zip, is_wanted)) continue;
        char name[ZIP_NAME_SIZE];
        uint64_t size = 0;
        uint8_t *bytes = zip_next(zip, name, &size, error);
        if (!bytes) return false;
        NpzArray *array = &archive->arrays[archive->count++];
        array->data = bytes;
        snprintf(array->name, sizeof array->name, "%.*s", (int)strlen(name) - 4 * path_has_suffix(name, ".npy"), name);
        const char *fault = parse_member(bytes, size, array);
        if (fault) return tpc_fail(error, TPC_BAD_INPUT, "%s: '%s' %s", zip->path, array->name, fault);
    }
    return true;
}

bool npz_read(const char *path, Npz *archive, TpcError *error) { return npz_read_some(path, NULL, archive, error); }

bool npz_read_some(const char *path, bool (*is_wanted)(const char *member), Npz *archive, TpcError *error) {
    *archive = (Npz){0};
    size_t size;
    void *bytes = input_whole(path, &size, error);
    ZipReader zip;
    const bool ok = bytes && zip_open(&zip, path, bytes, size, error) && read_arrays(&zip, is_wanted, archive, error);
    free(bytes);
    if (!ok) npz_free(archive);
    return ok;
}

bool npz_member_is(const char *member, const char *name) {
    const size_t length = strlen(name);
    return strncmp(member, name, length) == 0 && (!member[length] || strcmp(member + length, ".npy") == 0);
}

void npz_free(Npz *archive) {
    for (int i = 0; i < archive->count; i++) free((void *)archive->arrays[i].data);
    free(archive->arrays);
    *archive = (Npz){0};
}

const NpzArray *npz_find(const Npz *archive, const char *name) {
    for (int i = 0; i < archive->count; i++)
        if (strcmp(archive->arrays[i].name, name) == 0) return &archive->arrays[i];
    return NULL;
}

bool npz_check_shape(const char *path, const NpzArray *array, uint64_t rows, uint32_t width, TpcError *error) {
    return (array->rows == rows && array->width == width) ||
           tpc_fail(error, TPC_BAD_INPUT, "%s: '%s' has %" PRIu64 " rows of %" PRIu32 ", not %" PRIu64 " of %" PRIu32,
                    path, array->name, array->rows, array->width, rows, width);
}

double npz_value(const NpzArray *array, uint64_t index) {
    const void *values = array->data;
    const char kind = array->type[0];
    switch (array->type[1]) {
    case '1': return kind == 'u' ? ((const uint8_t *)values)[index] : ((const int8_t *)values)[index];
    case '2': return kind == 'u' ? ((const uint16_t *)values)[index] : ((const int16_t *)values)[index];
    case '4':
        if (kind == 'f') return ((const float *)values)[index];
        return kind == 'u' ? (double)((const uint32_t *)values)[index] : (double)((const int32_t *)values)[index];
    default:
        if (kind == 'f') return ((const double *)values)[index];
        return kind == 'u' ? (double)((const uint64_t *)values)[index] : (double)((const int64_t *)values)[index];
    }
}
