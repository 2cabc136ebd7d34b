#include "standalone/setup.h"
