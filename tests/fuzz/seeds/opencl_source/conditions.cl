/* clang-format off */
#if WIDE
kernel void first(global double *a,
#else
kernel void first(global float *a,
#endif
    int n) {
#ifdef CHECK
    if (n > 0) {
#elif 0
    if (n < 0) {
#else
    {
#endif
        a[0] = 1;
    }
}
#if 0
kernel void second( isn't finished {
#endif
kernel void second(void) __attribute__((nodebug)) { return; }
