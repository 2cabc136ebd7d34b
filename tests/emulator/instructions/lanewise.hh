// Makes a vector instruction of a lambda that does the work of one lane:
//
//     lanewise("v_add_f32", [](float a, float b) { return a + b; });
//
// The types of its parameters and result say how registers are read and written. 64 bits are a pair of registers, 16
// the low half of one, and a bool is the lane's bit in a pair of scalar registers.
#pragma once

#include "instructions/operands.hh"

#include <bit>
#include <type_traits>

template <class T> using BitsOf = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T> T from_bits(BitsOf<T> bits) {
    if constexpr (std::is_floating_point_v<T>)
        return std::bit_cast<T>(bits);
    else
        return static_cast<T>(bits);
}

// The bits above 16 become 0.
template <class T> BitsOf<T> to_bits(T value) {
    if constexpr (std::is_floating_point_v<T>)
        return std::bit_cast<BitsOf<T>>(value);
    else if constexpr (sizeof(T) == 2)
        return static_cast<u16>(value);
    else
        return static_cast<BitsOf<T>>(value);
}

template <class T> Lanes<BitsOf<T>> read_source(const Wavefront &wave, const Instruction &instruction, int k) {
    if constexpr (std::is_same_v<T, bool>)
        return read_flags(wave, instruction, k);
    else if constexpr (std::is_same_v<T, double>)
        return read_doubles(wave, instruction, k);
    else if constexpr (sizeof(T) == 8)
        return read_pairs(wave, instruction, k);
    else
        return read_words(wave, instruction, k);
}

template <class T> void write_result(Wavefront &wave, const Instruction &instruction, const Lanes<BitsOf<T>> &bits) {
    if (instruction.takes_high[0]) stop("op_sel is not emulated for this instruction");
    if (instruction.clamps && !std::is_floating_point_v<T>) stop("clamp is not emulated for this instruction");
    if constexpr (std::is_same_v<T, bool>)
        write_flags(wave, instruction, bits);
    else if constexpr (std::is_same_v<T, float>)
        write_floats(wave, instruction, bits);
    else if constexpr (std::is_same_v<T, double>)
        write_doubles(wave, instruction, bits);
    else if constexpr (sizeof(T) == 8)
        write_pairs(wave, instruction, bits);
    else
        write_words(wave, instruction, bits);
}

// `Call` is the type of the lambda's operator(), from which its signature is taken.
template <class Operation, class Call = decltype(&Operation::operator())> struct Lanewise;

template <class Operation, class Result, class... Sources>
struct Lanewise<Operation, Result (Operation::*)(Sources...) const> {
    using Results = Lanes<BitsOf<Result>>;

    static Results apply(const Lanes<BitsOf<Sources>> &...sources) {
        Results results;
        EACH_LANE (lane) results[lane] = to_bits(Operation{}(from_bits<Sources>(sources[lane])...));
        return results;
    }

    static Results compute(const Wavefront &wave, const Instruction &instruction) {
        return compute(wave, instruction, std::index_sequence_for<Sources...>{});
    }

    template <size_t... K>
    static Results compute(const Wavefront &wave, const Instruction &instruction, std::index_sequence<K...>) {
        return apply(read_source<Sources>(wave, instruction, K)...);
    }

    static void run(Wavefront &wave, const Instruction &instruction) {
        write_result<Result>(wave, instruction, compute(wave, instruction));
    }
};

template <class Operation> void lanewise(const std::string &mnemonic, Operation) {
    define(mnemonic, Lanewise<Operation>::run);
}

// For an instruction whose second result, a flag for each lane, matters to no code that is emulated. It becomes 0.
template <class Operation> void lanewise_without_flags(const std::string &mnemonic, Operation) {
    const auto run = [](Wavefront &wave, const Instruction &instruction) {
        Lanewise<Operation>::run(wave, instruction);
        write_flags(wave, instruction, {});
    };
    define(mnemonic, run, 2);
}

// The comparisons that integers and reals have in common. `type` is the end of the mnemonic: "_u32".
template <class T> void define_orderings(const std::string &type) {
    lanewise("v_cmp_eq" + type, [](T a, T b) { return a == b; });
    lanewise("v_cmp_lt" + type, [](T a, T b) { return a < b; });
    lanewise("v_cmp_le" + type, [](T a, T b) { return a <= b; });
    lanewise("v_cmp_gt" + type, [](T a, T b) { return a > b; });
    lanewise("v_cmp_ge" + type, [](T a, T b) { return a >= b; });
}
