/* Copies the hits that no track has taken into a set of their own, on which a wide search is cheap. */
#ifndef TPC_SECTOR_LEFTOVER_HITS_H
#define TPC_SECTOR_LEFTOVER_HITS_H

#include "math/bits.h"
#include "stages/sector/kernels.h"

/* Eight tags, in one load. */
typedef uint64_t __attribute__((may_alias)) TagOctet;

/* The tags' padding counts as taken. The product gathers the top bits of eight bytes in the highest one. */
KERNEL mark_leftover_hits(const Context *ctx, const MarkLeftoverHits *args, int32_t group) {
    (void)ctx;
    const uint64_t tops = 0x8080808080808080, tops_to_byte = 0x0002040810204081;
    const TagOctet *octets = (const TagOctet *)(args->tags + (int64_t)group * GROUP_HITS);
    uint32_t bits = 0;
    UNROLL for (int k = 0; k < GROUP_HITS / 8; k++) bits |= (uint32_t)((~octets[k] & tops) * tops_to_byte >> 56)
                                                            << 8 * k;
    args->bits[group] = bits;
    args->counts[group] = count_bits(bits);
}

INLINE int32_t leftover_before(const LeftoverGroups *groups, int32_t hit) {
    const int32_t group = hit >> GROUP_BITS;
    return groups->before[group] + count_bits(groups->bits[group] & low_bits((uint32_t)hit % GROUP_HITS));
}

KERNEL copy_leftover_hits(const Context *ctx, const CopyLeftoverHits *args, int32_t group, int32_t member) {
    (void)ctx;
    const uint32_t all = args->groups.bits[group];
    int32_t at = args->groups.before[group] + count_bits(all & low_bits((uint32_t)member));
    for (uint32_t own = TEAM_SIZE == 1 ? all : all & 1U << member; own; own &= own - 1, at++) {
        const int32_t hit = group * GROUP_HITS + trailing_zeros(own);
        args->leftover_hits[at] = args->hits.at[hit];
        args->leftover_tags[at] = args->hits.tags[hit];
        args->origin[at] = hit;
    }
}

KERNEL index_leftover_hits(const Context *ctx, const IndexLeftoverHits *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t plane = item / args->teams_per_plane, share = item % args->teams_per_plane;
    const int32_t entries = args->hits.layout.cells + 1, first = plane * entries;
    const int32_t each = (entries - 1) / args->teams_per_plane + 1, end = min_int((share + 1) * each, entries);
    for (int32_t cell = share * each + member; cell < end; cell += TEAM_SIZE)
        args->cell_start[first + cell] = leftover_before(&args->groups, args->hits.cell_start[first + cell]);
    if (share == 0 && member == 0)
        args->plane_start[plane + 1] = leftover_before(&args->groups, args->hits.cell_start[first + entries - 1]);
}

#endif
