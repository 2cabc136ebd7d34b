/* What a stage's contract.c works with.
 *
 * A contract is a host function that reads copies of the stage's products, in linear time, and returns the first rule
 * that they breach. run/contracts.c calls it, and frees the copies at once. */
#ifndef TPC_CONTRACT_H
#define TPC_CONTRACT_H

#include "context/stage.h"

/* A rule, in words that complete "its contract says that ..."; or NO_BREACH. */
typedef const char *Breach;
#define NO_BREACH ((Breach)NULL)

/* One check of a contract, with the host memory that it has taken. */
typedef struct {
    Run *run;
    struct AuditBlock *blocks;
} Audit;

/* Zeroed memory, and a copy of a device buffer. Both give NULL if the run has failed. */
void *audit_take(Audit *audit, int64_t count, size_t size);
void *audit_copy(Audit *audit, const void *buffer, int64_t count, size_t size);
/* Frees all that. A breach fails the run. */
void end_audit(Audit *audit, const char *stage, Breach breach);

/* These four return from the contract. The first two set `pointer`, and return only if the run has failed. */
#define HOST_SCRATCH(audit, pointer, count)                                                                            \
    if (!((pointer) = audit_take(audit, count, sizeof *(pointer)))) return NO_BREACH
/* Replaces a pointer to device memory by one to a copy. */
#define FETCH(audit, pointer, count)                                                                                   \
    if (!((pointer) = audit_copy(audit, pointer, count, sizeof *(pointer)))) return NO_BREACH
#define MUST(condition, rule)                                                                                          \
    if (!(condition)) return (rule)
/* For a part of a contract that is a function of its own. */
#define MUST_KEEP(audit, call)                                                                                         \
    do {                                                                                                               \
        const Breach breach_ = (call);                                                                                 \
        if (breach_ || device_failed((audit)->run->device)) return breach_;                                            \
    } while (false)

static inline bool is_index(int64_t index, int64_t count) { return index >= 0 && index < count; }

#endif
