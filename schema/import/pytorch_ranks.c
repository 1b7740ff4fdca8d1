#include "schema/import/pytorch_ranks.h"

#include "schema/limits.h"

static uint32_t size_of(const CkeRecord *record)
{
    int64_t size = cke_record_number(record, CKE_FIELD_RANKS, 0);
    return size > 0 && size <= CKE_RANK_LIMIT ? (uint32_t)size : 0;
}

CkeMembership cke_profile_membership(const CkeRecord *file)
{
    int64_t rank = cke_record_number(file, CKE_FIELD_RANK, -1);
    if (rank < 0 || rank >= CKE_RANK_LIMIT)
        return (CkeMembership){0};
    return (CkeMembership){.has_rank = true, .rank = (uint32_t)rank, .ranks = size_of(file)};
}

bool cke_profile_add_collective(CkeImport *import, const CkeRecord *record, CkeRows *rows)
{
    const char *name = cke_record_text(record, CKE_FIELD_COLLECTIVE);
    const char *group = cke_record_text(record, CKE_FIELD_GROUP);
    const char *members = cke_record_text(record, CKE_FIELD_GROUP_RANKS);
    if ((!*name && !*group) || g_str_equal(name, "wait"))
        return false;
    members = g_str_equal(members, "[]") ? "" : members; /* as for a group of all ranks */
    /* Older profiles have no name for a group, and groups that were split off may share one. */
    g_autofree char *communicator =
        g_strconcat(group, *group && *members ? " " : "", members, NULL);
    CKE_ROWS_APPEND(rows, CkeCollectiveEvent) = (CkeCollectiveEvent){
        .start_ns = cke_record_number(record, CKE_FIELD_START, CKE_UNKNOWN),
        .pid = cke_record_number(record, CKE_FIELD_PID, 0),
        .tid = cke_record_number(record, CKE_FIELD_TID, 0),
        .name = cke_import_keep(import, name),
        .communicator = cke_import_keep(import, communicator),
        .sequence = cke_record_number(record, CKE_FIELD_SEQUENCE, CKE_UNKNOWN),
        .ranks = size_of(record),
    };
    return true;
}
