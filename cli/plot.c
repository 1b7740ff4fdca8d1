#include "cli/companion.h"
#include "cli/options.h"

int cke_command_plot(int argc, char **argv)
{
    g_auto(CkeFilter) filter = {0};
    g_autofree char *output = NULL;
    g_autofree char *lanes = NULL;
    g_autofree char *colour = NULL;
    int passed_on = 0; /* for the options that only ckeprof-plot looks at */
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The picture: .png, .svg or .pdf",
         "FILE"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &passed_on, "Replace an existing file", NULL},
        {"lanes", 0, 0, G_OPTION_ARG_FILENAME, &lanes,
         "A lane for each queue (the default), or for each SM of a trace recorded with --sm",
         "queue|sm"},
        {"color", 0, 0, G_OPTION_ARG_FILENAME, &colour,
         "What a colour stands for; the default is kernel", "kernel|queue"},
        {"width", 0, 0, G_OPTION_ARG_INT, &passed_on,
         "In points, each 2 pixels of a PNG; the default is 1200", "N"},
        {"height", 0, 0, G_OPTION_ARG_INT, &passed_on, "The default is what the lanes need", "N"},
        {"dark", 0, 0, G_OPTION_ARG_NONE, &passed_on, "Light on dark", NULL},
        {0}};
    const CkeUsage usage = {
        .synopsis = "TRACE... -o FILE [OPTION...]",
        .description =
            "Draws the window's timeline into a file, without a display. Several traces\n"
            "are stacked on one time scale.\n\n"
            "Example: ckeprof plot app.ckeprof -o timeline.png --to 20ms",
        .entries = entries,
        .filter = &filter,
        .min_operands = 1,
        .max_operands = CKE_ANY_NUMBER,
    };
    int status = CKE_EXIT_OK;
    g_auto(GStrv) operands = cke_options_parse(&usage, argc, argv, &status);
    if (!operands)
        return status;
    if (cke_options_choose("--lanes", lanes, "queue|sm") < 0 ||
        cke_options_choose("--color", colour, "kernel|queue") < 0)
        return CKE_EXIT_BAD_INPUT;
    if (!output)
        return cke_fail(
            "plot needs a file to write; name it with -o FILE.png, FILE.svg or FILE.pdf");
    return cke_companion_execute("ckeprof-plot", argv,
                                 "install Cairo and Pango (libpango1.0-dev) and build again");
}
