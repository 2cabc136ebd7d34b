/* Times the steps of a run without holding it up: markers are queued between the steps, and read when all is done. */
#ifndef TPC_TIMERS_H
#define TPC_TIMERS_H

#include "backend/backend.h"

typedef struct {
    void *marker, *previous;  /* `previous` is the marker before it in its queue */
    const char *stage, *name; /* of the step that ends here; NULL if none does */
    Queue queue;
    double cpu_ms; /* by timers_cpu_ms */
} Lap;

/* Set the first three members and zero the rest. */
typedef struct {
    const Backend *backend;
    void *state;
    bool on_calling_thread; /* it does all the work, so its CPU time is that of the steps */
    Lap *laps;              /* their markers are kept from run to run */
    TpcKernelTime *totals;
    TpcStep *steps;
    double origin_ms; /* the host's clock at the run's first marker, which an idle queue passes at once */
    size_t count, capacity;
    void *last[QUEUE_COUNT];
} Timers;

/* The CPU time that the calling thread has had; 0 unless it does all the work. */
double timers_cpu_ms(const Timers *timers);
/* Forgets the last run. */
void timers_reset(Timers *timers);
/* Ends the step that began at the queue's last marker. With a NULL name, that time belongs to no step. */
Fault timers_mark(Timers *timers, Queue queue, const char *stage, const char *name);

/* Sums the steps by stage and name into `totals`, and returns how many those are. The device must be idle. */
int timers_sum(Timers *timers);
/* Likewise lists the steps one by one, in `steps`. */
int timers_list_steps(Timers *timers);
void timers_destroy(Timers *timers);

#endif
