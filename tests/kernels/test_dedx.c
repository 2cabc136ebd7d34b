/* How well dE/dx tells pions, kaons and protons apart at 0.5 GeV/c, in generated collisions. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdio.h>

#include "io/dataset.h"
#include "io/npz/track_file.h"
#include "qa/match.h"

enum { PION, KAON, PROTON, SPECIES, PID_PION = 2, FEWEST_TRACKS = 15 };
static const double MOMENTUM = 0.5, WINDOW = 0.1; /* GeV/c */

/* Sums for a straight line through log(dE/dx) against log(p / MOMENTUM), which takes out the slope in the window. */
typedef struct {
    double n, x, y, xx, xy, yy;
} Line;

typedef struct {
    double mean, sigma; /* of log(dE/dx) at MOMENTUM */
} Band;

static void add_point(Line *line, double x, double y) {
    line->n++, line->x += x, line->y += y;
    line->xx += x * x, line->xy += x * y, line->yy += y * y;
}

static Band band_of(const Line *line) {
    ck_assert_double_ge(line->n, FEWEST_TRACKS);
    const double xx = line->xx - line->x * line->x / line->n, xy = line->xy - line->x * line->y / line->n;
    const double yy = line->yy - line->y * line->y / line->n, slope = xy / xx;
    return (Band){(line->y - slope * line->x) / line->n, sqrt((yy - slope * xy) / (line->n - 2))};
}

/* The distance of two bands over their mean width. */
static double separation(const Line *lower, const Line *upper) {
    const Band a = band_of(lower), b = band_of(upper);
    return (b.mean - a.mean) / ((a.sigma + b.sigma) / 2);
}

/* Takes the best track of each findable primary, at its fitted momentum. */
static void fill_lines(Line total[SPECIES], Line peak[SPECIES], const Event *event, const TpcTracks *tracks) {
    TpcError error;
    QaCensus census;
    QaMatch match;
    ASSERT_OK(qa_census(&census, event, QA_RULES_STRICT, 1, &error) && qa_match(&match, &census, tracks, &error));
    for (uint32_t i = 0; i < event->truth.particle_count; i++) {
        const size_t track = match.particles[i].best_track;
        const int species = event->truth.particles[i].pid - PID_PION;
        if (track == TPC_NONE || !census.particles[i].findable || !census.particles[i].primary || species < 0) continue;
        const double p = hypotf(1, tracks->param[5 * track + 3]) / fabsf(tracks->param[5 * track + 4]);
        if (fabs(p - MOMENTUM) > WINDOW) continue;
        add_point(&total[species], log(p / MOMENTUM), logf(tracks->dedx_total[track]));
        add_point(&peak[species], log(p / MOMENTUM), logf(tracks->dedx_peak[track]));
    }
    qa_match_free(&match);
    qa_census_free(&census);
}

static void assert_separated(const Line lines[SPECIES], const char *charge) {
    const double kaons = separation(&lines[PION], &lines[KAON]), protons = separation(&lines[KAON], &lines[PROTON]);
    printf("dE/dx from the %s charge at 0.5 GeV/c: pi-K %.1f sigma, K-p %.1f sigma; pion resolution %.1f%% "
           "(%.0f, %.0f and %.0f tracks)\n",
           charge, kaons, protons, 100 * band_of(&lines[PION]).sigma, lines[PION].n, lines[KAON].n, lines[PROTON].n);
    fflush(stdout);
    ck_assert_double_gt(kaons, 5);
    ck_assert_double_gt(protons, 5);
}

START_TEST(pions_kaons_and_protons_separate_by_five_sigma) {
    TpcError error;
    DataSet data;
    Event event;
    TpcTracks tracks;
    shell_ok("tpctrack generate data --collisions 20 --dndeta 120 --loopers 0 && tpctrack run data --tracks -o out");
    ASSERT_OK(dataset_open(&data, "data", &error) && dataset_read(&data, 0, READ_TRUTH, NULL, &event, &error));
    ASSERT_OK(track_file_read("out/tracks.0.npz", &event, &tracks, &error));
    Line total[SPECIES] = {0}, peak[SPECIES] = {0};
    fill_lines(total, peak, &event, &tracks);
    assert_separated(total, "total");
    assert_separated(peak, "peak");
    track_file_free(&tracks);
    event_free(&event);
    dataset_close(&data);
}
END_TEST

SUITE(dedx, pions_kaons_and_protons_separate_by_five_sigma)
