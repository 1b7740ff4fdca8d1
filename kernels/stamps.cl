/* The block probe for OpenCL. It goes in front of a program's source, whose kernels receive
 * CKE_PARAMETERS and run CKE_ENTER first and CKE_LEAVE last. All names start with cke_, because
 * the program's -D options apply here too.
 *
 * A slot is three words: start, end, and the launch's tag above the SM. A launch owns the slots
 * from cke_window.s0 on: a header, whose first word is the number of work-groups, and then one for
 * each of the first cke_window.s1 work-groups. cke_window.s2 is the tag. */

#define CKE_INLINE __attribute__((always_inline))

CKE_INLINE ulong cke_group(void)
{
    return get_group_id(0) +
           get_num_groups(0) * (get_group_id(1) + (ulong)get_num_groups(1) * get_group_id(2));
}

CKE_INLINE ulong cke_groups(void)
{
    return (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
}

CKE_INLINE __global ulong *cke_header(__global ulong *cke_slots, uint4 cke_range)
{
    return cke_slots + 3 * (ulong)cke_range.s0;
}

CKE_INLINE __global ulong *cke_slot(__global ulong *cke_slots, uint4 cke_range)
{
    return cke_header(cke_slots, cke_range) + 3 * (1 + cke_group());
}

CKE_INLINE int cke_reports_start(uint4 cke_range)
{
    return ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0) &
           (cke_group() < cke_range.s1);
}

#ifdef CKE_STAMP_NVIDIA

CKE_INLINE ulong cke_now(void)
{
    ulong cke_time;
    __asm__ __volatile__("mov.u64 %0, %%globaltimer;" : "=l"(cke_time));
    return cke_time;
}

CKE_INLINE void cke_enter(__global ulong *cke_slots, uint4 cke_range)
{
    if (cke_reports_start(cke_range)) {
        uint cke_sm;
        __asm__ __volatile__("mov.u32 %0, %%smid;" : "=r"(cke_sm));
        cke_slot(cke_slots, cke_range)[0] = cke_now();
        cke_slot(cke_slots, cke_range)[2] = upsample(cke_range.s2, cke_sm);
        if (cke_group() == 0) {
            cke_header(cke_slots, cke_range)[0] = cke_groups();
            cke_header(cke_slots, cke_range)[2] = upsample(cke_range.s2, 0u);
        }
    }
}

/* Warps end in any order, so one lane of each reports. What an earlier launch left in the slot is
 * older, so slots need no clearing. */
CKE_INLINE void cke_leave(__global ulong *cke_slots, uint4 cke_range)
{
    uint cke_active, cke_lower;
    __asm__ __volatile__("activemask.b32 %0;" : "=r"(cke_active));
    __asm__ __volatile__("mov.u32 %0, %%lanemask_lt;" : "=r"(cke_lower));
    if ((cke_active & cke_lower) == 0 && cke_group() < cke_range.s1)
        __asm__ __volatile__("red.global.max.u64 [%0], %1;"
                             :
                             : "l"(cke_slot(cke_slots, cke_range) + 1), "l"(cke_now()));
}

/* Threads leave at once, as they did before, since the others may be waiting at a barrier. */
/* clang-format off */
#define CKE_RETURN for (cke_leave(cke_stamps, cke_window);;) return
/* clang-format on */

#else

/* PoCL on x86-64. It cuts a kernel into loops at its barriers, and more branches can make it cut
 * wrongly, so ours stay in functions of their own. Inline assembly would crash PoCL 5.
 *
 * Times are ticks. The SM is the worker's thread pointer, since workers may move between cores. */
#if __clang_major__ < 14
#error "older code generators may abort on __builtin_thread_pointer"
#endif

__attribute__((noinline)) void cke_stamp_start(int cke_reports, __global ulong *cke_own,
                                               __global ulong *cke_first, ulong cke_count,
                                               ulong cke_tag)
{
    if (cke_reports) {
        cke_first[0] = cke_count;
        cke_first[2] = cke_tag;
        cke_own[2] = cke_tag | (uint)((ulong)__builtin_thread_pointer() >> 12);
        cke_own[0] = __builtin_ia32_rdtsc();
    }
}

__attribute__((noinline)) void cke_stamp_end(int cke_reports, __global ulong *cke_own)
{
    if (cke_reports)
        cke_own[1] = __builtin_ia32_rdtsc();
}

/* PoCL inlines these two, but only after it has optimised the kernel, which so shares no values
 * with them. */
__attribute__((noinline)) void cke_enter(__global ulong *cke_slots, uint4 cke_range)
{
    cke_stamp_start(cke_reports_start(cke_range), cke_slot(cke_slots, cke_range),
                    cke_header(cke_slots, cke_range), cke_groups(), (ulong)cke_range.s2 << 32);
}

/* The worker runs the work-items in order, so the last one reports. */
__attribute__((noinline)) void cke_leave(__global ulong *cke_slots, uint4 cke_range)
{
    int cke_is_last = (get_local_id(0) + 1 == get_local_size(0)) &
                      (get_local_id(1) + 1 == get_local_size(1)) &
                      (get_local_id(2) + 1 == get_local_size(2));
    cke_stamp_end(cke_is_last & (cke_group() < cke_range.s1), cke_slot(cke_slots, cke_range));
}

/* One exit keeps the kernel's control flow as it was. With a stamp at each return, PoCL takes a
 * branch that differs between work-items for one that does not, and computes the wrong thing. */
/* clang-format off */
#define CKE_RETURN for (;; ({ goto cke_exit; }))
/* clang-format on */

#endif

#define CKE_PARAMETERS __global ulong *cke_stamps, uint4 cke_window

/* Between these two, `return` is a macro for CKE_RETURN, which so reaches the returns inside other
 * macros too. A macro cannot define one, so the rewriter has pushed both meanings in advance. */
/* clang-format off */
#define CKE_ENTER cke_enter(cke_stamps, cke_window); _Pragma("pop_macro(\"return\")")
#define CKE_LEAVE cke_exit: cke_leave(cke_stamps, cke_window); _Pragma("pop_macro(\"return\")")
