#include "timeline/hit_log.h"

#include <stdlib.h>
#include <string.h>

#include "io/json.h"
#include "io/utf8.h"

enum {
    CHUNK = 256, ///< Hits that a thread formats at a time.
    LONGEST_WITHOUT_NAMES = 160 + 18 * VL_NUMBER_SIZE,
};

typedef struct logged_hit {
    uint64_t tick;
    vl_hit_record record; ///< Its texts are no longer there.
    uint32_t names_end;
} logged_hit;

typedef struct vl_hit_chunk {
    logged_hit hits[CHUNK];
    vl_array(char) names; ///< The part of each line that has the kinds and names.
    vl_array(char) lines;
} chunk;

/// For a process that ends in the middle of a step, as it does when memory runs out.
static vl_hit_log *open_log;

static void flush_at_exit(void)
{
    if (open_log) vl_hit_log_flush(open_log);
}

bool vl_hit_log_open(vl_hit_log *log, const char *path, int threads, vl_error *error)
{
    static bool is_registered;
    if (!vl_output_open(&log->output, path, error)) return false;
    log->arena = vl_arena_reserve((size_t)64 << 30);
    log->pool = vl_pool_create(threads > 1 ? threads : 2);
    open_log = log;
    if (!is_registered) is_registered = atexit(flush_at_exit) == 0;
    return true;
}

// A storm logs half a million lines a second, so they are not made with stdio. These write at `to`,
// and return where they have ended.

static inline char *put(char *to, const char *text)
{
    return mempcpy(to, text, strlen(text));
}

static char *put_number(char *to, double number)
{
    return isfinite(number) ? vl_append_number(to, number) : put(to, "null");
}

static char *put_vector(char *to, vl_vec3 vector)
{
    for (int axis = 0; axis < 3; axis++) // Adding 0 turns -0 into 0.
        to = put_number(put(to, axis ? "," : "["), vl_component(vector, axis) + 0.0);
    return put(to, "]");
}

static char *put_text(char *to, const char *text)
{
    if (!text) return put(to, "null");
    for (*to++ = '"'; *text;) {
        if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            *to++ = *text++;
        else
            to += strlen(vl_json_character(vl_utf8_next(&text), to));
    }
    return put(to, "\"");
}

static size_t longest_names(const vl_hit_record *hit)
{
    enum { KEYS_AND_NULLS = 64 };
    size_t letters = 0;
    for (int side = 0; side < 2; side++)
        letters += (hit->kinds[side] ? strlen(hit->kinds[side]) : 0) +
                   (hit->names[side] ? strlen(hit->names[side]) : 0);
    return KEYS_AND_NULLS + letters * VL_JSON_CHARACTER_SIZE;
}

static char *put_names(char *to, const vl_hit_record *hit)
{
    to = put_text(put(to, ",\"kind\":"), hit->kinds[0]);
    to = put_text(put(to, ",\"other_kind\":"), hit->kinds[1]);
    to = put_text(put(to, ",\"name\":"), hit->names[0]);
    return put_text(put(to, ",\"other_name\":"), hit->names[1]);
}

static uint32_t names_start(const chunk *c, uint32_t place)
{
    return place > 0 ? c->hits[place - 1].names_end : 0;
}

static char *put_line(char *to, const chunk *c, uint32_t place)
{
    const vl_hit_record *hit = &c->hits[place].record;
    const uint32_t names = names_start(c, place);
    to = put_number(put(to, "{\"tick\":"), (double)c->hits[place].tick);
    to = put_number(put(to, ",\"time\":"), hit->time);
    to = put_number(put(to, ",\"entity\":"), (double)hit->serials[0]);
    to = put_number(put(to, ",\"other\":"), (double)hit->serials[1]);
    to = mempcpy(to, c->names.items + names, c->hits[place].names_end - names);
    to = put_vector(put(to, ",\"point\":"), hit->point);
    to = put_vector(put(to, ",\"normal\":"), hit->normal);
    to = put_vector(put(to, ",\"velocity\":"), hit->velocities[0]);
    to = put_vector(put(to, ",\"other_velocity\":"), hit->velocities[1]);
    to = put_number(put(to, ",\"impulse\":"), hit->impulse);
    if (hit->is_projectile) to = put_number(put(to, ",\"thickness\":"), hit->thickness);
    return put(to, "}\n");
}

// All memory is taken here, so that formatting cannot fail.
void vl_hit_log_add(vl_hit_log *log, uint64_t tick, const vl_hit_record *hit)
{
    vl_hit_batch *batch = &log->filling;
    if (batch->count / CHUNK == batch->chunks.count) {
        chunk *added = vl_arena_new(log->arena, sizeof *added);
        *vl_array_push(log->arena, &batch->chunks) = added;
    }
    chunk *c = batch->chunks.items[batch->count / CHUNK];
    const uint32_t place = batch->count % CHUNK, names = names_start(c, place);
    vl_array_reserve(log->arena, &c->names, names + longest_names(hit));
    const size_t names_end = (size_t)(put_names(c->names.items + names, hit) - c->names.items);
    vl_array_reserve(log->arena, &c->lines, (size_t)CHUNK * LONGEST_WITHOUT_NAMES + names_end);
    c->hits[place] = (logged_hit){tick, *hit, (uint32_t)names_end};
    batch->count++;
}

static void format_chunk(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    chunk *c = ((const vl_hit_batch *)context)->chunks.items[begin / CHUNK];
    char *to = c->lines.items;
    for (uint32_t place = 0; place < end - begin; place++)
        to = put_line(to, c, place);
    c->lines.count = (uint32_t)(to - c->lines.items);
}

static void write_lines(vl_hit_log *log, const vl_hit_batch *batch, uint32_t count)
{
    for (uint32_t first = 0; first < count; first += CHUNK) {
        const chunk *c = batch->chunks.items[first / CHUNK];
        fwrite(c->lines.items, 1, c->lines.count, log->output.stream);
    }
}

void vl_hit_log_catch_up(vl_hit_log *log)
{
    if (log->pool) vl_pool_finish(log->pool);
}

void vl_hit_log_end_step(vl_hit_log *log, bool succeeded)
{
    log->filling.count = log->confirmed = succeeded ? log->filling.count : log->confirmed;
    if (log->confirmed < CHUNK || !log->output.stream) return;
    vl_hit_log_catch_up(log);
    const vl_hit_batch formatted = log->formatting;
    log->formatting = log->filling;
    vl_pool_start(log->pool, log->confirmed, CHUNK, format_chunk, &log->formatting);
    write_lines(log, &formatted, formatted.count);
    log->filling = formatted;
    log->filling.count = log->confirmed = 0;
}

void vl_hit_log_flush(vl_hit_log *log)
{
    if (!log->output.stream) return;
    vl_hit_log_catch_up(log);
    write_lines(log, &log->formatting, log->formatting.count);
    vl_pool_run(log->pool, log->confirmed, CHUNK, format_chunk, &log->filling);
    write_lines(log, &log->filling, log->confirmed);
    log->formatting.count = log->filling.count = log->confirmed = 0;
}

void vl_hit_log_free(vl_hit_log *log)
{
    vl_hit_log_catch_up(log);
    vl_pool_destroy(log->pool);
    vl_output_discard(&log->output);
    vl_arena_destroy(log->arena);
    if (open_log == log) open_log = NULL;
    *log = (vl_hit_log){0};
}
