/* The head of dEdxCalibContainer.dump, in O2's flat framing. Its buffer may hold factors for a track's angles. */
#ifndef IO_O2_DEDX_FILE_H
#define IO_O2_DEDX_FILE_H

#include "io/o2/gain_file.h"

/* A stack is one of a sector's four chambers. */
enum { SECTOR_STACKS = 4, STACK_PARAMETERS = 8, DEAD_RECORD_BYTES = 14588 };
typedef enum { CHARGE_PEAK, CHARGE_TOTAL, CHARGE_KINDS } ChargeKind;

/* A bit for each pad of a sector, counted row after row. Most of a sector's record is unused. */
typedef struct {
    uint8_t sectors[TPC_SECTORS][DEAD_RECORD_BYTES];
} DeadPads;

static inline bool pad_is_dead(const DeadPads *dead, int sector, int pad) {
    return dead->sectors[sector][pad / 8] >> pad % 8 & 1;
}
static inline void mark_dead_pad(DeadPads *dead, int sector, int pad) {
    dead->sectors[sector][pad / 8] |= (uint8_t)(1 << pad % 8);
}

typedef struct {
    int32_t buffer_bytes;
    uint32_t is_complete;
    uint64_t addresses[2];
    uint64_t has_splines, has_polynomials; /* in the buffer, if not 0 */
    GainFile thresholds;                   /* of zero suppression, in ADC counts */
    GainFile gains;                        /* the reciprocals of the cluster finder's factors */
    GainFile residual_gains;
    uint16_t dead_first_pad[TPC_ROWS];
    DeadPads dead;
    /* A charge is divided by a polynomial in the track's angles, whose constant term comes first. */
    float stack_divisors[CHARGE_KINDS][SECTOR_STACKS][TPC_SECTORS][STACK_PARAMETERS];
    float stack_chi2[CHARGE_KINDS][SECTOR_STACKS][TPC_SECTORS];
    int32_t stack_entries[CHARGE_KINDS][SECTOR_STACKS][TPC_SECTORS];
    int32_t stack_angles;    /* how many angles it has; negative: the divisor is 1 */
    uint8_t divide_by_gains; /* not 0: the charges have yet to be divided by `gains` */
    uint8_t unused;
    uint16_t requested_parts;
} DedxHead;

_Static_assert(sizeof(DedxHead) == 3683776 && offsetof(DedxHead, dead) == 3147080, "O2's layout");

#endif
