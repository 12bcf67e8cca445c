#include <stdio.h>
#include <string.h>

#include "app/commands.h"
#include "io/embedded.h"

int vl_list(void)
{
    static const char folder[] = "scripts/scenarios/";
    for (size_t i = 0; i < vl_embedded_count; i++) {
        const vl_embedded_file *file = &vl_embedded_files[i];
        if (strncmp(file->name, folder, strlen(folder)) != 0) continue;
        const char *name = file->name + strlen(folder);
        const int length = (int)strcspn(name, "/");
        if (strcmp(name + length, "/main.lua") != 0) continue;
        const char *about = strncmp(file->data, "-- ", 3) == 0 ? file->data + 3 : "";
        printf("%-14.*s %.*s\n", length, name, (int)strcspn(about, "\n"), about);
    }
    return 0;
}
