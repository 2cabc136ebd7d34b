/* The event loop. It sleeps until there is input, draws at once, thinned if need be, and in full after a pause. */
#include "display/gl/window.h"

#include "display/gl/painter.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tpctrack_host.h"

/* clang-format off */
#define GLFW_FUNCTIONS(X) \
    X(glfwInit) X(glfwTerminate) X(glfwGetError) X(glfwWindowHint) X(glfwCreateWindow) X(glfwMakeContextCurrent) \
    X(glfwSwapBuffers) X(glfwSwapInterval) X(glfwWaitEvents) X(glfwWaitEventsTimeout) X(glfwWindowShouldClose) \
    X(glfwSetWindowTitle) X(glfwGetWindowSize) X(glfwGetFramebufferSize) X(glfwGetWindowContentScale) \
    X(glfwGetPrimaryMonitor) X(glfwGetMonitorWorkarea) X(glfwSetWindowUserPointer) X(glfwSetKeyCallback) \
    X(glfwSetCharCallback) X(glfwSetMouseButtonCallback) X(glfwSetCursorPosCallback) X(glfwSetScrollCallback) \
    X(glfwSetWindowRefreshCallback)
/* clang-format on */

static const char GLFW_LIBRARY[] = "libglfw.so.3";
static const double PAUSE_SECONDS = 0.2;
static const float PICK_REACH = 8;

typedef struct {
    GLFW_FUNCTIONS(DECLARE_FUNCTION)
} Glfw;

typedef struct {
    Glfw glfw;
    GLFWwindow *handle;
    Viewer *viewer;
    Painter painter;
    float points_per_unit; /* of the pointer's coordinates */
    bool dirty;
    String title;
} Window;

/* A callback has only the handle, so it looks up the one function that leads from there to the rest. */
static Window *window_of(GLFWwindow *handle) {
    __typeof__(glfwGetWindowUserPointer) *user_pointer = NULL;
    TpcError error;
    if (!library_load(GLFW_LIBRARY, (const char *const[]){"glfwGetWindowUserPointer", NULL}, &user_pointer, &error))
        abort();
    Window *window = user_pointer(handle);
    window->dirty = true;
    return window;
}

/* A failure becomes the viewer's, which ends the loop. */
static bool draw(Window *window, bool hurry) {
    Painter *painter = &window->painter;
    Viewer *viewer = window->viewer;
    int units = 0;
    window->glfw.glfwGetFramebufferSize(window->handle, &painter->width, &painter->height);
    window->glfw.glfwGetWindowSize(window->handle, &units, NULL);
    window->glfw.glfwGetWindowContentScale(window->handle, &painter->scale, NULL);
    painter->scale = fmaxf(1, fminf(6, painter->scale));
    if (painter->width <= 0 || painter->height <= 0 || units <= 0) return painter->coarse = false;
    if (viewer->failure.status || !painter_draw(painter, viewer, hurry, &viewer->failure)) return false;
    window->points_per_unit = viewer->frame.width / (float)units;
    renderer_present(&painter->renderer);
    window->glfw.glfwSwapBuffers(window->handle);
    const String title = viewer_title(viewer);
    if (strcmp(title.text, window->title.text) != 0) window->glfw.glfwSetWindowTitle(window->handle, title.text);
    window->title = title;
    return true;
}

static void redraw(void *window) { draw(window, true); }

static void save_screenshot(Window *window) {
    Viewer *viewer = window->viewer;
    String path;
    int number = 0;
    do path = string_format("tpctrack-%03d.png", ++number);
    while (path_exists(path.text));
    TpcError error;
    viewer->wants_screenshot = false;
    if (!draw(window, false)) return;
    const bool saved = painter_save(&window->painter, viewer, path.text, &error);
    viewer_say(viewer, saved ? string_format("Saved %.100s", path.text) : string_format("%s", error.message), !saved);
}

static void press_key(Window *window, int key) {
    viewer_key(window->viewer, key);
    if (window->viewer->wants_screenshot) save_screenshot(window);
}

static void on_character(GLFWwindow *handle, unsigned character) {
    if (character >= ' ' && character <= '~') press_key(window_of(handle), (int)character);
}

static void on_key(GLFWwindow *handle, int key, int scancode, int action, int modifiers) {
    static const int KEYS[][2] = {{GLFW_KEY_BACKSPACE, KEY_BACKSPACE}, {GLFW_KEY_TAB, KEY_TAB},
                                  {GLFW_KEY_ENTER, KEY_ENTER},         {GLFW_KEY_KP_ENTER, KEY_ENTER},
                                  {GLFW_KEY_ESCAPE, KEY_ESCAPE},       {GLFW_KEY_LEFT, KEY_LEFT},
                                  {GLFW_KEY_RIGHT, KEY_RIGHT},         {GLFW_KEY_UP, KEY_UP},
                                  {GLFW_KEY_DOWN, KEY_DOWN},           {GLFW_KEY_PAGE_UP, KEY_PAGE_UP},
                                  {GLFW_KEY_PAGE_DOWN, KEY_PAGE_DOWN}};
    (void)scancode;
    if (action == GLFW_RELEASE || modifiers & GLFW_MOD_ALT) return;
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++)
        if (KEYS[i][0] == key) press_key(window_of(handle), KEYS[i][1]);
}

static void on_button(GLFWwindow *handle, int button, int action, int modifiers) {
    Window *window = window_of(handle);
    Viewer *viewer = window->viewer;
    /* Input that came since the last frame may have moved the buttons and the scene. */
    if (!draw(window, true)) return;
    if (action == GLFW_PRESS) {
        viewer_press(viewer, button == GLFW_MOUSE_BUTTON_LEFT && !(modifiers & GLFW_MOD_SHIFT));
    } else if (viewer_release(viewer) && draw(window, false)) {
        const float scale = viewer->canvas.scale;
        viewer_pick(viewer,
                    renderer_pick(&window->painter.renderer, viewer_geometry(viewer), (int)(viewer->pointer.x * scale),
                                  (int)(viewer->pointer.y * scale), (int)(PICK_REACH * scale)));
    }
}

static void on_pointer(GLFWwindow *handle, double x, double y) {
    Window *window = window_of(handle);
    if (!window->viewer->failure.status)
        viewer_move(window->viewer, (float)x * window->points_per_unit, (float)y * window->points_per_unit);
}

static void on_scroll(GLFWwindow *handle, double sideways, double steps) {
    (void)sideways;
    viewer_scroll(window_of(handle)->viewer, (float)steps);
}

static void on_refresh(GLFWwindow *handle) { window_of(handle); }

static bool fail_on_screen(const Glfw *glfw, const char *what, TpcError *error) {
    const char *reason = NULL;
    glfw->glfwGetError(&reason);
    return tpc_fail(error, TPC_NO_RESOURCE, "%s (%s); --screenshot FILE.png draws the scene without one", what,
                    reason ? reason : "GLFW gives no reason");
}

static bool start_glfw(Glfw *glfw, TpcError *error) {
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
        return tpc_fail(error, TPC_NO_RESOURCE,
                        "there is no screen (DISPLAY is not set); --screenshot FILE.png draws the scene without one");
    return library_load(GLFW_LIBRARY, (const char *const[]){GLFW_FUNCTIONS(FUNCTION_NAME) NULL}, glfw, error) &&
           (glfw->glfwInit() || fail_on_screen(glfw, "there is no screen", error));
}

bool window_check(TpcError *error) {
    Glfw glfw;
    if (!start_glfw(&glfw, error)) return false;
    glfw.glfwTerminate();
    return true;
}

static bool open_window(Window *window, int width, int height, TpcError *error) {
    const Glfw *glfw = &window->glfw;
    if (!width) {
        GLFWmonitor *monitor = glfw->glfwGetPrimaryMonitor();
        if (monitor) glfw->glfwGetMonitorWorkarea(monitor, NULL, NULL, &width, &height);
        height = height > 0 ? height * 7 / 8 : 800;
        width = width > 0 && width * 7 / 8 < height * 16 / 9 ? width * 7 / 8 : height * 16 / 9;
    }
    glfw->glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfw->glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfw->glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfw->glfwWindowHint(GLFW_ALPHA_BITS, 0);
    GLFWwindow *handle = window->handle = glfw->glfwCreateWindow(width, height, "tpctrack", NULL, NULL);
    if (!handle) return fail_on_screen(glfw, "cannot open a window with OpenGL 3.3", error);
    glfw->glfwMakeContextCurrent(handle);
    glfw->glfwSwapInterval(1);
    glfw->glfwSetWindowUserPointer(handle, window);
    glfw->glfwSetKeyCallback(handle, on_key);
    glfw->glfwSetCharCallback(handle, on_character);
    glfw->glfwSetMouseButtonCallback(handle, on_button);
    glfw->glfwSetCursorPosCallback(handle, on_pointer);
    glfw->glfwSetScrollCallback(handle, on_scroll);
    glfw->glfwSetWindowRefreshCallback(handle, on_refresh);
    return renderer_open(&window->painter.renderer, error);
}

static void loop(Window *window) {
    const Glfw *glfw = &window->glfw;
    const Viewer *viewer = window->viewer;
    double last_input_ms = 0;
    window->dirty = true;
    while (!viewer->failure.status && !viewer->wants_to_quit && !glfw->glfwWindowShouldClose(window->handle)) {
        if (window->dirty) {
            window->dirty = false;
            draw(window, true);
            last_input_ms = tpc_clock_ms();
        } else if (window->painter.coarse && viewer->pointer.drag == DRAG_NONE &&
                   tpc_clock_ms() - last_input_ms >= 1e3 * PAUSE_SECONDS) {
            draw(window, false);
        }
        if (viewer->failure.status) break;
        if (window->painter.coarse)
            glfw->glfwWaitEventsTimeout(PAUSE_SECONDS / 2);
        else
            glfw->glfwWaitEvents();
    }
}

bool window_run(Viewer *viewer, int width, int height, TpcError *error) {
    Window window = {.viewer = viewer};
    if (!start_glfw(&window.glfw, error)) return false;
    const bool opened = open_window(&window, width, height, error);
    if (opened) {
        viewer->redraw = redraw;
        viewer->context = &window;
        loop(&window);
        viewer->redraw = NULL;
        viewer->context = NULL;
        if (viewer->failure.status) *error = viewer->failure;
    }
    window.glfw.glfwTerminate();
    return opened && !viewer->failure.status;
}
