/* Ctrl-C, a batch system's SIGTERM and a lost terminal: say so, tidy up, and die of the signal, as shells expect.
 * A signal that the process was started to ignore stays ignored. */
#ifndef STANDALONE_INTERRUPT_H
#define STANDALONE_INTERRUPT_H

#include <pthread.h>
#include <signal.h>

#include "tpctrack.h"

/* For the whole process: a message, and nothing to tidy. From now on, a library that calls exit() interrupts it too,
 * and the status is 3. libgomp does so when a thread cannot start, with the 1 that here means a regression. */
void interrupt_report(void);
void interrupt_expect_exit(void);

/* A thread that waits for the signals, so that `tidy` may do what no signal handler can. */
typedef struct {
    void (*tidy)(void *context);
    void *context;
    pthread_t thread;
    sigset_t signals, earlier_mask;
} InterruptWatch;

/* Start it before any other thread, since threads inherit the mask that keeps the signals from them. */
bool interrupt_watch(InterruptWatch *watch, void (*tidy)(void *context), void *context, TpcError *error);
void interrupt_unwatch(InterruptWatch *watch);

#endif
