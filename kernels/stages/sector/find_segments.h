/* A link that both of its hits picked survives, and a run of links is a segment. */
#ifndef TPC_SECTOR_FIND_SEGMENTS_H
#define TPC_SECTOR_FIND_SEGMENTS_H

#include "math/bits.h"
#include "math/lanes.h"
#include "stages/sector/kernels.h"

/* A hit's neighbour one row out, if that picked it too; or else NONE. */
INLINE Int mutual_neighbour(const KeepMutualLinks *args, Int hit, Int up, Mask mask) {
    mask &= up != NONE;
    return pick_int(mask & (load_ints(args->down, up - args->first_hit, mask) == hit), up, NONE);
}

/* Other threads drop links meanwhile. That changes nothing here, as only mutual ones count. */
KERNEL keep_mutual_links(const Context *ctx, const KeepMutualLinks *args, int32_t plane, Int hit, Mask live) {
    (void)plane;
    const Int own = hit - args->first_hit, down = load_own(args->down, own, live);
    const Mask linked = live & (down != NONE);
    const Mask continues = linked & (load_ints(args->up, down - args->first_hit, linked) == hit);
    Int next = mutual_neighbour(args, hit, load_own(args->up, own, live), linked);
    store_own(args->up, own, next, live);
    Mask starts = (next != NONE) & except(continues);
    for (int32_t length = 2; length < SETTING(ctx, seed_hits); length++) {
        next = mutual_neighbour(args, next, load_ints(args->up, next - args->first_hit, starts), starts);
        starts &= next != NONE;
    }
    store_own(args->starts, own, one_if(starts), live);
}

/* A member looks at the marks of so many hits together, and of so many before its team lists their segments. It holds
 * the hits of one or several segments, so that the team asks for room in the list once for all: threads that asked for
 * each segment would queue up at the counter. */
enum { MARKS_TOGETHER = 24, HITS_PER_MEMBER = TPC_GPU ? MARKS_TOGETHER : 40 * MARKS_TOGETHER };
enum { HELD_SEGMENTS = TPC_GPU ? 1 : 32 };

/* Replaces the marks from `first` up to `end` by a list of the hits that are marked. Returns their number. */
INLINE int32_t list_starts(int32_t *marks, int32_t first, int32_t end, int32_t member) {
    int32_t count = 0, all;
    for (int32_t from = first; from < end; from += MARKS_TOGETHER * TEAM_SIZE, count += all) {
        uint32_t marked = 0;
        UNROLL for (int k = 0; k < MARKS_TOGETHER; k++) {
            const int32_t hit = from + k * TEAM_SIZE + member;
            marked |= (uint32_t)(hit < end ? marks[hit] : 0) << k;
        }
        int32_t at = first + count + team_prefix(count_bits(marked), member, &all);
        team_sync();
        for (; marked; marked &= marked - 1) marks[at++] = from + trailing_zeros(marked) * TEAM_SIZE + member;
    }
    team_sync();
    return count;
}

/* Lists the segments of up to HELD_SEGMENTS starts for each member. */
INLINE void list_segments(const FindSegments *args, int32_t plane, const int32_t *starts, int32_t count,
                          int32_t member) {
    int32_t held[HELD_SEGMENTS * TPC_ROWS], ends[HELD_SEGMENTS], hits = 0, segments = 0, all_hits;
    for (int32_t k = member; k < count; k += TEAM_SIZE) {
        for (int32_t hit = args->first_hit + starts[k]; hit != NONE; hit = args->up[hit - args->first_hit])
            held[hits++] = hit;
        ends[segments++] = hits;
    }
    int32_t first = team_prefix(hits, member, &all_hits);
    const uint64_t used =
        member == 0 ? atomic_add_wide(args->segments.used, (uint64_t)count << 32 | (uint64_t)all_hits) : 0;
    const int32_t first_segment = team_read((int32_t)(used >> 32), 0) + member;
    first += team_read((int32_t)(used & INT32_MAX), 0);
    int32_t *__restrict__ to = args->segments.hits + first;
    for (int32_t k = 0; k < hits; k++) to[k] = held[k];
    for (int32_t k = 0, begin = 0; k < segments; begin = ends[k++]) {
        const Segment found = {first + begin, (uint16_t)plane, false, (uint8_t)(ends[k] - begin),
                               (uint8_t)(ends[k] - begin)};
        args->segments.at[first_segment + k * TEAM_SIZE] = found;
    }
}

/* The order of the list does not show, since seeds are sorted. */
KERNEL find_segments(const Context *ctx, const FindSegments *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t slice = item / args->teams_per_slice, in_sector = slice % SLICES_PER_SECTOR;
    const int32_t row = FIRST_LINKED_ROW + max_int(in_sector - (FIRST_ROW_SLICES - 1), 0);
    const int32_t plane = (args->first_sector + slice / SLICES_PER_SECTOR) * TPC_ROWS + row;
    const int32_t slices = row == FIRST_LINKED_ROW ? FIRST_ROW_SLICES : 1, teams = slices * args->teams_per_slice;
    const int32_t team = item % args->teams_per_slice * slices + in_sector % slices;
    const int32_t stride = HITS_PER_MEMBER * TEAM_SIZE / slices;
    const int32_t begin = args->plane_start[plane] - args->first_hit,
                  end = args->plane_start[plane + 1] - args->first_hit;
    for (int32_t first = begin + team * stride; first < end; first += teams * stride) {
        const int32_t count = list_starts(args->marks, first, min_int(first + stride, end), member);
        for (int32_t done = 0; done < count; done += HELD_SEGMENTS * TEAM_SIZE)
            list_segments(args, plane, args->marks + first + done, min_int(count - done, HELD_SEGMENTS * TEAM_SIZE),
                          member);
    }
}

#endif
