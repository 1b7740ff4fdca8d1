/* Where a timeline is painted: boxes, lines and text on any Cairo surface.
 *
 * Coordinates are logical pixels from the surface's corner. On an image surface boxes are written
 * straight into the pixels, since a frame can hold a hundred thousand and Cairo's cost for each
 * would dominate it. Text is always plain, never markup. */
#pragma once

#include <pango/pangocairo.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t CkeColour; /* 0xRRGGBB */

typedef struct {
    double left;
    double top;
    double right;
    double bottom;
} CkeBox;

typedef enum {
    CKE_FONT_NORMAL,
    CKE_FONT_BOLD,
    CKE_FONT_SMALL,
    CKE_FONT_COUNT,
} CkeFont;

typedef struct {
    CkeFont font;
    CkeColour colour;
    double alignment; /* 0 puts the text at the left of its box, 1 at the right */
} CkeTextStyle;

typedef struct CkeCanvas CkeCanvas;

/* A canvas keeps laid-out text from one frame to the next. */
CkeCanvas *cke_canvas_new(const char *font_family);
void cke_canvas_free(CkeCanvas *canvas);

/* Returns the width of one pixel of the surface. */
double cke_canvas_begin(CkeCanvas *canvas, cairo_surface_t *surface, CkeBox bounds);
void cke_canvas_end(CkeCanvas *canvas);

/* Replaces the clip. */
void cke_canvas_clip(CkeCanvas *canvas, CkeBox box);

void cke_canvas_fill(CkeCanvas *canvas, CkeBox box, CkeColour colour);

/* The same with rounded corners, which is too slow for boxes by the thousand. */
void cke_canvas_fill_rounded(CkeCanvas *canvas, CkeBox box, CkeColour colour);

/* Fills the box with one colour for each column of pixels, from its left edge. */
void cke_canvas_fill_columns(CkeCanvas *canvas, CkeBox box, const CkeColour *colours,
                             unsigned count);

/* Centred vertically and shortened to fit. `text` must be UTF-8. Returns the width drawn. */
double cke_canvas_text(CkeCanvas *canvas, CkeBox box, const char *text, CkeTextStyle style);
double cke_canvas_text_width(CkeCanvas *canvas, const char *text, CkeFont font);

/* For other shapes: the context, with its source set. Valid until the next call on the canvas. */
cairo_t *cke_canvas_pen(CkeCanvas *canvas, CkeColour colour, double opacity);

/* `share` of `over` and the rest of `under`. */
static inline CkeColour cke_colour_mix(CkeColour under, CkeColour over, double share)
{
    uint32_t weight = (uint32_t)(share * 256);
    uint32_t red_blue = (over & 0xff00ff) * weight + (under & 0xff00ff) * (256 - weight);
    uint32_t green = (over & 0x00ff00) * weight + (under & 0x00ff00) * (256 - weight);
    return ((red_blue & 0xff00ff00) | (green & 0x00ff0000)) >> 8;
}

/* From 0 for black to 1 for white. */
double cke_colour_lightness(CkeColour colour);

/* Dark or white, for text on that colour. */
static inline CkeColour cke_colour_ink(CkeColour fill)
{
    return cke_colour_lightness(fill) > 0.55 ? 0x14181c : 0xffffff;
}
