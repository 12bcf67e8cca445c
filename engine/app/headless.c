#include <stdio.h>

#include "app/commands.h"
#include "base/stopwatch.h"

#define LONGEST_SLEEP 0.005 ///< Seconds, so that a save is soon noticed.

volatile sig_atomic_t vl_interrupt;

static void note_interrupt(int number)
{
    vl_interrupt = number;
}

void vl_catch_interrupts(void)
{
    vl_interrupt = 0;
    const struct sigaction once = {.sa_handler = note_interrupt,
                                   .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
}

int vl_complain(const vl_error *error)
{
    if (error->message[0]) fprintf(stderr, "volley: %s\n", error->message);
    return 1;
}

static void keep_real_time(vl_run *run)
{
    for (double last = vl_real_time(); !vl_run_state(run).ended && !vl_interrupt;) {
        const double pause = vl_min(vl_run_state(run).wait, LONGEST_SLEEP);
        nanosleep(&(struct timespec){.tv_nsec = (long)(pause * 1e9)}, NULL);
        const double now = vl_real_time();
        vl_run_advance(run, now - last);
        last = now;
    }
}

int vl_headless(const vl_run_options *options)
{
    vl_error error;
    vl_catch_interrupts();
    vl_run *run = vl_run_open(options, NULL, &error);
    if (!run) return vl_complain(&error);
    if (options->watch) keep_real_time(run);
    while (!vl_interrupt && vl_run_step(run)) {
    }
    return vl_run_close(run);
}
