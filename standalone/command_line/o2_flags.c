#include "standalone/command_line/o2_flags.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/path.h"
#include "standalone/command_line/options.h"

/* A switch may be followed by 0 or 1, and one with a default also by a negative number, which stands for that. */
typedef enum { VALUE, OPTIONAL_VALUE, SWITCH, SWITCH_OR_DEFAULT } FlagKind;

/* X(flag, its spellings, its kind). In O2 a flag also goes by the name of its variable, after its group's prefix. */
/* clang-format off */
#define O2_FLAGS(X) \
    X(EVENTS, "-e --events --eventsDir", VALUE) \
    X(ABSOLUTE, "--absoluteEventsDir", SWITCH) \
    X(NO_EVENTS, "--noEvents", SWITCH) \
    X(HELP, "-h --help -H --helpall", SWITCH) \
    X(CPU, "-c --cpu", SWITCH) \
    X(GPU, "-g --gpu --runGPU", SWITCH) \
    X(GPU_TYPE, "--gpuType", VALUE) \
    X(GPU_DEVICE, "--gpuDevice --PROCgpuDevice --PROCdeviceNum", VALUE) \
    X(THREADS, "-t --omp --nThreads --PROCnThreads --PROCnHostThreads --PROCompThreads", VALUE) \
    X(START, "-s --StartEvent", VALUE) \
    X(END, "-n --nEvents", VALUE) \
    X(RUNS, "-r --runs", VALUE) \
    X(RUNS_INIT, "--runsInit", VALUE) \
    X(REPEATS, "--runs2 --runsExternal", VALUE) \
    X(DEBUG, "--debug --PROCdebug --PROCdebugLevel", VALUE) \
    X(QA, "-q --qa --PROCqa --PROCrunQA", SWITCH) \
    X(DISPLAY, "-d --display --eventDisplay", SWITCH) \
    X(MEMORY_STAT, "--memoryStat --PROCmemoryStat", SWITCH) \
    X(PRINT_SETTINGS, "--printSettings --PROCprintSettings", SWITCH) \
    X(PRELOAD, "--preloadEvents", SWITCH) \
    X(CONTINUE, "--continueOnError", SWITCH) \
    X(DEDX, "--rundEdx", SWITCH_OR_DEFAULT) \
    X(TRD, "--runTRD", SWITCH_OR_DEFAULT) \
    X(COMPRESSION, "--runCompression", SWITCH_OR_DEFAULT) \
    X(COMPRESSION_STAT, "--compressionStat --PROCcompressionStat --PROCrunCompressionStatistics", SWITCH) \
    X(SYNC, "--sync --testSync", SWITCH) \
    X(SYNC_ASYNC, "--syncAsync --testSyncAsync", SWITCH) \
    X(BENCHMARK, "--benchmark", VALUE) \
    X(FRAME_TIME, "--tfTime --timeFrameTime", SWITCH) \
    X(TIMES_CSV, "--PROCdebugCSV", VALUE) \
    X(MARKDOWN, "--PROCdebugMarkdown", SWITCH) \
    X(QA_OUTPUT, "--QAoutput", OPTIONAL_VALUE) \
    X(MAX_TIME_BIN, "--setMaxTimeBin", VALUE) \
    X(CONST_BZ, "--constBz", SWITCH) \
    X(BZ, "--solenoidBzNominalGPU", VALUE) \
    X(MEMORY_SIZE, "--memSize --PROCmemSize --PROCforceMemoryPoolSize", VALUE) \
    X(RTC, "--RTCenable", SWITCH) \
    X(RTC_CACHE, "--RTCcacheOutput", SWITCH) \
    X(RTC_EXACT, "--RTCdeterministic", SWITCH) \
    X(PIPELINE, "--PROCdoublePipeline", SWITCH) \
    X(REBUILD, "--RECTPCrebuildTrackInFit", SWITCH) \
    X(OUTPUT, "-o --output", VALUE) \
    /* The rest have no effect here. */ \
    X(O2_SETTINGS, "--setO2Settings", SWITCH) \
    X(ASYNC, "--async", SWITCH) \
    X(GPU_FORCE, "--runGPUforce", SWITCH) \
    X(INPUT_MEMORY, "--inputMemory --inputcontrolmem", VALUE) \
    X(OUTPUT_MEMORY, "--outputMemory --outputcontrolmem", VALUE) \
    X(SEED, "--seed", VALUE) \
    X(DETERMINISTIC, "--PROCdeterministicGPUReconstruction", SWITCH_OR_DEFAULT) \
    X(RTC_CONSTANTS, "--RTCoptConstexpr", SWITCH) \
    X(RTC_SPECIAL_CODE, "--RTCoptSpecialCode", SWITCH_OR_DEFAULT) \
    X(RESET_TIMERS, "--PROCresetTimers", SWITCH) \
    X(TASK_TIMING, "--PROCrecoTaskTiming", SWITCH) \
    X(DUMP_CHECKSUM, "--PROCdebugDumpChecksum", SWITCH)
/* clang-format on */

#define ENUMERATE(flag, spellings, kind) O2_##flag,
typedef enum { O2_FLAGS(ENUMERATE) FLAG_COUNT } Flag;

#define DESCRIBE(flag, spellings, kind) {spellings, kind},
static const struct {
    const char *spellings;
    FlagKind kind;
} FLAGS[] = {O2_FLAGS(DESCRIBE)};

enum { FIRST_WITHOUT_EFFECT = O2_O2_SETTINGS };

/* A flag whose value passes on unchanged, after these words. */
typedef struct {
    Flag flag;
    const char *ours;
} DirectFlag;

static const DirectFlag DIRECT_TRACKING[] = {{O2_BZ, "--bz="},
                                             {O2_MEMORY_STAT, "--list-buffers="},
                                             {O2_PRELOAD, "--preload="},
                                             {O2_CONTINUE, "--continue-on-error="},
                                             {O2_DEDX, "--set=dedx="},
                                             {O2_REBUILD, "--set=rebuild="},

                                             {O2_MARKDOWN, "--markdown="},
                                             {0}};
static const DirectFlag DIRECT_OUTPUTS[] = {{O2_QA, "--qa="},
                                            {O2_DISPLAY, "--display="},
                                            {O2_PRINT_SETTINGS, "--print-settings="},
                                            {O2_TIMES_CSV, "--times-csv="},
                                            {O2_OUTPUT, "--output="},
                                            {0}};

/* What O2's online job is here, and what its --compressionStat is. */
static const char *const SYNC_WORDS[] = {"--set=compress=1", "--set=remove_clusters=useless", NULL};
static const char *const COMPRESSION_STAT_WORDS[] = {"--set=compress=1", "--entropy", NULL};

/* What to do instead of the O2 flags that start like this. The first that fits applies. */
static const struct {
    const char *prefix, *advice;
} ADVICE[] = {{"--REC", "settings are changed with 'tpctrack run --set NAME=VALUE'; --print-settings lists them"},
              {"--QA", "use 'tpctrack run --qa', and 'tpctrack compare' for overlays"},
              {"--GL", "use 'tpctrack run --display', whose help overlay lists the keys"},
              {"--EG", "use 'tpctrack generate'"},
              {"--eventGenerator", "use 'tpctrack generate'"},
              {"--TF", "'tpctrack generate' makes time frames of many collisions"},
              {"--RTC", "use 'tpctrack run --rtc', with --rtc-source or --fast-math"},
              {"--controlProfiler", "'tpctrack run --trace FILE.json' writes a timeline of kernels and transfers"},
              {"--cont", "use 'tpctrack run --read-out continuous'"},
              {"--runRefit", "use 'tpctrack run --refit TRACKS.npz'"},
              {"--encodeZS", "'tpctrack convert DATASET --to pages -o DIR' packs digits into raw pages"},
              {"--dumpEvents", "'tpctrack convert DATASET --to FORM -o DIR' writes the events again"}};

/* The first word of --benchmark. */
typedef struct {
    const char *name;
    bool is_sync, has_trd;
} BenchmarkMode;

static const BenchmarkMode BENCHMARK_MODES[] = {
    {"sync", true, false}, {"async", false, false}, {"combined", true, false}, {"alldetectors", false, true}};

typedef struct {
    const BenchmarkMode *mode; /* NULL without --benchmark */
    bool on_gpu, kernel_time;
} Benchmark;

typedef struct {
    Benchmark benchmark;
    const char *value[FLAG_COUNT]; /* NULL if the flag was not given */
    const char *typed[FLAG_COUNT]; /* the word that gave it, perhaps with =VALUE */
    Translation *translation;
    Words *command;  /* the one that is being written */
    TpcError *error; /* the first failure sticks */
} Line;

/* ---- reading ---- */

/* FLAG_COUNT if there is none; then `suggestion` has the nearest. */
static Flag find_flag(const char *name, Suggestion *suggestion) {
    for (Flag flag = 0; flag < FLAG_COUNT; flag++)
        for (const char *next = FLAGS[flag].spellings; *next; next += strspn(next, " ")) {
            const size_t length = strcspn(next, " ");
            if (strlen(name) == length && strncmp(name, next, length) == 0) return flag;
            if (length > 2) suggestion_offer(suggestion, next, (int)length);
            next += length;
        }
    suggestion_offer(suggestion, "--version", (int)strlen("--version"));
    return FLAG_COUNT;
}

static bool refuse_flag(const char *name, const Suggestion *suggestion, TpcError *error) {
    enum { SLIP = 2 };
    if (*name != '-')
        return tpc_fail(error, TPC_BAD_INPUT,
                        "unexpected '%s': a command comes before its options, as in 'tpctrack run DATASET --threads 4'",
                        name);
    EACH_OPTION (&run_command, group, option)
        if (strlen(name) == (size_t)option_name_length(option) + 2 &&
            strncmp(name + 2, option->name, strlen(name) - 2) == 0)
            return tpc_fail(error, TPC_BAD_INPUT,
                            "%s is not an O2 flag; use it after a command: tpctrack run DATASET %s", name, name);
    if (*suggestion->best && suggestion->distance <= SLIP && strcmp(name, suggestion->best) != 0 &&
        strlen(name) > 2 * SLIP + 2)
        return tpc_fail(error, TPC_BAD_INPUT, "unknown flag %s; did you mean %s?", name, suggestion->best);
    for (size_t i = 0; i < sizeof ADVICE / sizeof *ADVICE; i++)
        if (strncmp(name, ADVICE[i].prefix, strlen(ADVICE[i].prefix)) == 0)
            return tpc_fail(error, TPC_BAD_INPUT, "the O2 flag %s is not supported: %s", name, ADVICE[i].advice);
    return tpc_fail(error, TPC_BAD_INPUT, "the flag %s is not supported and has no equivalent; see 'tpctrack --help'",
                    name);
}

static String typed_name(const char *word) { return string_format("%.*s", (int)strcspn(word, "="), word); }

static bool read_flag(Line *line, Words words, int *at) {
    const char *word = words.items[*at], *next = *at + 1 < words.count ? words.items[*at + 1] : NULL;
    const char *equals = strchr(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    Suggestion suggestion = suggestion_for(name);
    const Flag flag = find_flag(name, &suggestion);
    if (flag == FLAG_COUNT) return refuse_flag(name, &suggestion, line->error);
    const char *value = equals ? equals + 1 : next;
    const FlagKind kind = FLAGS[flag].kind;
    const bool is_default = value && kind == SWITCH_OR_DEFAULT && *value == '-' && isdigit((unsigned char)value[1]);
    const bool is_text = value && (kind == VALUE || (kind == OPTIONAL_VALUE && (equals || *value != '-')));
    const bool fits = is_default || is_text || (value && (strcmp(value, "0") == 0 || strcmp(value, "1") == 0));
    if (!fits && (equals || kind == VALUE))
        return tpc_fail(line->error, TPC_BAD_INPUT, "%s needs %s", name, value ? "0 or 1" : "a value");
    *at += fits && !equals;
    line->value[flag] = is_default ? NULL : fits ? value : kind == OPTIONAL_VALUE ? "" : "1";
    line->typed[flag] = word;
    if (flag == O2_CPU || flag == O2_GPU) line->value[O2_CPU + O2_GPU - flag] = NULL; /* the later one holds */
    return true;
}

static bool is_on(const Line *line, Flag flag) { return line->value[flag] && *line->value[flag] == '1'; }

static bool is_off(const Line *line, Flag flag) { return line->value[flag] && *line->value[flag] == '0'; }

static bool wants_cpu(const Line *line) {
    const char *type = line->value[O2_GPU_TYPE];
    return is_on(line, O2_CPU) || is_off(line, O2_GPU) || (type && strcasecmp(type, "CPU") == 0);
}

/* On a CPU, O2 passes over --RTCenable. */
static bool wants_rtc(const Line *line) { return is_on(line, O2_RTC) && !wants_cpu(line); }

static int integer(const Line *line, Flag flag, int least, int otherwise) {
    if (!line->value[flag]) return otherwise;
    char *end;
    const long value = strtol(line->value[flag], &end, 10);
    if (end != line->value[flag] && !*end && value >= least && value <= ANY_NUMBER) return (int)value;
    if (!line->error->status)
        tpc_fail(line->error, TPC_BAD_INPUT, "%s takes a whole number from %d, not '%.100s'",
                 typed_name(line->typed[flag]).text, least, line->value[flag]);
    return otherwise;
}

static bool read_benchmark(Line *line) {
    const char *given = line->value[O2_BENCHMARK];
    if (!given) return true;
    for (size_t i = 0; i < sizeof BENCHMARK_MODES / sizeof *BENCHMARK_MODES; i++)
        for (int on_gpu = 0; on_gpu < 2; on_gpu++)
            for (int kernel_time = 0; kernel_time < 2; kernel_time++) {
                const String name = string_format("%s-%s-%s", BENCHMARK_MODES[i].name, on_gpu ? "gpu" : "cpu",
                                                  kernel_time ? "kernel" : "wall");
                if (strcmp(given, name.text) == 0)
                    line->benchmark = (Benchmark){&BENCHMARK_MODES[i], on_gpu, kernel_time};
            }
    if (!line->benchmark.mode)
        return tpc_fail(line->error, TPC_BAD_INPUT,
                        "--benchmark takes MODE-DEVICE-TIMING, of sync|async|combined|alldetectors, gpu|cpu and "
                        "wall|kernel, not '%.100s'",
                        given);
    if (line->benchmark.on_gpu ? wants_cpu(line) : is_on(line, O2_GPU))
        return tpc_fail(line->error, TPC_BAD_INPUT, "--benchmark %s names another device than -c, -g or --gpuType",
                        given);
    line->value[line->benchmark.on_gpu ? O2_GPU : O2_CPU] = "1";
    return true;
}

/* ---- writing ---- */

__attribute__((format(printf, 3, 4))) static void add(const Line *line, Words *words, const char *format, ...) {
    char *word;
    va_list arguments;
    va_start(arguments, format);
    const bool made = vasprintf(&word, format, arguments) >= 0;
    va_end(arguments);
    if (!made)
        tpc_fail(line->error, TPC_NO_RESOURCE, "out of memory for the command line");
    else if (!words_add(words, word, line->error))
        free(word);
}

#define SAY(...) add(line, line->command, __VA_ARGS__)
#define NOTE(...) add(line, &line->translation->notes, __VA_ARGS__)

static void say_all(const Line *line, const char *const *words) {
    for (; *words; words++) SAY("%s", *words);
}

static void pass_on(const Line *line, const DirectFlag *direct) {
    for (; direct->ours; direct++)
        if (line->value[direct->flag]) SAY("%s%s", direct->ours, line->value[direct->flag]);
}

static const char *any_gpu(void) {
    char name[8];
    return tpc_device_name(TPC_BACKEND_HIP, 0, name, sizeof name) &&
                   !tpc_device_name(TPC_BACKEND_CUDA, 0, name, sizeof name)
               ? "hip"
               : "cuda";
}

static void translate_backend(const Line *line) {
    const char *type = line->value[O2_GPU_TYPE];
    if (is_on(line, O2_CPU) || is_off(line, O2_GPU))
        SAY("--backend=cpu");
    else if (type && strcasecmp(type, "AUTO") != 0)
        SAY("--backend=%s", type);
    else if (is_on(line, O2_GPU))
        SAY("--backend=%s", any_gpu());
}

/* A --memSize of 1 or 2 is no size: it leaves the choice to O2. */
static void translate_device(const Line *line) {
    translate_backend(line);
    const int device = integer(line, O2_GPU_DEVICE, -ANY_NUMBER, -1), threads = integer(line, O2_THREADS, -1, -1);
    if (device >= 0) SAY("--device=%d", device);
    if (threads > 0) SAY("--threads=%d", threads);
    const char *memory = line->value[O2_MEMORY_SIZE];
    if (memory && strcmp(memory, "1") != 0 && strcmp(memory, "2") != 0) SAY("--memory-limit=%s", memory);
}

static void translate_counts(const Line *line) {
    const int start = integer(line, O2_START, 0, 0), end = integer(line, O2_END, -1, -1);
    if (end >= 0 && end <= start)
        tpc_fail(line->error, TPC_BAD_INPUT, "-n is the end index, not a count: -s %d -n %d selects no event", start,
                 end);
    if (start) SAY("--first=%d", start);
    if (end >= 0) SAY("--count=%d", end - start);
    /* At least one run is timed. */
    const int runs = integer(line, O2_RUNS, 1, 1), initial = integer(line, O2_RUNS_INIT, 0, 1);
    const int warmup = initial < runs ? initial : runs - 1;
    SAY("--runs=%d", runs - warmup);
    SAY("--warmup=%d", line->benchmark.mode && !warmup ? initial : warmup); /* a benchmark is never of a cold run */
    line->translation->repeats = integer(line, O2_REPEATS, 1, 1);
}

static void translate_compression(const Line *line) {
    const BenchmarkMode *mode = line->benchmark.mode;
    if (is_on(line, O2_SYNC) || is_on(line, O2_SYNC_ASYNC) || (mode && mode->is_sync)) say_all(line, SYNC_WORDS);
    if (line->value[O2_COMPRESSION]) SAY("--set=compress=%s", line->value[O2_COMPRESSION]);
}

/* A flag of its own wins over what the benchmark's mode implies. */
static void translate_benchmark(const Line *line) {
    const Benchmark *benchmark = &line->benchmark;
    const BenchmarkMode *mode = benchmark->mode;
    if (line->value[O2_TRD] || mode) SAY("--set=trd=%d", line->value[O2_TRD] ? is_on(line, O2_TRD) : mode->has_trd);
    const bool pipelined =
        line->value[O2_PIPELINE] ? is_on(line, O2_PIPELINE) : mode && mode->is_sync && benchmark->on_gpu;
    if (mode || is_on(line, O2_FRAME_TIME))
        SAY("--frame-time=%s", benchmark->kernel_time ? "kernel" : pipelined ? "pipeline" : "wall");
    else if (line->value[O2_PIPELINE])
        SAY("--pipeline=%s", pipelined ? "on" : "off");
}

/* A positive value is a frame's length, which the tracker does not need. */
static void translate_read_out(const Line *line) {
    enum { AS_RECORDED = -2, TRIGGERED = 0 };
    const int last_bin = integer(line, O2_MAX_TIME_BIN, AS_RECORDED, AS_RECORDED);
    if (last_bin != AS_RECORDED) SAY("--read-out=%s", last_bin == TRIGGERED ? "triggered" : "continuous");
}

static void translate_switches(const Line *line) {
    pass_on(line, DIRECT_TRACKING);
    if (line->value[O2_CONST_BZ]) SAY("--field=%s", is_on(line, O2_CONST_BZ) ? "uniform" : "polynomial");
    if (wants_rtc(line)) SAY("--rtc");
    if (wants_rtc(line) && is_off(line, O2_RTC_EXACT)) SAY("--fast-math");
}

static void translate_outputs(const Line *line) {
    enum { DEBUG_MEMORY = 2, DEBUG_STAGES = 6 };
    pass_on(line, DIRECT_OUTPUTS);
    const char *histograms = line->value[O2_QA_OUTPUT];
    if (histograms) SAY("--histograms=%s", *histograms ? histograms : "histograms.root");
    const int debug = integer(line, O2_DEBUG, -ANY_NUMBER, 0);
    if (debug >= DEBUG_MEMORY) SAY("--list-buffers");
    if (debug >= DEBUG_STAGES) SAY("--dump-stages");
    if (is_on(line, O2_COMPRESSION_STAT)) say_all(line, COMPRESSION_STAT_WORDS);
}

static void add_notes(const Line *line) {
    if (is_on(line, O2_DISPLAY) && strcmp(line->typed[O2_DISPLAY], "-d") == 0)
        NOTE("-d is --display; the debug level is --debug N");
    if (is_off(line, O2_RTC_CACHE)) NOTE("--RTCcacheOutput 0 has no effect: compiled kernels are always cached");
    String names = string_format("%s", is_on(line, O2_RTC) && wants_cpu(line) ? " --RTCenable" : "");
    for (int flag = FIRST_WITHOUT_EFFECT; flag < FLAG_COUNT; flag++)
        if (line->value[flag]) names = string_format("%s %s", names.text, typed_name(line->typed[flag]).text);
    if (*names.text) NOTE("not needed here, and without effect:%s", names.text);
}

static void translate_events(const Line *line) {
    const char *name = line->value[O2_EVENTS];
    if (!name && !is_on(line, O2_PRINT_SETTINGS) && !line->error->status)
        tpc_fail(line->error, TPC_BAD_INPUT, "name a data set: -e NAME for events/NAME, or 'tpctrack run DATASET'");
    if (!name) return;
    const String below = path_join("events", name);
    const bool itself = is_on(line, O2_ABSOLUTE) || *name == '/' || (!path_exists(below.text) && path_exists(name));
    SAY("--");
    SAY("%s", itself ? name : below.text);
}

typedef enum { FIRST_PASS, ASYNCHRONOUS_PASS } Pass;

/* The files and pictures that are asked for are those of the first pass, which alone has truth. */
static void translate_run(const Line *line, Pass pass) {
    SAY("run");
    translate_device(line);
    translate_counts(line);
    translate_switches(line);
    translate_compression(line);
    if (pass == FIRST_PASS)
        translate_outputs(line);
    else
        SAY("--via-compressed");
    translate_benchmark(line);
    translate_read_out(line);
    translate_events(line);
}

/* O2 only starts the backend. */
static void translate_selftest(const Line *line) {
    SAY("selftest");
    translate_backend(line);
    if (wants_rtc(line)) SAY("--rtc");
}

bool o2_flags_translate(Words words, Translation *translation, TpcError *error) {
    *translation = (Translation){.repeats = 1};
    *error = (TpcError){0};
    Line line = {.translation = translation, .command = &translation->words, .error = error};
    for (int at = 0; at < words.count; at++)
        if (!read_flag(&line, words, &at)) return false;
    if (!read_benchmark(&line)) return false;
    add_notes(&line);
    if (is_on(&line, O2_HELP)) {
        say_all(&line, (const char *[]){"run", "--help", NULL});
    } else if (is_on(&line, O2_NO_EVENTS)) {
        translate_selftest(&line);
    } else {
        translate_run(&line, FIRST_PASS);
        line.command = &translation->second_pass;
        if (is_on(&line, O2_SYNC_ASYNC)) translate_run(&line, ASYNCHRONOUS_PASS);
    }
    return !error->status;
}

static void free_words(Words words) {
    for (int i = 0; i < words.count; i++) free((void *)words.items[i]);
    free(words.items);
}

void translation_free(Translation *translation) {
    free_words(translation->words);
    free_words(translation->second_pass);
    free_words(translation->notes);
    *translation = (Translation){0};
}
