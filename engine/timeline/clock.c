#include "timeline/clock.h"

#include "base/vec.h"

uint32_t vl_clock_advance(vl_clock *clock, double real_seconds, double hz)
{
    if (!(real_seconds > 0)) return 0;
    // A step runs as soon as the picture needs any of it, so the picture never lags the input.
    const double goal =
        clock->fraction + vl_min(real_seconds, VL_LONGEST_FRAME) * clock->speed * hz;
    const double steps = ceil(goal) - 1;
    clock->fraction = goal - steps;
    return (uint32_t)steps;
}

double vl_clock_wait(const vl_clock *clock, double hz)
{
    return (1 - clock->fraction) / (clock->speed * hz);
}
