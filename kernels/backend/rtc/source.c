/* Collects the text to compile, from the executable or from a working tree, by following the includes. */
#include "backend/rtc/parts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char ENTRIES[] = "backend/gpu/entries.cu";

/* The executable's host code depends on this and on all that it includes, so a working tree cannot change those. */
static const char SHARED_WITH_HOST[] = "#include \"backend/kernel_list.h\"";
/* Files that the build writes, and that no working tree has. */
static const char GENERATED[] = "generated/";
/* These are empty: freestanding.h has what kernels need of them. */
static const char *const SYSTEM_HEADERS[] = {"float.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "string.h"};

static bool out_of_memory(TpcError *error) {
    return tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the kernels' source");
}

/* Hexadecimal floats are exact, so the compiler sees the very values that precompiled kernels read. */
static char *write_main(const TpcSettings *settings) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file) return NULL;
    fputs("#define TPC_RTC\n#define SETTING(ctx, name) TPC_CONSTANT_##name\n", file);
    for (int i = 0; i < tpc_setting_count(); i++) {
        const TpcSettingInfo *info = tpc_setting_info(i);
        if (info->type == TPC_SETTING_REAL)
            fprintf(file, "#define TPC_CONSTANT_%s (%af)\n", info->name, tpc_settings_get(settings, i));
        else
            fprintf(file, "#define TPC_CONSTANT_%s (%d)\n", info->name, (int)tpc_settings_get(settings, i));
    }
    fprintf(file, "#include \"backend/rtc/freestanding.h\"\n#include \"%s\"\n", ENTRIES);
    if (fclose(file) == 0) return text;
    free(text);
    return NULL;
}

static const char *embedded_text(const char *name) {
    for (const RtcFile *file = tpc_embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0) return file->text;
    return NULL;
}

/* NULL with errno set on failure. */
static char *read_text(const char *folder, const char *name) {
    if (folder && strncmp(name, GENERATED, strlen(GENERATED)) != 0) {
        char path[2 * RTC_PATH_SIZE];
        size_t size;
        snprintf(path, sizeof path, "%s/%s", folder, name);
        return rtc_read_file(path, &size);
    }
    const char *text = embedded_text(name);
    errno = ENOENT;
    return text ? strdup(text) : NULL;
}

static const char *collected_text(const RtcSource *source, const char *name) {
    for (int i = 0; i < source->count; i++)
        if (strcmp(source->names[i], name) == 0) return source->texts[i];
    return NULL;
}

/* Takes over `text`. */
static bool add_file(RtcSource *source, const char *name, char *text, TpcError *error) {
    if (source->count == RTC_MOST_FILES) {
        free(text);
        return tpc_fail(error, TPC_BAD_INPUT, "the kernels' source has more than %d files", RTC_MOST_FILES);
    }
    source->texts[source->count] = text;
    source->names[source->count] = strdup(name);
    return (source->names[source->count++] && text) || out_of_memory(error);
}

/* A file that does not exist is left to the compiler, which knows whether it is needed and names the line. */
static bool add_includes(RtcSource *source, const char *folder, const char *text, TpcError *error) {
    static const char directive[] = "#include \"";
    for (const char *at = strstr(text, directive); at; at = strstr(at + 1, directive)) {
        char name[256];
        if (sscanf(at + strlen(directive), "%255[^\"\n]", name) != 1 || collected_text(source, name)) continue;
        char *included = read_text(folder, name);
        if (!included && errno == ENOENT) continue;
        if (!included) return tpc_fail(error, TPC_BAD_INPUT, "cannot read the source %s: %s", name, strerror(errno));
        if (!add_file(source, name, included, error)) return false;
    }
    return true;
}

/* A working tree may be named by its top or by its kernels/. */
static bool find_kernels(const char *tree, char folder[RTC_PATH_SIZE], TpcError *error) {
    for (int inside = 0; inside < 2; inside++) {
        char path[2 * RTC_PATH_SIZE];
        snprintf(folder, RTC_PATH_SIZE, "%s%s", tree, inside ? "/kernels" : "");
        snprintf(path, sizeof path, "%s/%s", folder, ENTRIES);
        if (access(path, R_OK) == 0) return true;
    }
    return tpc_fail(error, TPC_BAD_INPUT, "%s is no working tree of tpctrack: it has no kernels/%s", tree, ENTRIES);
}

/* Adds all that `text` includes, directly or not. */
static bool add_all_includes(RtcSource *source, const char *folder, const char *text, TpcError *error) {
    const int first = source->count;
    if (!add_includes(source, folder, text, error)) return false;
    for (int i = first; i < source->count; i++)
        if (!add_includes(source, folder, source->texts[i], error)) return false;
    return true;
}

static bool add_shared_files(RtcSource *source, const char *folder, TpcError *error) {
    const int first = source->count;
    if (!add_all_includes(source, folder, SHARED_WITH_HOST, error)) return false;
    for (int i = first; i < source->count; i++) {
        const char *ours = embedded_text(source->names[i]);
        if (!ours || strcmp(source->texts[i], ours) != 0)
            return tpc_fail(error, TPC_BAD_INPUT,
                            "%s/%s is not the one that this executable was built with, and host code depends on it: "
                            "build tpctrack again",
                            folder, source->names[i]);
    }
    return true;
}

bool rtc_source_collect(RtcSource *source, const RtcRequest *request, TpcError *error) {
    char path[RTC_PATH_SIZE];
    const char *folder = request->options.source ? path : NULL;
    if (folder && !find_kernels(request->options.source, path, error)) return false;
    source->main = write_main(request->settings);
    if (!source->main) return out_of_memory(error);
    for (size_t i = 0; i < sizeof SYSTEM_HEADERS / sizeof *SYSTEM_HEADERS; i++)
        if (!add_file(source, SYSTEM_HEADERS[i], strdup("\n"), error)) return false;
    return add_shared_files(source, folder, error) && add_all_includes(source, folder, source->main, error);
}

void rtc_source_free(RtcSource *source) {
    free(source->main);
    for (int i = 0; i < source->count; i++) {
        free(source->names[i]);
        free(source->texts[i]);
    }
}
