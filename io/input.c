#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"

enum { CHUNK = 8 << 20, GZIP_BUFFER = 1 << 18, GZIP_MOST_RATIO = 1032, END_OF_FILE = -1 };

/* A huge page costs one page fault in place of 512, and spares scattered reads most TLB misses. */
static void ask_for_huge_pages(char *memory, size_t bytes) {
    const size_t huge_page = 2 << 20, before_first = -(uintptr_t)memory % huge_page;
    if (bytes < before_first + huge_page) return;
    madvise(memory + before_first, (bytes - before_first) / huge_page * huge_page, MADV_HUGEPAGE);
}

void *allocate_array(uint64_t count, size_t element_size, const char *what, TpcError *error) {
    void *memory = count <= PTRDIFF_MAX / (element_size + 1) ? calloc(count * element_size + 1, 1) : NULL;
    if (memory)
        ask_for_huge_pages(memory, count * element_size);
    else
        tpc_fail(error, TPC_NO_RESOURCE, "out of memory: %.1f MB for %s are not available",
                 (double)count * (double)element_size / 1e6, what);
    return memory;
}

bool input_find(const char *folder, const char *name, String *found) {
    *found = path_join(folder, name);
    if (path_exists(found->text)) return true;
    String packed = string_format("%s.gz", found->text);
    if (!path_exists(packed.text)) return false;
    *found = packed;
    return true;
}

bool input_fail(const Input *input, uint64_t offset, TpcError *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return tpc_fail(error, TPC_BAD_INPUT, "%s, offset %" PRIu64 ": %s", path_brief(input->path.text).text, offset,
                    cause);
}

static bool inspect(Input *input, TpcError *error) {
    struct stat status;
    if (fstat(input->descriptor, &status) != 0) return fail_on_file(error, "read", input->path.text);
    if (!S_ISREG(status.st_mode))
        return tpc_fail(error, TPC_BAD_INPUT, "cannot read %s: it is not a plain file", input->path.text);
    input->limit = (uint64_t)status.st_size;
    char magic[3];
    if (pread(input->descriptor, magic, 3, 0) != 3 || memcmp(magic, "\x1f\x8b\x08", 3) != 0) return true;
    input->limit *= GZIP_MOST_RATIO;
    input->packed = gzdopen(input->descriptor, "rb");
    if (!input->packed) return tpc_fail(error, TPC_NO_RESOURCE, "out of memory to unpack %s", input->path.text);
    gzbuffer(input->packed, GZIP_BUFFER);
    return true;
}

bool input_open(Input *input, const char *path, TpcError *error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    *input = (Input){.path = string_format("%s", path), .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (input->descriptor < 0) return fail_on_file(error, "read", path);
    if (inspect(input, error)) return true;
    input_close(input);
    return false;
}

void input_close(Input *input) {
    if (input->packed)
        gzclose(input->packed);
    else if (input->descriptor >= 0)
        close(input->descriptor);
    input->packed = NULL;
    input->descriptor = -1;
}

bool input_expect(const Input *input, uint64_t count, size_t element_size, const char *what, TpcError *error) {
    const uint64_t left = input->limit > input->offset ? input->limit - input->offset : 0;
    if (element_size == 0 || count <= left / element_size) return true;
    return input_fail(input, input->offset, error,
                      "the file is cut off or corrupt: %s would take %.0f bytes, but %s %" PRIu64 " are left", what,
                      (double)count * (double)element_size, input->packed ? "at most" : "only", left);
}

/* Returns 0, an errno or END_OF_FILE. */
static int read_chunk(int descriptor, char *bytes, uint64_t size, uint64_t offset) {
    for (uint64_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (got == 0) return END_OF_FILE;
        if (got < 0 && errno != EINTR) return errno;
        if (got > 0) done += (uint64_t)got;
    }
    return 0;
}

/* One thread copies from the page cache at a fraction of the memory's speed, so large reads use them all. */
static bool read_plain(Input *input, char *bytes, uint64_t size, const char *what, TpcError *error) {
    int fault = 0;
#pragma omp parallel for if (size > 4 * (uint64_t)CHUNK) schedule(dynamic)
    for (uint64_t at = 0; at < size; at += CHUNK) {
        const int cause =
            read_chunk(input->descriptor, bytes + at, size - at < CHUNK ? size - at : CHUNK, input->offset + at);
        if (!cause) continue;
#pragma omp atomic write
        fault = cause;
    }
    if (fault == END_OF_FILE) return input_fail(input, input->offset, error, "the file shrank while %s was read", what);
    errno = fault;
    if (fault) return fail_on_file(error, "read", input->path.text);
    input->offset += size;
    return true;
}

static bool read_packed(Input *input, char *bytes, uint64_t size, const char *what, TpcError *error) {
    for (uint64_t done = 0; done < size;) {
        const int got = gzread(input->packed, bytes + done, size - done < CHUNK ? (unsigned)(size - done) : CHUNK);
        if (got <= 0) {
            int code;
            gzerror(input->packed, &code);
            if (code == Z_ERRNO) return fail_on_file(error, "read", input->path.text);
            if (code == Z_MEM_ERROR) return tpc_fail(error, TPC_NO_RESOURCE, "out of memory to unpack %s", what);
            return input_fail(input, input->offset, error, "%s in %s",
                              code == Z_DATA_ERROR ? "the gzip stream is damaged" : "the file is cut off", what);
        }
        done += (uint64_t)got;
        input->offset += (uint64_t)got;
    }
    return true;
}

bool input_read(Input *input, void *bytes, uint64_t size, const char *what, TpcError *error) {
    if (input->packed) return read_packed(input, bytes, size, what, error);
    return input_expect(input, size, 1, what, error) && read_plain(input, bytes, size, what, error);
}

bool input_skip(Input *input, uint64_t size, const char *what, TpcError *error) {
    if (!input_expect(input, size, 1, what, error)) return false;
    const uint64_t end = input->offset + size;
    char unused[1 << 16];
    while (input->packed && input->offset < end) {
        const uint64_t left = end - input->offset;
        if (!read_packed(input, unused, left < sizeof unused ? left : sizeof unused, what, error)) return false;
    }
    input->offset = end;
    return true;
}

void *input_array(Input *input, uint64_t count, size_t element_size, const char *what, TpcError *error) {
    if (!input_expect(input, count, element_size, what, error)) return NULL;
    void *array = allocate_array(count, element_size, what, error);
    if (!array || input_read(input, array, count * element_size, what, error)) return array;
    free(array);
    return NULL;
}

bool input_at_end(Input *input) {
    if (!input->packed) return input->offset == input->limit;
    int next = gzgetc(input->packed), code;
    if (next >= 0) {
        gzungetc(next, input->packed);
        return false;
    }
    gzerror(input->packed, &code);
    return code == Z_OK;
}

/* The length of a gzipped file or a pipe is not known beforehand, so the buffer grows. */
static char *read_stream(gzFile stream, const char *path, size_t *size, TpcError *error) {
    char *bytes = NULL;
    size_t capacity = 0;
    *size = 0;
    for (int got = 1; got > 0; *size += got > 0 ? (size_t)got : 0) {
        if (*size == capacity) {
            capacity = 2 * capacity + GZIP_BUFFER;
            char *grown = realloc(bytes, capacity + 1);
            if (!grown) {
                free(bytes);
                tpc_fail(error, TPC_NO_RESOURCE, "out of memory to read %s", path);
                return NULL;
            }
            bytes = grown;
        }
        got = gzread(stream, bytes + *size, capacity - *size < CHUNK ? (unsigned)(capacity - *size) : CHUNK);
    }
    bytes[*size] = '\0';
    int code;
    gzerror(stream, &code);
    if (code == Z_OK) return bytes;
    if (code == Z_ERRNO)
        fail_on_file(error, "read", path);
    else
        tpc_fail(error, TPC_BAD_INPUT, "%s, offset %zu: the gzip stream is damaged or cut off", path, *size);
    free(bytes);
    return NULL;
}

static void *stream_whole(const char *path, size_t *size, TpcError *error) {
    gzFile stream = gzopen(path, "rbe");
    if (!stream) {
        fail_on_file(error, "read", path);
        return NULL;
    }
    char *bytes = read_stream(stream, path, size, error);
    gzclose(stream);
    return bytes;
}

void *input_whole(const char *path, size_t *size, TpcError *error) {
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size < CHUNK) return stream_whole(path, size, error);
    Input input;
    if (!input_open(&input, path, error)) return NULL;
    *size = input.limit;
    void *bytes = input.packed ? stream_whole(path, size, error) : input_array(&input, *size, 1, "the file", error);
    input_close(&input);
    return bytes;
}
