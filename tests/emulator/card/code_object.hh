// A loaded ELF file of kernels. llvm-objdump lists its instructions, and each is decoded when it first runs.
#pragma once

#include "instructions/instruction.hh"

#include <memory>
#include <span>
#include <string>
#include <vector>

// The 64 bytes that the compiler writes for each kernel. LLVM's AMDGPUUsage has the meaning of their bits.
struct KernelDescriptor {
    u32 lds_bytes, scratch_bytes, argument_bytes, reserved;
    i64 entry_offset; // from the descriptor
    u32 more_reserved[5];
    u32 resources3, resources1, resources2;
    u16 properties, last_reserved[3];

    u32 float_mode() const { return resources1 >> 12 & 0xff; }
    u32 register_granules() const { return (resources1 & 0x3f) + 1; }
    bool wants_scratch_offset() const { return resources2 & 1; }
    int user_registers() const { return resources2 >> 1 & 0x1f; }
    bool wants_block_index(int axis) const { return resources2 >> (7 + axis) & 1; }
    int thread_index_axes() const { return (resources2 >> 11 & 3) + 1; }
    bool wants_user_value(int which) const { return properties >> which & 1; }
    bool has_dynamic_stack() const { return properties >> 11 & 1; }
};
static_assert(sizeof(KernelDescriptor) == 64);

struct Kernel {
    std::string symbol; // of its descriptor: its name and ".kd"
    const KernelDescriptor *descriptor;
    CodeObject *code;
};

class CodeObject {
  public:
    // It is never unloaded.
    static CodeObject *load(std::span<const u8> elf);
    // Of any code object that is loaded.
    static const Kernel &kernel_at(u64 descriptor);

    // Null if there is none.
    const Kernel *find_kernel(std::string_view symbol) const;
    size_t index_at(u64 address) const;
    const std::string &text(size_t index) const { return lines[index].text; }
    // As llvm-objdump shows it.
    u64 offset(size_t index) const { return lines[index].offset; }

    const Instruction &instruction(size_t index) {
        if (!lines[index].decoded) decode_line(index);
        return *lines[index].decoded;
    }

  private:
    struct Line {
        u64 offset;
        std::string text;
        std::unique_ptr<Instruction> decoded;
    };

    void map_segments(const u8 *elf);
    void link(const u8 *elf);
    void list_instructions(std::span<const u8> elf);
    void decode_line(size_t index);
    std::string lacking_mnemonics() const;

    std::vector<u8> image; // the segments, as they lie in memory
    std::vector<Kernel> kernels;
    std::vector<Line> lines; // by offset
};
