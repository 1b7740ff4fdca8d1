#include "viewer/timeline/theme.h"

CkeTheme cke_theme_derive(CkeColour background, CkeColour text, CkeColour accent)
{
    bool dark = cke_colour_lightness(background) < 0.5;
    CkeColour overlap = dark ? 0x3ecf9e : 0x12a37a;
    CkeColour alone = cke_colour_mix(background, dark ? 0xa9b8cc : 0x5b6f8a, 0.55);
    return (CkeTheme){
        .background = background,
        .text = text,
        .muted = cke_colour_mix(background, text, 0.68),
        .heading = cke_colour_mix(background, text, 0.045),
        .rule = cke_colour_mix(background, text, 0.075),
        .border = cke_colour_mix(background, text, 0.2),
        .accent = dark ? cke_colour_mix(accent, 0xffffff, 0.4) : accent,
        .blocker = dark ? 0xff7b72 : 0xc01c28,
        .alone = alone,
        .alone_peak = cke_colour_mix(background, alone, 0.55),
        .overlap_peak = cke_colour_mix(background, overlap, 0.35),
        .overlap = overlap,
        .tint = cke_colour_mix(background, overlap, dark ? 0.17 : 0.14),
        .warning = dark ? 0xc79a2e : 0xf6cf65,
        .call = dark ? 0x66748a : 0xb4c0d3,
        .range = dark ? 0x574f70 : 0xdcd5ee,
    };
}

CkeTheme cke_theme_default(bool dark)
{
    return dark ? cke_theme_derive(0x242428, 0xeeeeec, 0x3584e4)
                : cke_theme_derive(0xffffff, 0x22262a, 0x3584e4);
}
