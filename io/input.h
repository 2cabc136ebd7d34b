/* Reads a binary file, plain or gzipped, front to back. Every failure names the file, the offset and the cause.
 * Offsets in a gzipped file count unpacked bytes. */
#ifndef IO_INPUT_H
#define IO_INPUT_H

#include <zlib.h>

#include "io/path.h"
#include "tpctrack.h"

/* A loop over so many clusters, hits or labels gains from threads. */
enum { WORTH_THREADS = 1 << 16 };

typedef struct {
    String path;
    int descriptor;
    gzFile packed;   /* NULL for a plain file */
    uint64_t offset; /* of the next byte */
    uint64_t limit;  /* the length of a plain file; the most that a gzipped one can unpack to */
} Input;

/* Looks for folder/name, then for folder/name.gz. */
bool input_find(const char *folder, const char *name, String *found);

bool input_open(Input *input, const char *path, TpcError *error);
void input_close(Input *input);

/* `what` names the data in messages: "the cluster count". */
bool input_read(Input *input, void *bytes, uint64_t size, const char *what, TpcError *error);
bool input_skip(Input *input, uint64_t size, const char *what, TpcError *error);
/* Fails unless `count` elements can still be in the file. Call it before trusting a count. */
bool input_expect(const Input *input, uint64_t count, size_t element_size, const char *what, TpcError *error);
/* Reads `count` elements into memory that the caller frees. NULL on failure. */
void *input_array(Input *input, uint64_t count, size_t element_size, const char *what, TpcError *error);
/* False on a damaged gzip stream too, so that the next read reports it. */
bool input_at_end(Input *input);
/* Fails as bad input with "<file>, offset <offset>: <cause>". */
bool input_fail(const Input *input, uint64_t offset, TpcError *error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* A whole file, unpacked and followed by a NUL, in memory that the caller frees. NULL on failure. */
void *input_whole(const char *path, size_t *size, TpcError *error);

/* Zeroed memory with one byte to spare, so never NULL for a count of 0; fails with a message that names `what`. */
void *allocate_array(uint64_t count, size_t element_size, const char *what, TpcError *error);

#endif
