#include "card/device_memory.hh"

#include <map>

namespace {

// By their first address. Never destroyed, as the card's thread outlives main.
auto &regions = *new std::multimap<u64, Region>;

// Most accesses go to the region of the last one, or of the one before.
Region latest, earlier;

} // namespace

std::mutex &card_mutex() {
    static std::mutex mutex;
    return mutex;
}

void add_region(const void *begin, u64 bytes, Owner owner) {
    regions.emplace(address_of(begin), Region{address_of(begin), address_of(begin) + bytes, owner});
}

void remove_region(const void *begin) {
    const auto found = regions.find(address_of(begin));
    if (found != regions.end()) regions.erase(found);
    latest = earlier = {};
}

const Region *find_region(u64 address, u64 bytes) {
    for (auto after = regions.upper_bound(address); after != regions.begin();) {
        const Region &region = (--after)->second;
        if (region.holds(address, bytes)) return &region;
    }
    return nullptr;
}

u8 *global_memory(u64 address, u32 bytes) {
    if (latest.holds(address, bytes) || earlier.holds(address, bytes)) return pointer_to<u8>(address);
    const Region *region = find_region(address, bytes);
    if (!region) stop("%u bytes at 0x%lx are no memory that the card may touch", bytes, address);
    earlier = latest;
    latest = *region;
    return pointer_to<u8>(address);
}
