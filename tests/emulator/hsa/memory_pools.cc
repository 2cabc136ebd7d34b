// The agents' memory. Locked host memory has the same address on the card, as on many real systems.
#include "card/device_memory.hh"
#include "hsa/stand_in.hh"
#include "instructions/instruction.hh"

#include <cstdlib>

namespace {

// The handles of the pools: three for each agent.
enum : u64 { HOST_FINE = 1, HOST_ARGUMENTS, HOST_COARSE, CARD_COARSE, CARD_FINE, CARD_LDS };
constexpr u64 POOLS_PER_AGENT = 3, PAGE_BYTES = 4096, LDS_BYTES = 65536;

// Later runtimes ask for it, and the headers of 5.2 lack it.
enum { POOL_INFO_RECOMMENDED_GRANULE = 18 };

u64 agent_of(hsa_amd_memory_pool_t pool) { return pool.handle < CARD_COARSE ? HOST_AGENT : CARD_AGENT; }

u32 flags_of(hsa_amd_memory_pool_t pool) {
    switch (pool.handle) {
    case HOST_ARGUMENTS:
        return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
    case HOST_FINE:
    case CARD_FINE: return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
    default: return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
    }
}

} // namespace

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent,
                                                hsa_status_t (*callback)(hsa_amd_memory_pool_t, void *), void *data) {
    const u64 first = agent.handle == HOST_AGENT ? HOST_FINE : CARD_COARSE;
    for (u64 pool = first; pool < first + POOLS_PER_AGENT; pool++) callback({pool}, data);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t memory_pool, hsa_amd_memory_pool_info_t attribute,
                                          void *value) {
    const bool is_lds = memory_pool.handle == CARD_LDS;
    switch (static_cast<int>(attribute)) {
    case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
        return answer(value, is_lds ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
    case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS: return answer(value, flags_of(memory_pool));
    case HSA_AMD_MEMORY_POOL_INFO_SIZE: return answer(value, is_lds ? LDS_BYTES : CARD_MEMORY_BYTES);
    case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
    case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT:
    case POOL_INFO_RECOMMENDED_GRANULE: return answer(value, PAGE_BYTES);
    default: return HSA_STATUS_SUCCESS;
    }
}

// The card hangs on PCIe, and the host cannot reach its memory.
hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t memory_pool,
                                                hsa_amd_agent_memory_pool_info_t attribute, void *value) {
    const bool is_own = agent.handle == agent_of(memory_pool);
    if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS) return answer<u32>(value, is_own ? 0 : 1);
    if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO) {
        hsa_amd_memory_pool_link_info_t link = {};
        link.atomic_support_32bit = link.atomic_support_64bit = true;
        link.link_type = HSA_AMD_LINK_INFO_TYPE_PCIE;
        link.numa_distance = 20;
        return answer(value, link);
    }
    if (is_own) return answer(value, HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT);
    return answer(value, agent.handle == HOST_AGENT ? HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
                                                    : HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT);
}

// A kernel may touch exactly the bytes that were asked for.
hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size, u32, void **ptr) {
    if (size > CARD_MEMORY_BYTES || posix_memalign(ptr, PAGE_BYTES, size + WIDEST_SCALAR_LOAD) != 0)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    const bool on_card = agent_of(memory_pool) == CARD_AGENT;
    memset(*ptr, on_card ? NONSENSE : 0, size);
    const std::lock_guard lock(card_mutex());
    add_region(*ptr, size, on_card ? Owner::CARD : Owner::HOST);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_pool_free(void *ptr) {
    const std::lock_guard lock(card_mutex());
    remove_region(ptr);
    free(ptr);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *host_ptr, size_t size, hsa_agent_t *, int, hsa_amd_memory_pool_t, u32,
                                         void **agent_ptr) {
    const std::lock_guard lock(card_mutex());
    add_region(host_ptr, size, Owner::LOCKED_HOST);
    return answer(agent_ptr, host_ptr);
}

hsa_status_t hsa_amd_memory_unlock(void *host_ptr) {
    const std::lock_guard lock(card_mutex());
    remove_region(host_ptr);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void *ptr, hsa_amd_pointer_info_t *info, void *(*)(size_t), u32 *,
                                  hsa_agent_t **) {
    const std::lock_guard lock(card_mutex());
    const Region *region = find_region(address_of(ptr), 1);
    if (!region) return answer(&info->type, HSA_EXT_POINTER_TYPE_UNKNOWN);
    info->type = region->owner == Owner::LOCKED_HOST ? HSA_EXT_POINTER_TYPE_LOCKED : HSA_EXT_POINTER_TYPE_HSA;
    info->agentBaseAddress = info->hostBaseAddress = pointer_to<void>(region->begin);
    info->sizeInBytes = region->end - region->begin;
    info->agentOwner = {region->owner == Owner::CARD ? CARD_AGENT : HOST_AGENT};
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_copy(void *dst, const void *src, size_t size) {
    memcpy(dst, src, size);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agents_allow_access(u32, const hsa_agent_t *, const u32 *, const void *) {
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_coherency_set_type(hsa_agent_t, hsa_amd_coherency_type_t) { return HSA_STATUS_SUCCESS; }
