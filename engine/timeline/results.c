#include <inttypes.h>
#include <stdlib.h>

#include "base/os.h"
#include "io/json.h"
#include "timeline/run_state.h"

bool vl_results_open(vl_run *run, vl_error *error)
{
    const vl_run_options *o = &run->options;
    return (!o->stats || vl_output_open(&run->stats, o->stats, error)) &&
           (!o->events || vl_hit_log_open(&run->hit_log, o->events, o->threads, error)) &&
           (!o->log || vl_csv_table_open(&run->log, o->log, error)) &&
           (!o->record ||
            vl_recorder_open(&run->recorder, o->record, &run->setup, &run->sources, error));
}

/// An interactive run carries on without the file. Any other ends.
static void report_write_error(vl_run *run, const vl_error *error)
{
    vl_run_notify(run, VL_NOTICE_ERROR, "%s", error->message);
    run->has_errors = true;
    if (!run->options.interactive) run->ended = true;
}

void vl_results_flush(vl_run *run)
{
    if (!run->started) return;
    run->last_flush = vl_real_time();
    vl_error error;
    if (!vl_recorder_flush(&run->recorder, &error)) report_write_error(run, &error);
    vl_hit_log_flush(&run->hit_log);
    if (run->hit_log.output.stream && !vl_output_share(&run->hit_log.output, &error)) {
        vl_hit_log_free(&run->hit_log);
        report_write_error(run, &error);
    }
}

void vl_results_log(void *context, const char *row, size_t size)
{
    vl_run *run = context;
    vl_error error;
    if (run->log.output.stream && !run->muted && !vl_csv_table_add(&run->log, row, size, &error))
        report_write_error(run, &error);
}

static void finish_file(vl_run *run, vl_output *output)
{
    vl_error error;
    if (output->stream && !vl_output_close(output, &error)) report_write_error(run, &error);
}

/// `hash` is NULL where the world is not to be had.
static void write_stats(vl_run *run, uint64_t tick, vl_counts counts, const uint64_t *hash,
                        const char *report)
{
    FILE *stream = run->stats.stream;
    const vl_step_times *times = &run->step_times;
    fprintf(stream, "{\"steps\":%" PRIu64 ",\"ms_per_step\":%.6g", tick,
            1000 * vl_step_times_mean(times));
    fprintf(stream, ",\"median_ms\":%.3g,\"worst_ms\":%.6g,\"worst_ms_after_first\":%.6g",
            1000 * vl_step_times_median(times), 1000 * vl_step_times_worst(times),
            1000 * times->worst_after_first);
    fprintf(stream, ",\"hits\":%" PRIu64 ",\"held\":%" PRIu64 ",\"hash\":", counts.hits,
            counts.held);
    if (hash)
        fprintf(stream, "\"%016" PRIx64 "\"", *hash);
    else
        fputs("null", stream);
    fprintf(stream, ",\"report\":%s}\n", report ? report : "{}");
    finish_file(run, &run->stats);
}

static void finish_recorded_stats(vl_run *run)
{
    const vl_track_frame *frame = &run->playback.last;
    vl_span poses = frame->sections[VL_SECTION_POSES], result = frame->sections[VL_SECTION_RESULT];
    const bool has_hash = poses.size > 0;
    const uint64_t hash = vl_get_world_hash(&poses);
    vl_get_signed(&result);
    write_stats(run, frame->tick, frame->counts, has_hash ? &hash : NULL, vl_get_text(&result));
}

static void finish_stats(vl_run *run)
{
    if (run->is_lost) {
        if (run->failure.kind == VL_FAILED_BY_INTERRUPT)
            write_stats(run, run->sim->now.tick, run->last_counts, NULL, NULL);
        return;
    }
    char *report = vl_script_report(run->sim->script, &run->failure);
    if (!report) {
        vl_run_report_failure(run, &run->failure);
        run->has_errors = true;
        return;
    }
    const vl_world *world = run->sim->world;
    write_stats(run, vl_world_tick(world), vl_world_counts(world),
                &(uint64_t){vl_world_hash(world)}, report);
    free(report);
}

void vl_results_finish(vl_run *run)
{
    fflush(stdout);
    finish_file(run, &run->recorder.output);
    vl_hit_log_flush(&run->hit_log);
    finish_file(run, &run->hit_log.output);
    if (run->log.output.stream) vl_csv_table_write(&run->log);
    finish_file(run, &run->log.output);
    if (!run->stats.stream) return;
    if (vl_playback_follows_track(run))
        finish_recorded_stats(run);
    else
        finish_stats(run);
}

void vl_results_discard(vl_run *run)
{
    vl_recorder_free(&run->recorder);
    vl_hit_log_free(&run->hit_log);
    vl_csv_table_free(&run->log);
    vl_output_discard(&run->stats);
}
