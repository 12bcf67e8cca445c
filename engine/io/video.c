#include "io/video.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct format {
    const char *name;
    int rate;
    const char *filter;
} format;

// A GIF counts time in hundredths of a second. Players of MP4 want even sizes and halved chroma.
static const format formats[] = {
    {"mp4", 60, "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p"},
    {"gif", 25, "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=bayer:bayer_scale=5"},
};

static const format *format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < sizeof formats / sizeof formats[0]; i++)
        if (strcasecmp(dot + 1, formats[i].name) == 0) return &formats[i];
    return NULL;
}

// In a process group of its own, so that Ctrl-C ends the run and still leaves a whole video.
static int spawn(pid_t *pid, const char *const *arguments, int input)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int failure =
        posix_spawnp(pid, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// Returns 0 or an errno. The frames go through a socket since, unlike a pipe, that can be written
// to without risking SIGPIPE.
static int start_encoder(vl_video *video, const format *kind, int width, int height)
{
    char size[32], rate[16], *target;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
    snprintf(size, sizeof size, "%dx%d", width, height);
    snprintf(rate, sizeof rate, "%d", kind->rate);
    // Without the prefix, ffmpeg could take the path for an option or an address.
    if (asprintf(&target, "file:%s",
                 video->output.temporary ? video->output.temporary : video->output.path) < 0)
        vl_out_of_memory();
    // clang-format off
    const char *const arguments[] = {
        "ffmpeg", "-y", "-loglevel", "error", "-xerror",
        "-f", "rawvideo", "-pixel_format", "rgba", "-video_size", size, "-framerate", rate, "-i", "pipe:0",
        "-vf", kind->filter, "-f", kind->name, target, NULL};
    // clang-format on
    const int failure = spawn(&video->encoder, arguments, ends[0]);
    free(target);
    close(ends[0]);
    video->socket = ends[1];
    if (failure) close(ends[1]);
    return failure;
}

bool vl_video_open(vl_video *video, const char *path, int width, int height, vl_error *error)
{
    const format *kind = format_of(path);
    *video = (vl_video){0};
    if (!kind)
        return vl_fail(error, "the video is '%s'; expected a name that ends in .mp4 or .gif", path);
    if (!vl_output_open(&video->output, path, error)) return false;
    video->rate = kind->rate;
    const int failure = start_encoder(video, kind, width, height);
    if (!failure) return true;
    vl_output_discard(&video->output);
    *video = (vl_video){0};
    if (failure == ENOENT)
        return vl_fail(error, "--video needs ffmpeg, which is not on the PATH; install it (on "
                              "Debian: apt install ffmpeg)");
    return vl_fail(error, "cannot start ffmpeg: %s", strerror(failure));
}

static bool wait_for_encoder(vl_video *video)
{
    int status = 0;
    close(video->socket);
    while (waitpid(video->encoder, &status, 0) < 0 && errno == EINTR) {
    }
    video->encoder = 0;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static bool give_up(vl_video *video, vl_error *error)
{
    vl_fail(error, "cannot write '%s': ffmpeg failed", video->output.path);
    vl_video_discard(video);
    return false;
}

bool vl_video_add(vl_video *video, const vl_image *frame, vl_error *error)
{
    const size_t size = (size_t)frame->width * (size_t)frame->height * 4;
    for (size_t done = 0; done < size;) {
        const ssize_t sent = send(video->socket, frame->pixels + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return give_up(video, error);
        if (sent > 0) done += (size_t)sent;
    }
    video->frames++;
    return true;
}

bool vl_video_close(vl_video *video, vl_error *error)
{
    return wait_for_encoder(video) ? vl_output_close(&video->output, error) : give_up(video, error);
}

void vl_video_discard(vl_video *video)
{
    if (video->encoder) {
        kill(video->encoder, SIGKILL);
        wait_for_encoder(video);
    }
    vl_output_discard(&video->output);
}
