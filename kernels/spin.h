/* The source of spin.cl, which holds `kernel void spin(global uint *runs, ulong duration_ns)`. */
#pragma once

extern const char cke_spin_cl[];
