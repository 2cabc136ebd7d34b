// Loads, stores and atomics. Every access is checked against the bounds of its memory.
#include "card/device_memory.hh"
#include "instructions/operands.hh"

#include <cstring>

using std::string;

namespace {

// How an instruction finds its memory. Compilers use BUFFER only for scratch, and a FLAT address may mean any memory.
enum Space { GLOBAL, FLAT, BUFFER, SCRATCH, LDS };

u8 *lds_memory(Wavefront &wave, u32 address, u32 bytes) {
    if (u64{address} + bytes > wave.lds.size())
        stop("%u bytes at %u lie outside the block's %zu of LDS", bytes, address, wave.lds.size());
    return &wave.lds[address];
}

u8 *scratch_memory(Wavefront &wave, u64 lane, u32 address, u32 bytes) {
    const size_t size = wave.scratch.size() / LANES;
    if (u64{address} + bytes > size) stop("%u bytes at %u lie outside the lane's %zu of scratch", bytes, address, size);
    return &wave.scratch[lane * size + address];
}

// The lane's part of the address is in `own`. The wavefront's, if the space has one, is the last operand.
template <Space SPACE>
u8 *locate(Wavefront &wave, const Instruction &instruction, const Operand &own, u64 lane, u32 bytes) {
    const Operand &common = instruction.operands[instruction.operand_count - 1];
    const u32 own_word = own.kind == Operand::Kind::VECTOR ? wave.vector[own.first][lane] : 0;
    const i32 offset = instruction.offset;
    if (SPACE == LDS) return lds_memory(wave, own_word + offset, bytes);
    if (SPACE == SCRATCH) return scratch_memory(wave, lane, own_word + offset + scalar_word(wave, common), bytes);
    // A buffer's common offset counts the bytes of all lanes.
    if (SPACE == BUFFER)
        return scratch_memory(wave, lane, own_word + offset + scalar_word(wave, common) / LANES, bytes);
    const bool has_base = SPACE == GLOBAL && common.kind == Operand::Kind::SCALAR;
    const u64 address = (has_base ? wave.pair(common.first) + own_word : lane_pair(wave, own, lane)) + offset;
    if (SPACE == FLAT && address >> 32 == LDS_APERTURE) return lds_memory(wave, address, bytes);
    if (SPACE == FLAT && address >> 32 == SCRATCH_APERTURE) return scratch_memory(wave, lane, address, bytes);
    return global_memory(address, bytes);
}

// ---- loads and stores ----

// Each of COUNT values of type T has a register of its own.
template <Space SPACE, class T, int COUNT = 1> void load(Wavefront &wave, const Instruction &instruction) {
    EACH_LANE_OF (lane, wave.exec()) {
        T values[COUNT];
        memcpy(values, locate<SPACE>(wave, instruction, instruction.operands[1], lane, sizeof values), sizeof values);
        for (int i = 0; i < COUNT; i++) wave.vector[instruction.operands[0].first + i][lane] = i64{values[i]};
    }
}

// Into the half of a register that begins at bit SHIFT. The other half stays.
template <Space SPACE, class T, int SHIFT> void load_half(Wavefront &wave, const Instruction &instruction) {
    EACH_LANE_OF (lane, wave.exec()) {
        T value;
        memcpy(&value, locate<SPACE>(wave, instruction, instruction.operands[1], lane, sizeof value), sizeof value);
        u32 &to = wave.vector[instruction.operands[0].first][lane];
        to = (to & ~(0xffffu << SHIFT)) | u32{value} << SHIFT;
    }
}

template <Space SPACE, class T, int COUNT = 1, int SHIFT = 0>
void store(Wavefront &wave, const Instruction &instruction) {
    const Operand &data = instruction.operands[SPACE == BUFFER ? 0 : 1];
    const Operand &address = instruction.operands[SPACE == BUFFER ? 1 : 0];
    EACH_LANE_OF (lane, wave.exec()) {
        T values[COUNT];
        for (int i = 0; i < COUNT; i++) values[i] = static_cast<T>(wave.vector[data.first + i][lane] >> SHIFT);
        memcpy(locate<SPACE>(wave, instruction, address, lane, sizeof values), values, sizeof values);
    }
}

// LDS has other mnemonics than the rest for the same accesses.
template <Space SPACE> void define_loads_and_stores(const string &family) {
    const auto access = [&](const char *usual, const char *for_lds, Handler run) {
        define(family + (SPACE == LDS ? for_lds : usual), run);
    };
    access("load_ubyte", "read_u8", load<SPACE, u8>);
    access("load_sbyte", "read_i8", load<SPACE, i8>);
    access("load_ushort", "read_u16", load<SPACE, u16>);
    access("load_sshort", "read_i16", load<SPACE, i16>);
    access("load_dword", "read_b32", load<SPACE, u32>);
    access("load_dwordx2", "read_b64", load<SPACE, u32, 2>);
    access("load_dwordx3", "read_b96", load<SPACE, u32, 3>);
    access("load_dwordx4", "read_b128", load<SPACE, u32, 4>);
    access("load_ubyte_d16", "read_u8_d16", load_half<SPACE, u8, 0>);
    access("load_ubyte_d16_hi", "read_u8_d16_hi", load_half<SPACE, u8, 16>);
    access("load_short_d16", "read_u16_d16", load_half<SPACE, u16, 0>);
    access("load_short_d16_hi", "read_u16_d16_hi", load_half<SPACE, u16, 16>);
    access("store_byte", "write_b8", store<SPACE, u8>);
    access("store_short", "write_b16", store<SPACE, u16>);
    access("store_dword", "write_b32", store<SPACE, u32>);
    access("store_dwordx2", "write_b64", store<SPACE, u32, 2>);
    access("store_dwordx3", "write_b96", store<SPACE, u32, 3>);
    access("store_dwordx4", "write_b128", store<SPACE, u32, 4>);
    access("store_byte_d16_hi", "write_b8_d16_hi", store<SPACE, u8, 1, 16>);
    access("store_short_d16_hi", "write_b16_d16_hi", store<SPACE, u16, 1, 16>);
}

// One of the two places in LDS of WORDS words each, whose offsets count STRIDE such places.
template <int WORDS, int STRIDE> u8 *one_of_two(Wavefront &wave, const Instruction &instruction, u32 base, int which) {
    const i32 offset = which ? instruction.second_offset : instruction.offset;
    return lds_memory(wave, base + offset * STRIDE * WORDS * sizeof(u32), WORDS * sizeof(u32));
}

template <int WORDS, int STRIDE> void load_two(Wavefront &wave, const Instruction &instruction) {
    EACH_LANE_OF (lane, wave.exec()) {
        const u32 base = wave.vector[instruction.operands[1].first][lane];
        for (int which = 0; which < 2; which++) {
            u32 words[WORDS];
            memcpy(words, one_of_two<WORDS, STRIDE>(wave, instruction, base, which), sizeof words);
            for (int i = 0; i < WORDS; i++)
                wave.vector[instruction.operands[0].first + which * WORDS + i][lane] = words[i];
        }
    }
}

template <int WORDS, int STRIDE> void store_two(Wavefront &wave, const Instruction &instruction) {
    EACH_LANE_OF (lane, wave.exec()) {
        const u32 base = wave.vector[instruction.operands[0].first][lane];
        for (int which = 0; which < 2; which++) {
            u32 words[WORDS];
            for (int i = 0; i < WORDS; i++) words[i] = wave.vector[instruction.operands[1 + which].first + i][lane];
            memcpy(one_of_two<WORDS, STRIDE>(wave, instruction, base, which), words, sizeof words);
        }
    }
}

// Only its first word must exist: see WIDEST_SCALAR_LOAD.
void load_scalars(Wavefront &wave, const Instruction &instruction) {
    const Operand &to = instruction.operands[0], &more = instruction.source(1);
    const i64 offset = more.kind == Operand::Kind::SCALAR ? i64{wave.scalar[more.first]} : static_cast<i32>(more.word);
    const u64 address = scalar_pair(wave, instruction.source(0)) + offset + instruction.offset;
    memcpy(&wave.scalar[to.first], global_memory(address & ~u64{3}, sizeof(u32)), to.registers * sizeof(u32));
}

// Each lane reads from the lane that its address names. It touches no memory.
void permute_lanes(Wavefront &wave, const Instruction &instruction) {
    const Lanes<u32> addresses = read_words(wave, instruction, 0), values = read_words(wave, instruction, 1);
    Lanes<u32> results;
    EACH_LANE (lane) {
        const u32 from = (addresses[lane] + instruction.offset) / sizeof(u32) % LANES;
        results[lane] = wave.exec() >> from & 1 ? values[from] : 0;
    }
    write_words(wave, instruction, results);
}

// ---- atomics ----

// The operands are a register for the old value if that is wanted, the address, and the data. The lambda makes the new
// value of the old one and the data, which are one or two registers.
template <Space SPACE, class T, class Operation> void run_atomic(Wavefront &wave, const Instruction &instruction) {
    const bool returns = instruction.operand_count > (SPACE == GLOBAL ? 3 : 2);
    const Operand &address = instruction.operands[returns], &data = instruction.operands[returns + 1];
    EACH_LANE_OF (lane, wave.exec()) {
        u8 *memory = locate<SPACE>(wave, instruction, address, lane, sizeof(T));
        if (address_of(memory) % sizeof(T)) stop("an atomic is not aligned");
        T old;
        memcpy(&old, memory, sizeof old);
        const T updated =
            Operation{}(old, data.registers == 2 ? lane_pair(wave, data, lane) : wave.vector[data.first][lane]);
        memcpy(memory, &updated, sizeof updated);
        for (size_t word = 0; returns && word < sizeof(T) / sizeof(u32); word++)
            wave.vector[instruction.operands[0].first + word][lane] = static_cast<u64>(old) >> 32 * word;
    }
}

// For LDS the mnemonic is "ds_", the verb, "_rtn" if it returns the old value, and the type.
template <class T, class Operation>
void atomic(const string &usual, const string &lds_verb, const string &lds_type, Operation) {
    const string width = sizeof(T) == 8 ? "_x2" : "";
    define("global_atomic_" + usual + width, run_atomic<GLOBAL, T, Operation>);
    define("flat_atomic_" + usual + width, run_atomic<FLAT, T, Operation>);
    for (const char *returns : {"_", "_rtn_"})
        define("ds_" + lds_verb + returns + lds_type + std::to_string(8 * sizeof(T)), run_atomic<LDS, T, Operation>);
}

template <class T> void define_atomics() {
    using Signed = std::make_signed_t<T>;
    atomic<T>("swap", "wrxchg", "b", [](T, T data) { return data; });
    atomic<T>("add", "add", "u", [](T old, T data) { return old + data; });
    atomic<T>("sub", "sub", "u", [](T old, T data) { return old - data; });
    atomic<T>("and", "and", "b", [](T old, T data) { return old & data; });
    atomic<T>("or", "or", "b", [](T old, T data) { return old | data; });
    atomic<T>("umin", "min", "u", [](T old, T data) { return std::min(old, data); });
    atomic<T>("umax", "max", "u", [](T old, T data) { return std::max(old, data); });
    atomic<Signed>("smin", "min", "i", [](Signed old, Signed data) { return std::min(old, data); });
    atomic<Signed>("smax", "max", "i", [](Signed old, Signed data) { return std::max(old, data); });
}

// The data's second register has the value to compare with.
struct CompareAndSwap {
    u32 operator()(u32 old, u64 data) const { return old == data >> 32 ? static_cast<u32>(data) : old; }
};

} // namespace

void define_memory_instructions() {
    define_loads_and_stores<GLOBAL>("global_");
    define_loads_and_stores<FLAT>("flat_");
    define_loads_and_stores<BUFFER>("buffer_");
    define_loads_and_stores<SCRATCH>("scratch_");
    define_loads_and_stores<LDS>("ds_");
    define("ds_read2_b32", load_two<1, 1>);
    define("ds_read2_b64", load_two<2, 1>);
    define("ds_read2st64_b32", load_two<1, 64>);
    define("ds_read2st64_b64", load_two<2, 64>);
    define("ds_write2_b32", store_two<1, 1>);
    define("ds_write2_b64", store_two<2, 1>);
    define("ds_write2st64_b32", store_two<1, 64>);
    define("ds_write2st64_b64", store_two<2, 64>);
    define("ds_bpermute_b32", permute_lanes);
    for (const char *words : {"", "x2", "x4", "x8", "x16"}) define(string("s_load_dword") + words, load_scalars);
    define_atomics<u32>();
    define_atomics<u64>();
    define("global_atomic_cmpswap", run_atomic<GLOBAL, u32, CompareAndSwap>);
    define("flat_atomic_cmpswap", run_atomic<FLAT, u32, CompareAndSwap>);
}
