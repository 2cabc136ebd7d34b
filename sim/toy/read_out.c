/* The TPC's response: a deposit for each pad row that a particle crosses, or several where the crossing is flat. */
#include "sim/toy/collision.h"

static const double DIFFUSION_Y = 0.0209, DIFFUSION_Z = 0.0221; /* cm per root of a cm of drift */
static const double CHARGE_PER_CM = 62, PEAK_THRESHOLD = 4, NEIGHBOUR_THRESHOLD = 2.5;
static const double PIXEL_WIDTH = 0.29; /* the r.m.s. of a pad or a time bin */
static const double MAX_SLOPE = 12;

/* The part of the path over one pad row, in the sector's frame. */
typedef struct {
    int sector, row;
    int side; /* +1 or -1; 0: the sign of z */
    double y, z, dydx, dzdx, height;
} Crossing;

double deposit_peak(const Deposit *deposit, double charge) {
    return charge / (2 * M_PI * hypot(deposit->sigma_pad, PIXEL_WIDTH) * hypot(deposit->sigma_time, PIXEL_WIDTH));
}

/* Edges, threshold, dead cards and single pads. False if the deposit is lost. */
static bool register_on_pads(const World *world, Deposit *deposit, double charge) {
    const PadRow *row = &world->rows[deposit->plane % TPC_ROWS];
    const float last_pad = (float)(row->pads - 1);
    if (deposit->pad < -0.5 || deposit->pad > last_pad + 0.5 || deposit->time < 0) return false;
    if (deposit->pad < 1 || deposit->pad > last_pad - 1) { /* charge is lost outside, so the centre moves inward */
        const double inside = deposit->pad < 1 ? deposit->pad : last_pad - deposit->pad, shift = (1 - inside) / 3;
        deposit->pad += (float)(deposit->pad < 1 ? shift : -shift);
        deposit->flags |= TPC_CLUSTER_EDGE;
    }
    const double pad = deposit->pad, peak = deposit_peak(deposit, charge);
    if (peak < PEAK_THRESHOLD || world_is_dead_at(world, deposit->plane, pad)) return false;
    const double to_neighbour = (1 - fabs(pad - rint(pad))) / hypot(deposit->sigma_pad, PIXEL_WIDTH);
    if (peak * exp(-0.5 * pow(to_neighbour, 2)) < NEIGHBOUR_THRESHOLD) {
        deposit->pad = rintf(deposit->pad);
        deposit->flags |= TPC_CLUSTER_SINGLE;
    }
    return true;
}

/* The r.m.s. error of a centre of gravity, from the variance of the cloud and the slope of the path. */
static double centre_error(double spread, double electrons, double slope, double height) {
    return sqrt(0.05 * 0.05 + spread / electrons + 0.015 * slope * slope * height);
}

/* The piece's middle lies `offset` in x from the row's. */
static void deposit_piece(Collision *collision, const Trail *trail, Crossing at, double offset) {
    const World *world = collision->world;
    const PadRow *row = &world->rows[at.row];
    Random *random = &collision->random;
    const double warp_phase = 2.4 * at.sector + 4 * at.y / row->x;
    at.y += offset * at.dydx;
    at.z += offset * at.dzdx;
    const int side = at.side ? at.side : at.z < 0 ? -1 : 1;
    const double height = at.height, velocity = world->drift_velocity, gauss = random_gauss(random);
    double drift = world->drift_length - side * at.z;
    if (drift < 0 || fabs(at.z) < 0.05) return;

    const double path = height * sqrt(1 + at.dydx * at.dydx + at.dzdx * at.dzdx);
    const double moyal = 1 + 0.3 * -log(gauss * gauss + 1e-12) / pow(path * trail->ionisation, 0.25);
    const double charge =
        CHARGE_PER_CM * path * trail->ionisation * fmax(moyal, 0.1) * (1 + 0.08 * random_gauss(random));
    const double spread_y = DIFFUSION_Y * DIFFUSION_Y * drift + at.dydx * at.dydx * height * height / 12;
    const double spread_z = DIFFUSION_Z * DIFFUSION_Z * drift + at.dzdx * at.dzdx * height * height / 12;
    const double electrons = fmax(charge, 8) / 4.5;         /* effective: gain fluctuations included */
    const double tail = random_flat(random) < 0.02 ? 3 : 1; /* delta rays */
    const double warp = world->options.warp * exp(-(row->x - 85) / 20) * drift / SIM_HALF_LENGTH;
    const double y = at.y + (tail * random_gauss(random) * centre_error(spread_y, electrons, at.dydx, height) +
                             warp * sin(warp_phase));
    drift += tail * random_gauss(random) * centre_error(spread_z, electrons, at.dzdx, height) +
             0.5 * warp * cos(1.7 * at.sector);

    Deposit deposit = {.time = collision->time0 + world->shaping_delay + drift / velocity,
                       .pad = (float)(side * y / row->width + 0.5 * (row->pads - 1)),
                       .charge = (float)charge,
                       .sigma_pad = (float)(sqrt(0.015 + spread_y) / row->width),
                       .sigma_time = (float)sqrt(0.2 + spread_z / (velocity * velocity)),
                       .plane = (uint16_t)((at.sector + (side < 0 ? SIDE_SECTORS : 0)) * TPC_ROWS + at.row),
                       .label_count = 1,
                       .labels = {trail->label}};
    if (register_on_pads(world, &deposit, charge)) collision_add_deposit(collision, deposit);
}

static void cross_row(Collision *collision, const Trail *trail, Crossing whole) {
    const double width = collision->world->rows[whole.row].width, velocity = collision->world->drift_velocity;
    const int pieces = 1 + (int)(whole.height * fmax(fabs(whole.dydx) / width, fabs(whole.dzdx) / velocity) / 5);
    Crossing piece = whole;
    piece.height /= pieces;
    for (int i = 0; i < pieces; i++)
        deposit_piece(collision, trail, piece, (i + 0.5) * piece.height - whole.height / 2);
}

/* The forward map at any x: linear between two rows, constant beyond the first and the last. */
static Vec forward_shift(const World *world, int sector, Vec seen) {
    const int above = world_rows_up_to(world, seen.x), low = above < 1          ? 0
                                                             : above < TPC_ROWS ? above - 1
                                                                                : TPC_ROWS - 2;
    const double part = fmin(fmax((seen.x - world->rows[low].x) / (world->rows[low + 1].x - world->rows[low].x), 0), 1);
    Vec sum = {0};
    for (int i = 0; i < 2; i++) {
        float shift[3];
        tpc_distortion_shift(world->distortion, TPC_FORWARD, sector * TPC_ROWS + low + i, (float)seen.y, (float)seen.z,
                             shift);
        sum = vec_along(sum, i ? part : 1 - part, (Vec){shift[0], shift[1], shift[2]});
    }
    return sum;
}

/* Where a true point seems to be after the drift: the point that the forward map brings back to it. */
static Vec apparent_position(const World *world, int sector, Vec truth, Vec *shift) {
    for (int round = 0; round < 10; round++) {
        const Vec guess = *shift;
        *shift = forward_shift(world, sector, vec_along(truth, -1, guess));
        if (vec_norm(vec_along(*shift, -1, guess)) < 2e-3) break;
    }
    return vec_along(truth, -1, *shift);
}

static double slope_of(double rise, double run) { return fmax(-MAX_SLOPE, fmin(MAX_SLOPE, rise / run)); }

void read_out_step(Collision *collision, Trail *trail, Vec from, Vec to) {
    const World *world = collision->world;
    int sector = world_sector_between(from, to), side = 0;
    Vec start = world_to_sector(world, from, sector), end = world_to_sector(world, to, sector);
    if (world->distortion) { /* charge keeps to its side, though the distortion may change the sign of its z */
        side = from.z + to.z < 0 ? -1 : 1;
        const int side_sector = sector + (side < 0 ? SIDE_SECTORS : 0);
        const bool goes_on = trail->sector == side_sector;
        start =
            goes_on ? vec_along(start, -1, trail->shift) : apparent_position(world, side_sector, start, &trail->shift);
        end = apparent_position(world, side_sector, end, &trail->shift);
        trail->sector = side_sector;
    }
    const Vec step = vec_along(end, -1, start);
    for (int row = world_rows_up_to(world, fmin(start.x, end.x));
         row < TPC_ROWS && world->rows[row].x <= fmax(start.x, end.x); row++) {
        const Vec at = vec_along(start, (world->rows[row].x - start.x) / step.x, step);
        cross_row(collision, trail,
                  (Crossing){sector, row, side, at.y, at.z, slope_of(step.y, step.x), slope_of(step.z, step.x),
                             world->rows[row].height});
    }
}
