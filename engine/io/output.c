#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_with_errno(const vl_output *output, vl_error *error)
{
    return vl_fail(error, "cannot write %s: %s", output->path, strerror(errno));
}

/// Redirected to a file, /dev/stdout is one that must be added to, not replaced.
static int standard_stream_for(const struct stat *file)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat other;
        if (fstat(descriptor, &other) == 0 && other.st_dev == file->st_dev &&
            other.st_ino == file->st_ino)
            return descriptor;
    }
    return -1;
}

static int create_temporary(vl_output *output)
{
    enum { TRIES = 100, NAME_TAIL = 100 };
    const char *slash = strrchr(output->target, '/');
    const char *name = slash ? slash + 1 : output->target;
    const size_t length = strlen(name);
    const char *tail = name + (length > NAME_TAIL ? length - NAME_TAIL : 0);
    for (int attempt = 0; attempt < TRIES; attempt++) {
        char path[PATH_MAX + 2 * NAME_TAIL];
        snprintf(path, sizeof path, "%.*s.volley-%d-%d-%s", (int)(name - output->target),
                 output->target, (int)getpid(), attempt, tail);
        const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 && !(output->temporary = strdup(path))) vl_out_of_memory();
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
    return -1;
}

static int open_descriptor(vl_output *output)
{
    struct stat old;
    const bool exists = stat(output->path, &old) == 0;
    if (!exists && (errno != ENOENT || !output->path[0])) return -1;
    if (exists && standard_stream_for(&old) >= 0)
        return fcntl(standard_stream_for(&old), F_DUPFD_CLOEXEC, 0);
    if (exists && !S_ISREG(old.st_mode)) return open(output->path, O_WRONLY | O_CLOEXEC);
    if (exists && access(output->path, W_OK) != 0) return -1;

    output->target = exists ? realpath(output->path, NULL) : strdup(output->path);
    if (!output->target) return -1;
    const int descriptor = create_temporary(output);
    if (exists && descriptor >= 0) fchmod(descriptor, old.st_mode & 0777);
    return descriptor;
}

bool vl_output_open(vl_output *output, const char *path, vl_error *error)
{
    *output = (vl_output){.path = strdup(path)};
    if (!output->path) vl_out_of_memory();
    const int descriptor = open_descriptor(output);
    if (descriptor < 0) {
        fail_with_errno(output, error);
        vl_output_discard(output);
        return false;
    }
    output->stream = fdopen(descriptor, "w");
    if (!output->stream) vl_out_of_memory();
    return true;
}

bool vl_output_flush(vl_output *output, vl_error *error)
{
    if (fflush(output->stream) != 0) return fail_with_errno(output, error);
    if (!ferror(output->stream)) return true;
    // The stream has forgotten why an earlier write failed. Another one finds out.
    if (fputc('\n', output->stream) == EOF || fflush(output->stream) != 0)
        return fail_with_errno(output, error);
    return vl_fail(error, "cannot write %s: part of it was lost", output->path);
}

static bool put_in_place(vl_output *output, vl_error *error)
{
    if (!vl_output_flush(output, error)) return false;
    if (!output->temporary) return true;
    // Only a file that replaces another is worth waiting for the disk.
    const bool replaces = access(output->target, F_OK) == 0;
    if (replaces && fdatasync(fileno(output->stream)) != 0) return fail_with_errno(output, error);
    if (rename(output->temporary, output->target) != 0) return fail_with_errno(output, error);
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

bool vl_output_share(vl_output *output, vl_error *error)
{
    struct stat old;
    const bool waits = output->temporary && stat(output->target, &old) == 0 && old.st_size > 0;
    return waits ? vl_output_flush(output, error) : put_in_place(output, error);
}

bool vl_output_close(vl_output *output, vl_error *error)
{
    bool ok = put_in_place(output, error);
    if (fclose(output->stream) != 0 && ok) ok = fail_with_errno(output, error);
    output->stream = NULL;
    vl_output_discard(output);
    return ok;
}

void vl_output_discard(vl_output *output)
{
    if (output->stream) fclose(output->stream);
    if (output->temporary) unlink(output->temporary);
    free(output->path);
    free(output->target);
    free(output->temporary);
    *output = (vl_output){0};
}

bool vl_write_file(const char *path, const void *data, size_t size, vl_error *error)
{
    vl_output output;
    if (!vl_output_open(&output, path, error)) return false;
    fwrite(data, 1, size, output.stream);
    return vl_output_close(&output, error);
}
