"""A small window in the corner of the screen, from which the given URI can be dragged."""

import ctypes
import sys
from ctypes import c_char_p, c_void_p

BUTTON_1, COPY, POPUP = 1 << 8, 1 << 1, 1

gtk = ctypes.CDLL("libgtk-3.so.0")
gtk.gtk_window_new.restype = c_void_p


@ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_void_p)
def give(_widget, _context, selection):
    gtk.gtk_selection_data_set_uris(c_void_p(selection), (c_char_p * 2)(sys.argv[1].encode()))


gtk.gtk_init(None, None)
window = c_void_p(gtk.gtk_window_new(POPUP))
gtk.gtk_drag_source_set(window, BUTTON_1, None, 0, COPY)
gtk.gtk_drag_source_add_uri_targets(window)
gtk.g_signal_connect_data(window, b"drag-data-get", give, None, None, 0)
gtk.gtk_widget_show_now(window)
print("shown", flush=True)
gtk.gtk_main()
