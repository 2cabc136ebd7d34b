#include "standalone/interrupt.h"

#include <string.h>
#include <unistd.h>

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };

/* Sent to the watching thread alone, to end it. Otherwise it is ignored by default. */
enum { WAKE = SIGURG };

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void die(int number) {
    static const char message[] = "\ntpctrack: interrupted; unfinished output is discarded\n";
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    signal(number, SIG_DFL);
    raise(number);
}

void interrupt_report(void) {
    for (int i = 0; i < SIGNAL_COUNT; i++)
        if (!is_ignored(SIGNALS[i])) signal(SIGNALS[i], die);
}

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
