/* Text in the scene: the numbers of the sectors, and those of the selection's tracks. */
#ifndef DISPLAY_LABELS_H
#define DISPLAY_LABELS_H

#include "display/ui/widgets.h"

void label_sectors(const Column *column);
/* Each label takes the nearest place that covers neither the selection nor another label. */
void label_focus(const Column *column);

#endif
