/* QA's short cuts and its division among threads change no result. */
#include "tests/support/qa_results.h"

#include <stdlib.h>

#include "qa/claims.h"
#include "qa/spans.h"

START_TEST(the_files_are_the_same_on_any_number_of_threads) {
    shell_ok("tpctrack generate data --events 2 --collisions 2 --dndeta 100 --noise 0.1");
    shell_ok("tpctrack run data --qa --backend cpu --threads 1 -o one");
    shell_ok("tpctrack run data --qa --backend cpu --threads 5 -o five --trace trace.json");
    shell_ok("for file in qa.json qa-sums.npz histograms.root objects.0.npz objects.1.npz particles.0.npz "
             "particles.1.npz; do cmp one/$file five/$file || exit; done");
    ck_assert_str_eq(shell_ok("grep -c -e 'match tracks' -e 'fill merges' -e 'write objects' trace.json").out, "6\n");
}
END_TEST

/* So many that a sector has two tiles, and that particles and tracks drive each other out of their slots. */
enum { CROWD = 30000 };

START_TEST(a_crowd_is_counted_exactly) {
    Toy *toy = toy_create(CROWD, true);
    ck_assert(qa_tiles(&toy->event.tpc).per_sector > 1 && qa_slot_count(CROWD) < CROWD);
    for (uint32_t cluster = 0; cluster < CROWD * TOY_ROWS; cluster++) {
        const uint32_t particle = cluster % CROWD, other = (particle + qa_slot_count(CROWD)) % CROWD;
        const bool swapped = cluster / CROWD % 2;
        toy->result.cluster_class[cluster] = TPC_CLASS_ON_TRACK;
        toy->result.cluster_track[cluster] = swapped ? other : particle;
    }
    for (uint32_t particle = 0; particle < CROWD; particle++) toy_track(toy, &toy->result.tracks, particle, 0, 10);
    TpcError error;
    QaCensus censuses[QA_RULE_SETS];
    ASSERT_OK(qa_census_by_all_rules(censuses, &toy->event, 3, &error));
    for (int rules = 0; rules < QA_RULE_SETS; rules++) {
        for (uint32_t i = 0; i <= CROWD; i++) {
            const QaParticle *particle = &censuses[rules].particles[i];
            REQUIRE(particle->clusters == TOY_ROWS && qa_count_rows(&particle->rows) == TOY_ROWS);
            REQUIRE(particle->weight == TOY_ROWS * QA_WHOLE_WEIGHT / (i % CROWD ? 1 : 2));
        }
        qa_census_free(&censuses[rules]);
    }
    Qa *qa = qa_create(&error);
    add_toy(qa, toy);
    const QaFigure *attached = qa_sums(qa)->figures;
    while (strcmp(attached->name.text, "clusters_attached") != 0) attached = attached->next;
    ck_assert_uint_eq(attached->entries.count, 1 + CROWD);
    for (uint32_t track = 0; track < CROWD; track++) REQUIRE(attached->entries.amounts[1 + track].part == TOY_ROWS);
    qa_destroy(qa);
    Results results = results_of(toy);
    ASSERT_CELL("clustersAllVsRow", 0.5, CROWD);
    ASSERT_CELL("clustersWrongVsRow", 0.5, 0);
    ASSERT_CELL("clustersWrongVsRow", 1.5, CROWD);
    ASSERT_FIGURE("strict", "fake", 0);
    free_results(&results);
}
END_TEST

/* A track with a hit of particle `owners[row]` in each row. */
static void add_mixed_track(Toy *toy, const char *owners) {
    TpcTracks *tracks = &toy->result.tracks;
    const int rows = (int)strlen(owners);
    const uint64_t first = tracks->hit_count;
    toy_track(toy, tracks, 0, 0, rows);
    for (int row = 0; row < rows; row++)
        tracks->hit_cluster[first + (uint64_t)row] = toy_cluster(toy, (uint32_t)(owners[row] - '0'), row);
}

START_TEST(a_misleading_guess_is_outvoted_and_a_cluster_is_claimed_once) {
    static const struct {
        const char *owners;
        uint32_t particle, right_hits;
    } CASES[] = {{"111211211211", 1, 9}, {"112222222111221111", 1, 9}, {"001122222200", 2, 6}};
    Toy *toy = toy_create(3, false);
    for (int i = 0; i < COUNT_OF(CASES); i++) add_mixed_track(toy, CASES[i].owners);
    TpcError error;
    QaCensus census;
    QaMatch match;
    ASSERT_OK(qa_census(&census, &toy->event, QA_RULES_STRICT, 2, &error));
    ASSERT_OK(qa_match(&match, &census, &toy->result.tracks, &error));
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        ck_assert_uint_eq(match.tracks[i].particle, CASES[i].particle);
        ck_assert_uint_eq(match.tracks[i].right_hits, CASES[i].right_hits);
        ck_assert_uint_eq(match.tracks[i].right_rows, CASES[i].right_hits);
    }
    QaClaims *claims = qa_claims(&census, &match, &toy->result.tracks);
    ck_assert_uint_eq(claims[1].labelled, 9 + 9 - 4); /* both tracks have its rows 0, 1, 10 and 11 */
    free(claims);
    qa_match_free(&match);
    qa_census_free(&census);
    toy_destroy(toy);
}
END_TEST

SUITE(qa_threads, the_files_are_the_same_on_any_number_of_threads, a_crowd_is_counted_exactly,
      a_misleading_guess_is_outvoted_and_a_cluster_is_claimed_once)
