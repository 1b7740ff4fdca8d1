#include "viewer/window/keys.h"

#include "viewer/window/commands.h"

static bool has_key(const CkeCommand *command, const GdkEventKey *event)
{
    guint pressed =
        gdk_keyval_to_lower(event->keyval == GDK_KEY_KP_Enter ? GDK_KEY_Return : event->keyval);
    GdkModifierType held = event->state & gtk_accelerator_get_default_mod_mask();
    /* Some keyboards need Shift for a digit or a sign. */
    if (g_unichar_isgraph(gdk_keyval_to_unicode(pressed)))
        held &= ~GDK_SHIFT_MASK;
    g_auto(GStrv) accelerators = g_strsplit(command->keys ? command->keys : "", " ", -1);
    for (char **accelerator = accelerators; *accelerator; accelerator++) {
        guint key = 0;
        GdkModifierType modifiers = 0;
        gtk_accelerator_parse(*accelerator, &key, &modifiers);
        if (key == pressed && modifiers == held)
            return true;
    }
    return false;
}

/* Text belongs to the search box, Enter, the arrows and paging keys to buttons and lists, and Esc
 * to menus. */
static bool belongs_to_focus(const CkeWindow *window, const GdkEventKey *event)
{
    GtkWidget *focus = gtk_window_get_focus(window->top);
    if (!focus || focus == cke_window_get(window, "area") || event->state & GDK_CONTROL_MASK)
        return false;
    if (gtk_widget_get_ancestor(focus, GTK_TYPE_POPOVER))
        return true;
    bool is_text = g_unichar_isprint(gdk_keyval_to_unicode(event->keyval));
    bool is_arrow = event->keyval >= GDK_KEY_Home && event->keyval <= GDK_KEY_End;
    bool is_enter = event->keyval == GDK_KEY_Return || event->keyval == GDK_KEY_KP_Enter;
    return is_arrow || (GTK_IS_EDITABLE(focus) ? is_text : is_enter);
}

static gboolean on_key(CkeWindow *window, const GdkEventKey *event)
{
    if (belongs_to_focus(window, event))
        return GDK_EVENT_PROPAGATE;
    for (const CkeCommand *command = cke_commands; command->run; command++) {
        if (cke_command_is_enabled(window, command) && has_key(command, event)) {
            cke_command_run(window, command);
            return GDK_EVENT_STOP;
        }
    }
    return GDK_EVENT_PROPAGATE;
}

void cke_keys_init(CkeWindow *window)
{
    g_signal_connect_swapped(window->top, "key-press-event", G_CALLBACK(on_key), window);
}
