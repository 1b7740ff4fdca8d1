/* Prints the nanoseconds of processor time that the index and the outline take for each launch of a
 * trace, by making them once more from its rows.
 *
 *     indexing TRACE */
#include "schema/indexer.h"
#include "schema/open.h"
#include "tests/support/builder.h"

#include <stdio.h>
#include <time.h>

int main(int argc, char **argv)
{
    g_autoptr(CkeTrace) trace = argc == 2 ? cke_trace_open(argv[1], NULL, NULL) : NULL;
    if (!trace || trace->operation_count == 0) {
        fputs("usage: indexing TRACE\n", stderr);
        return 2;
    }
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    for (uint32_t i = 0; i < trace->queue_count; i++)
        cke_builder_queue(builder, (CkeQueue){0});
    CkeShape shape = {.name = cke_writer_add_string(builder->writer, "kernel")};
    for (; shape.registers < trace->shape_count; shape.registers++)
        cke_writer_add_shape(builder->writer, &shape);
    CkeInserter inserter = cke_inserter_begin(cke_writer_database(builder->writer), "memory");

    clock_t before = clock();
    CkeIndexer indexer = cke_indexer_begin(&inserter);
    for (uint32_t i = 0; i < MAX(trace->operation_count, trace->call_count); i++) {
        if (i < trace->call_count)
            cke_indexer_add_call(&indexer, i, &trace->calls[i]);
        if (i < trace->operation_count)
            cke_indexer_add_operation(&indexer, &trace->operations[i]);
    }
    cke_indexer_flush(&indexer);
    cke_indexer_finish(&indexer);
    cke_indexer_clear(&indexer);
    printf("%.1f\n", (double)(clock() - before) * 1e9 / CLOCKS_PER_SEC / trace->operation_count);
    cke_inserter_clear(&inserter);
    return 0;
}
