/* Writes dEdxCalibContainer.dump from the description of its format, with none of the reader's code. */
#ifndef TESTS_SUPPORT_DEDX_FILES_H
#define TESTS_SUPPORT_DEDX_FILES_H

#include "tests/support/transform_files.h"

/* Offsets in the file. */
enum {
    DEDX_GAIN_MAP = 16 + 1048952,
    DEDX_RESIDUALS = 16 + 2097864,
    DEDX_DEAD = 16 + 3146776,
    DEDX_STACKS = 16 + 3672248,
    DEDX_ANGLES = 16 + 3683768,
    DEDX_DIVIDES = 16 + 3683772
};

Bytes unset_dedx_file(void);
/* `map` is the offset of one of the two, and `pad` counts through the sector. */
void poke_pad_gain(Bytes file, size_t map, size_t sector, size_t pad, double gain);

#endif
