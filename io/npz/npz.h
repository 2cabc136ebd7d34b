/* NumPy archives: a zip file of .npy arrays. We write them uncompressed, and also read what NumPy's savez and
 * savez_compressed write. */
#ifndef IO_NPZ_NPZ_H
#define IO_NPZ_NPZ_H

#include "io/npz/zip.h"
#include "io/output.h"

typedef struct {
    char name[64];
    char type[4]; /* NumPy's code without the byte order: "f4", "u1", "i8" */
    uint64_t rows;
    uint32_t width; /* values per row; 1 gives a one-dimensional array */
    const void *data;
} NpzArray;

/* The code of a C type: NPZ_TYPE(float) is "f4". */
#define NPZ_TYPE(type)                                                                                                 \
    { (type)0.5 > 0 ? 'f' : (type)-1 > 0 ? 'u' : 'i', (char)('0' + sizeof(type)) }
#define NPZ_ARRAY(name, type, rows, width, data) ((NpzArray){name, NPZ_TYPE(type), rows, width, data})

size_t npz_row_bytes(const NpzArray *array);

bool npz_write(const char *path, const NpzArray *arrays, int count, TpcError *error);

/* The same in steps, for arrays that are not all there at once. A draft that was begun ends with npz_commit, which
 * also reports any write that failed, or with npz_discard. */
typedef struct {
    Output output;
    ZipMember *members;
    int count;
} NpzDraft;

bool npz_begin(NpzDraft *draft, const char *path, int most_arrays, TpcError *error);
void npz_add(NpzDraft *draft, const NpzArray *arrays, int count);
bool npz_commit(NpzDraft *draft, TpcError *error);
void npz_discard(NpzDraft *draft);

typedef struct {
    NpzArray *arrays; /* in the file's order; their data is aligned and belongs to the archive */
    int count;
} Npz;

bool npz_read(const char *path, Npz *archive, TpcError *error);
/* Only the members whose names, such as "x.npy", are wanted. The others may hold anything. */
bool npz_read_some(const char *path, bool (*is_wanted)(const char *member), Npz *archive, TpcError *error);
bool npz_member_is(const char *member, const char *name); /* "x.npy" is "x" */
void npz_free(Npz *archive);
const NpzArray *npz_find(const Npz *archive, const char *name); /* NULL if there is none */
/* Fails, as a fault of the file at `path`, unless the array has this shape. */
bool npz_check_shape(const char *path, const NpzArray *array, uint64_t rows, uint32_t width, TpcError *error);
/* Value `index` of all rows * width, whatever the type. */
double npz_value(const NpzArray *array, uint64_t index);

#endif
