#include "analysis/worksheet/dvfs_answers.h"

#include <math.h>

#include "analysis/metrics/amdahl.h"
#include "analysis/metrics/formulas.h"

#define SHOWN(value) number_rounded(value).text
#define MHZ(row) SHOWN((row)->ghz * 1e3)

static bool has_range(const dvfs_analysis_t *analysis)
{
    return analysis->lowest && analysis->highest->ghz > analysis->lowest->ghz;
}

static const char *describe_residuals(report_t *report, residuals_t residuals)
{
    return report_format(report, "residuals %.2f%% rms, %.2f%% at most", residuals.rms_pct,
                         residuals.largest_pct);
}

static const char *describe_fixed_share(report_t *report, const dvfs_analysis_t *analysis)
{
    const double low_share = dvfs_fixed_share(analysis->time, analysis->lowest->ghz);
    const double high_share = dvfs_fixed_share(analysis->time, analysis->highest->ghz);
    if (!(analysis->time.a > 0.0))
        return "The time does not fall as the clock rises, so the clock is not what limits it.";
    if (!(high_share >= 0.0005))
        return "No measurable part of the time is independent of the clock.";
    return report_format(
        report,
        "The b seconds, such as waits for memory, do not scale with the clock: %.1f%% of the time "
        "at %s MHz and **%.1f%% at %s MHz**. By Amdahl's law no clock, however fast, gains more "
        "than 1 / %s = %s times over %s MHz.",
        100 * low_share, MHZ(analysis->lowest), 100 * high_share, MHZ(analysis->highest),
        SHOWN(high_share), SHOWN(amdahl_bound(1.0 - high_share)), MHZ(analysis->highest));
}

static void answer_time(section_t *section, const dvfs_analysis_t *analysis, bool is_modelled)
{
    report_t *const report = section->report;
    const dvfs_row_t *const low = analysis->lowest;
    const dvfs_row_t *const high = analysis->highest;
    const time_law_t law = analysis->time;
    const char *fit = " A fit needs three points.";
    if (is_modelled)
        fit = "";
    else if (!isnan(law.a))
        fit = report_format(
            report, " With f in GHz, time = a / f + b fits with a = %s and b = %s s (%s). %s",
            SHOWN(law.a), SHOWN(law.b_s), describe_residuals(report, law.residuals),
            describe_fixed_share(report, analysis));
    section_answer(section,
                   "From %s to %s MHz, %s times the clock, the %stime goes from %s s to %s s: a "
                   "speedup of %s.%s",
                   MHZ(low), MHZ(high), SHOWN(ratio(high->ghz, low->ghz)),
                   is_modelled ? "modelled " : "", SHOWN(low->point.time_s),
                   SHOWN(high->point.time_s), SHOWN(speedup(low->point.time_s, high->point.time_s)),
                   fit);
}

static void answer_power(section_t *section, power_law_t law)
{
    section_answer(section, "Power = P0 + k f^n fits with P0 = %s W, k = %s and n = %s (%s). %s",
                   SHOWN(law.p0_w), SHOWN(law.k), SHOWN(law.n),
                   describe_residuals(section->report, law.residuals),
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
    return "Below that clock the constant power is paid for too long; above it, power rises "
           "faster than time falls.";
}

static void answer_energy(section_t *section, const dvfs_analysis_t *analysis, bool is_modelled)
{
    const dvfs_row_t *const frugal = analysis->least_energy;
    const dvfs_row_t *const balanced = analysis->least_energy_delay;
    section_answer(section,
                   "The %senergy, power × time, is **least at %s MHz**: %s J. %s The energy-delay "
                   "product, energy × time, is **least at %s MHz**: %s J s.",
                   is_modelled ? "modelled " : "", MHZ(frugal), SHOWN(frugal->point.energy_j),
                   describe_optimum(analysis), MHZ(balanced),
                   SHOWN(energy_delay_js(balanced->point.energy_j, balanced->point.time_s)));
}

static void answer_one_clock(section_t *section, const dvfs_row_t *row)
{
    report_t *const report = section->report;
    const char *const energy =
        isnan(row->point.energy_j)
            ? ""
            : report_format(report, " and %s J, at %s W", SHOWN(row->point.energy_j),
                            SHOWN(row->point.power_w));
    const char *const values =
        report_format(report, "%s MHz: %s s%s", MHZ(row), SHOWN(row->point.time_s), energy);
    section_headline(section, "One clock only, %s.", values);
    section_answer(section, "At %s. One clock speed shows no trend, so nothing is fitted.", values);
}

static void write_headline(section_t *section, const dvfs_analysis_t *analysis, bool is_modelled)
{
    report_t *const report = section->report;
    const char *const energy =
        analysis->least_energy_delay
            ? report_format(report, "; least energy at %s MHz, least energy-delay at %s MHz",
                            MHZ(analysis->least_energy), MHZ(analysis->least_energy_delay))
            : "";
    section_headline(
        section, "%s%s to %s MHz gives a speedup of %s%s.", is_modelled ? "Modelled: " : "",
        MHZ(analysis->lowest), MHZ(analysis->highest),
        SHOWN(speedup(analysis->lowest->point.time_s, analysis->highest->point.time_s)), energy);
}

void dvfs_answer(section_t *section, const dvfs_analysis_t *analysis, bool is_modelled)
{
    if (has_range(analysis)) {
        write_headline(section, analysis, is_modelled);
        answer_time(section, analysis, is_modelled);
    } else if (analysis->lowest) {
        answer_one_clock(section, analysis->lowest);
    } else {
        section_headline(section, "%s",
                         analysis->flagged ? "No point ran at the clock asked for."
                                           : "No time is known at any clock.");
    }
    if (!is_modelled && !isnan(analysis->power.k))
        answer_power(section, analysis->power);
    if (has_range(analysis) && analysis->least_energy_delay)
        answer_energy(section, analysis, is_modelled);
}

static void explain_flag(section_t *section, const dvfs_analysis_t *analysis, dvfs_status_t status,
                         const char *reason)
{
    g_autoptr(GString) clocks = g_string_new(NULL);
    for (size_t i = 0; i < analysis->count; i++) {
        if (analysis->rows[i].status == status)
            g_string_append_printf(clocks, "%s%s", clocks->len ? ", " : "",
                                   MHZ(&analysis->rows[i]));
    }
    if (clocks->len)
        section_warning(section, "Left out of the fits and answers: %s MHz. %s", clocks->str,
                        reason);
}

void dvfs_explain_flags(section_t *section, const dvfs_analysis_t *analysis, double tolerance_pct)
{
    explain_flag(
        section, analysis, DVFS_MISSED,
        report_format(section->report,
                      "The achieved clock was more than %s%% from its target (`missed`). "
                      "Turbo, a thermal or power cap, or firmware that ignores the request "
                      "can do that; let the machine cool, plug it in, and sweep again.",
                      SHOWN(tolerance_pct)));
    explain_flag(section, analysis, DVFS_OVERRIDDEN,
                 "The limits did not read back as they were set (`overridden`). Stop TLP, tuned, "
                 "thermald or power-profiles-daemon, and sweep again.");
    explain_flag(section, analysis, DVFS_SUSPECT,
                 "The achieved clock was not recorded, and by the other points the time is that "
                 "of another clock (`suspect`).");
}
