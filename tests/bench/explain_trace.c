/* Makes the traces of explain.py: a simulated program that meets most causes in turn, so that each
 * of them costs a replay.
 *
 *     explain_trace TRACE OPERATIONS */
#include "tests/support/simulator.h"

enum {
    STREAMS = 8,
    KERNEL_NS = 100000,
    PHASES = 8,
};

/* Returns how many operations it added. */
static int add_job(CkeSimulator *simulator, uint32_t phase, uint32_t stream)
{
    simulator->fills_device = phase == 0;
    cke_simulate_kernel(simulator, phase == 1 ? 0 : stream, "work", KERNEL_NS);
    if (phase == 2)
        cke_simulate_wait(simulator, (stream + 1) % STREAMS,
                          cke_simulate_record(simulator, stream));
    else if (phase == 3)
        cke_simulate_synchronize(simulator, stream);
    else if (phase == 4)
        cke_simulate_call(simulator, "cudaFree", true, 10000);
    else if (phase == 5)
        simulator->now_ns += KERNEL_NS;
    else if (phase == 6)
        cke_simulate_kernel(simulator, CKE_SIMULATOR_DEFAULT, "nop", 1000);
    else if (phase == 7)
        cke_simulate_copy(simulator, stream, CKE_KIND_D2H, CKE_MEMORY_PAGEABLE, 10000);
    return phase >= 6 ? 2 : 1;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        g_printerr("usage: explain_trace TRACE OPERATIONS\n");
        return 2;
    }
    g_autoptr(CkeBuilder) builder = cke_builder_new_file(argv[1]);
    g_autoptr(CkeSimulator) simulator = cke_simulator_new(builder, 1, CKE_QUEUE_BLOCKING);
    int64_t missing = g_ascii_strtoll(argv[2], NULL, 10);
    for (uint32_t phase = 0; missing > 0; phase = (phase + 1) % PHASES) {
        for (uint32_t stream = 0; stream < STREAMS; stream++)
            missing -= add_job(simulator, phase, stream);
        cke_simulate_call(simulator, "cudaDeviceSynchronize", true, 4000);
    }
    g_autoptr(GError) error = NULL;
    if (!cke_writer_finish(builder->writer, &error))
        g_printerr("%s\n", error->message);
    return error != NULL;
}
