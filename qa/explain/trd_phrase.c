/* The words for a track's match with the TRD. */
#include "qa/explain/phrases.h"

bool tracklet_is_wrong(const HistoryIndex *index, uint32_t track, uint32_t tracklet) {
    const uint32_t *labels = index->event->truth.tracklet_labels;
    if (!index->has_truth || !labels) return false;
    return labels[tracklet] == TPC_NONE ||
           index->census.particles[labels[tracklet]].counts_as != track_particle(index, track);
}

String trd_phrase(const HistoryIndex *index, uint32_t track) {
    const TpcTracks *tracks = index->tracks;
    if (!tracks->trd_trigger) return (String){""};
    if (tracks->trd_trigger[track] == TPC_NONE) return string_format("TRD: no match");
    String layers = {""};
    int wrong = 0;
    for (int layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        const uint32_t tracklet = tracks->trd_tracklet[TPC_TRD_LAYERS * (size_t)track + (size_t)layer];
        if (tracklet == TPC_NONE) continue;
        layers = string_format("%s %d", layers.text, layer);
        wrong += tracklet_is_wrong(index, track, tracklet);
    }
    return string_format("TRD: trigger %u, layers%s, χ² %.1f%s", tracks->trd_trigger[track], layers.text,
                         tracks->trd_chi2[track], wrong ? string_format(", %d wrong", wrong).text : "");
}
