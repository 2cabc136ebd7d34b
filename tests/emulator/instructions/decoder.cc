// Reads the text of an instruction, such as "v_add_f32_e64 v1, -|v2|, 0.5 clamp": a mnemonic, operands, modifiers.
#include "instructions/instruction.hh"

#include <bit>

using std::string;

namespace {

// Blanks and commas part words, but not within brackets.
std::vector<string> split_words(const string &text) {
    std::vector<string> words(1);
    int depth = 0;
    for (const char letter : text) {
        depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
        if (depth > 0 || (letter != ' ' && letter != ','))
            words.back() += letter;
        else if (!words.back().empty())
            words.emplace_back();
    }
    if (words.back().empty()) words.pop_back();
    return words;
}

// Takes both ends off the word, if it has both.
bool unwrap(string &word, std::string_view front, std::string_view back) {
    if (word.size() <= front.size() + back.size() || !word.starts_with(front) || !word.ends_with(back)) return false;
    word = word.substr(front.size(), word.size() - front.size() - back.size());
    return true;
}

bool contains(const string &word, const char *part) { return word.find(part) != string::npos; }

// ---- operands ----

bool read_named_register(const string &word, Operand &operand) {
    static const std::pair<string, int> NAMES[] = {
        {"vcc", VCC}, {"exec", EXEC}, {"m0", M0}, {"flat_scratch", FLAT_SCRATCH}};
    for (const auto &[name, first] : NAMES) {
        if (word != name && word != name + "_lo" && word != name + "_hi") continue;
        operand.kind = Operand::Kind::SCALAR;
        operand.first = first + word.ends_with("_hi");
        return true;
    }
    return false;
}

// "s4", "v[2:3]" or "a7".
bool read_numbered_register(const string &word, Operand &operand) {
    const char file = word[0];
    const bool is_range = word[1] == '[';
    if ((file != 's' && file != 'v' && file != 'a') || (!is_range && !isdigit(word[1]))) return false;
    const int first = std::stoi(word.substr(is_range ? 2 : 1));
    operand.kind = file == 's' ? Operand::Kind::SCALAR : Operand::Kind::VECTOR;
    operand.first = first + (file == 'a' ? FIRST_ACCUMULATOR : 0);
    operand.registers = is_range ? std::stoi(word.substr(word.find(':') + 1)) - first + 1 : 1;
    return true;
}

// The hardware's registers that tell where LDS and scratch lie.
bool read_aperture(const string &word, Operand &operand) {
    static const std::pair<const char *, u64> APERTURES[] = {
        {"src_shared_base", u64{LDS_APERTURE} << 32},
        {"src_private_base", u64{SCRATCH_APERTURE} << 32},
        {"hwreg(HW_REG_SH_MEM_BASES, 16, 16)", LDS_APERTURE >> 16},
        {"hwreg(HW_REG_SH_MEM_BASES, 0, 16)", SCRATCH_APERTURE >> 16}};
    for (const auto &[name, value] : APERTURES) {
        if (word != name) continue;
        operand.kind = Operand::Kind::CONSTANT;
        operand.pair = value;
        operand.word = static_cast<u32>(value);
        return true;
    }
    return false;
}

bool read_number(const string &word, Operand &operand) {
    if (!isdigit(word[word[0] == '-'])) return false;
    operand.kind = Operand::Kind::CONSTANT;
    operand.is_real = contains(word, ".");
    operand.is_literal = word.starts_with("0x");
    if (operand.is_real) {
        operand.pair = std::bit_cast<u64>(std::stod(word));
        operand.word = std::bit_cast<u32>(std::stof(word));
    } else {
        operand.pair = std::stoull(word, nullptr, 0);
        operand.word = static_cast<u32>(operand.pair);
    }
    return true;
}

bool read_operand(string word, Operand &operand) {
    operand.negated = unwrap(word, "neg(", ")") || (!isdigit(word[1]) && unwrap(word, "-", ""));
    operand.absolute = unwrap(word, "|", "|");
    operand.sign_extended = unwrap(word, "sext(", ")");
    return word == "off" || read_named_register(word, operand) || read_numbered_register(word, operand) ||
           read_aperture(word, operand) || read_number(word, operand);
}

// ---- modifiers ----

// "clamp" or "offset:16".
struct Modifier {
    string key, value;

    explicit Modifier(const string &word) : key(word.substr(0, word.find(':'))) {
        if (key != word) value = word.substr(key.size() + 1);
    }
    int number() const { return std::stoi(value, nullptr, 0); }
    // Of a list of digits: "[0,1,1]".
    int item(size_t index) const { return value[1 + 2 * index] - '0'; }
    u32 bits() const {
        u32 bits = 0;
        for (size_t index = 0; index < value.size() / 2; index++) bits |= item(index) << index;
        return bits;
    }
    // "DWORD", "WORD_1" or "BYTE_2".
    Field field() const {
        if (value == "DWORD") return {};
        const int bits = value.starts_with("WORD") ? 16 : 8;
        return {bits * (value.back() - '0'), bits};
    }
};

// Hints for caches change nothing here, and "offen" only says that the address is not "off".
bool read_memory_modifier(const Modifier &modifier, Instruction &instruction) {
    const string &key = modifier.key;
    if (key == "offset" || key == "offset0")
        instruction.offset = modifier.number();
    else if (key == "offset1")
        instruction.second_offset = modifier.number();
    else
        return key == "offen" || key == "glc" || key == "slc" || key == "sc0" || key == "sc1" || key == "nt";
    return true;
}

bool read_arithmetic_modifier(const Modifier &modifier, Instruction &instruction) {
    const string &key = modifier.key;
    if (key == "clamp")
        instruction.clamps = true;
    else if (key == "mul")
        instruction.scale = static_cast<float>(modifier.number());
    else if (key == "div")
        instruction.scale = 1.0f / static_cast<float>(modifier.number());
    else if (key == "dst_sel")
        instruction.operands[0].field = modifier.field();
    else if (key == "src0_sel" || key == "src1_sel")
        instruction.operands[instruction.first_source + (key == "src1_sel")].field = modifier.field();
    else if (key == "dst_unused" && modifier.value != "UNUSED_SEXT")
        instruction.keeps_other_bits = modifier.value == "UNUSED_PRESERVE";
    else if (key == "op_sel" || key == "op_sel_hi")
        instruction.takes_high[key == "op_sel_hi"] = modifier.bits();
    else if (key == "neg_lo" || key == "neg_hi")
        instruction.negates[key == "neg_hi"] = modifier.bits();
    else if (key.starts_with("gpr_idx"))
        instruction.indexed_operands = contains(key, "SRC0") | contains(key, "SRC1") << 1 | contains(key, "SRC2") << 2 |
                                       contains(key, "DST") << INDEXED_RESULT;
    else
        return false;
    return true;
}

// A row has 16 lanes, and a quad 4.
bool read_lane_movement(const Modifier &modifier, Instruction &instruction) {
    const string &key = modifier.key;
    const auto take_from = [&](auto source_of) {
        instruction.moves_lanes = true;
        EACH_LANE (lane) instruction.source_lane[lane] = static_cast<i8>(source_of(lane));
    };
    if (key == "row_mask")
        instruction.row_mask = modifier.number();
    else if (key == "bank_mask")
        instruction.bank_mask = modifier.number();
    else if (key == "bound_ctrl")
        instruction.zero_if_no_source = true;
    else if (key == "quad_perm")
        take_from([&](int lane) { return lane / 4 * 4 + modifier.item(lane % 4); });
    else if (key == "row_shr")
        take_from([&](int lane) { return lane % 16 >= modifier.number() ? lane - modifier.number() : -1; });
    else if (key == "row_shl")
        take_from([&](int lane) { return lane % 16 + modifier.number() < 16 ? lane + modifier.number() : -1; });
    else if (key == "row_ror")
        take_from([&](int lane) { return lane / 16 * 16 + ((lane - modifier.number()) & 15); });
    else if (key == "wave_shr")
        take_from([](int lane) { return lane - 1; });
    else if (key == "wave_shl")
        take_from([](int lane) { return lane + 1 < LANES ? lane + 1 : -1; });
    else if (key == "wave_rol")
        take_from([](int lane) { return (lane + 1) % LANES; });
    else if (key == "row_bcast" && modifier.number() == 15)
        take_from([](int lane) { return lane / 16 * 16 - 1; });
    else if (key == "row_bcast")
        take_from([](int lane) { return lane >= 32 ? 31 : -1; });
    else
        return false;
    return true;
}

} // namespace

string mnemonic_of(const string &text) {
    string mnemonic = text.substr(0, text.find(' '));
    for (const char *encoding : {"_e32", "_e64", "_sdwa", "_dpp"}) unwrap(mnemonic, "", encoding);
    return mnemonic;
}

Instruction decode(const string &text, const Definition &definition) {
    Instruction instruction;
    instruction.run = definition.run;
    instruction.first_source = definition.first_source;
    const std::vector<string> words = split_words(text);
    if (words[0] == "s_waitcnt") return instruction; // every access is over at once
    for (const string &word : std::span(words).subspan(1)) {
        Operand operand;
        const Modifier modifier(word);
        if (read_operand(word, operand))
            instruction.operands.at(instruction.operand_count++) = operand;
        else if (!read_memory_modifier(modifier, instruction) && !read_arithmetic_modifier(modifier, instruction) &&
                 !read_lane_movement(modifier, instruction))
            stop("'%s' is not emulated: read it in tests/emulator/instructions/decoder.cc", word.c_str());
    }
    return instruction;
}
