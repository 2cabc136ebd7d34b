// This folder stands in for libhsa-runtime64, so that AMD's own libamdhip64, hipRTC and rocPRIM run on the emulator
// unchanged. It has the calls that they make for tpctrack; at any other, the dynamic linker stops and names it.
#pragma once

#include "card/basics.hh"

#include <cstring>
#include <hsa/hsa_ext_amd.h>

// The handles of the two agents.
enum : u64 { HOST_AGENT = 1, CARD_AGENT };

constexpr u64 CARD_MEMORY_BYTES = u64{16} << 30;

// In nanoseconds.
u64 time_stamp();

// Answers a query. One that the stand-in does not know succeeds too, and leaves the caller's default.
template <class T> hsa_status_t answer(void *to, const T &value) {
    memcpy(to, &value, sizeof value);
    return HSA_STATUS_SUCCESS;
}
