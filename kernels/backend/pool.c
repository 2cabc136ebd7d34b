/* A run is over when its parts are done, whoever did them, so a worker that has no core holds nobody up. A thread with
 * nothing to do looks again for a moment, since the next launch is usually microseconds away, offering its core to
 * others between looks. Then it sleeps. */
#include "backend/pool.h"
#include "tpctrack_host.h"

#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Several times what it takes to wake a thread, so that sleeping costs a small share of any wait. */
static const double AWAKE_MS = 0.25;
enum { LOOKS_PER_YIELD = 64, CACHE_LINE = 64 };

typedef struct {
    pthread_cond_t rung;
    atomic_int sleepers;
} Bell;

struct Pool {
    _Alignas(CACHE_LINE) atomic_int unclaimed; /* below 0 when late-comers have tried too */
    _Alignas(CACHE_LINE) atomic_int unfinished;
    /* These three hold still for a thread from its claim of a part until it has counted that as finished. */
    _Alignas(CACHE_LINE) PoolWork *work;
    const void *job;
    int32_t parts;

    atomic_bool closing;
    pthread_mutex_t turn, sleep;
    Bell begun, finished;
    int worker_count;
    pthread_t *workers;
};

static bool has_news(const Pool *pool) { return pool->unclaimed > 0 || pool->closing; }

static bool is_finished(const Pool *pool) { return pool->unfinished == 0; }

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static void wait_until(Pool *pool, bool (*is_so)(const Pool *), Bell *bell) {
    for (const double end = tpc_clock_ms() + AWAKE_MS; tpc_clock_ms() < end; sched_yield())
        for (int look = 0; look < LOOKS_PER_YIELD; look++) {
            if (is_so(pool)) return;
            relax();
        }
    pthread_mutex_lock(&pool->sleep);
    bell->sleepers++;
    while (!is_so(pool)) pthread_cond_wait(&bell->rung, &pool->sleep);
    bell->sleepers--;
    pthread_mutex_unlock(&pool->sleep);
}

static void ring(Pool *pool, Bell *bell) {
    if (!bell->sleepers) return;
    pthread_mutex_lock(&pool->sleep); /* whoever is falling asleep has done so after this */
    pthread_mutex_unlock(&pool->sleep);
    pthread_cond_broadcast(&bell->rung);
}

static void take_parts(Pool *pool) {
    int done = 0;
    for (int left; (left = pool->unclaimed--) > 0; done++) pool->work(pool->job, pool->parts - left);
    if (done && atomic_fetch_sub(&pool->unfinished, done) == done) ring(pool, &pool->finished);
}

/* Under OMP_PROC_BIND the creating thread is bound to one place, and its workers would all inherit that one. */
static void spread_over_places(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int numbers[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE) return;
        omp_get_place_proc_ids(place, numbers);
        for (int i = 0; i < count; i++) CPU_SET(numbers[i], &cores);
    }
    if (CPU_COUNT(&cores)) sched_setaffinity(0, sizeof cores, &cores);
}

static void *serve(void *argument) {
    Pool *pool = argument;
    fesetenv(FE_DFL_ENV);
    spread_over_places();
    while (!pool->closing) {
        take_parts(pool);
        wait_until(pool, has_news, &pool->begun);
    }
    return NULL;
}

/* 0, or why not. Signals to the process are kept from the workers, since they are the host program's business. */
static int start_workers(Pool *pool, int count) {
    static const int OWN_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF};
    sigset_t blocked, earlier;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof OWN_SIGNALS / sizeof *OWN_SIGNALS; i++) sigdelset(&blocked, OWN_SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier);
    int fault = 0;
    while (!fault && pool->worker_count < count) {
        fault = pthread_create(&pool->workers[pool->worker_count], NULL, serve, pool);
        if (!fault) pool->worker_count++;
    }
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return fault;
}

Pool *pool_create(int threads, TpcError *error) {
    Pool *pool = aligned_alloc(CACHE_LINE, sizeof *pool);
    pthread_t *workers = calloc((size_t)threads + 1, sizeof *workers);
    if (!pool || !workers) {
        free(pool);
        free(workers);
        tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the threads");
        return NULL;
    }
    *pool = (Pool){.turn = PTHREAD_MUTEX_INITIALIZER,
                   .sleep = PTHREAD_MUTEX_INITIALIZER,
                   .begun.rung = PTHREAD_COND_INITIALIZER,
                   .finished.rung = PTHREAD_COND_INITIALIZER,
                   .workers = workers};
    const int fault = start_workers(pool, threads - 1);
    if (!fault) return pool;
    tpc_fail(error, TPC_NO_RESOURCE, "only %d of %d threads could start (%s); ask for fewer", pool->worker_count + 1,
             threads, strerror(fault));
    pool_destroy(pool);
    return NULL;
}

void pool_destroy(Pool *pool) {
    if (!pool) return;
    pool->closing = true;
    ring(pool, &pool->begun);
    for (int i = 0; i < pool->worker_count; i++) pthread_join(pool->workers[i], NULL);
    free(pool->workers);
    free(pool);
}

static void run(Pool *pool, int (*take_turn)(pthread_mutex_t *), PoolWork *work, const void *job, int32_t parts) {
    if (!pool || !pool->worker_count || parts < 2 || take_turn(&pool->turn) != 0) {
        for (int32_t part = 0; part < parts; part++) work(job, part);
        return;
    }
    pool->work = work;
    pool->job = job;
    pool->parts = parts;
    pool->unfinished = parts;
    pool->unclaimed = parts;
    ring(pool, &pool->begun);
    take_parts(pool);
    wait_until(pool, is_finished, &pool->finished);
    pthread_mutex_unlock(&pool->turn);
}

void pool_run(Pool *pool, PoolWork *work, const void *job, int32_t parts) {
    run(pool, pthread_mutex_lock, work, job, parts);
}

void pool_run_if_free(Pool *pool, PoolWork *work, const void *job, int32_t parts) {
    run(pool, pthread_mutex_trylock, work, job, parts);
}
