/* A steady clock. */
#ifndef IO_CLOCK_H
#define IO_CLOCK_H

double now_seconds(void);

#endif
