#include "view/watched.h"

#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

static uint64_t stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) return 0;
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    return XXH3_64bits(facts, sizeof facts);
}

vl_read_status vl_watched_read(vl_watched *watched, vl_arena *arena, vl_reader reader,
                               const char *mount, const char *path, vl_file *file, vl_error *error)
{
    const vl_read_status status = reader.read(reader.context, mount, path, file, error);
    // A file that is watched already keeps its stamp, so that a save during this read is noticed.
    if (file->watch && !(watched->watch && !strcmp(watched->watch, file->watch))) {
        const size_t size = strlen(file->watch) + 1;
        vl_arena_free(arena, watched->watch);
        watched->watch = memcpy(vl_arena_new(arena, size), file->watch, size);
        watched->stamp = watched->seen = stamp_of(watched->watch);
    }
    return status;
}

bool vl_watched_changed(vl_watched *watched)
{
    if (!watched->watch) return false;
    const uint64_t before = watched->seen;
    watched->seen = stamp_of(watched->watch);
    if (watched->seen != before || watched->seen == watched->stamp) return false;
    watched->stamp = watched->seen;
    return true;
}
