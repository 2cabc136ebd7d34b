/* Compiled kernels on disk: a file for each key, which holds the image and then a seal. A file appears whole, by
 * renaming, so any number of processes may share a cache. */
#include "backend/rtc/parts.h"
#include "tpctrack_host.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 28 };

typedef struct {
    char format[16];
    uint64_t key, hash;
} Seal;

static Seal seal_of(uint64_t key, const char *bytes, size_t size) {
    return (Seal){"tpctrack rtc 1", key, tpc_hash_bytes(0, bytes, size)};
}

char *rtc_read_file(const char *path, size_t *size) {
    struct stat status;
    if (stat(path, &status) != 0) return NULL;
    errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
    FILE *file = S_ISREG(status.st_mode) && status.st_size < LARGEST_FILE ? fopen(path, "rb") : NULL;
    if (!file) return NULL;
    *size = (size_t)status.st_size;
    char *bytes = calloc(*size + 1, 1);
    const bool complete = bytes && fread(bytes, 1, *size, file) == *size;
    fclose(file);
    if (complete) return bytes;
    errno = bytes ? EIO : ENOMEM;
    free(bytes);
    return NULL;
}

static bool entry_path(const char *folder, uint64_t key, char path[RTC_PATH_SIZE]) {
    const char *inside = "", *caches = getenv("XDG_CACHE_HOME");
    if (!folder) {
        const bool standard = caches && *caches;
        folder = standard ? caches : getenv("HOME");
        inside = standard ? "/tpctrack" : "/.cache/tpctrack";
    }
    errno = folder && *folder ? ENAMETOOLONG : ENOENT;
    return folder && *folder &&
           snprintf(path, RTC_PATH_SIZE, "%s%s/%016" PRIx64 ".kernels", folder, inside, key) < RTC_PATH_SIZE;
}

bool rtc_cache_load(const char *folder, uint64_t key, RtcImage *image) {
    char path[RTC_PATH_SIZE];
    size_t size = 0;
    char *bytes = entry_path(folder, key, path) ? rtc_read_file(path, &size) : NULL;
    if (bytes && size > sizeof(Seal)) {
        size -= sizeof(Seal);
        const Seal seal = seal_of(key, bytes, size);
        if (memcmp(bytes + size, &seal, sizeof seal) == 0) {
            *image = (RtcImage){bytes, size, true};
            return true;
        }
    }
    free(bytes);
    return false;
}

/* What cannot be made shows when the file is. */
static void make_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static bool write_entry(int descriptor, uint64_t key, const RtcImage *image) {
    FILE *file = fdopen(descriptor, "wb");
    if (!file) {
        close(descriptor);
        return false;
    }
    const Seal seal = seal_of(key, image->bytes, image->size);
    const bool written = fwrite(image->bytes, image->size, 1, file) == 1 && fwrite(&seal, sizeof seal, 1, file) == 1;
    return fclose(file) == 0 && written;
}

bool rtc_cache_store(const char *folder, uint64_t key, const RtcImage *image) {
    char path[RTC_PATH_SIZE], draft[RTC_PATH_SIZE + 8];
    if (!entry_path(folder, key, path)) return false;
    make_parents(path);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const int descriptor = mkstemp(draft);
    if (descriptor < 0) return false;
    if (write_entry(descriptor, key, image) && rename(draft, path) == 0) return true;
    const int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}
