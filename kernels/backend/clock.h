#ifndef TPC_CLOCK_H
#define TPC_CLOCK_H

/* Milliseconds on a monotonic clock: only differences have a meaning. */
double tpc_clock_ms(void);

#endif
