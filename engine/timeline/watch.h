// Notices when a file that the run has read is saved.
//
// It polls by path, so it follows a file through renames, removals and network mounts, where a
// watch on the file itself would be lost. It waits until a change has settled, so as not to read
// half a file.
#pragma once

#include "timeline/sources.h"

/// All zeroes is a new one. The arena of the sources owns it.
typedef struct vl_watch {
    vl_array(struct vl_watched) files;
    uint32_t sources_seen;
    double last_poll;
} vl_watch;

/// True once for each save. `now` is in real seconds.
bool vl_watch_poll(vl_watch *watch, const vl_sources *sources, double now);
