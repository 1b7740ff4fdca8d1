/* The block probe for OpenCL. It goes in front of a program's source, whose kernels receive
 * CKE_PARAMETERS and run CKE_ENTER first and CKE_LEAVE last. All names start with cke_, because
 * the program's -D options apply here too.
 *
 * A slot is three words: start, end, and the launch's tag above the SM. A launch owns the slots
 * from cke_window.s0 on: a header, whose first word is the number of work-groups, and then one for
 * each of the first cke_window.s1 work-groups. cke_window.s2 is the tag. */

#define CKE_INLINE __attribute__((always_inline))

#ifdef CKE_STAMP_NVIDIA

CKE_INLINE ulong cke_now(void)
{
    ulong cke_time;
    __asm__ __volatile__("mov.u64 %0, %%globaltimer;" : "=l"(cke_time));
    return cke_time;
}

CKE_INLINE uint cke_place(void)
{
    uint cke_sm;
    __asm__ __volatile__("mov.u32 %0, %%smid;" : "=r"(cke_sm));
    return cke_sm;
}

/* Warps end in any order, so one lane of each reports. */
CKE_INLINE int cke_reports_end(void)
{
    uint cke_active, cke_lower;
    __asm__ __volatile__("activemask.b32 %0;" : "=r"(cke_active));
    __asm__ __volatile__("mov.u32 %0, %%lanemask_lt;" : "=r"(cke_lower));
    return (cke_active & cke_lower) == 0;
}

/* What an earlier launch left in the slot is older, so slots need no clearing. */
CKE_INLINE void cke_store_end(__global ulong *cke_word)
{
    __asm__ __volatile__("red.global.max.u64 [%0], %1;" : : "l"(cke_word), "l"(cke_now()));
}

#else /* PoCL on x86-64 */

CKE_INLINE ulong cke_now(void)
{
    return __builtin_readcyclecounter();
}

/* A compute unit is a worker thread, which may move between cores. */
CKE_INLINE uint cke_place(void)
{
    ulong cke_thread;
    __asm__ __volatile__("movq %%fs:0, %0" : "=r"(cke_thread));
    return (uint)(cke_thread >> 12);
}

/* The worker runs the work-items in order. */
CKE_INLINE int cke_reports_end(void)
{
    return (get_local_id(0) + 1 == get_local_size(0)) & (get_local_id(1) + 1 == get_local_size(1)) &
           (get_local_id(2) + 1 == get_local_size(2));
}

CKE_INLINE void cke_store_end(__global ulong *cke_word)
{
    *cke_word = cke_now();
}

#endif

CKE_INLINE ulong cke_group(void)
{
    return get_group_id(0) +
           get_num_groups(0) * (get_group_id(1) + (ulong)get_num_groups(1) * get_group_id(2));
}

CKE_INLINE void cke_enter(__global ulong *cke_slots, uint4 cke_range)
{
    if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) != 0 || cke_group() >= cke_range.s1)
        return;
    __global ulong *cke_header = cke_slots + 3 * (ulong)cke_range.s0;
    __global ulong *cke_slot = cke_header + 3 * (1 + cke_group());
    ulong cke_tag = (ulong)cke_range.s2 << 32;
    cke_slot[0] = cke_now();
    cke_slot[2] = cke_tag | cke_place();
    if (cke_group() == 0) {
        cke_header[0] = (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
        cke_header[2] = cke_tag;
    }
}

CKE_INLINE void cke_leave(__global ulong *cke_slots, uint4 cke_range)
{
    if (cke_reports_end() && cke_group() < cke_range.s1)
        cke_store_end(cke_slots + 3 * (cke_range.s0 + 1 + cke_group()) + 1);
}

/* The parameters hide these constants, so outside a stamped kernel the macros do nothing. */
enum { cke_stamps, cke_window };

#define CKE_PARAMETERS __global ulong *cke_stamps, uint4 cke_window
#define CKE_STAMP(cke_function)                                                                    \
    (sizeof(cke_window) == sizeof(uint4)                                                           \
         ? cke_function((__global ulong *)cke_stamps, (uint4)(cke_window))                         \
         : (void)0)
#define CKE_ENTER CKE_STAMP(cke_enter)
#define CKE_LEAVE CKE_STAMP(cke_leave)

/* This also reaches the returns inside macros and included files, and stays one statement. */
#define return for (CKE_LEAVE;;) return
