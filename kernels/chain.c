/* The chain's table of contents. docs/chain.md explains each stage. */
#include "chain.h"

#include "stage.h"

static const struct {
    const char *name;
    void (*run)(Chain *chain);
} STAGES[] = {
    {"sector", find_sector_tracks},         /* hits -> links -> seeds -> sector tracks */
    {"merge", merge_sector_tracks},         /* sector tracks -> collected tracks */
    {"rebuild", rebuild_tracks_and_settle}, /* their hits, chosen again */
    {"fit", fit_final_tracks},
    {"finish", measure_and_claim}, /* dE/dx, and the clusters' owners */
    {"loopers", join_looper_legs},
    {"finish", finish_tracks},
};

void chain_track(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 unsigned want, TpcResult *result) {
    Chain chain = {.want = want, .result = result, .detector = detector, .trd = &event->trd};
    device_stage(device, "prepare");
    chain_begin(&chain, device, detector, settings);
    prepare_hits(&chain, event, true);
    for (size_t i = 0; i < sizeof STAGES / sizeof *STAGES && !device_failed(device); i++) {
        device_stage(device, STAGES[i].name);
        STAGES[i].run(&chain);
    }
}

void chain_refit(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 const TpcTracks *tracks, TpcResult *result) {
    Chain chain = {.result = result};
    device_stage(device, "prepare");
    chain_begin(&chain, device, detector, settings);
    prepare_hits(&chain, event, false);
    device_stage(device, "refit");
    refit_stored_tracks(&chain, tracks);
}
