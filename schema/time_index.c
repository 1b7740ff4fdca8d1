#include "schema/time_index.h"

#include "schema/sort.h"

/* The ids of each process are far from the others' (see cke_source_id()), so a chunk has a note for
 * each process that it refers to. */
#define SOURCE_BITS 40

typedef struct {
    CkeSpan values;
    int64_t chunk;
    int64_t source;
    int64_t rows;
} Note;

typedef struct {
    CkeRows notes;
    GHashTable *places; /* of notes, plus 1, by a hash of chunk and source */
    Note *last;         /* the note that was changed last, or NULL */
} Notes;

struct CkeTimeIndex {
    Notes keys[CKE_KEY_COUNT];
};

#define TIMES "rowid, start_ns, duration_ns"

static const struct {
    const char *table;
    const char *columns;
    unsigned part; /* CkeLoadParts, or 0 for always */
} keys[CKE_KEY_COUNT] = {
    [CKE_KEY_OPERATION] = {"operation", TIMES, 0},
    [CKE_KEY_CALL] = {"call", TIMES, CKE_LOAD_HOST},
    [CKE_KEY_RANGE] = {"host_range", TIMES, CKE_LOAD_HOST},
    [CKE_KEY_OVERHEAD] = {"overhead", TIMES, CKE_LOAD_HOST},
    [CKE_KEY_HOST_FUNCTION] = {"host_function", TIMES, CKE_LOAD_HOST},
    [CKE_KEY_MIGRATION] = {"migration", TIMES, CKE_LOAD_HOST},
    [CKE_KEY_COLLECTIVE] = {"collective", "rowid, start_ns, 0", CKE_LOAD_HOST},
    [CKE_KEY_BLOCK] = {"block", "rowid, operation", CKE_LOAD_BLOCKS},
    [CKE_KEY_SYNC] = {"sync", "rowid, call", CKE_LOAD_HOST},
    [CKE_KEY_MARKER] = {"sync", "rowid, event, kind", CKE_LOAD_HOST},
};

static bool is_by_time(CkeIndexKey key)
{
    return key < CKE_KEY_BLOCK;
}

CkeTimeIndex *cke_time_index_new(void)
{
    CkeTimeIndex *index = g_new0(CkeTimeIndex, 1);
    for (CkeIndexKey key = 0; key < CKE_KEY_COUNT; key++)
        index->keys[key].places = g_hash_table_new(NULL, NULL);
    return index;
}

void cke_time_index_free(CkeTimeIndex *index)
{
    for (CkeIndexKey key = 0; key < CKE_KEY_COUNT; key++) {
        g_free(index->keys[key].notes.items);
        g_hash_table_unref(index->keys[key].places);
    }
    g_free(index);
}

const char *cke_time_index_table(CkeIndexKey key)
{
    return keys[key].table;
}

static void forget(Notes *notes)
{
    notes->notes.count = 0;
    notes->last = NULL;
    g_hash_table_remove_all(notes->places);
}

/* Where hashes collide, a chunk gets a second note, which does no harm. */
static Note *find_note(Notes *notes, int64_t chunk, int64_t source)
{
    uint64_t mixed = ((uint64_t)chunk + ((uint64_t)source << 32)) * UINT64_C(0x9e3779b97f4a7c15);
    void *hash = GUINT_TO_POINTER((guint)(mixed >> 32));
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(notes->places, hash));
    Note *note = place ? (Note *)notes->notes.items + place - 1 : NULL;
    if (!note || note->chunk != chunk || note->source != source) {
        note = cke_rows_append(&notes->notes, sizeof *note);
        *note = (Note){{INT64_MAX, INT64_MIN}, chunk, source};
        g_hash_table_insert(notes->places, hash, GUINT_TO_POINTER(notes->notes.count));
    }
    return note;
}

/* `rows` rows of one chunk have these values between them. */
static void add_note(CkeTimeIndex *index, CkeIndexKey key, int64_t chunk, int64_t rows,
                     CkeSpan values)
{
    Notes *notes = &index->keys[key];
    int64_t source = is_by_time(key) ? 0 : values.first >> SOURCE_BITS;
    Note *note = notes->last;
    if (!note || note->chunk != chunk || note->source != source)
        note = notes->last = find_note(notes, chunk, source);
    note->values.first = MIN(note->values.first, values.first);
    note->values.last = MAX(note->values.last, values.last);
    note->rows += rows;
}

void cke_time_index_note(CkeTimeIndex *index, CkeIndexKey key, int64_t row, CkeSpan values)
{
    add_note(index, key, row >> CKE_CHUNK_BITS, 1, values);
}

void cke_time_index_note_all(CkeTimeIndex *index, CkeIndexKey key, const CkeTimedRow *rows,
                             size_t count)
{
    for (const CkeTimedRow *row = rows, *end = rows + count; row < end;) {
        const CkeTimedRow *first = row;
        int64_t chunk = row->id >> CKE_CHUNK_BITS;
        CkeSpan time = {INT64_MAX, INT64_MIN};
        for (; row < end && row->id >> CKE_CHUNK_BITS == chunk; row++)
            time = (CkeSpan){MIN(time.first, row->start_ns), MAX(time.last, row->end_ns)};
        add_note(index, key, chunk, row - first, time);
    }
}

void cke_time_index_store(CkeTimeIndex *index, CkeInserter *inserter)
{
    for (CkeIndexKey key = 0; key < CKE_KEY_COUNT; key++) {
        const Note *notes = index->keys[key].notes.items;
        for (uint32_t i = 0; i < index->keys[key].notes.count; i++) {
            int64_t values[] = {key,           notes[i].chunk,        notes[i].source,
                                notes[i].rows, notes[i].values.first, notes[i].values.last};
            cke_inserter_run(inserter,
                             "INSERT INTO time_index VALUES (?, ?, ?, ?, ?, ?)"
                             " ON CONFLICT (key, chunk, source) DO UPDATE SET"
                             " row_count = row_count + excluded.row_count,"
                             " low = min(low, excluded.low), high = max(high, excluded.high)",
                             values, G_N_ELEMENTS(values), NULL);
        }
        forget(&index->keys[key]);
    }
}

static void read_note(void *data, CkeRow *row)
{
    CkeTimeIndex *index = data;
    CkeIndexKey key = cke_row_index(row, 0, CKE_KEY_COUNT);
    int64_t limit = is_by_time(key) ? CKE_TIME_LIMIT_NS : INT64_MAX;
    int64_t low = cke_row_integer(row, 3, -limit, limit);
    CKE_ROWS_APPEND(&index->keys[key].notes, Note) = (Note){
        .values = {low, cke_row_integer(row, 4, low, limit)},
        .chunk = cke_row_integer(row, 1, INT64_MIN >> CKE_CHUNK_BITS, INT64_MAX >> CKE_CHUNK_BITS),
        .rows = cke_row_size(row, 2),
    };
}

typedef struct {
    CkeTimeIndex *index;
    CkeIndexKey key;
} Pass;

static void note_row(void *data, CkeRow *row)
{
    const Pass *pass = data;
    CkeSpan values;
    if (is_by_time(pass->key)) {
        CkeInterval time = cke_row_interval(row, 1);
        values = (CkeSpan){time.start_ns, time.end_ns};
    } else if (cke_row_is_null(row, 1) ||
               (pass->key == CKE_KEY_MARKER && cke_row_any(row, 2, -1) != CKE_SYNC_MARKER)) {
        return;
    } else {
        values.first = values.last = cke_row_any(row, 1, 0);
    }
    cke_time_index_note(pass->index, pass->key, cke_row_any(row, 0, 0), values);
}

/* Other programs can write a trace, or add to one, without knowing of the index. */
static bool covers(const CkeTimeIndex *index, CkeIndexKey key, CkeSpan ids)
{
    if (key != CKE_KEY_CALL)
        return (uint64_t)cke_time_index_count(index, key) ==
               (uint64_t)ids.last - (uint64_t)ids.first + 1;
    /* The ids of calls have gaps. */
    const CkeRows *notes = &index->keys[key].notes;
    return notes->count > 0 &&
           ((const Note *)notes->items)[notes->count - 1].chunk == ids.last >> CKE_CHUNK_BITS;
}

CkeTimeIndex *cke_time_index_read(CkeScan scan, unsigned parts, GError **error)
{
    g_autoptr(CkeTimeIndex) index = cke_time_index_new();
    CkeScan stored = {scan.database, scan.path, read_note, index};
    bool is_read = cke_scan_table(&stored, "time_index", "key, chunk, row_count, low, high", NULL);
    bool is_lacking[CKE_KEY_COUNT] = {false};
    for (CkeIndexKey key = 0; key < CKE_KEY_COUNT; key++) {
        CkeSpan ids = cke_scan_ids(scan.database, keys[key].table);
        bool is_wanted = !(keys[key].part & ~parts) && ids.first <= ids.last;
        is_lacking[key] = key == CKE_KEY_MARKER
                              ? is_lacking[CKE_KEY_SYNC]
                              : is_wanted && !(is_read && covers(index, key, ids));
        if (is_lacking[key] || !is_wanted)
            forget(&index->keys[key]);
        if (is_lacking[key] && scan.progress.report)
            scan.rows_expected += cke_scan_count(scan.database, keys[key].table);
    }
    for (CkeIndexKey key = 0; key < CKE_KEY_COUNT; key++) {
        scan.read = note_row;
        scan.data = &(Pass){index, key};
        if (is_lacking[key] && !cke_scan_table(&scan, keys[key].table, keys[key].columns, error))
            return NULL;
    }
    const CkeRows *ruler = &index->keys[CKE_KEY_OPERATION].notes;
    cke_sort_by_start(ruler->items, ruler->count, sizeof(Note));
    return g_steal_pointer(&index);
}

static CkeSpan rows_of(const Note *note)
{
    return cke_chunk_around(note->chunk * CKE_CHUNK_ROWS);
}

/* Adds one side of each note whose other side meets `known`. */
static void look_up(const Notes *notes, bool by_values, const CkeSpanSet *known, CkeSpanSet *found)
{
    for (uint32_t i = 0; i < notes->notes.count; i++) {
        const Note *note = (const Note *)notes->notes.items + i;
        CkeSpan from = by_values ? note->values : rows_of(note);
        CkeSpan to = by_values ? rows_of(note) : note->values;
        if (cke_span_set_meets(known, from.first, from.last))
            cke_span_set_add(found, to.first, to.last);
    }
    cke_span_set_settle(found);
}

void cke_time_index_find(const CkeTimeIndex *index, CkeIndexKey key, const CkeSpanSet *values,
                         CkeSpanSet *rows)
{
    look_up(&index->keys[key], true, values, rows);
}

void cke_time_index_values(const CkeTimeIndex *index, CkeIndexKey key, const CkeSpanSet *rows,
                           CkeSpanSet *values)
{
    look_up(&index->keys[key], false, rows, values);
}

int64_t cke_time_index_count(const CkeTimeIndex *index, CkeIndexKey key)
{
    const Note *notes = index->keys[key].notes.items;
    int64_t count = 0;
    for (uint32_t i = 0; i < index->keys[key].notes.count; i++)
        count += notes[i].rows;
    return count;
}

CkeInterval cke_time_index_extent(const CkeTimeIndex *index, CkeIndexKey key)
{
    const Note *notes = index->keys[key].notes.items;
    CkeInterval extent = {INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < index->keys[key].notes.count; i++) {
        extent.start_ns = MIN(extent.start_ns, notes[i].values.first);
        extent.end_ns = MAX(extent.end_ns, notes[i].values.last);
    }
    return extent;
}

int64_t cke_time_index_place(const CkeTimeIndex *index, int64_t time_ns)
{
    const CkeRows *ruler = &index->keys[CKE_KEY_OPERATION].notes;
    return (int64_t)cke_sort_count_below(ruler->items, ruler->count, sizeof(Note), time_ns);
}

int64_t cke_time_index_time(const CkeTimeIndex *index, int64_t place)
{
    const CkeRows *ruler = &index->keys[CKE_KEY_OPERATION].notes;
    if (place <= 0)
        return INT64_MIN;
    return place < ruler->count ? ((const Note *)ruler->items)[place].values.first : INT64_MAX;
}

CkeInterval cke_time_index_widen(const CkeTimeIndex *index, CkeInterval time, int64_t operations)
{
    int64_t chunks = operations / CKE_CHUNK_ROWS;
    return (CkeInterval){
        cke_time_index_time(index, cke_time_index_place(index, time.start_ns) - 1 - chunks),
        cke_time_index_time(index, cke_time_index_place(index, time.end_ns) + chunks)};
}
