/* NVRTC or hipRTC, loaded on demand. The environment variable TPCTRACK_RTC_LIBRARY names a library to use instead. */
#include "backend/rtc/parts.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Lists end with NULL. */
typedef struct {
    const char *title, *prefix, *image;
    const char *libraries[4], *folders[3];
    const char *flags[4], *exact[6], *fast[4];
} Vendor;

static const Vendor NVIDIA = {.title = "NVRTC",
                              .prefix = "nvrtc",
                              .image = "CUBIN",
                              .libraries = {"libnvrtc.so"},
                              .folders = {"", "/usr/local/cuda/lib64/"},
                              .flags = {"--std=c++17", "--disable-warnings", "--device-as-default-execution-space"},
                              .exact = {"--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"},
                              .fast = {"--use_fast_math"}};

/* Not -ffast-math, which would drop the guards against NaN. Denormals stay: AMD flushes them for a whole kernel, and
 * formats/compressed/exact.h needs them. */
static const Vendor AMD = {
    .title = "hipRTC",
    .prefix = "hiprtc",
    .image = "Code",
    .libraries = {"libhiprtc.so", "libamdhip64.so"},
    .folders = {"", "/opt/rocm/lib/"},
    .flags = {"-std=c++17", "-w", "-O3"},
    .exact = {"-ffp-contract=off"},
    .fast = {"-ffp-contract=fast", "-fno-hip-fp32-correctly-rounded-divide-sqrt", "-DTPC_FAST_MATH"}};

/* A library is never unloaded, as compilers leave handlers behind that run at exit. */
static void *load(const char *path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE); }

static void *find_library(const Vendor *vendor, int version) {
    const char *wish = getenv("TPCTRACK_RTC_LIBRARY");
    if (wish) return load(wish);
    const char *minor = vendor == &NVIDIA && version == 11 ? ".2" : ""; /* from CUDA 11.2 to 11.8 */
    void *library = NULL;
    for (const char *const *folder = vendor->folders; *folder && !library; folder++)
        for (const char *const *name = vendor->libraries; *name && !library; name++) {
            char path[256];
            snprintf(path, sizeof path, "%s%s.%d%s", *folder, *name, version, minor);
            library = load(path);
            snprintf(path, sizeof path, "%s%s", *folder, *name);
            if (!library) library = load(path);
        }
    return library;
}

static void *find_call(void *library, const Vendor *vendor, const char *verb, const char *object, const char *end) {
    char name[64];
    snprintf(name, sizeof name, "%s%s%s%s", vendor->prefix, verb, object, end);
    return dlsym(library, name);
}

static bool find_calls(RtcCompiler *compiler, const Vendor *vendor, const char *image) {
#define FIND(member, ...) (compiler->member = find_call(compiler->library, vendor, __VA_ARGS__), compiler->member)
    return FIND(version, "", "Version", "") && FIND(create, "Create", "Program", "") &&
           FIND(compile, "Compile", "Program", "") && FIND(log_size, "Get", "ProgramLog", "Size") &&
           FIND(log, "Get", "ProgramLog", "") && FIND(image_size, "Get", image, "Size") &&
           FIND(image, "Get", image, "") && FIND(destroy, "Destroy", "Program", "");
}

/* The version lacks the patch level, which the size of the library stands in for. */
static void identify(RtcCompiler *compiler, const Vendor *vendor) {
    int major = 0, minor = 0;
    Dl_info origin;
    struct stat file;
    compiler->version(&major, &minor);
    const bool found = dladdr((void *)compiler->version, &origin) && stat(origin.dli_fname, &file) == 0;
    snprintf(compiler->identity, sizeof compiler->identity, "%s %d.%d, %lld bytes", vendor->title, major, minor,
             found ? (long long)file.st_size : 0);
}

/* For a card that NVRTC does not know, the latest compute capability before it that it knows: the driver compiles
 * that one's PTX for the card. 0 if NVRTC knows the card, or none before it. */
static int capability_for_ptx(void *library, const char *architecture) {
    enum { MOST_KNOWN = 256 };
    int (*count_known)(int *count) = dlsym(library, "nvrtcGetNumSupportedArchs");
    int (*list_known)(int *capabilities) = dlsym(library, "nvrtcGetSupportedArchs");
    int count = 0, known[MOST_KNOWN], latest = 0;
    if (!count_known || !list_known || count_known(&count) || count > MOST_KNOWN || list_known(known)) return 0;
    const long card = strtol(architecture + strlen("sm_"), NULL, 10);
    for (int i = 0; i < count; i++)
        if (known[i] <= card && known[i] > latest) latest = known[i];
    return latest == card ? 0 : latest;
}

static void add_flags(RtcCompiler *compiler, const char *const *flags) {
    while (*flags) compiler->flags[compiler->flag_count++] = *flags++;
}

bool rtc_compiler_open(RtcCompiler *compiler, const RtcRequest *request, TpcError *error) {
    const Vendor *vendor = request->backend == TPC_BACKEND_HIP ? &AMD : &NVIDIA;
    compiler->library = find_library(vendor, request->runtime_version);
    const int ptx =
        compiler->library && vendor == &NVIDIA ? capability_for_ptx(compiler->library, request->architecture) : 0;
    if (!compiler->library || !find_calls(compiler, vendor, ptx ? "PTX" : vendor->image))
        return tpc_fail(error, TPC_NO_RESOURCE,
                        "run-time compilation needs %s: install it, or name %s in TPCTRACK_RTC_LIBRARY (%s)",
                        vendor->title, vendor->libraries[0], dlerror());
    identify(compiler, vendor);
    if (ptx)
        snprintf(compiler->target, sizeof compiler->target, "--gpu-architecture=compute_%d", ptx);
    else
        snprintf(compiler->target, sizeof compiler->target, "--gpu-architecture=%s", request->architecture);
    compiler->flags[compiler->flag_count++] = compiler->target;
    add_flags(compiler, vendor->flags);
    add_flags(compiler, request->options.fast_math ? vendor->fast : vendor->exact);
    return true;
}

void rtc_compiler_close(RtcCompiler *compiler) {
    if (compiler->library) dlclose(compiler->library);
}

static bool report_log(const RtcCompiler *compiler, void *program, TpcStatus blame, TpcError *error) {
    size_t size = 0;
    char *log = compiler->log_size(program, &size) ? NULL : calloc(size + 1, 1);
    if (log) compiler->log(program, log);
    tpc_fail(error, blame, "the kernels do not compile:\n%s", log && *log ? log : "the compiler gives no reason");
    free(log);
    return false;
}

static bool fetch_image(const RtcCompiler *compiler, void *program, RtcImage *image, TpcError *error) {
    if (compiler->image_size(program, &image->size) == 0 && image->size) image->bytes = malloc(image->size);
    return (image->bytes && compiler->image(program, image->bytes) == 0) ||
           tpc_fail(error, TPC_NO_RESOURCE, "the run-time compiler gives no code for %s", compiler->target);
}

bool rtc_compile(const RtcCompiler *compiler, const RtcSource *source, TpcStatus blame, RtcImage *image,
                 TpcError *error) {
    void *program = NULL;
    if (compiler->create(&program, source->main, "tpctrack.cu", source->count, source->texts, source->names))
        return tpc_fail(error, TPC_NO_RESOURCE, "the run-time compiler does not start");
    const bool compiled = compiler->compile(program, compiler->flag_count, compiler->flags) == 0
                              ? fetch_image(compiler, program, image, error)
                              : report_log(compiler, program, blame, error);
    compiler->destroy(&program);
    return compiled;
}
