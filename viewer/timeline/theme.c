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
        .waiting = dark ? 0x4a2427 : 0xfbe0e0,
        .data = dark ? 0xd2a8ff : 0x8239c4,
        .slow = 0xe69f00,
        .estimate = cke_colour_mix(background, 0xe6b800, 0.11),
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

CkeColour cke_theme_line(const CkeTheme *theme, CkeLine line)
{
    switch (line) {
    case CKE_LINE_KERNELS:
        return 0x54779f;
    case CKE_LINE_COMMUNICATION:
        return 0x2f9e9e;
    case CKE_LINE_TRANSFERS:
        return 0x8494a7;
    case CKE_LINE_HANDOVER:
        return cke_colour_mix(theme->background, 0x54779f, 0.4);
    case CKE_LINE_TRACING:
        return cke_colour_mix(theme->background, theme->text, 0.2);
    case CKE_CAUSE_UNEXPLAINED:
        return cke_colour_mix(theme->background, theme->text, 0.5);
    case CKE_CAUSE_HOST_WORK:
        return 0xf0a060;
    case CKE_CAUSE_LAUNCH_BOUND:
        return 0xf0d95b;
    case CKE_CAUSE_HOST_SYNC:
        return 0xc4304b;
    case CKE_CAUSE_BLOCKING_COPY:
    case CKE_CAUSE_PAGEABLE_COPY:
        return line == CKE_CAUSE_BLOCKING_COPY ? 0xb0508a : 0xdd94bd;
    default: {
        /* A step seldom has two of the rarer causes, so they share a few colours. */
        static const CkeColour others[] = {0x80352a, 0xee8a8a, 0x9c6b30, 0x9467bd};
        return others[line % G_N_ELEMENTS(others)];
    }
    }
}
