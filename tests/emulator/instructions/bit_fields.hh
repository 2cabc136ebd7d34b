// Operations on bits that the scalar and the vector unit both have.
#pragma once

#include "card/basics.hh"

#include <bit>

// A field that would reach beyond the word ends with it. A signed type has its field's sign extended.
template <class T> T bit_field(T word, u32 shift, u32 bits) {
    constexpr u32 WIDTH = 8 * sizeof(T);
    const u32 unused = WIDTH - (bits < WIDTH ? bits : WIDTH);
    return bits ? static_cast<T>(word >> shift % WIDTH << unused) >> unused : 0;
}

inline u32 bit_mask(u32 bits, u32 shift) { return ((1u << bits % 32) - 1) << shift % 32; }

template <class T> T reversed_bits(T word) {
    T reversed = 0;
    for (u32 bit = 0; bit < 8 * sizeof(T); bit++) reversed = reversed << 1 | (word >> bit & 1);
    return reversed;
}

// These give -1 if there is no such bit.
template <class T> i32 first_one_from_below(T word) { return word ? std::countr_zero(word) : -1; }
template <class T> i32 first_one_from_above(T word) { return word ? std::countl_zero(word) : -1; }
inline i32 first_unlike_sign(i32 word) { return first_one_from_above<u32>(word < 0 ? ~word : word); }
