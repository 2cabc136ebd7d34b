// The vector unit's moves, and its work on integers and bits. "rev" in a mnemonic swaps the first two sources.
#include "instructions/bit_fields.hh"
#include "instructions/lanewise.hh"

#include <limits>

using std::max;
using std::min;
using std::string;

namespace {

u32 low_24(u32 word) { return word & 0xffffff; }
i64 signed_low_24(i32 word) { return bit_field(word, 0, 24); }

template <class T> T median(T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }

// An exact result as a T: wrapped around, or with the modifier "clamp" the nearest.
template <class T> T narrowed(i64 exact, bool clamps) {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(clamps ? min<i64>(max<i64>(exact, Limits::min()), Limits::max()) : exact);
}

// Each byte of `choices` names one of eight bytes, the sign of one of four halves, 0x00 or 0xff.
u32 permute_bytes(u64 bytes, u32 choices) {
    u32 result = 0;
    for (int place = 0; place < 4; place++) {
        const u32 choice = choices >> 8 * place & 0xff;
        u32 byte = choice == 12 ? 0 : 0xff;
        if (choice < 8)
            byte = bytes >> 8 * choice & 0xff;
        else if (choice < 12)
            byte = (bytes >> (16 * (choice - 8) + 15) & 1) * 0xff;
        result |= byte << 8 * place;
    }
    return result;
}

u64 joined(u32 high, u32 low) { return u64{high} << 32 | low; }

// ---- other forms than lanewise ----

// The lambda gives the exact result of two sources of type T.
template <class T, class Operation> void clampable(const string &mnemonic, Operation) {
    define(mnemonic, [](Wavefront &wave, const Instruction &instruction) {
        const Lanes<u32> a = read_words(wave, instruction, 0), b = read_words(wave, instruction, 1);
        const bool clamps = instruction.clamps;
        Lanes<u32> results;
        EACH_LANE (lane)
            results[lane] = to_bits(narrowed<T>(Operation{}(from_bits<T>(a[lane]), from_bits<T>(b[lane])), clamps));
        write_words(wave, instruction, results);
    });
}

// Likewise, for both halves of the registers.
template <class T, class Operation> void packed(const string &mnemonic, Operation) {
    define(mnemonic, [](Wavefront &wave, const Instruction &instruction) {
        const Lanes<u32> a = read_words(wave, instruction, 0), b = read_words(wave, instruction, 1);
        Lanes<u32> results = {};
        for (int half = 0; half < 2; half++) {
            const u32 high = instruction.takes_high[half], a_shift = high & 1 ? 16 : 0, b_shift = high & 2 ? 16 : 0;
            EACH_LANE (lane) {
                const i64 exact = Operation{}(from_bits<T>(a[lane] >> a_shift), from_bits<T>(b[lane] >> b_shift));
                results[lane] |= to_bits(narrowed<T>(exact, instruction.clamps)) << 16 * half;
            }
        }
        write_words(wave, instruction, results);
    });
}

// The lambda gives 33 bits, of which the highest goes to the second result.
template <class Operation> void with_carry(const string &mnemonic, Operation) {
    const auto run = [](Wavefront &wave, const Instruction &instruction) {
        const Lanes<u64> exact = Lanewise<Operation>::compute(wave, instruction);
        Lanes<u32> words, carries;
        EACH_LANE (lane) {
            words[lane] = static_cast<u32>(exact[lane]);
            carries[lane] = exact[lane] >> 32 & 1;
        }
        write_result<u32>(wave, instruction, words);
        write_flags(wave, instruction, carries);
    };
    define(mnemonic, run, 2);
}

// The instructions of 16 bits that came with gfx9 leave the high half of their result as it was.
template <class Operation> void into_low_half(const string &mnemonic, Operation) {
    define(mnemonic, [](Wavefront &wave, const Instruction &instruction) {
        Lanes<u32> words = Lanewise<Operation>::compute(wave, instruction);
        EACH_LANE (lane) words[lane] |= wave.vector[instruction.operands[0].first][lane] & 0xffff0000;
        write_result<u32>(wave, instruction, words);
    });
}

// ---- single instructions ----

// Adds to the second source how many bits the first has for the lanes before this one. Its bit 0 is for FIRST_LANE.
template <int FIRST_LANE> void count_earlier_lanes(Wavefront &wave, const Instruction &instruction) {
    const Lanes<u32> masks = read_words(wave, instruction, 0);
    Lanes<u32> sums = read_words(wave, instruction, 1);
    EACH_LANE (lane) sums[lane] += std::popcount(u64{masks[lane]} << FIRST_LANE & ((u64{1} << lane) - 1));
    write_words(wave, instruction, sums);
}

void multiply_add_wide(Wavefront &wave, const Instruction &instruction) {
    const Lanes<u32> a = read_words(wave, instruction, 0), b = read_words(wave, instruction, 1);
    Lanes<u64> sums = read_pairs(wave, instruction, 2);
    Lanes<u32> carries;
    EACH_LANE (lane) carries[lane] = __builtin_add_overflow(u64{a[lane]} * b[lane], sums[lane], &sums[lane]);
    write_result<u64>(wave, instruction, sums);
    write_flags(wave, instruction, carries);
}

// ---- the table ----

void define_moves() {
    for (const char *mnemonic : {"v_mov_b32", "v_accvgpr_write_b32", "v_accvgpr_read_b32", "v_accvgpr_mov_b32"})
        lanewise(mnemonic, [](u32 a) { return a; });
    lanewise("v_mov_b64", [](u64 a) { return a; });
    lanewise("v_cndmask_b32", [](u32 a, u32 b, bool second) { return second ? b : a; });
    define("v_swap_b32", [](Wavefront &wave, const Instruction &instruction) {
        Lanes<u32> &a = wave.vector[instruction.operands[0].first], &b = wave.vector[instruction.operands[1].first];
        EACH_LANE_OF (lane, wave.exec()) std::swap(a[lane], b[lane]);
    });
    define("v_readfirstlane_b32", [](Wavefront &wave, const Instruction &instruction) {
        const int lane = std::countr_zero(wave.exec()) % LANES;
        wave.scalar[instruction.operands[0].first] = wave.vector[instruction.source(0).first][lane];
    });
    define("v_readlane_b32", [](Wavefront &wave, const Instruction &instruction) {
        const u32 lane = scalar_word(wave, instruction.source(1)) % LANES;
        wave.scalar[instruction.operands[0].first] = wave.vector[instruction.source(0).first][lane];
    });
    define("v_writelane_b32", [](Wavefront &wave, const Instruction &instruction) {
        const u32 lane = scalar_word(wave, instruction.source(1)) % LANES;
        wave.vector[instruction.operands[0].first][lane] = scalar_word(wave, instruction.source(0));
    });
}

void define_logic() {
    lanewise("v_not_b32", [](u32 a) { return ~a; });
    lanewise("v_and_b32", [](u32 a, u32 b) { return a & b; });
    lanewise("v_or_b32", [](u32 a, u32 b) { return a | b; });
    lanewise("v_xor_b32", [](u32 a, u32 b) { return a ^ b; });
    lanewise("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
    lanewise("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
    lanewise("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
    lanewise("v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
}

void define_shifts() {
    lanewise("v_lshlrev_b16", [](u32 shift, u16 a) -> u16 { return a << shift % 16; });
    lanewise("v_lshrrev_b16", [](u32 shift, u16 a) -> u16 { return a >> shift % 16; });
    lanewise("v_ashrrev_i16", [](u32 shift, i16 a) -> i16 { return a >> shift % 16; });
    lanewise("v_lshlrev_b32", [](u32 shift, u32 a) { return a << shift % 32; });
    lanewise("v_lshrrev_b32", [](u32 shift, u32 a) { return a >> shift % 32; });
    lanewise("v_ashrrev_i32", [](u32 shift, i32 a) { return a >> shift % 32; });
    lanewise("v_lshlrev_b64", [](u32 shift, u64 a) { return a << shift % 64; });
    lanewise("v_lshrrev_b64", [](u32 shift, u64 a) { return a >> shift % 64; });
    lanewise("v_ashrrev_i64", [](u32 shift, i64 a) { return a >> shift % 64; });
    lanewise("v_lshl_or_b32", [](u32 a, u32 shift, u32 b) { return a << shift % 32 | b; });
    lanewise("v_lshl_add_u32", [](u32 a, u32 shift, u32 b) { return (a << shift % 32) + b; });
    lanewise("v_lshl_add_u64", [](u64 a, u32 shift, u64 b) { return (a << shift % 8) + b; });
    lanewise("v_add_lshl_u32", [](u32 a, u32 b, u32 shift) { return (a + b) << shift % 32; });
    lanewise("v_alignbit_b32", [](u32 a, u32 b, u32 shift) -> u32 { return joined(a, b) >> shift % 32; });
    lanewise("v_alignbyte_b32", [](u32 a, u32 b, u32 bytes) -> u32 { return joined(a, b) >> 8 * (bytes % 4); });
}

void define_bit_fields() {
    lanewise("v_bfe_u32", [](u32 a, u32 shift, u32 bits) { return bit_field(a, shift, bits % 32); });
    lanewise("v_bfe_i32", [](i32 a, u32 shift, u32 bits) { return bit_field(a, shift, bits % 32); });
    lanewise("v_bfm_b32", [](u32 bits, u32 shift) { return bit_mask(bits, shift); });
    lanewise("v_bfrev_b32", [](u32 a) { return reversed_bits(a); });
    lanewise("v_perm_b32", [](u32 a, u32 b, u32 choices) { return permute_bytes(joined(a, b), choices); });
    lanewise("v_bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; });
    lanewise("v_ffbl_b32", [](u32 a) { return first_one_from_below(a); });
    lanewise("v_ffbh_u32", [](u32 a) { return first_one_from_above(a); });
    lanewise("v_ffbh_i32", [](i32 a) { return first_unlike_sign(a); });
    define("v_mbcnt_lo_u32_b32", count_earlier_lanes<0>);
    define("v_mbcnt_hi_u32_b32", count_earlier_lanes<32>);
}

template <class T> void define_sums(const string &type) {
    clampable<T>("v_add" + type, [](i64 a, i64 b) { return a + b; });
    clampable<T>("v_sub" + type, [](i64 a, i64 b) { return a - b; });
    clampable<T>("v_subrev" + type, [](i64 a, i64 b) { return b - a; });
}

void define_other_sums() {
    lanewise("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
    lanewise("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
    lanewise("v_sad_u32", [](u32 a, u32 b, u32 c) { return max(a, b) - min(a, b) + c; });
    with_carry("v_add_co_u32", [](u32 a, u32 b) { return u64{a} + b; });
    with_carry("v_sub_co_u32", [](u32 a, u32 b) { return u64{a} - b; });
    with_carry("v_subrev_co_u32", [](u32 a, u32 b) { return u64{b} - a; });
    with_carry("v_addc_co_u32", [](u32 a, u32 b, bool carry) { return u64{a} + b + carry; });
    with_carry("v_subb_co_u32", [](u32 a, u32 b, bool borrow) { return u64{a} - b - borrow; });
    with_carry("v_subbrev_co_u32", [](u32 a, u32 b, bool borrow) { return u64{b} - a - borrow; });
}

void define_products() {
    lanewise("v_mul_lo_u16", [](u32 a, u32 b) -> u16 { return a * b; });
    lanewise("v_mad_legacy_u16", [](u32 a, u32 b, u32 c) -> u16 { return a * b + c; });
    into_low_half("v_mad_u16", [](u32 a, u32 b, u32 c) -> u16 { return a * b + c; });
    lanewise("v_mul_u32_u24", [](u32 a, u32 b) { return low_24(a) * low_24(b); });
    lanewise("v_mul_i32_i24", [](i32 a, i32 b) -> u32 { return signed_low_24(a) * signed_low_24(b); });
    lanewise("v_mul_hi_u32_u24", [](u32 a, u32 b) -> u32 { return u64{low_24(a)} * low_24(b) >> 32; });
    lanewise("v_mul_hi_i32_i24", [](i32 a, i32 b) -> u32 { return signed_low_24(a) * signed_low_24(b) >> 32; });
    lanewise("v_mad_u32_u24", [](u32 a, u32 b, u32 c) { return low_24(a) * low_24(b) + c; });
    lanewise("v_mad_i32_i24", [](i32 a, i32 b, i32 c) -> u32 { return signed_low_24(a) * signed_low_24(b) + c; });
    lanewise("v_mul_lo_u32", [](u32 a, u32 b) { return a * b; });
    lanewise("v_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; });
    lanewise("v_mul_hi_i32", [](i32 a, i32 b) -> u32 { return i64{a} * b >> 32; });
    define("v_mad_u64_u32", multiply_add_wide, 2);
    lanewise_without_flags("v_mad_i64_i32", [](i32 a, i32 b, u64 c) { return i64{a} * b + c; });
}

template <class T> void define_extremes(const string &type) {
    const auto of_three = [](const string &mnemonic, auto operation) {
        if constexpr (sizeof(T) == 2)
            into_low_half(mnemonic, operation);
        else
            lanewise(mnemonic, operation);
    };
    lanewise("v_min" + type, [](T a, T b) { return min(a, b); });
    lanewise("v_max" + type, [](T a, T b) { return max(a, b); });
    of_three("v_min3" + type, [](T a, T b, T c) { return min(min(a, b), c); });
    of_three("v_max3" + type, [](T a, T b, T c) { return max(max(a, b), c); });
    of_three("v_med3" + type, [](T a, T b, T c) { return median(a, b, c); });
}

template <class T> void define_packed(const string &type) {
    packed<T>("v_pk_add" + type, [](i64 a, i64 b) { return a + b; });
    packed<T>("v_pk_sub" + type, [](i64 a, i64 b) { return a - b; });
    packed<T>("v_pk_min" + type, [](i64 a, i64 b) { return min(a, b); });
    packed<T>("v_pk_max" + type, [](i64 a, i64 b) { return max(a, b); });
}

void define_other_packed() {
    packed<u16>("v_pk_mul_lo_u16", [](i64 a, i64 b) { return a * b; });
    packed<u16>("v_pk_lshlrev_b16", [](u32 shift, u16 a) -> u16 { return a << shift % 16; });
    packed<u16>("v_pk_lshrrev_b16", [](u32 shift, u16 a) { return a >> shift % 16; });
    packed<i16>("v_pk_ashrrev_i16", [](u32 shift, i16 a) { return a >> shift % 16; });
}

template <class T> void define_comparisons(const string &type) {
    define_orderings<T>(type);
    lanewise("v_cmp_ne" + type, [](T a, T b) { return a != b; });
}

} // namespace

void define_vector_integer_instructions() {
    define_moves();
    define_logic();
    define_shifts();
    define_bit_fields();
    define_sums<u16>("_u16");
    define_sums<u32>("_u32");
    define_sums<i32>("_i32");
    define_other_sums();
    define_products();
    define_extremes<u16>("_u16");
    define_extremes<i16>("_i16");
    define_extremes<u32>("_u32");
    define_extremes<i32>("_i32");
    define_packed<u16>("_u16");
    define_packed<i16>("_i16");
    define_other_packed();
    define_comparisons<u16>("_u16");
    define_comparisons<i16>("_i16");
    define_comparisons<u32>("_u32");
    define_comparisons<i32>("_i32");
    define_comparisons<u64>("_u64");
    define_comparisons<i64>("_i64");
}
