#include <stdlib.h>
#include <string.h>

#include "io/embedded.h"

static int compare_with_file(const void *name, const void *file)
{
    return strcmp(name, ((const vl_embedded_file *)file)->name);
}

const vl_embedded_file *vl_embedded_find(const char *name)
{
    return bsearch(name, vl_embedded_files, vl_embedded_count, sizeof *vl_embedded_files,
                   compare_with_file);
}
