/* The bodies of all kernels. */
#ifndef TPC_KERNELS_H
#define TPC_KERNELS_H

#include "finish/classify.h"
#include "finish/dedx.h"
#include "finish/export.h"
#include "finish/follow_loopers.h"
#include "fit/fit_tracks.h"
#include "fit/load_stored.h"
#include "fit/order.h"
#include "fit/refit_tracks.h"
#include "merge/collect.h"
#include "merge/find_partners.h"
#include "merge/join_loopers.h"
#include "merge/judge_pairs.h"
#include "merge/pairs.h"
#include "prepare/sort_hits.h"
#include "rebuild/ambiguities.h"
#include "rebuild/candidates.h"
#include "rebuild/rebuild_tracks.h"
#include "sector/follow_seeds.h"
#include "sector/link_hits.h"
#include "sector/pick_seeds.h"
#include "sector/select_tracklets.h"
#include "sector/spare_hits.h"
#include "trd/match_trd.h"

#endif
