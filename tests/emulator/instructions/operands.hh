// Reads an instruction's sources and writes its results, with all that its modifiers do to them.
#pragma once

#include "instructions/instruction.hh"

inline u32 scalar_word(const Wavefront &wave, const Operand &operand) {
    return operand.kind == Operand::Kind::SCALAR ? wave.scalar[operand.first] : operand.word;
}

inline u64 scalar_pair(const Wavefront &wave, const Operand &operand) {
    return operand.kind == Operand::Kind::SCALAR ? wave.pair(operand.first) : operand.pair;
}

inline u64 lane_pair(const Wavefront &wave, const Operand &operand, u64 lane) {
    if (operand.kind != Operand::Kind::VECTOR) return scalar_pair(wave, operand);
    return wave.vector[operand.first][lane] | u64{wave.vector[operand.first + 1][lane]} << 32;
}

// Source number k of every lane. Flags are the bits of a pair of scalar registers, as 0 or 1.
Lanes<u32> read_words(const Wavefront &wave, const Instruction &instruction, int k);
Lanes<u64> read_pairs(const Wavefront &wave, const Instruction &instruction, int k);
Lanes<u64> read_doubles(const Wavefront &wave, const Instruction &instruction, int k);
Lanes<u32> read_flags(const Wavefront &wave, const Instruction &instruction, int k);

// These write the active lanes of the first operand; `word` counts its registers.
void write_words(Wavefront &wave, const Instruction &instruction, const Lanes<u32> &words, int word = 0);
void write_pairs(Wavefront &wave, const Instruction &instruction, const Lanes<u64> &pairs);
void write_floats(Wavefront &wave, const Instruction &instruction, Lanes<u32> floats, int word = 0);
void write_doubles(Wavefront &wave, const Instruction &instruction, Lanes<u64> doubles);
// Writes the last of the results, in which the bits of the other lanes become 0.
void write_flags(Wavefront &wave, const Instruction &instruction, const Lanes<u32> &flags);
