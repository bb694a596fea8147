/* The tables that a lab's studies and programs write, from their declarations. */
#include <string.h>

#include "analysis/lab/loader.h"
#include "analysis/report/table.h"

/* A column's name ends in its unit. */
static const struct {
    const char *ending;
    dimension_t dimension;
    double scale;
} endings[] = {
    {"_s", DIMENSION_SECONDS, 1},     {"_us", DIMENSION_SECONDS, 1e-6},
    {"_ns", DIMENSION_SECONDS, 1e-9}, {"_pct", DIMENSION_PERCENT, 1},
    {"_bytes", DIMENSION_BYTES, 1},   {"mhz", DIMENSION_HERTZ, 1e6},
    {"_j", DIMENSION_JOULES, 1},      {"_w", DIMENSION_WATTS, 1},
};

static lab_column_t *column_new(loader_t *loader, const column_t *declared)
{
    lab_column_t *const column = loader_new(loader, sizeof *column);
    *column = (lab_column_t){.name = declared->name,
                             .is_text = declared->is_text,
                             .is_timed = declared->is_timed,
                             .dimension = DIMENSION_RATIO,
                             .scale = 1};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (!g_str_has_suffix(column->name, endings[i].ending))
            continue;
        column->dimension = endings[i].dimension;
        column->scale = endings[i].scale;
    }
    return column;
}

static void add_table(loader_t *loader, const table_declaration_t *declared,
                      const lab_program_t *program)
{
    lab_table_t *const table = loader_new(loader, sizeof *table);
    *table = (lab_table_t){
        .name = program
                    ? loader_text(loader, g_strconcat(program->name, "_", declared->suffix, NULL))
                    : declared->name,
        .study = program ? NULL : declared->study,
        .program = program,
        .columns = loader_list(loader)};
    for (guint i = 0; i < declared->columns->len; i++)
        g_ptr_array_add(table->columns,
                        column_new(loader, &g_array_index(declared->columns, column_t, i)));
    if (program && loader_find(loader->lab->tables, table->name))
        loader_fault(loader, 1, "[program %s] would write %s, as something else does; rename it",
                     program->name, table->name);
    g_ptr_array_add(loader->lab->tables, table);
}

void load_tables(loader_t *loader)
{
    loader->lab->tables = loader_list(loader);
    g_autoptr(GError) problem = NULL;
    const GPtrArray *const declarations = table_declarations(&problem);
    if (!declarations) {
        loader_fault(loader, 1, "%s", problem->message);
        return;
    }
    LAB_EACH (const table_declaration_t, declared, declarations) {
        if (declared->study)
            add_table(loader, declared, NULL);
    }
    LAB_EACH (const lab_program_t, program, loader->lab->programs) {
        LAB_EACH (const table_declaration_t, declared, declarations) {
            if (declared->measure &&
                g_strv_contains((const char *const *)program->measures, declared->measure))
                add_table(loader, declared, program);
        }
    }
}
