/* The three parts of run-time compilation: source, compiler and cache. */
#ifndef TPC_RTC_PARTS_H
#define TPC_RTC_PARTS_H

#include "backend/rtc/rtc.h"

enum { RTC_PATH_SIZE = 4096 };

/* The whole of a regular file and a NUL, which the caller frees; NULL with errno set on failure. */
char *rtc_read_file(const char *path, size_t *size);

/* ---- source ---- */

/* The files under kernels/ as they were built in, ending with a NULL name. */
typedef struct {
    const char *name, *text;
} RtcFile;
extern const RtcFile tpc_embedded_files[];

/* The main file and every header that it reaches, under the names by which they are included. */
enum { RTC_MOST_FILES = 256 };
typedef struct {
    char *main;
    char *names[RTC_MOST_FILES], *texts[RTC_MOST_FILES];
    int count;
} RtcSource;

/* Fills a zeroed `source`, which must be freed after a failure too. */
bool rtc_source_collect(RtcSource *source, const RtcRequest *request, TpcError *error);
void rtc_source_free(RtcSource *source);

/* ---- compiler ---- */

/* NVRTC and hipRTC have the same calls under different names. They return 0 on success. */
enum { RTC_MOST_FLAGS = 12 };
typedef struct {
    void *library;
    int (*version)(int *major, int *minor);
    int (*create)(void **program, const char *text, const char *name, int headers, char *const *texts,
                  char *const *names);
    int (*compile)(void *program, int flag_count, const char *const *flags);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *text);
    int (*image_size)(void *program, size_t *size);
    int (*image)(void *program, char *bytes);
    int (*destroy)(void **program);

    char identity[128], target[128];
    const char *flags[RTC_MOST_FLAGS];
    int flag_count;
} RtcCompiler;

/* Fills a zeroed `compiler`, which must be closed after a failure too. */
bool rtc_compiler_open(RtcCompiler *compiler, const RtcRequest *request, TpcError *error);
void rtc_compiler_close(RtcCompiler *compiler);
/* A source that does not compile fails with the status `blame`. */
bool rtc_compile(const RtcCompiler *compiler, const RtcSource *source, TpcStatus blame, RtcImage *image,
                 TpcError *error);

/* ---- cache, in `folder` or with NULL in the user's own ---- */

/* False if the entry is missing or damaged. */
bool rtc_cache_load(const char *folder, uint64_t key, RtcImage *image);
/* False with errno set on failure. */
bool rtc_cache_store(const char *folder, uint64_t key, const RtcImage *image);

#endif
