#include "schema/launcher.h"

#include "schema/limits.h"

#include <string.h>

enum {
    RANK,
    SIZE,
    JOB,
    JOB_STEP,
    VARIABLES,
};

/* Innermost first, because torchrun may run under mpirun, and both under Slurm. A batch script has
 * a SLURM_PROCID too, but only srun sets the size of a step. collector/ring/guest.c sends these. */
static const char *const launchers[][VARIABLES] = {
    {"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
};

/* Enough to tell jobs apart, and too few to find a name from. */
#define JOB_DIGITS 6

bool cke_launcher_sets(const char *assignment)
{
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        for (const char *const *name = launchers[i]; name < launchers[i] + VARIABLES; name++) {
            if (*name && g_str_has_prefix(assignment, *name) && assignment[strlen(*name)] == '=')
                return true;
        }
    }
    return false;
}

static const char *value_of(char **lines, const char *name)
{
    const char *value = name ? g_environ_getenv(lines, name) : NULL;
    return value ? value : "";
}

static bool read_number(const char *text, uint64_t least, uint64_t most, uint32_t *number)
{
    guint64 value = 0;
    bool is_number = g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL);
    *number = (uint32_t)value;
    return is_number;
}

static uint32_t digest_job(const char *job, const char *step)
{
    /* torchrun calls a job "none" unless it is told otherwise. */
    if (!*job || g_str_equal(job, "none"))
        return 0;
    g_autofree char *name = g_strconcat(job, ".", step, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    digest[JOB_DIGITS] = '\0';
    return 1 + (uint32_t)g_ascii_strtoull(digest, NULL, 16);
}

static CkeMembership read_launcher(char **lines, const char *const *names)
{
    CkeMembership member = {0};
    const char *size = value_of(lines, names[SIZE]);
    bool has_size = read_number(size, 1, CKE_RANK_LIMIT, &member.ranks);
    bool needs_size = g_str_has_prefix(names[RANK], "SLURM");
    member.has_rank = (has_size || !needs_size) &&
                      read_number(value_of(lines, names[RANK]), 0,
                                  (has_size ? member.ranks : CKE_RANK_LIMIT) - 1, &member.rank);
    member.job = digest_job(value_of(lines, names[JOB]), value_of(lines, names[JOB_STEP]));
    return member.has_rank ? member : (CkeMembership){0};
}

CkeMembership cke_launcher_take(char *environment)
{
    g_auto(GStrv) lines = g_strsplit(environment, "\n", -1);
    CkeMembership member = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(launchers) && !member.has_rank; i++)
        member = read_launcher(lines, launchers[i]);

    char *end = environment;
    *end = '\0';
    for (char **line = lines; *line; line++) {
        if (!cke_launcher_sets(*line))
            end = g_stpcpy(g_stpcpy(end, end == environment ? "" : "\n"), *line);
    }
    return member;
}
