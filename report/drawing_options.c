#include "report/drawing_options.h"

CkeDrawingOptions *cke_plot_options_parse(int argc, char **argv)
{
    static CkeDrawingOptions options = {.filter.takes_idle_time = true, .width = 1200};
    g_autofree char *lanes = NULL;
    g_autofree char *colour = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
         "The picture: .png, .svg or .pdf", "FILE"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &options.force, "Replace an existing file", NULL},
        {"lanes", 0, 0, G_OPTION_ARG_FILENAME, &lanes,
         "A lane for each queue (the default), or for each SM of a trace recorded with --sm",
         "queue|sm"},
        {"color", 0, 0, G_OPTION_ARG_FILENAME, &colour,
         "What a colour stands for; the default is kernel", "kernel|queue"},
        {"width", 0, 0, G_OPTION_ARG_INT, &options.width,
         "In points, each 2 pixels of a PNG; the default is 1200", "N"},
        {"height", 0, 0, G_OPTION_ARG_INT, &options.height, "The default is what the lanes need",
         "N"},
        {"fix", 0, 0, G_OPTION_ARG_FILENAME, &options.fix,
         "Draw one step, and under it the estimate with this finding's fix: best, or a cause such "
         "as "
         "host-sync",
         "CAUSE"},
        cke_filter_step_option(&options.filter),
        {"dark", 0, 0, G_OPTION_ARG_NONE, &options.dark, "Light on dark", NULL},
        {0}};
    const CkeUsage usage = {
        .synopsis = "TRACE... -o FILE [OPTION...]",
        .description =
            "Draws the window's timeline into a file, without a display. Several traces\n"
            "are stacked on one time scale.\n\n"
            "Example: ckeprof plot app.ckeprof -o timeline.png --to 20ms",
        .entries = entries,
        .filter = &options.filter,
        .min_operands = 1,
        .max_operands = CKE_ANY_NUMBER,
    };
    argv[0] = "plot";
    options.paths = cke_options_expand_folders(cke_options_parse(&usage, argc, argv));
    options.sm_lanes = cke_options_choose("--lanes", lanes, "queue|sm") == 1;
    options.queue_lanes = lanes && !options.sm_lanes;
    options.colour_by_queue = cke_options_choose("--color", colour, "kernel|queue") == 1;
    if (options.fix && (options.sm_lanes || options.paths[1]))
        cke_options_reject("--fix draws the queue lanes of one trace; leave out %s",
                           options.sm_lanes ? "--lanes sm" : "the other traces");
    if (!options.output)
        cke_options_reject(
            "plot needs a file to write; name it with -o FILE.png, FILE.svg or FILE.pdf");
    return &options;
}

CkeDrawingOptions *cke_view_options_parse(int argc, char **argv)
{
    static CkeDrawingOptions options = {.filter.takes_idle_time = true};
    const GOptionEntry entries[] = {cke_filter_step_option(&options.filter), {0}};
    const CkeUsage usage = {
        .synopsis = "[TRACE...] [OPTION...]",
        .description =
            "Opens traces in a window. Several are stacked on one time scale, to compare\n"
            "before and after. In the window, F1 lists the controls.\n\n"
            "Example: ckeprof view app.ckeprof app-2.ckeprof",
        .entries = entries,
        .filter = &options.filter,
        .max_operands = CKE_ANY_NUMBER,
    };
    argv[0] = "view";
    options.paths = cke_options_parse(&usage, argc, argv);
    return &options;
}
