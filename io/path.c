#include "io/path.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

String path_join(const char *folder, const char *name) {
    return string_format("%s%s%s", folder, path_has_suffix(folder, "/") ? "" : "/", name);
}

String path_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) return string_format(".");
    return string_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

String path_brief(const char *path) {
    enum { HEAD = 40, TAIL = 150 };
    const size_t length = strlen(path);
    if (length <= HEAD + TAIL) return string_format("%s", path);
    return string_format("%.*s...%s", HEAD, path, path + length - TAIL);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int path_number(const char *path, const char *stem) {
    const char *name = path_name(path), *dot = strchr(name, '.');
    if (!dot || (stem && (strlen(stem) != (size_t)(dot - name) || strncmp(name, stem, strlen(stem)) != 0))) return -1;
    const size_t digits = strspn(dot + 1, "0123456789");
    if (digits < 1 || digits > 9 || (dot[1 + digits] && dot[1 + digits] != '.')) return -1;
    return (int)strtol(dot + 1, NULL, 10);
}

bool path_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_same(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool path_has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(path + length - suffix_length, suffix) == 0;
}
