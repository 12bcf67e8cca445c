#include "base/lanes.h"

#if defined(__x86_64__)
#include <sys/platform/x86.h>
#endif

static bool has_avx2; // Written once, before main. Asking glibc costs as much as a small kernel.

__attribute__((constructor)) static void detect_avx2(void)
{
#if defined(__x86_64__)
    has_avx2 = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(POPCNT);
#endif
}

bool vl_has_avx2(void)
{
    return has_avx2;
}
