/* The window that its parts, such as the timeline and the tables, are built into. There is one, and
 * it lives until the process ends. Its fixed widgets are laid out in window.ui.
 *
 * A part changes the scene and calls cke_window_refresh() with what it changed. That calls the
 * parts that watch for such a change. Everything runs on GTK's thread, except the tasks that load,
 * explain, fill tables and export, which only read. */
#pragma once

#include "viewer/timeline/scene.h"

#include <gtk/gtk.h>

typedef struct CkeArea CkeArea;
typedef struct CkeScope CkeScope;
typedef struct CkeTables CkeTables;

typedef enum {
    CKE_PANEL_SIDE,
    CKE_PANEL_TABLES,
    CKE_PANEL_COUNT,
} CkePanel;

typedef struct {
    GtkBuilder *builder;
    GtkWindow *top;
    GActionMap *actions;
    CkeArea *area;
    CkeTables *tables;
    GArray *watchers;

    CkeScene *scene;              /* NULL until a trace is open */
    CkeFilter *filter;            /* that its documents were opened with */
    GCancellable *loading;        /* or NULL */
    GCancellable *explaining;     /* or NULL */
    bool hidden[CKE_PANEL_COUNT]; /* by the user */
    CkeScope *scope;              /* NULL until the traces are explained; see scope.h */
    CkeQuery *query;              /* of the search, or NULL */
    bool query_filters;           /* it was typed, so the tables show only what it finds */
    uint64_t match_count;         /* of the search */
    unsigned exports_running;
    unsigned toast_timer;
} CkeWindow;

typedef enum {
    CKE_CHANGED_ANYTHING = 1 << 0, /* every refresh has this, even while no trace is open */
    CKE_CHANGED_VIEW = 1 << 1,     /* and this, once one is */
    CKE_CHANGED_ITEM = 1 << 2,     /* the selected kernel, call or range */
    CKE_CHANGED_RANGE = 1 << 3,    /* the selected time */
    CKE_CHANGED_FINDINGS = 1 << 4,
    CKE_CHANGED_SCENE = 1 << 5, /* other traces were opened, which changes all of the above */
    CKE_CHANGED_SCOPE = 1 << 6,
    CKE_CHANGED_SEARCH = 1 << 7, /* what the tables are filtered by */
    CKE_CHANGED_LANES = 1 << 8,  /* an estimate came or went */
} CkeChange;

void cke_window_init(CkeWindow *window);

/* An object of window.ui. */
void *cke_window_get(const CkeWindow *window, const char *id);

/* `changes` are CkeChange flags. Watchers are called in the order in which they were added. */
void cke_window_watch(CkeWindow *window, unsigned changes, void (*refresh)(CkeWindow *window));
void cke_window_refresh(CkeWindow *window, unsigned changes);

/* A message in the error bar, which NULL hides; and one that goes away by itself. */
void cke_window_complain(CkeWindow *window, const char *message);
void cke_window_toast(CkeWindow *window, const char *message);

/* Where the pointer is in the timeline, or the middle of the lanes when it is elsewhere. */
GdkPoint cke_window_pointer(const CkeWindow *window);

/* Empties a panel. If the focus was in it, it goes to the timeline. */
void cke_window_clear(CkeWindow *window, GtkWidget *container);

/* A new string, such as "--from 1ms --to 2ms"; "" without a filter. */
char *cke_window_filter_text(const CkeWindow *window);

/* `page` is "findings" or "selection". */
void cke_window_show_side(CkeWindow *window, const char *page);

/* `documents` is an array of CkeDocument. */
void cke_window_set_scene(CkeWindow *window, GPtrArray *documents);
