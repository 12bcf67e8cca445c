// Finds the name that a misspelt one was meant to be.
#pragma once

#include <stddef.h>

/// Start with `{.given = name}`, offer each known name, then read `nearest`.
typedef struct vl_spelling {
    const char *given;
    const char *nearest; ///< NULL until one is offered. Of equals, the first in the alphabet.
    size_t edits;        ///< Insertions, deletions, changes and swaps that lead to it.
} vl_spelling;

/// Keeps the pointer if `name` is the nearest so far. Case is ignored.
void vl_spelling_offer(vl_spelling *spelling, const char *name);

/// The nearest in a list that ends with NULL.
const char *vl_nearest_name(const char *given, const char *const *names);
