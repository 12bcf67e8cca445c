// Making a run's simulation, and what that calls back: hits, steps, events from `draw`, and the
// question of whether to stop.
#include "timeline/run_state.h"

/// Real seconds. An action that ends sooner is let finish, which is simpler than undoing it.
#define GRACE_SECONDS 0.2

enum {
    MOST_MESSAGES = 256,
    HITS_SHOWN = 64, ///< Of projectiles in a step: enough for a window's flashes and marks.
};

/// Whether the observer sees the step from that tick.
static bool is_shown(const vl_run *run, uint64_t tick)
{
    const vl_playback *p = &run->playback;
    const bool is_catching_up =
        run->is_acting && p->view && !p->resimulates && p->simulated + 1 < p->shown;
    return tick >= run->shown_from && !is_catching_up;
}

static void on_hit(void *context, const vl_hit *hit, const char *const kinds[2],
                   const char *const names[2])
{
    vl_run *run = context;
    if (run->wants_hit_names) {
        const vl_hit_record record = vl_hit_record_of(run->sim->world, hit, kinds, names);
        if (run->hit_log.output.stream && !run->muted)
            vl_hit_log_add(&run->hit_log, run->sim->now.tick, &record);
        vl_track_hit(run, &record);
    }
    if (run->observer.hit && is_shown(run, run->sim->now.tick))
        run->observer.hit(run->observer.context, run, hit);
}

static void before_step(void *context)
{
    vl_run *run = context;
    vl_track_before_step(run);
    vl_track_note_wants(run);
    run->wanted_hits = run->options.events ? UINT32_MAX
                                           : (uint32_t)vl_max(vl_track_room_for_hits(run),
                                                              run->has_window ? HITS_SHOWN : 0);
}

static void after_step(void *context, bool is_new)
{
    vl_run *run = context;
    vl_hit_log_catch_up(&run->hit_log); // So that the step's time shows it, if the log lags.
    if (is_new) vl_track_history(run, VL_FRAME_STEP);
    if (run->observer.stepped && is_shown(run, run->sim->now.tick - 1))
        run->observer.stepped(run->observer.context, run);
}

static bool user_asks_to_stop(const vl_run *run, double seconds)
{
    return (run->options.interrupt && *run->options.interrupt) ||
           (run->observer.busy && run->observer.busy(run->observer.context, seconds));
}

static bool should_stop(void *context)
{
    vl_run *run = context;
    const double busy = vl_real_time() - run->interruptible_since;
    const bool is_overdue = run->is_stepping && busy > run->options.step_timeout;
    const bool stops = is_overdue || (busy > GRACE_SECONDS && user_asks_to_stop(run, busy));
    if (is_overdue) run->is_overdue = true;
    if (stops) run->interruptible_since = INFINITY; // Undoing it must not be interrupted in turn.
    return stops;
}

static void on_message(void *context, const char *bytes, size_t size)
{
    vl_run *run = context;
    // While it is paused, `draw` goes on and nothing is delivered.
    if (run->options.replay || run->messages.count == MOST_MESSAGES) return;
    if (run->messages.count == MOST_MESSAGES - 1)
        vl_run_notify(run, VL_NOTICE_INFO,
                      "%d events from `draw` are waiting for a step; any more are dropped",
                      MOST_MESSAGES);
    const char *copy = vl_arena_copy(run->arena, bytes, size);
    *vl_array_push(run->arena, &run->messages) =
        (vl_action){.kind = VL_DO_MESSAGE, .size = (uint32_t)size, .data = copy};
}

bool vl_run_new_simulation(vl_run *run, vl_error *error)
{
    const vl_setup *setup = &run->setup;
    const bool wants_hits = run->options.events || run->options.record || run->has_window;
    const bool can_stop =
        run->options.interrupt || run->observer.busy || isfinite(run->options.step_timeout);
    const vl_simulation_def def = {.script = {.main = setup->main,
                                              .name = run->files ? vl_files_name(run->files) : NULL,
                                              .mods = setup->mods,
                                              .sets = setup->settings,
                                              .args = setup->args,
                                              .seed = setup->seed,
                                              .is_replay = run->options.replay != NULL,
                                              .hz = setup->hz,
                                              .timeout = run->options.script_timeout,
                                              .memory_limit = setup->script_memory,
                                              .output = {run, vl_run_print},
                                              .notices = {run, vl_run_warn},
                                              .log = {run, vl_results_log},
                                              .messages = {run, on_message},
                                              .tap = {run, &run->wanted_hits, &run->wants_hit_names,
                                                      wants_hits ? on_hit : NULL},
                                              .context = run,
                                              .should_stop = can_stop ? should_stop : NULL,
                                              .canvas = run->canvas,
                                              .shapes = run->shapes},
                                   .sources = &run->sources,
                                   .threads = run->options.threads,
                                   .rewinds = setup->rewinds || run->options.interactive,
                                   .has_checkpoint = can_stop,
                                   .rewind_memory = run->options.rewind_memory,
                                   .keeps_hits = run->has_window,
                                   .context = run,
                                   .stepping = before_step,
                                   .stepped = after_step};
    vl_simulation *sim = vl_simulation_create(&def, error);
    if (!sim) return false;
    run->sim = sim;
    if (run->observer.created) run->observer.created(run->observer.context, run);
    return true;
}
