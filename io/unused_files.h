/* Which dumps in a data set's folder have no effect. */
#ifndef IO_UNUSED_FILES_H
#define IO_UNUSED_FILES_H

#include "io/dataset.h"

/* A note that names them; empty if there are none. */
String note_of_unused_files(const DataSet *data);

#endif
