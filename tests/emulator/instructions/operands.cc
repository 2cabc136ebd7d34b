#include "instructions/operands.hh"

#include <bit>

namespace {

// In two halves, since the compiler has vector instructions for that.
Lanes<u32> spread_bits(u64 bits) {
    const u32 low = static_cast<u32>(bits), high = static_cast<u32>(bits >> 32);
    Lanes<u32> flags;
    for (int lane = 0; lane < 32; lane++) {
        flags[lane] = low >> lane & 1;
        flags[lane + 32] = high >> lane & 1;
    }
    return flags;
}

u64 gather_bits(const Lanes<u32> &flags) {
    u32 low = 0, high = 0;
    for (int lane = 0; lane < 32; lane++) {
        low |= flags[lane] << lane;
        high |= flags[lane + 32] << lane;
    }
    return low | u64{high} << 32;
}

u32 register_index(const Wavefront &wave, int operand) {
    return wave.indexed_operands >> operand & 1 ? wave.scalar[M0] & 0xff : 0;
}

bool has_source_lane(const Wavefront &wave, const Instruction &instruction, int lane) {
    return instruction.source_lane[lane] >= 0 && wave.exec() >> instruction.source_lane[lane] & 1;
}

u64 written_lanes(const Wavefront &wave, const Instruction &instruction) {
    u64 lanes = wave.exec();
    if (!instruction.moves_lanes) return lanes;
    EACH_LANE (lane) {
        const bool has_value = instruction.zero_if_no_source || has_source_lane(wave, instruction, lane);
        const bool chosen = (instruction.row_mask >> lane / 16 & 1) && (instruction.bank_mask >> lane / 4 % 4 & 1);
        if (!has_value || !chosen) lanes &= ~(u64{1} << lane);
    }
    return lanes;
}

template <class Bits> void apply_signs(const Operand &operand, Lanes<Bits> &values) {
    constexpr Bits SIGN = Bits{1} << (8 * sizeof(Bits) - 1);
    if (operand.absolute)
        for (Bits &value : values) value &= ~SIGN;
    if (operand.negated)
        for (Bits &value : values) value ^= SIGN;
}

// Clamping is to the range from 0 to 1, and makes a NaN 0.
template <class Real, class Bits> void scale_and_clamp(const Instruction &instruction, Lanes<Bits> &values) {
    if (instruction.scale == 1 && !instruction.clamps) return;
    for (Bits &bits : values) {
        Real value = std::bit_cast<Real>(bits) * instruction.scale;
        if (instruction.clamps) value = value > 0 ? std::min<Real>(value, 1) : 0;
        bits = std::bit_cast<Bits>(value);
    }
}

} // namespace

Lanes<u32> read_words(const Wavefront &wave, const Instruction &instruction, int k) {
    const Operand &operand = instruction.source(k);
    Lanes<u32> words;
    if (operand.kind == Operand::Kind::VECTOR)
        words = wave.vector[operand.first + register_index(wave, k)];
    else
        words.fill(scalar_word(wave, operand));
    if (instruction.moves_lanes && k == 0) {
        const Lanes<u32> own = words;
        EACH_LANE (lane)
            words[lane] = has_source_lane(wave, instruction, lane) ? own[instruction.source_lane[lane]] : 0;
    }
    if (operand.field.bits < 32) {
        const int down = 32 - operand.field.bits, up = down - operand.field.shift;
        for (u32 &word : words)
            word = operand.sign_extended ? static_cast<i32>(word << up) >> down : word << up >> down;
    }
    apply_signs(operand, words);
    return words;
}

Lanes<u64> read_pairs(const Wavefront &wave, const Instruction &instruction, int k) {
    const Operand &operand = instruction.source(k);
    if (instruction.moves_lanes) stop("DPP on 64 bits is not emulated");
    Lanes<u64> pairs;
    if (operand.kind == Operand::Kind::VECTOR) {
        const Lanes<u32> &low = wave.vector[operand.first], &high = wave.vector[operand.first + 1];
        EACH_LANE (lane) pairs[lane] = low[lane] | u64{high[lane]} << 32;
    } else {
        pairs.fill(scalar_pair(wave, operand));
    }
    return pairs;
}

Lanes<u64> read_doubles(const Wavefront &wave, const Instruction &instruction, int k) {
    const Operand &operand = instruction.source(k);
    Lanes<u64> doubles = read_pairs(wave, instruction, k);
    if (operand.is_literal) doubles.fill(u64{operand.word} << 32);
    apply_signs(operand, doubles);
    return doubles;
}

Lanes<u32> read_flags(const Wavefront &wave, const Instruction &instruction, int k) {
    return spread_bits(scalar_pair(wave, instruction.source(k)));
}

void write_words(Wavefront &wave, const Instruction &instruction, const Lanes<u32> &words, int word) {
    const Operand &operand = instruction.operands[0];
    u32 *__restrict to = wave.vector[operand.first + word + register_index(wave, INDEXED_RESULT)].data();
    const int shift = operand.field.shift;
    const u32 field = ~u32{0} >> (32 - operand.field.bits) << shift;
    const u32 changed = instruction.keeps_other_bits ? field : ~u32{0};
    const Lanes<u32> written = spread_bits(written_lanes(wave, instruction));
    EACH_LANE (lane) {
        const u32 mask = changed & -written[lane];
        to[lane] = (words[lane] << shift & field & mask) | (to[lane] & ~mask);
    }
}

void write_pairs(Wavefront &wave, const Instruction &instruction, const Lanes<u64> &pairs) {
    for (int word = 0; word < 2; word++) {
        Lanes<u32> words;
        EACH_LANE (lane) words[lane] = static_cast<u32>(pairs[lane] >> 32 * word);
        write_words(wave, instruction, words, word);
    }
}

void write_floats(Wavefront &wave, const Instruction &instruction, Lanes<u32> floats, int word) {
    scale_and_clamp<float>(instruction, floats);
    write_words(wave, instruction, floats, word);
}

void write_doubles(Wavefront &wave, const Instruction &instruction, Lanes<u64> doubles) {
    scale_and_clamp<double>(instruction, doubles);
    write_pairs(wave, instruction, doubles);
}

void write_flags(Wavefront &wave, const Instruction &instruction, const Lanes<u32> &flags) {
    const Operand &operand = instruction.operands[instruction.first_source - 1];
    wave.set_pair(operand.first, gather_bits(flags) & written_lanes(wave, instruction));
}
