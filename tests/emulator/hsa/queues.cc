// Signals, queues of packets, and copies. One thread plays the card, and another calls the handlers of signals.
// Signals and queues are never freed.
#include "card/device_memory.hh"
#include "card/dispatch.hh"
#include "hsa/stand_in.hh"

#include <condition_variable>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <list>
#include <thread>
#include <vector>

namespace {

using Packet = hsa_kernel_dispatch_packet_t; // all kinds have its size, header and completion signal
using Lock = std::unique_lock<std::mutex>;

struct Copy {
    void *to;
    const void *from;
    size_t bytes;
    std::vector<hsa_signal_t> after;
    hsa_signal_t done;
};

struct SignalHandler {
    hsa_signal_t signal;
    hsa_signal_condition_t condition;
    i64 value;
    hsa_amd_signal_handler call;
    void *data;
};

// Never destroyed, as the threads outlive main.
struct Work {
    std::mutex mutex; // for all this, and for changes of signals
    std::condition_variable changed;
    std::list<amd_queue_t *> queues;
    std::list<Copy> copies;
    std::list<SignalHandler> handlers;
} &work = *new Work;

amd_signal_t &state_of(hsa_signal_t signal) { return *pointer_to<amd_signal_t>(signal.handle); }
i64 value_of(hsa_signal_t signal) { return state_of(signal).value; }
amd_queue_t &state_of(const hsa_queue_t *queue) { return *pointer_to<amd_queue_t>(address_of(queue)); }

bool holds(i64 value, u32 condition, i64 other) {
    switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ: return value == other;
    case HSA_SIGNAL_CONDITION_NE: return value != other;
    case HSA_SIGNAL_CONDITION_LT: return value < other;
    default: return value >= other;
    }
}

template <class Signals> bool are_done(const Signals &signals) {
    for (const hsa_signal_t signal : signals)
        if (signal.handle && value_of(signal) != 0) return false;
    return true;
}

void report_done(hsa_signal_t signal, u64 start) {
    if (signal.handle) {
        state_of(signal).start_ts = start;
        state_of(signal).end_ts = time_stamp();
        state_of(signal).value = value_of(signal) - 1;
    }
    work.changed.notify_all();
}

// False if the packet must wait.
bool process_packet(const Packet &packet, Lock &lock) {
    switch (__atomic_load_n(&packet.header, __ATOMIC_ACQUIRE) & 0xff) {
    case HSA_PACKET_TYPE_INVALID: return false;
    case HSA_PACKET_TYPE_BARRIER_AND:
        return are_done(reinterpret_cast<const hsa_barrier_and_packet_t &>(packet).dep_signal);
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC: {
        const auto &barrier = reinterpret_cast<const hsa_amd_barrier_value_packet_t &>(packet);
        return !barrier.signal.handle || holds(value_of(barrier.signal) & barrier.mask, barrier.cond, barrier.value);
    }
    case HSA_PACKET_TYPE_KERNEL_DISPATCH:
        lock.unlock();
        {
            const std::lock_guard card(card_mutex());
            run_kernel(packet);
        }
        lock.lock();
        return true;
    default: stop("a packet with the header 0x%x is not emulated", packet.header);
    }
}

bool advance_queue(amd_queue_t &queue, Lock &lock) {
    const u64 next = queue.read_dispatch_id, start = time_stamp();
    Packet &packet = static_cast<Packet *>(queue.hsa_queue.base_address)[next % queue.hsa_queue.size];
    const bool announced = static_cast<i64>(next) <= value_of(queue.hsa_queue.doorbell_signal);
    if (!announced || !process_packet(packet, lock)) return false;
    const hsa_signal_t done = packet.completion_signal;
    packet.header = HSA_PACKET_TYPE_INVALID;
    queue.read_dispatch_id = next + 1;
    report_done(done, start);
    return true;
}

bool make_a_copy() {
    for (auto copy = work.copies.begin(); copy != work.copies.end(); ++copy) {
        if (!are_done(copy->after)) continue;
        const u64 start = time_stamp();
        memcpy(copy->to, copy->from, copy->bytes);
        report_done(copy->done, start);
        work.copies.erase(copy);
        return true;
    }
    return false;
}

// A copy is made only when no kernel can run, so that a kernel that fails to wait for one shows it.
void play_card() {
    for (Lock lock(work.mutex);;) {
        bool advanced = false;
        for (amd_queue_t *queue : work.queues) advanced |= advance_queue(*queue, lock);
        if (!advanced && !make_a_copy()) work.changed.wait(lock);
    }
}

bool call_a_handler(Lock &lock) {
    for (auto handler = work.handlers.begin(); handler != work.handlers.end(); ++handler) {
        const i64 value = value_of(handler->signal);
        if (!holds(value, handler->condition, handler->value)) continue;
        lock.unlock();
        const bool stays = handler->call(value, handler->data);
        lock.lock();
        if (!stays) work.handlers.erase(handler);
        return true;
    }
    return false;
}

void call_handlers() {
    for (Lock lock(work.mutex);;)
        if (!call_a_handler(lock)) work.changed.wait(lock);
}

// Makes a change, and wakes all who may wait for it.
template <class Change> hsa_status_t announce(Change change) {
    const Lock lock(work.mutex);
    change();
    work.changed.notify_all();
    return HSA_STATUS_SUCCESS;
}

} // namespace

hsa_status_t hsa_init() {
    std::thread(play_card).detach();
    std::thread(call_handlers).detach();
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down() { return HSA_STATUS_SUCCESS; }

// ---- signals ----

hsa_status_t hsa_signal_create(i64 initial_value, u32, const hsa_agent_t *, hsa_signal_t *signal) {
    auto *state = new amd_signal_t{};
    state->kind = AMD_SIGNAL_KIND_USER;
    state->value = initial_value;
    return answer(signal, state);
}

hsa_status_t hsa_amd_signal_create(i64 initial_value, u32, const hsa_agent_t *, u64, hsa_signal_t *signal) {
    return hsa_signal_create(initial_value, 0, nullptr, signal);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t) { return HSA_STATUS_SUCCESS; }

i64 hsa_signal_load_relaxed(hsa_signal_t signal) { return value_of(signal); }

void hsa_signal_silent_store_relaxed(hsa_signal_t signal, i64 value) { state_of(signal).value = value; }

void hsa_signal_store_relaxed(hsa_signal_t signal, i64 value) {
    announce([&] { state_of(signal).value = value; });
}

void hsa_signal_store_screlease(hsa_signal_t signal, i64 value) { hsa_signal_store_relaxed(signal, value); }

void hsa_signal_add_relaxed(hsa_signal_t signal, i64 value) {
    announce([&] { state_of(signal).value = value_of(signal) + value; });
}

void hsa_signal_subtract_relaxed(hsa_signal_t signal, i64 value) { hsa_signal_add_relaxed(signal, -value); }

i64 hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition, i64 compare_value,
                              u64 timeout_hint, hsa_wait_state_t) {
    constexpr u64 LONGEST_WAIT = u64{1} << 50; // nanoseconds: days, and far from an overflow
    Lock lock(work.mutex);
    work.changed.wait_for(lock, std::chrono::nanoseconds(std::min(timeout_hint, LONGEST_WAIT)),
                          [&] { return holds(value_of(signal), condition, compare_value); });
    return value_of(signal);
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t cond, i64 value,
                                          hsa_amd_signal_handler handler, void *arg) {
    return announce([&] { work.handlers.push_back({signal, cond, value, handler, arg}); });
}

// ---- queues ----

hsa_status_t hsa_queue_create(hsa_agent_t, u32 size, hsa_queue_type32_t, void (*)(hsa_status_t, hsa_queue_t *, void *),
                              void *, u32, u32, hsa_queue_t **queue) {
    auto *packets = new Packet[size]{};
    for (u32 i = 0; i < size; i++) packets[i].header = HSA_PACKET_TYPE_INVALID;
    {
        const std::lock_guard card(card_mutex());
        add_region(packets, size * sizeof *packets, Owner::HOST); // a kernel reads its own packet
    }
    auto *state = new amd_queue_t{};
    state->hsa_queue.base_address = packets;
    state->hsa_queue.size = size;
    hsa_signal_create(-1, 0, nullptr, &state->hsa_queue.doorbell_signal);
    *queue = &state->hsa_queue;
    return announce([&] { work.queues.push_back(state); });
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *) { return HSA_STATUS_SUCCESS; }

hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t *, hsa_amd_queue_priority_t) { return HSA_STATUS_SUCCESS; }

u64 hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, u64 value) {
    return __atomic_fetch_add(&state_of(queue).write_dispatch_id, value, __ATOMIC_SEQ_CST);
}

u64 hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue) { return state_of(queue).write_dispatch_id; }

u64 hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue) { return state_of(queue).read_dispatch_id; }

u64 hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue) { return state_of(queue).read_dispatch_id; }

// ---- copies ----

hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t, const void *src, hsa_agent_t, size_t size,
                                       u32 num_dep_signals, const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal) {
    const Copy copy = {dst, src, size, {dep_signals, dep_signals + num_dep_signals}, completion_signal};
    return announce([&] { work.copies.push_back(copy); });
}

// ROCm 6 chooses among engines. The headers of 5.2 lack these two calls.
#if HSA_AMD_INTERFACE_VERSION_MAJOR == 1 && HSA_AMD_INTERFACE_VERSION_MINOR < 2
using hsa_amd_sdma_engine_id_t = int;
#endif

extern "C" hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t, hsa_agent_t, u32 *engine_ids_mask) {
    return answer<u32>(engine_ids_mask, 3);
}

extern "C" hsa_status_t hsa_amd_memory_async_copy_on_engine(void *dst, hsa_agent_t dst_agent, const void *src,
                                                            hsa_agent_t src_agent, size_t size, u32 num_dep_signals,
                                                            const hsa_signal_t *dep_signals,
                                                            hsa_signal_t completion_signal, hsa_amd_sdma_engine_id_t,
                                                            bool) {
    return hsa_amd_memory_async_copy(dst, dst_agent, src, src_agent, size, num_dep_signals, dep_signals,
                                     completion_signal);
}

// ---- times ----

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *, int) { return HSA_STATUS_SUCCESS; }

hsa_status_t hsa_amd_profiling_async_copy_enable(bool) { return HSA_STATUS_SUCCESS; }

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
    *time = {state_of(signal).start_ts, state_of(signal).end_ts};
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal, hsa_amd_profiling_async_copy_time_t *time) {
    *time = {state_of(signal).start_ts, state_of(signal).end_ts};
    return HSA_STATUS_SUCCESS;
}
