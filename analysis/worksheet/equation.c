/* equation: time = IC x CPI x cycle time, against the clock; and what -pg costs (W6, W8). */
#include "analysis/worksheet/trainer.h"

/* One build on one workload. No run serves both sides of the projection. */
typedef struct {
    const measurement_t *run; /* counted, and timed for the actual time */
    const diagnosis_t *model; /* that of a -pg build has declined */
    double estimated_cycles;  /* from the short runs */
    equation_row_t row;
} part_t;

typedef struct {
    part_t parts[WORKLOAD_COUNT];
    trainer_counts_t counts;
    series_t elapsed_s; /* over all workloads */
    series_t cpu_s;
} build_runs_t;

typedef struct {
    const raw_t *raw;
    build_runs_t builds[BUILD_COUNT];
    bool has_hardware;
    double estimated_hz;
    equation_row_t rows[BUILD_COUNT];
} equation_t;

static void plan_counts(plan_t *plan)
{
    counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES),
                           .is_required = true,
                           .is_quick = true};
    step_t *const profiled = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    /* These are the runs that `mix` has counted with callgrind, and they serve again. */
    counting.is_quick = false;
    counting.is_cross_checked = true;
    step_t *const plain = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        trainer_counts_plan(plan, profiled, profiled_builds[level]);
        trainer_counts_plan(plan, plain, plain_builds[level]);
    }
}

static void plan_model(plan_t *plan)
{
    step_t *const step = plan_step(plan, (step_t){.kind = STEP_MODEL});
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        for (size_t w = WORKLOAD_COUNT; w-- > 0;)
            trainer_model_plan(plan, step, NULL, plain_builds[level], plan_workload(plan, w));
    }
}

static void equation_plan(plan_t *plan)
{
    const config_t *const config = plan->config;
    plan_counts(plan);
    plan_model(plan);
    const timing_t timing = {.rounds = config_size(config, "equation", "rounds"),
                             .run_s = config_number(config, "equation", "run_s"),
                             .with_clock = true};
    step_t *const step = plan_step(plan, (step_t){STEP_TIME, .timing = timing});
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const workload_t *const workload = plan_workload(plan, w);
        const char *const few = plan_format(
            plan, "--samples=%.0f",
            ceil((double)workload->samples * config_number(config, "equation", "short_pct") / 100));
        for (build_t build = 0; build < BUILD_COUNT; build++) {
            subject_t actual = plan_trainer(plan, build, workload, NULL);
            subject_t brief = plan_trainer(plan, build, workload, ARGS(few));
            brief.name = plan_format(plan, "%s-short", brief.name);
            actual.group = brief.group = w;
            step_add(step, actual);
            if (!build_is_profiled(build))
                step_add(step, brief);
        }
    }
}

/* Nothing is projected for a -pg build: its cycles follow from the plain one's, by paired times. */
static double estimate_cycles(const equation_t *equation, build_t build, size_t workload)
{
    const char *const name = phrase("%s-%s-short", build_names[build], workload_names[workload]);
    if (!build_is_profiled(build) || measured_has(equation->raw, name))
        return measurement_clock_cycles(measurement_of(equation->raw, "%s", name));
    const part_t *const plain =
        &equation->builds[plain_builds[build_is_optimised(build)]].parts[workload];
    const figure_t cost =
        series_ratio(measurement_series(equation->builds[build].parts[workload].run, "cpu_s"),
                     measurement_series(plain->run, "cpu_s"));
    return round(plain->estimated_cycles * cost.value);
}

static void load_build(equation_t *equation, build_t build)
{
    const raw_t *const raw = equation->raw;
    build_runs_t *const runs = &equation->builds[build];
    runs->counts = trainer_counts_of(raw, build);
    EACH (part_t, part, ROWS(runs->parts)) {
        part->run = runs->counts.workloads[part_index];
        part->model =
            diagnosis_load(raw, phrase("%s-%s", build_names[build], workload_names[part_index]));
        part->estimated_cycles = estimate_cycles(equation, build, part_index);
        runs->elapsed_s =
            series_sum(raw, runs->elapsed_s, measurement_series(part->run, "elapsed_s"));
        runs->cpu_s = series_sum(raw, runs->cpu_s, measurement_series(part->run, "cpu_s"));
    }
    if (runs->elapsed_s.count == 0)
        raw_fail(raw, "raw/equation has no timed round");
}

static double estimated_clock_hz(const build_runs_t *runs)
{
    g_autoptr(GArray) rates = g_array_new(false, false, sizeof(double));
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const series_t series = measurement_series(runs->counts.workloads[w], "clock_hz");
        g_array_append_vals(rates, series.values, (guint)series.count);
    }
    return series_median((series_t){(const double *)(void *)rates->data, rates->len}).value;
}

/* One rate for all builds, so that the projected speedup is IC's times CPI's and nothing else. */
static double counters_clock_hz(const equation_t *equation)
{
    const counts_t *const slow = &equation->builds[BUILD_O0].counts.hardware;
    const counts_t *const fast = &equation->builds[BUILD_O3].counts.hardware;
    return ratio(slow->cycles + fast->cycles, slow->task_clock_s + fast->task_clock_s);
}

static equation_row_t row_of(const equation_t *equation, const part_t *part)
{
    equation_row_t row = {
        .instructions = part->run->simulated.instructions,
        .cycles = part->estimated_cycles,
        .cycle_time_s = ratio(1.0, equation->estimated_hz),
        .actual_s = series_median(measurement_series(part->run, "elapsed_s")).value,
        .source = SOURCE_COUNTED | SOURCE_ESTIMATED | SOURCE_TIMED,
    };
    if (equation->has_hardware) {
        row.instructions = part->run->hardware.instructions;
        row.cycles = part->run->hardware.cycles;
        row.cycle_time_s = ratio(1.0, counters_clock_hz(equation));
        row.source = SOURCE_HARDWARE | SOURCE_TIMED;
    }
    /* The model's own clock, since the row's may be from timings of the trainer. */
    row.modelled_cycles = row.instructions * part->model->modelled_cpi;
    row.modelled_s = ratio(row.modelled_cycles, part->model->clock_hz);
    row.source |= isnan(row.modelled_s) ? 0U : SOURCE_MODELLED;
    return row;
}

/* Fills in the rows of a build's parts, and gives their total. */
static equation_row_t add_up(equation_t *equation, build_t build)
{
    build_runs_t *const runs = &equation->builds[build];
    equation_row_t total = {.actual_s = series_median(runs->elapsed_s).value, .source = ~0U};
    EACH (part_t, part, ROWS(runs->parts)) {
        part->row = row_of(equation, part);
        total.instructions += part->row.instructions;
        total.cycles += part->row.cycles;
        total.modelled_cycles += part->row.modelled_cycles;
        total.modelled_s += part->row.modelled_s;
        total.cycle_time_s = part->row.cycle_time_s;
        total.source &= part->row.source; /* modelled only if every part is */
    }
    const build_runs_t *const plain = &equation->builds[plain_builds[build_is_optimised(build)]];
    total.paired = build_is_profiled(build)
                       ? series_ratio(runs->elapsed_s, plain->elapsed_s)
                       : series_ratio(equation->builds[BUILD_O0].elapsed_s, runs->elapsed_s);
    return total;
}

/* Of the time, while something else had the CPU. */
static double waited_pct(const build_runs_t *runs)
{
    const double waited = 1.0 - series_ratio(runs->cpu_s, runs->elapsed_s).value;
    return waited < 0.0 ? 0.0 : 100.0 * waited;
}

static void warn_of_noise(section_t *section, const equation_t *equation,
                          const build_t builds[LEVEL_COUNT])
{
    double spread_pct = 0.0;
    double most_waited_pct = 0.0;
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const build_runs_t *const runs = &equation->builds[builds[i]];
        const figure_t time = series_median(runs->elapsed_s);
        spread_pct = fmax(spread_pct,
                          fmax(error_pct(time.high, time.value), -error_pct(time.low, time.value)));
        most_waited_pct = fmax(most_waited_pct, waited_pct(runs));
    }
    if (fmax(spread_pct, most_waited_pct) <=
        config_number(equation->raw->config, "equation", "noise_pct"))
        return;
    section_warning(section,
                    "This machine was too noisy to trust these times closely: an interval reaches "
                    "%.0f%% from its median, and runs waited for the CPU up to %.0f%% of the time. "
                    "With `plab report --only equation`, %s.",
                    spread_pct, most_waited_pct, phrase_remedy("equation"));
    section_headline(section, "%s Noisy.", section->headline);
}

static void show_times(section_t *section, const equation_t *equation)
{
    table_t *const table = report_add_table(section->report, "actual_times");
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        const figure_t time = series_median(equation->builds[build].elapsed_s);
        TABLE_ROW(table, SOURCE_TIMED, PUT("build", build_names[build]), PUT("median_s", time),
                  PUT("waited_pct", waited_pct(&equation->builds[build])));
    }
    const build_runs_t *const slow = &equation->builds[BUILD_O0];
    double timed_samples = 0.0;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        timed_samples += measurement_units(slow->counts.workloads[w], "timed");
    section_text(section,
                 "**The actual times** are from plain runs in which the builds took turns, each "
                 "**scaled** to one pass over its workload; a round at -O0 trained on %s of the %s "
                 "inputs. Each is %s, with %s.",
                 GROUPED(timed_samples), GROUPED(slow->counts.samples),
                 phrase_rounds(slow->elapsed_s.count),
                 slow->elapsed_s.count >= ROUNDS_FOR_INTERVAL ? "its 95% interval"
                                                              : "their range (too few for 95%)");
    section_table(section, table);
    warn_of_noise(section, equation, plain_builds);
}

static void explain_projection(section_t *section, const equation_t *equation)
{
    const char *const ghz =
        phrase("%s GHz", ROUNDED(ratio(1e-9, equation->rows[BUILD_O0].cycle_time_s)));
    if (equation->has_hardware) {
        section_text(section,
                     "**The projection** uses none of those runs. Its cycles are from separate "
                     "runs under `perf stat`, and its clock, %s, is their cycles over their CPU "
                     "time. It tests whether user-mode cycles at one clock rate account for the "
                     "time of other runs. It does not predict CPI, which was measured too.",
                     ghz);
        return;
    }
    section_text(section,
                 "**The projection** uses none of those runs. With no cycle counter, cycles are "
                 "**estimated**: counted instructions times a CPI from separate runs on the first "
                 "%s%% of each workload's inputs. That CPI is their CPU time, times the clock, "
                 "over their instructions; the clock, %s, is from a chain of dependent additions "
                 "timed beside them. The projection tests whether a CPI seen in those runs holds "
                 "for others. It does not test the instruction count or the clock: an error in "
                 "either changes the CPI and cancels out of the projected time.",
                 number_exact(config_number(equation->raw->config, "equation", "short_pct")).text,
                 ghz);
    if (isnan(equation->estimated_hz))
        section_warning(section, "The clock can be measured on x86-64 and aarch64 alone, so cycles "
                                 "need hardware counters here; see `plab doctor`.");
}

static void add_workload(table_t *table, const equation_t *equation, build_t build, size_t workload)
{
    const equation_row_t *const all = &equation->rows[build];
    const part_t *const part = &equation->builds[build].parts[workload];
    const equation_row_t row = part->row;
    const double borrowed_cpi =
        equation_cpi(all->cycles - row.cycles, all->instructions - row.instructions);
    const double own_s = equation_time_s(row.cycles, row.cycle_time_s);
    const double borrowed_s = equation_time_s(row.instructions * borrowed_cpi, row.cycle_time_s);
    TABLE_ROW(table, row.source, PUT("build", build_names[build]),
              PUT("dataset", workload_names[workload]), PUT("instructions", row.instructions),
              PUT("actual_s", row.actual_s), PUT("cpi", equation_cpi(row.cycles, row.instructions)),
              PUT("error_pct", error_pct(own_s, row.actual_s)), PUT("borrowed_cpi", borrowed_cpi),
              PUT("borrowed_error_pct", error_pct(borrowed_s, row.actual_s)));
    const bool is_close = !trainer_model_refusal(part->model, part->run);
    if (!part->model->declined)
        TABLE_SET(table, PUT("modelled_cpi", part->model->modelled_cpi),
                  PUT("limit", limit_names[is_close ? part->model->limit : LIMIT_UNEXPLAINED]));
}

/* Gives the table, and adds the model of each of its rows to `models`. */
static const table_t *show_workloads(section_t *section, const equation_t *equation,
                                     GPtrArray *models)
{
    table_t *const table = report_add_table(section->report, "workload_cpi");
    double own_pct = NAN;
    double borrowed_pct = NAN;
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            const size_t row = table_rows(table);
            add_workload(table, equation, plain_builds[level], w);
            g_ptr_array_add(models, (void *)equation->builds[plain_builds[level]].parts[w].model);
            own_pct = fmax(own_pct, fabs(table_number(table, row, "error_pct")));
            borrowed_pct = fmax(borrowed_pct, fabs(table_number(table, row, "borrowed_error_pct")));
        }
    }
    if (!isnan(own_pct))
        section_text(
            section,
            "**%s** With its own CPI, a workload's projected time is off by at most %.0f%%. With "
            "the CPI of the other three, on the same build, it is off by up to **%.0f%%**:",
            borrowed_pct > fmax(2.0 * own_pct, 10.0)
                ? "CPI belongs to a workload, not to a CPU or a program alone."
                : "Does one workload's CPI serve another? These runs show no clear loss.",
            own_pct, borrowed_pct);
    section_table(section, table);
    return table;
}

/* `workloads` is the table workload_cpi, with a row for each of the models. */
static void show_stacks(section_t *section, const table_t *workloads, const GPtrArray *models)
{
    EACH (const diagnosis_t, model, models) {
        if (model->declined) {
            section_warning(section, "The cycle model makes no prediction: %s.",
                            phrase_message(model->declined));
            return;
        }
    }
    table_t *const stacks = report_add_table(section->report, "cpi_stack");
    size_t farthest = 0;
    EACH (const diagnosis_t, model, models) {
        const double off_pct =
            error_pct(model->modelled_cpi, table_number(workloads, model_index, "cpi"));
        table_copy_row(stacks, workloads, model_index);
        TABLE_SET(stacks, PUT("error_pct", off_pct));
        for (limit_t limit = 0; limit < LIMITS_MODELLED; limit++)
            TABLE_SET(stacks, PUT(phrase("%s_cpi", limit_names[limit]), model->stack_cpi[limit]));
        if (fabs(off_pct) > fabs(table_number(stacks, farthest, "error_pct")))
            farthest = model_index;
    }
    section_text(
        section,
        "**Where the cycles go.** The model splits each CPI by what the core waits for: memory, "
        "mispredicted branches, or an earlier result. The rest is the instructions' own cost. It "
        "is farthest from the CPI of the runs above on %s at -%s, by %+.0f%%.",
        table_text(stacks, farthest, "dataset"), table_text(stacks, farthest, "build"),
        table_number(stacks, farthest, "error_pct"));
    section_table(section, stacks);
    SECTION_PLOT(section, stacks, "The modelled CPI of each build and workload, by limit");
}

static void add_comparison(table_t *table, source_t source, build_t build, const char *quantity,
                           double hardware, double without)
{
    if (!isnan(without))
        TABLE_ROW(table, SOURCE_HARDWARE | source, PUT("build", build_names[build]),
                  PUT("quantity", quantity), PUT("hardware", hardware), PUT("without", without),
                  PUT("difference_pct", error_pct(without, hardware)));
}

static void compare_routes(section_t *section, const equation_t *equation)
{
    table_t *const table = report_add_table(section->report, "equation_routes");
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const build_t build = plain_builds[i];
        const equation_row_t *const row = &equation->rows[build];
        double cycles = 0.0;
        for (size_t w = 0; w < WORKLOAD_COUNT; w++)
            cycles += equation->builds[build].parts[w].estimated_cycles;
        add_comparison(table, SOURCE_COUNTED, build, "instructions", row->instructions,
                       equation->builds[build].counts.simulated.instructions);
        add_comparison(table, SOURCE_ESTIMATED, build, "cycles", row->cycles, cycles);
        add_comparison(table, SOURCE_ESTIMATED, build, "cycle_time_ns", row->cycle_time_s * 1e9,
                       ratio(1e9, equation->estimated_hz));
    }
    section_text(section, "What a machine without counters would have reported, from callgrind, "
                          "short runs and a chain of dependent additions:");
    section_table(section, table);
}

static void explain_overhead(section_t *section, const equation_t *equation)
{
    section_text(section,
                 "The runs are those of W6, with gprof's usual 100 ticks a second. %s `-pg` also "
                 "changes which registers and how much padding the compiler uses, so with few "
                 "calls even the ratio of instructions can be a little under 1.",
                 equation->has_hardware
                     ? "The counters include `mcount` and the handler of gprof's timer."
                     : "The instructions include those inside `mcount`. Cycles are estimated from "
                       "run times, so their ratio is no independent evidence.");
    warn_of_noise(section, equation, profiled_builds);
}

static void present(const raw_t *raw, report_t *report)
{
    equation_t equation = {.raw = raw};
    for (build_t build = 0; build < BUILD_COUNT; build++)
        load_build(&equation, build);
    equation.has_hardware = equation.builds[BUILD_O0].parts[0].run->has_hardware;
    equation.estimated_hz = estimated_clock_hz(&equation.builds[BUILD_O0]);
    for (build_t build = 0; build < BUILD_COUNT; build++)
        equation.rows[build] = add_up(&equation, build);

    section_t *const section = equation_present(report, equation.rows);
    show_times(section, &equation);
    explain_projection(section, &equation);
    trainer_counts_explain(section, &equation.builds[BUILD_O0].counts,
                           &equation.builds[BUILD_O3].counts);
    GPtrArray *const models = arena_pointers(raw->arena);
    const table_t *const workloads = show_workloads(section, &equation, models);
    if (diagnosis_saved(raw, "O0-mnist"))
        show_stacks(section, workloads, models);
    if (equation.has_hardware)
        compare_routes(section, &equation);
    explain_overhead(equation_present_overhead(report, equation.rows), &equation);
}

const study_t study_equation = {
    .name = "equation",
    .question = "W6",
    .title = "The performance equation",
    .group = STUDY_WORKSHEET,
    .typical_s = 8,
    .plan = equation_plan,
    .present = present,
};
