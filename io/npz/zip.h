/* The zip container, as far as NumPy archives need it: stored or deflated members, with 64-bit sizes. */
#ifndef IO_NPZ_ZIP_H
#define IO_NPZ_ZIP_H

#include <stdio.h>

#include "tpctrack.h"

enum { ZIP_NAME_SIZE = 72 };

/* Its content is `head` followed by `body`. */
typedef struct {
    char name[ZIP_NAME_SIZE];
    uint8_t head[256];
    uint64_t head_size, body_size;
    const void *body;
    uint32_t crc;    /* set when it is written */
    uint64_t offset; /* likewise */
} ZipMember;

/* Stores the members uncompressed and without dates, so that the same content gives the same bytes. */
void zip_write(FILE *file, ZipMember *members, int count);
/* The same in steps: members any number of times, and then the directory of them all. */
void zip_write_members(FILE *file, ZipMember *members, int count);
void zip_write_directory(FILE *file, const ZipMember *members, int count);

typedef struct {
    const char *path; /* for messages */
    const uint8_t *bytes;
    uint64_t size, count, next; /* count: the members; next: the offset of the next one's directory entry */
} ZipReader;

bool zip_open(ZipReader *zip, const char *path, const void *bytes, uint64_t size, TpcError *error);
/* Passes over the next member, whatever it holds, unless its name is wanted. False if it stays the next. */
bool zip_skip(ZipReader *zip, bool (*is_wanted)(const char *name));
/* The next member, unpacked and checked, in memory that the caller frees. NULL on failure. */
uint8_t *zip_next(ZipReader *zip, char name[ZIP_NAME_SIZE], uint64_t *size, TpcError *error);

#endif
