/* A column of numbers in a table that users give. */
#ifndef IO_NUMBER_COLUMN_H
#define IO_NUMBER_COLUMN_H

#include <stdbool.h>

#include "io/string_value.h"

typedef struct {
    const char *name, *other_name;
    double min, max;
    bool whole;
} NumberColumn;

bool number_column_holds(const NumberColumn *column, double value);
/* For messages: "a whole number from 0 to 35". */
String number_column_range(const NumberColumn *column);

#endif
