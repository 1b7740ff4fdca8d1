/* Summaries of ranks, with a checksum that fits whatever they hold, through to the report. */
#include "analysis/ranks/reduce.h"
#include "analysis/ranks/summary.h"
#include "report/ranks/report.h"
#include "report/ranks/wording.h"
#include "tests/support/builder.h"

#include <string.h>

enum {
    CHECKSUM_AT = 24,
    BODY_AT = 40,
    RANKS = 3,
    STEPS = 7,
};

/* The last rank is slow. The largest unit takes times to the limit of a trace. */
static void add_rank(GPtrArray *ranks, uint32_t number, int64_t unit_ns, bool is_named)
{
    static const char *const names[] = {"ncclKernel_AllReduce", "ncclKernel_Broadcast",
                                        "ncclKernel_SendRecv"};
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    CkeProcess process = {.pid = 9, .member = {number, RANKS, .has_rank = true}};
    uint32_t own = cke_writer_add_process(builder->writer, &process);
    uint32_t compute = CKE_QUEUE(builder, .process = own);
    uint32_t side = CKE_QUEUE(builder, .process = own);
    for (int64_t step = 0; step < STEPS; step++) {
        int64_t at_ns = (step * 20 - (int64_t)number * 70) * unit_ns;
        int64_t done_ns = at_ns + (number == RANKS - 1 ? 9 : 4) * unit_ns;
        CKE_KERNEL(builder, compute, "gemm", at_ns, done_ns);
        for (int64_t i = 0; i < (int64_t)G_N_ELEMENTS(names); i++) {
            int64_t start_ns = i ? at_ns + (10 + i) * unit_ns : done_ns - unit_ns;
            CkeCollective said = {
                start_ns, step,
                CKE_KERNEL(builder, side, names[i], start_ns, at_ns + (11 + i) * unit_ns), CKE_NONE,
                .communicator = cke_writer_add_string(builder->writer, "0")};
            if (is_named)
                cke_writer_add_collective(builder->writer, &said);
        }
    }
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    g_ptr_array_extend_and_steal(ranks, cke_ranks_of_trace(trace, NULL));
}

void cke_fuzz_add_seeds(GPtrArray *seeds)
{
    const int64_t units_ns[] = {1, 100000, CKE_RANK_TIME_LIMIT_NS / 150, CKE_TIME_LIMIT_NS / 150};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(units_ns); i++) {
        g_autoptr(GPtrArray) ranks = cke_ranks_new();
        for (uint32_t number = 0; number < RANKS; number++)
            add_rank(ranks, number, units_ns[i / 2], i % 2);
        GBytes *bytes = cke_summary_pack(ranks);
        g_assert_cmpint(cke_summary_unpack(bytes, "seed", ranks), ==, CKE_SUMMARY_READ);
        g_ptr_array_add(seeds, bytes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *copy = g_memdup2(data, size);
    if (size >= BODY_AT) {
        g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
        g_checksum_update(checksum, copy + BODY_AT, (gssize)size - BODY_AT);
        g_checksum_get_digest(checksum, copy + CHECKSUM_AT, &(gsize){BODY_AT - CHECKSUM_AT});
    }
    g_autoptr(GBytes) bytes = g_bytes_new_take(copy, size);
    g_autoptr(GPtrArray) ranks = cke_ranks_new();
    if (cke_summary_unpack(bytes, "fuzzed", ranks) != CKE_SUMMARY_READ || ranks->len == 0)
        return 0;
    g_autoptr(CkeJob) job = cke_job_new(g_steal_pointer(&ranks), CKE_KEEP_MATCHES | CKE_KEEP_WAITS);
    if (job->misfit) {
        g_free(cke_job_word_misfit(job));
        return 0;
    }
    for (guint i = 0; i < job->ranks->len; i++) {
        const CkeWaits *waits = &job->waits.ranks[i];
        g_assert_true(0 <= waits->exposed_wait_ns && waits->exposed_wait_ns <= waits->wait_ns);
        g_assert_true(0 <= waits->exposed_transfer_ns &&
                      waits->exposed_transfer_ns <= waits->transfer_ns);
    }
    FILE *sink = fopen("/dev/null", "we");
    cke_job_print(job, 2, sink, (CkeTerminal){0});
    cke_job_write_json(job, sink);
    fclose(sink);
    return 0;
}
