/* machine: this CPU as calibration found it, and the cycle model's proof on it (S9). */
#include "analysis/cycles/diagnosis.h"
#include "analysis/measure/study.h"
#include "analysis/measure/tools/tracer.h"
#include "analysis/probe/calibrate/cpu.h"

typedef enum {
    AS_IT_IS,
    A_CYCLE, /* from a gap */
    IN_KIB,
    IN_GHZ,
    IN_GB_S, /* from the gap between lines */
} conversion_t;

static const struct {
    const char *quantity;
    const char *field; /* of cpu_t */
    size_t index;
    const char *unit;
    conversion_t conversion;
} facts[] = {
    {"clock", "clock_hz", 0, "GHz", IN_GHZ},
    {"width", "width", 0, "instructions a cycle", AS_IT_IS},
    {"window", "window", QUEUE_ALL, "instructions", AS_IT_IS},
    {"misprediction", "misprediction", 0, "cycles", AS_IT_IS},
    {"integer adds", "gap", KIND_ALU, "a cycle", A_CYCLE},
    {"loads", "gap", KIND_LOAD, "a cycle", A_CYCLE},
    {"stores", "gap", KIND_STORE, "a cycle", A_CYCLE},
    {"vector FMAs", "gap", KIND_FMA, "a cycle", A_CYCLE},
    {"integer multiply latency", "latency", KIND_MULTIPLY, "cycles", AS_IT_IS},
    {"integer divide latency", "latency", KIND_DIVIDE_32, "cycles", AS_IT_IS},
    {"double add latency", "latency", KIND_FLOAT_ADD, "cycles", AS_IT_IS},
    {"double multiply latency", "latency", KIND_FLOAT_MULTIPLY, "cycles", AS_IT_IS},
    {"double divide latency", "latency", KIND_FLOAT_DIVIDE_64, "cycles", AS_IT_IS},
    {"L1 size", "cache_bytes", LEVEL_L1, "KiB", IN_KIB},
    {"L2 size", "cache_bytes", LEVEL_L2, "KiB", IN_KIB},
    {"L3 size, as far as it is ours", "cache_bytes", LEVEL_L3, "KiB", IN_KIB},
    {"L1 latency", "miss_latency", LEVEL_L1, "cycles", AS_IT_IS},
    {"L2 latency", "miss_latency", LEVEL_L2, "cycles", AS_IT_IS},
    {"L3 latency", "miss_latency", LEVEL_L3, "cycles", AS_IT_IS},
    {"memory latency", "miss_latency", LEVEL_DRAM, "cycles", AS_IT_IS},
    {"memory bandwidth", "read_gap", LEVEL_DRAM, "GB/s", IN_GB_S},
    {"misses to memory at once", "misses_at_once", LEVEL_DRAM, "loads", AS_IT_IS},
    {"TLB entries", "tlb_entries", 1, "pages", AS_IT_IS},
    {"page walk", "tlb_latency", 1, "cycles", AS_IT_IS},
};

static double field(const json_t *calibration, const char *name, size_t index)
{
    return json_as_number(json_array_get(json_at(calibration, name), index));
}

static void show_facts(section_t *section, const json_t *calibration)
{
    const double ghz = field(calibration, "clock_hz", 0) / 1e9;
    table_t *const table = report_add_table(section->report, "machine");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        const double value = field(calibration, facts[i].field, facts[i].index);
        const double converted[] = {value, 1.0 / value, round(value / 1024), ghz,
                                    LINE_BYTES * ghz / value};
        const bool is_read =
            g_str_equal(facts[i].field, "cache_bytes") && facts[i].index < LEVEL_L3;
        TABLE_ROW(table, is_read ? SOURCE_OBSERVED : SOURCE_TIMED,
                  PUT("quantity", facts[i].quantity), PUT("value", converted[facts[i].conversion]),
                  PUT("unit", facts[i].unit));
    }
    const double width = field(calibration, "width", 0);
    const double memory = field(calibration, "miss_latency", LEVEL_DRAM);
    section_answer(section,
                   "At %.2f GHz this CPU starts up to **%.1f** instructions a cycle. A "
                   "mispredicted branch costs about **%.0f** cycles, and a load from main memory "
                   "**%.0f**, in which it could have run %.0f instructions.",
                   ghz, width, field(calibration, "misprediction", 0), memory, memory * width);
    section_headline(section, "Up to %.1f instructions a cycle; main memory is %.0f cycles away.",
                     width, memory);
    section_table(section, table);
}

static void show_ladder(section_t *section, const json_t *ladder)
{
    table_t *const table = report_add_table(section->report, "memory_ladder");
    EACH (const json_t, rung, ladder)
        TABLE_ROW(table, SOURCE_TIMED, PUT("bytes", json_as_number(json_array_get(rung, 0))),
                  PUT("latency_ns", json_as_number(json_array_get(rung, 1))),
                  PUT("bandwidth_gb_s", json_as_number(json_array_get(rung, 2))));
    section_text(section, "Each step in the latency is a cache that the data has outgrown. The "
                          "loads are in small pages, so at large sizes they also miss the TLB.");
    SECTION_PLOT(section, table, "Latency and bandwidth against the size of the data");
}

static void show_proof(section_t *section, const json_t *calibration)
{
    if (json_array_size(json_at(calibration, "proof"))) {
        section_text(section, "The cycle model must prove itself on four loops with known limits.");
        table_t *const table = section_add_table(section, "model_proof");
        EACH (const json_t, loop, json_at(calibration, "proof")) {
            table_row(table, SOURCE_TIMED | SOURCE_MODELLED);
            table_offer_json(table, loop);
        }
    }
    const char *const declined = json_get_text(calibration, "declined");
    if (*declined)
        section_warning(section, "The cycle model names no causes here: %s.",
                        phrase_message(declined));
}

static bool measure(plan_t *plan, void *context G_GNUC_UNUSED, GError **error)
{
    return measure_machine(plan->collector, error);
}

static void plan(plan_t *plan)
{
    plan_call(plan, measure, NULL);
}

static void present(const raw_t *raw, report_t *report)
{
    g_autoptr(json_t) calibration = raw_json(raw, CALIBRATION_FILE, raw_error(raw));
    g_autoptr(json_t) ladder = raw_json(raw, LADDER_FILE, raw_error(raw));
    section_t *const section = study_section(report);
    show_facts(section, calibration);
    show_ladder(section, ladder);
    show_proof(section, calibration);
}

const study_t study_machine = {
    .name = "machine",
    .question = "S9",
    .title = "This machine's limits",
    .group = STUDY_COMPANION,
    .typical_s = 2,
    .is_optional = true,
    .plan = plan,
    .present = present,
};
