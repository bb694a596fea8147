#include "analysis/worksheet/dvfs_present.h"

#include <math.h>

#include "analysis/worksheet/dvfs_answers.h"

static const double usual_tolerance_pct = 5.0;

static const char *const status_names[] = {[DVFS_OK] = "ok",
                                           [DVFS_MISSED] = "missed",
                                           [DVFS_OVERRIDDEN] = "overridden",
                                           [DVFS_SUSPECT] = "suspect"};

static const column_t point_columns[] = {
    {"mhz", "Clock (MHz)", SHOW_NUMBER},
    {"achieved_mhz", "Achieved (MHz)", SHOW_NUMBER},
    {"time_s", "Time (s)", SHOW_NUMBER},
    {"energy_j", "Energy (J)", SHOW_NUMBER},
    {"power_w", "Power (W)", SHOW_NUMBER},
    {"energy_delay_js", "Energy × time (J s)", SHOW_NUMBER},
    {"dram_j", "DRAM energy (J)", SHOW_NUMBER},
    {"idle_w", "Idle power (W)", SHOW_NUMBER},
    {"status", "Status", SHOW_TEXT},
    {"time_low_s", "", SHOW_NEVER},
    {"time_high_s", "", SHOW_NEVER},
    {"fit_time_s", "", SHOW_NEVER},
    {"fit_energy_j", "", SHOW_NEVER},
    {"fit_power_w", "", SHOW_NEVER},
    {"dataset", "", SHOW_NEVER},
};

static const column_t fit_columns[] = {
    {"time_a_gcycles", "", SHOW_NEVER},   {"time_b_s", "", SHOW_NEVER},
    {"time_rms_pct", "", SHOW_NEVER},     {"time_largest_pct", "", SHOW_NEVER},
    {"fixed_share_pct", "", SHOW_NEVER},  {"power_p0_w", "", SHOW_NEVER},
    {"power_k", "", SHOW_NEVER},          {"power_n", "", SHOW_NEVER},
    {"power_rms_pct", "", SHOW_NEVER},    {"power_largest_pct", "", SHOW_NEVER},
    {"least_energy_mhz", "", SHOW_NEVER}, {"least_energy_delay_mhz", "", SHOW_NEVER},
};

static const struct {
    const char *name;
    const char *column;
    const char *caption;
} graphs[] = {
    {"dvfs_time", "time_s", "Execution time against clock speed"},
    {"dvfs_energy", "energy_j", "Energy against clock speed"},
    {"dvfs_power", "power_w", "Power against clock speed"},
};

static bool has_values(const table_t *table, const char *column)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        if (!isnan(table_number(table, row, column)))
            return true;
    }
    return false;
}

static table_t *tabulate_points(report_t *report, const dvfs_sweep_t *sweep,
                                const dvfs_analysis_t *analysis)
{
    table_t *const table = REPORT_TABLE(report, "dvfs", point_columns);
    for (size_t i = 0; i < analysis->count; i++) {
        const dvfs_row_t *const row = &analysis->rows[i];
        const dvfs_point_t *const point = &row->point;
        const bool is_fitted = row->status == DVFS_OK && !(sweep->source & SOURCE_MODELLED);
        const double fit_time_s = is_fitted ? dvfs_time_s(analysis->time, row->ghz) : NAN;
        const double fit_power_w = is_fitted ? dvfs_power_w(analysis->power, row->ghz) : NAN;
        TABLE_ADD(table, sweep->source, NUMBER(point->mhz), NUMBER(point->achieved_mhz),
                  NUMBER(point->time_s), NUMBER(point->energy_j), NUMBER(point->power_w),
                  NUMBER(energy_delay_js(point->energy_j, point->time_s)), NUMBER(point->dram_j),
                  NUMBER(point->idle_w), TEXT(status_names[row->status]), NUMBER(point->time_low_s),
                  NUMBER(point->time_high_s), NUMBER(fit_time_s),
                  NUMBER(energy_j(fit_power_w, fit_time_s)), NUMBER(fit_power_w),
                  TEXT(sweep->dataset ? sweep->dataset : ""));
    }
    /* The page leaves out a column that would be n/a all the way down, or ok all the way down. */
    for (size_t i = 0; i < table->column_count; i++) {
        column_t *const column = &table->columns[i];
        if (column->show == SHOW_TEXT ? analysis->flagged == 0 : !has_values(table, column->name))
            column->show = SHOW_NEVER;
    }
    return table;
}

static double mhz_of(const dvfs_row_t *row)
{
    return row ? row->point.mhz : NAN;
}

static void tabulate_fits(report_t *report, source_t source, const dvfs_analysis_t *analysis)
{
    const time_law_t time = analysis->time;
    const power_law_t power = analysis->power;
    TABLE_ADD(REPORT_TABLE(report, "dvfs_fit", fit_columns), source, NUMBER(time.a),
              NUMBER(time.b_s), NUMBER(time.residuals.rms_pct), NUMBER(time.residuals.largest_pct),
              NUMBER(100 * dvfs_fixed_share(time, mhz_of(analysis->highest) / 1e3)),
              NUMBER(power.p0_w), NUMBER(power.k), NUMBER(isnan(power.k) ? NAN : power.n),
              NUMBER(power.residuals.rms_pct), NUMBER(power.residuals.largest_pct),
              NUMBER(mhz_of(analysis->least_energy)), NUMBER(mhz_of(analysis->least_energy_delay)));
}

section_t *dvfs_present(report_t *report, const dvfs_sweep_t *sweep)
{
    const double tolerance_pct =
        sweep->tolerance_pct > 0.0 ? sweep->tolerance_pct : usual_tolerance_pct;
    const bool is_modelled = sweep->source & SOURCE_MODELLED;
    g_auto(dvfs_analysis_t) analysis = dvfs_analyse(sweep->points, sweep->count, tolerance_pct);
    const table_t *const table = tabulate_points(report, sweep, &analysis);
    tabulate_fits(report, sweep->source, &analysis);

    section_t *const section = report_section(report, "W10", "Clock rate");
    if (sweep->method)
        section_text(section, "%s", sweep->method);
    if (analysis.count > 0)
        section_table(section, table);
    dvfs_explain_flags(section, &analysis, tolerance_pct);
    dvfs_answer(section, &analysis, is_modelled);
    for (size_t i = 0; i < G_N_ELEMENTS(graphs); i++) {
        const char *const caption =
            report_format(report, "%s%s", graphs[i].caption, is_modelled ? ", modelled" : "");
        if (has_values(table, graphs[i].column))
            section_plot(section,
                         (plot_t){.name = graphs[i].name, .table = table, .caption = caption});
    }
    return section;
}
