#include "viewer/window/banner.h"

#include "report/explain/overview.h"
#include "viewer/window/findings.h"
#include "viewer/window/widgets.h"

enum {
    SHOWN_WARNINGS = 3,
    PART_INDENT = 34,
    PART_GAP = 4,
};

static void on_verdict_clicked(CkeWindow *window, GtkWidget *button)
{
    cke_findings_show_best(window,
                           GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(button), "document")));
}

static const char *grade_of(const CkeOverlap *total)
{
    if (total->kernels == 0)
        return "none";
    if (total->kernel_overlap_ns == 0)
        return "serial";
    return total->kernel_overlap_ns < total->kernel_busy_ns / 2 ? "partial" : "overlapped";
}

/* Returns a new line of the banner, which shows the document's best finding when it is clicked. */
static GtkWidget *add_line(CkeWindow *window, unsigned document, const char *grade)
{
    GtkWidget *line = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10);
    GtkWidget *dot = g_object_new(GTK_TYPE_BOX, "valign", GTK_ALIGN_CENTER, NULL);
    cke_widget_add_class(dot, "dot");
    cke_widget_add_class(dot, grade);
    gtk_container_add(GTK_CONTAINER(line), dot);
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "relief", GTK_RELIEF_NONE, "focus-on-click",
                                     FALSE, "child", line, NULL);
    g_object_set_data(G_OBJECT(button), "document", GUINT_TO_POINTER(document));
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_verdict_clicked), window);
    gtk_container_add(cke_window_get(window, "verdicts"), button);
    return line;
}

static void add_verdict(CkeWindow *window, unsigned index)
{
    const CkeDocument *document = cke_scene_document(window->scene, index);
    GtkWidget *line = add_line(window, index, grade_of(&document->total));
    if (window->scene->documents->len > 1)
        cke_line_add(line, document->name, "dim-label");
    cke_line_add(line, document->verdict, "strong");

    g_autofree char *best = document->explanation ? cke_overview_best(document->explanation) : NULL;
    if (best) {
        cke_line_add(line, best, NULL);
        gtk_container_add(GTK_CONTAINER(line),
                          gtk_image_new_from_icon_name("go-next-symbolic", GTK_ICON_SIZE_BUTTON));
    }

    g_autofree char *part = cke_document_part_text(document);
    if (!part)
        return;
    g_autofree char *text = g_strdup_printf(
        "Findings, tables and search are of a sample, %s. Go to another step, or zoom in, to load "
        "that part of the %s.",
        part, cke_text_count(document->trace->part.operation_count, "operation").text);
    g_object_set(cke_line_add(cke_window_get(window, "verdicts"), text, "dim-label"),
                 "margin-start", PART_INDENT, "margin-bottom", PART_GAP, NULL);
}

static void add_job(CkeWindow *window, const CkeShownJob *job)
{
    GtkWidget *line =
        add_line(window, job->straggler_document, job->has_straggler ? "serial" : "none");
    g_object_set(cke_line_add(line, job->headline, "strong"), "ellipsize", PANGO_ELLIPSIZE_NONE,
                 NULL);
    GtkWidget *verdict = cke_sentence_add(line, "", job->verdict, NULL);
    g_object_set(verdict, "wrap", FALSE, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    g_autofree char *notes = g_strjoinv("\n", job->notes);
    g_autofree char *all = g_strconcat(job->verdict, *notes ? "\n" : "", notes, NULL);
    gtk_widget_set_tooltip_text(verdict, all);
}

static void refresh(CkeWindow *window)
{
    const CkeShownJob *job = cke_scene_job(window->scene);
    cke_container_clear(cke_window_get(window, "verdicts"));
    if (job)
        add_job(window, job);
    /* A file for each rank would give too many lines. */
    unsigned count = window->scene->documents->len;
    for (unsigned i = 0; (!job || count == 1) && i < count; i++)
        add_verdict(window, i);
    gtk_widget_show_all(cke_window_get(window, "verdicts"));
}

static void show_warnings(CkeWindow *window)
{
    const CkeScene *scene = window->scene;
    GtkWidget *lines = cke_window_get(window, "warnings");
    cke_container_clear(lines);
    unsigned count = 0;
    for (unsigned i = 0; i < scene->documents->len; i++) {
        const CkeDocument *document = cke_scene_document(scene, i);
        for (char **warning = document->warnings; document->is_doubtful && *warning; warning++) {
            if (count++ >= SHOWN_WARNINGS)
                continue;
            g_autofree char *text = scene->documents->len > 1
                                        ? g_strconcat(document->name, ": ", *warning, NULL)
                                        : g_strdup(*warning);
            g_object_set(cke_sentence_add(lines, "", text, NULL), "lines", 2, "ellipsize",
                         PANGO_ELLIPSIZE_END, NULL);
        }
    }
    if (count > SHOWN_WARNINGS) {
        g_autofree char *more =
            g_strdup_printf("And %u more, under Findings.", count - SHOWN_WARNINGS);
        cke_sentence_add(lines, "", more, NULL);
    }
    gtk_widget_set_visible(cke_window_get(window, "warning_bar"), count > 0);
}

void cke_banner_init(CkeWindow *window)
{
    cke_window_watch(window, CKE_CHANGED_SCENE, show_warnings);
    cke_window_watch(window, CKE_CHANGED_FINDINGS, refresh);
}
