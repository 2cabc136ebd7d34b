/* tpctrack generate: writes a simulated data set. Its files are made in a staging folder and take their places
 * together, and they replace only what an earlier `generate` has left. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/input.h"
#include "io/o2/calibration.h"
#include "io/output.h"
#include "sim/toy/sim.h"
#include "standalone/command_line/command.h"
#include "standalone/outputs/staging_folder.h"

enum { RECORD_FORMAT = 1 };
static const char RECORD[] = "generated.json", TRANSFORM[] = "tpctransform.dump";

/* An option that was not given is negative, NaN or UNSET, and leaves the preset's value. */
enum { UNSET = 2 };
typedef struct {
    int preset, events, collisions, seed;
    uint8_t triggered, uniform_field; /* the parser stores a bool */
    double rate_khz, dndeta, bz, dead, noise, loopers, warp, trd_efficiency, trd_noise;
    bool trd;
    const char *distortion;
} GenerateOptions;

static const GenerateOptions NOT_GIVEN = {SIM_PLAIN, -1,  -1,  -1,  UNSET, UNSET, NAN,   NAN, NAN,
                                          NAN,       NAN, NAN, NAN, NAN,   NAN,   false, NULL};

#define FIELD(name) offsetof(GenerateOptions, name)
static const Option sample_options[] = {
    {"preset", SIM_PRESET_NAMES, OPTION_CHOICE, FIELD(preset), "the workload that the other options change", 0, 0},
    {"events", "N", OPTION_INTEGER, FIELD(events), "number of events or time frames", 1, SIM_MAX_EVENTS},
    {"collisions", "N", OPTION_INTEGER, FIELD(collisions), "collisions per event", 0, SIM_MAX_COLLISIONS},
    {"seed", "N", OPTION_INTEGER, FIELD(seed), "seed of the random numbers", 0, SIM_MAX_SEED},
    {"rate-khz", "KHZ", OPTION_REAL, FIELD(rate_khz), "interaction rate", 0.001, 1e6},
    {"dndeta", "N", OPTION_REAL, FIELD(dndeta), "charged particles per unit of eta; 0 is minimum-bias Pb-Pb", 0, 1e5},
    {"loopers", "SHARE", OPTION_REAL, FIELD(loopers), "soft electrons born in the gas, per primary", 0, 1},
    {0}};

static const Option detector_options[] = {
    {"triggered", NULL, OPTION_SWITCH, FIELD(triggered), "triggered read-out, with every collision at time 0", 0, 0},
    {"bz", "KG", OPTION_REAL, FIELD(bz), "nominal field, signed", -100, 100},
    {"const-bz", NULL, OPTION_SWITCH, FIELD(uniform_field), "a uniform field", 0, 0},
    {"dead", "SHARE", OPTION_REAL, FIELD(dead), "share of the front-end cards that are dead", 0, 1},
    {"noise", "SHARE", OPTION_REAL, FIELD(noise), "noise clusters per signal cluster", 0, 100},
    {"warp", "CM", OPTION_REAL, FIELD(warp), "size, at the inner rows, of a distortion that no map describes", 0, 10},
    {"distortion", "MAP", OPTION_PATH, FIELD(distortion),
     "distort by this tpctransform.dump, and add it to the data set", 0, 0},
    {"trd", NULL, OPTION_SWITCH, FIELD(trd), "add TRD tracklets", 0, 0},
    {"trd-efficiency", "SHARE", OPTION_REAL, FIELD(trd_efficiency), "chance that a chamber's crossing gives a tracklet",
     0, 1},
    {"trd-noise", "SHARE", OPTION_REAL, FIELD(trd_noise), "noise tracklets per signal tracklet", 0, 100},
    {0}};

static bool switch_or(uint8_t given, bool preset) { return given == UNSET ? preset : given; }
static int whole_or(int given, int preset) { return given < 0 ? preset : given; }
static double real_or(double given, double preset) { return isnan(given) ? preset : given; }

static SimOptions resolve(const GenerateOptions *given) {
    const SimOptions preset = sim_preset((SimPreset)given->preset);
    return (SimOptions){.events = whole_or(given->events, preset.events),
                        .collisions = whole_or(given->collisions, preset.collisions),
                        .seed = whole_or(given->seed, preset.seed),
                        .rate_khz = real_or(given->rate_khz, preset.rate_khz),
                        .dndeta = real_or(given->dndeta, preset.dndeta),
                        .bz = real_or(given->bz, preset.bz),
                        .uniform_field = switch_or(given->uniform_field, preset.uniform_field),
                        .triggered = switch_or(given->triggered, preset.triggered),
                        .dead = real_or(given->dead, preset.dead),
                        .noise = real_or(given->noise, preset.noise),
                        .loopers = real_or(given->loopers, preset.loopers),
                        .warp = real_or(given->warp, preset.warp),
                        .trd = given->trd || !isnan(given->trd_efficiency) || !isnan(given->trd_noise),
                        .trd_efficiency = real_or(given->trd_efficiency, preset.trd_efficiency),
                        .trd_noise = real_or(given->trd_noise, preset.trd_noise)};
}

static bool write_record(const SimOptions *o, const char *folder, TpcError *error) {
    json_t *record = json_pack("{si ss si si si sf sf sf sb sf sb sf sf sf sb sb sf sf}", "format", RECORD_FORMAT,
                               "version", tpc_version(), "events", o->events, "collisions", o->collisions, "seed",
                               o->seed, "rate-khz", o->rate_khz, "dndeta", o->dndeta, "loopers", o->loopers,
                               "triggered", o->triggered, "bz", o->bz, "const-bz", o->uniform_field, "dead", o->dead,
                               "noise", o->noise, "warp", o->warp, "distortion", o->calibration != NULL, "trd", o->trd,
                               "trd-efficiency", o->trd_efficiency, "trd-noise", o->trd_noise);
    const bool ok = record ? output_json(path_join(folder, RECORD).text, record, error)
                           : tpc_fail(error, TPC_NO_RESOURCE, "no memory for %s", RECORD);
    json_decref(record);
    return ok;
}

/* The files that make a data set what it is. Others, such as a material table, may stay. */
static bool is_sample_file(const char *name) {
    static const char *const PATTERNS[] = {"event.*.dump*", "mc.*.dump*", "trdlabels.*.dump*", "settings.dump*",
                                           "tpctransform*.dump*"};
    for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++)
        if (fnmatch(PATTERNS[i], name, 0) == 0) return true;
    return false;
}

/* Whether `record`, which may be NULL, accounts for a file. */
static bool was_generated(const json_t *record, const char *name) {
    if (!record || path_has_suffix(name, ".gz") || strncmp(name, "mc.", 3) == 0) return false;
    if (strncmp(name, "tpctransform", strlen("tpctransform")) != 0) return true;
    return strcmp(name, TRANSFORM) == 0 && json_is_true(json_object_get(record, "distortion"));
}

static bool check_replaceable(const char *folder, const json_t *names, TpcError *error) {
    json_t *record = json_load_file(path_join(folder, RECORD).text, 0, NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (is_sample_file(name) && !was_generated(record, name))
            ok = tpc_fail(error, TPC_BAD_INPUT, "%s has %s, which `generate` did not write; choose another folder",
                          path_brief(folder).text, name);
    }
    json_decref(record);
    return ok;
}

/* The earlier sample's files that no new one is going to replace. */
static bool remove_surplus(const StagingFolder *staging, const json_t *names, TpcError *error) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const String earlier = path_join(staging->target.text, name);
        if (is_sample_file(name) && !path_exists(path_join(staging->path.text, name).text) && unlink(earlier.text) != 0)
            return fail_on_file(error, "remove", earlier.text);
    }
    return true;
}

static bool copy_map(const char *map, const char *folder, TpcError *error) {
    size_t size;
    void *bytes = input_whole(map, &size, error);
    const bool ok = bytes && output_bytes(path_join(folder, TRANSFORM).text, bytes, size, error);
    free(bytes);
    return ok;
}

static bool write_data_set(const SimOptions *options, const char *map, const char *folder, TpcError *error) {
    StagingFolder staging;
    if (!staging_folder_open(&staging, folder, error)) return false;
    json_t *names = list_folder(folder, error);
    const bool ok =
        names && check_replaceable(folder, names, error) && sim_write(options, staging.path.text, stdout, error) &&
        (!map || copy_map(map, staging.path.text, error)) && write_record(options, staging.path.text, error) &&
        remove_surplus(&staging, names, error) && staging_folder_commit(&staging, error);
    json_decref(names);
    staging_folder_close(&staging);
    return ok;
}

static int generate(const void *parsed, Words operands, TpcError *error) {
    const GenerateOptions *given = parsed;
    SimOptions options = resolve(given);
    TpcDetector calibration = tpc_detector_nominal();
    if (given->distortion) options.calibration = &calibration;
    const bool ok = (!given->distortion || calibration_read_transform(given->distortion, &calibration, error)) &&
                    write_data_set(&options, given->distortion, operands.items[0], error);
    calibration_free(&calibration);
    return ok ? 0 : (int)error->status;
}

const Command generate_command = {
    .name = "generate",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "write a simulated data set with truth",
    .description =
        "The presets are the reference workloads: pp (2.7 M clusters), central (1.4 M, triggered), pbpb (6.0 M), "
        "dense (11.7 M), rough (6.2 M), weak (2.5 M) and frame (102 M); demo has 0.1 M. Without a preset, "
        "an event has ten minimum-bias Pb-Pb collisions at 50 kHz. The same options always give the same bytes.",
    .groups = {{"Sample", sample_options, 0}, {"Detector", detector_options, 0}},
    .options_size = sizeof(GenerateOptions),
    .defaults = &NOT_GIVEN,
    .run = generate};
