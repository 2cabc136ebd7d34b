/* The payload of tpcpadgaincalib.dump. */
#ifndef IO_O2_GAIN_FILE_H
#define IO_O2_GAIN_FILE_H

#include "tpctrack_o2.h"

/* A pad's gain factor is low + (high - low) code / MAX_GAIN_CODE. */
enum { MAX_GAIN_CODE = 65534 };

typedef struct {
    float low, high;
    uint16_t codes[SECTOR_PADS];
} SectorGains;

typedef struct {
    uint16_t first_pad[TPC_ROWS];
    SectorGains sectors[TPC_SECTORS];
} GainFile;

#endif
