// The state of 64 lanes that run in step.
#pragma once

#include "card/basics.hh"

#include <span>
#include <vector>

class CodeObject;

// Scalar registers with names of their own, and where the accumulation registers lie among the vector registers.
enum { FLAT_SCRATCH = 102, VCC = 106, M0 = 124, EXEC = 126, SCALAR_REGISTERS = 128 };
enum { FIRST_ACCUMULATOR = 256, VECTOR_REGISTERS = 512 };

// The high words of the flat addresses that mean LDS and scratch.
constexpr u32 LDS_APERTURE = 0x10000, SCRATCH_APERTURE = 0x20000;

// After s_set_gpr_idx_on, M0 is added to the register numbers of some operands: bit k is source k, and this the result.
constexpr int INDEXED_RESULT = 3;

struct Wavefront {
    enum class State { RUNNING, AT_BARRIER, ENDED };

    alignas(64) std::array<Lanes<u32>, VECTOR_REGISTERS> vector;
    std::array<u32, SCALAR_REGISTERS> scalar;
    bool scc; // the scalar condition code
    u32 indexed_operands;

    State state;
    CodeObject *code;
    size_t next; // the index of an instruction of `code`

    std::span<u8> lds;       // the block's
    std::vector<u8> scratch; // lane after lane

    u64 pair(int first) const { return scalar[first] | u64{scalar[first + 1]} << 32; }
    void set_pair(int first, u64 value) {
        scalar[first] = static_cast<u32>(value);
        scalar[first + 1] = static_cast<u32>(value >> 32);
    }
    // The lanes that are active.
    u64 exec() const { return pair(EXEC); }
};
