#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include "base/os.h"

enum { SIGNAL = SIGVTALRM, MOST_FRAMES = 24 };

static double processor_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// A call that outlasts the period would be followed by the next at once, and so for ever. So ticks
// wait until the thread has had as long to itself as the last call took.
static void on_signal(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)context;
    if (signal->si_code != SI_TIMER) return;
    const int reason = errno;
    vl_cpu_timer *timer = signal->si_value.sival_ptr;
    const double start = processor_seconds();
    timer->waiting += signal->si_overrun + (int64_t)1;
    if (start >= timer->next_call) {
        const int ticks = timer->waiting < INT32_MAX ? (int)timer->waiting : INT32_MAX;
        timer->waiting = 0;
        timer->signal_frame = __builtin_return_address(0);
        timer->tick(timer->context, ticks);
        timer->next_call = 2 * processor_seconds() - start;
    }
    errno = reason;
}

static void unblock_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

bool vl_cpu_timer_start(vl_cpu_timer *timer, double period)
{
    void *frame = NULL;
    backtrace(&frame, 1); // Its first call loads a library, which a signal handler must not do.

    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigemptyset(&action.sa_mask);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGNAL};
    event.sigev_value.sival_ptr = timer;
    event._sigev_un._tid = gettid();
    unblock_signal();
    const struct timespec each = {(time_t)period, (long)(period * 1e9) % 1000000000};
    timer->running = sigaction(SIGNAL, &action, NULL) == 0 &&
                     timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer->id) == 0;
    return timer->running &&
           timer_settime(timer->id, 0, &(struct itimerspec){each, each}, NULL) == 0;
}

void vl_cpu_timer_stop(vl_cpu_timer *timer)
{
    if (timer->running) timer_delete(timer->id);
    timer->running = false;
}

static bool holds(vl_address_range range, const void *address)
{
    return (uintptr_t)address >= range.begin && (uintptr_t)address < range.end;
}

bool vl_cpu_timer_interrupted(const vl_cpu_timer *timer, vl_address_range code,
                              vl_address_range other)
{
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    int i = 0;
    while (i < count && frames[i] != timer->signal_frame)
        i++;
    for (i++; i < count; i++) {
        if (holds(code, frames[i])) return true;
        if (holds(other, frames[i])) return false;
    }
    return false;
}

void vl_cpu_timer_leave_handler(void)
{
    unblock_signal();
}

/// Widens a range that is one address to the whole of the object that holds it.
static int widen_to_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    vl_address_range *wanted = context, whole = {UINTPTR_MAX, 0};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_LOAD) continue;
        const uintptr_t begin = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        if (begin < whole.begin) whole.begin = begin;
        whole.end = begin + object->dlpi_phdr[i].p_memsz;
    }
    if (wanted->begin < whole.begin || wanted->begin >= whole.end) return 0;
    *wanted = whole;
    return 1;
}

vl_address_range vl_os_module_of(const void *address)
{
    vl_address_range range = {(uintptr_t)address, (uintptr_t)address};
    dl_iterate_phdr(widen_to_object, &range);
    return range;
}
