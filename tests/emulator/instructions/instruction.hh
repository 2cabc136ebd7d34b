// Decoded instructions, and the table of what each mnemonic does. AMD's "Vega" and CDNA instruction set manuals are
// the reference.
//
// To add an instruction, add a line beside its relatives, in scalar.cc, vector_integer.cc, vector_float.cc or
// memory.cc.
#pragma once

#include "card/wavefront.hh"

#include <string>

// A scalar load may reach so many bytes beyond its first, since the compiler widens such loads.
constexpr u32 WIDEST_SCALAR_LOAD = 64;

// The bits of a register that an SDWA instruction reads or writes.
struct Field {
    int shift = 0, bits = 32;
};

struct Operand {
    enum class Kind { OFF, VECTOR, SCALAR, CONSTANT };

    Kind kind = Kind::OFF;
    int first = 0, registers = 1;
    u32 word = 0;            // a constant, for an instruction of 32 bits
    u64 pair = 0;            // and for one of 64
    bool is_real = false;    // the constant is written with a point
    bool is_literal = false; // it is a word of its own in the code, which as a double is the high word
    bool negated = false, absolute = false, sign_extended = false;
    Field field;
};

struct Instruction;
using Handler = void (*)(Wavefront &, const Instruction &);

struct Instruction {
    Handler run = nullptr;
    std::array<Operand, 5> operands;
    int operand_count = 0, first_source = 1;
    u64 next_address = 0;
    size_t branch_target = 0; // an index, as Wavefront::next

    // Memory
    i32 offset = 0, second_offset = 0;

    // Results
    float scale = 1;
    bool clamps = false;
    bool keeps_other_bits = false; // than those of the result's field; otherwise they are cleared

    // Packed halves. Bit k is for source k: whether the low or high result takes its high half, and negates it.
    std::array<u32, 2> takes_high = {0, 7}, negates = {0, 0};

    // DPP: the first source comes from other lanes
    bool moves_lanes = false;
    Lanes<i8> source_lane = {};     // -1: none
    bool zero_if_no_source = false; // otherwise such a lane is not written
    u32 row_mask = 15, bank_mask = 15;

    u32 indexed_operands = 0; // of s_set_gpr_idx_on

    const Operand &source(int k) const { return operands[first_source + k]; }
};

struct Definition {
    Handler run;
    int first_source; // among the operands: mostly after one result
};

void define(const std::string &mnemonic, Handler run, int first_source = 1);
// Null if the emulator lacks it.
const Definition *find_definition(const std::string &mnemonic);

void define_scalar_instructions();
void define_vector_integer_instructions();
void define_vector_float_instructions();
void define_memory_instructions();

// These take an instruction as llvm-objdump prints it. The mnemonic lacks the ending that tells the encoding.
std::string mnemonic_of(const std::string &text);
Instruction decode(const std::string &text, const Definition &definition);
