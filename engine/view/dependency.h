// A file that the window has made something from, and whether it has been saved since.
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "io/files.h"

/// All zeroes has not been read.
typedef struct vl_dependency {
    char *watch;
    uint64_t stamp, seen; ///< Of the file: when it was read, and at the last look.
} vl_dependency;

/// It is watched from now on, even if the read fails.
vl_read_status vl_dependency_read(vl_dependency *dependency, vl_arena *arena, vl_reader reader,
                                  const char *mount, const char *path, vl_file *file,
                                  vl_error *error);
/// True once for each save, when two calls in a row find the same new file: not half of one.
bool vl_dependency_changed(vl_dependency *dependency);
