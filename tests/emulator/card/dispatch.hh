// Runs a kernel: block after block, and within a block each wavefront up to its next barrier.
#pragma once

#include <hsa/hsa.h>

// Such as "gfx906", from TPCTRACK_EMULATOR_CARD.
const char *card_architecture();

// The caller holds card_mutex.
void run_kernel(const hsa_kernel_dispatch_packet_t &packet);
