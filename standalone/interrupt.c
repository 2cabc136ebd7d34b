#include "standalone/interrupt.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };

/* Sent to the watching thread alone, to end it. Otherwise it is ignored by default. */
enum { WAKE = SIGURG };

/* Stands for a library's exit(). Linux makes no use of it. */
enum { GIVE_UP = SIGSTKFLT };

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void die(int number) {
    const char *message = number == GIVE_UP ? "tpctrack: out of threads or memory; unfinished output is discarded\n"
                                            : "\ntpctrack: interrupted; unfinished output is discarded\n";
    const ssize_t written = write(STDERR_FILENO, message, strlen(message));
    (void)written;
    if (number == GIVE_UP) _exit(TPC_NO_RESOURCE);
    signal(number, SIG_DFL);
    raise(number);
}

/* The signal goes to the watching thread, if there is one. */
static void give_up(void) {
    if (is_ignored(GIVE_UP)) return;
    kill(getpid(), GIVE_UP);
    for (;;) pause();
}

void interrupt_report(void) {
    for (int i = 0; i < SIGNAL_COUNT; i++)
        if (!is_ignored(SIGNALS[i])) signal(SIGNALS[i], die);
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, GIVE_UP);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    signal(GIVE_UP, die);
    atexit(give_up);
}

void interrupt_expect_exit(void) { signal(GIVE_UP, SIG_IGN); }

static void *wait_for_signal(void *argument) {
    const InterruptWatch *watch = argument;
    int number;
    if (sigwait(&watch->signals, &number) != 0 || number == WAKE) return NULL;
    watch->tidy(watch->context);
    die(number);
    pthread_sigmask(SIG_UNBLOCK, &watch->signals, NULL);
    _exit(128 + number); /* the first process of a container outlives the signal */
}

bool interrupt_watch(InterruptWatch *watch, void (*tidy)(void *context), void *context, TpcError *error) {
    *watch = (InterruptWatch){.tidy = tidy, .context = context};
    sigemptyset(&watch->signals);
    sigaddset(&watch->signals, WAKE);
    sigaddset(&watch->signals, GIVE_UP);
    for (int i = 0; i < SIGNAL_COUNT; i++)
        if (!is_ignored(SIGNALS[i])) sigaddset(&watch->signals, SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &watch->signals, &watch->earlier_mask);
    const int fault = pthread_create(&watch->thread, NULL, wait_for_signal, watch);
    if (!fault) return true;
    pthread_sigmask(SIG_SETMASK, &watch->earlier_mask, NULL);
    return tpc_fail(error, TPC_NO_RESOURCE, "cannot start a thread: %s", strerror(fault));
}

void interrupt_unwatch(InterruptWatch *watch) {
    pthread_kill(watch->thread, WAKE);
    pthread_join(watch->thread, NULL);
    pthread_sigmask(SIG_SETMASK, &watch->earlier_mask, NULL);
}
