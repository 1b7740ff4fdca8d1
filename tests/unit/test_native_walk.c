#include "collector/stacks/native.h"

#include <glib.h>
#include <unwind.h>

#define NOINLINE __attribute__((noinline, no_sanitize("address")))

static int slow_walks;
static CkeTrail trail;
static volatile int after_call; /* writing it keeps a call from becoming a jump */

/* The linker's --wrap gives these names. NOLINTBEGIN(bugprone-reserved-identifier) */
_Unwind_Reason_Code __real__Unwind_Backtrace(_Unwind_Trace_Fn take, void *data);
_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn take, void *data);

_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn take, void *data)
{
    slow_walks++;
    return __real__Unwind_Backtrace(take, data);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static bool go_on(const CkeModule *module, uintptr_t address, void *data)
{
    (void)module, (void)address, (void)data;
    return true;
}

NOINLINE static void walk(void)
{
    trail.base = __builtin_frame_address(0);
    cke_native_walk(go_on, NULL, &trail);
    after_call = 0;
}

NOINLINE static void realign(int depth, int size)
{
    _Alignas(64) volatile unsigned char aligned[64] = {0};
    volatile unsigned char array[size];
    array[0] = 0;
    if (depth > 0)
        realign(depth - 1, size);
    else
        walk();
    after_call = array[0] + aligned[0];
}

/* Its size shifts what the frames within have to realign, and it needs its frame pointer back. */
NOINLINE static void shift(int size)
{
    volatile unsigned char array[size];
    array[0] = 0;
    realign(3, size);
    after_call = array[0];
}

static void test_realigned_frames_need_libgcc_only_at_first(void)
{
#ifndef CKE_HAVE_FRAME_STATE
    g_test_skip("every walk is libgcc's on this processor");
    return;
#endif
    static CkeTrail first;
    for (volatile int size = 1; size < 200; size++) {
        shift(size);
        if (size == 1)
            first = trail;
        g_assert_true(trail.is_whole);
        g_assert_cmpuint(trail.count, ==, first.count);
        for (uint32_t i = 0; i < trail.count; i++) {
            g_assert_cmphex(trail.returns[i].address, ==, first.returns[i].address);
        }
    }
    g_assert_cmpuint(first.count, >, 6);
    /* Once for each of the two calls in realign(). */
    g_assert_cmpint(slow_walks, <=, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/native-walk/realigned", test_realigned_frames_need_libgcc_only_at_first);
    return g_test_run();
}
