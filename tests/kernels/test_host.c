/* The threads, and the limits of the machine. */
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "backend/host_limits.h"
#include "backend/pool.h"
#include "io/output.h"
#include "tests/support/helpers.h"

enum { PARTS = 50, ROUNDS = 400 };

static void count_visit(const void *job, int32_t part) { (*(int *const *)job)[part]++; }

typedef struct {
    Pool *pool;
    void (*run)(Pool *, PoolWork *, const void *, int32_t);
    int visits[PARTS];
} Caller;

static void *call_often(void *argument) {
    Caller *caller = argument;
    int *visits = caller->visits;
    for (int round = 0; round < ROUNDS; round++) {
        caller->run(caller->pool, count_visit, &visits, round % PARTS + 1);
        if (round % 100 == 0) usleep(2000); /* the workers fall asleep */
    }
    return NULL;
}

START_TEST(each_part_is_done_once_for_each_of_several_callers) {
    Pool *pool = pool_create(5, NULL);
    Caller callers[] = {{pool, pool_run, {0}}, {pool, pool_run, {0}}, {pool, pool_run_if_free, {0}}};
    pthread_t threads[COUNT_OF(callers)];
    for (int i = 0; i < COUNT_OF(callers); i++) REQUIRE(!pthread_create(&threads[i], NULL, call_often, &callers[i]));
    for (int i = 0; i < COUNT_OF(callers); i++) {
        pthread_join(threads[i], NULL);
        for (int part = 0; part < PARTS; part++) REQUIRE(callers[i].visits[part] == (PARTS - part) * ROUNDS / PARTS);
    }
    pool_destroy(pool);
}

static void meet(const void *job, int32_t part) {
    (void)part;
    pthread_barrier_wait(*(pthread_barrier_t *const *)job);
}

START_TEST(sleeping_workers_wake_for_a_run) {
    enum { THREADS = 4 };
    pthread_barrier_t barrier, *job = &barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    Pool *pool = pool_create(THREADS, NULL);
    ck_assert_ptr_nonnull(pool);
    usleep(20000);
    pool_run(pool, meet, &job, THREADS); /* returns only if each thread has taken a part */
    pool_destroy(pool);
}

static void put(const char *path, const char *text) {
    ck_assert(make_folder(path_parent(path).text, NULL));
    write_text(path, text);
}

START_TEST(the_tightest_group_of_version_2_counts) {
    ck_assert(isinf(host_core_quota(".")) && isinf(host_bytes_left(".")));
    put("proc/self/cgroup", "0::/job/step/task\n");
    put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   100 kB\nSwapFree: 10 kB\n");
    ck_assert_double_eq(host_bytes_left("."), 110 * 1024);
    put("sys/fs/cgroup/cpu.max", "800000 100000\n");
    put("sys/fs/cgroup/job/cpu.max", "125000 50000\n");
    put("sys/fs/cgroup/job/step/task/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/other/cpu.max", "100000 100000\n");
    ck_assert_double_eq(host_core_quota("."), 2.5);
    put("sys/fs/cgroup/job/step/task/memory.max", "max\n");
    put("sys/fs/cgroup/job/step/memory.max", "9000\n");
    put("sys/fs/cgroup/job/step/memory.current", "4000\n");
    put("sys/fs/cgroup/job/step/memory.stat", "anon 7\ninactive_file 20\nactive_file 300\n");
    ck_assert_double_eq(host_bytes_left("."), 5320);
}

START_TEST(the_tightest_group_of_version_1_counts) {
    put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/unseen\n3:cpu,cpuacct:/slurm/job\n0::/\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1\n");
    ck_assert(isinf(host_core_quota(".")));
    put("sys/fs/cgroup/cpu/slurm/cpu.cfs_quota_us", "300000\n");
    put("sys/fs/cgroup/cpu/slurm/cpu.cfs_period_us", "100000\n");
    ck_assert_double_eq(host_core_quota("."), 3);
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "4000\n");
    put("sys/fs/cgroup/memory/memory.stat", "active_file 1\ntotal_inactive_file 20\ntotal_active_file 300\n");
    ck_assert_double_eq(host_bytes_left("."), 5320);
}

SUITE(host, each_part_is_done_once_for_each_of_several_callers, sleeping_workers_wake_for_a_run,
      the_tightest_group_of_version_2_counts, the_tightest_group_of_version_1_counts)
