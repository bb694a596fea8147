/* Reads the declarations of tables' columns, from configs/tables/. */
#include "analysis/core/files.h"
#include "analysis/core/ini.h"
#include "analysis/report/table.h"

/* What was read. Every string in `tables` is interned. */
static GPtrArray *tables;
static GError *damage;

static const table_declaration_t *find(const char *name)
{
    return FIND_BY(tables, const table_declaration_t, name, name);
}

static bool add_column(GArray *columns, const ini_entry_t *entry)
{
    static const char *const kinds[] = {[SHOW_TEXT] = "text",
                                        [SHOW_CODE] = "code",
                                        [SHOW_COUNT] = "count",
                                        [SHOW_NUMBER] = "number"};
    static pattern_t form = {.source =
                                 "^(timed )?(text|code|count|number) *([1-9]?) *(\\|?) *(.*)$"};
    g_auto(GStrv) parts = pattern_groups(&form, entry->value);
    if (!parts || entry->selector)
        return false;
    show_t kind = SHOW_TEXT;
    while (!g_str_equal(kinds[kind], parts[2]))
        kind++;
    APPEND(columns, column_t, .name = g_intern_string(entry->key),
           .heading = g_intern_string(parts[5]), .show = *parts[4] ? kind : SHOW_NEVER,
           .is_text = kind == SHOW_TEXT || kind == SHOW_CODE,
           .decimals = *parts[3] ? *parts[3] - '0' : 0, .is_timed = *parts[1] != '\0');
    return true;
}

/* It follows its value, so that a page shows the two side by side. */
static bool add_interval(GArray *columns, const ini_entry_t *entry)
{
    static pattern_t form = {.source = "^(\\w+), *(\\w+) *(\\|?) *(.*)$"};
    g_auto(GStrv) parts = pattern_groups(&form, entry->value);
    const column_t *const last = columns->len ? ITEM_AT(columns, columns->len - 1) : NULL;
    if (!parts || !last || g_strcmp0(last->name, entry->selector) != 0)
        return false;
    const column_t value = *last;
    APPEND(columns, column_t, .name = g_intern_string(parts[1]),
           .heading = g_intern_string(parts[4]), .show = *parts[3] ? SHOW_INTERVAL : SHOW_NEVER,
           .is_timed = value.is_timed, .low_of = value.name);
    APPEND(columns, column_t, .name = g_intern_string(parts[2]), .heading = "", .show = SHOW_NEVER,
           .is_timed = value.is_timed);
    return true;
}

static bool add_entry(table_declaration_t *table, const ini_entry_t *entry)
{
    if (g_str_equal(entry->key, "study")) {
        table->study = g_intern_string(entry->value);
        return true;
    }
    if (g_str_equal(entry->key, "measure") && entry->selector) {
        table->measure = g_intern_string(entry->selector);
        table->suffix = g_intern_string(entry->value);
        return true;
    }
    if (g_str_equal(entry->key, "like")) {
        const table_declaration_t *const model = find(entry->value);
        if (model)
            g_array_append_vals(table->columns, model->columns->data, model->columns->len);
        return model != NULL;
    }
    return g_str_equal(entry->key, "interval") && entry->selector
               ? add_interval(table->columns, entry)
               : add_column(table->columns, entry);
}

static bool add_table(const ini_section_t *section, GError **error)
{
    if (find(section->name))
        return fail_machine(error, "%zu: the table %s is declared twice", section->line,
                            section->name);
    table_declaration_t *const table = g_new(table_declaration_t, 1);
    *table = (table_declaration_t){.name = g_intern_string(section->name),
                                   .columns = g_array_new(false, false, sizeof(column_t))};
    g_ptr_array_add(tables, table);
    EACH (const ini_entry_t, entry, section->entries) {
        if (!add_entry(table, entry))
            return fail_machine(error, "%zu: %s is not declared as docs/tables.md says",
                                entry->line, entry->key);
    }
    return true;
}

static bool read_file(const char *path, GError **error)
{
    g_autofree char *text = text_read(path, MIB, error);
    if (!text)
        return false;
    g_autoptr(arena_t) arena = arena_new();
    const GPtrArray *const sections = ini_parse(arena, text, error);
    for (guint i = 0; !*error && i < sections->len; i++)
        add_table(sections->pdata[i], error);
    g_prefix_error(error, "%s:", path);
    return !*error;
}

static void *read_all(void *unused G_GNUC_UNUSED)
{
    tables = g_ptr_array_new();
    g_autofree char *folder = home_path("configs/tables");
    g_auto(GStrv) names = folder_list(folder, &damage);
    for (char **name = names; !damage && *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (g_str_has_suffix(*name, ".ini"))
            read_file(path, &damage);
    }
    return NULL;
}

const GPtrArray *table_declarations(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, read_all, NULL);
    if (!damage)
        return tables;
    set_machine_error(error, "plab's list of tables is damaged (%s); install plab again",
                      damage->message);
    return NULL;
}

table_t *table_declared(const char *declaration)
{
    const table_declaration_t *const found = table_declarations(NULL) ? find(declaration) : NULL;
    if (!found) {
        g_critical("the table %s: %s", declaration,
                   damage ? damage->message : "it is not declared");
        return table_new(declaration, NULL, 0);
    }
    return table_new(declaration, (const column_t *)found->columns->data, found->columns->len);
}
