// A timer's handler must leave the thread time to run, however long it takes.
#include "base/os.h"
#include "unit.h"

static const double PERIOD = 0.004;
enum { CALLS = 6, PERIODS_IN_CALL = 4 };

typedef struct tally {
    volatile int calls, ticks, starved;
    volatile bool has_run;
} tally;

static double processor_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void tick_slowly(void *context, int ticks)
{
    tally *t = context;
    if (t->calls == CALLS) return;
    t->starved += t->calls > 0 && !t->has_run;
    t->calls++;
    t->ticks += ticks;
    t->has_run = false;
    const double end = processor_seconds() + PERIODS_IN_CALL * PERIOD;
    while (processor_seconds() < end)
        continue;
}

TEST(cpu_timer_lets_the_thread_run_between_slow_ticks_and_counts_them_all)
{
    tally t = {0};
    vl_cpu_timer timer = {.tick = tick_slowly, .context = &t};
    assert_true(vl_cpu_timer_start(&timer, PERIOD));
    while (t.calls < CALLS)
        t.has_run = true;
    vl_cpu_timer_stop(&timer);
    assert_int_equal(t.starved, 0);
    assert_true(t.ticks >= (CALLS - 1) * PERIODS_IN_CALL);
}
