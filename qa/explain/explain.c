/* Prints a diagnosis: the diagnosis, the sector tracks, the candidate pairs, then each track with its hits. */
#include "qa/explain/explain.h"

/* printf pads by bytes, which is wrong for Greek letters. */
static void print_padded(FILE *out, const char *text, int width) {
    for (const char *at = text; *at; at++) width -= (*at & 0xc0) != 0x80;
    fprintf(out, "%s%*s", text, width > 0 ? width : 0, "");
}

static void print_sector_tracks(FILE *out, const HistoryIndex *index, const Diagnosis *diagnosis) {
    fprintf(out, "\nSector tracks: %u\n", diagnosis->sector_tracks.count);
    for (uint32_t i = 0; i < diagnosis->sector_tracks.count; i++) {
        const uint32_t sector_track = diagnosis->sector_tracks.items[i], track = final_track_of(index, sector_track);
        const Numbers hits = hits_of(index->sector_tracks, sector_track);
        fprintf(out, "  %u: %u hits in %s, pT %.3f GeV/c, %s", sector_track, hits.count,
                extent_phrase(index, hits).text, track_pt(index->sector_tracks, sector_track),
                track == TPC_NONE ? "removed" : string_format("in track %u", track).text);
        if (sector_track_particle(index, sector_track) != TPC_NONE)
            fprintf(out, ", %u%% particle %u", purity_percent(&index->sector_track_match.tracks[sector_track]),
                    sector_track_particle(index, sector_track));
        fprintf(out, "\n      collected track %u", index->result->history.collected_of[sector_track]);
        const TpcCause removal = sector_track_removal(index, sector_track);
        if (removal.stage) fprintf(out, ", removed: %s", cause_sentences(index, &removal).text);
        fputc('\n', out);
    }
}

static void print_pair(FILE *out, const HistoryIndex *index, const TpcMergePair *pair) {
    const String truth = pair_truth_phrase(index, pair);
    fprintf(out, "%c %s %s%s%s\n", pair_misjudged(index, pair) ? '!' : ' ', pair_phrase(index, pair).text,
            meeting_phrase(pair).text, *truth.text ? ", " : "", truth.text);
    fprintf(out, "      %s: %s\n", VERDICT_NAMES[pair->verdict], verdict_phrase(pair).text);
    const TpcCause cause = tpc_why_refused(&index->result->history, (uint64_t)(pair - index->result->history.pairs));
    if (cause.stage) fprintf(out, "      %s\n", culprit_phrase(index, &cause).text);
    if (pair->verdict == TPC_MERGE_UNREACHABLE) return;
    const char *separator = "      ";
    for (int i = 0; i < TRACK_PARAMETERS; i++) {
        if (!(pair->sigma[i] > 0)) continue;
        fprintf(out, "%sΔ%s %+.3g (%+.1f σ)", separator, PARAMETERS[i].name, pair->residual[i], pair_pull(pair, i));
        separator = ", ";
    }
    fputc('\n', out);
}

static void print_hit(FILE *out, const HistoryIndex *index, uint32_t track, uint64_t hit) {
    const uint32_t cluster = index->tracks->hit_cluster[hit], particle = track_particle(index, track);
    const uint8_t state = index->tracks->hit_state[hit];
    const float *residual = &index->result->history.hit_residual[4 * hit];
    const int plane = cluster_plane(index, cluster);
    fprintf(out, "  %6d %4d %10u  %-9s", plane / TPC_ROWS, plane % TPC_ROWS, cluster_in_file(index, cluster),
            FATE_NAMES[hit_fate(state)]);
    for (int axis = 0; axis < 2; axis++)
        if (residual[2 + axis] > 0)
            fprintf(out, " %+8.3f %+6.1f", residual[axis], residual[axis] / residual[2 + axis]);
        else
            fprintf(out, " %8s %6s", "-", "-");
    if (state & TPC_HIT_NEW_LEG) fputs("  new leg", out);
    if (state & TPC_HIT_SHARED) fputs("  shared", out);
    if (state & TPC_HIT_STEEP) fputs("  steep", out);
    if (particle != TPC_NONE && qa_find_label(&index->census, cluster, particle) == TPC_NONE) {
        const uint32_t other = cluster_particle(index, cluster);
        fputs(other == TPC_NONE ? "  noise" : string_format("  from particle %u", other).text, out);
    }
    fputc('\n', out);
}

static void print_track(FILE *out, const HistoryIndex *index, uint32_t track) {
    const TpcTracks *tracks = index->tracks;
    const Numbers hits = hits_of(tracks, track);
    fprintf(out, "\nTrack %u: %u hits in %s\n", track, hits.count, extent_phrase(index, hits).text);
    if (index->has_truth) fprintf(out, "  %s\n", match_phrase(&index->match.tracks[track]).text);
    if (tracks->flags[track]) fprintf(out, "  %s\n", flags_phrase(tracks->flags[track]).text);
    fprintf(out, "  pT %.3f GeV/c, charge %+d, χ²/ndf %.1f/%d, time0 %.2f, dE/dx %.1f\n", track_pt(tracks, track),
            track_charge(tracks, track), tracks->chi2[track], tracks->ndf[track], tracks->time0[track],
            tracks->dedx_total[track]);
    if (tracks->trd_trigger) fprintf(out, "  %s\n", trd_phrase(index, track).text);
    fprintf(out, "  at x = %.2f cm, α = %.4f:\n", tracks->x[track], tracks->alpha[track]);
    for (int i = 0; i < TRACK_PARAMETERS; i++) {
        fputs("    ", out);
        print_padded(out, PARAMETERS[i].name, 7);
        fprintf(out, "%s%s%s\n", parameter_phrase(tracks, track, i).text, *PARAMETERS[i].unit ? " " : "",
                PARAMETERS[i].unit);
    }
    fputs("  sector  row    cluster  rebuild      Δy/cm   pull    Δz/cm   pull\n", out);
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
        print_hit(out, index, track, hit);
}

static void print_history(FILE *out, const HistoryIndex *index, const Diagnosis *diagnosis) {
    print_sector_tracks(out, index, diagnosis);
    fprintf(out, "\nCandidate pairs: %u%s\n", diagnosis->pairs.count,
            index->has_truth ? " (! marks a decision that truth contradicts)" : "");
    for (uint32_t i = 0; i < diagnosis->pairs.count; i++)
        print_pair(out, index, &index->result->history.pairs[diagnosis->pairs.items[i]]);
}

void explain_diagnosis(FILE *out, const HistoryIndex *index, const Diagnosis *diagnosis) {
    if (diagnosis->subject.particle == TPC_NONE)
        fprintf(out, "Track %u of event %d\n", diagnosis->track, index->event->index);
    if (diagnosis->particle != TPC_NONE)
        fprintf(out, "Particle %u: %s\n%s\n", diagnosis->particle, particle_phrase(index, diagnosis->particle).text,
                diagnosis->finding.text);
    if (*diagnosis->remark.text) fprintf(out, "%s\n", diagnosis->remark.text);
    if (result_lacks_history(index->result))
        fputs("\nThe tracks were given, so they have no history.\n", out);
    else
        print_history(out, index, diagnosis);
    for (uint32_t i = 0; i < diagnosis->tracks.count; i++) print_track(out, index, diagnosis->tracks.items[i]);
}

static void print_tally(FILE *out, const CauseTally *tally, int particles) {
    if (!tally->total) return;
    fprintf(out, "\nBy cause%s:\n",
            tally->total < particles ? string_format(", for a sample of %d", tally->total).text : "");
    for (const CauseCount *kind = tally->kinds; kind < tally->kinds + tally->kind_count; kind++)
        fprintf(out, "%6d  %-8s %-22s %s\n", kind->count, kind->cause.stage ? kind->cause.stage : "-",
                *kind->settings ? kind->settings : "-", kind->cause.what ? kind->cause.what : "not known");
}

static void print_groups(FILE *out, const Listing *listing) {
    const bool of_suspects = listing->kind == LIST_SUSPECTS, judged = of_suspects && listing->index->has_truth;
    if (listing->entries.count)
        fprintf(out, "\nBy kind%s%s:\n", of_suspects ? ", with the share that was real on the simulation" : "",
                judged ? " and the share that is here" : "");
    for (uint32_t first = 0; first < listing->entries.count;) {
        const ListGroup group = listing_group(listing, first);
        fprintf(out, "%6u", group.count);
        if (of_suspects) fprintf(out, " %3d%%", group.expected_percent);
        if (judged) fprintf(out, " %3.0f%%", 100.0 * group.real / group.count);
        fprintf(out, "  %s\n", group.what.text);
        first += group.count;
    }
}

static void print_entry(FILE *out, const HistoryIndex *index, const Diagnosis *diagnosis) {
    const Subject subject = diagnosis->subject;
    if (subject.particle != TPC_NONE)
        fprintf(out, "Particle %u: %s\n", subject.particle, particle_phrase(index, subject.particle).text);
    else if (subject.track != TPC_NONE)
        fprintf(out, "Track %u: pT %.3f GeV/c, %s\n", subject.track, track_pt(index->tracks, subject.track),
                extent_phrase(index, hits_of(index->tracks, subject.track)).text);
    else
        fprintf(out, "An earlier track: %s\n", extent_phrase(index, diagnosis->vanished).text);
    if (*diagnosis->remark.text) fprintf(out, "  %s\n", diagnosis->remark.text);
    if (subject.particle != TPC_NONE) fprintf(out, "  %s\n", diagnosis->finding.text);
}

bool explain_listing(FILE *out, const Listing *listing, uint32_t limit, TpcError *error) {
    const uint32_t count = listing->entries.count, listed = count < limit ? count : limit;
    for (uint32_t i = 0; i < listed; i++) {
        Diagnosis diagnosis;
        if (!listing_diagnose(&diagnosis, listing, i, error)) return false;
        print_entry(out, listing->index, &diagnosis);
        diagnosis_free(&diagnosis);
    }
    fprintf(out, "%u of %u listed\n", listed, count);
    if (listing->kind >= LIST_SUSPECTS) {
        print_groups(out, listing);
        return true;
    }
    CauseTally tally;
    if (!listing_causes(&tally, listing, error)) return false;
    print_tally(out, &tally, (int)count);
    return true;
}
