/* The words for a track's match with the TRD. */
#include "qa/explain/phrases.h"

bool tracklet_is_wrong(const Inquiry *inquiry, uint32_t track, uint32_t tracklet) {
    const uint32_t *labels = inquiry->event->truth.tracklet_labels;
    if (!inquiry->has_truth || !labels) return false;
    return labels[tracklet] == TPC_NONE ||
           inquiry->census.particles[labels[tracklet]].counts_as != track_particle(inquiry, track);
}

Phrase trd_phrase(const Inquiry *inquiry, uint32_t track) {
    const TpcTracks *tracks = inquiry->tracks;
    if (!tracks->trd_trigger) return (Phrase){""};
    if (tracks->trd_trigger[track] == TPC_NONE) return phrase("TRD: no match");
    Phrase layers = {""};
    int wrong = 0;
    for (int layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        const uint32_t tracklet = tracks->trd_tracklet[TPC_TRD_LAYERS * (size_t)track + (size_t)layer];
        if (tracklet == TPC_NONE) continue;
        layers = phrase("%s %d", layers.text, layer);
        wrong += tracklet_is_wrong(inquiry, track, tracklet);
    }
    return phrase("TRD: trigger %u, layers%s, χ² %.1f%s", tracks->trd_trigger[track], layers.text,
                  tracks->trd_chi2[track], wrong ? phrase(", %d wrong", wrong).text : "");
}
