// What all parts of the emulator use. docs/backends.md says what it is for.
#pragma once

#include <array>
#include <cstdint>

// As in the names of instructions.
using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = int64_t;
using u64 = uint64_t;

constexpr int LANES = 64;
template <class T> using Lanes = std::array<T, LANES>;

#define EACH_LANE(lane) for (int lane = 0; lane < LANES; lane++)
#define EACH_LANE_OF(lane, mask)                                                                                       \
    for (u64 left_ = (mask), lane = 0; left_ && (lane = __builtin_ctzll(left_), true); left_ &= left_ - 1)

// What registers, LDS, scratch and the card's memory hold before they are written.
constexpr u8 NONSENSE = 0xbd;

// Ends the process with status 70, and names the kernel and the instruction if one is running.
[[noreturn]] void stop(const char *format, ...) __attribute__((format(printf, 1, 2)));

template <class T> T *pointer_to(u64 address) { return reinterpret_cast<T *>(address); }
inline u64 address_of(const void *pointer) { return reinterpret_cast<u64>(pointer); }
