// A scenario and its mods, running in a sandboxed Lua state against a world.
//
// All of the state's memory is in one arena. Every call that runs Lua is protected and under the
// watchdog. After one fails, the state and the world may be half-way through anything: restore both
// arenas, or destroy both. Use a script only from the thread that created it.
#pragma once

#include "io/files.h"
#include "world/world.h"

typedef struct vl_script vl_script;

/// Where a script's text goes, in whole lines with their newlines. `write` may be NULL.
typedef struct vl_sink {
    void *context;
    void (*write)(void *context, const char *text, size_t size);
} vl_sink;

/// Sees each hit before the scripts do. `hit` may be NULL.
typedef struct vl_hit_tap {
    void *context;
    bool wants_names; ///< Otherwise `kinds` and `names` are NULL.
    /// They are those of `entity` and `other`; each is NULL if there is none.
    void (*hit)(void *context, const vl_hit *hit, const char *const kinds[2],
                const char *const names[2]);
} vl_hit_tap;

typedef struct vl_words {
    const char *const *items;
    size_t count;
} vl_words;

/// It is copied, but what it points to must outlive the script.
typedef struct vl_script_def {
    vl_world *world;
    vl_reader reader;
    const char *main; ///< From vl_files_main().
    vl_words mods;    ///< As given to --mod.
    vl_words sets;    ///< "RULE=VALUE", as given to --set.
    vl_words args;    ///< volley.args
    int64_t seed;
    double hz;           ///< From --hz, which beats the script's own; otherwise 0.
    double timeout;      ///< Seconds of processor time that Lua may take in one of the calls below.
    size_t memory_limit; ///< Bytes.
    vl_sink output;      ///< `print`, and the values of console lines.
    vl_sink notices;     ///< Warnings about mods, and about code that a reload cannot replace.

    // What bindings read and write. Each stays where it is, outside the arenas.
    const struct vl_input *input;
    vl_sink messages; ///< Each volley.emit_next_tick() from `draw`, as bytes for vl_deliver().
    vl_hit_tap tap;
    struct vl_canvas *canvas;
    struct vl_shape_store *shapes;
} vl_script_def;

typedef enum vl_failure_kind {
    VL_FAILED_IN_SCRIPT,
    VL_FAILED_BY_TIMEOUT,
    VL_FAILED_BY_MEMORY,
} vl_failure_kind;

typedef struct vl_failure {
    vl_failure_kind kind;
    char message[2048];   ///< "main.lua:14: ...", with the mod's name in front if it is in one.
    char traceback[4096]; ///< A line for each call, innermost first; may be empty.
    char mod[64];         ///< The mod at fault, for vl_script_switch_mod(); otherwise empty.
    char mount[VL_MAX_PATH], path[VL_MAX_PATH]; ///< The file at fault; empty if there is none.
    int line;                                   ///< From 1; 0 if there is none.
} vl_failure;

/// Makes the state, and runs nothing of the scenario yet. NULL on failure.
vl_script *vl_script_create(const vl_script_def *def, vl_error *error);
/// Runs no Lua, so it is safe after any failure. Takes NULL.
void vl_script_destroy(vl_script *script);
/// Save it between calls, together with the world's. Restoring it is all that a rewind takes.
vl_arena *vl_script_arena(vl_script *script);

/// Reads the manifests and runs the top levels, for the first time.
bool vl_script_declare(vl_script *script, vl_failure *failure);
/// The `load` event.
bool vl_script_load(vl_script *script, vl_failure *failure);
/// Timers, tasks, updates, and the world's step with its handlers.
bool vl_script_tick(vl_script *script, vl_failure *failure);
/// The `draw` event and the overlays, with the world read-only.
bool vl_script_draw(vl_script *script, vl_failure *failure);
/// The `quit` event.
bool vl_script_quit(vl_script *script, vl_failure *failure);

/// Reads every file again, runs the top levels, merges the state, and sends the `reload` event.
bool vl_script_reload(vl_script *script, vl_failure *failure);
/// Notes "RULE=VALUE", as from a slider, which beats all else from the next load or reload on. With
/// `strict` it must suit a present rule; otherwise it is ignored for as long as it suits none.
bool vl_script_set_rule(vl_script *script, const char *assignment, bool strict,
                        vl_failure *failure);
/// Notes that a mod is off, along with those that require it, or on again, from the next load or
/// reload on.
bool vl_script_switch_mod(vl_script *script, const char *name, bool on, vl_failure *failure);
/// Runs a console line among the scenario's globals. An expression's values go to the output.
bool vl_script_evaluate(vl_script *script, const char *line, vl_failure *failure);
/// Writes to the output what `volley check` shows: the mods in order, and who changed what.
bool vl_script_describe(vl_script *script, vl_failure *failure);

/// Runs a lua_CFunction of the script layer, protected and watched like the calls above. Its one
/// argument is `context`, as a light userdata.
struct lua_State;
bool vl_script_call(vl_script *script, int (*function)(struct lua_State *), void *context,
                    vl_failure *failure);

/// Whether volley.quit() has been called, and if so with what status.
bool vl_script_wants_quit(const vl_script *script, int *status);
/// What volley.report has gathered, as one JSON object. The caller frees it. NULL on failure.
char *vl_script_report(vl_script *script, vl_failure *failure);
