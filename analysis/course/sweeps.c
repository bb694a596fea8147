/* W10 from imported tables: which of them are clock sweeps, and the one to show. */
#include "analysis/course/import.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/dvfs.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/statistics.h"
#include "analysis/worksheet/worksheet.h"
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

static double clock_of(const course_row_t *row)
{
    return row->numbers[isnan(row->numbers[FIELD_MHZ]) ? FIELD_ACHIEVED_MHZ : FIELD_MHZ];
}

static const char *program_of(const course_row_t *row)
{
    const char *const dataset = course_row_text(row, FIELD_DATASET);
    return *dataset ? dataset : course_row_text(row, FIELD_FUNCTION);
}

/* The same for rows of one program in one build, however they spell it. The caller owns it. */
static char *run_key(const course_row_t *row)
{
    g_autofree char *names = g_strjoin("/", program_of(row), course_row_text(row, FIELD_OPTIMIZE),
                                       course_row_text(row, FIELD_GPROF), NULL);
    return name_key(names);
}

static bool repeats_a_run_at_other_clocks(const course_table_t *table)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (course_row_t, row, table->rows) {
        g_autofree char *key = run_key(row);
        const course_row_t *const first = g_hash_table_lookup(firsts, key);
        if (!first || isnan(clock_of(first)))
            g_hash_table_insert(firsts, g_steal_pointer(&key), row);
        else if (fabs(log(clock_of(row) / clock_of(first))) > log(least_clock_range))
            return true;
    }
    return false;
}

bool table_is_sweep(const course_table_t *table)
{
    const course_row_t *const rows = &g_array_index(table->rows, course_row_t, 0);
    const file_hints_t hints = file_hints(table->file);
    bool has_clock = false;
    for (guint i = 0; i < table->rows->len; i++)
        has_clock |= !isnan(clock_of(&rows[i]));
    const bool is_part_of_one =
        hints.level == LEVEL_UNKNOWN && (hints.is_sweep || !*course_row_text(rows, FIELD_DATASET));
    return has_clock && !hints.is_one_build &&
           (is_part_of_one || repeats_a_run_at_other_clocks(table));
}

static bool has_one_clock(const course_table_t *table)
{
    const course_row_t *const rows = &g_array_index(table->rows, course_row_t, 0);
    guint i = 1;
    while (i < table->rows->len && clock_of(&rows[i]) == clock_of(rows))
        i++;
    return i == table->rows->len;
}

/* A series for each program and build of each file. Files of one clock each make up a series
 * together. */
static GPtrArray *gather_series(const import_t *import)
{
    arena_t *const arena = import->inputs->arena;
    GPtrArray *const all = arena_pointers(arena);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const course_table_t, table, import->sweeps) {
        const char *const group = has_one_clock(table) ? "" : table->file;
        EACH (course_row_t, row, table->rows) {
            if (isnan(clock_of(row))) {
                course_note(import->notes, NOTE_UNUSED, row->file, "line %zu has no clock",
                            row->line);
                continue;
            }
            g_autofree char *run = run_key(row);
            g_autofree char *key = g_strjoin("/", group, run, NULL);
            sweep_t *series = g_hash_table_lookup(by_key, key);
            if (!series) {
                series = ARENA_NEW(arena, sweep_t, 1);
                *series = (sweep_t){table->file, program_of(row), arena_pointers(arena)};
                g_hash_table_insert(by_key, g_steal_pointer(&key), series);
                g_ptr_array_add(all, series);
            }
            g_ptr_array_add(series->rows, row);
        }
    }
    return all;
}

static int compare_clocks(const void *a, const void *b)
{
    const double left = clock_of(*(const course_row_t *const *)a);
    const double right = clock_of(*(const course_row_t *const *)b);
    return (left > right) - (left < right);
}

static double median_of(const course_row_t *const *rows, size_t count, field_t field)
{
    g_autofree double *values = g_new(double, count);
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(rows[i]->numbers[field]))
            values[known++] = rows[i]->numbers[field];
    }
    return known ? stats_median(values, known).value : NAN;
}

static dvfs_point_t point_of(const course_row_t *const *rows, size_t count)
{
    dvfs_point_t point = {
        .mhz = clock_of(rows[0]),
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

/* A point for each clock. The caller owns the array. */
static GArray *points_of(const sweep_t *series, course_notes_t *notes)
{
    GArray *const points = g_array_new(false, false, sizeof(dvfs_point_t));
    g_ptr_array_sort(series->rows, compare_clocks);
    const course_row_t *const *const rows = (const course_row_t *const *)series->rows->pdata;
    for (size_t first = 0, end = 0; first < series->rows->len; first = end) {
        while (end < series->rows->len && clock_of(rows[end]) == clock_of(rows[first]))
            end++;
        const dvfs_point_t point = point_of(rows + first, end - first);
        g_array_append_val(points, point);
        if (end - first > 1)
            course_note(notes, NOTE_DUPLICATED, rows[end - 1]->file,
                        "line %zu: %s MHz has %zu rows; their median is used", rows[end - 1]->line,
                        number_rounded(point.mhz).text, end - first);
    }
    return points;
}

/* The lab's own sweep first; then the one that answers the most. */
static int merit(const sweep_t *series)
{
    const course_row_t *const row = series->rows->pdata[0];
    return 16 * (series->rows->len > 1) + 8 * (strcasestr(series->file, "clockrate") != NULL) +
           4 * names_match(series->program, "cifar100") + 2 * !isnan(row->numbers[FIELD_TIME_S]) +
           !isnan(row->numbers[FIELD_POWER_W]);
}

static void show_series(const import_t *import, const sweep_t *series, const GArray *points)
{
    report_t *const report = import->report;
    g_autofree char *stem = g_strndup(series->file, strcspn(series->file, "."));
    const dvfs_sweep_t sweep = {
        .points = &g_array_index(points, dvfs_point_t, 0),
        .count = points->len,
        .source = SOURCE_IMPORTED,
        .dataset = *series->program ? series->program : stem,
        .method =
            report_format(report, "The clock sweep in %s.", report_code(report, series->file)),
    };
    section_t *const section = dvfs_present(report, &sweep);
    const dvfs_point_t *const first = sweep.points;
    if (isnan(first->time_s + first->power_w)) {
        const char *const lacking = isnan(first->time_s) ? "run time" : "energy or power";
        course_note(import->notes, NOTE_MISSING, series->file, "no %s", lacking);
        section_warning(section, "The file has no %s; add that column to get every graph.",
                        lacking);
    }
    if (first->power_w < least_package_w)
        course_note(
            import->notes, NOTE_CONTRADICTORY, series->file,
            "%s W is too little for a busy CPU package. Dividing nJ by 10e9, not 1e9, makes "
            "energy and power ten times too small; they are used as they stand",
            number_rounded(first->power_w).text);
}

void import_show_sweeps(const import_t *import)
{
    const GPtrArray *const all = gather_series(import);
    if (all->len == 0) {
        course_note(import->notes, NOTE_MISSING, "pe-clockrate.csv", "no clock sweep");
        import_show_gap(import, "W10", "Clock rate", "`pe-clockrate.csv`");
        return;
    }
    const sweep_t *best = all->pdata[0];
    EACH (const sweep_t, series, all)
        best = merit(series) > merit(best) ? series : best;

    table_t *const table = report_add_table(import->report, "import_sweeps");
    EACH (const sweep_t, series, all) {
        g_autoptr(GArray) points = points_of(series, import->notes);
        EACH (const dvfs_point_t, point, points)
            TABLE_ROW(table, SOURCE_IMPORTED, PUT("file", series->file),
                      PUT("program", series->program), PUT("mhz", point->mhz),
                      PUT("achieved_mhz", point->achieved_mhz), PUT("time_s", point->time_s),
                      PUT("energy_j", point->energy_j), PUT("power_w", point->power_w));
        if (series == best)
            show_series(import, series, points);
        else
            course_note(import->notes, NOTE_DUPLICATED, series->file,
                        "another sweep%s%.40s, kept in import_sweeps.csv; W10 shows the one in %s. "
                        "Import its rows alone for their graphs",
                        *series->program ? " of " : "", series->program, best->file);
    }
}
