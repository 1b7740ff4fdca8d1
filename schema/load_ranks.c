/* What a trace says about its place in a job: its ranks, and their collectives. */
#include "schema/limits.h"
#include "schema/loading.h"

static uint32_t read_size(CkeRow *row, int column)
{
    return cke_row_is_null(row, column) ? 0 : cke_row_index(row, column, CKE_RANK_LIMIT + 1);
}

static void read_rank(CkeLoading *loading, CkeRow *row)
{
    uint32_t process = cke_row_index(row, 0, loading->trace->process_count);
    CkeMembership member = {.has_rank = true,
                            .rank = cke_row_index(row, 1, CKE_RANK_LIMIT),
                            .ranks = read_size(row, 2),
                            .job = cke_row_size(row, 3)};
    if (cke_row_is_good(row))
        loading->trace->processes[process].member = member;
}

static void read_collective(CkeLoading *loading, CkeRow *row)
{
    CKE_ROWS_APPEND(&loading->rows, CkeCollective) = (CkeCollective){
        .start_ns = cke_row_integer(row, 0, -CKE_TIME_LIMIT_NS, CKE_TIME_LIMIT_NS),
        .operation = cke_row_index_or_none(row, 1, CKE_NONE),
        .thread = cke_row_index_or_none(row, 2, loading->trace->thread_count),
        .name = cke_loading_string(loading, row, 3),
        .communicator = cke_loading_string(loading, row, 4),
        .sequence = cke_row_any(row, 5, CKE_UNKNOWN),
        .ranks = read_size(row, 6),
    };
}

const CkeLoadedTable cke_rank_tables[] = {
    {"rank", "process, rank, ranks, job", 0, read_rank, .first_format = 4},
    {"collective", "start_ns, operation, thread, name, communicator, sequence, ranks",
     CKE_LOAD_HOST, read_collective, CKE_TRACE_ARRAY(collectives, collective_count),
     .is_sorted = true, .first_format = 4},
    {0},
};
