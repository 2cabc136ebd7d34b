#include "io/o2/digit.h"

#include <stdlib.h>

void sector_digits_free(SectorDigits *sector) {
    free(sector->digits);
    free(sector->label_start);
    free(sector->labels);
    *sector = (SectorDigits){0};
}
