#include "io/number_column.h"

#include <math.h>

bool number_column_holds(const NumberColumn *column, double value) {
    return value >= column->min && value <= column->max && (!column->whole || value == floor(value));
}

String number_column_range(const NumberColumn *column) {
    return string_format("a %snumber from %.9g to %.9g", column->whole ? "whole " : "", column->min, column->max);
}
