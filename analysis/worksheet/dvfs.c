/* W10 from any points, whether measured, modelled or imported. */
#include "analysis/worksheet/trainer.h"

#define MHZ(row) ROUNDED((row)->ghz * 1e3)

static const char *describe_residuals(residuals_t residuals)
{
    return phrase("residuals %.2f%% rms, %.2f%% at most", residuals.rms_pct, residuals.largest_pct);
}

static const char *describe_fixed_share(const dvfs_analysis_t *analysis)
{
    const double low_share = dvfs_fixed_share(analysis->time, analysis->lowest->ghz);
    const double high_share = dvfs_fixed_share(analysis->time, analysis->highest->ghz);
    if (!(analysis->time.a > 0.0))
        return "The time does not fall as the clock rises, so the clock is not what limits it.";
    if (!(high_share >= 0.0005))
        return "No measurable part of the time is independent of the clock.";
    return phrase("The b seconds, such as waits for memory, do not scale with the clock: %.1f%% of "
                  "the time at %s MHz and **%.1f%% at %s MHz**. By Amdahl's law no clock, however "
                  "fast, gains more than 1 / %s = %s times over %s MHz.",
                  100 * low_share, MHZ(analysis->lowest), 100 * high_share, MHZ(analysis->highest),
                  ROUNDED(high_share), ROUNDED(amdahl_bound(1.0 - high_share)),
                  MHZ(analysis->highest));
}

static void answer_time(section_t *section, const dvfs_analysis_t *analysis, bool is_modelled)
{
    const dvfs_row_t *const low = analysis->lowest;
    const dvfs_row_t *const high = analysis->highest;
    const time_law_t law = analysis->time;
    const char *fit = " A fit needs three points.";
    if (is_modelled)
        fit = "";
    else if (!isnan(law.a))
        fit = phrase(" With f in GHz, time = a / f + b fits with a = %s and b = %s s (%s). %s",
                     ROUNDED(law.a), ROUNDED(law.b_s), describe_residuals(law.residuals),
                     describe_fixed_share(analysis));
    section_answer(section,
                   "From %s to %s MHz, %s times the clock, the %stime goes from %s s to %s s: a "
                   "speedup of %s.%s",
                   MHZ(low), MHZ(high), ROUNDED(ratio(high->ghz, low->ghz)),
                   is_modelled ? "modelled " : "", ROUNDED(low->point.time_s),
                   ROUNDED(high->point.time_s),
                   ROUNDED(speedup(low->point.time_s, high->point.time_s)), fit);
}

static void answer_power(section_t *section, power_law_t law)
{
    section_answer(section, "Power = P0 + k f^n fits with P0 = %s W, k = %s and n = %s (%s). %s",
                   ROUNDED(law.p0_w), ROUNDED(law.k), ROUNDED(law.n),
                   describe_residuals(law.residuals),
                   law.is_line ? "These points do not determine n, so it is fixed at 1."
                               : "P0 is drawn at any clock. n is above 1 because switching power "
                                 "is C V² f, and a faster clock needs a higher voltage V.");
}

static const char *describe_optimum(const dvfs_analysis_t *analysis)
{
    if (analysis->least_energy == analysis->highest)
        return "That is the top of the range: finishing sooner saves more than the faster clock "
               "costs.";
    if (analysis->least_energy == analysis->lowest)
        return "That is the bottom of the range: a faster clock adds more power than it saves "
               "time.";
    return "Below that clock the constant power is paid for too long; above it, power rises faster "
           "than time falls.";
}

static void answer_energy(section_t *section, const dvfs_analysis_t *analysis, bool is_modelled)
{
    const dvfs_row_t *const frugal = analysis->least_energy;
    const dvfs_row_t *const balanced = analysis->least_energy_delay;
    section_answer(section,
                   "The %senergy, power × time, is **least at %s MHz**: %s J. %s The energy-delay "
                   "product, energy × time, is **least at %s MHz**: %s J s.",
                   is_modelled ? "modelled " : "", MHZ(frugal), ROUNDED(frugal->point.energy_j),
                   describe_optimum(analysis), MHZ(balanced),
                   ROUNDED(energy_delay_js(balanced->point.energy_j, balanced->point.time_s)));
}

static void answer_one_clock(section_t *section, const dvfs_row_t *row)
{
    const char *const energy = isnan(row->point.energy_j)
                                   ? ""
                                   : phrase(" and %s J, at %s W", ROUNDED(row->point.energy_j),
                                            ROUNDED(row->point.power_w));
    const char *const values =
        phrase("%s MHz: %s s%s", MHZ(row), ROUNDED(row->point.time_s), energy);
    section_headline(section, "One clock only, %s.", values);
    section_answer(section, "At %s. One clock speed shows no trend, so nothing is fitted.", values);
}

/* A model's laws are its assumptions, so they are not given as fits. */
static void answer(section_t *section, const dvfs_analysis_t *analysis, bool is_modelled)
{
    const dvfs_row_t *const low = analysis->lowest;
    const dvfs_row_t *const high = analysis->highest;
    const bool has_range = low && high->ghz > low->ghz;
    if (has_range) {
        const char *const energy =
            analysis->least_energy_delay
                ? phrase("; least energy at %s MHz, least energy-delay at %s MHz",
                         MHZ(analysis->least_energy), MHZ(analysis->least_energy_delay))
                : "";
        section_headline(section, "%s%s to %s MHz gives a speedup of %s%s.",
                         is_modelled ? "Modelled: " : "", MHZ(low), MHZ(high),
                         ROUNDED(speedup(low->point.time_s, high->point.time_s)), energy);
        answer_time(section, analysis, is_modelled);
    } else if (low) {
        answer_one_clock(section, low);
    } else {
        section_headline(section, analysis->flagged ? "No point ran at the clock asked for."
                                                    : "No time is known at any clock.");
    }
    if (!is_modelled && !isnan(analysis->power.k))
        answer_power(section, analysis->power);
    if (has_range && analysis->least_energy_delay)
        answer_energy(section, analysis, is_modelled);
}

static void explain_flag(section_t *section, const dvfs_analysis_t *analysis, dvfs_status_t status,
                         const char *reason)
{
    g_autoptr(GString) clocks = g_string_new(NULL);
    for (size_t i = 0; i < analysis->count; i++) {
        if (analysis->rows[i].status == status)
            list_append(clocks, ", ", "%s", MHZ(&analysis->rows[i]));
    }
    if (clocks->len)
        section_warning(section, "Left out of the fits and answers: %s MHz. %s", clocks->str,
                        reason);
}

static void explain_flags(section_t *section, const dvfs_analysis_t *analysis, double tolerance_pct)
{
    explain_flag(section, analysis, DVFS_MISSED,
                 phrase("The achieved clock was more than %s%% from its target (`missed`). Turbo, "
                        "a thermal or power cap, or firmware that ignores the request can do that; "
                        "let the machine cool, plug it in, and sweep again.",
                        ROUNDED(tolerance_pct)));
    explain_flag(section, analysis, DVFS_OVERRIDDEN,
                 "The limits did not read back as they were set (`overridden`). Stop TLP, tuned, "
                 "thermald or power-profiles-daemon, and sweep again.");
    explain_flag(section, analysis, DVFS_SUSPECT,
                 "The achieved clock was not recorded, and by the other points the time is that of "
                 "another clock (`suspect`).");
}

static const double usual_tolerance_pct = 5.0;

static const char *const status_names[] = {[DVFS_OK] = "ok",
                                           [DVFS_MISSED] = "missed",
                                           [DVFS_OVERRIDDEN] = "overridden",
                                           [DVFS_SUSPECT] = "suspect"};

static table_t *tabulate_points(report_t *report, const dvfs_sweep_t *sweep,
                                const dvfs_analysis_t *analysis)
{
    table_t *const table = report_add_table(report, "dvfs");
    EACH (const dvfs_row_t, row, FIRST_ROWS(analysis->rows, analysis->count)) {
        const dvfs_point_t *const point = &row->point;
        const bool is_fitted = row->status == DVFS_OK && !(sweep->source & SOURCE_MODELLED);
        const double fit_time_s = is_fitted ? dvfs_time_s(analysis->time, row->ghz) : NAN;
        const double fit_power_w = is_fitted ? dvfs_power_w(analysis->power, row->ghz) : NAN;
        TABLE_ROW(table, sweep->source, PUT("mhz", point->mhz),
                  PUT("achieved_mhz", point->achieved_mhz), PUT("time_s", point->time_s),
                  PUT("energy_j", point->energy_j), PUT("power_w", point->power_w),
                  PUT("energy_delay_js", energy_delay_js(point->energy_j, point->time_s)),
                  PUT("dram_j", point->dram_j), PUT("idle_w", point->idle_w),
                  PUT("status", status_names[row->status]), PUT("time_low_s", point->time_low_s),
                  PUT("time_high_s", point->time_high_s), PUT("fit_time_s", fit_time_s),
                  PUT("fit_energy_j", energy_j(fit_power_w, fit_time_s)),
                  PUT("fit_power_w", fit_power_w),
                  PUT("dataset", sweep->dataset ? sweep->dataset : ""));
    }
    /* The page leaves out a column that would be n/a all the way down, or ok all the way down. */
    table_hide_unknown(table);
    if (analysis->flagged == 0)
        table_hide_column(table, "status");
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
    TABLE_ROW(report_add_table(report, "dvfs_fit"), source, PUT("time_a_gcycles", time.a),
              PUT("time_b_s", time.b_s), PUT("time_rms_pct", time.residuals.rms_pct),
              PUT("time_largest_pct", time.residuals.largest_pct),
              PUT("fixed_share_pct", 100 * dvfs_fixed_share(time, mhz_of(analysis->highest) / 1e3)),
              PUT("power_p0_w", power.p0_w), PUT("power_k", power.k),
              PUT("power_n", isnan(power.k) ? NAN : power.n),
              PUT("power_rms_pct", power.residuals.rms_pct),
              PUT("power_largest_pct", power.residuals.largest_pct),
              PUT("least_energy_mhz", mhz_of(analysis->least_energy)),
              PUT("least_energy_delay_mhz", mhz_of(analysis->least_energy_delay)));
}

static void plot_known(section_t *section, const table_t *table, const char *column,
                       const char *name, const char *quantity)
{
    const char *const kind = table_source(table) & SOURCE_MODELLED ? ", modelled" : "";
    if (table_has_values(table, column))
        SECTION_PLOT(section, table, phrase("%s against clock speed%s", quantity, kind),
                     .name = name);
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
    explain_flags(section, &analysis, tolerance_pct);
    answer(section, &analysis, is_modelled);
    plot_known(section, table, "time_s", "dvfs_time", "Execution time");
    plot_known(section, table, "energy_j", "dvfs_energy", "Energy");
    plot_known(section, table, "power_w", "dvfs_power", "Power");
    return section;
}
