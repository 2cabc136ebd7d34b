/* See contract.h. */
#include "context/contract.h"

#include <stdlib.h>

typedef struct AuditBlock {
    struct AuditBlock *next;
    max_align_t data[];
} AuditBlock;

void *audit_take(Audit *audit, int64_t count, size_t size) {
    Device *device = audit->run->device;
    if (device_failed(device)) return NULL;
    AuditBlock *block = calloc(1, sizeof *block + (size_t)count * size);
    if (!block) {
        device_fail(device, TPC_NO_RESOURCE, "out of memory for the check of a contract");
        return NULL;
    }
    block->next = audit->blocks;
    audit->blocks = block;
    return block->data;
}

void *audit_copy(Audit *audit, const void *buffer, int64_t count, size_t size) {
    void *copy = audit_take(audit, count, size);
    if (copy && count > 0) device_download(audit->run->device, copy, buffer, (uint64_t)count * size);
    return device_failed(audit->run->device) ? NULL : copy;
}

void end_audit(Audit *audit, const char *stage, Breach breach) {
    while (audit->blocks) {
        AuditBlock *next = audit->blocks->next;
        free(audit->blocks);
        audit->blocks = next;
    }
    if (!breach) return;
    TpcError error;
    tpc_fail(&error, TPC_NO_RESOURCE, "stage %s broke its contract, which says that %s", stage, breach);
    device_fail(audit->run->device, error.status, error.message);
}
