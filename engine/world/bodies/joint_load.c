#include "world/bodies/joint_load.h"

enum { RING = VL_LOAD_BINS + 1 };

static double in_bins(double time)
{
    return time * (VL_LOAD_BINS / VL_LOAD_SECONDS);
}

static void add(vl_load *sum, vl_load more, double share)
{
    sum->linear += more.linear * share;
    sum->angular += more.angular * share;
}

void vl_load_add(vl_load_history *history, double from, double to, const vl_joint_impulse *impulse)
{
    const double begin = in_bins(from), end = in_bins(to);
    const int64_t last = (int64_t)end;
    for (int64_t bin = last; bin > history->last_bin && bin > last - RING; bin--)
        history->bins[bin % RING] = (vl_load){0};
    if (last > history->last_bin) history->last_bin = last;
    const vl_load load = {vl_length(impulse->linear), vl_length(impulse->angular)};
    for (int64_t bin = last; bin >= (int64_t)begin && bin > last - RING; bin--) {
        const double inside = vl_min(end, (double)bin + 1) - vl_max(begin, (double)bin);
        add(&history->bins[bin % RING], load, end > begin ? inside / (end - begin) : 1);
    }
}

// The oldest bin lies partly outside, by as much as the newest is full.
vl_load vl_load_recent(const vl_load_history *history, double time)
{
    const int64_t last = history->last_bin;
    const double outside = vl_clamp(in_bins(time) - (double)last, 0, 1);
    vl_load sum = {0};
    for (int64_t age = 0; age < RING && age <= last; age++)
        add(&sum, history->bins[(last - age) % RING], age == VL_LOAD_BINS ? 1 - outside : 1);
    return sum;
}
