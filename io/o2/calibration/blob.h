/* A calibration file in memory, read at offsets that the file itself supplies. A read beyond its end gives 0, and the
 * first fault sticks, so a reader need only look at `ok` before it trusts a count. */
#ifndef IO_O2_CALIBRATION_BLOB_H
#define IO_O2_CALIBRATION_BLOB_H

#include "tpctrack.h"

typedef struct {
    const char *path;
    uint8_t *bytes;
    uint64_t size;
    bool ok;
    TpcError *error;
} Blob;

/* `path` and `error` must outlast the blob. */
bool blob_open(Blob *blob, const char *path, TpcError *error);
/* Returns `ok`. */
bool blob_close(Blob *blob);

/* Records "<file>, offset <offset>: <cause>", unless there was a fault before. Returns false. */
bool blob_fail(Blob *blob, uint64_t offset, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Whether `count` elements from `offset` on lie in the file, and all was well so far. */
bool blob_holds(Blob *blob, uint64_t offset, uint64_t count, uint64_t size, const char *what);
/* Zeroed memory that the caller frees; NULL after any fault. */
void *blob_allocate(Blob *blob, uint64_t count, size_t size, const char *what);

uint8_t blob_u8(Blob *blob, uint64_t offset);
uint64_t blob_u64(Blob *blob, uint64_t offset);
float blob_f32(Blob *blob, uint64_t offset);
/* These fail outside their range, and then give its lower end. An offset is at most the file's size. */
int32_t blob_i16_in(Blob *blob, uint64_t offset, int32_t min, int32_t max, const char *what);
int32_t blob_i32_in(Blob *blob, uint64_t offset, int32_t min, int32_t max, const char *what);
float blob_f32_in(Blob *blob, uint64_t offset, float min, float max, const char *what);
uint64_t blob_offset(Blob *blob, uint64_t offset, const char *what);

/* Every file opens with H, the size of its fixed part, which is the only sign of its layout. */
uint64_t blob_layout(Blob *blob);
/* Checks the file's length against the one that its first words declare. */
bool blob_has_length(Blob *blob, uint64_t length);
/* The flat framing: H, B, a head of H bytes and a buffer of B. Checks the length and gives the buffer's offset. */
enum { FLAT_HEAD = 16, PLAIN_PAYLOAD = 8 };
uint64_t blob_flat_buffer(Blob *blob);

#endif
