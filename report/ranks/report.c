#include "report/ranks/report.h"

#include "report/ranks/wording.h"
#include "report/table.h"

#include <string.h>

#define RANK_COLUMNS(COLUMN)                                                                       \
    COLUMN("rank", "rank", INTEGER, 0, rank->member.rank)                                          \
    COLUMN("file", NULL, TEXT, 0, rank->path)                                                      \
    COLUMN("offset_ns", NULL, INTEGER, 0, cke_job_offset_ns(job, i))                               \
    COLUMN("step_ns", "step", DURATION, 2, cke_rank_step_ns(rank))                                 \
    COLUMN("last_to_arrive", "came last", INTEGER, 0, waits->last_to_arrive)                       \
    COLUMN("made_others_wait_ns", "others waited", DURATION, 0, waits->made_others_wait_ns)        \
    COLUMN("comm_wait_ns", "waiting", DURATION, 0, waits->wait_ns)                                 \
    COLUMN("wait_exposed_ns", "exposed", DURATION, 1, waits->exposed_wait_ns)                      \
    COLUMN("comm_transfer_ns", "transfer", DURATION, 0, waits->transfer_ns)                        \
    COLUMN("transfer_exposed_ns", "exposed", DURATION, 1, waits->exposed_transfer_ns)              \
    COLUMN("comm_exposed_ns", "all exposed", DURATION, 3, rank->exposed_ns)                        \
    COLUMN("comm_busy_ns", NULL, DURATION, 0, rank->communication_ns)                              \
    COLUMN("collectives", NULL, INTEGER, 0, waits->matched)                                        \
    COLUMN("unmatched", NULL, INTEGER, 0, waits->unmatched)                                        \
    COLUMN("steps", NULL, INTEGER, 0, rank->steps)                                                 \
    COLUMN("step_kernels_ns", NULL, DURATION, 0, SPENT(KERNELS))                                   \
    COLUMN("step_comm_ns", NULL, DURATION, 0, SPENT(COMMUNICATION))                                \
    COLUMN("step_transfers_ns", NULL, DURATION, 0, SPENT(TRANSFERS))                               \
    COLUMN("step_idle_ns", NULL, DURATION, 0, SPENT(IDLE))                                         \
    COLUMN("drift_ppm", NULL, DECIMAL, 0, job->clocks[i].drift * 1e6)                              \
    COLUMN("clock_error_ns", NULL, DURATION, 0, waits->clock_error_ns)                             \
    COLUMN("pid", NULL, INTEGER, 0, rank->pid)                                                     \
    COLUMN("device", NULL, INTEGER, 0, rank->device)

#define SPENT(line) (rank->spent_ns[CKE_SPENT_##line] / rank->steps)

/* Waits and transfers are the means of its ranks'. */
#define MATCH_COLUMNS(COLUMN)                                                                      \
    COLUMN("start_ns", "start", DURATION, 0, match->last_start_ns)                                 \
    COLUMN("kind", "collective", TEXT, 0, cke_collective_name(match->part->kind))                  \
    COLUMN("communicator", "communicator", TEXT, 3, cke_unless_empty(match->series->communicator)) \
    COLUMN("sequence", NULL, INTEGER, 0,                                                           \
           match->part->sequence == CKE_NONE ? CKE_UNKNOWN : (int64_t)match->part->sequence)       \
    COLUMN("ranks", "ranks", INTEGER, 2, match->ranks)                                             \
    COLUMN("last_rank", "came last", INTEGER, 0, cke_job_number(job, match->last))                 \
    COLUMN("longest_wait_ns", "longest wait", DURATION, 0, match->longest_wait_ns)                 \
    COLUMN("wait_ns", "waiting", DURATION, 0, match->wait_ns / match->ranks)                       \
    COLUMN("wait_exposed_ns", "exposed", DURATION, 1, match->exposed_wait_ns / match->ranks)       \
    COLUMN("transfer_ns", "transfer", DURATION, 0, match->transfer_ns / match->ranks)              \
    COLUMN("transfer_exposed_ns", "exposed", DURATION, 1, match->exposed_transfer_ns / match->ranks)

static CkeTable *tabulate_ranks(const CkeJob *job)
{
    CkeTable *table = CKE_TABLE_NEW(RANK_COLUMNS, 0);
    for (uint32_t i = 0; i < job->ranks->len; i++) {
        const CkeRank *rank = cke_job_rank(job, i);
        const CkeWaits *waits = &job->waits.ranks[i];
        CKE_TABLE_ADD(table, RANK_COLUMNS);
    }
    return table;
}

static CkeTable *tabulate_matches(const CkeJob *job)
{
    CkeTable *table = CKE_TABLE_NEW(MATCH_COLUMNS, 0);
    for (guint i = 0; i < job->waits.matches->len; i++) {
        const CkeMatch *match = &g_array_index(job->waits.matches, CkeMatch, i);
        CKE_TABLE_ADD(table, MATCH_COLUMNS);
    }
    return table;
}

static void append_overview(const CkeJob *job, GString *out, CkeTerminal terminal)
{
    g_autofree char *headline = cke_job_word_headline(job);
    cke_text_append_paragraph(out, terminal, "", "%s. A step takes %s.", headline,
                              cke_text_duration(job->diagnosis.step_ns).text);
    if (job->clock_error_ns != CKE_UNKNOWN)
        cke_text_append_paragraph(
            out, terminal, "  ",
            "Clocks are aligned by the ends of collectives, which then typically agree within %s.",
            cke_text_duration(job->clock_error_ns).text);
    const CkeMatch *worst = &job->waits.worst;
    if (worst->ranks > 0)
        cke_text_append_paragraph(
            out, terminal, "  ",
            "Longest wait: rank %u waited %s for rank %u, in %s %s whose transfer took %s.",
            cke_job_number(job, worst->longest), cke_text_duration(worst->longest_wait_ns).text,
            cke_job_number(job, worst->last),
            strchr("ae", *cke_collective_name(worst->part->kind)) ? "an" : "a",
            cke_collective_name(worst->part->kind),
            cke_text_duration(worst->transfer_ns / worst->ranks).text);
}

static void append_stragglers(const CkeJob *job, size_t top, GString *out, CkeTerminal terminal)
{
    const GArray *stragglers = job->diagnosis.stragglers;
    if (stragglers->len == 0) {
        g_autofree char *verdict = cke_job_word_verdict(job);
        cke_text_append_paragraph(out, terminal, "  ", "%s", verdict);
    }
    size_t shown = top ? MIN(top, stragglers->len) : stragglers->len;
    for (size_t i = 0; i < shown; i++) {
        const CkeStraggler *straggler = &g_array_index(stragglers, CkeStraggler, i);
        const CkeWaits *waits = &job->waits.ranks[straggler->rank];
        g_autofree char *why = cke_job_word_why(job, straggler);
        g_string_append_printf(out, "%s  %zu. rank %u: %s\n", i ? "\n" : "", i + 1,
                               cke_job_number(job, straggler->rank),
                               cke_reason_name(straggler->reason));
        cke_text_append_paragraph(out, terminal, "     Why:   ", "%s", why);
        cke_text_append_paragraph(out, terminal, "     Cost:  ",
                                  "It came last in %" G_GINT64_FORMAT
                                  " of its %s, and the others together waited %s for it.",
                                  waits->last_to_arrive,
                                  cke_text_count(waits->matched, "collective").text,
                                  cke_text_duration(waits->made_others_wait_ns).text);
    }
    cke_text_append_more(out, stragglers->len - shown, "straggler", "with --top 0");
}

static void append_estimates(const CkeDiagnosis *diagnosis, GString *out, CkeTerminal terminal)
{
    CkeLabel step = cke_text_duration(diagnosis->step_ns);
    if (diagnosis->all_hidden_ns != CKE_UNKNOWN)
        g_string_append_c(out, '\n');
    if (diagnosis->without_stragglers_ns != CKE_UNKNOWN)
        cke_text_append_paragraph(out, terminal, "  ",
                                  "Without the straggler%s: %s -> %s a step (estimate)",
                                  diagnosis->stragglers->len > 1 ? "s" : "", step.text,
                                  cke_text_duration(diagnosis->without_stragglers_ns).text);
    if (diagnosis->all_hidden_ns != CKE_UNKNOWN)
        cke_text_append_paragraph(
            out, terminal, "  ",
            "With communication fully hidden: %s -> %s a step (estimate, at best)", step.text,
            cke_text_duration(diagnosis->all_hidden_ns).text);
}

void cke_job_print(const CkeJob *job, size_t top, FILE *stream, CkeTerminal terminal)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_overview(job, out, terminal);
    g_string_append_c(out, '\n');
    append_stragglers(job, top, out, terminal);
    append_estimates(&job->diagnosis, out, terminal);

    g_autoptr(CkeTable) ranks = tabulate_ranks(job);
    bool is_cut = top > 0 && ranks->row_count > top;
    if (is_cut)
        cke_table_sort(ranks, cke_table_column(ranks, "made_others_wait_ns"), true);
    size_t dropped = is_cut ? cke_table_keep_top(ranks, top) : 0;
    cke_table_append_text(ranks, g_string_append_c(out, '\n'), terminal);
    cke_text_append_more(out, dropped, "rank", "with --top 0");
    if (job->waits.matches && job->waits.matches->len > 0) {
        g_autoptr(CkeTable) matches = tabulate_matches(job);
        cke_table_append_text(matches, g_string_append_c(out, '\n'), terminal);
    }
    g_auto(GStrv) notes = cke_job_word_notes(job);
    g_string_append(out, *notes ? "\n" : "");
    for (char **note = notes; *note; note++)
        cke_text_append_paragraph(out, terminal, "Note: ", "%s", *note);
    fputs(out->str, stream);
}

static void write_straggler(const CkeJob *job, const CkeStraggler *straggler, CkeJson *json)
{
    g_autofree char *why = cke_job_word_why(job, straggler);
    cke_json_begin_object(json, NULL);
    cke_json_integer(json, "rank", cke_job_number(job, straggler->rank));
    cke_json_string(json, "why", why);
    cke_json_string(json, "reason", cke_reason_name(straggler->reason));
    cke_json_integer(json, "made_others_wait_ns",
                     job->waits.ranks[straggler->rank].made_others_wait_ns);
    cke_json_integer(json, "compared_with", cke_job_number(job, straggler->peer));
    cke_json_integer(json, "late_ns", straggler->late_ns);
    cke_json_integer(json, "excess_ns", straggler->excess_ns);
    cke_json_string(json, "where", straggler->detail ? straggler->detail->name : NULL);
    cke_json_string(json, "site", straggler->site ? straggler->site->name : NULL);
    cke_json_end_object(json);
}

static void write_time(CkeJson *json, const char *key, int64_t ns)
{
    cke_json_integer_if(json, key, ns != CKE_UNKNOWN, ns);
}

void cke_job_write_json(const CkeJob *job, FILE *stream)
{
    const CkeDiagnosis *diagnosis = &job->diagnosis;
    g_autoptr(CkeJson) json = cke_json_new(stream, true);
    cke_json_begin_object(json, NULL);
    cke_json_integer(json, "format", CKE_JSON_FORMAT);
    g_autoptr(CkeTable) ranks = tabulate_ranks(job);
    cke_table_write_json(ranks, json, "ranks");
    cke_json_integer_if(json, "world_size", job->size > 0, job->size);
    cke_json_integer(json, "collectives", job->waits.matched);
    cke_json_integer(json, "matched_by_order", job->waits.matched_by_order);
    cke_json_integer(json, "unmatched", job->unmatched);
    write_time(json, "clock_error_ns", job->clock_error_ns);
    cke_json_begin_array(json, "stragglers");
    for (guint i = 0; i < diagnosis->stragglers->len; i++)
        write_straggler(job, &g_array_index(diagnosis->stragglers, CkeStraggler, i), json);
    cke_json_end_array(json);
    write_time(json, "step_ns", diagnosis->step_ns);
    cke_json_begin_object(json, "estimates");
    write_time(json, "step_without_stragglers_ns", diagnosis->without_stragglers_ns);
    write_time(json, "step_with_comm_hidden_ns", diagnosis->all_hidden_ns);
    cke_json_end_object(json);
    g_auto(GStrv) notes = cke_job_word_notes(job);
    cke_json_begin_array(json, "notes");
    for (char **note = notes; *note; note++)
        cke_json_string(json, NULL, *note);
    cke_json_end_array(json);
    if (job->waits.matches) {
        g_autoptr(CkeTable) matches = tabulate_matches(job);
        cke_table_write_json(matches, json, "matches");
    }
    cke_json_end_object(json);
}

void cke_job_write_csv(const CkeJob *job, FILE *stream)
{
    g_autoptr(CkeTable) table = job->waits.matches ? tabulate_matches(job) : tabulate_ranks(job);
    cke_table_write_csv(table, stream);
}
