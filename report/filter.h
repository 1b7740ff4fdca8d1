/* The filters of the reading commands. An operation must pass all that are given. */
#pragma once

#include "analysis/selection.h"
#include "schema/reader.h"

/* As the user typed them; NULL when not given. It owns the strings. */
typedef struct {
    char *device; /* ids, separated by commas */
    char *kernel; /* an unanchored regular expression; it leaves out all transfers */
    char *range;  /* of a range around the launch, as cke_ranges_match() reads it */
    char *from;   /* "1.5ms", counted from the trace's first operation */
    char *to;
    char *capture;        /* a number from 1, or two: "2-4" */
    char *step;           /* the ranges around steps; it leaves nothing out */
    bool takes_idle_time; /* --from and --to may choose a time in which only the host worked */
} CkeFilter;

void cke_filter_clear(CkeFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeFilter, cke_filter_clear)

/* A new array of the filters' flags, for a GOptionContext, which fill `filter`. */
GOptionEntry *cke_filter_options(CkeFilter *filter);

/* The flag --step, for the commands that speak of steps. */
GOptionEntry cke_filter_step_option(CkeFilter *filter);

/* Whether any was given that leaves something out. */
bool cke_filter_is_set(const CkeFilter *filter);

/* Finds mistakes that need no trace, so that they show before a long load. */
bool cke_filter_check(const CkeFilter *filter, GError **error);

/* The CkeLoadParts that cke_filter_select() needs. */
unsigned cke_filter_load_parts(const CkeFilter *filter);

/* The time outside which the filters select nothing. */
bool cke_filter_time(const CkeFilter *filter, CkeReader *reader, CkeProgress progress,
                     CkeInterval *time, GError **error);

/* Loads that time, with enough before and after it to tell what its operations waited for, and in
 * which steps they lie. A small trace is thus loaded whole. */
CkeTrace *cke_filter_load(const CkeFilter *filter, CkeReader *reader, CkeProgress progress,
                          GError **error);

/* Fails when a filter is set and no operation passes. Clear the selection either way. */
bool cke_filter_select(const CkeFilter *filter, const CkeTrace *trace, CkeSelection *selection,
                       GError **error);

/* What to tell the user of a selection that is `held_up`. */
extern const char cke_filter_held_up_remark[];
