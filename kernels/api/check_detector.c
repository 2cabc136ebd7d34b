/* The members of a TpcDetector. Its distortion, material and response were checked when they were made. */
#include "api/checks.h"

enum { MOST_PADS = 256 }; /* a hit has 14 bits for its pad * 64 */
static const float LARGEST_GAIN = 1000, LARGEST_TRD_PARAMETER = 100;

typedef struct {
    const char *name;
    float value, low, high;
} Limit;

static bool within(float value, float low, float high) { return value >= low && value <= high; }

static bool check_limits(const char *owner, const Limit *limits, size_t count, TpcError *error) {
    for (const Limit *limit = limits; limit < limits + count; limit++)
        if (!within(limit->value, limit->low, limit->high))
            return tpc_fail(error, TPC_BAD_INPUT, "%s %s is %g; it must be from %g to %g", owner, limit->name,
                            limit->value, limit->low, limit->high);
    return true;
}

static bool check_rows(const TpcDetector *detector, TpcError *error) {
    for (int i = 0; i < TPC_ROWS; i++) {
        const TpcRow *row = &detector->rows[i];
        if (!within(row->x, i ? detector->rows[i - 1].x + 0.01F : 1, 1000))
            return tpc_fail(error, TPC_BAD_INPUT, "pad row %d lies at x = %g cm; rows must go outward, up to 1000 cm",
                            i, row->x);
        if (!within(row->pad_width, 0.01F, 10) || !within(row->pad_height, 0.01F, 10) || row->pads < 1 ||
            row->pads > MOST_PADS)
            return tpc_fail(error, TPC_BAD_INPUT, "pad row %d cannot have %d pads of %g by %g cm", i, row->pads,
                            row->pad_width, row->pad_height);
    }
    return true;
}

/* Every run asks this, since the caller may have changed them. The loop has no branch, so that it is vectorised. */
static bool all_gains_fit(const float *gains) {
    int32_t fit = 0;
    for (int i = 0; i < TPC_SECTORS * TPC_SECTOR_PADS; i++) fit += (gains[i] >= 0) & (gains[i] <= LARGEST_GAIN);
    return fit == TPC_SECTORS * TPC_SECTOR_PADS;
}

bool tpc_check_pad_gains(const float *gains, TpcError *error) {
    if (all_gains_fit(gains)) return true;
    for (int i = 0; i < TPC_SECTORS * TPC_SECTOR_PADS; i++)
        if (!within(gains[i], 0, LARGEST_GAIN))
            return tpc_fail(error, TPC_BAD_INPUT,
                            "the gain factor of pad %d of sector %d is %g; it must be from 0 to %g",
                            i % TPC_SECTOR_PADS, i / TPC_SECTOR_PADS, gains[i], LARGEST_GAIN);
    return true;
}

#define SIGNED(member)                                                                                                 \
    { #member, model->member, -LARGEST_TRD_PARAMETER, LARGEST_TRD_PARAMETER }
#define SIZE(member)                                                                                                   \
    { #member, model->member, 0, LARGEST_TRD_PARAMETER }

bool tpc_check_trd_model(const TpcTrdModel *model, TpcError *error) {
    const Limit limits[] = {SIGNED(dy_by_snp[0]),
                            SIGNED(dy_by_snp[1]),
                            SIGNED(dy_by_snp[2]),
                            SIGNED(dy_by_slope),
                            SIZE(dy_variance),
                            SIZE(dy_variance_by_snp),
                            SIGNED(dy_best_snp),
                            SIZE(dy_variance_by_tracklet),
                            SIZE(y_error),
                            SIZE(y_error_by_slope),
                            SIZE(y_variance_by_snp),
                            SIGNED(y_best_snp),
                            SIZE(y_error_by_pull[0]),
                            SIZE(y_error_by_pull[1]),
                            SIZE(y_variance_by_tracklet),
                            SIGNED(z_by_tgl)};
    _Static_assert(sizeof limits / sizeof *limits == sizeof *model / sizeof(float), "every member has its limits");
    return check_limits("the TRD model's", limits, sizeof limits / sizeof *limits, error);
}

bool check_detector(const TpcDetector *detector, TpcInput input, TpcError *error) {
    const Limit limits[] = {
        {"field in kG", detector->bz, -100, 100},
        {"drift velocity in cm per time bin", detector->drift_velocity, 0.01F, 10},
        {"time offset in time bins", detector->time_offset, -1e5F, 1e5F},
        {"drift length in cm", detector->drift_length, 10, 1000},
        {"length of a time frame in time bins", (float)detector->frame_bins, 0, (float)INT32_MAX},
        {"number of the cluster finder's rules", (float)detector->cluster_rules, 0, TPC_RULES_LATER}};
    const bool needs_gains = input == TPC_INPUT_PAGES || input == TPC_INPUT_DIGITS;
    return check_limits("the", limits, sizeof limits / sizeof *limits, error) && check_rows(detector, error) &&
           (!detector->trd_model || tpc_check_trd_model(detector->trd_model, error)) &&
           (!needs_gains || !detector->pad_gains || tpc_check_pad_gains(detector->pad_gains, error));
}
