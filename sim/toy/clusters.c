/* Cluster finding: deposits too close for two peaks become one cluster; near neighbours are flagged and blurred. */
#include <stdlib.h>

#include "io/input.h"
#include "sim/toy/collision.h"

static const double MERGE_WITHIN = 1.5, DISTURB_WITHIN = 3, BLUR = 0.2; /* in pads or time bins */

typedef struct {
    Deposit *deposits;
    size_t start[TPC_PLANES + 1], count[TPC_PLANES];
} Planes;

static Deposit draw_noise(const World *world, Random *random) {
    const int plane = (int)(random_flat(random) * TPC_SECTORS * TPC_ROWS);
    const double time = random_between(random, 0, world->last_time);
    const double pad = random_between(random, 0, world->rows[plane % TPC_ROWS].pads - 1);
    const double charge = random_log_between(random, 10, 60);
    return (Deposit){time, (float)pad, (float)charge, 0.4f, 0.5f, (uint16_t)plane, 0, 1, {TPC_NONE}};
}

static void place(Planes *planes, Deposit deposit) {
    planes->deposits[planes->start[deposit.plane] + planes->count[deposit.plane]++] = deposit;
}

/* Counts, then fills. The noise is drawn twice from one stream, rather than stored. */
static bool sort_into_planes(const World *world, Collision *collisions, const Event *event, Planes *planes,
                             TpcError *error) {
    const int count = world->options.collisions;
    size_t signal = 0;
    for (const Collision *collision = collisions; collision < collisions + count; collision++) {
        for (size_t i = 0; i < collision->deposit_count; i++) planes->start[collision->deposits[i].plane + 1]++;
        signal += collision->deposit_count;
    }
    const size_t noise = (size_t)(world->options.noise * (double)signal);
    if (signal + noise > TPC_MAX_CLUSTERS)
        return tpc_fail(error, TPC_BAD_INPUT, "the event would have more than %d clusters", TPC_MAX_CLUSTERS);
    Random counting = random_stream(world->options.seed, event->index, FOR_NOISE, 0), filling = counting;
    for (size_t i = 0; i < noise; i++) planes->start[draw_noise(world, &counting).plane + 1]++;
    for (int plane = 0; plane < TPC_PLANES; plane++) planes->start[plane + 1] += planes->start[plane];

    planes->deposits = allocate_array(signal + noise, sizeof(Deposit), "simulated clusters", error);
    if (!planes->deposits) return false;
    for (int c = 0; c < count; c++) {
        for (size_t i = 0; i < collisions[c].deposit_count; i++) {
            collisions[c].deposits[i].labels[0] += event->truth.collisions[c].first;
            place(planes, collisions[c].deposits[i]);
        }
        free(collisions[c].deposits);
        collisions[c].deposits = NULL;
    }
    for (size_t i = 0; i < noise; i++) place(planes, draw_noise(world, &filling));
    return true;
}

static int by_time(const void *first, const void *second) {
    const Deposit *a = first, *b = second;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : (a->pad > b->pad) - (a->pad < b->pad);
}

static float joint_width(float width, float other_width, float other_share, float distance) {
    const float w = other_share;
    return sqrtf((1 - w) * width * width + w * other_width * other_width + w * (1 - w) * distance * distance);
}

/* `other` is left without charge. */
static void absorb(Deposit *into, Deposit *other) {
    const float share = other->charge / (into->charge + other->charge);
    const float pads = other->pad - into->pad, bins = (float)(other->time - into->time);
    into->sigma_pad = joint_width(into->sigma_pad, other->sigma_pad, share, pads);
    into->sigma_time = joint_width(into->sigma_time, other->sigma_time, share, bins);
    into->pad += share * pads;
    into->time += share * bins;
    into->charge += other->charge;
    into->flags = (uint8_t)((into->flags | other->flags) & ~TPC_CLUSTER_SINGLE);
    for (int k = 0; k < other->label_count; k++) {
        bool known = false;
        for (int j = 0; j < into->label_count; j++) known |= into->labels[j] == other->labels[k];
        if (!known && into->label_count < MAX_LABELS) into->labels[into->label_count++] = other->labels[k];
    }
    other->charge = 0;
}

static void meet(Deposit *early, Deposit *late) {
    const double pads = fabsf(late->pad - early->pad), bins = fabs(late->time - early->time);
    if (late->charge == 0 || pads >= DISTURB_WITHIN) return;
    if (pads >= MERGE_WITHIN || bins >= MERGE_WITHIN) {
        const uint8_t flag = pads > bins ? TPC_CLUSTER_SPLIT_PAD : TPC_CLUSTER_SPLIT_TIME;
        early->flags |= flag;
        late->flags |= flag;
    } else if (early->charge >= late->charge)
        absorb(early, late);
    else
        absorb(late, early);
}

/* Returns how many clusters are left, in order of time. */
static size_t resolve_overlaps(Random random, int pads, Deposit *deposits, size_t count) {
    Deposit *const end = deposits + count;
    qsort(deposits, count, sizeof *deposits, by_time);
    for (Deposit *early = deposits; early < end; early++)
        for (Deposit *late = early + 1; late < end && early->charge > 0 && late->time - early->time < DISTURB_WITHIN;
             late++)
            meet(early, late);
    size_t kept = 0;
    for (Deposit *deposit = deposits; deposit < end; deposit++) {
        if (deposit->charge == 0) continue;
        if (deposit->flags & TPC_CLUSTER_SPLIT_PAD) deposit->pad += (float)(BLUR * random_gauss(&random));
        if (deposit->flags & TPC_CLUSTER_SPLIT_TIME) deposit->time = fabs(deposit->time + BLUR * random_gauss(&random));
        deposit->pad = fminf(fmaxf(deposit->pad, 0), (float)pads - 1);
        deposits[kept++] = *deposit;
    }
    qsort(deposits, kept, sizeof *deposits, by_time);
    return kept;
}

static uint8_t pack_width(float width) { return (uint8_t)fmin(255, width * 32 + 0.5); }

static TpcCluster pack(const Deposit *deposit) {
    const uint32_t time = (uint32_t)lrint(fmin(deposit->time * 64, 0xffffff));
    return (TpcCluster){.time_flags = time | (uint32_t)deposit->flags << 24,
                        .pad = (uint16_t)lrintf(deposit->pad * 64),
                        .sigma_time = pack_width(deposit->sigma_time),
                        .sigma_pad = deposit->flags & TPC_CLUSTER_SINGLE ? 0 : pack_width(deposit->sigma_pad),
                        .q_max = (uint16_t)fmin(1023, fmax(3, deposit_peak(deposit, deposit->charge) + 0.5)),
                        .q_total = (uint16_t)fmin(25 * 1023, deposit->charge + 0.5)};
}

static bool pack_event(const Planes *planes, Event *event, TpcError *error) {
    uint32_t *plane_start = event->tpc.plane_start;
    size_t label_count = 0;
    for (int plane = 0; plane < TPC_PLANES; plane++) {
        plane_start[plane + 1] = plane_start[plane] + (uint32_t)planes->count[plane];
        for (size_t i = 0; i < planes->count[plane]; i++)
            label_count += planes->deposits[planes->start[plane] + i].label_count;
    }
    Truth *truth = &event->truth;
    TpcCluster *clusters = allocate_array(event_clusters(event), sizeof *clusters, "clusters", error);
    event->tpc.clusters = clusters;
    truth->label_start = allocate_array(event_clusters(event) + 1ULL, sizeof(uint32_t), "labels", error);
    truth->labels = allocate_array(label_count, sizeof(uint32_t), "labels", error);
    if (!clusters || !truth->label_start || !truth->labels) return false;
    uint32_t cluster = 0, label = 0;
    for (int plane = 0; plane < TPC_PLANES; plane++)
        for (size_t i = 0; i < planes->count[plane]; i++) {
            const Deposit *deposit = &planes->deposits[planes->start[plane] + i];
            for (int k = 0; k < deposit->label_count; k++) truth->labels[label++] = deposit->labels[k];
            clusters[cluster++] = pack(deposit);
            truth->label_start[cluster] = label;
        }
    return true;
}

bool find_clusters(const World *world, Collision *collisions, Event *event, TpcError *error) {
    Planes planes = {0};
    if (!sort_into_planes(world, collisions, event, &planes, error)) return false;
#pragma omp parallel for schedule(dynamic, 16)
    for (int plane = 0; plane < TPC_PLANES; plane++)
        planes.count[plane] = resolve_overlaps(random_stream(world->options.seed, event->index, FOR_OVERLAP, plane),
                                               world->rows[plane % TPC_ROWS].pads,
                                               planes.deposits + planes.start[plane], planes.count[plane]);
    const bool ok = pack_event(&planes, event, error);
    free(planes.deposits);
    return ok;
}
