/* A fast 64-bit hash that tells results and cache entries apart. It is no defence against forgery. */
#ifndef TPC_HASH_H
#define TPC_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Continues `hash` over `size` bytes and their number. */
uint64_t tpc_hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
