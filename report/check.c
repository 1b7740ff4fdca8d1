#include "report/check.h"

#include "analysis/overlap.h"
#include "report/summary.h"
#include "schema/ending.h"

#include <stdlib.h>
#include <string.h>

/* Percentages are compared as integers of this many parts, so that exactly 33.3% meets 33.3. */
#define PARTS_PER_PERCENT 1000000
#define WHOLE (100 * (int64_t)PARTS_PER_PERCENT)

typedef struct {
    int64_t value;
    int64_t whole; /* of which `value` is a percentage; unused for a count */
} Figure;

static Figure overlap_of(const CkeOverlap *overlap)
{
    return (Figure){overlap->kernel_overlap_ns, overlap->kernel_busy_ns};
}

static Figure peak_of(const CkeOverlap *overlap)
{
    return (Figure){overlap->max_concurrent_kernels, 0};
}

static Figure idle_of(const CkeOverlap *overlap)
{
    return (Figure){overlap->span_ns - overlap->busy_ns, overlap->span_ns};
}

static Figure exposed_of(const CkeOverlap *overlap)
{
    return (Figure){overlap->comm_busy_ns - overlap->comm_hidden_ns, overlap->comm_busy_ns};
}

typedef struct {
    const char *flag;
    const char *help;
    const char *figure;
    Figure (*measure)(const CkeOverlap *overlap);
    bool is_percent;
    bool is_maximum;
} Rule;

static const Rule rules[] = {
    {"min-overlap", "Least share of kernel time with two or more kernels running", "overlap",
     overlap_of, true, false},
    {"min-concurrent", "Least number of kernels that must have run at one moment",
     "the peak of concurrent kernels", peak_of, false, false},
    {"max-idle", "Greatest share of the span with nothing running", "idle time", idle_of, true,
     true},
    {"max-exposed", "Greatest share of communication with no other kernel running",
     "the exposed share of communication", exposed_of, true, true},
};

#define RULE_COUNT G_N_ELEMENTS(rules)

struct CkeCheck {
    char *texts[RULE_COUNT]; /* as typed; NULL where the flag was not given */
    int64_t values[RULE_COUNT];
};

void cke_check_free(CkeCheck *check)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        g_free(check->texts[i]);
    g_free(check);
}

double cke_check_parse_percent(const char *text)
{
    char *end = NULL;
    double percent = g_ascii_strtod(text, &end);
    bool plain = end > text && end == text + strspn(text, "0123456789.");
    return plain && (!*end || g_str_equal(end, "%")) ? percent : NAN;
}

static int64_t parse_limit(const Rule *rule, const char *text)
{
    g_autofree char *flag = g_strconcat("--", rule->flag, NULL);
    if (!rule->is_percent)
        return cke_options_count(flag, text, 0);
    double percent = cke_check_parse_percent(text);
    if (!(percent <= 100))
        cke_options_reject("%s cannot be '%s'; give a percentage from 0 to 100, such as 12.5", flag,
                           text);
    return llround(percent * PARTS_PER_PERCENT);
}

CkeCheck *cke_check_parse(CkeUsage usage, int argc, char **argv, char ***operands)
{
    CkeCheck *check = g_new0(CkeCheck, 1);
    GOptionEntry entries[RULE_COUNT + 1] = {{0}};
    for (size_t i = 0; i < RULE_COUNT; i++)
        entries[i] = (GOptionEntry){rules[i].flag, .arg = G_OPTION_ARG_FILENAME, &check->texts[i],
                                    rules[i].help, rules[i].is_percent ? "PERCENT" : "N"};
    usage.entries = entries;
    *operands = cke_options_parse(&usage, argc, argv);
    for (size_t i = 0; i < RULE_COUNT; i++)
        check->values[i] = check->texts[i] ? parse_limit(&rules[i], check->texts[i]) : 0;
    return check;
}

/* Rounds towards failing, so that 39.9999999% neither meets nor prints as a limit of 40%. */
static int64_t in_parts(Figure figure, bool round_up)
{
    if (figure.whole == 0)
        return 0;
    __int128 scaled = (__int128)figure.value * WHOLE + (round_up ? figure.whole - 1 : 0);
    return (int64_t)(scaled / figure.whole);
}

/* With as many decimals as it takes to tell the figure from the limit. */
static char *percent_text(int64_t parts, int64_t limit)
{
    int decimals = 1;
    for (int64_t step = PARTS_PER_PERCENT / 10; parts != limit && llabs(parts - limit) < step;
         step /= 10)
        decimals++;
    return g_strconcat(cke_text_decimal((double)parts / PARTS_PER_PERCENT, decimals).text, "%",
                       NULL);
}

bool cke_check_conclude(bool holds, const CkeDevice *device, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line =
        g_strdup_printf("%-4s  device %" G_GINT64_FORMAT " (%s): %s", holds ? "ok" : "FAIL",
                        device->id, *device->name ? device->name : "unnamed", text);
    g_autofree char *printable = cke_text_printable(line);
    puts(printable);
    return holds;
}

static bool check_rule(const Rule *rule, const char *limit_text, int64_t limit,
                       const CkeDevice *device, const CkeOverlap *overlap)
{
    Figure figure = rule->measure(overlap);
    int64_t value = rule->is_percent ? in_parts(figure, rule->is_maximum) : figure.value;
    bool holds = rule->is_maximum ? value <= limit : value >= limit;
    g_autofree char *shown =
        rule->is_percent ? percent_text(value, limit) : g_strdup_printf("%" G_GINT64_FORMAT, value);
    if (rule->measure == exposed_of && figure.whole == 0)
        return cke_check_conclude(true, device,
                                  "there is no communication kernel for --%s to check", rule->flag);
    const char *miss = rule->is_maximum ? "above" : "below";
    return cke_check_conclude(holds, device, "%s is %s, %s --%s %s", rule->figure, shown,
                              holds ? "which meets" : miss, rule->flag, limit_text);
}

bool cke_check_trace(const CkeTrace *trace)
{
    g_autofree char *path = cke_text_printable(trace->path);
    if (trace->operation_count == 0)
        printf("FAIL  %s is empty: it holds no kernel and no transfer; %s\n", path,
               cke_summary_advise_on_empty(trace));
    if (!trace->ended_cleanly)
        printf("FAIL  %s is incomplete: the recording did not end cleanly\n", path);
    if (trace->lost > 0)
        printf("FAIL  %s is incomplete: %s lost\n", path,
               cke_text_count(trace->lost, "record").text);
    CkeEnding ending = cke_trace_ending(trace);
    if (ending.has_failed)
        printf("FAIL  %s is of a program that %s %d\n", path,
               ending.signal ? "died of signal" : "failed with exit status",
               ending.signal ? ending.signal : ending.status);
    bool holds = trace->operation_count > 0 && cke_trace_is_complete(trace) && !ending.has_failed;
    if (holds)
        printf("ok    %s is complete, with %s\n", path,
               cke_text_count(trace->operation_count, "operation").text);

    g_autoptr(GString) warnings = g_string_new(NULL);
    cke_summary_append_warnings(trace, warnings, "note  ", 0);
    fputs(warnings->str, stdout);
    return holds;
}

bool cke_check_run(const CkeCheck *check, const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    bool holds = cke_check_trace(trace);
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        const CkeDevice *described = &trace->devices[i];
        if (described->flags & CKE_DEVICE_NO_TRANSFERS)
            printf("note  device %" G_GINT64_FORMAT
                   ": transfers were not recorded, and count as idle time\n",
                   described->id);
        g_auto(CkeOverlap) overlap = cke_overlap_measure(selection, i);
        for (size_t j = 0; j < RULE_COUNT; j++) {
            if (check->texts[j])
                holds &=
                    check_rule(&rules[j], check->texts[j], check->values[j], described, &overlap);
        }
    }
    return holds;
}
