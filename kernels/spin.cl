/* A kernel that keeps each of its work-groups busy for about `duration_ns`, and touches almost no
 * memory, so that only scheduling decides whether two of them overlap. */

#if defined(__NV_CL_C_VERSION)
#define HAVE_CLOCK
ulong now_ns(void)
{
    ulong time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}
#elif defined(__x86_64__) && defined(__clang__)
#define HAVE_CLOCK
/* Takes the time stamp counter to run at 2.5 GHz. Inline assembly would crash PoCL 5. */
ulong now_ns(void)
{
    return __builtin_ia32_rdtsc() / 5 * 2;
}
#endif

/* Adds 1 to `runs[0]`, which shows the host that it ran. */
kernel void spin(global uint *runs, ulong duration_ns)
{
    if (get_local_id(0) == 0) {
#ifdef HAVE_CLOCK
        ulong start = now_ns();
        while (now_ns() - start < duration_ns) {
        }
#else
        /* OpenCL C has no portable clock. A step takes a few nanoseconds on most devices. */
        for (volatile ulong step = 0; step < duration_ns / 4; step++) {
        }
#endif
    }
    /* The idle work-items keep their place on the compute unit until the first is done. */
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) == 0)
        atomic_inc(runs);
}
