/* The tables that a lab's studies and programs write, and reading = TABLE.COLUMN where ... */
#include <string.h>

#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"
#include "analysis/report/table.h"
#include "common/number.h"
#include "common/text.h"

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
    EACH (const table_declaration_t, declared, declarations) {
        if (declared->study)
            add_table(loader, declared, NULL);
    }
    EACH (const lab_program_t, program, loader->lab->programs) {
        EACH (const table_declaration_t, declared, declarations) {
            if (declared->measure &&
                g_strv_contains((const char *const *)program->measures, declared->measure))
                add_table(loader, declared, program);
        }
    }
}

enum { ROW_LIMIT = 100000 };

typedef struct {
    loader_t *loader;
    const lab_cell_t *cell;
    lab_reading_t *reading;
    size_t line;
} source_line_t;

static bool is_measured(const lab_t *lab, const lab_table_t *table)
{
    return !table->study || g_strv_contains((const char *const *)lab->studies, table->study);
}

static const lab_table_t *find_table(loader_t *loader, const char *name, size_t line)
{
    const lab_table_t *const table = loader_find(loader->lab->tables, name);
    if (table && !is_measured(loader->lab, table))
        loader_fault(loader, line, "this lab does not measure %s; add %s to studies, under [lab]",
                     name, table->study);
    if (table)
        return table;
    GPtrArray *const own = loader_list(loader);
    EACH (lab_table_t, other, loader->lab->tables) {
        if (is_measured(loader->lab, other))
            g_ptr_array_add(own, other);
    }
    loader_fault(loader, line,
                 "there is no table %s to read; this lab's studies and programs give %s", name,
                 loader_names(loader, own));
    return NULL;
}

static const lab_column_t *find_column(const source_line_t *at, const char *name, size_t line)
{
    const lab_table_t *const table = at->reading->table;
    const lab_column_t *const column = loader_find(table->columns, name);
    if (!column)
        loader_fault(at->loader, line, "nothing writes a column %s in %s; its columns are %s", name,
                     table->name, loader_names(at->loader, table->columns));
    return column;
}

static bool fits(const lab_column_t *column, const lab_answer_t *answer)
{
    if (column->is_text || answer->kind != ANSWER_NUMBER)
        return column->is_text == (answer->kind != ANSWER_NUMBER);
    return column->dimension == answer->dimension ||
           (column->dimension == DIMENSION_RATIO && answer->dimension == DIMENSION_COUNT);
}

static void check_unit(const source_line_t *at, const lab_column_t *column,
                       const lab_answer_t *answer)
{
    if (fits(column, answer))
        return;
    const char *const symbol = unit_symbol(column->dimension);
    loader_fault(at->loader, at->line,
                 "unit mismatch: %s.%s does not hold what [answer %s] does; read another column, "
                 "or write %s%s",
                 at->reading->table->name, column->name, answer->id,
                 column->is_text ? "choices = ... or unit = function" : "unit = ",
                 column->is_text ? ""
                 : *symbol       ? symbol + (*symbol == ' ')
                                 : "count or unit = number");
}

/* {case} or {column}, a value of the cell's case, a given, or another answer. */
static bool resolve_value(const source_line_t *at, lab_filter_t *filter)
{
    static pattern_t braced = {.source = "^\\{(.*)\\}$"};
    g_auto(GStrv) parts = pattern_groups(&braced, filter->text);
    if (!parts || loader_find(at->loader->lab->givens, parts[1])) {
        loader_check_braces(at->loader, filter->text, NULL, at->line);
        return true;
    }
    const char *const value = loader_case_value(at->cell, parts[1]);
    const lab_case_t *own = strcmp(parts[1], "case") == 0 ? at->cell->row : NULL;
    if (strcmp(parts[1], "column") == 0 && at->cell->row &&
        at->cell->answer->form->columns->len > 0)
        own = at->cell->copy;
    if (value || own) {
        filter->text = value ? value : own->values ? own->id : own->label;
        return true;
    }
    filter->cell = loader_cell_from(at->loader, at->cell, parts[1], at->line);
    if (filter->cell)
        check_unit(at, filter->column, filter->cell->answer);
    return filter->cell != NULL;
}

/* What a program's column of that name can hold; NULL if that is not known beforehand. */
static GStrv values_of(const lab_program_t *program, const char *column)
{
    if (!program)
        return NULL;
    if (strcmp(column, "variant") == 0)
        return program->variants;
    if (strcmp(column, "threads") == 0)
        return program->threads;
    return strcmp(column, "size") == 0 ? program->sizes : NULL;
}

static void check_value(const source_line_t *at, const lab_filter_t *filter)
{
    double number;
    if (filter->cell)
        return;
    GStrv values = values_of(at->reading->table->program, filter->column->name);
    g_autofree char *key = naming_key(filter->text);
    bool is_there = !values || filter->comparison != '=' ||
                    (filter->column->is_text && strchr(filter->text, '{'));
    for (char **value = values; value && *value; value++) {
        g_autofree char *other = naming_key(*value);
        is_there |= strcmp(key, other) == 0;
    }
    g_autofree char *listed = values ? g_strjoinv(", ", values) : NULL;
    if (!is_there)
        loader_fault(at->loader, at->line,
                     "no row has %s=%s; the program's are: %s. Label the sheet's rows so, or give "
                     "each its own reading[ROW]",
                     filter->column->name, filter->text, *listed ? listed : "none");
    else if (!filter->column->is_text && !strchr(filter->text, '{') &&
             !number_parse(filter->text, &number))
        loader_fault(at->loader, at->line, "%s holds numbers, and \"%s\" is none; write one",
                     filter->column->name, filter->text);
}

static bool add_filter(const source_line_t *at, const char *text)
{
    static pattern_t comparison = {.source = "^(\\w+)\\s*(==?|!=|<|>)\\s*\"?([^=\"].*?)\"?$"};
    g_auto(GStrv) parts = pattern_groups(&comparison, text);
    if (!parts) {
        loader_fault(at->loader, at->line,
                     "\"%s\" picks no rows; write column=value, or use !=, < or >", text);
        return false;
    }
    lab_filter_t *const filter = loader_new(at->loader, sizeof *filter);
    *filter = (lab_filter_t){.column = find_column(at, parts[1], at->line),
                             .comparison = *parts[2],
                             .text = loader_text(at->loader, g_strdup(parts[3]))};
    if (!filter->column || !resolve_value(at, filter))
        return false;
    if (filter->column->is_text && strchr("<>", filter->comparison))
        loader_fault(at->loader, at->line, "%s holds text; use = or !=", filter->column->name);
    check_value(at, filter);
    g_ptr_array_add(at->reading->filters, filter);
    return true;
}

static void load_sort(const source_line_t *at, const ini_entry_t *entry)
{
    static pattern_t sort = {.source = "^(\\w+)(?: +(descending|ascending))?$"};
    g_auto(GStrv) parts = pattern_groups(&sort, entry->value);
    at->reading->sort = find_column(at, parts ? parts[1] : entry->value, entry->line);
    at->reading->is_descending = parts && *parts[2] == 'd';
    at->reading->row = 1;
    if (at->reading->sort && at->reading->sort->is_text)
        loader_fault(at->loader, entry->line, "%s holds text; sort by a column of numbers",
                     at->reading->sort->name);
}

static void load_row(const source_line_t *at, const ini_entry_t *entry)
{
    gint64 row = 1;
    if (strcmp(entry->value, "middle") == 0)
        row = ROW_MIDDLE;
    else if (strcmp(entry->value, "any") == 0)
        row = ROW_ANY;
    else if (strcmp(entry->value, "last") == 0)
        row = ROW_LAST;
    else if (strcmp(entry->value, "first") != 0 &&
             !g_ascii_string_to_signed(entry->value, 10, 1, ROW_LIMIT, &row, NULL))
        loader_fault(at->loader, entry->line,
                     "row = %s is not allowed; use first, middle, last, any or a number from 1",
                     entry->value);
    at->reading->row = (int)row;
}

/* Otherwise any of several rows would pass, which is seldom meant. */
static void check_one_row(const source_line_t *at)
{
    EACH (const lab_column_t, column, at->reading->table->columns) {
        GStrv values = values_of(at->reading->table->program, column->name);
        bool is_settled = !values || g_strv_length(values) < 2;
        EACH (const lab_filter_t, filter, at->reading->filters)
            is_settled |= filter->column == column;
        if (!is_settled)
            loader_fault(at->loader, at->line,
                         "%s has a row for each %s; say which, as in: where %s=%s",
                         at->reading->table->name, column->name, column->name, values[0]);
    }
}

const lab_reading_t *load_reading(loader_t *loader, const lab_cell_t *cell,
                                  const ini_entry_t *entry, const ini_entry_t *sort,
                                  const ini_entry_t *row)
{
    static pattern_t whole = {.source = "^(\\w+)\\.(\\w+)(?:\\s+where\\s+(.+))?$"};
    static pattern_t separator = {.source = "(,|\\sand\\s)(?![^\\[]*\\])"};
    g_auto(GStrv) parts = pattern_groups(&whole, entry->value);
    if (!parts) {
        loader_fault(loader, entry->line,
                     "this is no reading; write TABLE.COLUMN where COLUMN=VALUE, COLUMN=VALUE");
        return NULL;
    }
    lab_reading_t *const reading = loader_new(loader, sizeof *reading);
    const source_line_t at = {loader, cell, reading, entry->line};
    reading->filters = loader_list(loader);
    reading->table = find_table(loader, parts[1], entry->line);
    if (!reading->table)
        return NULL;
    reading->column = find_column(&at, parts[2], entry->line);
    if (!reading->column)
        return NULL;
    check_unit(&at, reading->column, cell->answer);

    g_autofree char *lines = pattern_replace(&separator, parts[3], "\n");
    for (char **filter = loader_split(loader, lines, "\n"); *filter; filter++) {
        if (!add_filter(&at, *filter))
            return NULL;
    }
    if (sort)
        load_sort(&at, sort);
    if (row)
        load_row(&at, row);
    else if (!sort)
        check_one_row(&at);
    return reading;
}

void load_data(loader_t *loader, const lab_cell_t *cell, const ini_entry_t *entry)
{
    for (char **item = loader_split(loader, entry->value, ", "); *item; item++) {
        g_auto(GStrv) parts = g_strsplit(*item, ".", 2);
        lab_reading_t *const reading = loader_new(loader, sizeof *reading);
        const source_line_t at = {loader, cell, reading, entry->line};
        reading->filters = loader_list(loader);
        reading->table = find_table(loader, parts[0], entry->line);
        if (!reading->table)
            continue;
        if (!parts[1]) {
            loader_fault(loader, entry->line, "%s names no column; write TABLE.COLUMN", *item);
            continue;
        }
        reading->column = find_column(&at, parts[1], entry->line);
        if (reading->column)
            g_ptr_array_add(cell->handed, reading);
    }
}
