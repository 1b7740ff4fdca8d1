/* Follows the program's programs and kernels, and does to each twin what is done to its original.
 */
#pragma once

#include "collector/opencl/sm/twin.h"

/* NULL for a kernel that --sm leaves out. Valid while the caller holds `kernel`. */
CkeTwinKernel *cke_mirror_find(cl_kernel kernel);
