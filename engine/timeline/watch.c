#include "timeline/watch.h"

#include <string.h>
#include <sys/stat.h>

#define POLL_SECONDS 0.004
#define SETTLE_SECONDS 0.04
/// A file that has gone or is empty is most likely in the middle of being saved.
#define PATIENT_SECONDS 0.5

enum { MOST_WATCHED = 4096 };

typedef struct stamp {
    int64_t inode, size, changed_seconds, changed_nanoseconds;
} stamp;

struct vl_watched {
    const char *path;
    stamp stamp;
    bool emptied; ///< By the change that has yet to settle.
};

static stamp stamp_of(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0) return (stamp){0};
    // A folder's times change with every swap file that an editor puts in it.
    if (S_ISDIR(file.st_mode)) return (stamp){.inode = (int64_t)file.st_ino, .size = 1};
    return (stamp){(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

static bool is_watched(const vl_watch *watch, const char *path)
{
    for (uint32_t i = 0; i < watch->files.count; i++)
        if (strcmp(watch->files.items[i].path, path) == 0) return true;
    return false;
}

/// Returns whether any of them was saved between being read and being watched.
static bool watch_new_files(vl_watch *watch, const vl_sources *sources)
{
    bool changed = false;
    while (watch->sources_seen < sources->files.count && watch->files.count < MOST_WATCHED) {
        const vl_kept_file *source = &sources->files.items[watch->sources_seen++];
        if (!source->watch || is_watched(watch, source->watch)) continue;
        struct vl_watched *file = vl_array_push(sources->arena, &watch->files);
        *file = (struct vl_watched){.path = source->watch, .stamp = stamp_of(source->watch)};
        if (!vl_kept_file_is_stale(sources, source)) continue;
        changed = true;
        file->emptied = file->stamp.size == 0;
    }
    return changed;
}

bool vl_watch_poll(vl_watch *watch, const vl_sources *sources, double now)
{
    if (now - watch->last_poll < POLL_SECONDS) return false;
    watch->last_poll = now;

    bool changed = watch_new_files(watch, sources), emptied = false;
    for (uint32_t i = 0; i < watch->files.count; i++) {
        struct vl_watched *file = &watch->files.items[i];
        const stamp present = stamp_of(file->path);
        if (memcmp(&present, &file->stamp, sizeof present) != 0) {
            changed = true;
            file->stamp = present;
            file->emptied = present.size == 0;
        }
        emptied = emptied || file->emptied;
    }
    if (changed) watch->settled = now + (emptied ? PATIENT_SECONDS : SETTLE_SECONDS);
    if (watch->settled == 0 || now < watch->settled) return false;

    watch->settled = 0;
    for (uint32_t i = 0; i < watch->files.count; i++)
        watch->files.items[i].emptied = false;
    return true;
}
