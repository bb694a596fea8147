/* dvfs: time, power and energy against the clock (W10), from any points, and from a model. */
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
    EACH (const dvfs_row_t, row, analysis->rows) {
        if (row->status == status)
            list_append(clocks, ", ", "%s", MHZ(row));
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
    EACH (const dvfs_row_t, row, analysis->rows) {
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
    const dvfs_analysis_t analysis =
        dvfs_analyse(report->arena, sweep->points, sweep->count, tolerance_pct);
    const table_t *const table = tabulate_points(report, sweep, &analysis);
    tabulate_fits(report, sweep->source, &analysis);

    section_t *const section = report_section(report, "W10", "Clock rate");
    if (sweep->method)
        section_text(section, "%s", sweep->method);
    if (analysis.rows->len > 0)
        section_table(section, table);
    explain_flags(section, &analysis, tolerance_pct);
    answer(section, &analysis, is_modelled);
    plot_known(section, table, "time_s", "dvfs_time", "Execution time");
    plot_known(section, table, "energy_j", "dvfs_energy", "Energy");
    plot_known(section, table, "power_w", "dvfs_power", "Power");
    return section;
}

/* The study: points from this machine's measured work and a stated power model. */

#define MODEL "dvfs_model"

static bool is_default(const config_t *config, const char *key)
{
    g_autoptr(config_t) defaults = config_load(NULL, NULL);
    return defaults &&
           strcmp(config_text(config, MODEL, key), config_text(defaults, MODEL, key)) == 0;
}

static void plan(plan_t *plan)
{
    const config_t *const config = plan->config;
    const timing_t timing = {.rounds = config_size(config, MODEL, "repeats"),
                             .run_s = config_number(config, MODEL, "seconds"),
                             .with_clock = true};
    step_add(plan_step(plan, (step_t){STEP_TIME, .timing = timing}), dvfs_work_subject(plan));
    /* A share that the user states is the one to use. */
    if (is_default(config, "fixed_share_pct")) {
        const char *const name = config_text(config, "sweep", "dataset");
        trainer_model_plan(plan, plan_step(plan, (step_t){.kind = STEP_MODEL}), "work", BUILD_O3,
                           plan_dataset(plan, name, config_size(config, "workloads", name)));
    }

    /* Somebody who changes the parameters alone must not have them credited to our fit. */
    const bool is_our_law =
        is_default(config, "p0_w") && is_default(config, "k") && is_default(config, "n");
    json_object_update_new(
        plan->notes,
        json_pack("{s:b, s:b, s:b}", "is_origin_stated",
                  is_our_law || !is_default(config, "origin"), "is_range_stated",
                  is_our_law || !is_default(config, "fitted_mhz"), "has_cpufreq",
                  g_file_test("/sys/devices/system/cpu/cpu0/cpufreq", G_FILE_TEST_EXISTS)));
}

static void warn_of_range(section_t *section, const raw_t *raw, const GArray *clocks)
{
    g_autoptr(GArray) fitted = config_rising_sizes(raw->config, MODEL, "fitted_mhz");
    if (!json_get_flag(measured_notes(raw), "is_range_stated") || fitted->len == 0) {
        section_text(section, "The range on which this power law was fitted is not known; "
                              "`fitted_mhz` under `[dvfs_model]` states it.");
        return;
    }
    const size_t low = g_array_index(fitted, size_t, 0);
    const size_t high = g_array_index(fitted, size_t, fitted->len - 1);
    g_autoptr(GString) outside = g_string_new(NULL);
    EACH (const double, mhz, clocks) {
        if (*mhz < (double)low || *mhz > (double)high)
            list_append(outside, ", ", "%.0f", *mhz);
    }
    if (outside->len)
        section_warning(section,
                        "The power law was fitted from %zu to %zu MHz. Power and energy at %s MHz "
                        "are extrapolated, and so is any optimum that lies there.",
                        low, high, outside->str);
}

/* The share of the time that no clock shortens, and in *basis a clause on where that is from. */
static double fixed_share(const measurement_t *run, const char **basis)
{
    const raw_t *const raw = run->raw;
    const diagnosis_t *const model = diagnosis_load(raw, "work");
    const char *const refusal = trainer_model_refusal(model, run);
    if (!refusal && !isnan(model->unscaled_share)) {
        *basis =
            phrase("where the cycle model finds that %.1f%% of that time does not scale with the "
                   "clock: it takes the caches to keep step with the core, and main memory not to",
                   100.0 * model->unscaled_share);
        return model->unscaled_share;
    }
    const double assumed_pct = config_number(raw->config, MODEL, "fixed_share_pct");
    *basis = phrase("which assumes that %s%% of that time does not scale with the clock",
                    ROUNDED(assumed_pct));
    if (refusal && diagnosis_saved(raw, "work"))
        *basis = phrase("%s (the cycle model could not say: %s)", *basis, phrase_message(refusal));
    return assumed_pct / 100.0;
}

/* Those in the settings; with none, the lab's, and on in larger steps to this machine's own. */
static GArray *clocks_mhz(const config_t *config, double own_ghz)
{
    enum {
        LAB_LOWEST = 900,
        LAB_HIGHEST = 2000,
        STEP = 100,
        FASTEST = 20000,
    };
    GArray *const clocks = config_numbers(config, MODEL, "mhz");
    if (clocks->len > 0)
        return clocks;
    const int own = STEP * (int)CLAMP(round(own_ghz * 1e3 / STEP), 1, (double)FASTEST / STEP);
    for (int mhz = MIN(own, LAB_LOWEST); mhz <= MAX(own, LAB_HIGHEST); mhz += STEP) {
        if (mhz <= LAB_HIGHEST || mhz % (2 * STEP) == 0 || mhz == own)
            g_array_append_vals(clocks, &(double){mhz}, 1);
    }
    return clocks;
}

static const char *describe_model(const raw_t *raw, const char *basis, figure_t pass_s, double ghz,
                                  time_law_t time, power_law_t power)
{
    const char *const origin = json_get_flag(measured_notes(raw), "is_origin_stated")
                                   ? phrase_text(config_text(raw->config, MODEL, "origin"))
                                   : "your configuration";
    return phrase(
        "**These numbers are modelled, not measured: no clock was changed and no energy was "
        "read.** What was measured here is the work: one pass over %s takes %s s at an estimated "
        "%s MHz (medians of %zu runs). With f in GHz, the model is:\n\n"
        "- time = %s / f + %s s, %s;\n"
        "- power = %s + %s f^%s W, from %s;\n"
        "- energy = power × time.",
        dvfs_work_describe(raw), ROUNDED(pass_s.value), ROUNDED(ghz * 1e3), pass_s.rounds,
        ROUNDED(time.a), ROUNDED(time.b_s), basis, ROUNDED(power.p0_w), ROUNDED(power.k),
        ROUNDED(power.n), origin);
}

static void present(const raw_t *raw, report_t *report)
{
    const measurement_t *const measured = measurement_of(raw, "work");
    const config_t *const config = raw->config;
    const figure_t pass_s = series_median(measurement_series(measured, "elapsed_s"));
    const double ghz = series_median(measurement_series(measured, "clock_hz")).value / 1e9;
    if (!(pass_s.value > 0.0))
        raw_fail(raw, "raw/dvfs has no timed run");
    if (!(ghz > 0.0)) {
        section_t *const section = study_section(report);
        section_headline(section, "Not measured.");
        section_warning(section, "The clock can be estimated only on x86-64 and aarch64; `sudo "
                                 "make sweep` measures without it.");
        return;
    }
    const char *basis = NULL;
    const time_law_t time = dvfs_time_law(ghz, pass_s.value, fixed_share(measured, &basis));
    const power_law_t power = {.p0_w = config_number(config, MODEL, "p0_w"),
                               .k = config_number(config, MODEL, "k"),
                               .n = config_number(config, MODEL, "n")};

    g_autoptr(GArray) clocks = clocks_mhz(config, ghz);
    g_autofree dvfs_point_t *points = g_new(dvfs_point_t, clocks->len);
    EACH (const double, mhz, clocks)
        points[mhz_index] = (dvfs_point_t){.mhz = *mhz,
                                           .time_s = dvfs_time_s(time, *mhz / 1e3),
                                           .power_w = dvfs_power_w(power, *mhz / 1e3)};
    const dvfs_sweep_t sweep = {
        .points = points,
        .count = clocks->len,
        .source = SOURCE_MODELLED,
        .dataset = dvfs_work_dataset(raw),
        .method = describe_model(raw, basis, pass_s, ghz, time, power),
    };
    section_t *const section = dvfs_present(report, &sweep);
    warn_of_range(section, raw, clocks);
    section_warning(
        section,
        "For the real thing, with the achieved clock, run `sudo make sweep`%s. Its measurements "
        "then take the place of this section. The model's parameters are in `configs/dvfs.ini`.",
        json_get_flag(measured_notes(raw), "has_cpufreq")
            ? ""
            : " on Linux on real hardware: this machine has no cpufreq driver");
}

const study_t study_dvfs = {
    .name = "dvfs",
    .question = "W10",
    .title = "Clock rate",
    .group = STUDY_WORKSHEET,
    .typical_s = 1,
    .plan = plan,
    .present = present,
    .superseded_by = "sweep",
};
