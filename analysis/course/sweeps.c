/* W10 from imported tables: which of them are clock sweeps, and the one to show. */
#include "analysis/course/import.h"

#include "datasets/catalogue.h"

/* A clock that varies by less than this over a file is one clock, measured. */
static const double least_clock_range = 1.04;
static const double least_package_w = 1.0;

/* One program at several clocks. */
typedef struct {
    const char *file;
    const char *program; /* its dataset or function; may be "" */
    GPtrArray *rows;     /* of course_row_t */
} sweep_t;

static const char *program_of(const course_row_t *row)
{
    const char *const dataset = row->texts[FIELD_DATASET];
    return *dataset ? dataset : row->texts[FIELD_FUNCTION];
}

/* The same for rows of one program in one build, however they spell it. */
static char *run_key(arena_t *arena, const course_row_t *row)
{
    return arena_take(arena,
                      name_key(arena_format(arena, "%s/%s/%s", program_of(row),
                                            row->texts[FIELD_OPTIMIZE], row->texts[FIELD_GPROF])));
}

bool table_is_sweep(const course_table_t *table)
{
    g_autoptr(arena_t) arena = arena_new();
    GHashTable *const firsts = arena_table(arena); /* the first row of each run that has a clock */
    bool repeats_at_other_clock = false;
    EACH (course_row_t, row, table->rows) {
        char *const key = run_key(arena, row);
        const course_row_t *const first = g_hash_table_lookup(firsts, key);
        if (first)
            repeats_at_other_clock |=
                fabs(log(row->clock_mhz / first->clock_mhz)) > log(least_clock_range);
        else if (!isnan(row->clock_mhz))
            g_hash_table_insert(firsts, key, row);
    }
    const course_row_t *const top = ITEM_AT(table->rows, 0);
    const file_hints_t hints = file_hints(table->file);
    const bool is_part_of_one =
        hints.level == LEVEL_UNKNOWN && (hints.is_sweep || !*top->texts[FIELD_DATASET]);
    return g_hash_table_size(firsts) > 0 && !hints.is_one_build &&
           (is_part_of_one || repeats_at_other_clock);
}

/* One for each program and build of each file. Files of one clock each make up one together. */
static GPtrArray *gather_sweeps(import_t *import, const GPtrArray *tables)
{
    arena_t *const arena = import->arena;
    GPtrArray *const all = arena_pointers(arena);
    GHashTable *const by_key = arena_table(arena);
    EACH (const course_table_t, table, tables) {
        const course_row_t *const top = ITEM_AT(table->rows, 0);
        bool has_one_clock = true;
        EACH (const course_row_t, row, table->rows)
            has_one_clock &= row->clock_mhz == top->clock_mhz;
        EACH (course_row_t, row, table->rows) {
            if (isnan(row->clock_mhz)) {
                course_note(import, NOTE_UNUSED, row->file, "line %zu has no clock", row->line);
                continue;
            }
            char *const key =
                arena_format(arena, "%s/%s", has_one_clock ? "" : table->file, run_key(arena, row));
            sweep_t *sweep = g_hash_table_lookup(by_key, key);
            if (!sweep) {
                sweep =
                    ARENA_MAKE(arena, sweep_t, table->file, program_of(row), arena_pointers(arena));
                g_hash_table_insert(by_key, key, sweep);
                g_ptr_array_add(all, sweep);
            }
            g_ptr_array_add(sweep->rows, row);
        }
    }
    return all;
}

static double median_of(const course_row_t *const *rows, size_t count, field_t field)
{
    g_autofree double *values = g_new(double, count);
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(rows[i]->numbers[field]))
            values[known++] = rows[i]->numbers[field];
    }
    return stats_median(values, known).value;
}

static dvfs_point_t point_of(const course_row_t *const *rows, size_t count)
{
    dvfs_point_t point = {
        .mhz = rows[0]->clock_mhz,
        .achieved_mhz = median_of(rows, count, FIELD_ACHIEVED_MHZ),
        .time_s = median_of(rows, count, FIELD_TIME_S),
        .energy_j = median_of(rows, count, FIELD_ENERGY_J),
        .power_w = median_of(rows, count, FIELD_POWER_W),
    };
    if (isnan(point.achieved_mhz))
        point.achieved_mhz = ratio(median_of(rows, count, FIELD_CYCLES), point.time_s) / 1e6;
    if (isnan(point.energy_j))
        point.energy_j = energy_j(point.power_w, point.time_s);
    return point;
}

/* A point for each clock. */
static GArray *points_of(import_t *import, const sweep_t *sweep)
{
    GArray *const points = arena_array(import->arena, sizeof(dvfs_point_t));
    SORT_BY(sweep->rows, course_row_t, clock_mhz, SORT_RISING);
    const course_row_t *const *const rows = (const course_row_t *const *)sweep->rows->pdata;
    for (size_t first = 0, end = 0; first < sweep->rows->len; first = end) {
        while (end < sweep->rows->len && rows[end]->clock_mhz == rows[first]->clock_mhz)
            end++;
        const dvfs_point_t point = point_of(rows + first, end - first);
        g_array_append_val(points, point);
        if (end - first > 1)
            row_note(import, NOTE_DUPLICATED, rows[end - 1],
                     "%s MHz has %zu rows; their median is used", ROUNDED(point.mhz), end - first);
    }
    return points;
}

/* The lab's own sweep first; then the one that answers the most. */
static int merit(const sweep_t *sweep)
{
    const course_row_t *const row = sweep->rows->pdata[0];
    return 16 * (sweep->rows->len > 1) + 8 * (strcasestr(sweep->file, "clockrate") != NULL) +
           4 * names_match(sweep->program, "cifar100") + 2 * !isnan(row->numbers[FIELD_TIME_S]) +
           !isnan(row->numbers[FIELD_POWER_W]);
}

static void show_sweep(import_t *import, const sweep_t *sweep, const GArray *points)
{
    const dvfs_point_t *const first = ITEM_AT(points, 0);
    const char *const stem = arena_prefix(import->arena, sweep->file, strcspn(sweep->file, "."));
    const dvfs_sweep_t shown = {
        first, points->len, SOURCE_IMPORTED, .dataset = *sweep->program ? sweep->program : stem,
        .method = phrase("The clock sweep in %s.", phrase_code(sweep->file))};
    section_t *const section = dvfs_present(import->report, &shown);
    if (isnan(first->time_s + first->power_w)) {
        const char *const lacking = isnan(first->time_s) ? "run time" : "energy or power";
        course_note(import, NOTE_MISSING, sweep->file, "no %s", lacking);
        section_warning(section, "The file has no %s; add that column to get every graph.",
                        lacking);
    }
    if (first->power_w < least_package_w)
        course_note(
            import, NOTE_CONTRADICTORY, sweep->file,
            "%s W is too little for a busy CPU package. Dividing nJ by 10e9, not 1e9, makes "
            "energy and power ten times too small; they are used as they stand",
            ROUNDED(first->power_w));
}

void import_show_sweeps(import_t *import, const GPtrArray *tables)
{
    const GPtrArray *const all = gather_sweeps(import, tables);
    if (all->len == 0) {
        course_note(import, NOTE_MISSING, "pe-clockrate.csv", "no clock sweep");
        import_show_gap(import, "W10", "Clock rate", "`pe-clockrate.csv`");
        return;
    }
    const sweep_t *best = all->pdata[0];
    EACH (const sweep_t, sweep, all)
        best = merit(sweep) > merit(best) ? sweep : best;

    table_t *const table = report_add_table(import->report, "import_sweeps");
    EACH (const sweep_t, sweep, all) {
        const GArray *const points = points_of(import, sweep);
        EACH (const dvfs_point_t, point, points)
            TABLE_ROW(table, SOURCE_IMPORTED, PUT("file", sweep->file),
                      PUT("program", sweep->program), PUT("mhz", point->mhz),
                      PUT("achieved_mhz", point->achieved_mhz), PUT("time_s", point->time_s),
                      PUT("energy_j", point->energy_j), PUT("power_w", point->power_w));
        if (sweep == best)
            show_sweep(import, sweep, points);
        else
            course_note(import, NOTE_DUPLICATED, sweep->file,
                        "another sweep%s%.40s, kept in import_sweeps.csv; W10 shows the one in %s. "
                        "Import its rows alone for their graphs",
                        *sweep->program ? " of " : "", sweep->program, best->file);
    }
}
