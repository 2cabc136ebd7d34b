#include "stages/trd/trd.h"

#include <inttypes.h>

bool trd_check(const TpcTrdData *data, TpcError *error) {
    if (!data->points) return true;
    if (data->tracklet_count >= INT32_MAX || data->trigger_count >= INT32_MAX)
        return tpc_fail(error, TPC_BAD_INPUT, "too many TRD tracklets or triggers: the limit is %d", INT32_MAX - 1);
    if (!data->tracklets || (data->trigger_count && !(data->trigger_time && data->trigger_first && data->trigger_used)))
        return tpc_fail(error, TPC_BAD_INPUT, "the event has TRD space points, but lacks their tracklets or triggers");
    for (uint32_t trigger = 0; trigger < data->trigger_count; trigger++) {
        const int64_t first = data->trigger_first[trigger];
        const int64_t end =
            trigger + 1 < data->trigger_count ? data->trigger_first[trigger + 1] : (int64_t)data->tracklet_count;
        if (first < 0 || end < first || end > data->tracklet_count)
            return tpc_fail(error, TPC_BAD_INPUT,
                            "TRD trigger %" PRIu32 " cannot have the tracklets from %" PRId64 " up to %" PRId64
                            " of %" PRIu32,
                            trigger, first, end, data->tracklet_count);
        for (int64_t i = first + 1; data->trigger_used[trigger] && i < end; i++)
            if (TPC_TRD_CHAMBER(data->tracklets[i]) < TPC_TRD_CHAMBER(data->tracklets[i - 1]))
                return tpc_fail(error, TPC_BAD_INPUT,
                                "TRD tracklet %" PRId64 " is out of order: within a trigger, they must be sorted by "
                                "chamber. The setting trd=0 leaves the TRD out",
                                i);
    }
    return true;
}
