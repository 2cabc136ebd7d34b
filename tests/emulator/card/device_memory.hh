// The memory that kernels may touch. It lies in the process's own, at the same addresses.
#pragma once

#include "card/basics.hh"

#include <mutex>

enum class Owner { CARD, HOST, LOCKED_HOST };

struct Region {
    u64 begin, end;
    Owner owner;

    bool holds(u64 address, u64 bytes) const { return address >= begin && address < end && bytes <= end - address; }
};

// Held while a kernel runs, and by whoever calls the functions below or changes the loaded code.
std::mutex &card_mutex();

// Regions of locked memory may overlap.
void add_region(const void *begin, u64 bytes, Owner owner);
void remove_region(const void *begin);
// Null if no region has all of these bytes.
const Region *find_region(u64 address, u64 bytes);

// Stops if no region has all of these bytes.
u8 *global_memory(u64 address, u32 bytes);
