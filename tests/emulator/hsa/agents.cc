// What the system and its two agents, a host and a card, say about themselves.
#include "card/dispatch.hh"
#include "hsa/stand_in.hh"

#include <ctime>
#include <hsa/hsa_ven_amd_loader.h>
#include <string>

namespace {

constexpr u32 COMPUTE_UNITS = 2;

// Attributes that later runtimes ask for, and that the headers of 5.2 lack.
enum { AGENT_INFO_MEMORY_AVAILABLE = 0xa015, AGENT_INFO_TIMESTAMP_FREQUENCY = 0xa016 };

std::string isa_name() { return std::string("amdgcn-amd-amdhsa--") + card_architecture() + ":sramecc+:xnack-"; }

hsa_status_t answer_text(void *to, const std::string &text) {
    memcpy(to, text.c_str(), text.size() + 1);
    return HSA_STATUS_SUCCESS;
}

} // namespace

u64 time_stamp() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * u64{1000000000} + now.tv_nsec;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
    switch (attribute) {
    case HSA_SYSTEM_INFO_TIMESTAMP: return answer(value, time_stamp());
    case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: return answer<u64>(value, 1000000000);
    case HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED:
    case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT: return answer(value, false);
    default: return HSA_STATUS_SUCCESS;
    }
}

hsa_status_t hsa_system_extension_supported(u16, u16, u16, bool *result) { return answer(result, false); }

hsa_status_t hsa_agent_extension_supported(u16, hsa_agent_t, u16, u16, bool *result) { return answer(result, false); }

// Only the loader's table is asked for.
hsa_status_t hsa_system_get_major_extension_table(u16, u16, size_t table_length, void *table) {
    memset(table, 0, table_length);
    static_cast<hsa_ven_amd_loader_1_00_pfn_t *>(table)->hsa_ven_amd_loader_query_host_address =
        [](const void *on_card, const void **on_host) { return answer(on_host, on_card); };
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *data) {
    callback({HOST_AGENT}, data);
    return callback({CARD_AGENT}, data);
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t, hsa_status_t (*callback)(hsa_isa_t, void *), void *data) {
    return callback({1}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t, hsa_isa_info_t attribute, void *value) {
    if (attribute == HSA_ISA_INFO_NAME_LENGTH) return answer<u32>(value, isa_name().size() + 1);
    return attribute == HSA_ISA_INFO_NAME ? answer_text(value, isa_name()) : HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
    static u32 flush_registers[2];
    switch (static_cast<int>(attribute)) {
    case HSA_AGENT_INFO_DEVICE:
        return answer(value, agent.handle == HOST_AGENT ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
    case HSA_AGENT_INFO_NAME: return answer_text(value, card_architecture());
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME: return answer_text(value, std::string("emulated ") + card_architecture());
    case HSA_AMD_AGENT_INFO_UUID: return answer_text(value, "GPU-0123456789abcdef");
    case HSA_AGENT_INFO_PROFILE: return answer(value, HSA_PROFILE_BASE);
    case HSA_AGENT_INFO_ISA: return answer(value, hsa_isa_t{1});
    case HSA_AGENT_INFO_EXTENSIONS: return answer(value, std::array<u8, 128>{});
    case HSA_AGENT_INFO_VERSION_MAJOR:
    case HSA_AGENT_INFO_VERSION_MINOR: return answer<u16>(value, 1);
    case HSA_AMD_AGENT_INFO_ASIC_REVISION: return answer<u32>(value, 2);
    case HSA_AGENT_INFO_NODE:
    case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID: return answer<u32>(value, agent.handle - HOST_AGENT);
    case HSA_AMD_AGENT_INFO_CHIP_ID:
    case HSA_AMD_AGENT_INFO_BDFID:
    case HSA_AMD_AGENT_INFO_DOMAIN: return answer<u32>(value, 0);

    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
    case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: return answer(value, COMPUTE_UNITS);
    case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: return answer<u32>(value, 4);
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return answer<u32>(value, 40);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE: return answer<u32>(value, LANES);
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: return answer<u32>(value, 1024);
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM: return answer(value, std::array<u16, 3>{1024, 1024, 1024});
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE: return answer<u32>(value, 1 << 17);
    case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
    case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: return answer(value, false);

    case AGENT_INFO_MEMORY_AVAILABLE: return answer(value, CARD_MEMORY_BYTES);
    case HSA_AGENT_INFO_CACHE_SIZE: return answer(value, std::array<u32, 4>{16 << 10, 4 << 20});
    case HSA_AMD_AGENT_INFO_CACHELINE_SIZE: return answer<u32>(value, 64);
    case HSA_AMD_AGENT_INFO_HDP_FLUSH: return answer(value, hsa_amd_hdp_flush_t{flush_registers, flush_registers + 1});
    case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:
    case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY:
    case HSA_AMD_AGENT_INFO_MEMORY_WIDTH: return answer<u32>(value, 1024);
    case AGENT_INFO_TIMESTAMP_FREQUENCY: return answer<u64>(value, 100000000);
    default: return HSA_STATUS_SUCCESS;
    }
}
