/* The AMD cards of a machine, as the kernel's driver lists them. ROCm 5 cannot be asked: its first call aborts the
 * process if the program lacks code for any card that it sees. */
#ifndef TPC_AMD_CARDS_H
#define TPC_AMD_CARDS_H

#include "tpctrack.h"

/* Fails if ROCm would see a card that is not among `built`: "gfx906 gfx90a:xnack-". `root` is the folder that holds
 * sys/: "" for this machine. */
bool amd_cards_check(const char *root, const char *built, TpcError *error);

#endif
