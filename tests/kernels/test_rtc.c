/* Run-time compilation, as far as it goes without a card. Tests that need a compiler are left out where it is absent.
 * Most take a working tree whose entries.cu is a one-line kernel, since the whole chain takes long to compile. */
#include "tests/support/helpers.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/kernel_list.h"
#include "backend/rtc/parts.h"

static const RtcRequest TARGETS[] = {{.backend = TPC_BACKEND_CUDA, .architecture = "sm_90"},
                                     {.backend = TPC_BACKEND_HIP, .architecture = "gfx906"}};
enum { CUDA, HIP };

static const TpcSettingInfo *a_real_setting(void) {
    for (int i = 0; i < tpc_setting_count(); i++) {
        const TpcSettingInfo *info = tpc_setting_info(i);
        if (info->type == TPC_SETTING_REAL && info->min < 1 && info->max > 2) return info;
    }
    abort();
}

/* A tree whose one kernel runs `statement`, in which VALUE is a real setting. */
static void write_tree(const char *statement) {
    char text[1024];
    snprintf(text, sizeof text,
             "#include \"backend/kernel_list.h\"\n#define VALUE SETTING(ctx, %s)\n"
             "extern \"C\" __global__ void probe(float *x) { %s; }\n",
             a_real_setting()->name, statement);
    shell_ok("mkdir -p tree && cp -r '%s/kernels' tree", SOURCE_FOLDER);
    write_text("tree/kernels/backend/gpu/entries.cu", text);
}

static RtcRequest small_request(int target) {
    write_tree("x[0] = x[1] * VALUE + x[2] / x[3]");
    RtcRequest request = TARGETS[target];
    request.options = (TpcRtcOptions){.source = "tree", .cache = "cache"};
    return request;
}

static bool build_with(RtcRequest request, const char *value, RtcImage *image, TpcError *error) {
    TpcSettings *settings = tpc_settings_create();
    if (value) ck_assert(tpc_settings_set(settings, a_real_setting()->name, value, error));
    request.settings = settings;
    const bool built = rtc_build(&request, image, error);
    tpc_settings_destroy(settings);
    return built;
}

static bool is_cached(RtcRequest request, const char *value) {
    TpcError error;
    RtcImage image;
    ASSERT_OK(build_with(request, value, &image, &error));
    ck_assert_mem_eq(image.bytes, "\177ELF", 4);
    free(image.bytes);
    return image.from_cache;
}

static void assert_fails(RtcRequest request, TpcStatus status, const char *part) {
    TpcError error;
    RtcImage image;
    ck_assert(!build_with(request, NULL, &image, &error));
    ck_assert_int_eq(error.status, status);
    ASSERT_CONTAINS(error.message, part);
}

START_TEST(the_built_in_source_compiles_to_every_kernel) {
    TpcError error;
    RtcImage image;
    RtcRequest request = TARGETS[CUDA];
    request.options.cache = "cache";
    ASSERT_OK(build_with(request, NULL, &image, &error));
#define FIND_ENTRY(name, kind, Arguments)                                                                              \
    ck_assert(memmem(image.bytes, image.size, #name "_entry", sizeof #name "_entry"));
    TPC_KERNELS(FIND_ENTRY)
    free(image.bytes);
}
END_TEST

/* Without entry points, whose code the HIP build has just made. */
START_TEST(hiprtc_accepts_the_body_of_every_kernel) {
    const RtcRequest request = small_request(HIP);
    shell_ok("echo '#include \"backend/kernel_bodies.h\"' >> tree/kernels/backend/gpu/entries.cu");
    ck_assert(!is_cached(request, NULL));
}
END_TEST

START_TEST(a_setting_is_a_constant_to_the_last_bit) {
    const RtcRequest request = small_request(_i);
    write_tree("static_assert(VALUE == 1 + 3.0 / (1 << 23) && sizeof(VALUE) == 4, \"another value\"); *x = VALUE");
    ck_assert(!is_cached(request, "1.00000036"));
    assert_fails(request, TPC_BAD_INPUT, "another value");
}
END_TEST

START_TEST(fast_math_gives_other_code) {
    TpcError error;
    RtcImage exact, fast;
    RtcRequest request = small_request(_i);
    ASSERT_OK(build_with(request, NULL, &exact, &error));
    request.options.fast_math = true;
    ASSERT_OK(build_with(request, NULL, &fast, &error));
    ck_assert(!fast.from_cache);
    ck_assert(fast.size != exact.size || memcmp(fast.bytes, exact.bytes, fast.size) != 0);
    free(exact.bytes);
    free(fast.bytes);
}
END_TEST

START_TEST(the_cache_key_has_source_settings_and_device) {
    RtcRequest request = small_request(CUDA);
    ck_assert(!is_cached(request, "1.5"));
    ck_assert(is_cached(request, "1.5"));
    ck_assert(!is_cached(request, "1.25"));
    request.architecture = "sm_80";
    ck_assert(!is_cached(request, "1.5"));
    shell_ok("echo >> tree/kernels/backend/gpu/entries.cu");
    ck_assert(!is_cached(request, "1.5"));
    request.options.source = "tree/kernels";
    ck_assert(is_cached(request, "1.5"));
    ck_assert_str_eq(shell_ok("ls cache | wc -l").out, "4\n");
}
END_TEST

/* No toolkit knows either card. The first lies between two that it does. */
START_TEST(a_card_that_nvrtc_does_not_know_gets_ptx) {
    static const char *const cards[][2] = {{"sm_81", ".target sm_80"}, {"sm_990", ".target sm_"}};
    RtcRequest request = small_request(CUDA);
    for (int i = 0; i < COUNT_OF(cards); i++) {
        TpcError error;
        RtcImage image;
        request.architecture = cards[i][0];
        ASSERT_OK(build_with(request, NULL, &image, &error));
        ck_assert_uint_eq(strnlen(image.bytes, image.size), image.size - 1);
        ASSERT_CONTAINS(image.bytes, cards[i][1]);
        ASSERT_CONTAINS(image.bytes, "mul.rn.f32"); /* which the driver may not fuse */
        free(image.bytes);
    }
}
END_TEST

START_TEST(a_damaged_entry_is_rebuilt) {
    static const char *const damages[] = {"truncate -s 0 $f", "truncate -s -1 $f", "echo >> $f",
                                          "printf wrong | dd of=$f bs=1 seek=200 conv=notrunc"};
    const RtcRequest request = small_request(CUDA);
    ck_assert(!is_cached(request, NULL));
    for (int i = 0; i < COUNT_OF(damages); i++) {
        shell_ok("f=$(ls cache/*); %s", damages[i]);
        ck_assert(!is_cached(request, NULL));
        ck_assert(is_cached(request, NULL));
    }
}
END_TEST

START_TEST(only_a_named_cache_must_be_writable) {
    RtcRequest request = small_request(CUDA);
    write_text("file", "");
    request.options.cache = "file/cache";
    assert_fails(request, TPC_NO_RESOURCE, "cannot write to the kernel cache file/cache: Not a directory");
    request.options.cache = NULL;
    setenv("XDG_CACHE_HOME", "file", 1);
    ck_assert(!is_cached(request, NULL));
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", "home", 1);
    ck_assert(!is_cached(request, NULL));
    shell_ok("ls home/.cache/tpctrack/*.kernels");
}
END_TEST

START_TEST(a_mistake_is_reported_with_its_place) {
    const RtcRequest request = small_request(CUDA);
    write_tree("*x = misspelt");
    assert_fails(request, TPC_BAD_INPUT, "backend/gpu/entries.cu(3): error: identifier \"misspelt\"");
}
END_TEST

/* A stand-in for the executable, whose first kernel is fastest with 64x8. */
static const char FAKE_TRACKER[] =
    "#!/bin/sh\n"
    "while [ $1 != -o ]; do shift; done\n"
    "grep -q 'ITEM_SHAPE 64, 8' $2/../backend/gpu/launch_shapes.h && ms=1 || ms=2\n"
    "mkdir -p $2\n"
    "printf '{\"events\": [{\"hash\": \"%s\", \"kernels\": [{\"name\": \"%s\", \"ms\": [%s]}]}]}' \\\n"
    "    \"${UNSTEADY:+$ms}\" $KERNEL $ms > $2/run.json\n";

START_TEST(a_tuned_shape_holds_for_its_architecture_only) {
#define KERNEL_NAME(name, kind, Arguments) #name,
    const char *kernel = (const char *[]){TPC_KERNELS(KERNEL_NAME)}[0];
    RtcRequest request = small_request(_i);
    write_text("fake", FAKE_TRACKER);
    setenv("KERNEL", kernel, 1);
    setenv("TOP", SOURCE_FOLDER, 1);
    request.architecture = _i == CUDA ? "sm_86" : "gfx908";
    const char *tune = "python3 \"$TOP/scripts/tune_launches.py\" ./fake data --shapes 128x2,64x8 "
                       "-o tree/kernels/backend/gpu/launch_shapes.h --architecture";
    ASSERT_CONTAINS(shell("chmod +x fake; UNSTEADY=1 %s any", tune).err, "changes the hash");
    shell_ok("%s %s", tune, request.architecture);
    shell_ok(
        "cd tree/kernels; cp \"$TOP/tests/support/probe_kernels.h\" kernels.h; (cat "
        "\"$TOP/kernels/backend/gpu/entries.cu\";"
        "echo 'static_assert(%s_shape.threads == 64 && %s_shape.blocks == 8, \"untuned\");') > backend/gpu/entries.cu",
        kernel, kernel);
    ck_assert(!is_cached(request, NULL));
    request.architecture = _i == CUDA ? "sm_89" : "gfx900";
    assert_fails(request, TPC_BAD_INPUT, "untuned");
}
END_TEST

START_TEST(a_tree_must_suit_the_executable) {
    RtcRequest request = small_request(CUDA);
    shell_ok("echo >> tree/kernels/stages/fit/kernels.h");
    assert_fails(request, TPC_BAD_INPUT,
                 "tree/kernels/stages/fit/kernels.h is not the one that this executable was built with");
    request.options.source = "nowhere";
    assert_fails(request, TPC_BAD_INPUT, "nowhere is no working tree");
}
END_TEST

START_TEST(a_missing_compiler_is_named) {
    setenv("TPCTRACK_RTC_LIBRARY", "./absent.so", 1);
    assert_fails(TARGETS[CUDA], TPC_NO_RESOURCE, "needs NVRTC");
    setenv("TPCTRACK_RTC_LIBRARY", "libm.so.6", 1);
    assert_fails(TARGETS[HIP], TPC_NO_RESOURCE, "needs hipRTC");
}
END_TEST

START_TEST(the_cpu_backend_refuses_it) {
    TpcError error;
    const TpcTrackerOptions options = {.backend = TPC_BACKEND_CPU, .rtc.fast_math = true};
    ck_assert(!tpc_tracker_create(&options, &error));
    ck_assert_int_eq(error.status, TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, "for GPUs");
}
END_TEST

static bool has_compiler(int target) {
    RtcCompiler compiler = {0};
    const bool found =
        tpc_backend_built(TARGETS[target].backend) && rtc_compiler_open(&compiler, &TARGETS[target], NULL);
    rtc_compiler_close(&compiler);
    return can_test(found, target == CUDA ? "NVRTC" : "hipRTC",
                    "the library is not found, or its backend not built in");
}

Suite *rtc_suite(void) {
    Suite *suite = suite_create("rtc");
    TCase *tests = add_case(suite);
    ADD_TESTS(tests, a_tree_must_suit_the_executable, a_missing_compiler_is_named, the_cpu_backend_refuses_it);
    for (int target = CUDA; target <= HIP; target++) {
        if (!has_compiler(target)) continue;
        tcase_add_loop_test(tests, a_setting_is_a_constant_to_the_last_bit, target, target + 1);
        tcase_add_loop_test(tests, a_tuned_shape_holds_for_its_architecture_only, target, target + 1);
        tcase_add_loop_test(tests, fast_math_gives_other_code, target, target + 1);
    }
    if (has_compiler(HIP)) ADD_TESTS(tests, hiprtc_accepts_the_body_of_every_kernel);
    if (has_compiler(CUDA))
        ADD_TESTS(tests, the_built_in_source_compiles_to_every_kernel, the_cache_key_has_source_settings_and_device,
                  a_card_that_nvrtc_does_not_know_gets_ptx, a_damaged_entry_is_rebuilt,
                  only_a_named_cache_must_be_writable, a_mistake_is_reported_with_its_place);
    return suite;
}
