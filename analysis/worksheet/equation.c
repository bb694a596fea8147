/* equation: time = IC x CPI x cycle time, against the clock; and what -pg costs (W6, W8). */
#include <math.h>

#include "analysis/measure/studies.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/method.h"
#include "analysis/worksheet/equation_runs.h"

static const column_t time_columns[] = {
    {"build", "Build", SHOW_TEXT},
    {"median_s", "Median (s)", SHOW_NUMBER},
    {"ci_low_s", "From (s)", SHOW_NUMBER},
    {"ci_high_s", "To (s)", SHOW_NUMBER},
    {"waited_pct", "Waited for the CPU (%)", SHOW_NUMBER},
};

static const column_t workload_columns[] = {
    {"build", "Build", SHOW_TEXT},
    {"dataset", "Dataset", SHOW_TEXT},
    {"instructions", "Instructions", SHOW_COUNT},
    {"actual_s", "Actual (s)", SHOW_NUMBER},
    {"cpi", "Own CPI", SHOW_NUMBER},
    {"error_pct", "Error with own (%)", SHOW_NUMBER},
    {"borrowed_cpi", "Borrowed CPI", SHOW_NUMBER},
    {"borrowed_error_pct", "Error with borrowed (%)", SHOW_NUMBER},
};

static const column_t route_columns[] = {
    {"build", "Build", SHOW_TEXT},
    {"quantity", "Quantity", SHOW_CODE},
    {"hardware", "Counters", SHOW_NUMBER},
    {"without", "Without", SHOW_NUMBER},
    {"difference_pct", "Difference (%)", SHOW_NUMBER},
};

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
                    spread_pct, most_waited_pct, method_remedy(section->report, "equation"));
    section_headline(section, "%s Noisy.", section->headline);
}

static void show_times(section_t *section, const equation_t *equation)
{
    table_t *const table = REPORT_TABLE(section->report, "actual_times", time_columns);
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        const figure_t time = series_median(equation->builds[build].elapsed_s);
        TABLE_ADD(table, SOURCE_TIMED, TEXT(build_names[build]), NUMBER(time.value),
                  NUMBER(time.low), NUMBER(time.high),
                  NUMBER(waited_pct(&equation->builds[build])));
    }
    const build_runs_t *const slow = &equation->builds[BUILD_O0];
    double timed_samples = 0.0;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        timed_samples += measurement_units(slow->counts.workloads[w], "timed");
    section_text(section,
                 "**The actual times** are from plain runs in which the builds took turns, each "
                 "**scaled** to one pass over its workload; a round at -O0 trained on %s of the %s "
                 "inputs. Each is %s, with %s.",
                 number_grouped(timed_samples).text, number_grouped(slow->counts.samples).text,
                 method_rounds(section->report, slow->elapsed_s.count),
                 slow->elapsed_s.count >= ROUNDS_FOR_INTERVAL ? "its 95% interval"
                                                              : "their range (too few for 95%)");
    section_table(section, table);
    warn_of_noise(section, equation, plain_builds);
}

static void explain_projection(section_t *section, const equation_t *equation)
{
    const char *const ghz =
        report_format(section->report, "%s GHz",
                      number_rounded(ratio(1e-9, equation->rows[BUILD_O0].cycle_time_s)).text);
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
                 "for others. It does not test the instruction count or the clock: an "
                 "error in either changes the CPI and cancels out of the projected time.",
                 number_exact(config_number(equation->raw->config, "equation", "short_pct")).text,
                 ghz);
    if (isnan(equation->estimated_hz))
        section_warning(section, "The clock can be measured on x86-64 and aarch64 alone, so "
                                 "cycles need hardware counters here; see `plab doctor`.");
}

static void add_workload(table_t *table, const equation_t *equation, build_t build, size_t workload)
{
    const equation_row_t *const all = &equation->rows[build];
    const equation_row_t row = equation_workload_row(equation, build, workload);
    const double borrowed_cpi =
        equation_cpi(all->cycles - row.cycles, all->instructions - row.instructions);
    const double own_s = equation_time_s(row.cycles, row.cycle_time_s);
    const double borrowed_s = equation_time_s(row.instructions * borrowed_cpi, row.cycle_time_s);
    TABLE_ADD(table, row.source, TEXT(build_names[build]), TEXT(workload_names[workload]),
              NUMBER(row.instructions), NUMBER(row.actual_s),
              NUMBER(equation_cpi(row.cycles, row.instructions)),
              NUMBER(error_pct(own_s, row.actual_s)), NUMBER(borrowed_cpi),
              NUMBER(error_pct(borrowed_s, row.actual_s)));
}

static void show_workloads(section_t *section, const equation_t *equation)
{
    table_t *const table = REPORT_TABLE(section->report, "workload_cpi", workload_columns);
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++)
            add_workload(table, equation, plain_builds[level], w);
    }
    double own_pct = NAN;
    double borrowed_pct = NAN;
    for (size_t row = 0; row < table_rows(table); row++) {
        own_pct = fmax(own_pct, fabs(table_number(table, row, "error_pct")));
        borrowed_pct = fmax(borrowed_pct, fabs(table_number(table, row, "borrowed_error_pct")));
    }
    if (!isnan(own_pct))
        section_text(section,
                     "**%s** With its own CPI, a workload's projected time is off by at most "
                     "%.0f%%. With the CPI of the other three, on the same build, it is off by up "
                     "to **%.0f%%**:",
                     borrowed_pct > fmax(2.0 * own_pct, 10.0)
                         ? "CPI belongs to a workload, not to a CPU or a program alone."
                         : "Does one workload's CPI serve another? These runs show no clear loss.",
                     own_pct, borrowed_pct);
    section_table(section, table);
}

static void add_comparison(table_t *table, source_t source, build_t build, const char *quantity,
                           double hardware, double without)
{
    if (!isnan(without))
        TABLE_ADD(table, SOURCE_HARDWARE | source, TEXT(build_names[build]), TEXT(quantity),
                  NUMBER(hardware), NUMBER(without), NUMBER(error_pct(without, hardware)));
}

static void compare_routes(section_t *section, const equation_t *equation)
{
    table_t *const table = REPORT_TABLE(section->report, "equation_routes", route_columns);
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const build_t build = plain_builds[i];
        const equation_row_t *const row = &equation->rows[build];
        double cycles = 0.0;
        for (size_t w = 0; w < WORKLOAD_COUNT; w++)
            cycles += equation->builds[build].estimated_cycles[w];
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

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    equation_t equation;
    if (!equation_load(raw, &equation, error))
        return false;
    section_t *const section = equation_present(report, equation.rows);
    show_times(section, &equation);
    explain_projection(section, &equation);
    trainer_counts_explain(section, &equation.builds[BUILD_O0].counts,
                           &equation.builds[BUILD_O3].counts);
    show_workloads(section, &equation);
    if (equation.has_hardware)
        compare_routes(section, &equation);
    explain_overhead(equation_present_overhead(report, equation.rows), &equation);
    return true;
}

const study_t study_equation = {
    .name = "equation",
    .question = "W6",
    .title = "The performance equation",
    .group = STUDY_WORKSHEET,
    .plan = equation_plan,
    .render = render,
};
