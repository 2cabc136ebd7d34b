/* What Linux lets this process use: the tightest limit of all control groups that enclose it, of version 1 or 2. */
#ifndef TPC_HOST_LIMITS_H
#define TPC_HOST_LIMITS_H

#include "tpctrack_host.h"

/* False if using this much more host memory would get the process killed. */
bool tpc_host_has_room(uint64_t bytes);

/* `root` is the folder that holds proc/ and sys/: "" for this machine. Both are infinite if nothing limits them. */
double host_core_quota(const char *root);
double host_bytes_left(const char *root);

/* Number `index` after `key` at the start of a line of the file; `otherwise` if there is none, or it is negative. */
double host_figure(const char *folder, const char *name, const char *key, int index, double otherwise);

#endif
