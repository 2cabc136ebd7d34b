/* See rtc.h. */
#include "backend/rtc/parts.h"
#include "tpctrack_host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static uint64_t hash_text(uint64_t hash, const char *text) { return tpc_hash_bytes(hash, text, strlen(text)); }

/* The settings are in the main file, and the device is among the flags. */
static uint64_t key_of(const RtcSource *source, const RtcCompiler *compiler) {
    uint64_t key = hash_text(hash_text(0, compiler->identity), source->main);
    for (int i = 0; i < compiler->flag_count; i++) key = hash_text(key, compiler->flags[i]);
    for (int i = 0; i < source->count; i++) key = hash_text(hash_text(key, source->names[i]), source->texts[i]);
    return key;
}

/* The user's own cache is a convenience that a read-only home may do without; one that was named must work. */
static bool find_or_compile(const RtcSource *source, const RtcCompiler *compiler, const TpcRtcOptions *options,
                            RtcImage *image, TpcError *error) {
    const uint64_t key = key_of(source, compiler);
    if (rtc_cache_load(options->cache, key, image)) return true;
    if (!rtc_compile(compiler, source, options->source ? TPC_BAD_INPUT : TPC_NO_RESOURCE, image, error)) return false;
    return rtc_cache_store(options->cache, key, image) || !options->cache ||
           tpc_fail(error, TPC_NO_RESOURCE, "cannot write to the kernel cache %s: %s", options->cache, strerror(errno));
}

bool rtc_build(const RtcRequest *request, RtcImage *image, TpcError *error) {
    RtcSource source = {0};
    RtcCompiler compiler = {0};
    *image = (RtcImage){0};
    const bool built = rtc_source_collect(&source, request, error) && rtc_compiler_open(&compiler, request, error) &&
                       find_or_compile(&source, &compiler, &request->options, image, error);
    rtc_compiler_close(&compiler);
    rtc_source_free(&source);
    if (built) return true;
    free(image->bytes);
    *image = (RtcImage){0};
    return false;
}
