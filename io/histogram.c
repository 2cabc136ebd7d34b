/* Bins and edges. */
#include "io/histogram.h"

#include <math.h>

double histogram_edge(const HistogramAxis *axis, double bin) {
    const double share = (bin - 1) / axis->bins;
    if (share == 1) return axis->high;
    return axis->logarithmic ? axis->low * pow(axis->high / axis->low, share)
                             : axis->low + (axis->high - axis->low) * share;
}

int histogram_bin(const HistogramAxis *axis, double value) {
    if (value < axis->low) return 0;
    if (!(value < axis->high)) return axis->bins + 1;
    const double place = axis->logarithmic ? axis->bins * log(value / axis->low) / log(axis->high / axis->low)
                                           : axis->bins * (value - axis->low) / (axis->high - axis->low);
    return place < axis->bins ? 1 + (int)place : axis->bins;
}

size_t histogram_cell_count(const Histogram *histogram) {
    return (size_t)(histogram->x.bins + 2) * (size_t)(histogram->y.bins ? histogram->y.bins + 2 : 1);
}
