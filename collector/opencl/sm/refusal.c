#include "collector/opencl/sm/refusal.h"

#include "collector/ring/guest.h"

static const struct {
    const char *reason;
    const char *way_out;
} refusals[CKE_REFUSAL_COUNT] = {
    [CKE_REFUSAL_NO_SOURCE] = {"its program has no source: it is a binary, SPIR-V or linked from "
                               "parts",
                               "if the binary comes from a cache, turn that off "
                               "(PYOPENCL_NO_CACHE=1, OPENCV_OPENCL_CACHE_ENABLE=0)"},
    [CKE_REFUSAL_NOT_BUILT] = {"its program was not ready when clBuildProgram returned, or was "
                               "made by clLinkProgram",
                               "create kernels after a clBuildProgram without a callback"},
    [CKE_REFUSAL_VENDOR] = {"there is no block probe for this device",
                            "use NVIDIA's OpenCL, or PoCL on an x86-64 processor"},
    [CKE_REFUSAL_MACRO] = {"its entry point is made by a macro or lies in an included file",
                           "spell out its name, parentheses and braces in the program's source"},
    [CKE_REFUSAL_CALLED] = {"another kernel or a macro calls it",
                            "move its body to a plain function that both call"},
    [CKE_REFUSAL_FRAGILE] = {"it returns both before and after a barrier, and PoCL can compile "
                             "that wrongly once it is changed in any way",
                             "turn the later returns into conditions"},
    [CKE_REFUSAL_STATE] = {"its program may have global or static variables, which an instrumented "
                           "copy would not share",
                           "keep them in a buffer; on PoCL, also build with -cl-std=CL1.2"},
    [CKE_REFUSAL_UNSAFE_MATH] = {"it is built with unsafe math options, under which stamps could "
                                 "change its rounding on a CPU",
                                 "build without -cl-fast-relaxed-math and "
                                 "-cl-unsafe-math-optimizations"},
    [CKE_REFUSAL_SYNTAX] = {"its source is C++, has trigraphs or nests over 64 conditions",
                            "write it in plain OpenCL C"},
    [CKE_REFUSAL_BUILD] = {"its program did not compile with stamps",
                           "pick other kernels with --sm=REGEX; look for a #pragma at the start of "
                           "a kernel, or outer braces that depend on several conditions"},
    [CKE_REFUSAL_GROUP_SIZE] =
        {"the driver might choose another work-group size for it with stamps",
         "pass a local size to clEnqueueNDRangeKernel"},
    [CKE_REFUSAL_OTHER_DEVICE] = {"the last build of its program was for another device",
                                  "build for all devices in one call"},
    [CKE_REFUSAL_DRIVER] = {"the driver refused an argument or a launch of it with stamps",
                            "if the launch works without --sm, try a smaller work-group"},
    [CKE_REFUSAL_NO_STAMPS] = {"some of its work-groups left no stamp",
                               "make sure that no macro or condition hides its outer braces"},
    [CKE_REFUSAL_MEMORY] = {"there was no memory for its stamps", "lower --sm-limit"},
};

void cke_refusal_report(CkeRefusal refusal, const char *kernel)
{
    cke_guest_notice("sm", kernel, "no SM timeline, because %s; %s", refusals[refusal].reason,
                     refusals[refusal].way_out);
}
