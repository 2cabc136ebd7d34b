#include "standalone/outputs/staging_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/output.h"
#include "io/text/record.h"

#define DRAFT_PREFIX ".tpctrack-draft."

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static int is_draft(const struct dirent *entry) {
    return strncmp(entry->d_name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0;
}

static json_t *list_matching(const char *path, int (*matches)(const struct dirent *), TpcError *error) {
    struct dirent **entries;
    const int count = scandir(path, &entries, matches, versionsort);
    if (count < 0) {
        fail_on_file(error, "list", path);
        return NULL;
    }
    json_t *names = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(names, json_string_nocheck(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    if (names && json_array_size(names) == (size_t)count) return names;
    json_decref(names);
    tpc_fail(error, TPC_NO_RESOURCE, "out of memory to list %s", path);
    return NULL;
}

json_t *list_folder(const char *path, TpcError *error) { return list_matching(path, is_visible, error); }

/* A descriptor that holds the lock, or -1. */
static int lock_folder(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
    close(descriptor);
    return -1;
}

static void remove_abandoned_drafts(const char *target) {
    json_t *names = list_matching(target, is_draft, NULL);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const Path path = path_join(target, json_string_value(json_array_get(names, i)));
        const int lock = lock_folder(path.text);
        if (lock < 0) continue;
        remove_tree(path.text);
        close(lock);
    }
    json_decref(names);
}

/* Renamed first, so that a thread that is still writing cannot add to it. */
static void remove_draft(const Draft *draft) {
    const Path doomed = path_format("%s-", draft->path.text);
    if (*draft->path.text) remove_tree(rename(draft->path.text, doomed.text) == 0 ? doomed.text : draft->path.text);
    if (draft->made_target) rmdir(draft->target.text); /* only if it is empty */
}

/* The mutex is never released: the process is about to die, and no other thread shall report a missing draft. */
static void tidy(void *context) {
    Draft *draft = context;
    pthread_mutex_lock(&draft->moving);
    remove_draft(draft);
}

static bool make_draft(Draft *draft, TpcError *error) {
    draft->made_target = !path_exists(draft->target.text);
    if (!make_folder(draft->target.text, error)) return false;
    remove_abandoned_drafts(draft->target.text);
    Path path = path_join(draft->target.text, DRAFT_PREFIX "XXXXXX");
    if (!mkdtemp(path.text)) return fail_on_file(error, "write into", draft->target.text);
    draft->path = path;
    draft->lock = lock_folder(path.text);
    return true;
}

bool draft_open(Draft *draft, const char *target, TpcError *error) {
    *draft = (Draft){.target = path_format("%s", target), .lock = -1, .moving = PTHREAD_MUTEX_INITIALIZER};
    if (!interrupt_watch(&draft->watch, tidy, draft, error)) return false;
    pthread_mutex_lock(&draft->moving);
    const bool ok = make_draft(draft, error);
    pthread_mutex_unlock(&draft->moving);
    if (!ok) draft_close(draft);
    return ok;
}

static bool check_target(const Draft *draft, const char *name, TpcError *error) {
    const Path to = path_join(draft->target.text, name);
    return !path_is_folder(to.text) || tpc_fail(error, TPC_BAD_INPUT, "cannot write %s: it is a folder", to.text);
}

static bool move_up(const Draft *draft, const char *name, TpcError *error) {
    const Path to = path_join(draft->target.text, name);
    return rename(path_join(draft->path.text, name).text, to.text) == 0 || fail_on_file(error, "write", to.text);
}

bool draft_commit(Draft *draft, TpcError *error) {
    pthread_mutex_lock(&draft->moving);
    json_t *names = list_folder(draft->path.text, error), *name;
    bool ok = names;
    size_t i;
    json_array_foreach (names, i, name) ok = ok && check_target(draft, json_string_value(name), error);
    json_array_foreach (names, i, name)
        if (strcmp(json_string_value(name), RECORD_FILE) != 0)
            ok = ok && move_up(draft, json_string_value(name), error);
    if (path_exists(path_join(draft->path.text, RECORD_FILE).text)) ok = ok && move_up(draft, RECORD_FILE, error);
    json_decref(names);
    pthread_mutex_unlock(&draft->moving);
    return ok;
}

void draft_close(Draft *draft) {
    pthread_mutex_lock(&draft->moving);
    remove_draft(draft);
    pthread_mutex_unlock(&draft->moving);
    interrupt_unwatch(&draft->watch);
    if (draft->lock >= 0) close(draft->lock);
}
