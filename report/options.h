/* Parses a subcommand's flags and operands, and prints its --help from the same description.
 *
 * After --help, and after a mistake in the flags, these functions end the process. So call them
 * before making anything that must be cleaned up, such as a file. */
#pragma once

#include "report/console.h"
#include "report/filter.h"

#define CKE_ANY_NUMBER G_MAXUINT

typedef struct {
    const char *synopsis;    /* after the command's name: "TRACE... [OPTION...]" */
    const char *description; /* for --help, which wraps each paragraph but the "Example" */
    /* May be NULL. Take text as G_OPTION_ARG_FILENAME, which passes any bytes in any locale. */
    const GOptionEntry *entries;
    const GOptionEntry *shared_entries; /* those that another command has too; may be NULL */
    CkeFilter *filter; /* adds --device, --kernel, --range, --capture and the times; may be NULL */
    unsigned min_operands;
    unsigned max_operands;
    bool refuses_repeats;   /* of any flag that keeps one value, and not only of a filter */
    bool options_first;     /* everything from the first operand on is an operand */
    CkeExit mistake_status; /* 0 stands for CKE_EXIT_BAD_INPUT */
} CkeUsage;

/* Returns the operands, for g_strfreev(). */
char **cke_options_parse(const CkeUsage *usage, int argc, char **argv);

/* Takes over `operands`, and returns them with each folder replaced by the traces in it. */
char **cke_options_expand_folders(char **operands);

/* Says what is wrong with the flags, and exits. For a command's own checks, after parsing. */
G_NORETURN void cke_options_reject(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The place of `value` among `choices` ("text|json"), and 0 for NULL. */
int cke_options_choose(const char *flag, const char *value, const char *choices);

/* `value` as a whole number from 0 up, and `fallback` for NULL. */
int64_t cke_options_count(const char *flag, const char *value, int64_t fallback);
