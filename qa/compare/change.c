#include "qa/compare/change.h"

void moments_add(Moments *moments, const double object[MOMENTS]) {
    for (int i = 0; i < MOMENTS; i++) {
        moments->sums[i] += object[i];
        for (int k = 0; k < MOMENTS; k++) moments->products[i][k] += object[i] * object[k];
    }
}

String figure_key(const FigureChange *figure) { return string_format("%s.%s", figure->block, figure->name); }

const char *figure_word(const FigureChange *figure) {
    if (figure->verdict == VERDICT_BETTER) return "better";
    if (figure->verdict != VERDICT_WORSE) return "";
    return figure->gone ? "GONE" : figure->now.better == QA_STEADY ? "CHANGED" : "WORSE";
}

const char *track_fate_name(TrackFate fate) {
    static const char *const NAMES[TRACK_FATES] = {"lost", "split", "gained", "joined"};
    return NAMES[fate];
}
