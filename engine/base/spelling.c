#include "base/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST = 64 }; // Only this much of a name is compared.

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// The Damerau-Levenshtein distance: edits[i][k] turns i letters of `a` into k letters of `b`.
static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    unsigned char edits[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t k = 0; k <= columns; k++) {
            size_t best = i + k;
            if (i > 0 && k > 0) {
                best = least(edits[i - 1][k], edits[i][k - 1]) + 1;
                best = least(best, edits[i - 1][k - 1] + !same(a[i - 1], b[k - 1]));
            }
            if (i > 1 && k > 1 && same(a[i - 1], b[k - 2]) && same(a[i - 2], b[k - 1]))
                best = least(best, edits[i - 2][k - 2] + 1);
            edits[i][k] = (unsigned char)best;
        }
    }
    return edits[rows][columns];
}

void vl_spelling_offer(vl_spelling *spelling, const char *name)
{
    const size_t edits = edit_distance(spelling->given, name);
    if (!spelling->nearest || edits < spelling->edits ||
        (edits == spelling->edits && strcmp(name, spelling->nearest) < 0)) {
        spelling->nearest = name;
        spelling->edits = edits;
    }
}

const char *vl_nearest_name(const char *given, const char *const *names)
{
    vl_spelling spelling = {.given = given};
    for (; *names; names++)
        vl_spelling_offer(&spelling, *names);
    return spelling.nearest;
}
