/* The scene of a constructed event, without GL. */
#include "tests/support/helpers.h"

#ifdef TPC_HAS_DISPLAY
#include <math.h>
#include <stdlib.h>

#include "display/scene/shot.h"
#include "tests/support/story.h"

enum { ANY = -1, PLENTY = 1 << 30 };

typedef struct {
    Story story;
    Scene scene;
    Focus focus;
    View view;
} Fixture;

static Fixture *write_fixture(void) {
    Fixture *fixture = calloc(1, sizeof *fixture);
    story_write(&fixture->story);
    fixture->view = view_initial();
    fixture->view.time = FIRST_TIME;
    return fixture;
}

static Fixture *open_fixture(Fixture *fixture, uint64_t bytes) {
    TpcError error;
    story_open(&fixture->story);
    ASSERT_OK(scene_open(&fixture->scene, &fixture->story.index, &error));
    ASSERT_OK(scene_follow(&fixture->scene, &fixture->view, bytes, &error));
    return fixture;
}

static void close_fixture(Fixture *fixture) {
    focus_free(&fixture->focus);
    scene_close(&fixture->scene);
    story_close(&fixture->story);
    free(fixture);
}

static void set(Fixture *fixture, const char *name, const char *value) {
    TpcError error;
    ASSERT_OK(view_set(&fixture->view, name, value, &error));
    ASSERT_OK(scene_follow(&fixture->scene, &fixture->view, PLENTY, &error));
}

/* Copies out the vertices of an owner and an ink, or of ANY, and counts them. `found` may be NULL. */
static int gather(const Mesh *mesh, int64_t owner, int ink, Vertex *found) {
    int count = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        for (size_t i = 0; i < mesh->spans[bucket].count; i++) {
            const Vertex *vertex = &mesh->vertices[bucket][i];
            if (vertex->sector == SEPARATOR || (owner != ANY && vertex->owner != owner) ||
                (ink != ANY && (vertex->style & 15) != ink))
                continue;
            if (found) found[count] = *vertex;
            count++;
        }
    return count;
}

static int count_lines(const Mesh *mesh) { return (int)mesh_size(mesh) - gather(mesh, ANY, ANY, NULL); }

/* From a vertex to the nearest of a particle's crossings. */
static float miss(const Story *story, const Vertex *vertex, int particle, double time) {
    float drawn[3], true_one[3], nearest = INFINITY;
    vertex_position(&story->detector, vertex, time, drawn);
    for (int row = 0; row < TPC_ROWS; row++) {
        story_position(story, particle, row, true_one);
        nearest =
            fminf(nearest, hypotf(hypotf(drawn[0] - true_one[0], drawn[1] - true_one[1]), drawn[2] - true_one[2]));
    }
    return nearest;
}

START_TEST(each_layer_holds_what_its_stage_made) {
    Fixture *fixture = open_fixture(write_fixture(), PLENTY);
    const Drawing *layers = fixture->scene.layers;
    const Mesh *clusters = &layers[LAYER_CLUSTERS].points;
    ck_assert_int_eq(count_lines(&layers[LAYER_ROWS].lines), TPC_PLANES);
    ck_assert_int_eq(gather(clusters, ANY, ANY, NULL), STORY_CLUSTERS);
    ck_assert_int_eq(gather(clusters, ANY, CLASS_SYMBOLS[TPC_CLASS_REJECTED].ink, NULL), 2);
    ck_assert_int_eq(gather(clusters, STORY_TRACKS + 0, CLASS_SYMBOLS[TPC_CLASS_UNATTACHED].ink, NULL), 10);
    ck_assert_int_eq(gather(&layers[LAYER_LINKS].lines, 3, ANY, NULL), 15);
    ck_assert_int_eq(gather(&layers[LAYER_SEEDS].lines, 3, ANY, NULL), 10);
    ck_assert_int_eq(count_lines(&layers[LAYER_SECTOR_TRACKS].lines), STORY_SECTOR_TRACKS);
    ck_assert_int_eq(gather(&layers[LAYER_SECTOR_TRACKS].points, 2, ANY, NULL), 4);
    ck_assert_int_eq(count_lines(&layers[LAYER_TRACKS].lines), STORY_TRACKS);
    ck_assert_int_eq(gather(&layers[LAYER_TRACKS].lines, 3, ANY, NULL), 151);
    ck_assert_int_eq(count_lines(&layers[LAYER_LEGS].lines), 0);
    ck_assert_int_eq(count_lines(&layers[LAYER_TRUTH].lines), STORY_PARTICLES);
    ck_assert_int_gt(gather(&layers[LAYER_TRUTH].lines, STORY_TRACKS + 2, INK_RED, NULL), 30);
    close_fixture(fixture);
}
END_TEST

START_TEST(hits_helices_and_truth_lie_on_the_particle) {
    Fixture *fixture = open_fixture(write_fixture(), PLENTY);
    static const struct {
        int layer, owner, particle;
        float time, tolerance;
    } CASES[] = {{LAYER_TRACKS, 1, 0, FIRST_TIME, 0.02F},
                 {LAYER_TRACKS, 3, 3, LATER_TIME, 0.02F},
                 {LAYER_HELICES, 1, 0, FIRST_TIME, 0.03F},
                 {LAYER_HELICES, 3, 3, LATER_TIME, 0.03F},
                 {LAYER_TRUTH, STORY_TRACKS + 3, 3, LATER_TIME, 1}};
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        Vertex vertices[TPC_ROWS];
        const int count = gather(&fixture->scene.layers[CASES[i].layer].lines, CASES[i].owner, ANY, vertices);
        ck_assert_int_ge(count, 6);
        for (int k = 0; k < count; k++)
            ck_assert_float_lt(miss(&fixture->story, &vertices[k], CASES[i].particle, CASES[i].time),
                               CASES[i].tolerance);
        ck_assert_float_gt(hypotf(vertices[count - 1].x, vertices[count - 1].y), 243 * STEPS_PER_CM);
    }
    close_fixture(fixture);
}
END_TEST

START_TEST(rebuilt_hits_differ_in_colour_and_shape) {
    Fixture *fixture = open_fixture(write_fixture(), PLENTY);
    const Drawing *rebuilt = &fixture->scene.layers[LAYER_REBUILT];
    Vertex vertices[TPC_ROWS];
    unsigned marks = 0;
    for (int fate = 0; fate < FATE_COUNT; fate++) {
        ck_assert_int_eq(gather(&rebuilt->points, 3, (int)FATE_SYMBOLS[fate].ink, vertices),
                         fate == TPC_ORIGIN_KEPT ? 148 : 1);
        marks |= 1U << (vertices[0].style >> 4);
    }
    ck_assert_int_eq(__builtin_popcount(marks), FATE_COUNT);
    ck_assert_int_eq(gather(&rebuilt->lines, ANY, ANY, vertices), 2);
    ck_assert_float_lt(miss(&fixture->story, &vertices[0], 3, LATER_TIME), 0.02F);
    ck_assert_float_eq_tol(miss(&fixture->story, &vertices[1], 3, LATER_TIME), 2 * 0.416F, 0.03F);
    close_fixture(fixture);
}
END_TEST

START_TEST(a_looper_is_drawn_leg_by_leg) {
    Fixture *fixture = write_fixture();
    TpcTracks *tracks = &fixture->story.result.tracks;
    tracks->flags[0] = TPC_TRACK_LOOPER;
    tracks->hit_state[20] |= TPC_HIT_NEW_LEG;
    tracks->hit_state[50] |= TPC_HIT_NEW_LEG;
    const Mesh *legs = &open_fixture(fixture, PLENTY)->scene.layers[LAYER_LEGS].lines;
    static const int EXPECTED[] = {20, 30, 10, 4};
    for (int i = 0; i < COUNT_OF(EXPECTED); i++)
        ck_assert_int_eq(gather(legs, 0, (int)LAYERS[LAYER_LEGS].symbols[i].ink, NULL), EXPECTED[i]);
    ck_assert_int_eq(count_lines(legs), 5);
    close_fixture(fixture);
}
END_TEST

/* A letter for each track, each particle, and what has no owner. */
static void assert_visible(Fixture *fixture, const char *name, const char *value, const char *expected) {
    char shown[STORY_TRACKS + STORY_PARTICLES + 2] = "";
    set(fixture, name, value);
    for (uint32_t i = 0; i <= fixture->scene.owner_count; i++)
        shown[i] = fixture->scene.looks[i].ink & LOOK_VISIBLE ? "TTTTPPPPN"[i] : '.';
    ck_assert_msg(!strcmp(shown, expected), "%s %s shows %s, not %s", name, value, shown, expected);
}

START_TEST(filters_choose_tracks_and_particles) {
    Fixture *fixture = open_fixture(write_fixture(), PLENTY);
    assert_visible(fixture, "pt", "1.5:3.5", "..T..PP..");
    assert_visible(fixture, "pt", "next", "..TT.PPP.");
    assert_visible(fixture, "pt", "all", "TTTTPPPPN");
    assert_visible(fixture, "only", "fake", "..T......");
    assert_visible(fixture, "only", "clone", "T........");
    assert_visible(fixture, "only", "lost", "..T..PP..");
    assert_visible(fixture, "only", "split", "TT..P....");
    assert_visible(fixture, "only", "track:1", ".T..P....");
    assert_visible(fixture, "only", "particle:3", "...T...P.");
    fixture->view.filter.collision = 0;
    assert_visible(fixture, "only", "all", "TTT.PPP..");
    ck_assert_int_eq(fixture->scene.owner_ticks[3], LATER_TIME * TICKS_PER_BIN);
    close_fixture(fixture);
}
END_TEST

START_TEST(neighbours_wrap_around_within_a_side) {
    Fixture *fixture = open_fixture(write_fixture(), PLENTY);
    set(fixture, "sector", "18");
    ck_assert_uint_eq(view_sectors(&fixture->view), 1ULL << 18);
    set(fixture, "neighbours", "on");
    ck_assert_uint_eq(view_sectors(&fixture->view), 1ULL << 18 | 1ULL << 19 | 1ULL << 35);
    set(fixture, "sector", "previous");
    ck_assert_uint_eq(view_sectors(&fixture->view), 1ULL << 16 | 1ULL << 17 | 1ULL << 0);
    close_fixture(fixture);
}
END_TEST

static size_t drawn_vertices(Fixture *fixture, int thinning) {
    const Geometry geometry = {&fixture->scene, &fixture->focus};
    const Diagnosis nothing = {.track = TPC_NONE, .particle = TPC_NONE};
    Shot shot;
    shot_compose(&shot, geometry, &fixture->view, &nothing, &(Frame){800, 600, {0, 0, 800, 600}}, 1, thinning);
    return shot_vertices(&shot, geometry);
}

START_TEST(the_time_window_leaves_out_other_collisions) {
    Fixture *fixture = open_fixture(write_fixture(), PLENTY);
    set(fixture, "layers", "clusters");
    ck_assert_uint_eq(drawn_vertices(fixture, 0), 3 * TPC_ROWS);
    fixture->view.time = LATER_TIME;
    ck_assert(!scene_lags(&fixture->scene, &fixture->view));
    ck_assert_uint_eq(drawn_vertices(fixture, 0), TPC_ROWS + 1);
    for (int thinning = 0; thinning < DETAIL_LEVELS; thinning++) {
        int kept = 0;
        for (uint32_t owner = 0; owner < 128000; owner++) kept += detail_level(owner) >= thinning;
        ck_assert_int_le(abs(kept - (128000 >> thinning)), 10);
        ck_assert_uint_eq(drawn_vertices(fixture, thinning), detail_level(3) >= thinning ? TPC_ROWS + 1 : 0);
    }
    close_fixture(fixture);
}
END_TEST

START_TEST(a_frame_beyond_the_memory_is_built_around_the_window) {
    TpcError error;
    const uint64_t bytes = 100 * SCENE_BYTES_PER_CLUSTER;
    Fixture *fixture = open_fixture(write_fixture(), bytes);
    const Mesh *tracks = &fixture->scene.layers[LAYER_TRACKS].lines;
    ck_assert_int_eq(count_lines(tracks), 3);
    ck_assert_int_eq(gather(&fixture->scene.layers[LAYER_CLUSTERS].points, ANY, ANY, NULL), 3 * TPC_ROWS);
    fixture->view.time = LATER_TIME;
    ck_assert(scene_lags(&fixture->scene, &fixture->view));
    ASSERT_OK(scene_follow(&fixture->scene, &fixture->view, bytes, &error));
    ck_assert(!scene_lags(&fixture->scene, &fixture->view));
    ck_assert_int_eq(gather(tracks, ANY, ANY, NULL), 151);
    close_fixture(fixture);
}
END_TEST

START_TEST(the_timeline_has_the_found_collisions) {
    Fixture *fixture = write_fixture();
    TpcResult *result = &fixture->story.result;
    result->collisions = (const TpcCollision[]){{.time0 = 20}, {.time0 = FIRST_TIME + 1}};
    result->collision_count = 2;
    result->tracks.collision = (int32_t[]){1, 1, 0, -1};
    const Timeline *timeline = &open_fixture(fixture, PLENTY)->scene.timeline;
    ck_assert_uint_eq(timeline->collision_count, 2);
    ck_assert_float_eq(timeline->collisions[1].time, FIRST_TIME + 1);
    ck_assert_uint_eq(timeline->collisions[1].tracks, 2);
    /* Tracks, then particles. The two in the middle have no good track. */
    ck_assert_mem_eq(timeline->collision_of, ((uint32_t[]){1, 1, 0, TPC_NONE, 1, 1, 1, TPC_NONE}), 32);
    close_fixture(fixture);
}
END_TEST

START_TEST(collisions_are_stepped_through_in_time) {
    const Timeline timeline = {.collisions = (Collision[]){{50, 1}, {10, 1}, {50, 1}, {30, 1}}, .collision_count = 4};
    static const uint32_t ORDER[] = {1, 3, 0, 2};
    for (int i = 0; i < 4; i++) {
        ck_assert_uint_eq(timeline_step(&timeline, ORDER[i], 1), ORDER[i < 3 ? i + 1 : i]);
        ck_assert_uint_eq(timeline_step(&timeline, ORDER[i], -1), ORDER[i > 0 ? i - 1 : i]);
    }
}
END_TEST

START_TEST(the_merge_view_ties_each_pair_where_it_meets) {
    TpcError error;
    Diagnosis diagnosis;
    Vertex ends[TPC_ROWS];
    Fixture *fixture = open_fixture(write_fixture(), PLENTY);
    const Drawing *parts = fixture->focus.parts;
    ASSERT_OK(diagnosis_compile(&diagnosis, &fixture->story.index, (Subject){TPC_NONE, 0}, &error));
    TpcSettings *settings = tpc_settings_create();
    ck_assert(focus_build(&fixture->focus, &fixture->scene.source, settings, &diagnosis, true, 0));
    ck_assert_int_eq(gather(&parts[FOCUS_MARKS].lines, ANY, (int)VERDICT_SYMBOLS[TPC_MERGE_CUT_CHI2].ink, ends), 2);
    for (int end = 0; end < 2; end++) {
        const Vertex expected = cluster_vertex(&fixture->scene.source, fixture->story.cluster_at[0][end ? 70 : 59]);
        ck_assert(ends[end].x == expected.x && ends[end].y == expected.y);
    }
    ck_assert_int_eq(gather(&parts[FOCUS_CONTEXT].lines, ANY, (int)VERDICT_SYMBOLS[TPC_MERGE_OUTBID].ink, NULL), 2);
    ck_assert_int_eq(gather(&parts[FOCUS_CONTEXT].lines, 2, INK_GREY, NULL), 52); /* the partner that it lost */
    ck_assert(focus_build(&fixture->focus, &fixture->scene.source, settings, &diagnosis, false, 0));
    tpc_settings_destroy(settings);
    ck_assert_int_eq(gather(&parts[FOCUS_CONTEXT].points, ANY, ANY, NULL), 10); /* the rows between the two tracks */
    diagnosis_free(&diagnosis);
    close_fixture(fixture);
}
END_TEST

START_TEST(the_camera_follows_the_pointer) {
    const Frame frame = {1000, 700, {200, 50, 600, 600}};
    View view = view_initial();
    TpcError error;
    float before[2], after[2];
    ASSERT_OK(view_set(&view, "view", "xy", &error));
    const float point[3] = {100, 50, 200}, scale = camera_pixels_per_cm(&view.camera, &frame);
    ck_assert(camera_project(&view.camera, &frame, point, before));
    ck_assert_float_eq_tol(before[0], 500 + 100 * scale, 0.01F);
    ck_assert_float_eq_tol(before[1], 350 - 50 * scale, 0.01F);
    camera_zoom(&view.camera, &frame, 3, before[0], before[1]);
    camera_pan(&view.camera, &frame, 30, -20);
    ck_assert(camera_project(&view.camera, &frame, point, after));
    ck_assert_float_eq_tol(after[0], before[0] + 30, 0.01F);
    ck_assert_float_eq_tol(after[1], before[1] - 20, 0.01F);
}
END_TEST

/* CIE Lab of a colour, as seen through a matrix on linear RGB. */
static void perceive(Colour colour, const double vision[3][3], double lab[3]) {
    static const double TO_XYZ[3][3] = {
        {0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0178, 0.1095, 0.8727}}; /* white is 1 */
    double seen[3] = {0}, root[3] = {0};
    for (int i = 0; i < 9; i++)
        seen[i / 3] += vision[i / 3][i % 3] * pow((colour >> (24 - 8 * (i % 3)) & 0xff) / 255.0, 2.2);
    for (int i = 0; i < 9; i++) root[i / 3] += TO_XYZ[i / 3][i % 3] * fmax(0, fmin(1, seen[i % 3]));
    for (int i = 0; i < 3; i++) root[i] = cbrt(root[i]);
    lab[0] = 116 * root[1], lab[1] = 500 * (root[0] - root[1]), lab[2] = 200 * (root[1] - root[2]);
}

static void assert_distinct(const Symbol *symbols, int count) {
    /* Protanopia, deuteranopia and tritanopia, after Machado, Oliveira and Fernandes. */
    static const double VISIONS[3][3][3] = {{{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}},
                                            {{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}},
                                            {{1.256, -0.077, -0.179}, {-0.078, 0.931, 0.148}, {0.005, 0.691, 0.304}}};
    for (int setting = 0; setting < 3 * THEME_COUNT; setting++)
        for (int a = 0; a < count; a++)
            for (int b = 0; b < a; b++) {
                double lab[2][3];
                perceive(THEMES[setting / 3].ink[symbols[a].ink], VISIONS[setting % 3], lab[0]);
                perceive(THEMES[setting / 3].ink[symbols[b].ink], VISIONS[setting % 3], lab[1]);
                const double distance =
                    hypot(hypot(lab[0][0] - lab[1][0], lab[0][1] - lab[1][1]), lab[0][2] - lab[1][2]);
                ck_assert_msg(symbols[a].mark != symbols[b].mark || distance >= 15,
                              "%s and %s differ by %.1f in theme %d, vision %d", symbols[a].name, symbols[b].name,
                              distance, setting / 3, setting % 3);
            }
}

START_TEST(the_colour_blind_can_read_every_legend) {
    for (int i = 0; i < LAYER_COUNT; i++) assert_distinct(LAYERS[i].symbols, LAYERS[i].symbol_count);
    assert_distinct(FLAG_SYMBOLS, FLAG_SYMBOL_COUNT);
    assert_distinct(FAULT_SYMBOLS, FAULT_SYMBOL_COUNT);
    assert_distinct(CHARGE_SYMBOLS, 2);
    assert_distinct(VERDICT_SYMBOLS, TPC_MERGE_VERDICT_COUNT);
}
END_TEST

SUITE(scene, the_colour_blind_can_read_every_legend, each_layer_holds_what_its_stage_made,
      hits_helices_and_truth_lie_on_the_particle, rebuilt_hits_differ_in_colour_and_shape, a_looper_is_drawn_leg_by_leg,
      filters_choose_tracks_and_particles, neighbours_wrap_around_within_a_side,
      the_time_window_leaves_out_other_collisions, a_frame_beyond_the_memory_is_built_around_the_window,
      the_timeline_has_the_found_collisions, collisions_are_stepped_through_in_time,
      the_merge_view_ties_each_pair_where_it_meets, the_camera_follows_the_pointer)
#else
Suite *scene_suite(void) { return suite_create("scene"); }
#endif
