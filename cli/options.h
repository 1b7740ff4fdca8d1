/* What the subcommands share: flags, help, messages, and opening a trace. */
#pragma once

#include "analysis/filter.h"
#include "analysis/text.h"
#include "cli/command.h"
#include "schema/loader.h"

#include <stdio.h>

#define CKE_ANY_NUMBER G_MAXUINT

typedef struct {
    const char *synopsis;    /* after the command's name: "TRACE... [OPTION...]" */
    const char *description; /* for --help, with its own line breaks */
    /* May be NULL. Take text as G_OPTION_ARG_FILENAME, which passes any bytes in any locale. */
    const GOptionEntry *entries;
    CkeFilter *filter; /* adds --device, --kernel, --range, --from and --to; may be NULL */
    unsigned min_operands;
    unsigned max_operands;
    bool options_first; /* everything from the first operand on is an operand */
} CkeUsage;

/* The operands, for g_strfreev(). NULL when the command should return `*status` at once:
 * CKE_EXIT_OK after --help, or CKE_EXIT_BAD_INPUT after the mistake was printed. */
char **cke_options_parse(const CkeUsage *usage, int argc, char **argv, int *status);

/* The place of `value` among `choices` ("text|json"), and 0 for NULL. Otherwise prints the mistake
 * and returns -1. */
int cke_options_choose(const char *flag, const char *value, const char *choices);

/* Reads a whole number from 0 up, and leaves `*number` alone for NULL. Prints a mistake. */
bool cke_options_count(const char *flag, const char *value, int64_t *number);

/* A trace, and what the filters leave of it. */
typedef struct {
    CkeTrace *trace;
    CkeSelection selection;
} CkeInput;

/* `parts` are CkeLoadParts. Prints why it failed. */
bool cke_input_open(CkeInput *input, const char *path, unsigned parts, const CkeFilter *filter);
void cke_input_clear(CkeInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeInput, cke_input_clear)

/* Tells on stderr what its figures cannot: that it is empty or incomplete, and its notices. */
void cke_input_warn(const CkeInput *input);

/* Prints "ckeprof: MESSAGE" on stderr, as one line without control codes. */
void cke_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, and returns CKE_EXIT_BAD_INPUT. */
int cke_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A new absolute path for one that is relative to the folder of the running ckeprof, such as
 * "ckeprof-view" or "../lib/ckeprof/NAME". The file need not exist. */
char *cke_path_beside_program(const char *relative);

CkeTerminal cke_terminal_of(FILE *stream);
