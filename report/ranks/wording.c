#include "report/ranks/wording.h"

#include "report/text.h"

enum {
    NAME_COLUMNS = 72,
    LISTED_RUNS = 8,
};

#define NOTABLE_SKEW_NS (INT64_C(300) * 1000 * 1000 * 1000)

const char *cke_reason_name(CkeReason reason)
{
    static const char *const names[] = {"unknown",   "slow-gpu",  "more-work",
                                        "transfers", "slow-host", "late-start"};
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == CKE_REASON_COUNT);
    return names[reason];
}

const char *cke_collective_name(CkeCollectiveKind kind)
{
    static const char *const names[] = {"collective", "exchange",       "send",      "broadcast",
                                        "reduce",     "gather",         "scatter",   "all-reduce",
                                        "all-gather", "reduce-scatter", "all-to-all"};
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == CKE_COLLECTIVE_COUNT);
    return names[kind];
}

/* Its file, and its process where both ranks are in one. */
static char *word_origin(const CkeRank *rank, const CkeRank *other)
{
    if (!g_str_equal(rank->path, other->path) || rank->fingerprint == other->fingerprint)
        return g_strdup(rank->path);
    return g_strdup_printf("%s (process %" G_GINT64_FORMAT ", device %" G_GINT64_FORMAT ")",
                           rank->path, rank->pid, rank->device);
}

char *cke_job_word_misfit(const CkeJob *job)
{
    const CkeRank *const *ranks = job->culprits;
    g_autofree char *one = word_origin(ranks[0], ranks[1]);
    g_autofree char *other = word_origin(ranks[1], ranks[0]);
    switch (job->misfit) {
    case CKE_MISFIT_SAME_WORK:
        return g_strdup_printf("%s and %s hold the same rank twice; name each rank once", one,
                               other);
    case CKE_MISFIT_SAME_RANK:
        return g_strdup_printf("%s and %s are both rank %u; name each rank once, and only the "
                               "files of one job and one profile",
                               one, other, ranks[0]->member.rank);
    case CKE_MISFIT_BEYOND_SIZE:
        if (!ranks[1]->member.has_rank)
            return g_strdup_printf("%s has no rank, and all %u ranks of the job are in other "
                                   "files; leave it out",
                                   other, job->size);
        return g_strdup_printf("%s is rank %u, but %s says that the job has only ranks 0 to %u; "
                               "name the files of one job, or correct the rank or the size",
                               other, ranks[1]->member.rank, ranks[0] == ranks[1] ? "it" : one,
                               job->size - 1);
    case CKE_MISFIT_JOB_SIZE:
        return g_strdup_printf("%s and %s are from different jobs, of %u and %u ranks; name the "
                               "files of one job",
                               one, other, ranks[0]->member.ranks, ranks[1]->member.ranks);
    case CKE_MISFIT_JOB_NAME:
        return g_strdup_printf("%s and %s are from different jobs, according to their launchers; "
                               "name the files of one job",
                               one, other);
    default:
        return g_strdup_printf("%s and %s are from different jobs, or from different steps of one: "
                               "their collectives do not end together; name the files of one job, "
                               "profiled at the same time",
                               one, other);
    }
}

char *cke_job_word_headline(const CkeJob *job)
{
    GString *out = g_string_new(NULL);
    if (job->size > job->ranks->len)
        g_string_append_printf(out, "%u of %u ranks", job->ranks->len, job->size);
    else
        g_string_append(out, cke_text_count(job->ranks->len, "rank").text);
    g_string_append_printf(out, ", %s matched",
                           cke_text_count(job->waits.matched, "collective").text);
    if (job->unmatched > 0)
        g_string_append_printf(out, ", %s not", cke_text_count(job->unmatched, "kernel").text);
    return g_string_free(out, FALSE);
}

static char *word_name(const CkeDetail *detail)
{
    g_autofree char *brief =
        detail->kind == CKE_DETAIL_KERNEL ? cke_text_short_name(detail->name) : NULL;
    return cke_text_fit(brief ? brief : detail->name, NAME_COLUMNS);
}

static void append_host(GString *out, const CkeStraggler *straggler, uint32_t peer)
{
    const CkeDetail *range = straggler->detail;
    g_autofree char *name = range ? word_name(range) : NULL;
    g_autofree char *site = straggler->site ? word_name(straggler->site) : NULL;
    CkeLabel time = cke_text_duration(range ? straggler->detail_ns : straggler->excess_ns);
    g_string_append_printf(out, "has a slow host: it spends %s more a step than rank %u ",
                           time.text, peer);
    if (range && range->kind == CKE_DETAIL_LOADER)
        g_string_append_printf(out, "in the data loader (`%s`)", name);
    else if (range)
        g_string_append_printf(out, "in `%s`", name);
    else
        g_string_append(out, "between launches");
    g_string_append(out, ", while its device is idle.");
    if (site)
        g_string_append_printf(out, " The next launch is at %s.", site);
}

static void append_work(GString *out, const CkeStraggler *straggler, uint32_t peer)
{
    g_string_append_printf(out, "has more work: it runs %s more of kernels a step than rank %u",
                           cke_text_duration(straggler->excess_ns).text, peer);
    g_autofree char *name = straggler->detail ? word_name(straggler->detail) : NULL;
    if (name)
        g_string_append_printf(out, ", most of it in `%s`", name);
    g_string_append_c(out, '.');
}

char *cke_job_word_why(const CkeJob *job, const CkeStraggler *straggler)
{
    GString *out = g_string_new(NULL);
    uint32_t peer = cke_job_number(job, straggler->peer);
    CkeLabel excess = cke_text_duration(straggler->excess_ns);
    g_string_printf(out, "Rank %u ", cke_job_number(job, straggler->rank));
    switch (straggler->reason) {
    case CKE_REASON_SLOW_GPU:
        g_string_append_printf(out,
                               "has a slow GPU: the same kernels take %s%% longer than on rank %u, "
                               "which is %s a step.",
                               cke_text_decimal(100 * straggler->slowdown, 1).text, peer,
                               excess.text);
        break;
    case CKE_REASON_MORE_WORK:
        append_work(out, straggler, peer);
        break;
    case CKE_REASON_TRANSFERS:
        g_string_append_printf(out,
                               "spends %s more a step than rank %u in copies, with no kernel "
                               "running beside them.",
                               excess.text, peer);
        break;
    case CKE_REASON_SLOW_HOST:
        append_host(out, straggler, peer);
        break;
    case CKE_REASON_LATE_START:
        g_string_append_printf(
            out,
            "began the only step of its profile %s later than rank %u. Ranks "
            "start their profilers at different times, so this need not happen in "
            "other steps. To tell, profile five steps or more, as with `active=5` in "
            "torch.profiler's schedule.",
            excess.text, peer);
        break;
    default:
        g_string_append_printf(out,
                               "waits %s less a step than rank %u, but their own work takes about "
                               "as long, so the profile does not show why.",
                               cke_text_duration(straggler->late_ns).text, peer);
    }
    return g_string_free(out, FALSE);
}

char *cke_job_word_verdict(const CkeJob *job)
{
    const GArray *stragglers = job->diagnosis.stragglers;
    if (stragglers->len > 0)
        return cke_job_word_why(job, &g_array_index(stragglers, CkeStraggler, 0));
    if (job->ranks->len == 1)
        return g_strdup(
            "One rank cannot show who waits for whom; name the other ranks' files too.");
    if (job->waits.matched == 0)
        return g_strdup("Without a matched collective, nothing shows who waits for whom.");
    if (job->diagnosis.turns_ns > 0)
        return g_strdup_printf(
            "No one straggler: the ranks take turns in coming late, and each waits "
            "%s a step or more. Look for uneven batches, and for pauses such as "
            "garbage collection.",
            cke_text_duration(job->diagnosis.turns_ns).text);
    if (job->waits.doubtful > 0)
        return g_strdup(
            "No straggler in the collectives that were matched. One may hide in the rest.");
    if (job->ranks->len < job->size)
        return g_strdup("No straggler among these ranks. It may be one that has no file here.");
    return g_strdup("No straggler: no rank holds up the others beyond the scatter between steps.");
}

/* "3, 8-15" */
static void append_missing(GString *out, const CkeJob *job)
{
    unsigned runs = 0;
    for (uint32_t i = 0, next = 0; i <= job->ranks->len && runs <= LISTED_RUNS; i++) {
        uint32_t present = i < job->ranks->len ? MIN(cke_job_number(job, i), job->size) : job->size;
        if (present > next && runs++ == LISTED_RUNS)
            g_string_append(out, ", ...");
        else if (present > next)
            g_string_append_printf(out, "%s%u", runs > 1 ? ", " : "", next);
        if (present > next + 1 && runs <= LISTED_RUNS)
            g_string_append_printf(out, "-%u", present - 1);
        next = present + 1;
    }
}

static void add_note(GPtrArray *notes, bool applies, const char *format, ...) G_GNUC_PRINTF(3, 4);

static void add_note(GPtrArray *notes, bool applies, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (applies)
        g_ptr_array_add(notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

char **cke_job_word_notes(const CkeJob *job)
{
    int64_t pairs = 0;
    int64_t skew_ns = 0;
    uint32_t incomplete = 0;
    uint32_t first_incomplete = 0;
    bool communicates = false;
    bool has_steps = false;
    uint32_t most_steps = 0;
    for (uint32_t i = 0; i < job->ranks->len; i++) {
        const CkeRank *rank = cke_job_rank(job, i);
        pairs += rank->pairs;
        skew_ns = MAX(skew_ns, cke_clock_skew_ns(&job->clocks[i], rank, cke_job_rank(job, 0)));
        communicates |= rank->communication_ns > 0;
        has_steps |= rank->has_steps;
        most_steps = MAX(most_steps, rank->steps);
        if (!rank->is_complete && incomplete++ == 0)
            first_incomplete = rank->member.rank;
    }
    g_autoptr(GString) missing = g_string_new(NULL);
    append_missing(missing, job);
    GPtrArray *notes = g_ptr_array_new();
    add_note(notes, missing->len > 0,
             "There is no file for rank %s. Waiting for a missing rank counts as transfer.",
             missing->str);
    add_note(notes, job->assumed > 0 && job->ranks->len > 1,
             "The files give no number for %s, so ckeprof numbered them by device and process.",
             cke_text_count(job->assumed, "rank").text);
    add_note(notes, !communicates,
             "No rank ran a communication kernel. Collectives that run on the host, as gloo's and "
             "MPI's do, are not seen.");
    add_note(notes, job->islands > 1,
             "No collective ties the clocks of all ranks together. They fall into %u sets, which "
             "are aligned only by their hosts' time of day.",
             job->islands);
    add_note(
        notes, skew_ns > NOTABLE_SKEW_NS,
        "By their hosts' clocks, these ranks ran up to %s apart. Unless a clock is wrong, they "
        "are from different runs of one program, and the waits mean nothing.",
        cke_text_duration(skew_ns).text);
    add_note(notes, pairs > 0, "Not matched: %s that only send to one rank or receive from one.",
             cke_text_count(pairs, "kernel").text);
    add_note(notes, job->waits.doubtful > 0,
             "Not matched: %s whose group the files do not name, and whose times fit several "
             "groups. PyTorch's profiles with `Process Group Name`, and recordings of NCCL 2.25 "
             "or later, name them.",
             cke_text_count(job->waits.doubtful, "kernel").text);
    int64_t others = job->unmatched - pairs - job->waits.doubtful;
    add_note(notes, others > 0 && job->ranks->len > 1,
             "Not matched: %s that some rank of their group lacks, as when profiles begin at "
             "different steps, or that do not end together, as sends and receives need not.",
             cke_text_count(others, "kernel").text);
    add_note(notes, job->waits.matched_by_order > 0 && job->ranks->len > 1,
             "The files give no sequence numbers for %s, which were matched by order and checked "
             "against their times.",
             cke_text_count(job->waits.matched_by_order, "collective").text);
    add_note(notes, !has_steps,
             "No steps were found, so all of a rank's work counts as one. --step names the range "
             "around them.");
    add_note(
        notes, has_steps && most_steps == 1 && job->diagnosis.stragglers->len > 0,
        "The profiles have one steady step. Its time includes any wait for a late start, and a "
        "difference between ranks may be chance.");
    add_note(notes, incomplete > 0,
             "The trace of %s is incomplete, first that of rank %u; `ckeprof stats` says what it "
             "lacks.",
             cke_text_count(incomplete, "rank").text, first_incomplete);
    g_ptr_array_add(notes, NULL);
    return (char **)g_ptr_array_free(notes, FALSE);
}
