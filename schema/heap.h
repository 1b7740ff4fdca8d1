/* A binary heap in a plain array, with its first entry at 0. GLib's ordered containers allocate for
 * each entry, which sweeps over millions of operations cannot afford. */
#pragma once

#include <stddef.h>

/* Defines NAME_insert(), which needs room for one more than the `count` entries, and NAME_remove(),
 * which returns the first. `precedes` takes two entries. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `Entry` is a type */
#define CKE_DEFINE_HEAP(name, Entry, precedes)                                                     \
    static inline void name##_insert(Entry *entries, size_t count, Entry entry)                    \
    {                                                                                              \
        size_t at = count;                                                                         \
        for (; at > 0 && precedes(entry, entries[(at - 1) / 2]); at = (at - 1) / 2)                \
            entries[at] = entries[(at - 1) / 2];                                                   \
        entries[at] = entry;                                                                       \
    }                                                                                              \
    static inline Entry name##_remove(Entry *entries, size_t count)                                \
    {                                                                                              \
        Entry first = entries[0];                                                                  \
        size_t last = count - 1;                                                                   \
        size_t at = 0;                                                                             \
        for (size_t child = 1; child < last; child = 2 * at + 1) {                                 \
            child += child + 1 < last && precedes(entries[child + 1], entries[child]);             \
            if (!precedes(entries[child], entries[last]))                                          \
                break;                                                                             \
            entries[at] = entries[child];                                                          \
            at = child;                                                                            \
        }                                                                                          \
        entries[at] = entries[last];                                                               \
        return first;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
