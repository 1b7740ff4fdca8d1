#include "analysis/ranks/summary.h"

#include "schema/limits.h"

#include <string.h>

#define VERSION 2

/* Arrays of these are stored as they lie in memory. */
#define PART "(xxxuuuuuqq)"
#define BEND "(uu)"
G_STATIC_ASSERT(sizeof(CkeRankPart) == 48 && sizeof(CkeBend) == 8 &&
                G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define SERIES "(ayuua" PART ")"
#define DETAIL "(xxxuuay)"
#define RANK "(ay(uuub)(xxtxxb)(ubx(xxxx))(xxu)a" DETAIL "a" SERIES "a" BEND ")"
/* The same for g_variant_new() and g_variant_get(). */
#define RANK_FORMAT(text)                                                                          \
    "(" text "(uuub)(xxtxxb)(ubx(xxxx))(xxu)@a" DETAIL "@a" SERIES "@a" BEND ")"

typedef struct {
    char magic[sizeof CKE_SUMMARY_MAGIC - 1];
    uint64_t version;
    uint8_t checksum[16]; /* MD5 of the rest */
} Header;

static Header header_for(const void *body, size_t size)
{
    Header header = {.version = VERSION};
    G_STATIC_ASSERT(sizeof header == sizeof header.magic + 24);
    memcpy(header.magic, CKE_SUMMARY_MAGIC, sizeof header.magic);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, body, (gssize)size);
    g_checksum_get_digest(checksum, header.checksum, &(gsize){sizeof header.checksum});
    return header;
}

static GVariant *pack_rank(const CkeRank *rank)
{
    GVariantBuilder details = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" DETAIL));
    for (guint i = 0; i < rank->details->len; i++) {
        const CkeDetail *detail = &g_array_index(rank->details, CkeDetail, i);
        g_variant_builder_add(&details, "(xxxuu^ay)", detail->ns, detail->count, detail->host_ns,
                              detail->kind, detail->size, detail->name);
    }
    GVariantBuilder all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" SERIES));
    for (guint i = 0; i < rank->series->len; i++) {
        const CkeSeries *series = cke_rank_series(rank, i);
        g_variant_builder_add(&all, "(^ayuu@a" PART ")", series->communicator, series->kind,
                              series->ranks,
                              g_variant_new_fixed_array(G_VARIANT_TYPE(PART), series->parts,
                                                        series->count, sizeof(CkeRankPart)));
    }
    const int64_t *spent_ns = rank->spent_ns;
    return g_variant_new(RANK_FORMAT("^ay"), rank->source, rank->member.rank, rank->member.ranks,
                         rank->member.job, rank->member.has_rank, rank->pid, rank->device,
                         rank->fingerprint, rank->base_ns, rank->origin_ns, rank->is_complete,
                         rank->steps, rank->has_steps, rank->began_ns, spent_ns[0], spent_ns[1],
                         spent_ns[2], spent_ns[3], rank->communication_ns, rank->exposed_ns,
                         rank->pairs, g_variant_builder_end(&details), g_variant_builder_end(&all),
                         g_variant_new_fixed_array(G_VARIANT_TYPE(BEND), rank->bends->data,
                                                   rank->bends->len, sizeof(CkeBend)));
}

GBytes *cke_summary_pack(const GPtrArray *ranks)
{
    GVariantBuilder builder = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" RANK));
    for (guint i = 0; i < ranks->len; i++)
        g_variant_builder_add_value(&builder, pack_rank(ranks->pdata[i]));
    g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_builder_end(&builder));
    size_t size = g_variant_get_size(body);
    Header *file = g_malloc(sizeof *file + size);
    g_variant_store(body, file + 1);
    *file = header_for(file + 1, size);
    return g_bytes_new_take(file, sizeof *file + size);
}

static bool is_time(int64_t ns)
{
    return ns >= -CKE_RANK_TIME_LIMIT_NS && ns <= CKE_RANK_TIME_LIMIT_NS;
}

static bool is_length(int64_t ns)
{
    return ns >= 0 && is_time(ns);
}

static bool unpack_details(GVariant *packed, CkeRank *rank)
{
    GVariantIter iterator;
    g_variant_iter_init(&iterator, packed);
    CkeDetail detail;
    while (g_variant_iter_next(&iterator, "(xxxuu^&ay)", &detail.ns, &detail.count, &detail.host_ns,
                               &detail.kind, &detail.size, &detail.name)) {
        if (!is_length(detail.ns) || !is_length(detail.host_ns) || detail.count < 1 ||
            detail.kind >= CKE_DETAIL_COUNT)
            return false;
        detail.name = g_ref_string_new_intern(detail.name);
        g_array_append_val(rank->details, detail);
    }
    return true;
}

static bool is_sound_part(const CkeRank *rank, const CkeRankPart *part)
{
    return is_length(part->start_ns) && is_length(part->end_ns) && is_length(part->exposed_ns) &&
           part->exposed_ns <= cke_part_ns(part) && part->kind < CKE_COLLECTIVE_COUNT &&
           (uint64_t)part->first_bend + part->bend_count <= rank->bends->len &&
           (part->step == CKE_NONE || part->step < rank->steps);
}

static bool unpack_series(GVariant *packed, CkeRank *rank)
{
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < g_variant_n_children(packed); i++) {
        CkeSeries series = {0};
        g_autoptr(GVariant) array = NULL;
        g_variant_get_child(packed, i, "(^&ayuu@a" PART ")", &series.communicator, &series.kind,
                            &series.ranks, &array);
        gsize count = 0;
        const CkeRankPart *parts = g_variant_get_fixed_array(array, &count, sizeof *parts);
        is_sound = count > 0 && count < CKE_ROW_LIMIT && series.kind < CKE_SERIES_COUNT;
        for (size_t j = 0; is_sound && j < count; j++)
            is_sound = is_sound_part(rank, &parts[j]);
        series.communicator = g_ref_string_new_intern(series.communicator);
        series.parts = g_memdup2(parts, count * sizeof *parts);
        series.count = (uint32_t)count;
        g_array_append_val(rank->series, series);
    }
    return is_sound;
}

static bool has_sound_figures(const CkeRank *rank)
{
    bool is_sound = rank->steps > 0 && rank->member.rank < CKE_RANK_LIMIT &&
                    rank->member.ranks <= CKE_RANK_LIMIT && is_time(rank->began_ns) &&
                    rank->base_ns >= -CKE_TIME_LIMIT_NS && rank->base_ns <= CKE_TIME_LIMIT_NS &&
                    is_length(rank->communication_ns) && is_length(rank->exposed_ns);
    for (CkeSpent line = 0; line < CKE_SPENT_COUNT; line++)
        is_sound = is_sound && is_length(rank->spent_ns[line]);
    return is_sound;
}

static bool unpack_rank(GVariant *packed, CkeRank *rank)
{
    const char *source = NULL;
    gboolean has_rank = FALSE;
    gboolean is_complete = FALSE;
    gboolean has_steps = FALSE;
    g_autoptr(GVariant) details = NULL;
    g_autoptr(GVariant) series = NULL;
    g_autoptr(GVariant) bends = NULL;
    int64_t *spent_ns = rank->spent_ns;
    g_variant_get(packed, RANK_FORMAT("^&ay"), &source, &rank->member.rank, &rank->member.ranks,
                  &rank->member.job, &has_rank, &rank->pid, &rank->device, &rank->fingerprint,
                  &rank->base_ns, &rank->origin_ns, &is_complete, &rank->steps, &has_steps,
                  &rank->began_ns, &spent_ns[0], &spent_ns[1], &spent_ns[2], &spent_ns[3],
                  &rank->communication_ns, &rank->exposed_ns, &rank->pairs, &details, &series,
                  &bends);
    rank->source = g_ref_string_new_intern(source);
    rank->member.has_rank = has_rank;
    rank->is_complete = is_complete;
    rank->has_steps = has_steps;
    gsize count = 0;
    const CkeBend *all_bends = g_variant_get_fixed_array(bends, &count, sizeof(CkeBend));
    g_array_append_vals(rank->bends, all_bends, (guint)count);
    return has_sound_figures(rank) && unpack_details(details, rank) && unpack_series(series, rank);
}

CkeSummaryStatus cke_summary_unpack(GBytes *bytes, const char *path, GPtrArray *ranks)
{
    gsize size = 0;
    const Header *file = g_bytes_get_data(bytes, &size);
    if (size < sizeof *file)
        return CKE_SUMMARY_DAMAGED;
    if (file->version != VERSION)
        return CKE_SUMMARY_OTHER_VERSION;
    Header expected = header_for(file + 1, size - sizeof *file);
    g_autoptr(GBytes) rest = g_bytes_new_from_bytes(bytes, sizeof *file, size - sizeof *file);
    g_autoptr(GVariant) body =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("a" RANK), rest, FALSE));
    if (memcmp(file, &expected, sizeof expected) != 0 || !g_variant_is_normal_form(body))
        return CKE_SUMMARY_DAMAGED;
    for (size_t i = 0; i < g_variant_n_children(body); i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(body, i);
        g_autoptr(CkeRank) rank = cke_rank_new(path);
        if (!unpack_rank(packed, rank))
            return CKE_SUMMARY_DAMAGED;
        g_ptr_array_add(ranks, g_steal_pointer(&rank));
    }
    return CKE_SUMMARY_READ;
}
