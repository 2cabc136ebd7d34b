/* EGL on a device, with no surface. */
#include "display/gl/offscreen.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdlib.h>

#include "display/library.h"

#define EGL_FUNCTIONS(X)                                                                                               \
    X(eglGetProcAddress)                                                                                               \
    X(eglGetPlatformDisplay)                                                                                           \
    X(eglInitialize) X(eglTerminate) X(eglBindAPI) X(eglChooseConfig) X(eglCreateContext) X(eglMakeCurrent)

enum { MAX_DEVICES = 32 };

struct Offscreen {
    EGL_FUNCTIONS(DECLARE_FUNCTION)
    EGLDisplay display;
};

static bool try_display(Offscreen *egl, EGLDisplay display) {
    static const EGLint WANTED[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
    static const EGLint CORE_3_3[] = {
        EGL_CONTEXT_MAJOR_VERSION,           3,       EGL_CONTEXT_MINOR_VERSION, 3, EGL_CONTEXT_OPENGL_PROFILE_MASK,
        EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
    if (display == EGL_NO_DISPLAY || !egl->eglInitialize(display, NULL, NULL)) return false;
    EGLConfig config = NULL;
    EGLint count = 0;
    if (egl->eglBindAPI(EGL_OPENGL_API) && egl->eglChooseConfig(display, WANTED, &config, 1, &count) && count) {
        EGLContext context = egl->eglCreateContext(display, config, EGL_NO_CONTEXT, CORE_3_3);
        if (context != EGL_NO_CONTEXT && egl->eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
            return egl->display = display, true;
    }
    egl->eglTerminate(display);
    return false;
}

/* The place in EGL's list of the GPU that the tracker calls `card`. NVIDIA's driver tells which CUDA device each is;
 * other cards are taken to be in the same order. */
static EGLint place_of_card(const Offscreen *egl, const EGLDeviceEXT *devices, EGLint count, int card) {
    const PFNEGLQUERYDEVICEATTRIBEXTPROC query =
        (PFNEGLQUERYDEVICEATTRIBEXTPROC)egl->eglGetProcAddress("eglQueryDeviceAttribEXT");
    for (EGLint i = 0; query && i < count; i++) {
        EGLAttrib cuda_device = -1;
        if (query(devices[i], EGL_CUDA_DEVICE_NV, &cuda_device) && cuda_device == card) return i;
    }
    return card < count ? card : 0;
}

static bool find_display(Offscreen *egl, int card, TpcError *error) {
    const PFNEGLQUERYDEVICESEXTPROC list_devices =
        (PFNEGLQUERYDEVICESEXTPROC)egl->eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count = 0;
    if (!list_devices || !list_devices(MAX_DEVICES, devices, &count)) count = 0;
    const EGLint first = place_of_card(egl, devices, count, card);
    for (EGLint i = 0; i < count; i++)
        if (try_display(egl, egl->eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[(first + i) % count], NULL)))
            return true;
    return try_display(egl, egl->eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL)) ||
           tpc_fail(error, TPC_NO_RESOURCE,
                    "EGL finds no device with OpenGL 3.3; install the GPU's driver, or libegl-mesa0 and "
                    "libgl1-mesa-dri to draw on the CPU");
}

Offscreen *offscreen_open(int card, TpcError *error) {
    Offscreen *egl = calloc(1, sizeof *egl);
    if (!egl) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for EGL"), NULL;
    if (library_load("libEGL.so.1", (const char *const[]){EGL_FUNCTIONS(FUNCTION_NAME) NULL}, egl, error) &&
        find_display(egl, card, error))
        return egl;
    free(egl);
    return NULL;
}

void offscreen_close(Offscreen *offscreen) {
    if (!offscreen) return;
    offscreen->eglMakeCurrent(offscreen->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    offscreen->eglTerminate(offscreen->display);
    free(offscreen);
}
