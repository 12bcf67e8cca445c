#include "base/lanes.h"

#if defined(__x86_64__)
#include <sys/platform/x86.h>
#endif

bool vl_has_avx2(void)
{
#if defined(__x86_64__)
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(POPCNT);
#else
    return false;
#endif
}
