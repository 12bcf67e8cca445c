// The inside of a run, for the files that make it up:
//
//     run.c       opening, closing and the frame      notices.c   where text goes
//     perform.c   doing one action                    results.c   the files that it writes
//     control.c   turning requests into actions       playback.c  taking them from a recording
//     commands.c  the console's commands              feed.c      each step's input
#pragma once

#include "timeline/clock.h"
#include "timeline/hit_log.h"
#include "timeline/recording.h"
#include "timeline/run.h"
#include "timeline/take.h"
#include "timeline/watch.h"

enum { VL_KEPT_NOTICES = 256 };

/// What the run's failure, if it has one, has done to it.
typedef enum vl_trouble {
    VL_NO_TROUBLE,
    VL_TROUBLE_LOADING,  ///< The old code is still in force, if there is any.
    VL_TROUBLE_STEPPING, ///< It has gone back to the last good tick.
    VL_TROUBLE_DRAWING,
} vl_trouble;

typedef struct vl_playback {
    vl_recording recording;
    uint32_t next;       ///< Of its actions.
    uint64_t steps_done; ///< Of that action's.
    bool browsing;       ///< The user has gone back from where it had got to.
    bool differed;
} vl_playback;

struct vl_run {
    vl_arena *arena; ///< Holds this struct, and outlasts every take.
    vl_run_options options;
    vl_observer observer;
    bool has_window;
    vl_setup setup;
    vl_files *files;
    struct vl_canvas *canvas;
    struct vl_shape_store *shapes;
    vl_sources sources;
    vl_watch watch;

    vl_take *take;
    bool started;    ///< Otherwise the take is empty, since no scenario has loaded yet.
    uint32_t newest; ///< The last edition that loaded.
    vl_controls controls;
    vl_array(vl_action) messages; ///< From `draw`, for the next step.
    vl_entries echo;              ///< The input of a future that has been dropped.
    uint32_t echo_next;
    uint64_t echo_until; ///< The last tick that takes its input from there.
    vl_playback playback;

    vl_clock clock;
    bool paused;
    bool halted; ///< Paused by an error, so that a mended file resumes it.
    bool ended;
    bool skips_quit; ///< The end is not a normal one.
    bool spoiled;    ///< Something has gone wrong that makes the exit status 1.
    vl_trouble trouble;
    vl_failure failure;

    bool muted;          ///< Ticks are being run again, and print and write nothing.
    uint64_t shown_from; ///< The observer sees only the steps that start here or later.
    vl_notice notices[VL_KEPT_NOTICES];
    size_t notice_count;

    vl_recorder recorder;
    vl_hit_log hit_log;
    vl_output stats;
    double last_flush;
    uint64_t steps_timed;
    double seconds_stepping, tick_seconds;
};

/// Does it and records it, for a live run and a replay alike. Steps are taken one at a time.
bool vl_run_perform(vl_run *run, vl_action action);
/// Goes to a tick of the history, without a word and without a record.
bool vl_run_travel(vl_run *run, uint64_t tick);
/// Tells of `run->failure`; unless it is one of loading, recovers from it or ends the run.
void vl_run_stumble(vl_run *run, vl_trouble trouble);
/// Ends the run if the script or the limit says so.
void vl_run_check_end(vl_run *run);
/// Makes an empty take and puts it in force, leaving the old one to the caller.
bool vl_run_new_take(vl_run *run, vl_error *error);

/// For the recording that is being written, or that a window may yet save.
void vl_run_note_hash(vl_run *run);
/// Like vl_run_step(), but leaves the clock alone.
bool vl_run_step_once(vl_run *run);
/// Stops at a failure, the end or an interrupt.
bool vl_run_step_by(vl_run *run, uint64_t count);
bool vl_run_line(vl_run *run, const char *lua, bool prints);

/// Performs the input and the messages of the coming step.
void vl_feed_step(vl_run *run);
/// Call before dropping the future, to keep its input.
void vl_feed_keep_future(vl_run *run);
/// After a jump, with no keyboard to say otherwise, the keys that were held then are held again.
void vl_feed_rewind(vl_run *run);

/// Plays the recording's next step, with what was done before the one after it.
void vl_playback_step(vl_run *run);
/// Plays up to the recording's next step.
void vl_playback_settle(vl_run *run);
/// Tells of the first difference only.
void vl_playback_differ(vl_run *run, const char *how);
bool vl_playback_goto(vl_run *run, uint64_t tick);
vl_reader vl_playback_reader(vl_run *run);

void vl_run_print(void *context, const char *text, size_t size);
void vl_run_warn(void *context, const char *text, size_t size);
void vl_run_tell_failure(vl_run *run, const vl_failure *failure);

bool vl_results_open(vl_run *run, vl_error *error);
/// Makes what has been written so far safe from a crash, and notices a failure to.
void vl_results_flush(vl_run *run);
void vl_results_finish(vl_run *run);
/// Drops the files that are still open.
void vl_results_discard(vl_run *run);
