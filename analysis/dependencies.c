#include "analysis/dependencies.h"

#include "schema/sort.h"

#include <limits.h>

/* Users go by their place in the sweep plus 1, so that 0 is none. */
typedef struct {
    uint32_t writer;
    uint32_t readers; /* since then: a list in Sweep.readers */
    bool surely_written;
    bool renewed;
} Cell;

typedef struct {
    uint32_t user;
    uint32_t next;
} Reader;

typedef struct {
    uint32_t needed_by;  /* the latest user that depends on it */
    uint32_t dependency; /* the place of that in the result, or CKE_NONE */
} Need;

typedef struct {
    const CkeFootprints *footprints;
    const CkeBufferUser *users;
    uint32_t only; /* the operation whose dependencies are wanted, or CKE_NONE for all */
    Cell *cells;
    GArray *readers; /* the first is unused */
    uint32_t unused_readers;
    Need *needs; /* by user */
    uint32_t user;
    uint32_t latest_needed; /* by that one */
    GArray *found;
} Sweep;

static void depend(Sweep *sweep, uint32_t on, uint32_t buffer, CkeHazard hazard)
{
    if (!on || on == sweep->user)
        return;
    CkeDataDependency dependency = {sweep->users[on - 1].operation,
                                    sweep->users[sweep->user - 1].operation, buffer, hazard};
    Need *need = &sweep->needs[on];
    sweep->latest_needed = MAX(sweep->latest_needed, on);
    if (need->needed_by != sweep->user) {
        bool wanted = sweep->only == CKE_NONE || sweep->only == dependency.earlier ||
                      sweep->only == dependency.later;
        *need = (Need){sweep->user, wanted ? sweep->found->len : CKE_NONE};
        if (wanted)
            g_array_append_val(sweep->found, dependency);
    } else if (need->dependency != CKE_NONE) {
        CkeDataDependency *known =
            &g_array_index(sweep->found, CkeDataDependency, need->dependency);
        *known = hazard < known->hazard ? dependency : *known;
    }
}

static Reader *reader_at(const Sweep *sweep, uint32_t place)
{
    return &g_array_index(sweep->readers, Reader, place);
}

static void read_cell(Sweep *sweep, Cell *cell, uint32_t buffer)
{
    depend(sweep, cell->writer, buffer,
           cell->surely_written ? CKE_READ_AFTER_WRITE : CKE_SHARED_BUFFER);
    uint32_t place = sweep->unused_readers;
    if (place)
        sweep->unused_readers = reader_at(sweep, place)->next;
    else
        place = g_array_set_size(sweep->readers, sweep->readers->len + 1)->len - 1;
    *reader_at(sweep, place) = (Reader){sweep->user, cell->readers};
    cell->readers = place;
}

static void write_cell(Sweep *sweep, Cell *cell, CkeAccess access, bool renewed)
{
    bool surely = access.mode == CKE_ACCESS_WRITE;
    if (!renewed || (cell->renewed && !sweep->needs[cell->writer].needed_by))
        depend(sweep, cell->writer, access.buffer,
               surely && cell->surely_written ? CKE_WRITE_AFTER_WRITE : CKE_SHARED_BUFFER);
    while (cell->readers) {
        uint32_t place = cell->readers;
        Reader *reader = reader_at(sweep, place);
        if (!renewed)
            depend(sweep, reader->user, access.buffer,
                   surely ? CKE_WRITE_AFTER_READ : CKE_SHARED_BUFFER);
        cell->readers = reader->next;
        reader->next = sweep->unused_readers;
        sweep->unused_readers = place;
    }
    *cell = (Cell){sweep->user, 0, surely, renewed};
}

/* Its reads go first, so that they meet the earlier writer and not the operation itself. */
static void visit_accesses(Sweep *sweep)
{
    const CkeTrace *trace = sweep->footprints->trace;
    const CkeBufferUser *user = &sweep->users[sweep->user - 1];
    CkeAccessSet set = cke_operation_accesses(trace, &trace->operations[user->operation]);
    sweep->latest_needed = 0;
    for (int writes = 0; writes < 2; writes++) {
        for (uint32_t i = 0; i < set.count; i++) {
            CkeAccess access = trace->accesses[set.first + i];
            if (cke_access_may_write(access) != writes)
                continue;
            bool renewed = i < sizeof user->renewed * CHAR_BIT && user->renewed >> i & 1;
            CkeCells cells = cke_footprint_of(sweep->footprints, access).cells;
            for (uint32_t cell = cells.begin; cell < cells.end; cell++) {
                if (writes)
                    write_cell(sweep, &sweep->cells[cell], access, renewed);
                else
                    read_cell(sweep, &sweep->cells[cell], access.buffer);
            }
        }
    }
}

/* A process's users since the last one that does not show its buffers. */
typedef struct {
    uint32_t unseen;
    uint32_t last; /* a list through `before` */
} Stretch;

static uint32_t process_of(const CkeTrace *trace, uint32_t operation)
{
    return trace->queues[trace->operations[operation].queue].process;
}

static void order_around_unseen(Sweep *sweep, Stretch *stretches, uint32_t *before)
{
    const CkeTrace *trace = sweep->footprints->trace;
    uint32_t operation = sweep->users[sweep->user - 1].operation;
    Stretch *stretch = &stretches[process_of(trace, operation)];
    if (cke_shows_buffers(trace, &trace->operations[operation])) {
        if (sweep->latest_needed < stretch->unseen)
            depend(sweep, stretch->unseen, CKE_NONE, CKE_UNSEEN_BUFFERS);
        before[sweep->user] = stretch->last;
        stretch->last = sweep->user;
        return;
    }
    if (!stretch->last)
        depend(sweep, stretch->unseen, CKE_NONE, CKE_UNSEEN_BUFFERS);
    for (uint32_t user = stretch->last; user; user = before[user]) {
        if (!sweep->needs[user].needed_by)
            depend(sweep, user, CKE_NONE, CKE_UNSEEN_BUFFERS);
    }
    *stretch = (Stretch){.unseen = sweep->user};
}

static GArray *sweep_users(const CkeFootprints *footprints, CkeBufferUser *users, uint32_t count,
                           uint32_t only, bool with_unseen)
{
    cke_sort_by_start(users, count, sizeof *users);
    g_autofree Cell *cells = g_new0(Cell, footprints->cell_count);
    g_autofree Need *needs = g_new0(Need, (size_t)count + 1);
    g_autofree Stretch *stretches = g_new0(Stretch, footprints->trace->process_count);
    g_autofree uint32_t *before = with_unseen ? g_new(uint32_t, (size_t)count + 1) : NULL;
    g_autoptr(GArray) readers = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(Reader)), 1);
    Sweep sweep = {.footprints = footprints,
                   .users = users,
                   .only = only,
                   .cells = cells,
                   .readers = readers,
                   .needs = needs,
                   .found = g_array_new(FALSE, FALSE, sizeof(CkeDataDependency))};
    for (sweep.user = 1; sweep.user <= count; sweep.user++) {
        visit_accesses(&sweep);
        if (with_unseen)
            order_around_unseen(&sweep, stretches, before);
    }
    return sweep.found;
}

GArray *cke_dependencies_among(const CkeFootprints *footprints, CkeBufferUser *users,
                               uint32_t count)
{
    return sweep_users(footprints, users, count, CKE_NONE, false);
}

GArray *cke_dependencies_of_all(const CkeFootprints *footprints)
{
    const CkeTrace *trace = footprints->trace;
    g_autofree CkeBufferUser *users = g_new(CkeBufferUser, trace->operation_count);
    for (uint32_t i = 0; i < trace->operation_count; i++)
        users[i] = (CkeBufferUser){trace->operations[i].start_ns, i};
    return sweep_users(footprints, users, trace->operation_count, CKE_NONE, true);
}

/* A new array, by set: whether it has a cell of `own`. */
static bool *find_overlapping_sets(const CkeFootprints *footprints, CkeAccessSet own)
{
    const CkeTrace *trace = footprints->trace;
    g_autofree uint32_t *owned_below = g_new0(uint32_t, (size_t)footprints->cell_count + 1);
    for (uint32_t i = own.first; i < own.first + own.count; i++) {
        CkeCells cells = cke_footprint_of(footprints, trace->accesses[i]).cells;
        for (uint32_t cell = cells.begin; cell < cells.end; cell++)
            owned_below[cell + 1] = 1;
    }
    for (uint32_t cell = 0; cell < footprints->cell_count; cell++)
        owned_below[cell + 1] += owned_below[cell];
    bool *overlaps = g_new0(bool, trace->access_set_count + 1);
    for (uint32_t set = 0; set < trace->access_set_count; set++) {
        for (uint32_t i = 0; i < trace->access_sets[set].count; i++) {
            CkeAccess access = trace->accesses[trace->access_sets[set].first + i];
            CkeCells cells = cke_footprint_of(footprints, access).cells;
            overlaps[set] |= owned_below[cells.end] > owned_below[cells.begin];
        }
    }
    return overlaps;
}

static bool precedes(const CkeTrace *trace, uint32_t one, uint32_t other)
{
    int64_t lead_ns = trace->operations[other].start_ns - trace->operations[one].start_ns;
    return lead_ns > 0 || (lead_ns == 0 && one < other);
}

/* In its place among the others, unless they have that pair. */
static void add_unseen(const CkeTrace *trace, GArray *found, uint32_t earlier, uint32_t later)
{
    if (earlier == CKE_NONE || later == CKE_NONE)
        return;
    guint place = 0;
    for (guint i = 0; i < found->len; i++) {
        const CkeDataDependency *known = &g_array_index(found, CkeDataDependency, i);
        if (known->earlier == earlier && known->later == later)
            return;
        place += precedes(trace, known->later, later);
    }
    g_array_insert_vals(found, place,
                        &(CkeDataDependency){earlier, later, CKE_NONE, CKE_UNSEEN_BUFFERS}, 1);
}

GArray *cke_dependencies_of(const CkeFootprints *footprints, uint32_t operation)
{
    const CkeTrace *trace = footprints->trace;
    g_autofree bool *overlaps = find_overlapping_sets(
        footprints, cke_operation_accesses(trace, &trace->operations[operation]));
    g_autoptr(GArray) users = g_array_new(FALSE, FALSE, sizeof(CkeBufferUser));
    uint32_t unseen[2] = {CKE_NONE, CKE_NONE}; /* the nearest before it, and after */
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (overlaps[trace->operations[i].accesses])
            g_array_append_vals(users, &(CkeBufferUser){trace->operations[i].start_ns, i}, 1);
        if (i == operation || cke_shows_buffers(trace, &trace->operations[i]) ||
            process_of(trace, i) != process_of(trace, operation))
            continue;
        bool after = precedes(trace, operation, i);
        if (unseen[after] == CKE_NONE || precedes(trace, i, unseen[after]) == after)
            unseen[after] = i;
    }
    GArray *found =
        sweep_users(footprints, (CkeBufferUser *)users->data, users->len, operation, false);
    add_unseen(trace, found, unseen[false], operation);
    add_unseen(trace, found, operation, unseen[true]);
    return found;
}
