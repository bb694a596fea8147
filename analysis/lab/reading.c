/* The tables that a lab's studies and programs write, and reading = TABLE.COLUMN where ... */
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"
#include "analysis/report/table.h"

enum { ROW_LIMIT = 100000 };

/* A column's name ends in its unit. The last that fits counts. */
static const struct ending {
    const char *text;
    dimension_t dimension;
    double scale;
} endings[] = {
    {"", DIMENSION_RATIO, 1},         {"_s", DIMENSION_SECONDS, 1},
    {"_us", DIMENSION_SECONDS, 1e-6}, {"_ns", DIMENSION_SECONDS, 1e-9},
    {"_pct", DIMENSION_PERCENT, 1},   {"_bytes", DIMENSION_BYTES, 1},
    {"mhz", DIMENSION_HERTZ, 1e6},    {"_j", DIMENSION_JOULES, 1},
    {"_w", DIMENSION_WATTS, 1},
};

static void add_table(const lab_t *lab, const table_declaration_t *declared, const char *name,
                      const lab_program_t *program)
{
    GPtrArray *const columns = arena_pointers(lab->arena);
    EACH (const column_t, column, declared->columns) {
        const struct ending *unit = endings;
        EACH (const struct ending, ending, ROWS(endings))
            unit = g_str_has_suffix(column->name, ending->text) ? ending : unit;
        g_ptr_array_add(columns, ARENA_MAKE(lab->arena, lab_column_t, column->name, column->is_text,
                                            column->is_timed, unit->dimension, unit->scale));
    }
    g_ptr_array_add(lab->tables, ARENA_MAKE(lab->arena, lab_table_t, name,
                                            program ? NULL : declared->study, program, columns));
}

void load_tables(loader_t *loader, const GPtrArray *declarations)
{
    const lab_t *const lab = loader->lab;
    EACH (const table_declaration_t, declared, declarations) {
        if (declared->study)
            add_table(lab, declared, declared->name, NULL);
    }
    EACH (const lab_program_t, program, lab->programs) {
        EACH (const table_declaration_t, declared, declarations) {
            if (!declared->measure || !texts_contain(program->measures, declared->measure))
                continue;
            const char *const name =
                arena_format(lab->arena, "%s_%s", program->name, declared->suffix);
            if (loader_find(lab->tables, name))
                loader_fault(loader,
                             "[program %s] would write %s, as something else does; rename it",
                             program->name, name);
            add_table(lab, declared, name, program);
        }
    }
}

bool lab_measures(const lab_t *lab, const lab_table_t *table)
{
    return !table->study || texts_contain(lab->studies, table->study);
}

static const lab_table_t *find_table(loader_t *loader, const char *name)
{
    const lab_table_t *const table = loader_find(loader->lab->tables, name);
    if (table && !lab_measures(loader->lab, table))
        loader_fault(loader, "this lab does not measure %s; add %s to studies, under [lab]", name,
                     table->study);
    if (table)
        return table;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    EACH (lab_table_t, other, loader->lab->tables) {
        if (lab_measures(loader->lab, other))
            g_ptr_array_add(own, other);
    }
    return loader_fault(loader,
                        "there is no table %s to read; this lab's studies and programs give %s",
                        name, loader_names(loader, own));
}

static const lab_column_t *find_column(loader_t *loader, const lab_table_t *table, const char *name)
{
    const lab_column_t *const column = loader_find(table->columns, name);
    if (!column)
        loader_fault(loader, "nothing writes a column %s in %s; its columns are %s", name,
                     table->name, loader_names(loader, table->columns));
    return column;
}

lab_reading_t *load_column(loader_t *loader, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);
    const lab_table_t *const table = find_table(loader, parts[0]);
    if (table && !parts[1])
        return loader_fault(loader, "%s names no column; write TABLE.COLUMN", text);
    const lab_column_t *const column = table ? find_column(loader, table, parts[1]) : NULL;
    if (!column)
        return NULL;
    return ARENA_MAKE(loader->arena, lab_reading_t, table, column,
                      .filters = arena_pointers(loader->arena));
}

static void check_unit(loader_t *loader, const lab_table_t *table, const lab_column_t *column,
                       const lab_answer_t *answer)
{
    const bool is_count =
        column->dimension == DIMENSION_RATIO && answer->dimension == DIMENSION_COUNT;
    if (column->is_text ? answer->kind != ANSWER_NUMBER
                        : column->dimension == answer->dimension || is_count)
        return;
    const char *const symbol = unit_symbol(column->dimension);
    const char *const unit = *symbol ? symbol + (*symbol == ' ') : "count or unit = number";
    loader_fault(loader,
                 "unit mismatch: %s.%s does not hold what [answer %s] does; read another column, "
                 "or write %sunit = %s",
                 table->name, column->name, answer->id, column->is_text ? "choices = ... or " : "",
                 column->is_text ? "function" : unit);
}

/* {case} or {column}, a value of the cell's case, a given, or another answer. */
static bool resolve_value(loader_t *loader, const lab_table_t *table, lab_filter_t *filter)
{
    static pattern_t braced = {.source = "^\\{(.*)\\}$"};
    const lab_cell_t *const cell = loader->cell;
    g_auto(GStrv) parts = pattern_groups(&braced, filter->text);
    if (!parts || loader_find(loader->lab->givens, parts[1])) {
        loader_check_braces(loader, filter->text, "");
        return true;
    }
    const char *const value = loader_case_value(cell, parts[1]);
    const lab_case_t *own = g_str_equal(parts[1], "case") ? cell->row : NULL;
    if (g_str_equal(parts[1], "column") && cell->row && cell->answer->form->columns->len > 0)
        own = cell->copy;
    if (value || own) {
        filter->text = value ? value : own->values ? own->id : own->label;
        return true;
    }
    filter->cell = loader_cell_from(loader, parts[1]);
    if (filter->cell)
        check_unit(loader, table, filter->column, filter->cell->answer);
    return filter->cell != NULL;
}

/* What a column of a program's table can hold; NULL if that is not known beforehand. */
static GStrv values_of(const lab_program_t *program, const lab_column_t *column)
{
    if (program && g_str_equal(column->name, "variant"))
        return program->variants;
    if (program && g_str_equal(column->name, "threads"))
        return program->threads;
    return program && g_str_equal(column->name, "size") ? program->sizes : NULL;
}

static void check_value(loader_t *loader, const lab_table_t *table, const lab_filter_t *filter)
{
    const lab_column_t *const column = filter->column;
    const bool has_given = strchr(filter->text, '{');
    GStrv values = values_of(table->program, column);
    g_autofree char *key = naming_key(filter->text);
    bool is_there = !values || filter->comparison != '=' || (column->is_text && has_given);
    EACH (const char, value, values) {
        g_autofree char *other = naming_key(value);
        is_there |= g_str_equal(key, other);
    }
    double number;
    if (!is_there)
        loader_fault(loader,
                     "no row has %s=%s; the program's are: %s. Label the sheet's rows so, or give "
                     "each its own reading[ROW]",
                     column->name, filter->text,
                     *values ? (char *)arena_take(loader->arena, g_strjoinv(", ", values))
                             : "none");
    else if (!column->is_text && !has_given && !number_parse(filter->text, &number))
        loader_fault(loader, "%s holds numbers, and \"%s\" is none; write one", column->name,
                     filter->text);
}

static lab_filter_t *load_filter(loader_t *loader, const lab_table_t *table, const char *text)
{
    static pattern_t comparison = {.source = "^(\\w+)\\s*(==?|!=|<|>)\\s*\"?([^=\"].*?)\"?$"};
    GStrv parts = arena_groups(loader->arena, &comparison, text);
    if (!parts)
        return loader_fault(loader, "\"%s\" picks no rows; write column=value, or use !=, < or >",
                            text);
    lab_filter_t *const filter =
        ARENA_MAKE(loader->arena, lab_filter_t, find_column(loader, table, parts[1]), *parts[2],
                   .text = parts[3]);
    if (!filter->column || !resolve_value(loader, table, filter))
        return NULL;
    if (filter->column->is_text && strchr("<>", filter->comparison))
        loader_fault(loader, "%s holds text; use = or !=", filter->column->name);
    if (!filter->cell)
        check_value(loader, table, filter);
    return filter;
}

static void load_sort(loader_t *loader, lab_reading_t *reading, const char *text)
{
    static pattern_t form = {.source = "^(\\w+)(?: +(descending|ascending))?$"};
    g_auto(GStrv) parts = pattern_groups(&form, text);
    reading->sort = find_column(loader, reading->table, parts ? parts[1] : text);
    reading->is_descending = parts && *parts[2] == 'd';
    reading->row = 1;
    if (reading->sort && reading->sort->is_text)
        loader_fault(loader, "%s holds text; sort by a column of numbers", reading->sort->name);
}

static int load_row(loader_t *loader, const char *text)
{
    static const struct row {
        const char *name;
        int place;
    } rows[] = {{"first", 1}, {"middle", ROW_MIDDLE}, {"last", ROW_LAST}, {"any", ROW_ANY}};
    const struct row *const named = FIND_BY(ROWS(rows), const struct row, name, text);
    gint64 place = named ? named->place : 1;
    if (!named && !g_ascii_string_to_signed(text, 10, 1, ROW_LIMIT, &place, NULL))
        loader_fault(loader,
                     "row = %s is not allowed; use first, middle, last, any or a number from 1",
                     text);
    return (int)place;
}

/* Otherwise any of several rows would pass, which is seldom meant. */
static void check_one_row(loader_t *loader, const lab_reading_t *reading)
{
    loader_value(loader, "reading");
    EACH (const lab_column_t, column, reading->table->columns) {
        GStrv values = values_of(reading->table->program, column);
        bool is_settled = !values || g_strv_length(values) < 2;
        EACH (const lab_filter_t, filter, reading->filters)
            is_settled |= filter->column == column;
        if (!is_settled)
            loader_fault(loader, "%s has a row for each %s; say which, as in: where %s=%s",
                         reading->table->name, column->name, column->name, values[0]);
    }
}

const lab_reading_t *load_reading(loader_t *loader, const char *text)
{
    static pattern_t form = {.source = "^(\\w+\\.\\w+)(?:\\s+where\\s+(.+))?$"};
    static pattern_t separator = {.source = "(,|\\sand\\s)(?![^\\[]*\\])"};
    g_auto(GStrv) parts = pattern_groups(&form, text);
    if (!parts)
        return loader_fault(
            loader, "this is no reading; write TABLE.COLUMN where COLUMN=VALUE, COLUMN=VALUE");
    lab_reading_t *const reading = load_column(loader, parts[1]);
    if (!reading)
        return NULL;
    check_unit(loader, reading->table, reading->column, loader->cell->answer);
    g_autofree char *lines = pattern_replace(&separator, parts[2], "\n");
    EACH (const char, line, arena_split(loader->arena, lines, "\n")) {
        lab_filter_t *const filter = load_filter(loader, reading->table, line);
        if (!filter)
            return NULL;
        g_ptr_array_add(reading->filters, filter);
    }
    const char *const sort = loader_value(loader, "sort");
    if (sort)
        load_sort(loader, reading, sort);
    const char *const row = loader_value(loader, "row");
    if (row)
        reading->row = load_row(loader, row);
    else if (!sort)
        check_one_row(loader, reading);
    return reading;
}
