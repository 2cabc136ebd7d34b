/* Arcs are cut into straight pieces, along which ionising collisions come at random. Each frees electrons, and each of
 * those is attached, or is lost in the GEM stack, or diffuses to a pad and starts an avalanche.
 *
 * The work is in a sector's own frame, with y along the pad numbers and z positive on the sector's side. The order of
 * the random draws and the precision of each step decide the digits, which are reference workloads. */
#include "sim/full/drift.h"

static const double COLLISIONS_PER_CM = 14;                                         /* of a minimum-ionising particle */
static const double TRANSVERSE_DIFFUSION = 0.0209, LONGITUDINAL_DIFFUSION = 0.0221; /* cm after 1 cm of drift */
static const double ATTACHMENT_PER_US = 1.25e-3;
static const float MIN_DRIFT_CM = 0.01f;
/* Added to arrival times, so that clusters lie where the nominal transform (T0 = 0.195 us) expects them. */
static const double TIME_CALIBRATION_BINS = -0.025;

static const double MAX_PIECE_CM = 2, MAX_SAGITTA_CM = 1e-3;
/* A piece that starts outside this wedge is too far from the pads. */
static const double SECTOR_EDGE_SLOPE = 0.1764, SECTOR_MARGIN_CM = 2, MAX_X_CM = 250;
/* A distortion widens the wedge on all sides: by a length, and by shares of its size and of its fluctuation. */
static const double DISTORTED_MARGIN_CM = 1, MARGIN_PER_SIZE = 0.8, MARGIN_PER_FLUCTUATION = 4;
/* The furthest that diffusion takes an electron towards the sector, in sigmas: the largest quantile, in x and in y. */
static const float MAX_DIFFUSION_SIGMAS = 4.6f;

/* The 64 random bits of an electron are four quantiles and its fate. */
enum { X_SHIFT = 0, TIME_SHIFT = QUANTILE_BITS, Y_SHIFT = 2 * QUANTILE_BITS, SIZE_SHIFT = 3 * QUANTILE_BITS };
enum { FATE_SHIFT = 4 * QUANTILE_BITS, FATES = 1 << (64 - FATE_SHIFT) };
/* Those of an ionising collision are the quantile of its distance, and 48 bits for its size. */
enum { RARITY_SHIFT = 64 - RARITY_BITS };

typedef struct {
    PlanePoint from, to;
    float z, rise;
    bool in_volume;  /* all of it lies between the electrode and the pads */
    float mean_path; /* between ionising collisions, as a share of the piece */
    double collision_time, time;
    uint32_t particle;
    float sigma_xy, sigma_time; /* of the diffusion on the way to the pads, in cm and bins */
    uint32_t good_fates;        /* of FATES, those that lead to an avalanche */
} Piece;

typedef struct {
    double share;  /* of the piece, where it was freed */
    uint64_t bits; /* first the state of the stream, and then what was drawn from that */
} Electron;

/* Electrons wait in a batch, and it is filled and thinned without branches on random numbers, which no processor can
 * predict. To that end every ionising collision writes USUAL_ELECTRONS, even if it has fewer. */
enum { BATCH = 512, USUAL_ELECTRONS = 6 };
_Static_assert(BATCH + MAX_ELECTRONS <= MAX_POINTS, "each electron of a batch may have its own origin");

typedef struct {
    const FullSim *sim;
    int sector;
    double margin;      /* in cm, by which a distortion widens the wedge */
    double bins_per_cm; /* of drift */
    Avalanches *rows;   /* NULL in the pass that only counts draws */
    Random random;
    bool out_of_memory;
    Electron batch[BATCH + MAX_ELECTRONS];
    /* The ionising collisions that have electrons left in the batch, as the pads see them. */
    Points origins;
    int origin_of[BATCH + MAX_ELECTRONS];
} Drift;

static void drift_begin(Drift *drift, const FullSim *sim, int sector, Random random, Avalanches *rows) {
    const FullOptions *options = &sim->options;
    const double margin =
        DISTORTED_MARGIN_CM + MARGIN_PER_SIZE * options->space_charge + MARGIN_PER_FLUCTUATION * options->fluctuation;
    *drift = (Drift){.sim = sim,
                     .sector = sector,
                     .margin = distortion_is_on(&sim->distortion) ? margin : 0,
                     .bins_per_cm = 1 / (SIM_DRIFT_VELOCITY * options->drift),
                     .rows = rows,
                     .random = random};
}

static inline float z_at(const Piece *piece, double share) { return (float)(piece->z + share * piece->rise); }
static inline bool is_in_volume(float z) { return z >= 0 && z <= SIM_HALF_LENGTH; }

/* Moves `share` to the piece's next ionising collision, and returns its electrons; -1 at the piece's end. */
static inline int next_ionisation(const Response *response, const Piece *piece, Random *random, double *share) {
    const uint64_t bits = random_bits(random);
    *share += piece->mean_path * response->free_path[bits % QUANTILES];
    if (*share >= 1) return -1;
    if (!piece->in_volume && !is_in_volume(z_at(piece, *share))) return 0;
    return electrons_freed(response, (int64_t)(bits >> RARITY_SHIFT));
}

static void skip_piece(Drift *drift, const Piece *piece) {
    Random random = drift->random;
    double share = 0;
    for (int freed; (freed = next_ionisation(&drift->sim->response, piece, &random, &share)) >= 0;)
        random = random_after(random, (uint64_t)freed);
    drift->random = random;
}

static inline void land_electron(Drift *drift, const Piece *piece, int origin, uint64_t bits) {
    const FullSim *sim = drift->sim;
    const float *normal = sim->response.normal;
    const float x = drift->origins.x[origin] + piece->sigma_xy * normal[(bits >> X_SHIFT) % QUANTILES];
    const float y = drift->origins.y[origin] + piece->sigma_xy * normal[(bits >> Y_SHIFT) % QUANTILES];
    const double arrival = piece->time + (SIM_HALF_LENGTH - drift->origins.z[origin]) * drift->bins_per_cm;
    const double time = arrival + piece->sigma_time * normal[(bits >> TIME_SHIFT) % QUANTILES];
    const int step = (int)(X_STEPS_PER_CM * x);
    const int row = step > 0 && step < X_STEPS ? sim->row_at[step] : TPC_ROWS;
    if (row == TPC_ROWS || time < 0 || time >= sim->time_bins) return;
    const float pads = (float)sim->rows[row].pads, place = y / (float)sim->rows[row].width + pads / 2;
    if (place <= 0 || place >= pads) return;
    const PackedAvalanche avalanche =
        avalanche_pack((Avalanche){(uint32_t)(time * PHASES), place, (bits >> SIZE_SHIFT) % QUANTILES});
    Avalanches *to = &drift->rows[row];
    if (!LIST_ADD(&to->avalanches, avalanche) || (sim->options.truth && !LIST_ADD(&to->particles, piece->particle)))
        drift->out_of_memory = true;
}

/* Electrons of one ionising collision follow each other, and share its place and its shift. */
static void find_origins(Drift *drift, const Piece *piece, int electrons) {
    Points *origins = &drift->origins, shifts;
    int count = 0;
    double previous = -1;
    for (int i = 0; i < electrons; i++) {
        const double share = drift->batch[i].share;
        count += share > previous;
        previous = share;
        drift->origin_of[i] = count - 1;
        origins->x[count - 1] = (float)(piece->from.x + share * (piece->to.x - piece->from.x));
        origins->y[count - 1] = (float)(piece->from.y + share * (piece->to.y - piece->from.y));
        origins->z[count - 1] = z_at(piece, share);
    }
    if (!distortion_is_on(&drift->sim->distortion)) return;
    distortion_shifts(&drift->sim->distortion, drift->sector, piece->collision_time, origins, count, &shifts);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        origins->x[i] += shifts.x[i];
        origins->y[i] += shifts.y[i];
        origins->z[i] += shifts.z[i];
    }
}

static void drift_batch(Drift *drift, const Piece *piece, int count) {
    int good = 0;
    for (int i = 0; i < count; i++) {
        Random state = drift->batch[i].bits;
        const uint64_t bits = random_bits(&state);
        drift->batch[good] = (Electron){drift->batch[i].share, bits};
        good += bits >> FATE_SHIFT < piece->good_fates;
    }
    find_origins(drift, piece, good);
    for (int i = 0; i < good; i++) land_electron(drift, piece, drift->origin_of[i], drift->batch[i].bits);
}

static void ionise_piece(Drift *drift, const Piece *piece) {
    Random random = drift->random;
    double share = 0;
    int count = 0;
    for (int freed; (freed = next_ionisation(&drift->sim->response, piece, &random, &share)) >= 0;) {
        Electron *electrons = drift->batch + count;
#pragma GCC unroll 6
        for (int i = 0; i < USUAL_ELECTRONS; i++) electrons[i] = (Electron){share, random_after(random, (uint64_t)i)};
        for (int i = USUAL_ELECTRONS; i < freed; i++)
            electrons[i] = (Electron){share, random_after(random, (uint64_t)i)};
        random = random_after(random, (uint64_t)freed);
        count += freed;
        if (count < BATCH) continue;
        drift_batch(drift, piece, count);
        count = 0;
    }
    drift_batch(drift, piece, count);
    drift->random = random;
}

static void set_drift_effects(Piece *piece, double diffusion) {
    const float length = fmaxf((float)SIM_HALF_LENGTH - piece->z - piece->rise / 2, MIN_DRIFT_CM);
    piece->sigma_xy = (float)(diffusion * TRANSVERSE_DIFFUSION) * sqrtf(length);
    piece->sigma_time = (float)(diffusion * LONGITUDINAL_DIFFUSION / SIM_DRIFT_VELOCITY) * sqrtf(length);
    const double unattached = exp(-ATTACHMENT_PER_US * length / SIM_DRIFT_VELOCITY * SIM_BIN_US);
    piece->good_fates = (uint32_t)lround(FATES * GEM_EFFICIENCY * unattached);
}

/* How far a point lies inside the wedge, in cm; negative outside. A step of 1 cm changes it by less than
 * MAX_DEPTH_CHANGE. */
static const double MAX_DEPTH_CHANGE = 1.02;
static double depth_in_wedge(const Drift *drift, PlanePoint point) {
    const double from_sides = SECTOR_EDGE_SLOPE * point.x + SECTOR_MARGIN_CM + drift->margin - fabs(point.y);
    const double from_end = MAX_X_CM + drift->margin - point.x;
    return from_sides < from_end ? from_sides : from_end;
}

static double beyond_edge(PlanePoint point) { return fabs(point.y) - SECTOR_EDGE_SLOPE * point.x; }

/* The wedge is generous, so many of its pieces only use up their draws. The pads end 1 cm before the sector's edge,
 * which is the reserve of this estimate. */
static bool may_reach_pads(const Drift *drift, const Piece *piece) {
    const float shift =
        distortion_max_sideways(&drift->sim->distortion, piece->rise < 0 ? piece->z + piece->rise : piece->z);
    const double reach = shift + MAX_DIFFUSION_SIGMAS * piece->sigma_xy;
    return beyond_edge(piece->from) < reach || beyond_edge(piece->to) < reach;
}

/* An arc's pieces, with what they have in common. */
typedef struct {
    const Arc *arc;
    int count;
    Piece piece;
} Pieces;

static PlanePoint piece_start(const Pieces *pieces, int i) {
    return i == 0 ? (PlanePoint){pieces->arc->x, pieces->arc->y} : arc_point(pieces->arc, (double)i / pieces->count);
}

static void set_depth(Pieces *pieces, int i) {
    Piece *piece = &pieces->piece;
    piece->z = pieces->arc->z + pieces->arc->rise * i / pieces->count;
    piece->in_volume = is_in_volume(piece->z) && is_in_volume(z_at(piece, 1));
}

static void count_draws(Drift *drift, Pieces *pieces, int first, int end) {
    for (int i = first; i < end; i++) {
        set_depth(pieces, i);
        skip_piece(drift, &pieces->piece);
    }
}

/* Returns where the last piece ends. */
static PlanePoint ionise_pieces(Drift *drift, Pieces *pieces, PlanePoint start, int first, int end) {
    const Arc *arc = pieces->arc;
    const FullOptions *options = &drift->sim->options;
    Piece *piece = &pieces->piece;
    piece->to = start;
    for (int i = first; i < end && !drift->out_of_memory; i++) {
        piece->from = piece->to;
        piece->to = piece_start(pieces, i + 1);
        set_depth(pieces, i);
        piece->time = piece->collision_time + arc->time + arc->duration * (i + 0.5) / pieces->count +
                      TIME_CALIBRATION_BINS + options->t0_offset;
        set_drift_effects(piece, options->diffusion);
        if (may_reach_pads(drift, piece))
            ionise_piece(drift, piece);
        else
            skip_piece(drift, piece);
    }
    return piece->to;
}

/* Only pieces that start in the wedge count. Points on an arc are costly, and one that lies far from the wedge's border
 * decides for a whole run of pieces. */
static void ionise_arc(Drift *drift, const Arc *arc, double collision_time) {
    /* The sagitta of one of n pieces is length * turn / (8 n^2). */
    const double for_sagitta = sqrt(arc->length_xy * fabs((double)arc->turn) / (8 * MAX_SAGITTA_CM));
    const int count = 1 + (int)fmax(arc->length_xy / MAX_PIECE_CM, for_sagitta);
    Pieces pieces = {arc,
                     count,
                     {.rise = arc->rise / count,
                      .mean_path = (float)(count / (COLLISIONS_PER_CM * arc->ionisation)),
                      .collision_time = collision_time,
                      .particle = arc->particle}};
    const double pieces_per_depth = count / (MAX_DEPTH_CHANGE * arc->length_xy);
    PlanePoint start = piece_start(&pieces, 0);
    for (int first = 0, end; first < count; first = end) {
        const double depth = depth_in_wedge(drift, start), alike = fabs(depth) * pieces_per_depth;
        end = alike < count - first ? first + 1 + (int)alike : count;
        if (depth >= 0 && drift->rows) {
            start = ionise_pieces(drift, &pieces, start, first, end);
            continue;
        }
        if (depth >= 0) count_draws(drift, &pieces, first, end);
        if (end < count) start = piece_start(&pieces, end);
    }
}

/* A bit for each sector whose arcs can give electrons to this one. A distortion brings them from the neighbours. */
static uint64_t feeding_sectors(const Drift *drift, int side, int sector_in_side) {
    uint64_t sectors = (uint64_t)1 << sector_in_side;
    if (distortion_is_on(&drift->sim->distortion))
        sectors |= (uint64_t)1 << (sector_in_side + 1) % SIDE_SECTORS |
                   (uint64_t)1 << (sector_in_side + SIDE_SECTORS - 1) % SIDE_SECTORS;
    return sectors << SIDE_SECTORS * side;
}

/* The arcs of a collision from `first` up to `end`. */
static void ionise_collision(Drift *drift, const Frame *frame, int collision, size_t first, size_t end) {
    const int sector = drift->sector;
    const Placement *placement = &frame->placements[collision];
    /* The sector as the library has it. */
    const int turned = (sector + SIDE_SECTORS - placement->rotation) % SIDE_SECTORS;
    const int side = sector / SIDE_SECTORS ^ placement->mirrored;
    const double alpha = (turned + 0.5) * SIM_SECTOR_ANGLE, cosine = cos(alpha), sine = sin(alpha);
    const float flip_y = sector < SIDE_SECTORS ? 1 : -1, flip_z = side ? -1 : 1;
    const LibraryCollision *source = placement->source;
    const uint64_t feeding = feeding_sectors(drift, side, turned);
    for (size_t i = first; i < end; i++) {
        if (!(source->arc_sectors[i] & feeding)) continue;
        const Arc *global = &source->arcs.items[i];
        Arc local = *global;
        local.x = (float)(cosine * global->x + sine * global->y);
        local.y = (float)(flip_y * (cosine * global->y - sine * global->x));
        local.z *= flip_z;
        local.direction = (float)(flip_y * (global->direction - alpha));
        local.turn *= flip_y;
        local.rise *= flip_z;
        local.particle += placement->first_particle;
        ionise_arc(drift, &local, frame->particle_times[local.particle]);
    }
}

/* ---- portions ---- */

static uint64_t arcs_of(const Frame *frame, int collision) { return frame->placements[collision].source->arcs.count; }

static void ionise_portion(Drift *drift, const Frame *frame, const Portion *portion) {
    uint64_t start = portion->collision_first_arc;
    for (int collision = portion->collision; start < portion->end_arc; collision++) {
        const uint64_t end = start + arcs_of(frame, collision);
        ionise_collision(drift, frame, collision, start < portion->first_arc ? portion->first_arc - start : 0,
                         (end < portion->end_arc ? end : portion->end_arc) - start);
        start = end;
    }
}

void drift_cut_portions(const Frame *frame, Portion portions[PORTIONS]) {
    uint64_t arcs = 0;
    for (int collision = 0; collision < frame->sim->options.collisions; collision++) arcs += arcs_of(frame, collision);
    Portion portion = {0};
    for (int i = 0; i < PORTIONS; i++) {
        portion.first_arc = portion.end_arc;
        portion.end_arc = arcs * (i + 1) / PORTIONS;
        while (arcs && portion.collision_first_arc + arcs_of(frame, portion.collision) <= portion.first_arc)
            portion.collision_first_arc += arcs_of(frame, portion.collision++);
        portions[i] = portion;
    }
}

void drift_find_starts(const Frame *frame, int sector, const Portion portions[PORTIONS], Random starts[PORTIONS]) {
    Drift drift;
    drift_begin(&drift, frame->sim, sector,
                full_random_stream(frame->sim->options.seed, frame->index, STREAM_SECTOR, sector), NULL);
    for (int i = 0; i < PORTIONS; i++) {
        starts[i] = drift.random;
        ionise_portion(&drift, frame, &portions[i]);
    }
}

/* Lists for each portion and row would each keep the size of their fullest sector, which is several times the mean. */
static bool pack_rows(Avalanches rows[TPC_ROWS], bool truth, PortionAvalanches *result) {
    for (int row = 0; row < TPC_ROWS; row++)
        result->row_start[row + 1] = result->row_start[row] + rows[row].avalanches.count;
    Avalanches *all = &result->all;
    const size_t total = result->row_start[TPC_ROWS];
    if (!LIST_RESERVE(&all->avalanches, total) || (truth && !LIST_RESERVE(&all->particles, total))) return false;
    for (int row = 0; row < TPC_ROWS; row++) {
        const size_t start = result->row_start[row], count = rows[row].avalanches.count;
        if (!count) continue;
        memcpy(all->avalanches.items + start, rows[row].avalanches.items, count * sizeof *all->avalanches.items);
        if (truth)
            memcpy(all->particles.items + start, rows[row].particles.items, count * sizeof *all->particles.items);
    }
    return true;
}

bool drift_portion(const Frame *frame, int sector, const Portion *portion, Random start, Avalanches scratch[TPC_ROWS],
                   PortionAvalanches *result) {
    for (int row = 0; row < TPC_ROWS; row++) {
        scratch[row].avalanches.count = 0;
        scratch[row].particles.count = 0;
    }
    Drift drift;
    drift_begin(&drift, frame->sim, sector, start, scratch);
    ionise_portion(&drift, frame, portion);
    return !drift.out_of_memory && pack_rows(scratch, frame->sim->options.truth, result);
}
