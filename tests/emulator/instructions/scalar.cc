// The scalar unit: arithmetic on what a whole wavefront shares, and the flow of control.
//
// As in lanewise.hh, a lambda's types say how its operands are read. Here a bool is the condition code, SCC.
#include "card/code_object.hh"
#include "instructions/bit_fields.hh"
#include "instructions/operands.hh"

using std::string;

namespace {

// What an instruction makes of SCC. For CARRY and SIGNED_OVERFLOW, the lambda gives a result of 32 bits in 64, so that
// nothing is lost. A TEST has no other result.
enum Scc { KEPT, NONZERO, CARRY, SIGNED_OVERFLOW, TEST };

// As `first_source`, for an instruction that has no result, or whose result is also its first source.
constexpr int FROM_FIRST_OPERAND = 0;

template <class T> T read_source(const Wavefront &wave, const Instruction &instruction, int k) {
    if constexpr (std::is_same_v<T, bool>)
        return wave.scc;
    else if constexpr (sizeof(T) == 8)
        return static_cast<T>(scalar_pair(wave, instruction.source(k)));
    else
        return static_cast<T>(scalar_word(wave, instruction.source(k)));
}

template <Scc RULE, class T> void write_result(Wavefront &wave, const Instruction &instruction, T result) {
    const int to = instruction.operands[0].first;
    if (RULE == CARRY) wave.scc = static_cast<u64>(result) > UINT32_MAX;
    if (RULE == SIGNED_OVERFLOW) wave.scc = static_cast<i64>(result) != static_cast<i32>(result);
    if (RULE == NONZERO || RULE == TEST) wave.scc = result != 0;
    if (RULE == TEST) return;
    if (sizeof(T) == 8 && (RULE == KEPT || RULE == NONZERO))
        wave.set_pair(to, result);
    else
        wave.scalar[to] = static_cast<u32>(result);
}

template <class Operation, class Result, class... Sources>
Result compute(const Wavefront &wave, const Instruction &instruction, Result (Operation::*)(Sources...) const) {
    return [&]<size_t... K>(std::index_sequence<K...>) {
        return Operation{}(read_source<Sources>(wave, instruction, K)...);
    }
    (std::index_sequence_for<Sources...>{});
}

template <Scc RULE, class Operation> void scalar(const string &mnemonic, Operation, int first_source = 1) {
    const auto run = [](Wavefront &wave, const Instruction &instruction) {
        write_result<RULE>(wave, instruction, compute(wave, instruction, &Operation::operator()));
    };
    define(mnemonic, run, RULE == TEST ? FROM_FIRST_OPERAND : first_source);
}

// The first source if the test holds, and otherwise the second.
template <class Test> void choice(const string &mnemonic, Test) {
    define(mnemonic, [](Wavefront &wave, const Instruction &instruction) {
        wave.scc = compute(wave, instruction, &Test::operator());
        write_result<KEPT>(wave, instruction, read_source<u32>(wave, instruction, wave.scc ? 0 : 1));
    });
}

void define_moves() {
    scalar<KEPT>("s_mov_b32", [](u32 a) { return a; });
    scalar<KEPT>("s_mov_b64", [](u64 a) { return a; });
    scalar<KEPT>("s_movk_i32", [](i16 a) -> i32 { return a; });
    scalar<KEPT>("s_getreg_b32", [](u32 a) { return a; }); // the decoder knows the values
    scalar<KEPT>("s_cselect_b32", [](u32 a, u32 b, bool scc) { return scc ? a : b; });
    scalar<KEPT>("s_cselect_b64", [](u64 a, u64 b, bool scc) { return scc ? a : b; });
    scalar<KEPT>("s_sext_i32_i16", [](i16 a) -> i32 { return a; });
    scalar<KEPT>("s_sext_i32_i8", [](i32 a) { return bit_field(a, 0, 8); });
    scalar<KEPT>("s_pack_ll_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | b << 16; });
    scalar<KEPT>("s_pack_lh_b32_b16", [](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff0000); });
    scalar<KEPT>("s_pack_hh_b32_b16", [](u32 a, u32 b) { return a >> 16 | (b & 0xffff0000); });
}

void define_arithmetic() {
    scalar<CARRY>("s_add_u32", [](u32 a, u32 b) { return u64{a} + b; });
    scalar<CARRY>("s_sub_u32", [](u32 a, u32 b) { return u64{a} - b; });
    scalar<CARRY>("s_addc_u32", [](u32 a, u32 b, bool carry) { return u64{a} + b + carry; });
    scalar<CARRY>("s_subb_u32", [](u32 a, u32 b, bool borrow) { return u64{a} - b - borrow; });
    scalar<CARRY>("s_lshl1_add_u32", [](u32 a, u32 b) { return (u64{a} << 1) + b; });
    scalar<CARRY>("s_lshl2_add_u32", [](u32 a, u32 b) { return (u64{a} << 2) + b; });
    scalar<CARRY>("s_lshl3_add_u32", [](u32 a, u32 b) { return (u64{a} << 3) + b; });
    scalar<CARRY>("s_lshl4_add_u32", [](u32 a, u32 b) { return (u64{a} << 4) + b; });
    scalar<SIGNED_OVERFLOW>("s_add_i32", [](i32 a, i32 b) { return i64{a} + b; });
    scalar<SIGNED_OVERFLOW>("s_sub_i32", [](i32 a, i32 b) { return i64{a} - b; });
    scalar<KEPT>("s_mul_i32", [](u32 a, u32 b) { return a * b; });
    scalar<KEPT>("s_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; });
    scalar<KEPT>("s_mul_hi_i32", [](i32 a, i32 b) -> u32 { return i64{a} * b >> 32; });
    scalar<NONZERO>("s_abs_i32", [](i32 a) -> u32 { return a < 0 ? -i64{a} : a; });
    choice("s_min_i32", [](i32 a, i32 b) { return a < b; });
    choice("s_max_i32", [](i32 a, i32 b) { return a > b; });
    choice("s_min_u32", [](u32 a, u32 b) { return a < b; });
    choice("s_max_u32", [](u32 a, u32 b) { return a > b; });

    const auto add_constant = [](i32 a, i16 b) { return i64{a} + b; };
    const auto multiply_by_constant = [](u32 a, i16 b) { return a * b; };
    scalar<SIGNED_OVERFLOW>("s_addk_i32", add_constant, FROM_FIRST_OPERAND);
    scalar<KEPT>("s_mulk_i32", multiply_by_constant, FROM_FIRST_OPERAND);
}

// For 32 bits, for 64, and on the active lanes, whose old mask is the result.
template <class Operation> void logic(const string &name, Operation) {
    scalar<NONZERO>(name + "_b32", [](u32 a, u32 b) -> u32 { return Operation{}(a, b); });
    scalar<NONZERO>(name + "_b64", Operation{});
    define(name + "_saveexec_b64", [](Wavefront &wave, const Instruction &instruction) {
        const u64 before = wave.exec(), after = Operation{}(read_source<u64>(wave, instruction, 0), before);
        write_result<KEPT>(wave, instruction, before);
        wave.set_pair(EXEC, after);
        wave.scc = after != 0;
    });
}

void define_logic() {
    logic("s_and", [](u64 a, u64 b) { return a & b; });
    logic("s_or", [](u64 a, u64 b) { return a | b; });
    logic("s_xor", [](u64 a, u64 b) { return a ^ b; });
    logic("s_andn2", [](u64 a, u64 b) { return a & ~b; });
    logic("s_orn2", [](u64 a, u64 b) { return a | ~b; });
    logic("s_nand", [](u64 a, u64 b) { return ~(a & b); });
    logic("s_nor", [](u64 a, u64 b) { return ~(a | b); });
    logic("s_xnor", [](u64 a, u64 b) { return ~(a ^ b); });
}

template <class T> void define_bit_operations() {
    using Signed = std::make_signed_t<T>;
    constexpr u32 WIDTH = 8 * sizeof(T);
    const string width = std::to_string(WIDTH);
    scalar<NONZERO>("s_not_b" + width, [](T a) { return ~a; });
    scalar<NONZERO>("s_lshl_b" + width, [](T a, u32 shift) { return a << shift % WIDTH; });
    scalar<NONZERO>("s_lshr_b" + width, [](T a, u32 shift) { return a >> shift % WIDTH; });
    scalar<NONZERO>("s_ashr_i" + width, [](Signed a, u32 shift) { return a >> shift % WIDTH; });
    scalar<NONZERO>("s_bfe_u" + width, [](T a, u32 field) { return bit_field(a, field, field >> 16 & 127); });
    scalar<NONZERO>("s_bfe_i" + width, [](Signed a, u32 field) { return bit_field(a, field, field >> 16 & 127); });
    scalar<NONZERO>("s_bcnt1_i32_b" + width, [](T a) { return std::popcount(a); });
    scalar<KEPT>("s_brev_b" + width, [](T a) { return reversed_bits(a); });
    scalar<KEPT>("s_ff1_i32_b" + width, [](T a) { return first_one_from_below(a); });
    scalar<KEPT>("s_flbit_i32_b" + width, [](T a) { return first_one_from_above(a); });
    scalar<TEST>("s_bitcmp1_b" + width, [](T a, u32 bit) { return a >> bit % WIDTH & 1; });
    scalar<TEST>("s_bitcmp0_b" + width, [](T a, u32 bit) { return ~a >> bit % WIDTH & 1; });
}

void define_word_operations() {
    scalar<KEPT>("s_bfm_b32", [](u32 bits, u32 shift) { return bit_mask(bits, shift); });
    scalar<KEPT>("s_flbit_i32", [](i32 a) { return first_unlike_sign(a); });

    const auto set_bit = [](u32 a, u32 bit) { return a | 1u << bit % 32; };
    const auto clear_bit = [](u32 a, u32 bit) { return a & ~(1u << bit % 32); };
    scalar<KEPT>("s_bitset1_b32", set_bit, FROM_FIRST_OPERAND);
    scalar<KEPT>("s_bitset0_b32", clear_bit, FROM_FIRST_OPERAND);
}

// The second source is read as a `Second`.
template <class T, class Second> void define_comparisons(const string &family, const string &type) {
    scalar<TEST>(family + "_eq" + type, [](T a, Second b) { return a == b; });
    scalar<TEST>(family + "_lg" + type, [](T a, Second b) { return a != b; });
    scalar<TEST>(family + "_lt" + type, [](T a, Second b) { return a < b; });
    scalar<TEST>(family + "_le" + type, [](T a, Second b) { return a <= b; });
    scalar<TEST>(family + "_gt" + type, [](T a, Second b) { return a > b; });
    scalar<TEST>(family + "_ge" + type, [](T a, Second b) { return a >= b; });
}

template <class Condition> void branch(const string &mnemonic, Condition) {
    define(mnemonic, [](Wavefront &wave, const Instruction &instruction) {
        if (Condition{}(wave)) wave.next = instruction.branch_target;
    });
}

void define_control() {
    branch("s_branch", [](const Wavefront &) { return true; });
    branch("s_cbranch_scc0", [](const Wavefront &wave) { return !wave.scc; });
    branch("s_cbranch_scc1", [](const Wavefront &wave) { return wave.scc; });
    branch("s_cbranch_execz", [](const Wavefront &wave) { return wave.exec() == 0; });
    branch("s_cbranch_execnz", [](const Wavefront &wave) { return wave.exec() != 0; });
    branch("s_cbranch_vccz", [](const Wavefront &wave) { return wave.pair(VCC) == 0; });
    branch("s_cbranch_vccnz", [](const Wavefront &wave) { return wave.pair(VCC) != 0; });
    define("s_getpc_b64", [](Wavefront &wave, const Instruction &instruction) {
        write_result<KEPT>(wave, instruction, instruction.next_address);
    });
    define("s_setpc_b64", [](Wavefront &wave, const Instruction &instruction) {
        wave.next = wave.code->index_at(scalar_pair(wave, instruction.operands[0]));
    });
    define("s_swappc_b64", [](Wavefront &wave, const Instruction &instruction) {
        wave.next = wave.code->index_at(scalar_pair(wave, instruction.source(0)));
        write_result<KEPT>(wave, instruction, instruction.next_address);
    });
    define("s_barrier", [](Wavefront &wave, const Instruction &) { wave.state = Wavefront::State::AT_BARRIER; });
    define("s_endpgm", [](Wavefront &wave, const Instruction &) { wave.state = Wavefront::State::ENDED; });
    define("s_trap", [](Wavefront &, const Instruction &) { stop("the kernel traps"); });
    define("s_set_gpr_idx_on", [](Wavefront &wave, const Instruction &instruction) {
        wave.scalar[M0] = scalar_word(wave, instruction.operands[0]);
        wave.indexed_operands = instruction.indexed_operands;
    });
    define("s_set_gpr_idx_off", [](Wavefront &wave, const Instruction &) { wave.indexed_operands = 0; });

    // There are no caches here, and nothing to wait for.
    for (const char *mnemonic : {"s_nop", "v_nop", "s_waitcnt", "s_sleep", "s_setprio", "s_code_end", "s_dcache_wb",
                                 "buffer_wbinvl1", "buffer_wbinvl1_vol", "buffer_invl2", "buffer_wbl2", "buffer_inv"})
        define(mnemonic, [](Wavefront &, const Instruction &) {});
}

} // namespace

void define_scalar_instructions() {
    define_moves();
    define_arithmetic();
    define_logic();
    define_bit_operations<u32>();
    define_bit_operations<u64>();
    define_word_operations();
    define_comparisons<i32, i32>("s_cmp", "_i32");
    define_comparisons<u32, u32>("s_cmp", "_u32");
    define_comparisons<u64, u64>("s_cmp", "_u64");
    define_comparisons<i32, i16>("s_cmpk", "_i32");
    define_comparisons<u32, u16>("s_cmpk", "_u32");
    define_control();
}
