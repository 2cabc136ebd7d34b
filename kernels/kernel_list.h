/* Every kernel, as X(name, kind). Each backend makes its launchers, names and timers from this list.
 *
 *   ITEM         void name(const Work *w, int32_t item)
 *   LANES        void name(const Work *w, Int item, Mask live)
 *   TEAM         void name(const Work *w, int32_t item, int32_t member)
 *   PLANE_ITEM   void name(const Work *w, int32_t plane, int32_t hit)
 *   PLANE_LANES  void name(const Work *w, int32_t plane, Int hit, Mask live)
 *
 * A batch of lanes holds consecutive items: a SIMD vector on the CPU, a whole warp on a GPU. All its lanes enter the
 * kernel together, since they vote; those past the end are not `live` and repeat the last item.
 *
 * A team shares one item, such as the rows of a track: TEAM_SIZE neighbouring threads on a GPU, one on the CPU. */
#ifndef TPC_KERNEL_LIST_H
#define TPC_KERNEL_LIST_H

/* clang-format off */
#define TPC_KERNELS(X) \
    X(count_cells, PLANE_ITEM) \
    X(sum_cells, TEAM) \
    X(fill_cells, PLANE_ITEM) \
    X(pack_hits, PLANE_ITEM) \
    X(measure_crowding, PLANE_ITEM) \
    X(link_hits, PLANE_LANES) \
    X(keep_mutual_links, PLANE_ITEM) \
    X(find_chains, PLANE_ITEM) \
    X(record_links, ITEM) \
    X(pick_seeds, ITEM) \
    X(record_seeds, ITEM) \
    X(follow_seeds, LANES) \
    X(key_by_quality, ITEM) \
    X(note_ranks, ITEM) \
    X(key_by_rows, ITEM) \
    X(key_by_place, ITEM) \
    X(claim_hits, TEAM) \
    X(mark_losses, TEAM) \
    X(judge_tracklets, ITEM) \
    X(keep_tracklets, TEAM) \
    X(mark_spare_hits, ITEM) \
    X(copy_spare_hits, ITEM) \
    X(index_spare_hits, ITEM) \
    X(fit_sector_tracks, LANES) \
    X(fit_tracks, LANES) \
    X(key_inner_ends, ITEM) \
    X(gather_inner_ends, ITEM) \
    X(find_partners, ITEM) \
    X(list_pairs, ITEM) \
    X(bid_for_partners, ITEM) \
    X(accept_pairs, ITEM) \
    X(validate_links, ITEM) \
    X(judge_pairs, LANES) \
    X(mark_first_pieces, ITEM) \
    X(collect_tracks, ITEM) \
    X(rebuild_tracks, LANES) \
    X(remove_clones, ITEM) \
    X(settle_hits, ITEM) \
    X(remove_short_tracks, ITEM) \
    X(list_candidates, ITEM) \
    X(mark_candidates, ITEM) \
    X(measure_dedx, LANES) \
    X(claim_track_hits, LANES) \
    X(classify_clusters, ITEM) \
    X(follow_loopers, LANES) \
    X(describe_turns, LANES) \
    X(key_turns, ITEM) \
    X(find_next_legs, ITEM) \
    X(judge_legs, ITEM) \
    X(key_by_time, ITEM) \
    X(count_leg_hits, TEAM) \
    X(count_track_hits, ITEM) \
    X(export_tracks, ITEM) \
    X(key_trd_triggers, LANES) \
    X(choose_trd_triggers, LANES) \
    X(fit_trd_tracklets, LANES) \
    X(export_hits, TEAM) \
    X(number_tracks, ITEM) \
    X(index_clusters, ITEM) \
    X(load_stored_tracks, ITEM) \
    X(refit_tracks, LANES) \
    X(export_refits, ITEM)
/* clang-format on */

#endif
