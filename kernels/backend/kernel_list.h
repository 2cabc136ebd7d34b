/* Every kernel, as TPC_KERNELS(X) with X(name, kind, argument struct). Backends make their entry points from it.
 *
 * Each folder with a kernels.h lists its own kernels there, as <FOLDER>_KERNELS(X), and the build joins those lists.
 * The kinds, after `const Context *ctx, const Arguments *args`:
 *
 *   ITEM         int32_t item
 *   LANES        Int item, Mask live
 *   QUEUE        Mask live
 *   TEAM         int32_t item, int32_t member
 *   BLOCK        int32_t item, int32_t member
 *   PLANE_ITEM   int32_t plane, int32_t hit
 *   PLANE_LANES  int32_t plane, Int hit, Mask live
 *
 * A batch of lanes holds consecutive items: a SIMD vector on the CPU, a whole warp on a GPU. All its lanes enter the
 * kernel together, since they vote; those past the end are not `live` and repeat the last item. The live lanes of a
 * queue fetch their items themselves: see track/search/queue.h.
 *
 * A team shares one item, such as the rows of a track: TEAM_SIZE neighbouring threads on a GPU, one on the CPU. A block
 * is a larger team, with memory of its own: see math/block.h.
 *
 * On the CPU, one thread takes all hits of a plane in a PLANE_ITEM kernel. So what only that plane touches needs no
 * more than a block's shared_add. */
#ifndef TPC_KERNEL_LIST_H
#define TPC_KERNEL_LIST_H

#include "generated/kernel_lists.h"

#define TPC_KERNEL_ID(name, kind, Arguments) KERNEL_##name,
enum { TPC_KERNELS(TPC_KERNEL_ID) KERNEL_COUNT };
#undef TPC_KERNEL_ID

#endif
