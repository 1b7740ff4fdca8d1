#include "viewer/window/tooltip.h"

#include "viewer/timeline/gaps.h"
#include "viewer/timeline/hit.h"
#include "viewer/timeline/paint.h"
#include "viewer/timeline/step_bars.h"
#include "viewer/timeline/steps.h"

static void append_line(GString *markup, const char *attributes, const char *text)
{
    if (!text)
        return;
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(markup, "%s<span %s>%s</span>", markup->len > 0 ? "\n" : "", attributes,
                           escaped);
}

static void describe(GString *markup, const CkeDetails *details)
{
    append_line(markup, "weight='bold'", details->title);
    append_line(markup, "", details->summary);
    append_line(markup, "", details->wait);
    append_line(markup, "", details->captured);
    append_line(markup, "", details->site);
    append_line(markup, "font_family='monospace' size='small'", details->source);
    append_line(markup, "", details->distortion);
    append_line(markup, "size='small' alpha='75%' insert_hyphens='false'", details->full_name);
}

static void describe_item(GString *markup, const CkeScene *scene, CkeHit hit)
{
    g_auto(CkeDetails) details = cke_details_of(scene, hit.item);
    describe(markup, &details);
    if (hit.folded > 1) {
        g_autofree char *crowd = g_strdup_printf("One of %u here; zoom in with W.", hit.folded);
        append_line(markup, "style='italic'", crowd);
    }
}

static void describe_running(GString *markup, const CkeScene *scene, const CkeBand *band, int x)
{
    CkeLevel level = cke_scene_level_at(scene, band, x);
    g_string_append_printf(markup, "%s running", cke_text_count(level.peak, "kernel").text);
    if (level.peak - level.mean > 0.05)
        g_string_append_printf(markup, " at most, %.1f on average", level.mean);
}

static void describe_step(GString *markup, const CkeScene *scene, CkeHit hit)
{
    CkeLabel length = cke_text_duration_typeset(hit.bar.ns);
    if (hit.bar.step != CKE_NONE)
        g_string_append_printf(markup, "<b>Step %u of %u: %s</b>", hit.bar.step + 1,
                               cke_scene_steps(scene, hit.strip)->pace.count, length.text);
    else if (hit.bar.ns == 0)
        g_string_append(markup, hit.bar.is_estimate ? "<b>The steps here are not loaded yet</b>"
                                                    : "<b>No steady step here</b>");
    else if (hit.bar.is_estimate)
        g_string_append_printf(markup,
                               "<b>Steps of about %s here (estimate)</b>\n"
                               "That is their mean, so one of them may be much longer.",
                               length.text);
    else
        g_string_append_printf(markup, "<b>Steps of %s here, the longest %s</b>", length.text,
                               cke_text_duration_typeset(cke_length_ns(hit.bar.aim)).text);
    g_string_append_printf(
        markup, "\nThe %smedian is %s.", hit.bar.step == CKE_NONE ? "first sample's " : "",
        cke_text_duration_typeset(cke_scene_median_step_ns(scene, hit.strip)).text);
    if (scene->documents->len > 1)
        append_line(markup, "", cke_scene_document(scene, hit.strip)->name);
    append_line(markup, "style='italic'",
                "Click to go there; [ and ] go on, and End to the slowest.");
}

static void describe_predicted(GString *markup, const CkeScene *scene, CkeHit hit)
{
    CkeDocument *document = cke_scene_document(scene, hit.band->document);
    append_line(markup, "weight='bold'",
                cke_document_shape_label(document, &document->trace->shapes[hit.predicted->shape]));
    g_string_append_printf(
        markup, "\nAbout %s, as an estimate.",
        cke_text_duration_typeset(hit.predicted->end_ns - hit.predicted->start_ns).text);
    if (hit.band->rows > 1)
        append_line(markup, "", "The rows below a queue's first stand for other queues.");
}

static void describe_label(GString *markup, const CkeScene *scene, const CkeBand *band)
{
    g_autofree char *section = cke_section_title(scene, band);
    append_line(markup, "weight='bold'", band->lane->label);
    append_line(markup, "", section);
    if (!cke_scene_is_estimate(scene, band->section))
        append_line(markup, "style='italic'",
                    band->is_pinned ? "Click to unpin it." : "Click to pin it at the top.");
}

/* An idle gap says more than anything else that the place has. */
static void describe_lane(GString *markup, const CkeScene *scene, CkeHit hit, int x)
{
    CkeGap gap;
    g_auto(CkeDetails) details = {0};
    if (cke_gap_at(scene, hit.band, cke_scene_time(scene, x + 0.5), &gap) &&
        (double)cke_length_ns(gap.time) >= cke_scene_ns_per_pixel(scene))
        details = cke_gap_details(scene, &gap);
    else if (hit.piece)
        details = cke_path_details(scene, hit.band->document, hit.piece);
    else if (hit.band->lane->kind == CKE_LANE_RUNNING)
        describe_running(markup, scene, hit.band, x);
    describe(markup, &details);
}

static gboolean on_query(CkeWindow *window, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
    if (!window->scene || by_keyboard)
        return false;
    const CkeScene *scene = window->scene;
    CkeHit hit = cke_scene_hit(scene, x, y);
    g_autoptr(GString) markup = g_string_new(NULL);
    if (hit.item.kind != CKE_ITEM_NONE)
        describe_item(markup, scene, hit);
    else if (hit.predicted)
        describe_predicted(markup, scene, hit);
    else if (hit.area == CKE_HIT_STEP)
        describe_step(markup, scene, hit);
    else if (hit.area == CKE_HIT_HEADING && cke_scene_is_estimate(scene, hit.band->section))
        g_string_append(markup, "Click to hide the estimate");
    else if (hit.area == CKE_HIT_HEADING)
        g_string_append(markup, cke_scene_is_folded(scene, hit.band->section)
                                    ? "Click to show every lane"
                                    : "Click to fold");
    else if (hit.area == CKE_HIT_LABEL)
        describe_label(markup, scene, hit.band);
    else if (hit.band)
        describe_lane(markup, scene, hit, x);
    else if (hit.area == CKE_HIT_RULER)
        g_string_append(markup,
                        "Drag to select time. W and S zoom, A and D pan; F1 lists the rest.");
    gtk_tooltip_set_markup(tooltip, markup->str);
    /* It appears beside this area, which would otherwise be the whole widget. */
    gtk_tooltip_set_tip_area(tooltip, &(GdkRectangle){x - 8, y - 8, 16, 16});
    return markup->len > 0;
}

void cke_tooltip_init(CkeWindow *window)
{
    GtkWidget *area = cke_window_get(window, "area");
    gtk_widget_set_has_tooltip(area, true);
    g_signal_connect_swapped(area, "query-tooltip", G_CALLBACK(on_query), window);
}
