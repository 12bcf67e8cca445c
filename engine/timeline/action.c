#include "timeline/action.h"

#include <string.h>

#include "base/array.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "recordings are little-endian");

// A code is a mask with a bit for each of these fields, then the fields whose bits are set.
#define FIELD(name)                                                                                \
    {                                                                                              \
        offsetof(vl_input, name), sizeof(((vl_input *)NULL)->name)                                 \
    }
static const struct {
    size_t offset, size;
} fields[] = {
    FIELD(down),    FIELD(pressed), FIELD(released),   FIELD(axes[0]),       FIELD(axes[1]),
    FIELD(axes[2]), FIELD(axes[3]), FIELD(axes[4]),    FIELD(axes[5]),       FIELD(axes[6]),
    FIELD(axes[7]), FIELD(axes[8]), FIELD(ray_origin), FIELD(ray_direction),
};

_Static_assert(VL_AXIS_COUNT == 9 && VL_MAX_KEYS == 192, "the recording format depends on these");

uint32_t vl_input_encode(const vl_input *base, const vl_input *input, char code[VL_INPUT_CODE_SIZE])
{
    uint16_t mask = 0;
    uint32_t size = sizeof mask;
    for (size_t i = 0; i < vl_count_of(fields); i++) {
        const char *field = (const char *)input + fields[i].offset;
        if (memcmp(field, (const char *)base + fields[i].offset, fields[i].size) == 0) continue;
        mask |= 1 << i;
        memcpy(code + size, field, fields[i].size);
        size += fields[i].size;
    }
    memcpy(code, &mask, sizeof mask);
    code[size] = '\0';
    return mask ? size : 0;
}

bool vl_input_decode(vl_input *input, const char *code, size_t size)
{
    uint16_t mask;
    size_t used = sizeof mask;
    if (size < used) return false;
    memcpy(&mask, code, sizeof mask);
    vl_input result = *input;
    for (size_t i = 0; i < vl_count_of(fields); i++) {
        if (!(mask >> i & 1)) continue;
        if (size - used < fields[i].size) return false;
        memcpy((char *)&result + fields[i].offset, code + used, fields[i].size);
        used += fields[i].size;
    }
    bool valid = used == size && mask >> vl_count_of(fields) == 0 &&
                 vl_is_finite(result.ray_origin) && vl_is_finite(result.ray_direction);
    for (int axis = 0; axis < VL_AXIS_COUNT; axis++)
        valid = valid && isfinite(result.axes[axis]);
    if (valid) *input = result;
    return valid;
}
