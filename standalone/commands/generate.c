/* tpctrack generate: writes a simulated data set. The preset decides between the full simulation and the toy. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/o2/calibration.h"
#include "io/output.h"
#include "sim/full/full.h"
#include "sim/toy/sim.h"
#include "standalone/command_line/command.h"
#include "standalone/outputs/sample_folder.h"

/* An option that was not given is negative, NaN, NULL or UNSET, and leaves the preset's value. */
enum { UNSET = 2 };
typedef struct {
    int preset, form, events, collisions, seed;
    uint8_t triggered, uniform_field, trd, truth; /* the parser stores a bool */
    double rate_khz, dead, noise;
    FullOptions full; /* only the numbers of full_numbers */
    double dndeta, bz, loopers, warp, trd_efficiency, trd_noise;
    const char *library, *distortion;
} GenerateOptions;

static const GenerateOptions NOT_GIVEN = {.preset = SIM_PLAIN,
                                          .form = FULL_AS_CLUSTERS,
                                          .events = -1,
                                          .collisions = -1,
                                          .seed = -1,
                                          .triggered = UNSET,
                                          .uniform_field = UNSET,
                                          .trd = UNSET,
                                          .truth = UNSET,
                                          .rate_khz = NAN,
                                          .dead = NAN,
                                          .noise = NAN,
                                          .full = {.gain = NAN,
                                                   .gain_spread = NAN,
                                                   .threshold = NAN,
                                                   .diffusion = NAN,
                                                   .ion_tail = NAN,
                                                   .common_mode = NAN,
                                                   .cross_talk = NAN,
                                                   .saturation_tail = NAN,
                                                   .space_charge = NAN,
                                                   .map_scale = NAN,
                                                   .fluctuation = NAN,
                                                   .drift = NAN,
                                                   .t0_offset = NAN,
                                                   .apart_us = NAN,
                                                   .label_share = NAN},
                                          .dndeta = NAN,
                                          .bz = NAN,
                                          .loopers = NAN,
                                          .warp = NAN,
                                          .trd_efficiency = NAN,
                                          .trd_noise = NAN};

#define FIELD(name) offsetof(GenerateOptions, name)
static const Option sample_options[] = {
    {"preset", SIM_PRESET_NAMES "|" FULL_PRESET_NAMES, OPTION_CHOICE, FIELD(preset),
     "the workload that the other options change", 0, 0},
    {"as", FULL_FORM_NAMES, OPTION_CHOICE, FIELD(form), "what the events hold; the toy has only clusters", 0, 0},
    {"events", "N", OPTION_INTEGER, FIELD(events), "number of events or time frames", 1, SIM_MAX_EVENTS},
    {"collisions", "N", OPTION_INTEGER, FIELD(collisions), "collisions per event", 0, SIM_MAX_COLLISIONS},
    {"seed", "N", OPTION_INTEGER, FIELD(seed), "seed of the random numbers", 0, SIM_MAX_SEED},
    {"rate-khz", "KHZ", OPTION_REAL, FIELD(rate_khz), "interaction rate", 0.001, 1e6},
    {"triggered", NULL, OPTION_SWITCH, FIELD(triggered), "triggered read-out, with every collision at time 0", 0, 0},
    {"dead", "SHARE", OPTION_REAL, FIELD(dead), "share of the front-end cards that are dead", 0, 1},
    {"noise", "X", OPTION_REAL, FIELD(noise), "r.m.s. in ADC counts; in the toy, noise clusters per signal cluster", 0,
     100},
    {0}};

static const Option full_options[] = {
    {"library", "FILE", OPTION_PATH, FIELD(library), "the collisions: pp, pbpb, or a file of tpctrack_transport", 0, 0},
    {"truth", NULL, OPTION_SWITCH, FIELD(truth), "write labels and particles; pages then come with their digits", 0, 0},
    {0}};

#define NUMBER(name) OPTION_REAL, FIELD(full.name)
static const Option full_numbers[] = {
    {"gain", "FACTOR", NUMBER(gain), "on the gas gain", 0, 100},
    {"gain-spread", "SHARE", NUMBER(gain_spread), "r.m.s. of the gain from pad to pad", 0, 0.25},
    {"threshold", "SIGMAS", NUMBER(threshold), "of zero suppression, in units of the noise", 0, 100},
    {"diffusion", "FACTOR", NUMBER(diffusion), "on both diffusion coefficients", 0, 3},
    {"ion-tail", "SHARE", NUMBER(ion_tail), "share of the ion tail that the read-out's filter leaves", 0, 10},
    {"common-mode", "SHARE", NUMBER(common_mode), "share of the common mode that the read-out's filter leaves", 0, 10},
    {"cross-talk", "SHARE", NUMBER(cross_talk), "share of a pad's signal that its two neighbours each see", 0, 0.2},
    {"saturation-tail", "FACTOR", NUMBER(saturation_tail),
     "area of the tail of a saturated pulse, over what was cut off", 0, 100},
    {"space-charge", "CM", NUMBER(space_charge), "radial shift from where the inner field cage meets the electrode", 0,
     20},
    {"map-scale", "SHARE", NUMBER(map_scale), "share of that distortion that the data set's map corrects", 0, 1.5},
    {"fluctuation", "CM", NUMBER(fluctuation), "r.m.s. of a further shift, which the map does not know", 0, 1},
    {"drift", "FACTOR", NUMBER(drift), "on the drift velocity, which the map does not know", 0.1, 2},
    {"t0-offset", "BINS", NUMBER(t0_offset), "delay of all signals, which the map does not know", 0, 100},
    {"apart-us", "US", NUMBER(apart_us), "each particle gets its own time within this span: tracks without overlaps", 0,
     1e4},
    {"label-share", "SHARE", NUMBER(label_share),
     "least share of a digit's signal that earns a further label; 0 is any, as in O2", 0, 1},
    {0}};

static const Option toy_options[] = {
    {"dndeta", "N", OPTION_REAL, FIELD(dndeta), "charged particles per unit of eta; 0 is minimum-bias Pb-Pb", 0, 1e5},
    {"loopers", "SHARE", OPTION_REAL, FIELD(loopers), "soft electrons born in the gas, per primary", 0, 1},
    {"bz", "KG", OPTION_REAL, FIELD(bz), "nominal field, signed", -100, 100},
    {"const-bz", NULL, OPTION_SWITCH, FIELD(uniform_field), "a uniform field", 0, 0},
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

/* Refuses any option of a table that belongs to the other simulation. */
static bool check_not_given(const GenerateOptions *given, const Option *table, const char *reason, TpcError *error) {
    for (const Option *option = table; option->name; option++) {
        const void *field = (const char *)given + option->offset;
        const bool is_given = option->type == OPTION_REAL     ? !isnan(*(const double *)field)
                              : option->type == OPTION_SWITCH ? *(const uint8_t *)field != UNSET
                                                              : *(const char *const *)field != NULL;
        if (is_given) return tpc_fail(error, TPC_BAD_INPUT, "--%s %s", option->name, reason);
    }
    return true;
}

/* ---- the full simulation ---- */

typedef struct {
    FullOptions options;
    FullForm form;
} FullSample;

/* Where the value of one of full_numbers lies in a FullOptions. */
static size_t number_offset(const Option *option) { return option->offset - FIELD(full); }

static double number_of(const FullOptions *options, const Option *option) {
    return *(const double *)((const char *)options + number_offset(option));
}

static FullOptions resolve_full(const GenerateOptions *given) {
    FullOptions options = full_preset((FullPreset)(given->preset - SIM_PRESETS));
    if (given->library) options.library = given->library;
    options.events = whole_or(given->events, options.events);
    options.collisions = whole_or(given->collisions, options.collisions);
    options.seed = whole_or(given->seed, options.seed);
    options.rate_khz = real_or(given->rate_khz, options.rate_khz);
    options.triggered = switch_or(given->triggered, options.triggered);
    options.noise = real_or(given->noise, options.noise);
    options.dead = real_or(given->dead, options.dead);
    options.truth = switch_or(given->truth, options.truth);
    for (const Option *option = full_numbers; option->name; option++)
        *(double *)((char *)&options + number_offset(option)) =
            real_or(number_of(&given->full, option), number_of(&options, option));
    return options;
}

/* A file's name need not be UTF-8, and is then recorded as null. `distortion` says whether there is a map. */
static json_t *record_full(const FullSample *sample) {
    static const char *const FORMS[] = {"clusters", "digits", "pages"};
    const FullOptions *o = &sample->options;
    json_t *record = json_pack("{ss so? ss si si si sf sb sf sf sb sb}", "simulation", "full", "library",
                               json_string(o->library), "as", FORMS[sample->form], "events", o->events, "collisions",
                               o->collisions, "seed", o->seed, "rate-khz", o->rate_khz, "triggered", o->triggered,
                               "dead", o->dead, "noise", o->noise, "truth", o->truth, "distortion", full_has_map(o));
    for (const Option *option = full_numbers; option->name; option++)
        json_object_set_new(record, option->name, json_real(number_of(o, option)));
    return record;
}

static bool write_full(const void *context, const char *folder, TpcError *error) {
    const FullSample *sample = context;
    return full_write(&sample->options, sample->form, folder, stdout, error);
}

static bool generate_full(const GenerateOptions *given, const char *folder, TpcError *error) {
    if (given->distortion)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--distortion belongs to the toy; the full simulation takes --space-charge CM");
    if (!check_not_given(given, toy_options, "belongs to the toy, and not to the full simulation", error)) return false;
    const FullSample sample = {resolve_full(given), (FullForm)given->form};
    json_t *record = record_full(&sample);
    const bool ok = sample_folder_write(folder, record, write_full, &sample, error);
    json_decref(record);
    return ok;
}

/* ---- the toy ---- */

typedef struct {
    SimOptions options;
    const char *map; /* the file of the distortion, or NULL */
} ToySample;

static SimOptions resolve_toy(const GenerateOptions *given) {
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
                        .trd =
                            switch_or(given->trd, false) || !isnan(given->trd_efficiency) || !isnan(given->trd_noise),
                        .trd_efficiency = real_or(given->trd_efficiency, preset.trd_efficiency),
                        .trd_noise = real_or(given->trd_noise, preset.trd_noise)};
}

static json_t *record_toy(const SimOptions *o) {
    return json_pack("{si si si sf sf sf sb sf sb sf sf sf sb sb sf sf}", "events", o->events, "collisions",
                     o->collisions, "seed", o->seed, "rate-khz", o->rate_khz, "dndeta", o->dndeta, "loopers",
                     o->loopers, "triggered", o->triggered, "bz", o->bz, "const-bz", o->uniform_field, "dead", o->dead,
                     "noise", o->noise, "warp", o->warp, "distortion", o->calibration != NULL, "trd", o->trd,
                     "trd-efficiency", o->trd_efficiency, "trd-noise", o->trd_noise);
}

static bool copy_map(const char *map, const char *folder, TpcError *error) {
    size_t size;
    void *bytes = input_whole(map, &size, error);
    const bool ok = bytes && output_bytes(path_join(folder, "tpctransform.dump").text, bytes, size, error);
    free(bytes);
    return ok;
}

static bool write_toy(const void *context, const char *folder, TpcError *error) {
    const ToySample *sample = context;
    return sim_write(&sample->options, folder, stdout, error) && (!sample->map || copy_map(sample->map, folder, error));
}

static bool generate_toy(const GenerateOptions *given, const char *folder, TpcError *error) {
    if (given->form != FULL_AS_CLUSTERS)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "the toy invents its clusters, and has no digits or pages; take a preset of the full "
                        "simulation, such as --preset full-demo");
    const char *reason = "belongs to the full simulation; take one of its presets, such as --preset full-demo";
    if (!check_not_given(given, full_options, reason, error) || !check_not_given(given, full_numbers, reason, error))
        return false;
    ToySample sample = {resolve_toy(given), given->distortion};
    TpcDetector calibration = tpc_detector_nominal();
    if (sample.map) sample.options.calibration = &calibration;
    json_t *record = record_toy(&sample.options);
    const bool ok = (!sample.map || calibration_read_transform(sample.map, &calibration, error)) &&
                    sample_folder_write(folder, record, write_toy, &sample, error);
    json_decref(record);
    calibration_free(&calibration);
    return ok;
}

static int generate(const void *parsed, Words operands, TpcError *error) {
    const GenerateOptions *given = parsed;
    return (given->preset < SIM_PRESETS ? generate_toy : generate_full)(given, operands.items[0], error)
               ? 0
               : (int)error->status;
}

const Command generate_command = {
    .name = "generate",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "write a simulated data set with truth",
    .description =
        "The full simulation follows collisions from Pythia 8 and Geant4 down to single electrons and ADC samples. "
        "Its presets are full-demo (0.16 M clusters), full-pp (0.6 M), full-pbpb (2.6 M), full-steady (5.8 M), "
        "full-faint (2.5 M, a worse detector) and full-frame (97 M, without truth). With 8 cm of space charge and its "
        "map there are bent-demo, full-bent (2.6 M), full-run3 (the same with a map that is a little wrong) and "
        "bent-frame.\n\n"
        "The toy is quicker, invents its clusters, and has other fields, a given map and the TRD. Its presets are demo "
        "(0.1 M), "
        "pp (2.7 M), central (1.4 M, triggered), pbpb (6.0 M), dense (11.7 M), rough (6.2 M), weak (2.5 M) and frame "
        "(102 M). "
        "Without a preset, an event has ten of its minimum-bias Pb-Pb collisions at 50 kHz.\n\n"
        "The same options always give the same bytes.",
    .groups = {{"Sample", sample_options, 0},
               {"Full simulation", full_options, 0},
               {"Its detector", full_numbers, 0},
               {"Toy", toy_options, 0}},
    .options_size = sizeof(GenerateOptions),
    .defaults = &NOT_GIVEN,
    .run = generate};
