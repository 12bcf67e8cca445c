// The files that the build puts into the binary: scripts/, shaders/ and fonts/.
#pragma once

#include <stddef.h>

typedef struct vl_embedded_file {
    const char *name; ///< As in a checkout: "scripts/runtime/events.lua".
    const char *data; ///< With a NUL after it.
    size_t size;
} vl_embedded_file;

/// Sorted by name.
extern const vl_embedded_file vl_embedded_files[];
extern const size_t vl_embedded_count;

/// NULL if there is no such file.
const vl_embedded_file *vl_embedded_find(const char *name);
