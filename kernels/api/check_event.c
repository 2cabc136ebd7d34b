/* The members of a TpcEvent. */
#include "api/checks.h"

#include "stages/decode/decode.h"
#include "tpctrack_o2.h"

#include <inttypes.h>
#include <math.h>

static bool check_clusters(const TpcEvent *event, TpcError *error) {
    const uint32_t *start = event->plane_start, count = start[TPC_PLANES];
    if (count > TPC_MAX_CLUSTERS)
        return tpc_fail(error, TPC_BAD_INPUT, "the event has %" PRIu32 " clusters; the limit is %d", count,
                        TPC_MAX_CLUSTERS);
    if (start[0] != 0) return tpc_fail(error, TPC_BAD_INPUT, "the event's first plane does not start at cluster 0");
    for (int plane = 0; plane < TPC_PLANES; plane++)
        if (start[plane + 1] < start[plane])
            return tpc_fail(error, TPC_BAD_INPUT, "the clusters of sector %d, row %d end before they start",
                            plane / TPC_ROWS, plane % TPC_ROWS);
    if (count && !event->clusters) return tpc_fail(error, TPC_BAD_INPUT, "the event's clusters are missing");
    return true;
}

static bool check_collision_times(TpcCollisionTimes times, TpcError *error) {
    enum { FARTHEST_TIME0 = 1 << 20 }; /* bins; differences of such times still fit 32 bits as ticks */
    if (times.count > TPC_MAX_COLLISION_TIMES)
        return tpc_fail(error, TPC_BAD_INPUT, "the event has %" PRIu32 " collision times; the limit is %d", times.count,
                        TPC_MAX_COLLISION_TIMES);
    if (times.count && !times.time0) return tpc_fail(error, TPC_BAD_INPUT, "the event's collision times are missing");
    for (uint32_t i = 0; i < times.count; i++) {
        if (!(fabsf(times.time0[i]) <= FARTHEST_TIME0))
            return tpc_fail(error, TPC_BAD_INPUT,
                            "collision time %" PRIu32 " is %g; it must be from -%d to %d time bins", i, times.time0[i],
                            FARTHEST_TIME0, FARTHEST_TIME0);
        if (i > 0 && times.time0[i] < times.time0[i - 1])
            return tpc_fail(error, TPC_BAD_INPUT, "collision time %" PRIu32 " is earlier than the one before it", i);
    }
    return true;
}

bool check_event(const TpcEvent *event, TpcError *error) {
    if (!check_collision_times(event->collision_times, error)) return false;
    switch (event->input) {
    case TPC_INPUT_CLUSTERS: return check_clusters(event, error);
    case TPC_INPUT_PAGES: return check_pages(&event->pages, error);
    case TPC_INPUT_DIGITS: return check_digits(&event->digits, error);
    case TPC_INPUT_COMPRESSED: return block_check(&event->compressed, error);
    default: return tpc_fail(error, TPC_BAD_INPUT, "the event's input is of the unknown kind %d", (int)event->input);
    }
}

static int64_t end_of_trigger(const TpcTrdData *data, uint32_t trigger) {
    return trigger + 1 < data->trigger_count ? data->trigger_first[trigger + 1] : (int64_t)data->tracklet_count;
}

static bool check_triggers(const TpcTrdData *data, TpcError *error) {
    if (data->trigger_count && !(data->trigger_time && data->trigger_first && data->trigger_used))
        return tpc_fail(error, TPC_BAD_INPUT, "the TRD triggers lack their times, first tracklets or flags");
    for (uint32_t trigger = 0; trigger < data->trigger_count; trigger++) {
        const int64_t first = data->trigger_first[trigger], end = end_of_trigger(data, trigger);
        if (first < 0 || end < first || end > data->tracklet_count)
            return tpc_fail(error, TPC_BAD_INPUT,
                            "TRD trigger %" PRIu32 " cannot have the tracklets from %" PRId64 " up to %" PRId64
                            " of %" PRIu32,
                            trigger, first, end, data->tracklet_count);
        if (!isfinite(data->trigger_time[trigger]))
            return tpc_fail(error, TPC_BAD_INPUT, "the time of TRD trigger %" PRIu32 " is not a finite number",
                            trigger);
    }
    return true;
}

bool tpc_check_trd_data(const TpcTrdData *data, TpcError *error) {
    if (data->tracklet_count >= INT32_MAX || data->trigger_count >= INT32_MAX)
        return tpc_fail(error, TPC_BAD_INPUT, "too many TRD tracklets or triggers: the limit is %d", INT32_MAX - 1);
    if (data->tracklet_count && !data->tracklets)
        return tpc_fail(error, TPC_BAD_INPUT, "the TRD tracklets are missing");
    for (uint64_t i = 0; data->points && i < 4 * (uint64_t)data->tracklet_count; i++)
        if (!isfinite(data->points[i]))
            return tpc_fail(error, TPC_BAD_INPUT, "a value of TRD space point %" PRIu64 " is not a finite number",
                            i / 4);
    return check_triggers(data, error);
}

bool check_trd_for_matching(const TpcTrdData *data, TpcError *error) {
    if (!data->points) return true;
    if (!tpc_check_trd_data(data, error)) return false;
    for (uint32_t trigger = 0; trigger < data->trigger_count; trigger++)
        for (int64_t i = data->trigger_first[trigger] + 1;
             data->trigger_used[trigger] && i < end_of_trigger(data, trigger); i++)
            if (TPC_TRD_CHAMBER(data->tracklets[i]) < TPC_TRD_CHAMBER(data->tracklets[i - 1]))
                return tpc_fail(error, TPC_BAD_INPUT,
                                "TRD tracklet %" PRId64 " is out of order: within a trigger, they must be sorted by "
                                "chamber. The setting trd=0 leaves the TRD out",
                                i);
    return true;
}
