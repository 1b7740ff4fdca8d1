#include "schema/trace.h"
