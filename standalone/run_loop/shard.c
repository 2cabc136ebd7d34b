#include "standalone/run_loop/shard.h"

#include <stdlib.h>
#include <string.h>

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

/* Each job of an array takes a block of shards, one for each of its tasks. */
static bool spread_over_array(Shard *shard, TpcError *error) {
    const int first = variable("SLURM_ARRAY_TASK_MIN"), jobs = variable("SLURM_ARRAY_TASK_COUNT");
    const int job = variable("SLURM_ARRAY_TASK_ID") - first;
    if (first < 0 || variable("SLURM_ARRAY_TASK_MAX") - first + 1 != jobs || !is_valid(job, jobs) ||
        jobs > MOST_SHARDS / shard->count)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--shard auto needs a job array without gaps, such as --array=0-15; or give --shard I/N");
    shard->index += job * shard->count;
    shard->count *= jobs;
    return true;
}

static bool from_environment(Shard *shard, TpcError *error) {
    *shard = (Shard){.count = 1, .automatic = true};
    const bool in_array = getenv("SLURM_ARRAY_TASK_ID");
    if (!from_launcher(shard) && !in_array)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--shard auto finds no rank in the environment: start tpctrack with srun or mpirun "
                        "or in a Slurm job array, or give --shard I/N");
    if (!is_valid(shard->index, shard->count))
        return tpc_fail(error, TPC_BAD_INPUT, "--shard auto: the launcher's environment gives rank %d of %d",
                        shard->index, shard->count);
    return !in_array || spread_over_array(shard, error);
}

bool shard_parse(const char *text, Shard *shard, TpcError *error) {
    if (strcmp(text, "auto") == 0) return from_environment(shard, error);
    const char *slash = strchr(text, '/');
    *shard = (Shard){.index = number_before(text, '/'), .count = number_before(slash ? slash + 1 : NULL, '\0')};
    return is_valid(shard->index, shard->count) ||
           tpc_fail(error, TPC_BAD_INPUT, "--shard takes auto, or I/N with I from 0 to N - 1, not '%.100s'", text);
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
