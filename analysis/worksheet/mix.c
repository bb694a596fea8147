/* mix: what the trainer's instructions are, and how many it spends on a byte (W3 to W5). */
#include "analysis/worksheet/trainer.h"

static void add_mix_row(table_t *table, const mix_row_t *row)
{
    TABLE_ROW(table, row->source, PUT("build", build_names[row->build]),
              PUT("dataset", row->dataset));
    table_offer_counts(table, &(counts_t){.instructions = row->instructions,
                                          .mem_ops = row->mem_ops,
                                          .branches = row->branches,
                                          .uncond_branches = row->uncond_branches});
}

/* Adds the rows of one build, and then their sum, which it gives. */
static mix_row_t add_build(table_t *table, build_t build, const rows_t *rows, bool *has_shares)
{
    mix_row_t sum = {.build = build, .dataset = "all"};
    EACH (const mix_row_t, row, rows) {
        if (row->build != build)
            continue;
        add_mix_row(table, row);
        *has_shares |= ratio(fmax(row->mem_ops, row->branches), row->instructions) > 0.0;
        sum.instructions += row->instructions;
        sum.mem_ops += row->mem_ops;
        sum.branches += row->branches;
        sum.uncond_branches += row->uncond_branches;
        sum.source |= row->source;
    }
    if (sum.source)
        add_mix_row(table, &sum);
    return sum;
}

static const char *share(double part, double whole)
{
    const double pct = percent(part, whole);
    return isnan(pct) ? "n/a" : phrase("%.*f%%", pct < 1.0 ? 2 : 1, pct);
}

static void answer_mix(section_t *section, const mix_row_t sums[LEVEL_COUNT])
{
    g_autoptr(GString) answer = g_string_new(NULL);
    g_autoptr(GString) brief = g_string_new(NULL);
    EACH (const mix_row_t, sum, FIRST_ROWS(sums, LEVEL_COUNT)) {
        if (!(sum->instructions > 0.0))
            continue;
        const char *const memory = share(sum->mem_ops, sum->instructions);
        const char *const branches = share(sum->branches, sum->instructions);
        const char *const uncond = share(sum->uncond_branches, sum->instructions);
        list_append(answer, " ",
                    "At -%s, of %s instructions, memory operations are **%s**, branches **%s** and "
                    "unconditional branches **%s**.",
                    build_names[sum->build], GROUPED(sum->instructions), memory, branches, uncond);
        list_append(brief, "; ", "%s / %s / %s at -%s", memory, branches, uncond,
                    build_names[sum->build]);
    }
    if (answer->len == 0) {
        section_headline(section, "No instruction counts.");
        return;
    }
    section_answer(section, "%s", answer->str);
    section_headline(section, "Memory / branches / unconditional: %s.", brief->str);
}

section_t *mix_present_mix(report_t *report, const mix_row_t *rows, size_t count)
{
    section_t *const section = report_section(report, "W4", "Instruction mix");
    section_text(section, "Memory operations are the instructions that load or store. Branches are "
                          "all control transfers; the unconditional ones among them are jumps, "
                          "calls and returns. Each is shown as a share of all instructions.");
    table_t *const table = section_add_table(section, "instruction_mix");
    mix_row_t sums[LEVEL_COUNT];
    bool has_shares = false;
    for (size_t i = 0; i < LEVEL_COUNT; i++)
        sums[i] = add_build(table, plain_builds[i], FIRST_ROWS(rows, count), &has_shares);
    if (has_shares)
        SECTION_PLOT(section, table, "The instruction mix of each workload");
    answer_mix(section, sums);
    if (percent(sums[0].uncond_branches, sums[0].instructions) >
        2.0 * percent(sums[1].uncond_branches, sums[1].instructions))
        section_text(
            section,
            "Unconditional branches have over twice the share at -O0. There a compiler inlines "
            "nothing, so each call of a small function costs a call and a return.");
    return section;
}

static void answer_data(section_t *section, const table_t *table, const rows_t *rows)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    g_autoptr(GString) brief = g_string_new(NULL);
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const char *const build = build_names[plain_builds[i]];
        double bytes = 0.0;
        double mem_ops = 0.0;
        double branches = 0.0;
        bool has_bars = false;
        EACH (const mix_row_t, row, rows) {
            if (row->build != plain_builds[i])
                continue;
            const double own_bytes = processed_bytes(row->model_bytes, row->training_inputs);
            bytes += own_bytes;
            mem_ops += row->mem_ops;
            branches += row->branches;
            has_bars |= ratio(fmax(row->mem_ops, row->branches), own_bytes) > 0.0;
        }
        if (has_bars)
            SECTION_PLOT(
                section, table, phrase("Memory operations and branches per byte at -%s", build),
                .name = phrase("per_byte_%s", build), .script = "per_byte", .argument = build);
        if (isnan(ratio(mem_ops, bytes)) && isnan(ratio(branches, bytes)))
            continue;
        list_append(answer, " ",
                    "At -%s, over %s bytes in all, memory operations per byte are **%s** and "
                    "branches per byte **%s**.",
                    build, GROUPED(bytes), ROUNDED(ratio(mem_ops, bytes)),
                    ROUNDED(ratio(branches, bytes)));
        list_append(brief, ", ", "%s at -%s", ROUNDED(ratio(mem_ops, bytes)), build);
    }
    if (answer->len == 0) {
        section_headline(section, "No counts to set against the data.");
        return;
    }
    section_answer(section, "%s", answer->str);
    section_headline(section, "Memory operations per byte: %s.", brief->str);
}

section_t *mix_present_data(report_t *report, const mix_row_t *rows, size_t count)
{
    table_t *const table = report_add_table(report, "data_processed");
    EACH (const mix_row_t, row, FIRST_ROWS(rows, count)) {
        const double bytes = processed_bytes(row->model_bytes, row->training_inputs);
        TABLE_ROW(table, row->source, PUT("build", build_names[row->build]),
                  PUT("dataset", row->dataset), PUT("model_bytes", row->model_bytes),
                  PUT("training_inputs_count", row->training_inputs), PUT("total_bytes", bytes),
                  PUT("mem_ops_per_byte", ratio(row->mem_ops, bytes)),
                  PUT("branches_per_byte", ratio(row->branches, bytes)),
                  PUT("mem_ops", row->mem_ops));
    }

    section_t *const section = report_section(report, "W5", "Data processed");
    section_text(section, "The data processed is taken as the model's size times the number of "
                          "inputs. Dividing by it makes workloads of different sizes comparable.");
    section_table(section, table);
    answer_data(section, table, FIRST_ROWS(rows, count));
    return section;
}

/* W3: the instructions in one call of each small function. */

enum { LISTING_LINE_LIMIT = 200 };

static const char constructor[] = "point_make";
static const char *const functions[] = {constructor, "tensor_at", "tensor_get"};

static void plan_functions(plan_t *plan)
{
    /* Asking for branches is what brings the disassembly. */
    const counting_t counting = {
        .wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_BRANCHES), .is_simulated = true};
    step_t *const step = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    for (build_t build = BUILD_O0; build <= BUILD_O0_PG; build++) {
        subject_t subject = plan_trainer(plan, build, plan_workload(plan, 0), NULL);
        subject.name = plan_format(plan, "functions-%s", build_names[build]);
        subject.work.simulated = 1;
        step_add(step, subject);
    }
}

static double per_call(const measurement_t *run, const char *name)
{
    const callgrind_function_t *const function = callgrind_find(run->callgrind, name);
    return function
               ? ratio(own_instructions(run->callgrind, run->disassembly, name), function->calls)
               : NAN;
}

static int compare_addresses(const void *a, const void *b)
{
    const guint64 left = ((const instruction_t *)a)->address;
    const guint64 right = ((const instruction_t *)b)->address;
    return (left > right) - (left < right);
}

/* Up to the first return, because every file that uses a static function has a copy of it. */
static void show_listing(section_t *section, const measurement_t *run, build_t build,
                         const char *name)
{
    g_autoptr(GArray) code = g_array_new(false, false, sizeof(instruction_t));
    EACH (const callgrind_site_t, site, run->callgrind->sites) {
        const instruction_t *const instruction = site_instruction_in(run->disassembly, site, name);
        if (instruction)
            g_array_append_vals(code, instruction, 1);
    }
    g_array_sort(code, compare_addresses);
    g_autoptr(GString) listing = g_string_new(NULL);
    size_t lines = 0;
    EACH (const instruction_t, instruction, code) {
        if (instruction_index > 0 && instruction[-1].address == instruction->address)
            continue;
        g_string_append_printf(listing, "%3zu  %s\n", ++lines, instruction->text);
        if (g_str_has_prefix(instruction->text, "ret") || lines == LISTING_LINE_LIMIT)
            break;
    }
    if (lines == 0)
        return;
    section_text(section, "`%s` in the %s build:", name, build_names[build]);
    section_listing(section, listing->str);
}

static void answer_call(section_t *section, const measurement_t *plain,
                        const measurement_t *profiled)
{
    const double without = per_call(plain, constructor);
    const double with = per_call(profiled, constructor);
    const callgrind_function_t *const function = callgrind_find(profiled->callgrind, constructor);
    if (!function || isnan(without) || isnan(with)) {
        section_headline(section, "`%s` was never called.", constructor);
        section_warning(section,
                        "The training loop never called `%s`, so it cannot be counted. Build the "
                        "-O0 trainer with no inlining.",
                        constructor);
        return;
    }
    /* callgrind's inclusive cost holds only if it followed the call, and so saw all of the rest. */
    const counts_t seen = counts_of(profiled->callgrind, profiled->disassembly, function);
    const bool was_followed =
        ratio(seen.instructions - fmax(seen.stub_instructions, 0.0), function->calls) == with;
    const double in_all =
        ratio(callgrind_cost(profiled->callgrind, function->inclusive, "Ir"), function->calls);
    section_answer(section,
                   "At -O0 one call of `%s` executes **%s** instructions, and **%s** with `-pg`, "
                   "which adds a call to `mcount` and whatever keeps the arguments safe across it. "
                   "Those are the function's own; that call ran %s inside `mcount`.",
                   constructor, GROUPED(without), GROUPED(with),
                   was_followed ? phrase("%s more", GROUPED(in_all - with)) : "more");
    section_headline(section, "`%s` takes %s instructions a call, %s with `-pg`.", constructor,
                     GROUPED(without), GROUPED(with));
}

static void present_functions(const raw_t *raw, report_t *report)
{
    const measurement_t *const plain = measurement_of(raw, "functions-O0");
    const measurement_t *const profiled = measurement_of(raw, "functions-O0-pg");
    section_t *const section = report_section(report, "W3", "What the compiler does");
    if (!plain->callgrind || !profiled->callgrind) {
        section_headline(section, "Not measured.");
        section_warning(section, "A single call is too short for hardware counters, so this needs "
                                 "valgrind and objdump: run `make setup`.");
        return;
    }

    section_text(section, "callgrind counted each function's own instructions and its calls while "
                          "one input was trained on.");
    table_t *const table = section_add_table(section, "function_instructions");
    for (build_t build = BUILD_O0; build <= BUILD_O0_PG; build++) {
        for (size_t f = 0; f < G_N_ELEMENTS(functions); f++)
            TABLE_ROW(table, SOURCE_COUNTED, PUT("build", build_names[build]),
                      PUT("function", functions[f]),
                      PUT("instructions_per_call",
                          per_call(build == BUILD_O0 ? plain : profiled, functions[f])));
    }
    answer_call(section, plain, profiled);
    show_listing(section, plain, BUILD_O0, constructor);
    show_listing(section, profiled, BUILD_O0_PG, constructor);
    for (size_t f = 1; f < G_N_ELEMENTS(functions); f++)
        show_listing(section, plain, BUILD_O0, functions[f]);
}

static const count_kind_t quantities[] = {COUNT_INSTRUCTIONS, COUNT_MEM_OPS, COUNT_BRANCHES,
                                          COUNT_UNCOND_BRANCHES};

static void plan(plan_t *plan)
{
    counting_t counting = {.is_one_route = true, .is_cross_checked = true, .is_required = true};
    for (size_t q = 0; q < G_N_ELEMENTS(quantities); q++)
        counting.wanted |= COUNT_BIT(quantities[q]);
    step_t *const step = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    for (size_t level = 0; level < LEVEL_COUNT; level++)
        trainer_counts_plan(plan, step, plain_builds[level]);
    plan_functions(plan);
}

static mix_row_t row_of(const measurement_t *measured, build_t build, const char *dataset)
{
    const counts_t *const counts = &measured->counts;
    const json_t *const shape = raw_workload(measured->raw, dataset);

    return (mix_row_t){
        .build = build,
        .dataset = dataset,
        .instructions = counts->instructions,
        .mem_ops = counts->mem_ops,
        .branches = counts->branches,
        .uncond_branches = counts->uncond_branches,
        .model_bytes =
            model_bytes(json_get_number(shape, "inputs"), json_get_number(shape, "outputs")),
        .training_inputs = json_get_number(shape, "samples"),
        .source = measurement_source(measured),
    };
}

static void compare_routes(section_t *section, const trainer_counts_t counts[LEVEL_COUNT])
{
    table_t *const table = report_add_table(section->report, "mix_routes");
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        for (size_t q = 0; q < G_N_ELEMENTS(quantities); q++) {
            const double hardware = counts[i].hardware.value[quantities[q]];
            const double counted = counts[i].simulated.value[quantities[q]];
            if (!isnan(hardware))
                TABLE_ROW(table, SOURCE_HARDWARE | SOURCE_COUNTED,
                          PUT("build", build_names[plain_builds[i]]),
                          PUT("quantity", count_names[quantities[q]]), PUT("hardware", hardware),
                          PUT("counted", counted),
                          PUT("difference_pct", error_pct(counted, hardware)));
        }
    }
    section_text(section,
                 "The two routes, over all workloads. Under valgrind the C library may choose "
                 "other versions of its functions, so small differences are expected.");
    section_table(section, table);
}

static void present(const raw_t *raw, report_t *report)
{
    trainer_counts_t counts[LEVEL_COUNT];
    mix_row_t rows[LEVEL_COUNT * WORKLOAD_COUNT];
    mix_row_t *row = rows;
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        counts[level] = trainer_counts_of(raw, plain_builds[level]);
        for (size_t w = 0; w < WORKLOAD_COUNT; w++)
            *row++ = row_of(counts[level].workloads[w], plain_builds[level], workload_names[w]);
    }
    present_functions(raw, report);

    section_t *const mix = mix_present_mix(report, rows, G_N_ELEMENTS(rows));
    trainer_counts_explain(mix, &counts[0], &counts[1]);
    const measurement_t *const first = counts[0].workloads[0];
    const bool uses_hardware = rows[0].source & SOURCE_HARDWARE;
    if (!uses_hardware && isnan(rows[0].branches))
        section_warning(mix,
                        "Branches need each instruction's opcode, which is known for x86-64 and "
                        "aarch64 alone. On those, check that `objdump -d` can read the trainer.");
    if (uses_hardware && !isnan(rows[0].mem_ops))
        section_text(mix, "The counters add loads to stores, so an instruction that does both "
                          "counts twice; callgrind counts it once.");
    if (first->has_hardware && first->callgrind)
        compare_routes(mix, counts);
    section_text(mix_present_data(report, rows, G_N_ELEMENTS(rows)),
                 "The model is the weights alone, 8 m n bytes. The counts are those of W4.");
}

const study_t study_mix = {
    .name = "mix",
    .question = "W3",
    .title = "Instruction mix",
    .group = STUDY_WORKSHEET,
    .typical_s = 3,
    .plan = plan,
    .present = present,
};
