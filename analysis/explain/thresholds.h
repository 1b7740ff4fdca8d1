/* Every figure that an explanation's result turns on, with its reason.
 *
 * tests/unit/test_explain_thresholds.c builds the analysis with these as variables, and fails
 * unless doubling and halving each of them changes one of its results. It includes this file
 * again with its own CKE_THRESHOLD, so there is no `#pragma once`. */

#ifndef CKE_THRESHOLD
#ifdef CKE_VARIABLE_THRESHOLDS
#define CKE_THRESHOLD(name, value) extern double(name);
#else
#define CKE_THRESHOLD(name, value) static const double name = value;
#endif
#endif

/* Facts: the device. */

/* A GPU passes work on within 1 to 3 us, so a wait below this never needs a cause. */
CKE_THRESHOLD(CKE_HANDOVER_NS, 5e3)
/* Starts across streams and engines take up to about 20 us. A longer delay needs a cause. */
CKE_THRESHOLD(CKE_GPU_SLACK_NS, 30e3)
/* The same for a processor, whose workers are threads that the operating system must wake. */
CKE_THRESHOLD(CKE_CPU_SLACK_NS, 500e3)
/* After a long wait, a start within this share of it still counts as prompt, */
CKE_THRESHOLD(CKE_GPU_PROMPT_SHARE, 0.1)
/* and on a busy processor, within this share. */
CKE_THRESHOLD(CKE_CPU_PROMPT_SHARE, 1.0 / 3)
/* A kernel holds its place for a little longer than it is seen to run, so the limit on kernels
 * counts as reached when this share of the places seems free. */
CKE_THRESHOLD(CKE_KERNEL_LIMIT_MARGIN, 1.0 / 16)
/* A processor's first kernel is compiled unseen. Its scheduler keeps no thread waiting so long. */
CKE_THRESHOLD(CKE_SHORTEST_COMPILE_NS, 15e6)
/* Where a larger share of the operations contradicts the calls, the clocks cannot be trusted. */
CKE_THRESHOLD(CKE_MOST_CONTRADICTED_SHARE, 0.01)
/* The driver serves a page fault for up to this long before the first page moves. */
CKE_THRESHOLD(CKE_FAULT_SERVICE_NS, 150e3)
/* Runs of one kernel differ by less than this share when nothing slows them. */
CKE_THRESHOLD(CKE_LEAST_SLOWDOWN, 0.25)
/* One time is negligible beside another that is this many times as long. */
CKE_THRESHOLD(CKE_DOMINANCE, 4)

/* Facts: the host. */

/* The host's and the device's clocks agree no better. */
CKE_THRESHOLD(CKE_CLOCK_TOLERANCE_NS, 20e3)
/* An ordinary call takes 1 to 10 us. From here on, it waited or was slow. */
CKE_THRESHOLD(CKE_SLOW_CALL_NS, 20e3)
/* A call that is known not to wait as a rule must have waited for this long to be believed. */
CKE_THRESHOLD(CKE_SHORTEST_RARE_HOLD_NS, 500e3)
/* A hundred times an ordinary launch: something else happened in it. */
CKE_THRESHOLD(CKE_LONGEST_LAUNCH_NS, 1e6)
/* Preparing a launch takes a few us. A longer gap between two calls is the program's own work, */
CKE_THRESHOLD(CKE_HOST_WORK_NS, 50e3)
/* except in PyTorch, which takes up to hundreds of us to dispatch one operator. */
CKE_THRESHOLD(CKE_FRAMEWORK_WORK_NS, 500e3)
/* A sleeping thread is running again this soon after another has released it. */
CKE_THRESHOLD(CKE_WAKE_NS, 150e3)
/* A stream holds about 1,000 operations. With half as many waiting, a slow launch was blocked. */
CKE_THRESHOLD(CKE_DEEP_BACKLOG, 512)
/* The driver stages a copy up to this size at once, so pinning its memory gains nothing. */
CKE_THRESHOLD(CKE_SMALL_COPY_BYTES, 65536)
/* One or two questions between other work are a check. This many in a row are a wait. */
CKE_THRESHOLD(CKE_LEAST_POLLS, 3)

/* Steps. */

/* Two steps are alike when at most this share of their operations differs. */
CKE_THRESHOLD(CKE_STEP_DIFFERENCE, 0.15)
/* A cut with this share less of the work in its steps is as good: the ends of a loop are ragged. */
CKE_THRESHOLD(CKE_COVER_TOLERANCE, 0.2)
/* A first step that takes this many times the median is still warming up. */
CKE_THRESHOLD(CKE_WARM_UP_FACTOR, 2)
/* A GPU has at most this many hardware queues. A loop with more streams makes them as it goes. */
CKE_THRESHOLD(CKE_MOST_HARDWARE_QUEUES, 32)

/* What-ifs. docs/causes.md says where the measured ones come from. */

/* Streams share this many hardware queues unless CUDA_DEVICE_MAX_CONNECTIONS is set. */
CKE_THRESHOLD(CKE_DEFAULT_HARDWARE_QUEUES, 8)
/* Each SM issues instructions for this many warps at once. */
CKE_THRESHOLD(CKE_SCHEDULERS_PER_SM, 4)
/* In the worst case, memory bandwidth makes a kernel demand this many times its schedulers. */
CKE_THRESHOLD(CKE_WORST_DEMAND_FACTOR, 2)
/* More kernels than this in a step, all different, are a pipeline and no set of separate jobs. */
CKE_THRESHOLD(CKE_MOST_UNRELATED_KERNELS, 8)
/* What launching a CUDA graph costs the host for each node. */
CKE_THRESHOLD(CKE_GRAPH_NODE_NS, 1e3)
/* The delay before a start, where the trace never shows that way of passing work on. */
CKE_THRESHOLD(CKE_ASSUMED_LATENCY_NS, 1.5e3)
/* Pinned memory over PCIe 5, where the trace has no large pinned copy to go by. */
CKE_THRESHOLD(CKE_ASSUMED_BYTES_PER_NS, 50)
/* An H100's memory moved this much for each SM. It stands in where the trace does not show a rate.
 */
CKE_THRESHOLD(CKE_ASSUMED_SM_BYTES_PER_NS, 21)
/* A copy or fill of this size is too large for a GPU's cache, so it shows that rate. */
CKE_THRESHOLD(CKE_UNCACHED_BYTES, 128e6)
/* Prefetches of managed memory reached 40 to 49 on an H100 and an H200. */
CKE_THRESHOLD(CKE_PREFETCH_BYTES_PER_NS, 42)
/* What recording adds to a launch grows with the host's slowness, as the launch does. It is this
 * share of a typical launch call: in CUDA, */
CKE_THRESHOLD(CKE_CUDA_TRACING_SHARE, 1.0 / 3)
/* in PyTorch, which makes several other calls for each, */
CKE_THRESHOLD(CKE_PYTORCH_TRACING_SHARE, 0.72)
/* and in OpenCL on a GPU. */
CKE_THRESHOLD(CKE_OPENCL_GPU_TRACING_SHARE, 2.0 / 3)
/* On a processor, a launch call also competes with the kernels, so its time says little. */
CKE_THRESHOLD(CKE_OPENCL_CPU_TRACING_NS, 1e3)

/* Advice. */

/* A smaller share of a step is within the model's error, and not worth an afternoon. */
CKE_THRESHOLD(CKE_LEAST_GAIN, 0.05)
/* The same for one line of code, of which a finding may have several. */
CKE_THRESHOLD(CKE_LEAST_SITE_GAIN, 0.01)
/* A line stands for those that it calls if they have this share of a finding's time. */
CKE_THRESHOLD(CKE_LEAST_CALLER_SHARE, 0.8)
/* Less than this over the whole run is what any warm-up costs. */
CKE_THRESHOLD(CKE_LEAST_TOTAL_GAIN_NS, 200e3)
/* An order that the program spelled out is usually meant, so undoing it must gain this many times
 * as much to rank the same. */
CKE_THRESHOLD(CKE_INTENT_WEIGHT, 3)
/* What has no fix is still reported when it takes this share of the time. */
CKE_THRESHOLD(CKE_NOTABLE_SHARE, 0.25)
/* "Most": of a trace's work in steps, of a step idle, of the kernels' time overlapped. */
CKE_THRESHOLD(CKE_MOST_SHARE, 0.5)
/* A finding is proven when at most this share of its waiting is only likely. */
CKE_THRESHOLD(CKE_DOUBT_SHARE, 0.2)
/* Nobody minds a start-up that loads code for less than this. */
CKE_THRESHOLD(CKE_LEAST_START_UP_NS, 100e6)
