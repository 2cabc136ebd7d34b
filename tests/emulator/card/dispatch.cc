#include "card/dispatch.hh"

#include "card/code_object.hh"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <unistd.h>

namespace {

constexpr u32 MOST_WAVEFRONTS = 16, MOST_LDS_BYTES = 65536;
constexpr u32 DYNAMIC_STACK_BYTES = 1024;
constexpr u32 NEAREST_WITH_DENORMALS = 0xf0;

using Index = std::array<u32, 3>;

u32 volume(const Index &size) { return size[0] * size[1] * size[2]; }
Index unfold(u32 number, const Index &size) {
    return {number % size[0], number / size[0] % size[1], number / size[0] / size[1]};
}

struct Launch {
    const hsa_kernel_dispatch_packet_t &packet;
    const Kernel &kernel;
    Index block_size;
    bool since_gfx90a;
};

// For messages.
thread_local const Kernel *running_kernel;
thread_local const Wavefront *running_wavefront;

// What the kernel asks for comes one after the other: first the user's values, then the block's index.
void set_scalar_registers(Wavefront &wave, const Launch &launch, const Index &block) {
    const KernelDescriptor &descriptor = *launch.kernel.descriptor;
    const struct {
        u64 value;
        int registers;
    } user_values[] = {{0, 4}, // the scratch buffer
                       {address_of(&launch.packet), 2},
                       {0, 2}, // the queue
                       {address_of(launch.packet.kernarg_address), 2},
                       {0, 2},  // the number of the dispatch
                       {0, 2}}; // the start of flat scratch
    memset(wave.scalar.data(), NONSENSE, sizeof wave.scalar);
    int next = 0;
    for (int which = 0; which < std::ssize(user_values); which++) {
        if (!descriptor.wants_user_value(which)) continue;
        wave.set_pair(next, user_values[which].value);
        next += user_values[which].registers;
    }
    next = descriptor.user_registers();
    for (int axis = 0; axis < 3; axis++)
        if (descriptor.wants_block_index(axis)) wave.scalar[next++] = block[axis];
    if (descriptor.wants_scratch_offset()) wave.scalar[next] = 0;
}

void set_vector_registers(Wavefront &wave, const Launch &launch, u32 first_thread) {
    const KernelDescriptor &descriptor = *launch.kernel.descriptor;
    const u32 used = std::min<u32>(descriptor.register_granules() * (launch.since_gfx90a ? 8 : 4), FIRST_ACCUMULATOR);
    for (const int first : {0, +FIRST_ACCUMULATOR}) memset(&wave.vector[first], NONSENSE, used * sizeof(Lanes<u32>));
    EACH_LANE (lane) {
        const Index thread = unfold(first_thread + lane, launch.block_size);
        if (launch.since_gfx90a)
            wave.vector[0][lane] = thread[0] | thread[1] << 10 | thread[2] << 20;
        else
            for (int axis = 0; axis < descriptor.thread_index_axes(); axis++) wave.vector[axis][lane] = thread[axis];
    }
}

void start_wavefront(Wavefront &wave, const Launch &launch, const Index &block, u32 first_thread) {
    const KernelDescriptor &descriptor = *launch.kernel.descriptor;
    set_scalar_registers(wave, launch, block);
    set_vector_registers(wave, launch, first_thread);
    const u32 threads = volume(launch.block_size) - first_thread;
    wave.set_pair(EXEC, threads >= LANES ? ~u64{0} : (u64{1} << threads) - 1);
    const size_t scratch_bytes = descriptor.scratch_bytes + (descriptor.has_dynamic_stack() ? DYNAMIC_STACK_BYTES : 0);
    wave.scratch.assign(LANES * scratch_bytes, NONSENSE);
    wave.indexed_operands = 0;
    wave.state = Wavefront::State::RUNNING;
    wave.code = launch.kernel.code;
    wave.next = wave.code->index_at(address_of(&descriptor) + descriptor.entry_offset);
}

void run_to_barrier(Wavefront &wave) {
    running_wavefront = &wave;
    for (wave.state = Wavefront::State::RUNNING; wave.state == Wavefront::State::RUNNING;) {
        const Instruction &instruction = wave.code->instruction(wave.next++);
        instruction.run(wave, instruction);
    }
}

// The last wavefront goes first, so that a kernel that relies on their order shows it.
void run_block(const Launch &launch, const Index &block) {
    static auto *const waves = new Wavefront[MOST_WAVEFRONTS];
    alignas(16) static u8 lds[MOST_LDS_BYTES];
    const int count = static_cast<int>((volume(launch.block_size) + LANES - 1) / LANES);
    memset(lds, NONSENSE, launch.packet.group_segment_size);
    for (int i = 0; i < count; i++) {
        waves[i].lds = {lds, launch.packet.group_segment_size};
        start_wavefront(waves[i], launch, block, i * LANES);
    }
    const Wavefront *waiting = nullptr;
    do {
        waiting = nullptr;
        for (int i = count - 1; i >= 0; i--) {
            Wavefront &wave = waves[i];
            if (wave.state != Wavefront::State::ENDED) run_to_barrier(wave);
            if (wave.state == Wavefront::State::ENDED) continue;
            if (waiting && waiting->next != wave.next) stop("a block's wavefronts wait at different barriers");
            waiting = &wave;
        }
    } while (waiting);
    running_wavefront = nullptr;
}

void check_launch(const Launch &launch) {
    const hsa_kernel_dispatch_packet_t &packet = launch.packet;
    const KernelDescriptor &descriptor = *launch.kernel.descriptor;
    if (volume(launch.block_size) > MOST_WAVEFRONTS * LANES) stop("a block has too many threads");
    if (packet.grid_size_x % packet.workgroup_size_x) stop("the grid is not made of whole blocks");
    if (packet.group_segment_size > MOST_LDS_BYTES) stop("a block wants %u bytes of LDS", packet.group_segment_size);
    if (packet.private_segment_size < descriptor.scratch_bytes) stop("the launch has too little scratch");
    if (descriptor.float_mode() != NEAREST_WITH_DENORMALS) stop("the kernel does not round to nearest with denormals");
}

} // namespace

void stop(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (running_kernel) fprintf(stderr, "\n  in %s", running_kernel->symbol.c_str());
    if (const Wavefront *wave = running_wavefront)
        fprintf(stderr, " at 0x%lx: %s", wave->code->offset(wave->next - 1), wave->code->text(wave->next - 1).c_str());
    fputc('\n', stderr);
    _exit(70);
}

const char *card_architecture() {
    const char *wish = getenv("TPCTRACK_EMULATOR_CARD");
    return wish ? wish : "gfx908";
}

// Blocks too run from the last to the first, but for rocPRIM's, whose scans wait for earlier blocks.
void run_kernel(const hsa_kernel_dispatch_packet_t &packet) {
    const Launch launch = {packet,
                           CodeObject::kernel_at(packet.kernel_object),
                           {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
                           strcmp(card_architecture(), "gfx90a") >= 0};
    running_kernel = &launch.kernel;
    check_launch(launch);
    const Index blocks = {packet.grid_size_x / packet.workgroup_size_x, packet.grid_size_y / packet.workgroup_size_y,
                          packet.grid_size_z / packet.workgroup_size_z};
    const bool in_order = launch.kernel.symbol.find("rocprim") != std::string::npos;
    for (u32 done = 0; done < volume(blocks); done++)
        run_block(launch, unfold(in_order ? done : volume(blocks) - 1 - done, blocks));
    running_kernel = nullptr;
}
