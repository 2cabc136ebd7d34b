/* The executable with Mesa: screenshots through EGL, and the real window on an X server of the test's own. */
#include "tests/support/helpers.h"

#ifdef TPC_HAS_DISPLAY
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/picture.h"

enum { EVERYWHERE = 10000 };
#define RUN "tpctrack run sample --backend cpu --size 960x600 "
#define DARK THEMES[THEME_DARK].background

static void prepare(void) {
    unsetenv("DISPLAY");
    unsetenv("WAYLAND_DISPLAY");
    sample_generate("");
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* Mesa leaks; the suites without GL look for our own leaks */
    setenv("MESA_SHADER_CACHE_DIR", "../shader-cache", 1);
}

/* The process ends with the test, even a failed one. */
static pid_t start(const char *line) {
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child) return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execl("/bin/sh", "sh", "-c", line, (char *)NULL);
    _exit(127);
}

/* Xvfb picks a free display number, and writes it when it is ready. */
static pid_t start_screen(void) {
    int ends[2];
    char number[16] = ":";
    ck_assert_int_eq(pipe(ends), 0);
    const pid_t server =
        start(string_format("exec Xvfb -displayfd %d -screen 0 1000x640x24 -fbdir . -nolisten tcp -noreset 2>xvfb.log",
                            ends[1])
                  .text);
    close(ends[1]);
    FILE *answer = fdopen(ends[0], "r");
    ck_assert_msg(fgets(number + 1, sizeof number - 1, answer), "Xvfb did not start");
    fclose(answer);
    number[strcspn(number, "\n")] = 0;
    setenv("DISPLAY", number, 1);
    return server;
}

/* One step of a wait, which gives up after a minute or more. */
static void wait_for(const char *what, int step) {
    ck_assert_msg(step < 1200, "%s never came; the viewer printed: %s", what, shell("cat errors").out);
    usleep(50000);
}

static void await_title(const char *pattern) {
    for (int step = 0; shell("xdotool search --name '%s'", pattern).status != 0; step++) wait_for(pattern, step);
}

/* Whether the screen, which Xvfb keeps in an XWD file, shows the picture below the place of messages. */
static bool screen_shows(const Image *picture) {
    enum { HEADER_BYTES = 0, LINE_BYTES = 12, COLOURS = 19, COLOUR_BYTES = 12, FIRST_ROW = 120 };
    char *file = read_file("Xvfb_screen0", NULL);
    uint32_t header[COLOURS + 1];
    memcpy(header, file, sizeof header);
    const char *pixels = file + ntohl(header[HEADER_BYTES]) + COLOUR_BYTES * ntohl(header[COLOURS]);
    bool same = true;
    for (int y = FIRST_ROW; same && y < HEIGHT; y++)
        for (int x = 0; same && x < WIDTH; x++) {
            uint32_t pixel = 0;
            memcpy(&pixel, pixels + y * ntohl(header[LINE_BYTES]) + 4 * x, sizeof pixel);
            same = (pixel << 8 | 0xff) == picture_at(picture, x, y);
        }
    free(file);
    return same;
}

/* Presses keys, then the screenshot key, whose picture must also be the one on the screen. */
static Image press_for_picture(const char *keys) {
    const char *name = "tpctrack-001.png";
    shell_ok("xdotool key %s s", keys);
    for (int step = 0; !path_exists(name); step++) wait_for(name, step);
    const Image picture = picture_read(name);
    for (int step = 0; !screen_shows(&picture); step++) wait_for("the picture on the screen", step);
    remove(name);
    return picture;
}

/* Frees the picture. */
static int inked(Image picture, Spot spot, int reach) {
    const int count = picture_inked(&picture, spot.x, spot.y, reach, DARK);
    free(picture.pixels);
    return count;
}

static void click(int x, int y) { shell_ok("xdotool mousemove %d %d click 1", x, y); }

static void check_layers_and_camera(Sample *sample) {
    const Spot spot = lonely_spot(sample->viewer);
    ck_assert_int_gt(inked(press_for_picture("Tab x 1"), spot, 1), 0);
    ck_assert_int_eq(inked(press_for_picture("7"), spot, EVERYWHERE), 0);
    ck_assert_int_gt(inked(press_for_picture("3"), spot, 1), 0);
    shell_ok("xdotool key 3 7 mousemove 100 100 mousedown 1 mousemove 130 80 mouseup 1 click 4");
    camera_pan(&sample->viewer->view.camera, &sample->viewer->frame, 30, -20);
    camera_zoom(&sample->viewer->view.camera, &sample->viewer->frame, 1.25F, 130, 80);
}

static void check_picking(Sample *sample) {
    const Spot spot = lonely_spot(sample->viewer);
    click(spot.x + 3, spot.y);
    await_title(string_format("Track %u$", spot.track).text);
    Image picture = press_for_picture("");
    ck_assert_uint_ge(picture_at(&picture, spot.x, spot.y) >> 24, 0xc0); /* the selection is bright */
    free(picture.pixels);
    picture = press_for_picture("Tab");
    ck_assert_uint_ne(picture_at(&picture, WIDTH - 20, 100), DARK); /* and has its panel */
    free(picture.pixels);
    shell_ok("xdotool key Tab x");
    click(WIDTH / 2, HEIGHT / 2);
    await_title("tracks$");
}

START_TEST(keys_and_clicks_drive_the_window) {
    Sample sample;
    prepare();
    sample_open(&sample, "sample");
    sample_run(&sample, "panels off; view xy");
    const pid_t server = start_screen();
    const pid_t window = start("exec '" TPCTRACK_PATH "' run sample --backend cpu --size 960x600 --display 2>errors");
    await_title("sample - event 0");
    shell_ok("xdotool search --name sample windowmove 0 0 mousemove 5 300");
    check_layers_and_camera(&sample);
    check_picking(&sample);

    shell_ok("xdotool key slash type 'set min_hits=140\r'");
    sample_run(&sample, "set min_hits=140");
    await_title(viewer_title(sample.viewer).text);
    const Image light = press_for_picture("Next d");
    ck_assert_uint_eq(picture_at(&light, 0, 0), THEMES[THEME_LIGHT].background);
    free(light.pixels);
    await_title("event 1");

    int status = 0;
    shell_ok("xdotool key q");
    ck_assert_int_eq(waitpid(window, &status, 0), window);
    ck_assert_int_eq(status, 0);
    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
    sample_close(&sample);
}
END_TEST

static Image screenshot(const char *options) {
    shell_ok(RUN "--screenshot new/picture.png --panels off --layers tracks %s", options);
    const Image picture = picture_read("new/picture.png");
    ck_assert(picture.width == WIDTH && picture.height == HEIGHT);
    return picture;
}

/* The shader and the C code place a hit alike. */
START_TEST(a_screenshot_shows_a_track_where_it_is_in_each_view) {
    static const char *const VIEWS[][2] = {{"view 3d; apart on", "--apart on"},
                                           {"apart off; view rz; collision 1", "--view rz --collision 1"},
                                           {"time 150", "--view rz --time 150"}};
    Sample sample;
    prepare();
    sample_open(&sample, "sample");
    sample_run(&sample, "panels off");
    Spot spot = {0};
    for (int i = 0; i < COUNT_OF(VIEWS); i++) {
        sample_run(&sample, VIEWS[i][0]);
        spot = lonely_spot(sample.viewer);
        ck_assert_int_gt(inked(screenshot(VIEWS[i][1]), spot, 1), 0);
    }
    const String above =
        string_format("--view rz --time 150 --pt %g:", track_pt(sample.viewer->index.tracks, spot.track) + 0.01);
    ck_assert_int_eq(inked(screenshot(above.text), spot, 3), 0);
    const int sector =
        cluster_plane(&sample.viewer->index, hits_of(sample.viewer->index.tracks, spot.track).items[0]) / TPC_ROWS;
    ck_assert_int_eq(
        inked(screenshot(string_format("--view rz --time 150 --sector %d", (sector + 18) % 36).text), spot, 3), 0);
    sample_close(&sample);
}
END_TEST

START_TEST(a_screenshot_carries_the_line_that_brings_it_back) {
    static const char *const VIEWS[] = {
        "--first 1 --bz -5 --set merge_chi2=0 --set rebuild=0 --set follow_across_sectors=0 --select split --pair 1 "
        "--layers +clusters --then 'go; time 33.3; angle 12.5:40; zoom 1.7; panel track; cluster 5; pt 0.1:'",
        "--collision 1 --theme light --then 'track 3; view sector; sector next; neighbours on; camera 1:2:3:200:99'",
        "--set rebuild=0 --set follow_across_sectors=0 --then 'set merge_chi2=0; select worse:2'",
        "--view flat --sector 4 --then 'pan 1:2:-30.25; zoom 0.8'"};
    prepare();
    shell_ok("mv sample \"it's data\"");
    for (int i = 0; i < COUNT_OF(VIEWS); i++) {
        const Outcome first = shell_ok("tpctrack run \"it's data\" --size 800x500 --screenshot a.png %s", VIEWS[i]);
        ASSERT_CONTAINS(first.err, shell_ok("grep -a '^tpctrack run' a.png").out);
        shell_ok(
            "eval \"$(grep -a '^tpctrack run' a.png | sed 's/--display$/--screenshot b.png/')\" && cmp a.png b.png");
    }
}
END_TEST

START_TEST(moving_and_switching_layers_upload_nothing) {
    prepare();
    const Outcome outcome = shell_ok("tpctrack run sample --size 200x200 --layers all --fps 9 --thin 1");
    ASSERT_CONTAINS(outcome.out, "vertices a frame, 0 bytes uploaded\n");
    ck_assert(!strstr(outcome.out, " 0 vertices") && !strstr(outcome.out, " 0 MB"));
}
END_TEST

START_TEST(what_cannot_be_shown_is_refused_with_the_reason) {
    static const struct {
        const char *options, *message;
        int status;
    } BAD[] = {{"--display", "there is no screen (DISPLAY is not set); --screenshot FILE.png", TPC_NO_RESOURCE},
               {"--view xy", "--view needs --display or --screenshot", TPC_BAD_INPUT},
               {"--screenshot a.png --view yz", "--view: 'yz' is not one of 3d|xy|rz|sector", TPC_BAD_INPUT},
               {"--screenshot a.png --then 'camera 1:2'", "--then: '1:2' is not X:Y:Z:RIGHT:UP", TPC_BAD_INPUT},
               {"--phoenix sample/event.0.dump", "does not end in .json", TPC_BAD_INPUT},
               {"--screenshot a.png --size 800", "--size: '800' is not WIDTHxHEIGHT", TPC_BAD_INPUT},
               {"--screenshot sample/event.0.dump", "does not end in .png", TPC_BAD_INPUT},
               {"--screenshot a.png --select track:99999", "--select: there is no track 99999", TPC_BAD_INPUT}};
    prepare();
    for (int i = 0; i < COUNT_OF(BAD); i++)
        shell_fails(string_format("tpctrack run sample %s", BAD[i].options).text, BAD[i].status, BAD[i].message);
    ck_assert(!path_exists("a.png"));
}
END_TEST

START_TEST(the_executable_needs_no_display_library_to_start) {
    const Outcome needed = shell_ok("ldd '" TPCTRACK_PATH "'");
    static const char *const LIBRARIES[] = {"libGL", "libEGL", "libglfw", "libX11", "libfreetype"};
    ASSERT_CONTAINS(needed.out, "libc.so");
    for (int i = 0; i < COUNT_OF(LIBRARIES); i++)
        ck_assert_msg(!strstr(needed.out, LIBRARIES[i]), "it needs %s", LIBRARIES[i]);
}
END_TEST

SUITE(window, keys_and_clicks_drive_the_window, a_screenshot_carries_the_line_that_brings_it_back,
      a_screenshot_shows_a_track_where_it_is_in_each_view, moving_and_switching_layers_upload_nothing,
      what_cannot_be_shown_is_refused_with_the_reason, the_executable_needs_no_display_library_to_start)
#else
START_TEST(a_build_without_the_display_says_so) {
    shell_fails("tpctrack run sample --screenshot a.png", 3, "this build has no display");
}
END_TEST

SUITE(window, a_build_without_the_display_says_so)
#endif
