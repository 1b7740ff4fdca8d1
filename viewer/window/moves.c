#include "viewer/window/moves.h"

#include "report/frames.h"
#include "viewer/timeline/gaps.h"
#include "viewer/timeline/layout.h"
#include "viewer/timeline/links.h"
#include "viewer/timeline/navigate.h"
#include "viewer/timeline/steps.h"
#include "viewer/window/search.h"

/* There is one window. The view that its traces opened with; empty once that has been decided. */
static CkeStretch first_view;

static void show_step(CkeWindow *window)
{
    cke_scene_select(window->scene, (CkeItem){0});
    cke_window_show_side(window, "findings");
    cke_window_refresh(window, CKE_CHANGED_ITEM | CKE_CHANGED_RANGE);
}

void cke_move_to_bar(CkeWindow *window, unsigned document, CkeStepBar bar)
{
    if (bar.step != CKE_NONE)
        cke_scene_select_step(window->scene, bar.step);
    else
        cke_scene_go_to_step(window->scene, (CkeStepGoal){document, bar.aim});
    show_step(window);
}

void cke_move_to_step(CkeWindow *window, int move)
{
    CkeScene *scene = window->scene;
    /* A part of a large trace that has no steps must not be a dead end. */
    bool goes_back = scene->surveys[0] && move == CKE_TO_TYPICAL_STEP;
    if (cke_scene_step_strips(scene) == 0 && !goes_back) {
        cke_window_toast(window, window->explaining ? "The steps are still being found."
                                 : scene->surveys[0]
                                     ? "This part has no steps; Home goes back to one that has."
                                     : "No steps were found; --step names them.");
        return;
    }
    if (move == CKE_TO_TYPICAL_STEP)
        cke_scene_go_to_typical_step(scene);
    else if (move == CKE_TO_SLOWEST_STEP)
        cke_scene_go_to_slowest_step(scene);
    else
        cke_scene_go_to_next_step(scene, move);
    show_step(window);
}

void cke_move_reveal(CkeWindow *window, CkeItem item)
{
    if (item.kind == CKE_ITEM_NONE)
        return;
    cke_scene_reveal(window->scene, item);
    cke_window_show_side(window, "selection");
    cke_window_refresh(window, CKE_CHANGED_ITEM);
}

/* An imported profile has its operators in the stacks, and not as ranges. */
static bool search_operator(CkeWindow *window)
{
    CkeItem call = cke_scene_call(window->scene);
    const CkeTrace *trace = cke_scene_document(window->scene, call.document)->trace;
    uint32_t stack = call.kind == CKE_ITEM_NONE ? CKE_NO_STACK : trace->calls[call.index].stack;
    if (stack == CKE_NO_STACK ||
        trace->frames[trace->stacks[stack].frame].language != CKE_LANGUAGE_OPERATOR)
        return false;
    g_autofree char *text = cke_frame_text(trace, trace->stacks[stack].frame);
    cke_search_for(window, CKE_QUERY_FRAME, text, NULL);
    return true;
}

void cke_move_to_item(CkeWindow *window, int move)
{
    const CkeScene *scene = window->scene;
    if (move == CKE_TO_BLOCKER)
        cke_move_reveal(window, cke_scene_blocker(scene, cke_scene_lit(scene)));
    else if (move == CKE_TO_LAUNCH)
        cke_move_reveal(window, cke_scene_launch(scene, cke_scene_lit(scene)));
    else if (move == CKE_TO_LAUNCHED)
        cke_move_reveal(window, cke_scene_launched(scene));
    else if (move != CKE_TO_OPERATOR)
        cke_move_reveal(window, cke_scene_dependency(scene, move == CKE_TO_USER ? 1 : -1));
    else if (!search_operator(window))
        cke_move_reveal(window, cke_scene_outer_range(scene));
}

void cke_move_to_site(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    CkeItem call = cke_scene_call(window->scene);
    const CkeTrace *trace = cke_scene_document(window->scene, call.document)->trace;
    uint32_t site = call.kind == CKE_ITEM_NONE ? CKE_NONE : cke_call_site(trace, call.index);
    g_autofree char *text = site == CKE_NONE ? NULL : cke_frame_text(trace, site);
    if (text)
        cke_search_for(window, CKE_QUERY_SITE, text, NULL);
}

void cke_move_to_gap(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    CkeScene *scene = window->scene;
    CkeGap gap;
    if (!cke_gap_next_longest(scene, &gap)) {
        cke_window_toast(window, "There is no other idle gap in view.");
        return;
    }
    cke_scene_select(scene, (CkeItem){0});
    cke_scene_select_time(scene, cke_scene_from_trace(scene, gap.next.document, gap.time));
    cke_window_show_side(window, "selection");
    cke_window_refresh(window, CKE_CHANGED_ITEM | CKE_CHANGED_RANGE);
}

void cke_move_mark(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    CkeScene *scene = window->scene;
    bool has_item = scene->selected.kind != CKE_ITEM_NONE;
    CkeStretch time = has_item ? cke_scene_item_time(scene, scene->selected) : scene->view;
    if (has_item && cke_scene_has_range(scene) && scene->step == CKE_NONE)
        time = (CkeStretch){MIN(time.start_ns, scene->range.start_ns),
                            MAX(time.end_ns, scene->range.end_ns)};
    cke_scene_select_time(scene, (CkeStretch){round(time.start_ns), round(time.end_ns)});
    cke_window_refresh(window, CKE_CHANGED_RANGE);
}

/* NULL where there is none that was measured. */
static const CkeBand *band_at_hand(const CkeWindow *window)
{
    const CkeScene *scene = window->scene;
    unsigned row = 0;
    const CkeBand *band =
        scene->selected.kind ? cke_layout_item_band(scene, scene->selected, &row) : NULL;
    unsigned under = cke_layout_band_below(scene, cke_window_pointer(window).y);
    if (!band && scene->bands->len > 0)
        band = &g_array_index(scene->bands, CkeBand, MIN(under, scene->bands->len - 1));
    return band && !cke_scene_is_estimate(scene, band->section) ? band : NULL;
}

void cke_move_pin(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    const CkeBand *band = band_at_hand(window);
    if (band && band->lane)
        cke_scene_toggle_pin(window->scene, band);
}

void cke_move_fold(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    const CkeScene *scene = window->scene;
    const CkeBand *band = band_at_hand(window);
    const CkeSection *section = band ? band->section : NULL;
    /* The selected item's lane is not on show while its section is folded. */
    if (scene->selected.kind != CKE_ITEM_NONE)
        cke_document_lane_of(cke_scene_document(scene, scene->selected.document),
                             scene->selected.kind, scene->selected.index, &section);
    if (section)
        cke_scene_toggle(window->scene, section);
}

void cke_move_focus(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    static const char *const ids[] = {"timeline_pages", "side_pages", "table_pages"};
    const size_t count = G_N_ELEMENTS(ids);
    GtkWidget *focus = gtk_window_get_focus(window->top);
    size_t at = count - 1;
    for (size_t i = 0; focus && i < count; i++)
        at = gtk_widget_is_ancestor(focus, cke_window_get(window, ids[i])) ? i : at;
    for (size_t i = at + 1; i <= at + count; i++) {
        GtkWidget *part = cke_window_get(window, ids[i % count]);
        if (part == cke_window_get(window, "table_pages") &&
            gtk_widget_get_mapped(cke_window_get(window, "table"))) {
            gtk_widget_grab_focus(cke_window_get(window, "table"));
            return;
        }
        if (gtk_widget_get_mapped(part) && gtk_widget_child_focus(part, GTK_DIR_TAB_FORWARD))
            return;
    }
}

static void note_first_view(CkeWindow *window)
{
    first_view = window->filter->from || window->filter->to ? (CkeStretch){0} : window->scene->view;
}

static void on_explained(CkeWindow *window)
{
    CkeScene *scene = window->scene;
    cke_layout_resize(scene, scene->width, scene->height);
    if (!cke_scene_document(scene, 0)->explanation)
        return;
    if (scene->view.start_ns == first_view.start_ns && scene->view.end_ns == first_view.end_ns &&
        scene->selected.kind == CKE_ITEM_NONE && !cke_scene_has_range(scene))
        cke_scene_show_typical_step(scene);
    first_view = (CkeStretch){0};
}

void cke_moves_init(CkeWindow *window)
{
    cke_window_watch(window, CKE_CHANGED_SCENE, note_first_view);
    cke_window_watch(window, CKE_CHANGED_FINDINGS, on_explained);
}
