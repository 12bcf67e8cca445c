// The runs of a sweep and what they reported, as CSV, JSON Lines or a chart.
#pragma once

#include <cjson/cJSON.h>

#include "app/arguments.h"
#include "io/json.h"

typedef struct vl_sweep_row {
    bool finished;
    cJSON *report; ///< An object, or NULL.
    char *error;   ///< NULL if the run succeeded.
} vl_sweep_row;

/// Runs are numbered with the first varied rule changing slowest, and the seed fastest.
typedef struct vl_sweep_table {
    const vl_sweep_options *options;
    int64_t first_seed;
    uint32_t first, count; ///< The runs of this shard.
    vl_sweep_row *rows;    ///< One for each.
    vl_arena *arena;
    vl_array(const char *) names; ///< All that were reported, sorted.
} vl_sweep_table;

void vl_table_open(vl_sweep_table *table, const vl_sweep_options *options, int64_t first_seed);
void vl_table_close(vl_sweep_table *table);
/// Takes over `report`, and copies `error`.
void vl_table_fill(vl_sweep_table *table, uint32_t row, cJSON *report, const char *error);

int64_t vl_table_seed(const vl_sweep_table *table, uint32_t row);
/// Which of its values a varied rule has in that row.
uint32_t vl_table_choice(const vl_sweep_table *table, uint32_t row, uint32_t variation);
/// That value, as --set takes it. It may be written in `buffer`.
const char *vl_variation_value(const vl_variation *variation, uint32_t choice,
                               char buffer[VL_NUMBER_SIZE]);
/// False unless all of the text is a finite number in decimal.
bool vl_read_decimal(const char *text, double *number);

void vl_write_csv(const vl_sweep_table *table, FILE *stream);
void vl_write_json_lines(const vl_sweep_table *table, FILE *stream);
/// SVG: for each number that was reported, its mean and range over the seeds, against the first
/// varied rule, with a line for each combination of the others.
void vl_write_chart(const vl_sweep_table *table, FILE *stream);
