/* What must hold for the tracker's result on any input. */
#ifndef TESTS_SUPPORT_SOUNDNESS_H
#define TESTS_SUPPORT_SOUNDNESS_H

#include "tpctrack.h"

/* Every number is finite, every offset and index valid, no track lists a cluster twice, and the owners and the
 * history, where they are present, agree with the tracks. */
void assert_sound(const TpcResult *result, const TpcEvent *event);

#endif
