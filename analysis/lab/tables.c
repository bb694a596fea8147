/* The tables that a lab's studies and programs write, from labs/tables.ini. */
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/lab/loader.h"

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

static void add_columns(loader_t *loader, lab_table_t *table, const ini_section_t *section,
                        const char *kind)
{
    for (char **name = loader_split(loader, ini_value(section, kind), ", "); *name; name++) {
        lab_column_t *const column = loader_new(loader, sizeof *column);
        *column = (lab_column_t){.name = *name,
                                 .is_text = strcmp(kind, "text") == 0,
                                 .is_timed = strcmp(kind, "timed") == 0,
                                 .dimension = DIMENSION_RATIO,
                                 .scale = 1};
        for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
            if (!g_str_has_suffix(*name, endings[i].ending))
                continue;
            column->dimension = endings[i].dimension;
            column->scale = endings[i].scale;
        }
        g_ptr_array_add(table->columns, column);
    }
}

static void add_table(loader_t *loader, const ini_section_t *section, const lab_program_t *program)
{
    lab_table_t *const table = loader_new(loader, sizeof *table);
    *table = (lab_table_t){
        .name = program ? loader_text(loader, g_strconcat(program->name, "_", section->name, NULL))
                        : section->name,
        .study = ini_value(section, "study"),
        .program = program,
        .columns = loader_list(loader)};
    add_columns(loader, table, section, "text");
    add_columns(loader, table, section, "exact");
    add_columns(loader, table, section, "timed");
    if (program && loader_find(loader->lab->tables, table->name))
        loader_fault(loader, 1, "[program %s] would write %s, as something else does; rename it",
                     program->name, table->name);
    g_ptr_array_add(loader->lab->tables, table);
}

void load_tables(loader_t *loader)
{
    loader->lab->tables = loader_list(loader);
    g_autofree char *path = home_path("labs/tables.ini");
    g_autoptr(GError) problem = NULL;
    g_autofree char *text = text_read(path, MIB, &problem);
    GPtrArray *const sections = text ? ini_parse(text, &problem) : NULL;
    if (!sections) {
        loader_fault(loader, 1, "plab's list of tables is damaged (%s); install plab again",
                     problem->message);
        return;
    }
    loader_own(loader, sections, (GDestroyNotify)g_ptr_array_unref);
    LAB_EACH (const ini_section_t, section, sections) {
        if (ini_value(section, "study"))
            add_table(loader, section, NULL);
    }
    LAB_EACH (const lab_program_t, program, loader->lab->programs) {
        LAB_EACH (const ini_section_t, section, sections) {
            const char *const measure = ini_value(section, "measure");
            if (measure && g_strv_contains((const char *const *)program->measures, measure))
                add_table(loader, section, program);
        }
    }
}
