/* The diagnosis of split, lost and wrongly merged particles, on a constructed history and from the command line. */
#include "tests/support/helpers.h"

#include <stdlib.h>

#include "qa/explain/explain.h"
#include "tests/support/story.h"

static String finding_of(Story *story, Subject subject) {
    TpcError error;
    Diagnosis diagnosis;
    history_index_close(&story->index);
    story_open(story);
    ASSERT_OK(diagnosis_compile(&diagnosis, &story->index, subject, &error));
    const String finding = diagnosis.finding;
    diagnosis_free(&diagnosis);
    return finding;
}

#define ASSERT_FINDING(track, particle, expected)                                                                      \
    do {                                                                                                               \
        const String found = finding_of(&story, (Subject){track, particle});                                           \
        ck_assert_str_eq(found.text, expected);                                                                        \
    } while (0)

START_TEST(faults_are_found_and_ordered_by_pt) {
    Story story;
    story_write(&story);
    story_open(&story);
    const HistoryIndex *index = &story.index;
    ck_assert_mem_eq(index->particle_faults, ((uint8_t[]){FAULT_SPLIT, FAULT_MISMERGED | FAULT_LOST, FAULT_LOST, 0}),
                     4);
    ck_assert_uint_eq(index->faulty.count, 3);
    ck_assert_mem_eq(index->faulty.items, ((uint32_t[]){2, 1, 0}), 12);
    ck_assert_uint_eq(track_faults(index, 0), FAULT_CLONE | FAULT_SPLIT);
    ck_assert_uint_eq(track_faults(index, 2), FAULT_FAKE | FAULT_MISMERGED | FAULT_LOST);
    for (int row = 0; row < TPC_ROWS; row++)
        ck_assert_int_eq(cluster_plane(index, story.cluster_at[3][row]), 20 * TPC_ROWS + row);
    story_close(&story);
}
END_TEST

START_TEST(each_fault_is_traced_to_its_cause) {
    Story story;
    story_write(&story);
    const char *split = "Split into 2 tracks. The merge of sector tracks 0 and 1 within a sector was refused: "
                        "χ² 45.0 is 15.0 above the cut of 30; z is off by 6.5 σ. Stage merge, setting merge_chi2.";
    ASSERT_FINDING(TPC_NONE, 0, split);
    ASSERT_FINDING(0, TPC_NONE, split);
    ASSERT_FINDING(TPC_NONE, 1,
                   "Wrongly merged. The sector tracks 2 and 3, of particles 1 and 2, were joined across sectors: "
                   "χ² 8.0 is 22.0 below the cut of 30. The rebuild left a fake: track 2 keeps 52 of the 52 "
                   "wrong hits that the merge brought, and is 65% pure.");
    ASSERT_FINDING(TPC_NONE, 2, "Lost: sector track 3 follows it, but went into track 2 of another particle.");
    ASSERT_FINDING(3, TPC_NONE, "Found: track 3 has 151 of the particle's 152 clusters.");

    story.result.history.pairs[2].kind = TPC_MERGE_LOOPER_LEGS;
    story.result.history.pairs[2].residual[4] = 7;
    ASSERT_FINDING(TPC_NONE, 0,
                   "Split into 2 tracks. The merge of sector tracks 0 and 1 as looper legs was refused: "
                   "χ² 45.0 is 15.0 above the cut of 30; q/pT is off by 7.0 σ. Stage loopers, setting looper_chi2.");
    story.result.history.pair_count = 0;
    ASSERT_FINDING(TPC_NONE, 1, "Lost: track 2 follows it, but is only 65% pure.");
    story.result.history.collected_of[3] = TPC_NONE;
    ASSERT_FINDING(TPC_NONE, 2, "Lost: sector track 3 follows it, but was removed: the history does not say why.");
    story.result.history.sector_tracks.count = 3;
    ASSERT_FINDING(TPC_NONE, 2, "Lost: no sector track follows it.");
    story_close(&story);
}
END_TEST

START_TEST(a_repaired_merge_is_told_as_such) {
    Story story;
    story_write(&story);
    const TpcTracks *tracks = &story.result.tracks;
    memset(&tracks->hit_state[tracks->hit_offset[2] + 102], 0, 50);
    const String found = finding_of(&story, (Subject){TPC_NONE, 1});
    ASSERT_CONTAINS(
        found.text,
        "The rebuild repaired it: track 2 keeps 2 of the 52 wrong hits that the merge brought, and is 98% pure.");
    story_close(&story);
}
END_TEST

START_TEST(no_number_reads_as_its_limit) {
    ck_assert_uint_eq(purity_percent(&(QaTrackMatch){.hits = 149, .right_hits = 134}), 89);
    const TpcCause cause = {.what = "far", .quantity = "r", .value = 275.02F, .limit = 275};
    const String far = cause_phrase(&cause);
    ck_assert_str_eq(far.text, "far (r: 275.02, limit 275)");
    const String slight = verdict_phrase(&(TpcMergePair){.verdict = TPC_MERGE_CUT_CHI2, .chi2 = 30.02F, .limit = 30});
    ASSERT_CONTAINS(slight.text, "χ² 30.02 is 0.02 above the cut of 30;");
    const String vague = verdict_phrase(&(TpcMergePair){.verdict = TPC_MERGE_CUT_CHI2, .chi2 = 2, .limit = -3});
    ASSERT_CONTAINS(vague.text, "too vague for any χ²");
}
END_TEST

static char *explained(const Story *story, Subject subject) {
    TpcError error;
    FILE *out = fopen("text", "w");
    Diagnosis diagnosis;
    ASSERT_OK(diagnosis_compile(&diagnosis, &story->index, subject, &error));
    explain_diagnosis(out, &story->index, &diagnosis);
    diagnosis_free(&diagnosis);
    fclose(out);
    return read_file("text", NULL);
}

START_TEST(the_text_has_sector_tracks_pairs_and_hits) {
    Story story;
    story_write(&story);
    story_open(&story);
    char *text = explained(&story, (Subject){TPC_NONE, 0});
    ASSERT_CONTAINS(text, "Particle 0: primary π+, pT 1.000 GeV/c, η 0.48, 152 clusters\n");
    ASSERT_CONTAINS(text, "  1: 82 hits in rows 70–151 of sector 0, pT 1.000 GeV/c, in track 1, 100% particle 0\n");
    ASSERT_CONTAINS(text, "contradicts)\n! sector tracks 0 and 1 within a sector, 10 rows apart, same particle\n");
    ASSERT_CONTAINS(text, "Δy +0.1 (+1.0 σ), Δz -1.3 (-6.5 σ)");
    ASSERT_CONTAINS(text, "  sector tracks 0 and 3 across sectors, 40 rows apart, particles 0 and 2\n"
                          "      outbid: χ² 20.0 passes, but the cost of 25.0 is 16.0 above a rival's 9.0\n"
                          "      Stage merge. The rival is the pair of sector tracks 2 and 3, particles 1 and 2.\n");
    ASSERT_CONTAINS(text, "Track 0: 60 hits in rows 0–59 of sector 0\n  clone: 60 of 60 hits are from particle 0\n");
    ASSERT_CONTAINS(text, "    q/pT   1.0000 ± 0.0100 c/GeV\n");
    free(text);
    text = explained(&story, (Subject){3, TPC_NONE});
    ASSERT_CONTAINS(text, "      20   10        466  replaced    +0.050   +0.5   -0.300   -1.5\n"
                          "      20   10        467  dropped          -      -        -      -  noise\n");
    free(text);
    story_close(&story);
}
END_TEST

START_TEST(without_truth_the_history_remains) {
    Story story;
    TpcError error;
    story_write(&story);
    story.event.truth = (Truth){0};
    story_open(&story);
    char *text = explained(&story, (Subject){0, TPC_NONE});
    ASSERT_CONTAINS(text, "cut: χ² 45.0 is 15.0 above the cut of 30");
    ck_assert(!strstr(text, "article"));
    ck_assert(!diagnosis_compile(&(Diagnosis){0}, &story.index, (Subject){TPC_NONE, 0}, &error));
    ck_assert_str_eq(error.message, "event 0 has no truth, so it has no particles");
    free(text);
    story_close(&story);
}
END_TEST

/* Without following, every track that crosses a sector border needs a merge, and a cut of 0 refuses them all. */
START_TEST(the_command_names_a_cut_that_is_too_tight) {
    const char *sample = "tpctrack explain sample --set follow_across_sectors=0 --set merge_chi2=0 --set rebuild=0";
    shell_ok("tpctrack generate sample --collisions 1 --dndeta 15");
    const Outcome list = shell_ok("%s --find split --limit 1", sample);
    ASSERT_CONTAINS(list.out, ", limit 0). They pass with merge_chi2=");
    ASSERT_CONTAINS(list.out, "\n1 of ");
    const char *commonest = strstr(list.out, "By cause:\n");
    ck_assert(commonest && strstr(commonest, "merge    merge_chi2 ") == commonest + strlen("By cause:\n123456  "));
    const Outcome lost = shell_ok("tpctrack explain sample --set min_hits=152 --find lost --limit 30");
    ASSERT_CONTAINS(lost.out, "was removed: it keeps too few hits (the number of hits: ");
    ASSERT_CONTAINS(lost.out, ", limit 152). Stage rebuild, setting min_hits.");
    const long particle = strtol(list.out + strlen("Particle "), NULL, 10);
    ASSERT_CONTAINS(shell_ok("%s --particle %ld", sample, particle).out, "\n! sector tracks ");
    ASSERT_CONTAINS(shell_ok("tpctrack explain sample --particle %ld", particle).out, "\nFound: track ");

    static const char *const BAD[][2] = {{"", "exactly one of"},
                                         {"--track 1 --particle 1", "exactly one of"},
                                         {"--track 1 --primaries", "need --find"},
                                         {"--find split --pt 2:1", "not a range"},
                                         {"--find split --pt nan", "not a range"},
                                         {"--find changed", "need each other"},
                                         {"--find worse --against sample", "run --tracks"},
                                         {"--track 99999", "there is no track 99999"},
                                         {"--particle 99999", "there is no particle 99999"},
                                         {"--track 0 --event 4", "event 4"}};
    for (int i = 0; i < COUNT_OF(BAD); i++)
        shell_fails(string_format("tpctrack explain sample %s", BAD[i][0]).text, TPC_BAD_INPUT, BAD[i][1]);
}
END_TEST

SUITE(explain, no_number_reads_as_its_limit, a_repaired_merge_is_told_as_such, faults_are_found_and_ordered_by_pt,
      each_fault_is_traced_to_its_cause, the_text_has_sector_tracks_pairs_and_hits, without_truth_the_history_remains,
      the_command_names_a_cut_that_is_too_tight)
