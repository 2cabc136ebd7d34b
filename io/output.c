#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool fail_on_file(TpcError *error, const char *action, const char *path) {
    int cause = errno;
    bool resource = cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == ENOMEM || cause == EIO ||
                    cause == EMFILE || cause == ENFILE;
    return tpc_fail(error, resource ? TPC_NO_RESOURCE : TPC_BAD_INPUT, "cannot %s %s: %s", action,
                    path_brief(path).text, strerror(cause));
}

bool output_open(Output *output, const char *path, TpcError *error) {
    String folder = path_parent(path);
    *output = (Output){.path = string_format("%s", path),
                       .draft = string_format("%s/.%.200s.%d.draft", folder.text, path_name(path), (int)getpid())};
    struct stat earlier;
    if (stat(path, &earlier) == 0 && !S_ISREG(earlier.st_mode))
        return tpc_fail(error, TPC_BAD_INPUT, "cannot write %s: it exists and is not a plain file", path);
    int descriptor = path_exists("/proc/self/fd") ? open(folder.text, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666) : -1;
    output->nameless = descriptor >= 0;
    if (!output->nameless) descriptor = open(output->draft.text, O_CREAT | O_TRUNC | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0) return fail_on_file(error, "write", path);
    output->file = fdopen(descriptor, "w+b");
    if (output->file) return true;
    fail_on_file(error, "write", path);
    close(descriptor);
    unlink(output->draft.text);
    return false;
}

static bool name_draft(const Output *output) {
    unlink(output->draft.text);
    String self = string_format("/proc/self/fd/%d", fileno(output->file));
    return linkat(AT_FDCWD, self.text, AT_FDCWD, output->draft.text, AT_SYMLINK_FOLLOW) == 0;
}

/* errno may no longer tell why an earlier write failed; one more write does. */
static bool flush_all(FILE *file) {
    if (!ferror(file)) return fflush(file) == 0;
    if (fseeko(file, 0, SEEK_END) == 0 && fputc(0, file) != EOF && fflush(file) == 0) errno = EIO;
    return false;
}

bool output_flush(Output *output, TpcError *error) {
    return flush_all(output->file) || fail_on_file(error, "write", output->path.text);
}

bool output_append(Output *output, Output *part, TpcError *error) {
    if (!output_flush(part, error)) return false;
    rewind(part->file);
    char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, part->file));) fwrite(buffer, 1, size, output->file);
    return !ferror(part->file) || fail_on_file(error, "read", part->path.text);
}

bool output_commit(Output *output, TpcError *error) {
    bool ok = flush_all(output->file) && (!output->nameless || name_draft(output));
    if (ok) {
        ok = fclose(output->file) == 0 && rename(output->draft.text, output->path.text) == 0;
        output->file = NULL;
    }
    if (ok) return true;
    fail_on_file(error, "write", output->path.text);
    output_discard(output);
    return false;
}

void output_discard(Output *output) {
    if (output->file) fclose(output->file);
    output->file = NULL;
    unlink(output->draft.text);
}

bool output_bytes(const char *path, const void *bytes, size_t size, TpcError *error) {
    Output output;
    if (!output_open(&output, path, error)) return false;
    if (size) fwrite(bytes, 1, size, output.file);
    return output_commit(&output, error);
}

bool output_json(const char *path, const json_t *json, TpcError *error) {
    Output output;
    if (!output_open(&output, path, error)) return false;
    if (json_dumpf(json, output.file, JSON_INDENT(1) | JSON_REAL_PRECISION(15)) != 0 && !ferror(output.file)) {
        output_discard(&output);
        return tpc_fail(error, TPC_NO_RESOURCE, "cannot write %s: out of memory", path);
    }
    fputc('\n', output.file);
    return output_commit(&output, error);
}

bool make_folder(const char *path, TpcError *error) {
    String partial = string_format("%s", path);
    for (char *slash = partial.text; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial.text, 0777); /* if this fails, so does the last one */
        *slash = '/';
    }
    if (mkdir(path, 0777) == 0) return true;
    int cause = errno;
    if (path_is_folder(path)) return true;
    errno = cause;
    return fail_on_file(error, "create the folder", path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void remove_tree(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }
