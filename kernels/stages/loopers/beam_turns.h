/* Counts the turns near the beam line, by side and time. All soft primaries of a collision have one there, and so they
 * meet by chance far more often than other legs do. */
#ifndef TPC_LOOPERS_BEAM_TURNS_H
#define TPC_LOOPERS_BEAM_TURNS_H

#include "stages/loopers/cuts.h"

/* How far (cm) from the beam line the walls scatter the turns of such primaries. */
#define BEAM_TURN_RADIUS 20.0f

INLINE bool is_at_beam(const Turn *turn) {
    return turn->group != NONE && turn->group / AZIMUTH_GROUPS / 2 == INNER_END && fabsf(turn->y) < BEAM_TURN_RADIUS;
}

/* The turn's own cell, or the one so many later. */
INLINE int32_t beam_cell(const Turn *turn, int32_t later) {
    return (((turn->time >> BEAM_CELL_SHIFT) + later) & (BEAM_CELLS / 2 - 1)) * 2 + is_on_side_c(turn);
}

/* How many of them could be taken for a turn's partner. That falls steeply with its distance from the beam line. */
INLINE float rivals_of(const int32_t *beam_turns, const Turn *turn) {
    const int32_t count =
        beam_turns[beam_cell(turn, -1)] + beam_turns[beam_cell(turn, 0)] + beam_turns[beam_cell(turn, 1)];
    const float distance = turn->y * (1.0f / BEAM_TURN_RADIUS), thinning = fmaf(distance, distance, 1.0f);
    return (float)count / (thinning * thinning);
}

#endif
