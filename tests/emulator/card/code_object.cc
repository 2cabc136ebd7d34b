#include "card/code_object.hh"

#include "card/device_memory.hh"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <elf.h>
#include <set>
#include <sys/mman.h>
#include <unistd.h>

namespace {

auto &loaded = *new std::vector<CodeObject *>;

const Elf64_Ehdr &header_of(const u8 *elf) { return *reinterpret_cast<const Elf64_Ehdr *>(elf); }

template <class T> std::span<const T> table_at(const u8 *elf, u64 offset, u64 count) {
    return {reinterpret_cast<const T *>(elf + offset), count};
}

template <class T> std::span<const T> entries_of(const u8 *elf, const Elf64_Shdr &section) {
    return table_at<T>(elf, section.sh_offset, section.sh_size / sizeof(T));
}

} // namespace

CodeObject *CodeObject::load(std::span<const u8> elf) {
    if (elf.size() < sizeof(Elf64_Ehdr) || memcmp(elf.data(), ELFMAG, SELFMAG) != 0) stop("a code object is not ELF");
    CodeObject *code = loaded.emplace_back(new CodeObject);
    code->map_segments(elf.data());
    code->link(elf.data());
    code->list_instructions(elf);
    return code;
}

void CodeObject::map_segments(const u8 *elf) {
    const auto segments = table_at<Elf64_Phdr>(elf, header_of(elf).e_phoff, header_of(elf).e_phnum);
    u64 bytes = 0;
    for (const Elf64_Phdr &segment : segments) bytes = std::max(bytes, segment.p_vaddr + segment.p_memsz);
    image.resize(bytes + WIDEST_SCALAR_LOAD);
    for (const Elf64_Phdr &segment : segments)
        if (segment.p_type == PT_LOAD) memcpy(&image[segment.p_vaddr], elf + segment.p_offset, segment.p_filesz);
    add_region(image.data(), bytes, Owner::CARD);
}

// Finds the kernels, and fills in the addresses. Every relocation is R_AMDGPU_ABS64 or R_AMDGPU_RELATIVE64.
void CodeObject::link(const u8 *elf) {
    const auto sections = table_at<Elf64_Shdr>(elf, header_of(elf).e_shoff, header_of(elf).e_shnum);
    for (const Elf64_Shdr &section : sections) {
        const Elf64_Shdr &linked = sections[section.sh_link];
        if (section.sh_type == SHT_DYNSYM)
            for (const Elf64_Sym &symbol : entries_of<Elf64_Sym>(elf, section)) {
                const std::string name = &entries_of<char>(elf, linked)[symbol.st_name];
                const auto *descriptor = reinterpret_cast<const KernelDescriptor *>(&image[symbol.st_value]);
                if (name.ends_with(".kd")) kernels.push_back({name, descriptor, this});
            }
        if (section.sh_type == SHT_RELA)
            for (const Elf64_Rela &relocation : entries_of<Elf64_Rela>(elf, section)) {
                const Elf64_Sym &symbol = entries_of<Elf64_Sym>(elf, linked)[ELF64_R_SYM(relocation.r_info)];
                const u64 address = address_of(image.data()) + symbol.st_value + relocation.r_addend;
                memcpy(&image[relocation.r_offset], &address, sizeof address);
            }
    }
}

// An instruction's line reads "\ts_mov_b32 s0, 1    // 000000001A00: BE800081". The listing passes through a sed script
// from the environment, with which a test plants a fault.
void CodeObject::list_instructions(std::span<const u8> elf) {
    const int file = memfd_create("code object", 0);
    if (file < 0 || write(file, elf.data(), elf.size()) != std::ssize(elf)) stop("cannot copy a code object");
    const std::string command =
        "'" OBJDUMP "' -d /dev/fd/" + std::to_string(file) + " | sed -e \"$TPCTRACK_EMULATOR_EDIT\"";
    FILE *listing = popen(command.c_str(), "r");
    if (!listing) stop("cannot start %s", OBJDUMP);
    for (char line[1024]; fgets(line, sizeof line, listing);) {
        const char *comment = strstr(line, "//");
        if (line[0] != '\t' || !comment) continue;
        const std::string_view text(line + 1, comment - line - 1);
        const u64 offset = strtoull(comment + 2, nullptr, 16);
        lines.push_back({offset, std::string(text.substr(0, text.find_last_not_of(' ') + 1)), nullptr});
    }
    if (pclose(listing) != 0 || lines.empty()) stop("no instructions come from: %s", command.c_str());
    close(file);
}

const Kernel &CodeObject::kernel_at(u64 descriptor) {
    for (const CodeObject *code : loaded)
        for (const Kernel &kernel : code->kernels)
            if (address_of(kernel.descriptor) == descriptor) return kernel;
    stop("a launch of 0x%lx, where no kernel is", descriptor);
}

const Kernel *CodeObject::find_kernel(std::string_view symbol) const {
    for (const Kernel &kernel : kernels)
        if (kernel.symbol == symbol) return &kernel;
    return nullptr;
}

size_t CodeObject::index_at(u64 address) const {
    const u64 offset = address - address_of(image.data());
    const auto found =
        std::partition_point(lines.begin(), lines.end(), [&](const Line &line) { return line.offset < offset; });
    if (found == lines.end() || found->offset != offset) stop("a jump to 0x%lx, where no instruction is", offset);
    return found - lines.begin();
}

std::string CodeObject::lacking_mnemonics() const {
    std::set<std::string> lacking;
    for (const Line &line : lines)
        if (!find_definition(mnemonic_of(line.text))) lacking.insert(mnemonic_of(line.text));
    std::string list;
    for (const std::string &mnemonic : lacking) list += " " + mnemonic;
    return list;
}

void CodeObject::decode_line(size_t index) {
    Line &line = lines[index];
    const std::string mnemonic = mnemonic_of(line.text);
    const Definition *definition = find_definition(mnemonic);
    if (!definition)
        stop("the instruction %s is not emulated: define it in tests/emulator/instructions/\n"
             "  all that this code has and the emulator lacks:%s",
             mnemonic.c_str(), lacking_mnemonics().c_str());
    Instruction instruction = decode(line.text, *definition);
    instruction.next_address = address_of(image.data()) + lines[std::min(index + 1, lines.size() - 1)].offset;
    if (mnemonic == "s_branch" || mnemonic.starts_with("s_cbranch")) {
        const i64 words = static_cast<i16>(instruction.operands[0].word);
        instruction.branch_target = index_at(instruction.next_address + 4 * words);
    }
    line.decoded = std::make_unique<Instruction>(instruction);
}
