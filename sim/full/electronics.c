/* Each avalanche adds a pulse to one or two pads, in a plane of cells in time and pad. The plane is then sampled, with
 * noise, tails, common mode, saturation and zero suppression, and left empty for the next row.
 *
 * Most cells have no signal, and are never visited: one random number says how many of them pass until the next whose
 * noise exceeds the threshold. */
#include "sim/full/electronics.h"

#include "io/o2/wiring.h"

static const double AVALANCHE_WIDTH_CM = 0.08;
static const double ION_TAIL_AREA = 0.128, ION_TAIL_DECAY = 0.95; /* relative to the pulse; per time bin */
static const float MIN_ION_TAIL_ADC = 0.05f;                      /* a lower one is not followed */
static const double COMMON_MODE_COUPLING = 0.5; /* a chamber's pads together lose this share of its signal */
static const float ADC_STEP = 0.25f, MAX_ADC = 1023;
static const double MIN_LOUD_CHANCE = 1e-12;

enum { PAD_WORDS = (MAX_ROW_PADS + 63) / 64 };

typedef struct {
    uint64_t words[PAD_WORDS];
} PadSet;

/* The particles that gave most of a cell's signal. */
typedef struct {
    float signal[MAX_DIGIT_LABELS];
    uint32_t particle[MAX_DIGIT_LABELS];
} Contributors;

struct Electronics {
    const Frame *frame;
    int bins;                                  /* of the plane: the frame's, and room for the last pulses */
    float (*signal)[MAX_ROW_PADS];             /* ADC counts */
    PadSet *arrivals;                          /* per time bin, the pads whose pulses start in the next */
    uint32_t (*contributors_at)[MAX_ROW_PADS]; /* with truth; 0 for none */
    LIST(Contributors) contributors;
    bool out_of_memory;
};

/* The state of the row at hand. */
typedef struct {
    Electronics *electronics;
    const FullSim *sim;
    Digit address; /* its unit and row */
    int pads;
    Random random;
    float gain[MAX_ROW_PADS]; /* 0 on a dead card */
    float threshold;          /* ADC counts */
    double quiet_scale;       /* the run of quiet cells is this times the logarithm of a flat number */
    int64_t quiet;            /* cells without signal that pass before the next loud one */
    const float *common_loss; /* per time bin */
    bool has_tails;
    float tail[MAX_ROW_PADS];
    PadSet with_tail;
    RowDigits *out;
} Row;

Electronics *electronics_create(const Frame *frame) {
    Electronics *electronics = calloc(1, sizeof *electronics);
    if (!electronics) return NULL;
    const bool truth = frame->sim->options.truth;
    const size_t bins = (size_t)frame->sim->time_bins + PULSE_BINS;
    *electronics = (Electronics){.frame = frame,
                                 .bins = (int)bins,
                                 .signal = calloc(bins, sizeof *electronics->signal),
                                 .arrivals = calloc(bins, sizeof *electronics->arrivals),
                                 .contributors_at = truth ? calloc(bins, sizeof *electronics->contributors_at) : NULL};
    if (electronics->signal && electronics->arrivals &&
        (!truth || (electronics->contributors_at && LIST_ADD(&electronics->contributors, (Contributors){0}))))
        return electronics;
    electronics_destroy(electronics);
    return NULL;
}

void electronics_destroy(Electronics *electronics) {
    if (!electronics) return;
    free(electronics->signal);
    free(electronics->arrivals);
    free(electronics->contributors_at);
    free(electronics->contributors.items);
    free(electronics);
}

/* ---- truth ---- */

/* A newcomer replaces the smallest. */
static void credit(Electronics *electronics, uint32_t *index, uint32_t particle, float signal) {
    if (!*index) {
        if (!LIST_ADD(&electronics->contributors, (Contributors){.particle = {particle}})) {
            electronics->out_of_memory = true;
            return;
        }
        *index = (uint32_t)electronics->contributors.count - 1;
    }
    Contributors *cell = &electronics->contributors.items[*index];
    int place = 0;
    while (place < MAX_DIGIT_LABELS && cell->particle[place] != particle) place++;
    if (place == MAX_DIGIT_LABELS) {
        place = 0;
        for (int other = 1; other < MAX_DIGIT_LABELS; other++)
            if (cell->signal[other] < cell->signal[place]) place = other;
        cell->particle[place] = particle;
        cell->signal[place] = 0;
    }
    cell->signal[place] += signal;
}

/* A label takes half the noise, and any but the first also its share of the signal. */
static DigitParticles choose_labels(Contributors cell, float signal, const FullOptions *options) {
    DigitParticles chosen = {{TPC_NONE, TPC_NONE, TPC_NONE}};
    for (int count = 0; count < MAX_DIGIT_LABELS; count++) {
        int largest = 0;
        for (int other = 1; other < MAX_DIGIT_LABELS; other++)
            if (cell.signal[other] > cell.signal[largest]) largest = other;
        const float part = cell.signal[largest];
        const bool too_small = part < options->noise / 2 || (count > 0 && part < options->label_share * signal);
        if (part <= 0 || (options->label_share > 0 && too_small)) break;
        chosen.particles[count] = cell.particle[largest];
        cell.signal[largest] = 0;
    }
    return chosen;
}

/* ---- pulses ---- */

typedef struct {
    uint32_t time; /* in PHASES of a bin */
    int pad;
    float height;       /* before the pad's gain */
    uint32_t avalanche; /* within its batch */
} Pulse;

/* Avalanches become pulses in batches, without branches on random numbers. Each gives at most four. */
enum { BATCH = 128, MAX_PULSES = 4 * BATCH };

static inline bool is_pad(int pad, int pads) { return (unsigned)pad < (unsigned)pads; }

/* An avalanche is a flat strip, so one near a pad's edge spills over. Returns the number of pulses. */
static int list_pulses(const Row *row, const PackedAvalanche *avalanches, uint32_t count, Pulse *restrict pulses) {
    const float half_width = (float)(AVALANCHE_WIDTH_CM / 2 / row->sim->rows[row->address.row].width);
    const float cross_talk = (float)row->sim->options.cross_talk;
    int listed = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Avalanche avalanche = avalanche_unpack(avalanches[i]);
        const float height = row->sim->response.avalanche[avalanche.quantile];
        const int pad = (int)avalanche.place;
        const float off_centre = avalanche.place - (float)pad - 0.5f, overhang = fabsf(off_centre) - 0.5f + half_width;
        const float spill = (overhang + fabsf(overhang)) / (4 * half_width); /* 0 unless it overhangs */
        const int neighbour = pad + 1 - 2 * (off_centre < 0);
        pulses[listed++] = (Pulse){avalanche.time, pad, height * (1 - spill), i};
        pulses[listed] = (Pulse){avalanche.time, neighbour, height * spill, i};
        listed += (overhang > 0) & is_pad(neighbour, row->pads);
        for (int beside = pad - 1; cross_talk > 0 && beside <= pad + 1; beside += 2) {
            pulses[listed] = (Pulse){avalanche.time, beside, cross_talk * height, i};
            listed += is_pad(beside, row->pads);
        }
    }
    return listed;
}

/* `particles` has those of the batch's avalanches, if there is truth. */
static void add_pulses(Row *row, const Pulse *pulses, int count, const uint32_t *particles) {
    Electronics *electronics = row->electronics;
    for (const Pulse *pulse = pulses; pulse < pulses + count; pulse++) {
        const float *shape = row->sim->response.pulse[pulse->time % PHASES];
        const unsigned arrival = pulse->time / PHASES, pad = (unsigned)pulse->pad;
        const float height = pulse->height * row->gain[pad];
        electronics->arrivals[arrival].words[pad / 64] |= (uint64_t)1 << pad % 64;
        float(*signal)[MAX_ROW_PADS] = electronics->signal + arrival + 1;
#pragma GCC unroll 4
        for (int k = 0; k < PULSE_BINS; k++) signal[k][pad] += height * shape[k];
        for (int k = 0; particles && k < PULSE_BINS; k++)
            credit(electronics, &electronics->contributors_at[arrival + 1 + k][pad], particles[pulse->avalanche],
                   height * shape[k]);
    }
}

static void add_avalanches(Row *row, const PortionAvalanches *portion) {
    const Avalanches *in = &portion->all;
    const size_t end = portion->row_start[row->address.row + 1];
    for (size_t first = portion->row_start[row->address.row]; first < end; first += BATCH) {
        Pulse pulses[MAX_PULSES];
        const int count = list_pulses(row, in->avalanches.items + first,
                                      end - first < BATCH ? (uint32_t)(end - first) : BATCH, pulses);
        add_pulses(row, pulses, count, in->particles.items ? in->particles.items + first : NULL);
    }
}

void electronics_sum_common_mode(const FullSim *sim, int chamber, const PortionAvalanches portions[PORTIONS],
                                 CommonMode *common_mode) {
    float *loss = common_mode->loss[chamber];
    memset(loss, 0, ((size_t)sim->time_bins + PULSE_BINS) * sizeof *loss);
    int pads = 0;
    for (int row = 0; row < TPC_ROWS; row++)
        if (sim_chamber_of(&sim->rows[row]) == chamber) pads += sim->rows[row].pads;
    const float share = (float)(sim->options.common_mode * COMMON_MODE_COUPLING / pads);
    for (int row = 0; row < TPC_ROWS; row++) {
        if (sim_chamber_of(&sim->rows[row]) != chamber) continue;
        for (const PortionAvalanches *portion = portions; portion < portions + PORTIONS; portion++)
            for (size_t i = portion->row_start[row]; i < portion->row_start[row + 1]; i++) {
                const Avalanche avalanche = avalanche_unpack(portion->all.avalanches.items[i]);
                const float height = share * sim->response.avalanche[avalanche.quantile];
                for (int k = 0; k < PULSE_BINS; k++)
                    loss[avalanche.time / PHASES + 1 + k] += height * sim->response.pulse[avalanche.time % PHASES][k];
            }
    }
}

/* ---- sampling ---- */

/* Makes a digit of the sample, unless it is suppressed. The lists have room, so that this takes no branch. */
static inline void record(Row *row, int time, int pad, float level) {
    const float adc = level - row->common_loss[time];
    RowDigits *out = row->out;
    const bool kept = (adc >= row->threshold) & (row->gain[pad] != 0);
    const float rounded = rintf(adc / ADC_STEP) * ADC_STEP;
    out->digits.items[out->digits.count] =
        (Digit){time, rounded < MAX_ADC ? rounded : MAX_ADC, row->address.unit, row->address.row, (uint8_t)pad};
    out->digits.count += kept;
    const Electronics *electronics = row->electronics;
    if (!electronics->contributors_at || !kept) return;
    const Contributors cell = electronics->contributors.items[electronics->contributors_at[time][pad]];
    out->particles.items[out->particles.count++] =
        choose_labels(cell, electronics->signal[time][pad], &row->sim->options);
}

static void draw_quiet_run(Row *row) { row->quiet = (int64_t)(row->quiet_scale * log(random_flat(&row->random))); }

/* The pads from `pad` up to `end` have no signal. */
static inline void sample_noise(Row *row, int time, int pad, int end) {
    while (row->quiet < end - pad) {
        pad += (int)row->quiet;
        record(row, time, pad++, row->sim->response.loud_noise[random_bits(&row->random) % QUANTILES]);
        draw_quiet_run(row);
    }
    row->quiet -= end - pad;
}

/* What saturation cuts off comes back in a tail that decays like the ions'. */
static void follow_tail(Row *row, int pad, float signal) {
    const float inflow = (float)(row->sim->options.ion_tail * ION_TAIL_AREA * (1 - ION_TAIL_DECAY));
    const uint64_t bit = (uint64_t)1 << pad % 64;
    row->tail[pad] = (float)ION_TAIL_DECAY * row->tail[pad] + inflow * signal;
    if (signal > MAX_ADC)
        row->tail[pad] +=
            (float)(row->sim->options.saturation_tail * (1 - ION_TAIL_DECAY) * ((double)signal - MAX_ADC));
    row->with_tail.words[pad / 64] &= ~bit;
    if (row->tail[pad] > MIN_ION_TAIL_ADC) row->with_tail.words[pad / 64] |= bit;
}

static inline void sample_signal(Row *row, int time, int pad) {
    Electronics *electronics = row->electronics;
    const float signal = electronics->signal[time][pad];
    const float noise =
        (float)row->sim->options.noise * row->sim->response.normal[random_bits(&row->random) % QUANTILES];
    record(row, time, pad, signal + row->tail[pad] + noise);
    if (row->has_tails) follow_tail(row, pad, signal);
    electronics->signal[time][pad] = 0;
    if (electronics->contributors_at) electronics->contributors_at[time][pad] = 0;
}

static void sample_time_bin(Row *row, int time) {
    PadSet busy = row->with_tail;
    for (int arrival = time < PULSE_BINS ? 0 : time - PULSE_BINS; arrival < time; arrival++)
        for (int word = 0; word < PAD_WORDS; word++)
            busy.words[word] |= row->electronics->arrivals[arrival].words[word];
    int next = 0;
    for (int word = 0; word < PAD_WORDS; word++)
        for (uint64_t pads = busy.words[word]; pads; pads &= pads - 1) {
            const int pad = 64 * word + __builtin_ctzll(pads);
            sample_noise(row, time, next, pad);
            sample_signal(row, time, pad);
            next = pad + 1;
        }
    sample_noise(row, time, next, row->pads);
}

/* What sampling has not emptied. */
static void clear_plane(Electronics *electronics) {
    const int end = electronics->bins - PULSE_BINS;
    memset(electronics->arrivals, 0, (size_t)electronics->bins * sizeof *electronics->arrivals);
    memset(electronics->signal + end, 0, PULSE_BINS * sizeof *electronics->signal);
    if (!electronics->contributors_at) return;
    memset(electronics->contributors_at + end, 0, PULSE_BINS * sizeof *electronics->contributors_at);
    electronics->contributors.count = 1;
}

bool electronics_pad_is_dead(const void *full_sim, int sector, int row, int pad) {
    const FullSim *sim = full_sim;
    const PadRow *pads = &sim->rows[row];
    const int card = CARDS_PER_REGION * (PAD_REGIONS * sector + pads->region) + CARDS_PER_REGION * pad / pads->pads;
    Random fate = full_random_stream(sim->options.seed, 0, STREAM_CARD, card);
    return random_flat(&fate) < sim->options.dead;
}

/* Gains and dead cards are the detector's, so every event has those of the first. Noise is each event's own. */
static void draw_gains(Row *row, int plane, int event) {
    const FullOptions *options = &row->sim->options;
    row->random = full_random_stream(options->seed, 0, STREAM_ROW, plane);
    for (int pad = 0; pad < row->pads; pad++) {
        const float gain =
            1 + (float)options->gain_spread * row->sim->response.normal[random_bits(&row->random) % QUANTILES];
        row->gain[pad] = electronics_pad_is_dead(row->sim, plane / TPC_ROWS, plane % TPC_ROWS, pad) ? 0 : gain;
    }
    if (event > 0) row->random = full_random_stream(options->seed, event, STREAM_ROW, plane);
}

bool electronics_read_row(Electronics *electronics, int sector, int row_number,
                          const PortionAvalanches portions[PORTIONS], const CommonMode *common_mode,
                          RowDigits *digits) {
    const FullSim *sim = electronics->frame->sim;
    const PadRow *pads = &sim->rows[row_number];
    const double loud_chance = sim->response.loud_chance;
    Row row = {.electronics = electronics,
               .sim = sim,
               .address = {.unit = (uint16_t)(PAD_REGIONS * sector + pads->region), .row = (uint8_t)row_number},
               .pads = pads->pads,
               .threshold = fmaxf(ADC_STEP, (float)((float)sim->options.noise * sim->options.threshold)),
               .quiet_scale = loud_chance > MIN_LOUD_CHANCE ? 1 / log1p(-loud_chance) : -1 / MIN_LOUD_CHANCE,
               .common_loss = common_mode->loss[sim_chamber_of(pads)],
               .has_tails = sim->options.ion_tail > 0 || sim->options.saturation_tail > 0,
               .out = digits};
    draw_gains(&row, TPC_ROWS * sector + row_number, electronics->frame->index);
    for (int i = 0; i < PORTIONS; i++) add_avalanches(&row, &portions[i]);
    digits->digits.count = 0;
    digits->particles.count = 0;
    draw_quiet_run(&row);
    for (int time = 0; time < sim->time_bins; time++) {
        if (!LIST_RESERVE(&digits->digits, MAX_ROW_PADS) ||
            (sim->options.truth && !LIST_RESERVE(&digits->particles, MAX_ROW_PADS)))
            return false;
        sample_time_bin(&row, time);
    }
    clear_plane(electronics);
    return !electronics->out_of_memory;
}
