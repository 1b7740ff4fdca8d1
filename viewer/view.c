/* ckeprof-view: what `ckeprof view` executes, so that ckeprof itself needs no GTK. */
#include "report/drawing_options.h"
#include "viewer/window/area.h"
#include "viewer/window/banner.h"
#include "viewer/window/commands.h"
#include "viewer/window/divider.h"
#include "viewer/window/files.h"
#include "viewer/window/findings.h"
#include "viewer/window/fix.h"
#include "viewer/window/keys.h"
#include "viewer/window/ledger.h"
#include "viewer/window/loading.h"
#include "viewer/window/moves.h"
#include "viewer/window/paging.h"
#include "viewer/window/scope.h"
#include "viewer/window/search.h"
#include "viewer/window/selection.h"
#include "viewer/window/state.h"
#include "viewer/window/tables.h"
#include "viewer/window/tooltip.h"

static void build(CkeWindow *window)
{
    cke_window_init(window);
    /* First those that drop or change what the others show. */
    cke_moves_init(window);
    cke_scope_init(window);
    cke_fix_init(window);
    cke_area_init(window);
    cke_tooltip_init(window);
    cke_tables_init(window);
    cke_divider_init(window);
    cke_banner_init(window);
    cke_ledger_bars_init(window);
    cke_selection_panel_init(window);
    cke_findings_init(window);
    cke_search_init(window);
    cke_paging_init(window);
    cke_files_init(window);
    cke_commands_init(window);
    cke_keys_init(window);
    cke_window_refresh(window, CKE_CHANGED_VIEW);
    gtk_widget_show(GTK_WIDGET(window->top));
    cke_state_log_frames(window);
}

int main(int argc, char **argv)
{
    cke_console_begin();
    static CkeWindow window;
    CkeDrawingOptions *options = cke_view_options_parse(argc, argv);

    g_set_prgname("ckeprof");
    /* Figures and export files are the same in every language. */
    gtk_disable_setlocale();
    if (!gtk_init_check(NULL, NULL))
        return cke_fail("there is no display for a window; draw a picture instead with "
                        "`ckeprof plot TRACE -o timeline.png`, or copy the trace to a desktop");

    build(&window);
    if (*options->paths)
        cke_loading_start(&window, (const char *const *)options->paths, &options->filter);
    gtk_main();
    while (window.exports_running > 0)
        g_main_context_iteration(NULL, true);
    return CKE_EXIT_OK;
}
