/* Every kernel, as X(name, kind). Each backend makes its launchers, names and timers from this list.
 *
 *   ITEM         void name(const Work *w, int32_t item)
 *   LANES        void name(const Work *w, Int item, Mask live)
 *   PLANE_ITEM   void name(const Work *w, int32_t plane, int32_t hit)
 *   PLANE_LANES  void name(const Work *w, int32_t plane, Int hit, Mask live)
 *
 * A batch of lanes holds consecutive items: a SIMD vector on the CPU, a whole warp on a GPU. All its lanes enter the
 * kernel together, since they vote; those past the end are not `live` and repeat the last item. */
#ifndef TPC_KERNEL_LIST_H
#define TPC_KERNEL_LIST_H

#define TPC_KERNELS(X) X(find_time_range, PLANE_ITEM)

#endif
