// Every call that Volley makes to the operating system. A port replaces the files in os/, which are
// for Linux; the rest of the engine needs only the C library.
//
// A function that fails leaves the reason in errno.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

// Time.

/// Real seconds since some fixed moment. For pacing and statistics; no result may depend on it.
double vl_real_time(void);
/// A signal may end it early.
void vl_os_sleep(double seconds);

// Memory. Sizes are in bytes, and new memory is zeroed.

/// A range of addresses that grows in place, and takes memory only as it is touched.
typedef struct vl_region {
    char *start; ///< Aligned to 64 KB.
    size_t size;
    size_t usable; ///< How much of it may be touched so far.
} vl_region;

/// Under a limit on address space (`ulimit -v`), only the usable part counts against it.
bool vl_region_reserve(vl_region *region, size_t size);
/// Makes at least that much usable. False at the process's limit.
bool vl_region_extend(vl_region *region, size_t usable);
void vl_region_release(vl_region region);
/// Gives the memory of whole pages back. They stay usable, but lose their contents.
void vl_os_discard_pages(void *start, size_t size);
/// Memory that is about to be written, and that goes back to the system when it is freed, as
/// malloc's need not. NULL on failure.
void *vl_os_allocate_pages(size_t size);
/// Keeps the pages that it has, at an address that may be new. On failure, NULL and no change.
void *vl_os_resize_pages(void *start, size_t size, size_t new_size);
void vl_os_free_pages(void *start, size_t size);

// Threads.

typedef pthread_t vl_thread;
typedef pthread_mutex_t vl_mutex;
typedef pthread_cond_t vl_condition;

/// Neither needs to be destroyed.
#define VL_NEW_MUTEX ((vl_mutex)PTHREAD_MUTEX_INITIALIZER)
#define VL_NEW_CONDITION ((vl_condition)PTHREAD_COND_INITIALIZER)

/// The thread receives no signals.
bool vl_thread_start(vl_thread *thread, void *(*function)(void *), void *argument);
void vl_thread_join(vl_thread thread);
vl_thread vl_thread_self(void);
bool vl_thread_is_self(vl_thread thread);
void vl_thread_yield(void);
void vl_mutex_lock(vl_mutex *mutex);
void vl_mutex_unlock(vl_mutex *mutex);
void vl_condition_wait(vl_condition *condition, vl_mutex *mutex);
void vl_condition_wake_all(vl_condition *condition);
/// How many cores this process may use.
int vl_os_core_count(void);

// Files.

enum { VL_MAX_PATH = 4096 };

typedef enum vl_file_type {
    VL_NO_FILE,
    VL_REGULAR_FILE,
    VL_FOLDER,
    VL_SPECIAL_FILE, ///< A pipe, a socket or a device.
} vl_file_type;

typedef struct vl_file_info {
    vl_file_type type;
    unsigned permissions;
    uint64_t device, inode; ///< Together they identify it.
    uint64_t size;
    int64_t changed; ///< Nanoseconds.
} vl_file_info;

static inline bool vl_same_file(vl_file_info a, vl_file_info b)
{
    return a.type != VL_NO_FILE && a.device == b.device && a.inode == b.inode;
}

typedef enum vl_writers { VL_NO_WRITERS, VL_SOME_WRITERS, VL_UNKNOWN_WRITERS } vl_writers;

/// Follows symbolic links. All zeroes on failure.
vl_file_info vl_os_file_info(const char *path);
vl_file_info vl_os_stream_info(FILE *stream);
/// Absolute, with symbolic links followed. The file must exist.
bool vl_os_real_path(const char *path, char real[VL_MAX_PATH]);
bool vl_os_program_path(char path[VL_MAX_PATH]);
/// Whether any process has the file open for writing.
vl_writers vl_os_file_writers(const char *path);
bool vl_os_can_write(const char *path);
/// Calls `visit` with the name of each entry.
void vl_os_list_folder(const char *path, void (*visit)(void *context, const char *name),
                       void *context);
bool vl_os_make_folder(const char *path);
/// With all that is in it. It follows no symbolic link.
void vl_os_remove_folder(const char *path);

// Each of these gives NULL on failure. No program that Volley starts inherits the stream.

/// Refuses a symbolic link, and does not wait for the writer of a pipe.
FILE *vl_os_open_to_read(const char *path);
/// For a file that exists, and is left as long as it is.
FILE *vl_os_open_to_write(const char *path);
/// Fails if the file exists. It takes the permissions of `like`, unless that is VL_NO_FILE.
FILE *vl_os_create_file(const char *path, vl_file_info like);
/// Another stream to the same open file, sharing its position.
FILE *vl_os_duplicate(FILE *stream);

/// Waits until what has been flushed is on the disk.
bool vl_os_sync(FILE *stream);
bool vl_os_is_terminal(FILE *stream);
/// Reads what standard input has, past stdio. Returns 0 at its end, and -1 if nothing came in time.
long vl_os_read_input(void *bytes, size_t size, double seconds);

// This process.

/// Call first in main(). A closed pipe or a file size limit becomes a write that fails, and no file
/// can take the place of a standard stream that was closed.
void vl_os_prepare_process(void);
int vl_os_process_id(void);
/// Clears the flag. From now on the first SIGINT, SIGTERM or SIGHUP sets it to its number, and a
/// second SIGINT or SIGTERM ends the process. A SIGHUP that is ignored, as by nohup, stays so.
void vl_os_catch_interrupts(volatile sig_atomic_t *flag);

// Child processes.

/// All zeroes is one that is not running.
typedef struct vl_process {
    int id;
    int streams[2];
} vl_process;

typedef struct vl_exit {
    int status;
    int signal; ///< That ended it; otherwise 0.
} vl_exit;

/// Starts a program from the PATH, out of reach of Ctrl-C. What it prints goes to standard error.
/// `arguments` ends with NULL.
bool vl_process_spawn(vl_process *process, const char *const *arguments);
/// Writes to the standard input of such a program.
bool vl_process_send(const vl_process *process, const void *data, size_t size);
/// Ends its input, and waits for it.
vl_exit vl_process_finish(vl_process *process);

/// Runs `function` in a copy of this process, which exits with its result. The copy ignores Ctrl-C
/// and dies with this process. Its standard output and error are kept in memory.
bool vl_process_fork(vl_process *process, int (*function)(void *context), void *context);
/// Waits until some copy may have ended, for at most that long.
void vl_process_await_any(double seconds);
/// If the copy has ended, or with `wait` once it has, gives what it wrote to standard output and
/// error. The caller frees both texts.
bool vl_process_collect(vl_process *process, bool wait, vl_exit *exit, char *texts[2]);

void vl_process_kill(const vl_process *process);

// A timer on a thread's processor clock.

typedef struct vl_address_range {
    uintptr_t begin, end;
} vl_address_range;

/// Fill in the first two fields. It stays where it is while it runs.
typedef struct vl_cpu_timer {
    /// Called in a signal handler, on the thread that started the timer. `ticks` is 1 or more.
    void (*tick)(void *context, int ticks);
    void *context;
    bool running;
    timer_t id;
    int64_t waiting;  ///< Ticks that `tick` has not been told of.
    double next_call; ///< The earliest, on that clock, s.
    const void *signal_frame;
} vl_cpu_timer;

bool vl_cpu_timer_start(vl_cpu_timer *timer, double period);
void vl_cpu_timer_stop(vl_cpu_timer *timer);
/// From `tick`: whether the interrupted call stack, from its top, reaches `code` before `other`,
/// of which `code` may be a part.
bool vl_cpu_timer_interrupted(const vl_cpu_timer *timer, vl_address_range code,
                              vl_address_range other);
/// From `tick`, before it leaves by a long jump.
void vl_cpu_timer_leave_handler(void);
/// The whole of the program or shared library that holds an address.
vl_address_range vl_os_module_of(const void *address);
