// The vector unit's work on floats and doubles.
//
// Where the hardware only approximates, the result here is as bad as AMD allows, so that code which takes it for exact
// gives other bytes than the CPU.
#include "instructions/lanewise.hh"

#include <cmath>
#include <limits>

using std::string;

namespace {

// ---- arithmetic that differs from C's ----

// A NaN loses against a number, and -0 is less than +0.
template <class Real> Real least(Real a, Real b) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
    return a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class Real> Real greatest(Real a, Real b) { return -least(-a, -b); }

float median(float a, float b, float c) {
    if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return least(least(a, b), c);
    return greatest(least(a, b), least(greatest(a, b), c));
}

// A denormal becomes 0.
float flushed(float a) { return std::abs(a) < std::numeric_limits<float>::min() ? std::copysign(0.0f, a) : a; }

float unfused_multiply_add(float a, float b, float c) { return flushed(flushed(flushed(a) * flushed(b)) + flushed(c)); }

// A NaN becomes 0, and what is out of range the nearest.
template <class Integer> Integer saturated(double a) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(a)) return 0;
    return a <= Limits::min() ? Limits::min() : a >= Limits::max() ? Limits::max() : static_cast<Integer>(a);
}

// Within a unit in the last place: the further of the two floats around the exact value.
float rough_float(double exact) {
    const float nearest = flushed(static_cast<float>(exact));
    if (!std::isnormal(nearest) || nearest == exact) return nearest;
    return std::nextafter(nearest, exact > nearest ? INFINITY : -INFINITY);
}

// With a float's precision.
double rough_double(double exact) { return std::bit_cast<double>(std::bit_cast<u64>(exact) >> 29 << 29); }

float mantissa_of(float a) {
    int exponent = 0;
    return std::frexp(a, &exponent);
}

i32 exponent_of(float a) { return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0; }

// Bit 1 is for a quiet NaN. Bits 2 to 9 run from -infinity, over normals, denormals and zeros, to +infinity.
template <class Real> bool is_in_classes(Real a, u32 classes) {
    if (std::isnan(a)) return classes >> 1 & 1;
    const int from_zero = std::isinf(a) ? 3 : std::isnormal(a) ? 2 : a != 0;
    return classes >> (std::signbit(a) ? 5 - from_zero : 6 + from_zero) & 1;
}

// ---- other forms than lanewise ----

// The lambda's third source is what the result's register held.
template <class Operation> void accumulating(const string &mnemonic, Operation) {
    define(mnemonic, [](Wavefront &wave, const Instruction &instruction) {
        Instruction spelt_out = instruction;
        spelt_out.operands[instruction.first_source + 2] = instruction.operands[0];
        Lanewise<Operation>::run(wave, spelt_out);
    });
}

// A packed instruction's source is a pair of registers. This gives the one that goes into a half of the result.
Lanes<u32> read_packed(const Wavefront &wave, const Instruction &instruction, int k, int half) {
    const Operand &operand = instruction.source(k);
    const u32 shift = instruction.takes_high[half] >> k & 1 ? 32 : 0;
    const u32 sign = (instruction.negates[half] >> k & 1) << 31;
    Lanes<u32> words;
    EACH_LANE (lane) {
        const u64 pair = operand.is_real ? operand.word : lane_pair(wave, operand, lane);
        words[lane] = static_cast<u32>(pair >> shift) ^ sign;
    }
    return words;
}

// The lambda takes three sources, even if the instruction has two.
template <class Operation> void packed(const string &mnemonic, Operation) {
    define(mnemonic, [](Wavefront &wave, const Instruction &instruction) {
        Lanes<u32> halves[2];
        for (int half = 0; half < 2; half++)
            halves[half] = Lanewise<Operation>::apply(read_packed(wave, instruction, 0, half),
                                                      read_packed(wave, instruction, 1, half),
                                                      read_packed(wave, instruction, 2, half));
        for (int half = 0; half < 2; half++) write_floats(wave, instruction, halves[half], half);
    });
}

// ---- the table ----

template <class Real> void define_arithmetic(const string &type) {
    const auto fused = [](Real a, Real b, Real c) { return std::fma(a, b, c); };
    lanewise("v_add" + type, [](Real a, Real b) { return a + b; });
    lanewise("v_mul" + type, [](Real a, Real b) { return a * b; });
    lanewise("v_fma" + type, fused);
    accumulating("v_fmac" + type, fused);
    lanewise("v_min" + type, [](Real a, Real b) { return least(a, b); });
    lanewise("v_max" + type, [](Real a, Real b) { return greatest(a, b); });
    lanewise("v_trunc" + type, [](Real a) { return std::trunc(a); });
    lanewise("v_floor" + type, [](Real a) { return std::floor(a); });
    lanewise("v_ceil" + type, [](Real a) { return std::ceil(a); });
    lanewise("v_rndne" + type, [](Real a) { return std::nearbyint(a); });
    lanewise("v_ldexp" + type, [](Real a, i32 exponent) { return std::ldexp(a, exponent); });
    lanewise("v_cvt_i32" + type, [](Real a) { return saturated<i32>(a); });
    lanewise("v_cvt_u32" + type, [](Real a) { return saturated<u32>(a); });
    lanewise("v_cvt" + type + "_i32", [](i32 a) { return static_cast<Real>(a); });
    lanewise("v_cvt" + type + "_u32", [](u32 a) { return static_cast<Real>(a); });

    // The compiler's sequence for a division is taken on trust to round correctly: here its last step divides.
    lanewise_without_flags("v_div_scale" + type, [](Real a) { return a; });
    lanewise("v_div_fmas" + type, fused);
    lanewise("v_div_fixup" + type, [](Real, Real divisor, Real dividend) { return dividend / divisor; });
}

void define_float_arithmetic() {
    lanewise("v_sub_f32", [](float a, float b) { return a - b; });
    lanewise("v_subrev_f32", [](float a, float b) { return b - a; });
    for (const char *mnemonic : {"v_fmamk_f32", "v_fmaak_f32"})
        lanewise(mnemonic, [](float a, float b, float c) { return std::fma(a, b, c); });
    const auto unfused = [](float a, float b, float c) { return unfused_multiply_add(a, b, c); };
    for (const char *mnemonic : {"v_mad_f32", "v_madmk_f32", "v_madak_f32"}) lanewise(mnemonic, unfused);
    accumulating("v_mac_f32", unfused);
    lanewise("v_min3_f32", [](float a, float b, float c) { return least(least(a, b), c); });
    lanewise("v_max3_f32", [](float a, float b, float c) { return greatest(greatest(a, b), c); });
    lanewise("v_med3_f32", [](float a, float b, float c) { return median(a, b, c); });
    lanewise("v_frexp_mant_f32", [](float a) { return mantissa_of(a); });
    lanewise("v_frexp_exp_i32_f32", [](float a) { return exponent_of(a); });
}

void define_conversions() {
    lanewise("v_cvt_f64_f32", [](float a) -> double { return a; });
    lanewise("v_cvt_f32_f64", [](double a) { return static_cast<float>(a); });
    lanewise("v_cvt_f32_ubyte0", [](u32 a) { return static_cast<float>(a & 0xff); });
    lanewise("v_cvt_f32_ubyte1", [](u32 a) { return static_cast<float>(a >> 8 & 0xff); });
    lanewise("v_cvt_f32_ubyte2", [](u32 a) { return static_cast<float>(a >> 16 & 0xff); });
    lanewise("v_cvt_f32_ubyte3", [](u32 a) { return static_cast<float>(a >> 24); });
}

void define_approximations() {
    lanewise("v_rcp_f32", [](float a) { return rough_float(1.0 / flushed(a)); });
    lanewise("v_sqrt_f32", [](float a) { return rough_float(std::sqrt(double{flushed(a)})); });
    lanewise("v_rsq_f32", [](float a) { return rough_float(1 / std::sqrt(double{flushed(a)})); });
    lanewise("v_rcp_f64", [](double a) { return rough_double(1 / a); });
    lanewise("v_sqrt_f64", [](double a) { return rough_double(std::sqrt(a)); });
    lanewise("v_rsq_f64", [](double a) { return rough_double(1 / std::sqrt(a)); });
    // Not rough: it serves the compiler's sequence for a division of integers, which is taken on trust too.
    lanewise("v_rcp_iflag_f32", [](float a) { return flushed(1 / flushed(a)); });
}

void define_packed() {
    packed("v_pk_add_f32", [](float a, float b, float) { return a + b; });
    packed("v_pk_mul_f32", [](float a, float b, float) { return a * b; });
    packed("v_pk_fma_f32", [](float a, float b, float c) { return std::fma(a, b, c); });
    define("v_pk_mov_b32", [](Wavefront &wave, const Instruction &instruction) {
        const Lanes<u32> low = read_packed(wave, instruction, 0, 0), high = read_packed(wave, instruction, 1, 0);
        write_words(wave, instruction, low, 0);
        write_words(wave, instruction, high, 1);
    });
}

// Those that begin with "n" hold for a NaN, as does "u", for unordered.
template <class Real> void define_comparisons(const string &type) {
    define_orderings<Real>(type);
    lanewise("v_cmp_lg" + type, [](Real a, Real b) { return std::islessgreater(a, b); });
    lanewise("v_cmp_nlg" + type, [](Real a, Real b) { return !std::islessgreater(a, b); });
    lanewise("v_cmp_neq" + type, [](Real a, Real b) { return a != b; });
    lanewise("v_cmp_nlt" + type, [](Real a, Real b) { return !(a < b); });
    lanewise("v_cmp_nle" + type, [](Real a, Real b) { return !(a <= b); });
    lanewise("v_cmp_ngt" + type, [](Real a, Real b) { return !(a > b); });
    lanewise("v_cmp_nge" + type, [](Real a, Real b) { return !(a >= b); });
    lanewise("v_cmp_o" + type, [](Real a, Real b) { return !std::isunordered(a, b); });
    lanewise("v_cmp_u" + type, [](Real a, Real b) { return std::isunordered(a, b); });
    lanewise("v_cmp_class" + type, [](Real a, u32 classes) { return is_in_classes(a, classes); });
}

} // namespace

void define_vector_float_instructions() {
    define_arithmetic<float>("_f32");
    define_arithmetic<double>("_f64");
    define_float_arithmetic();
    define_conversions();
    define_approximations();
    define_packed();
    define_comparisons<float>("_f32");
    define_comparisons<double>("_f64");
}
