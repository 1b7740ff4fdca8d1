/* Makes the traces of stats.py, and scans them as plainly as SQLite can.
 *
 *     stats_trace write TRACE KERNELS QUEUES NAMES
 *     stats_trace scan TRACE SQL */
#include "schema/database.h"
#include "tests/support/builder.h"

#include <stdio.h>

/* All queues are nearly always busy, so as many kernels run at once as there are queues. */
static int write_trace(const char *path, int64_t kernels, uint32_t queues, uint32_t names)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new_file(path);
    g_autofree uint32_t *shapes = g_new0(uint32_t, names);
    g_autofree int64_t *free_ns = g_new0(int64_t, queues);
    for (uint32_t i = 0; i < names; i++) {
        g_autofree char *name = g_strdup_printf("void bench::kernel_%u<float>(float*, int)", i);
        CkeShape shape = {.name = cke_writer_add_string(builder->writer, name),
                          .grid = {8, 1, 1},
                          .block = {128, 1, 1}};
        shapes[i] = cke_writer_add_shape(builder->writer, &shape);
    }
    for (uint32_t i = 0; i < queues; i++)
        CKE_QUEUE(builder, .flags = CKE_QUEUE_NON_BLOCKING);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int64_t i = 0; i < kernels; i++) {
        int64_t slot_ns = 100000 + i * 20000 / queues;
        CkeOperation kernel = {
            .queue = i % queues, .shape = shapes[i % names], .channel = CKE_NONE};
        kernel.start_ns = MAX(free_ns[kernel.queue], slot_ns + g_rand_int_range(random, 0, 1000));
        kernel.end_ns = kernel.start_ns + g_rand_int_range(random, 18000, 20000);
        free_ns[kernel.queue] = kernel.end_ns;
        int64_t call = CKE_CALL(builder, "cudaLaunchKernel", slot_ns - 5000, slot_ns - 4900);
        cke_writer_add_operation(builder->writer, &kernel, call);
    }
    g_autoptr(GError) error = NULL;
    if (!cke_writer_finish(builder->writer, &error))
        g_printerr("%s\n", error->message);
    return error != NULL;
}

static int scan(const char *path, const char *sql)
{
    g_autoptr(sqlite3) database = cke_database_open_read_only(path, NULL);
    g_autoptr(sqlite3_stmt) rows = NULL;
    if (!database || sqlite3_prepare_v2(database, sql, -1, &rows, NULL) != SQLITE_OK) {
        g_printerr("cannot scan %s\n", path);
        return 1;
    }
    int columns = sqlite3_column_count(rows);
    uint64_t sum = 0;
    while (sqlite3_step(rows) == SQLITE_ROW) {
        for (int i = 0; i < columns; i++)
            sum += (uint64_t)sqlite3_column_int64(rows, i);
    }
    printf("%" G_GUINT64_FORMAT "\n", sum);
    return 0;
}

static uint32_t count_in(const char *text)
{
    guint64 count = g_ascii_strtoull(text, NULL, 10);
    return (uint32_t)MAX(count, 1);
}

int main(int argc, char **argv)
{
    if (argc == 6 && g_str_equal(argv[1], "write"))
        return write_trace(argv[2], count_in(argv[3]), count_in(argv[4]), count_in(argv[5]));
    if (argc == 4 && g_str_equal(argv[1], "scan"))
        return scan(argv[2], argv[3]);
    g_printerr("usage: stats_trace write TRACE KERNELS QUEUES NAMES | scan TRACE SQL\n");
    return 2;
}
