#pragma once

#include <time.h>

/// Real seconds since some fixed moment. For pacing and statistics; no result may depend on it.
static inline double vl_real_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
