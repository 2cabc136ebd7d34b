/* Tracks that cross the pad rows at so flat an angle that each row may have several of their clusters. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include <math.h>

/* A straight line from the first row on, with these slopes in y and z. They span four pads, or four time bins. */
typedef struct {
    double y, z;
    double length; /* cm; it stays in its sector */
} Slopes;

static const Slopes SLOPES[] = {{2.3, 0.1, 30}, {0.0, 2.8, 45}};

static int fly(Slopes slopes, double shift_in_x) {
    const double alpha = 10 * DEGREE, x = 84 + shift_in_x, y = slopes.y ? -13 : 0, arc_per_x = hypot(1, slopes.y);
    return sketch_fly((Flight){.x = x * cos(alpha) - y * sin(alpha),
                               .y = x * sin(alpha) + y * cos(alpha),
                               .z = 20,
                               .phi = alpha + atan(slopes.y),
                               .tgl = slopes.z / arc_per_x,
                               .time0 = 300,
                               .length = slopes.length});
}

/* Makes two clusters of each, for the two halves of its row. One has most of the charge, as a clump gives it. */
static void split_clusters(Slopes slopes) {
    for (Mark *mark = sketch.marks, *end = mark + sketch.mark_count; mark < end; mark++) {
        const double quarter = trial.detector.rows[mark->row].pad_height / 4 * (mark->row % 2 ? 1 : -1);

        mark->cluster.sigma_pad /= 2, mark->cluster.sigma_time /= 2;
        Mark *part = sketch_add(*mark);
        part->cluster.q_total *= 0.3, mark->cluster.q_total *= 0.7;
        sketch_move(mark, quarter * slopes.y, quarter * slopes.z);
        sketch_move(part, -quarter * slopes.y, -quarter * slopes.z);
    }
}

START_TEST(the_parts_of_split_crossings_make_one_track) {
    for (const Slopes *slopes = SLOPES; slopes < SLOPES + 2; slopes++) {
        sketch_begin();
        fly(*slopes, 0);
        split_clusters(*slopes);
        const TpcTracks *tracks = &sketch_track()->tracks;
        ck_assert_uint_eq(tracks->count, 1);
        assert_found(tracks, 0);
    }
}
END_TEST

START_TEST(so_they_do_without_widths_and_charges) {
    for (const Slopes *slopes = SLOPES; slopes < SLOPES + 2; slopes++) {
        sketch_begin();
        fly(*slopes, 0);
        split_clusters(*slopes);
        for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
            mark->cluster.sigma_pad = mark->cluster.sigma_time = 16;
            mark->cluster.q_total = 70;
        }
        const TpcTracks *tracks = &sketch_track()->tracks;
        ck_assert_uint_eq(tracks->count, 1);
        assert_found(tracks, 0);
    }
}
END_TEST

/* In each row the second particle lies just where a part of the first could, but is as wide as a whole crossing. */
START_TEST(a_neighbour_in_line_is_no_part) {
    const Slopes slopes = SLOPES[1];
    sketch_begin();
    fly(slopes, 0);
    fly(slopes, 0.45);
    sketch.marks[0].cluster.q_total++; /* charges that are all equal count as not measured */
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_uint_eq(tracks->count, 2);
    for (int particle = 0; particle < 2; particle++) assert_found(tracks, particle);
}
END_TEST

SUITE(long_crossings, the_parts_of_split_crossings_make_one_track, so_they_do_without_widths_and_charges,
      a_neighbour_in_line_is_no_part)
