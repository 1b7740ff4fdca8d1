/* What the files of the loader share. Tables are read in an order in which each refers only to
 * earlier ones, so every reference is checked and translated as its row goes by. */
#pragma once

#include "schema/rows.h"
#include "schema/scan.h"

/* Finds a row by its id in the file, after the rows have been sorted by time. */
typedef struct {
    CkeRows ids;         /* int64_t, rising */
    uint32_t *positions; /* in the sorted array, for each of `ids` */
    uint32_t last_rank;
} CkeIdIndex;

typedef struct {
    CkeTrace *trace;
    CkeRows rows; /* of the table being read */
    uint32_t *string_by_id;
    uint32_t string_ids;
    uint32_t *shape_by_id;
    uint32_t shape_ids;
    GHashTable *device_ids;
    CkeRows *operations; /* one for each device */
    uint32_t next_operation_id;
    bool index_operations; /* only blocks refer to operations */
    CkeIdIndex operation_index;
    CkeIdIndex call_index;
    CkeRows markers;
    CkeRows captured_stacks;
    bool has_host; /* CKE_LOAD_HOST was asked for */
} CkeLoading;

/* Where in a CkeTrace the pointer to an array and its count are. */
typedef struct {
    size_t items;
    size_t count;
    size_t item_size;
} CkeTraceArray;

#define CKE_TRACE_ARRAY(items, count)                                                              \
    {                                                                                              \
        offsetof(CkeTrace, items), offsetof(CkeTrace, count), sizeof *((CkeTrace *)NULL)->items    \
    }

typedef struct {
    const char *name;
    const char *columns;
    unsigned part;                                  /* CkeLoadParts, or 0 for always */
    void (*read)(CkeLoading *loading, CkeRow *row); /* appends to `loading->rows` */
    CkeTraceArray array;                            /* that those rows become, if any */
    bool is_sorted;                                 /* by the int64_t that each item starts with */
    void (*finish)(CkeLoading *loading);            /* runs after that; may be NULL */
    int first_format;                               /* that has the table, or 0 for all */
    int last_format;                                /* that has it in this form, or 0 for all */
} CkeLoadedTable;

/* Each ends with a row of zeros. */
extern const CkeLoadedTable cke_catalogue_tables[];
extern const CkeLoadedTable cke_stack_tables[];
extern const CkeLoadedTable cke_access_tables[];
extern const CkeLoadedTable cke_rank_tables[];
extern const CkeLoadedTable cke_event_tables[];

/* The index of the device whose id is in `column`. */
uint32_t cke_loading_device(const CkeLoading *loading, CkeRow *row, int column);

static inline uint32_t cke_loading_string(const CkeLoading *loading, CkeRow *row, int column)
{
    uint32_t id = cke_row_index(row, column, loading->string_ids);
    return cke_row_is_good(row) ? loading->string_by_id[id] : 0;
}
