/* The subcommands, each in the file of its name and in one row of the table in main.c.
 *
 * argv[0] is the subcommand's name, and the result is ckeprof's exit status. main() notices a
 * failed write to stdout, so commands need not check what they print. */
#pragma once

typedef enum {
    CKE_EXIT_OK = 0,
    CKE_EXIT_CHECK_FAILED = 1,
    CKE_EXIT_BAD_INPUT = 2,     /* also bad usage, and output that could not be written */
    CKE_EXIT_NOT_STARTED = 125, /* recording failed before the program started */
} CkeExit;

int cke_command_record(int argc, char **argv);
int cke_command_view(int argc, char **argv);
int cke_command_plot(int argc, char **argv);
int cke_command_stats(int argc, char **argv);
int cke_command_explain(int argc, char **argv);
int cke_command_export(int argc, char **argv);
int cke_command_import(int argc, char **argv);
int cke_command_diff(int argc, char **argv);
int cke_command_check(int argc, char **argv);
int cke_command_probe(int argc, char **argv);
int cke_command_doctor(int argc, char **argv);
