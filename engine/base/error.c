#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool vl_fail(vl_error *error, const char *format, ...)
{
    vl_error written;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(written.message, sizeof written.message, format, arguments);
    va_end(arguments);
    *error = written;
    return false;
}

void vl_out_of_memory(void)
{
    fputs("volley: the machine is out of memory\n", stderr);
    exit(EXIT_FAILURE);
}
