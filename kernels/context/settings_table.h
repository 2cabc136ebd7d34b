/* Every setting. The struct, the parser, the help, the config file and the run record all come from this table:
 *
 *   SWITCH(name, default, help)             INTEGER(name, default, min, max, help)
 *   CHOICE(name, default, "a|b|c", help)    REAL(name, default, min, max, help) */
#ifndef TPC_SETTINGS_TABLE_H
#define TPC_SETTINGS_TABLE_H

#include "math/prelude.h"

/* clang-format off */
#define TPC_SECTOR_GAINS(REAL, s) \
    REAL(chamber_gain_##s##_0, 1, 0.1, 10, "gain of the inner chamber of sector " #s ", for dE/dx") \
    REAL(chamber_gain_##s##_1, 1, 0.1, 10, "of its first outer chamber") \
    REAL(chamber_gain_##s##_2, 1, 0.1, 10, "of its second") \
    REAL(chamber_gain_##s##_3, 1, 0.1, 10, "of its third")
#define TPC_GAINS_OF(REAL, a, b, c, d, e, f) \
    TPC_SECTOR_GAINS(REAL, a) TPC_SECTOR_GAINS(REAL, b) TPC_SECTOR_GAINS(REAL, c) \
    TPC_SECTOR_GAINS(REAL, d) TPC_SECTOR_GAINS(REAL, e) TPC_SECTOR_GAINS(REAL, f)

#define TPC_SETTINGS(SWITCH, INTEGER, REAL, CHOICE) \
    /* Cluster finder */ \
    CHOICE(cluster_rules, 0, "auto|of_2024|of_2025|later", "whose rules for peaks, edges and noisy pads apply: O2's of October 2024, of July 2025, or later ones; auto goes by the data set's files") \
    SWITCH(round_digits, 1, "round the charges of digits to quarters, as pages do; off is how O2 reads digits directly, which also leaves out the last of each sector") \
    INTEGER(peak_threshold, 3, 0, 1023, "a peak has more than this many ADC counts; after 2024, only whole counts count") \
    INTEGER(cluster_threshold, 5, 0, 65535, "a cluster has more than this many ADC counts in all") \
    INTEGER(dip_depth, 10, 0, 1023, "a peak counts beside a higher one if the charge between them falls by more than this many ADC counts") \
    INTEGER(dip_share, 76, 0, 255, "and by more than this many 255ths of its own") \
    INTEGER(fragment_bins, 4000, 100, 16000, "noisy pads are looked for in about this many first time bins: the length of O2's fragments") \
    INTEGER(noisy_percent, 50, 1, 100, "a pad is noisy if it has charge in this percentage of those bins") \
    INTEGER(noisy_run, 200, 32, 16001, "or in this many in succession") \
    INTEGER(noisy_saturation, 700, 0, 1024, "unless one of them has this many ADC counts; 0: no pad is noisy") \
    /* Seeds */ \
    REAL(link_slope_y, 1.8, 0.1, 10, "largest dy/dx of a link in the first pass") \
    REAL(link_slope_z, 2.4, 0.1, 10, "largest dz/dx of a link in the first pass") \
    REAL(link_steep_factor, 2.1, 0, 10, "the second pass links the hits left over, across empty rows and at slopes this many times larger; 0: no second pass") \
    REAL(link_chi2, 20, 1, 100, "largest chi2 of three hits against a straight line") \
    INTEGER(seed_hits, 4, 3, 40, "fewest linked hits that make a seed") \
    INTEGER(sector_track_hits, 6, 4, 152, "fewest hits of a sector track") \
    INTEGER(head_start_clusters, 16000000, 0, 2000000000, "with so many clusters, side A is searched while side C is still on its way to the device; no track depends on it") \
    /* Search */ \
    SWITCH(follow_across_sectors, 1, "follow seeds into neighbouring sectors") \
    REAL(search_window, 4, 1, 10, "half width of the search window, in standard deviations; a seed's is 0.65 of that, and any track's 0.9 where it crosses a row at a flat angle") \
    REAL(miss_cost, 2.5, 0, 20, "log-likelihood lost by a first row without a hit; further rows cost less") \
    REAL(chance_factor, 2, 0.1, 100, "chance hits near a track are so many times as dense as on average in its row") \
    REAL(miss_area, 15, 0, 1000, "that cost is halved where this area (cm^2) holds one hit, as neighbours swallow clusters") \
    REAL(follow_give_up, 4, 0, 100, "a seed is followed until its log-likelihood is this far below its best") \
    REAL(vaguest_search, 0.8, 0.1, 5, "a search ends when the error (cm) of its prediction exceeds this") \
    REAL(search_slack, 0.002, 0, 0.1, "random turn per row (rad) that searches allow at the innermost row, for distortion left uncorrected") \
    REAL(max_snp, 0.995, 0.5, 0.999, "largest |sin(phi)| at which a track is followed") \
    REAL(steep_snp, 0.97, 0.5, 0.999, "hits beyond this |sin(phi)| stay on the track but do not update the fit") \
    /* Merge */ \
    SWITCH(merge_within_sectors, 1, "merge sector tracks that end in one sector") \
    SWITCH(merge_across_sectors, 1, "merge sector tracks across sector borders") \
    SWITCH(merge_across_electrode, 1, "merge sector tracks across the central electrode") \
    SWITCH(merge_loopers, 1, "join the legs of a looper") \
    REAL(merge_chi2, 30, 0, 1000, "largest chi2 of two sector tracks that merge") \
    INTEGER(merge_gap, 100, 0, 151, "most pad rows between two sector tracks that merge") \
    REAL(merge_gap_per_hit, 2, 0, 151, "each of the two may bridge 15 rows, and so many more for each of its hits") \
    INTEGER(merge_overlap, 10, 0, 151, "most pad rows in which two sector tracks that merge overlap") \
    INTEGER(merge_open_rows, 4, 0, 40, "an end with fewer pad rows than this beyond it has nothing to merge with") \
    REAL(merge_mismatch, 16, 1, 1000, "largest rough chi2, against one circle, of two ends that are compared in full") \
    REAL(merge_position_error, 0.1, 0, 10, "error (cm) added where two sector tracks meet, for distortion and wrong hits at their ends") \
    REAL(merge_angle_error, 0.004, 0, 1, "likewise in sin(phi) and tan(lambda)") \
    REAL(merge_momentum_error, 0.02, 0, 1, "likewise in q/pT, relative") \
    REAL(merge_electrode_cost, 6, 0, 100, "added to the cost of a pair across the electrode whose time is free, so that z tests little") \
    REAL(looper_inner_radius, 20, 0, 300, "legs too stiff to loop are joined only if they pass the beam line further off than this (cm)") \
    REAL(looper_outer_radius, 275, 0, 1000, "a particle that turns round further out than this (cm) meets too much material to come back") \
    REAL(looper_gap, 200, 0, 1000, "longest arc (cm) from a leg's end to the turn at which it joins another") \
    REAL(looper_wall_x0, 0.001, 0, 0.1, "radiation lengths per cm inside the gas's inner wall, and outside its outer one") \
    REAL(looper_chi2, 30, 0, 1000, "largest chi2 of two legs that join") \
    REAL(looper_cost, 34, 0, 1000, "largest sum of that chi2 and penalties for vague legs, for a turn among many near the beam line, and for a flight towards the electrode") \
    SWITCH(validate, 0, "check every stage's output against its contract") \
    /* Rebuild */ \
    SWITCH(rebuild, 1, "choose every track's hits again with the fitted track in hand") \
    SWITCH(rebuild_replace, 1, "replace or drop the hits that the new search does not choose") \
    SWITCH(rebuild_fill, 1, "fill rows without a hit") \
    SWITCH(rebuild_inward, 1, "extend tracks inward") \
    SWITCH(rebuild_outward, 1, "extend tracks outward") \
    SWITCH(rebuild_share, 1, "let a track keep a hit that a better track has too") \
    REAL(rebuild_give_up, 9, 0, 100, "a track is extended until its log-likelihood is this far below its best") \
    REAL(rebuild_least_ratio, -2.8, -20, 20, "least log-likelihood ratio against chance of a hit between a track's ends") \
    REAL(rebuild_least_score, 0.6, 0, 1, "a track keeps its old hits if the new ones have less than this share of their log-likelihood") \
    REAL(rebuild_least_kept, 0.4, 0, 1, "likewise if the new ones include less than this share of them") \
    INTEGER(rebuild_rounds, 2, 1, 3, "rounds of bidding for hits; in each, a loser tries its next candidate") \
    REAL(max_shared, 0.35, 0, 1, "largest fraction of its hits that a track may share with better ones") \
    REAL(clone_shared, 0.6, 0, 1, "a track that loses this fraction of its hits to better ones is removed") \
    INTEGER(clone_own_hits, 25, 1, 153, "a track that wins so many hits is no clone, however many it loses") \
    INTEGER(min_hits, 10, 4, 152, "fewest hits of a track") \
    REAL(min_score, 20, -1000, 1000, "least log-likelihood of a track's hits against chance") \
    /* Collisions */ \
    SWITCH(find_collisions, 1, "find collisions from the tracks; without, each track gets its own best time, or a given one") \
    REAL(vertex_spread, 6, 0.1, 30, "r.m.s. (cm) of collisions along the beam") \
    REAL(pointing_scatter, 0.22, 0, 10, "a primary of 1 GeV/c misses its vertex by this much (cm), for the material before the TPC") \
    /* Fit */ \
    REAL(outlier_chi2, 9, 1, 1000, "a hit beyond this chi2 weighs less in the fit") \
    REAL(reject_chi2, 60, 1, 10000, "the last fit rejects a hit beyond this chi2 from the interpolated track") \
    REAL(max_rejected, 0.5, 0.01, 100, "a fit that rejects this many hits for each one that it keeps is repeated without rejection") \
    REAL(trigger_margin, 1.5, 0, 1000, "in triggered data, a track that would reach further than this (cm) beyond the electrode gets a time of its own") \
    REAL(reference_x, 83, 0, 250, "x (cm) at which a track's parameters are given, if it gets there") \
    SWITCH(dedx, 1, "measure dE/dx") \
    REAL(dedx_fraction, 0.7, 0.1, 1, "dE/dx is the mean of this lowest fraction of the samples") \
    CHOICE(follow_loopers, 1, "off|pass", "claim the clusters on a looper's path, in a pass of its own") \
    CHOICE(refit_direction, 0, "inward|outward", "the direction of a refit") \
    SWITCH(refit_reset, 1, "a refit forgets the stored covariance") \
    SWITCH(compress, 0, "also compress the clusters along the tracks, into O2's mode 7") \
    CHOICE(remove_clusters, 0, "off|useless|unattached", "what compression leaves out: nothing; the clusters of loopers' later turns and of tracks below 50 MeV/c, as O2's strategy A; or also all that are near no track, as its strategy B") \
    /* Debug rows */ \
    INTEGER(debug_rows, 4000000, 1, 1000000000, "most debug rows of an event, if they are wanted; each takes 52 bytes") \
    INTEGER(debug_only, -1, -1, 1000000000, "keep only the debug rows whose first value is this; -1: all") \
    /* TRD */ \
    SWITCH(trd, 1, "match tracks with TRD tracklets, in events that have space points") \
    REAL(trd_min_pt, 0.3, 0.1, 1000, "least pT (GeV/c) of a track that is followed into the TRD") \
    INTEGER(trd_min_tracklets, 3, 1, 6, "fewest tracklets of a match") \
    REAL(trd_chi2, 25, 1, 1000, "largest chi2 of a tracklet, in y, z and deflection") \
    REAL(trd_wall_x0, 0.03, 0, 1, "radiation lengths between the TPC's gas and the TRD, if there is no material table") \
    REAL(trd_layer_x0, 0.035, 0, 1, "radiation lengths of a TRD layer, if there is no material table") \
    /* The cluster model. These are what tpctrack calibrate fits. */ \
    REAL(error_floor, 0.0175, 0.001, 1, "least position error of a cluster (cm)") \
    REAL(error_cage, 0, 0, 5, "position error (cm) at the inner field cage; it falls by e every 5 cm") \
    REAL(error_charge, 10, 0, 100, "ADC counts per effective electron; diffusion gives the position variance diffusion^2 * drift / electrons") \
    REAL(error_pad, 0.823, 0, 100, "position variance (pads^2) times charge, from noise and the steps of the pads") \
    REAL(error_time, 0.105, 0, 100, "likewise in time (bins^2)") \
    REAL(error_angle, 0, 0, 1, "position variance per slope^2 and pad height (cm)") \
    REAL(error_clumps, 40.5, 0, 1000, "variance of a cluster's place along the track, in pad height^2 / 12, times its charge") \
    REAL(error_heavy, 0.511, 0, 10, "the same variance per share of the charge that lies beyond the track's typical one") \
    REAL(error_single, 0.104, 0, 2, "position error of a cluster of one pad or one time bin (pads or time bins)") \
    REAL(error_edge, 0.372, 0, 2, "position error of a cluster at the edge of its row (pads)") \
    REAL(error_split, 0.0583, 0, 2, "position error of a cluster split from a neighbour (pads or time bins)") \
    REAL(error_split_width, 0.0114, 0, 10, "position variance of such a cluster per width^2") \
    REAL(error_merged, 0.129, 0, 10, "position variance per excess of width^2, for clusters that look merged") \
    REAL(error_merged_heavy, 0.331, 0, 10, "its growth with the charge beyond the track's typical one, relative to that") \
    REAL(error_shared, 0.175, 0, 10, "position variance per width^2 of a cluster that several tracks share") \
    REAL(error_occupancy, 0, 0, 1, "position variance (cm^2) per hit per cm^2 nearby") \
    REAL(tail_share, 0.05, 0.001, 0.2, "share of the hits whose errors are larger than the model's") \
    REAL(tail_scale, 2, 1.5, 10, "by how many times") \
    REAL(correlated_rows_y, 0.948, 0.5, 10, "rows over which a hit's error in y does not average out") \
    REAL(correlated_rows_z, 0.847, 0.5, 10, "likewise in z") \
    REAL(width_pad, 0.343, 0, 3, "width (pads) of a cluster without diffusion and inclination") \
    REAL(width_time, 0.435, 0, 3, "likewise in time (bins)") \
    REAL(width_tolerance, 0.409, 0.01, 10, "relative scatter of width^2 among clean clusters; what lies beyond it is an excess") \
    REAL(width_seen_y, 0.718, 0, 3, "share of the spread^2 from diffusion and inclination that a cluster's width^2 shows above the threshold") \
    REAL(width_seen_z, 0.826, 0, 3, "likewise in time") \
    REAL(mip_charge, 79.2, 1, 10000, "typical ADC counts per cm of a minimum-ionising particle") \
    REAL(dedx_threshold, 16.2, 0, 1000, "ADC counts that a cluster loses below the threshold") \
    REAL(dedx_path, -0.114, -1, 1, "growth of ln(charge per cm) with ln(path in the row)") \
    REAL(dedx_drift, -0.0772, -2, 2, "its change over the whole drift length") \
    REAL(dedx_angle, -0.181, -2, 2, "its change with sin^2(phi)") \
    REAL(dedx_occupancy, 0.973, -10, 10, "its change per hit per cm^2 nearby") \
    REAL(dedx_oroc1, 0.0407, -1, 1, "its excess in the first outer chamber over the inner one") \
    REAL(dedx_oroc2, 0.0504, -1, 1, "likewise in the second") \
    REAL(dedx_oroc3, 0.0534, -1, 1, "likewise in the third") \
    /* The distortion map, which calibrate fits too */ \
    REAL(distortion_scale, 1, 0, 10, "factor on the shifts of the data set's distortion map") \
    REAL(error_map_x, 0, 0, 10, "shift in x (cm) that the map does not know, at the first row after the whole drift; it adds to the tracks' covariances") \
    REAL(error_map_y, 0, 0, 10, "likewise in y") \
    REAL(error_map_z, 0, 0, 10, "likewise in z") \
    /* The detector */ \
    REAL(diffusion_y, 0.0209, 0, 1, "transverse diffusion (cm per root cm)") \
    REAL(diffusion_z, 0.0221, 0, 1, "longitudinal diffusion (cm per root cm)") \
    REAL(merged_rows, 6, 1, 100, "rows over which a second particle, or the edge, pulls clusters the same way") \
    REAL(error_partial, 1, 0, 10, "variance of a cluster's place along the track, in pad height^2 / 12, per share of a long crossing's charge that the cluster lacks") \
    REAL(error_systematic, 0.018, 0, 10, "position error (cm) that all hits of a track share, so that no residual shows it; it is added to the track's") \
    REAL(error_electrode, 0.1, 0, 10, "error in z (cm) added on crossing the central electrode") \
    REAL(gas_radiation_length, 28811.7, 100, 1e9, "radiation length of the gas (cm)") \
    REAL(gas_energy_loss, 1.763e-6, 0, 1e-3, "energy loss of a minimum-ionising particle in the gas (GeV per cm)") \
    /* The chambers' gains, which calibrate fits too. They come last. */ \
    TPC_GAINS_OF(REAL, 0, 1, 2, 3, 4, 5) TPC_GAINS_OF(REAL, 6, 7, 8, 9, 10, 11) \
    TPC_GAINS_OF(REAL, 12, 13, 14, 15, 16, 17) TPC_GAINS_OF(REAL, 18, 19, 20, 21, 22, 23) \
    TPC_GAINS_OF(REAL, 24, 25, 26, 27, 28, 29) TPC_GAINS_OF(REAL, 30, 31, 32, 33, 34, 35)
/* clang-format on */

enum { RULES_OF_DATA_SET, FIRST_NAMED_RULES }; /* from there on, in the order of TpcClusterRules */
#define FIRST_FITTED_SETTING "error_floor"
#define LAST_FITTED_SETTING "error_map_z"

enum { LOOPERS_OFF, LOOPERS_IN_PASS };
enum { REMOVE_NONE, REMOVE_USELESS, REMOVE_UNATTACHED };
enum { REFIT_INWARD, REFIT_OUTWARD };

#define TPC_WHOLE_FIELD(name, ...) int32_t name;
#define TPC_REAL_FIELD(name, ...) float name;
struct TpcSettings {
    TPC_SETTINGS(TPC_WHOLE_FIELD, TPC_WHOLE_FIELD, TPC_REAL_FIELD, TPC_WHOLE_FIELD)
};

/* Host only. The value is within the setting's range. */
void settings_store(struct TpcSettings *settings, int index, double value);
/* Host only. The index of the setting that is a chamber's gain; chambers count sector by sector, outward. */
int chamber_gain_setting(int chamber);

/* Kernels read settings only through this, so that run-time compilation can make them constants. */
#ifndef SETTING
#define SETTING(ctx, name) ((ctx)->settings.name)
#endif

#endif
