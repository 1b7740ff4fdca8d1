/* opencl_queues LAYOUT QUEUES ROUNDS DURATION_NS [PAUSE_US]
 *
 * Each round launches a kernel on every queue, waits for them, prints the durations that their
 * events give, and pauses. The layout says what the queues are. */
#include "tests/programs/opencl/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_LANES 16

typedef struct {
    Session session;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_event event;
} Lane;

static void open_in_order(Lane *lanes, int count)
{
    Session session = session_open();
    for (int i = 0; i < count; i++)
        lanes[i] = (Lane){session, .queue = session_queue(&session, CL_QUEUE_PROFILING_ENABLE)};
}

static void share_queue(Lane *lanes, int count, cl_command_queue_properties properties)
{
    Session session = session_open();
    cl_command_queue queue = session_queue(&session, CL_QUEUE_PROFILING_ENABLE | properties);
    for (int i = 0; i < count; i++)
        lanes[i] = (Lane){session, .queue = queue};
}

static void open_one_queue(Lane *lanes, int count)
{
    share_queue(lanes, count, 0);
}

static void open_out_of_order(Lane *lanes, int count)
{
    share_queue(lanes, count, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void open_each(Lane *lanes, int count, const cl_device_id *devices)
{
    for (int i = 0; i < count; i++) {
        lanes[i].session = session_open_on(devices[i]);
        lanes[i].queue = session_queue(&lanes[i].session, CL_QUEUE_PROFILING_ENABLE);
    }
}

static void open_sub_devices(Lane *lanes, int count)
{
    cl_device_partition_property counts[MOST_LANES + 3] = {CL_DEVICE_PARTITION_BY_COUNTS};
    for (int i = 0; i < count; i++)
        counts[1 + i] = 1;
    cl_device_id devices[MOST_LANES];
    CHECK(clCreateSubDevices(session_open().device, counts, count, devices, NULL));
    open_each(lanes, count, devices);
}

static void open_devices(Lane *lanes, int count)
{
    cl_platform_id platforms[MOST_LANES];
    cl_uint platform_count = 0;
    CHECK(clGetPlatformIDs(MOST_LANES, platforms, &platform_count));
    cl_device_id devices[MOST_LANES] = {0};
    cl_uint found = 0;
    for (cl_uint i = 0; i < platform_count && found < (cl_uint)count; i++) {
        cl_uint more = 0;
        CHECK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_LANES - found, devices + found,
                             &more));
        found += more;
    }
    open_each(lanes, count, devices);
}

static const struct {
    const char *name;
    void (*open)(Lane *lanes, int count);
} layouts[] = {
    {"in-order", open_in_order},         {"one-queue", open_one_queue},
    {"out-of-order", open_out_of_order}, {"sub-devices", open_sub_devices},
    {"devices", open_devices},
};

static cl_ulong time_of(cl_event event, cl_profiling_info name)
{
    cl_ulong time_ns = 0;
    CHECK(clGetEventProfilingInfo(event, name, sizeof time_ns, &time_ns, NULL));
    return time_ns;
}

static void run_round(Lane *lanes, int count)
{
    for (int i = 0; i < count; i++) {
        session_launch(lanes[i].queue, lanes[i].kernel, NULL, &lanes[i].event);
        CHECK(clFlush(lanes[i].queue));
    }
    for (int i = 0; i < count; i++) {
        cl_event event = lanes[i].event;
        CHECK(clWaitForEvents(1, &event));
        printf("%lld\n", (long long)(time_of(event, CL_PROFILING_COMMAND_END) -
                                     time_of(event, CL_PROFILING_COMMAND_START)));
        CHECK(clReleaseEvent(event));
    }
}

int main(int argc, char **argv)
{
    static Lane lanes[MOST_LANES];
    int count = argc >= 5 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MOST_LANES)
        return 2;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (strcmp(argv[1], layouts[i].name) == 0)
            layouts[i].open(lanes, count);
    }
    for (int i = 0; i < count; i++)
        lanes[i].kernel = session_kernel(&lanes[i].session, strtoul(argv[4], NULL, 10));
    for (long round = strtol(argv[3], NULL, 10); round > 0; round--) {
        run_round(lanes, count);
        if (argc > 5)
            usleep(strtoul(argv[5], NULL, 10));
    }
    return 0;
}
