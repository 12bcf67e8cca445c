#include "timeline/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_SECONDS 0.004
#define CLOSED_SECONDS 0.015 ///< For the other files of a "save all" to follow.
#define UNSURE_SECONDS 0.04  ///< Where the file system cannot tell whether the editor has finished.
#define PATIENT_SECONDS 0.5  ///< For a file that is gone, empty or still open for writing.

enum { MOST_WATCHED = 4096 };

typedef struct stamp {
    int64_t inode, size, changed_seconds, changed_nanoseconds;
} stamp;

struct vl_watched {
    const char *path;
    stamp stamp;
    double changed_at; ///< When it was last seen to change; 0 once that has been told.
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

static void watch_new_files(vl_watch *watch, const vl_sources *sources, double now)
{
    while (watch->sources_seen < sources->files.count && watch->files.count < MOST_WATCHED) {
        const vl_kept_file *source = &sources->files.items[watch->sources_seen++];
        if (!source->watch || is_watched(watch, source->watch)) continue;
        struct vl_watched *file = vl_array_push(sources->arena, &watch->files);
        *file = (struct vl_watched){.path = source->watch, .stamp = stamp_of(source->watch)};
        // It may have been saved between being read and being watched.
        if (vl_kept_file_is_stale(sources, source)) file->changed_at = now;
    }
}

/// How long a file that has changed must stay still before it is taken to be complete.
static double patience_for(const struct vl_watched *file)
{
    if (file->stamp.size == 0) return PATIENT_SECONDS;
    const int descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) return UNSURE_SECONDS;
    // A read lease is refused while anyone has the file open for writing. Should a writer come in
    // the instant that it is held, the signal for that is one which is ignored.
    const bool is_closed =
        fcntl(descriptor, F_SETSIG, SIGURG) == 0 && fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0;
    const bool is_open = !is_closed && errno == EAGAIN;
    close(descriptor);
    return is_closed ? CLOSED_SECONDS : (is_open ? PATIENT_SECONDS : UNSURE_SECONDS);
}

bool vl_watch_poll(vl_watch *watch, const vl_sources *sources, double now)
{
    if (now - watch->last_poll < POLL_SECONDS) return false;
    watch->last_poll = now;
    watch_new_files(watch, sources, now);

    bool changed = false, settled = true;
    for (uint32_t i = 0; i < watch->files.count; i++) {
        struct vl_watched *file = &watch->files.items[i];
        const stamp present = stamp_of(file->path);
        if (memcmp(&present, &file->stamp, sizeof present) != 0) file->changed_at = now;
        file->stamp = present;
        if (file->changed_at == 0) continue;
        changed = true;
        const double still = now - file->changed_at;
        settled = settled && still >= CLOSED_SECONDS && still >= patience_for(file);
    }
    for (uint32_t i = 0; changed && settled && i < watch->files.count; i++)
        watch->files.items[i].changed_at = 0;
    return changed && settled;
}
