#include "tests/support/blocks.h"

#include <stdlib.h>

#include "tests/support/dumps.h"
#include "tests/support/helpers.h"

Block block_create(BlockHead head) {
    head.steps = head.attached - head.strands;
    head.planes = TPC_PLANES;
    block_lay_out(&head);
    BlockHead *start = calloc(1, head.bytes);
    ck_assert(start);
    *start = head;
    return (Block){start, block_writer(start, start)};
}

static int draw(unsigned short *state, int count) { return (int)((nrand48(state) >> 4) % count); }

static uint32_t invented_length(uint32_t strand) { return 1 + strand * 37 % 60; }

static void invent_strands(Block block, unsigned short *state) {
    static const uint8_t RARE_SECTOR_CODES[] = {1, 35, 18, 36, 37};
    const BlockWriter *to = &block.arrays;
    for (uint32_t i = 0; i < block.head->strands; i++) {
        to->strand_length[i] = (uint16_t)invented_length(i);
        to->qpt_code[i] = (uint8_t)(i % 2 ? draw(state, 256) : 117 + draw(state, 21));
        to->first_row[i] = (uint8_t)draw(state, TPC_ROWS);
        to->first_sector[i] = (uint8_t)draw(state, TPC_SECTORS);
        to->first_tick[i] = (uint32_t)draw(state, 64 * block.head->frame_bins);
        to->first_pad[i] = (uint16_t)draw(state, 64 * 66);
    }
    for (uint32_t i = 0; i < block.head->steps; i++) {
        to->row_code[i] = (uint8_t)(draw(state, 8) ? 1 : (TPC_ROWS - 1 + draw(state, 5)) % TPC_ROWS);
        to->sector_code[i] = draw(state, 40) ? 0 : RARE_SECTOR_CODES[draw(state, COUNT_OF(RARE_SECTOR_CODES))];
        to->pad_residual[i] = (uint16_t)(draw(state, 200) ? draw(state, 41) - 20 : draw(state, 1 << 16));
        to->time_residual[i] = (uint32_t)(draw(state, 200) ? draw(state, 41) - 20 : draw(state, 1 << 24));
    }
    for (uint32_t i = 0; i < block.head->attached; i++) {
        to->attached_q_total[i] = (uint16_t)i;
        to->attached_q_max[i] = (uint16_t)draw(state, 1024);
        to->attached_flags[i] = (uint8_t)draw(state, 256);
        to->attached_sigma_pad[i] = (uint8_t)draw(state, 256);
        to->attached_sigma_time[i] = (uint8_t)draw(state, 256);
    }
}

static void invent_loose(Block block, unsigned short *state) {
    const BlockWriter *to = &block.arrays;
    for (uint32_t i = 0; i < block.head->loose; i++) {
        const int bits = (int)nrand48(state);
        /* A fifth of them crowd into a few rows, so that a row takes several turns of a team. */
        to->loose_in_plane[bits % 5 ? bits % TPC_PLANES : bits % 4000 / 500 * 701]++;
        to->pad_code[i] = (uint16_t)(bits >> 5);
        to->time_code[i] = (uint32_t)(bits >> 12) % 3000 - 200;
        to->loose_q_total[i] = (uint16_t)i;
        to->loose_q_max[i] = (uint16_t)(bits >> 21);
        to->loose_flags[i] = (uint8_t)(bits >> 3);
        to->loose_sigma_pad[i] = (uint8_t)(bits >> 9);
        to->loose_sigma_time[i] = (uint8_t)(bits >> 15);
    }
}

Block block_invent(unsigned short seed, uint32_t strands, uint32_t loose) {
    unsigned short state[3] = {7, seed, 11};
    BlockHead head = {.strands = strands, .loose = loose, .mode = ALL_MODES, .bz = -5.00668f, .frame_bins = 100000};
    for (uint32_t i = 0; i < strands; i++) head.attached += invented_length(i);
    const Block block = block_create(head);
    invent_strands(block, state);
    invent_loose(block, state);
    return block;
}

void block_undo_differences(Block block) {
    const BlockWriter *to = &block.arrays;
    block.head->mode &= ~MODE_DIFFERENCES;
    for (uint32_t strand = 0, step = 0; strand < block.head->strands; strand++) {
        int sector = to->first_sector[strand], row = to->first_row[strand];
        for (int i = 1; i < to->strand_length[strand]; i++, step++) {
            sector = (sector + to->sector_code[step]) % TPC_SECTORS;
            row = (row + to->row_code[step]) % TPC_ROWS;
            to->sector_code[step] = (uint8_t)(sector + (to->sector_code[step] >= TPC_SECTORS ? TPC_SECTORS : 0));
            to->row_code[step] = (uint8_t)row;
        }
    }
    for (uint32_t plane = 0, first = 0; plane < TPC_PLANES; first += to->loose_in_plane[plane++])
        for (uint32_t i = first + 1; i < first + to->loose_in_plane[plane]; i++) {
            to->pad_code[i] += to->pad_code[i - 1];
            to->time_code[i] += to->time_code[i - 1];
        }
}

TpcEvent block_event(Block block) {
    return (TpcEvent){.input = TPC_INPUT_COMPRESSED, .compressed = {block.head, block.head->bytes, 0}};
}

void block_save(Block block, const char *path) {
    FILE *file = begin_event(path);
    PUT(file, uint32_t, 12);
    PUT(file, uint64_t, block.head->bytes);
    fwrite(block.head, 1, block.head->bytes, file);
    ck_assert_int_eq(fclose(file), 0);
}

static int compare_clusters(const void *a, const void *b) { return memcmp(a, b, sizeof(TpcCluster)); }

static int shortened(int value, int bits, int limit) {
    int step = 1;
    while (value >= step << bits) step *= 2;
    value = (value + step / 2) / step * step;
    return value < limit ? value : limit - 1;
}

static TpcCluster *sorted_copy(const TpcEvent *event, bool shorten) {
    const uint32_t *start = event->plane_start;
    TpcCluster *copy = calloc(start[TPC_PLANES] + 1, sizeof *copy);
    ck_assert(copy);
    for (uint32_t i = 0; i < start[TPC_PLANES]; i++) {
        copy[i] = event->clusters[i];
        if (!shorten || copy[i].q_total >= 25600) continue;
        copy[i].q_total = (uint16_t)shortened(copy[i].q_total, 4, 25600);
        copy[i].q_max = (uint16_t)shortened(copy[i].q_max, 4, 1024);
        copy[i].sigma_pad = (uint8_t)shortened(copy[i].sigma_pad, 3, 256);
        copy[i].sigma_time = (uint8_t)shortened(copy[i].sigma_time, 3, 256);
    }
    for (int plane = 0; plane < TPC_PLANES; plane++)
        qsort(copy + start[plane], start[plane + 1] - start[plane], sizeof *copy, compare_clusters);
    return copy;
}

void assert_same_clusters(const TpcEvent *found, const TpcEvent *expected, bool shorten) {
    const uint32_t count = expected->plane_start[TPC_PLANES];
    ck_assert_uint_eq(found->plane_start[TPC_PLANES], count);
    ck_assert(memcmp(found->plane_start, expected->plane_start, sizeof found->plane_start) == 0);
    TpcCluster *ours = sorted_copy(found, false), *theirs = sorted_copy(expected, shorten);
    uint32_t different = 0;
    for (uint32_t i = 0; i < count; i++) different += compare_clusters(&ours[i], &theirs[i]) != 0;
    ck_assert_msg(different == 0, "%u of %u clusters differ", different, count);
    free(ours);
    free(theirs);
}
