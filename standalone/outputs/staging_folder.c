#include "standalone/outputs/staging_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "io/text/record.h"

#define STAGING_PREFIX ".tpctrack-draft."

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static int is_staging_folder(const struct dirent *entry) {
    return strncmp(entry->d_name, STAGING_PREFIX, strlen(STAGING_PREFIX)) == 0;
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

/* A file, since a network file system shows other nodes no lock on a folder. */
static String lock_path(const StagingFolder *staging) { return path_join(staging->target.text, ".tpctrack-lock"); }

/* A file system without locks is no failure. */
static bool lock_target(StagingFolder *staging, TpcError *error) {
    const String path = lock_path(staging);
    for (;;) {
        const int descriptor = open(path.text, O_CREAT | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor < 0) return fail_on_file(error, "write into", staging->target.text);
        const int fault = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        struct stat held, named; /* the last holder may have removed the file since it was opened */
        if (!fault && fstat(descriptor, &held) == 0 && stat(path.text, &named) == 0 && held.st_ino == named.st_ino) {
            staging->lock = descriptor;
            return true;
        }
        close(descriptor);
        if (fault == EWOULDBLOCK)
            return tpc_fail(error, TPC_BAD_INPUT, "%s is in use by another process; give each a folder of its own",
                            path_brief(staging->target.text).text);
        if (fault) {
            unlink(path.text);
            return true;
        }
    }
}

/* To the holder of the lock, every other staging folder is that of a killed process. */
static void remove_abandoned(const char *target) {
    json_t *names = list_matching(target, is_staging_folder, NULL);
    for (size_t i = 0; i < json_array_size(names); i++)
        remove_tree(path_join(target, json_string_value(json_array_get(names, i))).text);
    json_decref(names);
}

/* Renamed first, so that a thread that is still writing cannot add to it. */
static void remove_staging_folder(StagingFolder *staging) {
    const String doomed = string_format("%s-", staging->path.text);
    if (*staging->path.text)
        remove_tree(rename(staging->path.text, doomed.text) == 0 ? doomed.text : staging->path.text);
    if (staging->lock >= 0) {
        unlink(lock_path(staging).text);
        close(staging->lock);
        staging->lock = -1;
    }
    if (staging->made_target) rmdir(staging->target.text); /* only if it is empty */
}

/* The mutex is never released: the process is dying, and no other thread shall report a missing staging folder. */
static void tidy(void *context) {
    StagingFolder *staging = context;
    pthread_mutex_lock(&staging->moving);
    remove_staging_folder(staging);
}

static bool make_staging_folder(StagingFolder *staging, TpcError *error) {
    staging->made_target = !path_exists(staging->target.text);
    if (!make_folder(staging->target.text, error) || !lock_target(staging, error)) return false;
    if (staging->lock >= 0) remove_abandoned(staging->target.text);
    String path = path_join(staging->target.text, STAGING_PREFIX "XXXXXX");
    if (!mkdtemp(path.text)) return fail_on_file(error, "write into", staging->target.text);
    staging->path = path;
    return true;
}

bool staging_folder_open(StagingFolder *staging, const char *target, TpcError *error) {
    *staging = (StagingFolder){.target = string_format("%s", target), .lock = -1, .moving = PTHREAD_MUTEX_INITIALIZER};
    if (!interrupt_watch(&staging->watch, tidy, staging, error)) return false;
    pthread_mutex_lock(&staging->moving);
    const bool ok = make_staging_folder(staging, error);
    pthread_mutex_unlock(&staging->moving);
    if (!ok) staging_folder_close(staging);
    return ok;
}

static bool check_target(const StagingFolder *staging, const char *name, TpcError *error) {
    const String to = path_join(staging->target.text, name);
    return !path_is_folder(to.text) || tpc_fail(error, TPC_BAD_INPUT, "cannot write %s: it is a folder", to.text);
}

static bool move_up(const StagingFolder *staging, const char *name, TpcError *error) {
    const String to = path_join(staging->target.text, name);
    return rename(path_join(staging->path.text, name).text, to.text) == 0 || fail_on_file(error, "write", to.text);
}

bool staging_folder_commit(StagingFolder *staging, TpcError *error) {
    pthread_mutex_lock(&staging->moving);
    json_t *names = list_folder(staging->path.text, error), *name;
    bool ok = names;
    size_t i;
    json_array_foreach (names, i, name) ok = ok && check_target(staging, json_string_value(name), error);
    json_array_foreach (names, i, name)
        if (strcmp(json_string_value(name), RECORD_FILE) != 0)
            ok = ok && move_up(staging, json_string_value(name), error);
    if (path_exists(path_join(staging->path.text, RECORD_FILE).text)) ok = ok && move_up(staging, RECORD_FILE, error);
    json_decref(names);
    pthread_mutex_unlock(&staging->moving);
    return ok;
}

void staging_folder_close(StagingFolder *staging) {
    pthread_mutex_lock(&staging->moving);
    remove_staging_folder(staging);
    pthread_mutex_unlock(&staging->moving);
    interrupt_unwatch(&staging->watch);
}
