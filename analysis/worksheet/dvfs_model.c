/* dvfs: W10 from this machine's measured work and a stated power model. */
#include "analysis/worksheet/trainer.h"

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
    g_autofree char *load = dvfs_work_describe(raw);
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
        load, ROUNDED(pass_s.value), ROUNDED(ghz * 1e3), pass_s.rounds, ROUNDED(time.a),
        ROUNDED(time.b_s), basis, ROUNDED(power.p0_w), ROUNDED(power.k), ROUNDED(power.n), origin);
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
    .plan = plan,
    .present = present,
    .superseded_by = "sweep",
};
