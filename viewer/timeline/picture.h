/* A scene as a PNG, SVG or PDF file, with a title, the ruler, all lanes and the whole legend. */
#pragma once

#include "viewer/timeline/scene.h"

#define CKE_PICTURE_ERROR g_quark_from_static_string("cke-picture-error")

enum {
    CKE_PICTURE_MIN_SIZE = 200,
    CKE_PICTURE_MAX_SIZE = 8000,
};

typedef struct {
    int width;  /* in logical pixels; a PNG has twice as many each way */
    int height; /* 0 for as much as the lanes need */
    CkeTheme theme;
} CkePictureOptions;

/* Whether the path ends in the extension of a format. */
bool cke_picture_check_path(const char *path, GError **error);

/* Shows the scene's view and selection, and leaves the scene as it was. The file is replaced whole
 * or not at all, by cke_destination_replace(). */
bool cke_picture_write(const CkeScene *scene, const char *path, CkePictureOptions options,
                       GError **error);
