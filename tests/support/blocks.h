/* Blocks of compressed clusters, and what tests ask of the clusters that come out of them. */
#ifndef TESTS_SUPPORT_BLOCKS_H
#define TESTS_SUPPORT_BLOCKS_H

#include "formats/compressed/block.h"

/* A block that a test may change. The caller frees `head`, which is its start. */
typedef struct {
    BlockHead *head;
    BlockWriter arrays;
} Block;

/* All zero but for the head, whose steps, planes, offsets and size follow from its counts. */
Block block_create(BlockHead head);
/* In mode 7: strands of 1 to 60 clusters that skip and repeat rows, change sector and side, turn, and often fail. */
Block block_invent(unsigned short seed, uint32_t strands, uint32_t loose);
/* Gives the sectors, rows, pads and times themselves in place of their differences. */
void block_undo_differences(Block block);

TpcEvent block_event(Block block);
/* As event.0.dump, without the product's writer. */
void block_save(Block block, const char *path);

/* Each plane has the same clusters in both, in all 12 bytes but in any order. With `shorten`, the charges and widths of
 * `expected` are first rounded as the format describes it. */
void assert_same_clusters(const TpcEvent *found, const TpcEvent *expected, bool shorten);

#endif
