#include "standalone/run_loop/shard.h"

#include <stdlib.h>
#include <string.h>

#include "io/output.h"

enum { MOST_SHARDS = 1000000 };

/* The first that is present counts. mpirun comes before Slurm, since inside an allocation both are. Slurm's step
 * size is set by srun alone, so a batch script that starts one process does not take itself for one of many. */
static const struct {
    const char *rank, *size, *local_rank;
} LAUNCHERS[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
                 {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
                 {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"}};

/* -1 unless `text` starts with a small number that `terminator` follows. */
static int number_before(const char *text, char terminator) {
    const size_t digits = text ? strspn(text, "0123456789") : 0;
    return digits >= 1 && digits <= 9 && text[digits] == terminator ? (int)strtol(text, NULL, 10) : -1;
}

static int variable(const char *name) { return number_before(getenv(name), '\0'); }

static bool is_valid(int index, int count) { return index >= 0 && index < count && count <= MOST_SHARDS; }

static bool from_launcher(Shard *shard) {
    for (size_t i = 0; i < sizeof LAUNCHERS / sizeof *LAUNCHERS; i++) {
        if (!getenv(LAUNCHERS[i].rank) || !getenv(LAUNCHERS[i].size)) continue;
        int local = variable(LAUNCHERS[i].local_rank);
        if (local < 0) local = variable("SLURM_LOCALID");
        *shard = (Shard){variable(LAUNCHERS[i].rank), variable(LAUNCHERS[i].size), true, local < 0 ? 0 : local};
        return true;
    }
    return false;
}

static bool in_array(void) { return getenv("SLURM_ARRAY_TASK_ID"); }

static bool from_environment(Shard *shard, TpcError *error) {
    *shard = (Shard){.count = 1, .automatic = true};
    if (!from_launcher(shard) && !in_array())
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--shard auto finds no rank in the environment: start tpctrack with srun or mpirun "
                        "or in a Slurm job array, or give --shard I/N");
    if (!is_valid(shard->index, shard->count))
        return tpc_fail(error, TPC_BAD_INPUT, "--shard auto: the launcher's environment gives rank %d of %d",
                        shard->index, shard->count);
    return true;
}

bool shard_parse(const char *text, Shard *shard, TpcError *error) {
    if (strcmp(text, "auto") == 0) return from_environment(shard, error);
    const char *slash = strchr(text, '/');
    *shard = (Shard){.index = number_before(text, '/'), .count = number_before(slash ? slash + 1 : NULL, '\0')};
    return is_valid(shard->index, shard->count) ||
           tpc_fail(error, TPC_BAD_INPUT, "--shard takes auto, or I/N with I from 0 to N - 1, not '%.100s'", text);
}

/* ---- job arrays ---- */

/* Slurm tells a job that is submitted again only of that submission, so the folder remembers the whole array. */
static const char ARRAY_FILE[] = ".slurm-array.json";
enum { ARRAY_FORMAT = 1 };

typedef struct {
    int first, jobs, tasks; /* the first job's number; the tasks of each job */
} JobArray;

static bool is_array(JobArray array) {
    return array.first >= 0 && array.jobs > 0 && array.tasks > 0 && array.jobs <= MOST_SHARDS / array.tasks;
}

/* Without jobs if the folder knows of none. */
static JobArray recall_array(const char *folder) {
    JobArray array = {0};
    int format = 0;
    json_t *stored = json_load_file(path_join(folder, ARRAY_FILE).text, 0, NULL);
    json_unpack(stored, "{si si si si}", "format", &format, "first", &array.first, "jobs", &array.jobs, "tasks",
                &array.tasks);
    json_decref(stored);
    return format == ARRAY_FORMAT && is_array(array) ? array : (JobArray){0};
}

/* All jobs may write the same at once, and it is enough that one succeeds. */
static bool remember_array(const char *folder, JobArray array, TpcError *error) {
    json_t *stored = json_pack("{si si si si}", "format", ARRAY_FORMAT, "first", array.first, "jobs", array.jobs,
                               "tasks", array.tasks);
    const bool written = make_folder(folder, error) && output_json(path_join(folder, ARRAY_FILE).text, stored, error);
    json_decref(stored);
    const JobArray found = recall_array(folder);
    return written || memcmp(&found, &array, sizeof array) == 0;
}

static bool find_array(const char *folder, int tasks, JobArray *array, TpcError *error) {
    const JobArray known = recall_array(folder),
                   submitted = {variable("SLURM_ARRAY_TASK_MIN"), variable("SLURM_ARRAY_TASK_COUNT"), tasks};
    const int last = variable("SLURM_ARRAY_TASK_MAX");
    const bool is_part = known.tasks == tasks && submitted.first >= known.first && last - known.first < known.jobs;
    *array = is_part ? known : submitted;
    if (is_part) return true;
    if (!is_array(submitted) || last - submitted.first + 1 != submitted.jobs)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--shard auto needs a job array without gaps, such as --array=0-15; or give --shard I/N");
    if (submitted.jobs * tasks < known.jobs * known.tasks)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "%s belongs to the job array %d-%d with %d tasks a job; submit jobs of that array, or choose "
                        "another folder",
                        path_brief(folder).text, known.first, known.first + known.jobs - 1, known.tasks);
    return remember_array(folder, submitted, error);
}

bool shard_join_array(Shard *shard, const char *folder, TpcError *error) {
    JobArray array;
    if (!in_array()) return true;
    if (!find_array(folder, shard->count, &array, error)) return false;
    const int job = variable("SLURM_ARRAY_TASK_ID") - array.first;
    if (!is_valid(job, array.jobs))
        return tpc_fail(error, TPC_BAD_INPUT, "--shard auto: SLURM_ARRAY_TASK_ID lies outside the job array");
    shard->index += job * shard->count;
    shard->count *= array.jobs;
    return true;
}

int shard_device(const Shard *shard, TpcBackend backend) {
    for (TpcBackend kind = TPC_BACKEND_CUDA; kind <= TPC_BACKEND_HIP; kind++) {
        char name[8];
        int devices = 0;
        while ((backend == kind || backend == TPC_BACKEND_AUTO) && tpc_device_name(kind, devices, name, sizeof name))
            devices++;
        if (devices) return shard->local_rank % devices;
    }
    return 0;
}
