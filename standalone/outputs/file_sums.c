#include "standalone/outputs/file_sums.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "io/text/record.h"
#include "tpctrack_host.h"

enum { BLOCK = 1 << 20 }; /* bytes; part of the format, since the hash is a sum over blocks */

typedef struct {
    uint64_t bytes, hash;
} FileSum;

/* Each block's hash starts from its offset, so their sum takes them in any order. Returns 0 or an errno. */
static int hash_blocks(int descriptor, FileSum *sum) {
    const uint64_t bytes = sum->bytes;
    uint64_t hash = 0;
    int fault = 0;
#pragma omp parallel reduction(+ : hash) reduction(max : fault) if (bytes > 16 * (uint64_t)BLOCK)
    {
        char *block = malloc(BLOCK);
#pragma omp for schedule(dynamic)
        for (uint64_t at = 0; at < bytes; at += BLOCK) {
            const size_t size = bytes - at < BLOCK ? bytes - at : BLOCK;
            const ssize_t got = block ? pread(descriptor, block, size, (off_t)at) : -1;
            if (got == (ssize_t)size)
                hash += tpc_hash_bytes(at, block, size);
            else
                fault = got < 0 ? errno : EIO;
        }
        free(block);
    }
    sum->hash = hash;
    return fault;
}

static bool sum_file(const char *path, FileSum *sum, TpcError *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return fail_on_file(error, "read", path);
    struct stat status = {0};
    int fault = fstat(descriptor, &status) == 0 ? 0 : errno;
    sum->bytes = (uint64_t)status.st_size;
    if (!fault) fault = hash_blocks(descriptor, sum);
    close(descriptor);
    errno = fault;
    return !fault || fail_on_file(error, "read", path);
}

bool file_sums_record(json_t *record, const json_t *names, const char *folder, TpcError *error) {
    json_t *sums = json_object();
    if (!record_fits(json_object_set_new(record, FILE_SUMS, sums) == 0, error)) return false;
    size_t i;
    const json_t *file;
    json_array_foreach (names, i, file) {
        const char *name = json_string_value(file);
        const String path = path_join(folder, name);
        if (path_has_suffix(name, ".html") || path_is_folder(path.text)) continue;
        FileSum sum = {0};
        if (!sum_file(path.text, &sum, error)) return false;
        json_t *entry = json_pack("{sI so}", "bytes", (json_int_t)sum.bytes, "hash", json_hash(sum.hash));
        if (!record_fits(json_object_set_new(sums, name, entry) == 0, error)) return false;
    }
    return true;
}

bool file_sums_check(const json_t *record, const char *folder, TpcError *error) {
    const char *name;
    const json_t *entry;
    json_object_foreach (json_object_get(record, FILE_SUMS), name, entry) {
        const String path = path_join(folder, name);
        FileSum sum = {0};
        if (!sum_file(path.text, &sum, error)) return false;
        if ((double)sum.bytes != json_number_at(entry, "bytes"))
            return tpc_fail(error, TPC_BAD_INPUT, "%s has changed: it has %.0f bytes, but was written with %.0f",
                            path_brief(path.text).text, (double)sum.bytes, json_number_at(entry, "bytes"));
        if (sum.hash != strtoull(json_text_at(entry, "hash"), NULL, 16))
            return tpc_fail(error, TPC_BAD_INPUT, "%s has changed: its hash is not the one that it was written with",
                            path_brief(path.text).text);
    }
    return true;
}
