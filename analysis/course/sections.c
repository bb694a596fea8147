#include "analysis/course/sections.h"

#include "analysis/course/imported.h"
#include "datasets/catalogue.h"

static const column_t note_columns[] = {
    {"kind", "Kind", SHOW_TEXT},
    {"file", "File", SHOW_CODE},
    {"note", "Note", SHOW_TEXT},
};

static const column_t run_columns[] = {
    {"build", "Build", SHOW_TEXT},
    {"dataset", "Dataset", SHOW_TEXT},
    {"file", "File", SHOW_CODE},
    {"line", "", SHOW_NEVER},
    {"training_inputs_count", "Inputs", SHOW_COUNT},
    {"time_s", "Time (s)", SHOW_NUMBER},
    {"instructions", "Instructions", SHOW_COUNT},
    {"cycles", "Cycles", SHOW_COUNT},
    {"mem_ops", "", SHOW_NEVER},
    {"branches", "", SHOW_NEVER},
    {"uncond_branches", "", SHOW_NEVER},
    {"energy_j", "", SHOW_NEVER},
};

void import_show_gap(const import_t *import, const char *question, const char *title,
                     const char *needed)
{
    section_t *const section = report_section(import->report, question, title);
    section_headline(section, "Not in the files.");
    section_warning(section, "This needs %s. Add that to the folder and import again.", needed);
}

void import_shape(const import_t *import, size_t workload, double *inputs, double *outputs)
{
    const catalogue_entry_t *const entry = catalogue_find(workload_names[workload], NULL);
    *inputs = (double)entry->inputs;
    *outputs = g_str_equal(entry->name, "emnist")
                   ? config_number(import->config, "import", "emnist_outputs")
                   : (double)entry->outputs;
}

static void sort_tables(import_t *import)
{
    for (guint t = 0; t < import->inputs->tables->len; t++) {
        course_table_t *const table = import->inputs->tables->pdata[t];
        for (guint i = 0; i < table->rows->len; i++)
            row_complete(&g_array_index(table->rows, course_row_t, i), import->notes);
        if (table_is_sweep(table))
            g_ptr_array_add(import->sweeps, table);
        else
            runs_add(&import->runs, table, import->notes);
    }
    runs_note_gaps(&import->runs, import->notes);
}

static void show_notes(section_t *section, const course_notes_t *notes)
{
    table_t *const table = REPORT_TABLE(section->report, IMPORT_NOTES_TABLE, note_columns);
    for (note_kind_t kind = 0; kind < NOTE_KINDS; kind++) {
        for (size_t i = 0; i < MIN(notes->counts[kind], NOTE_LIMIT); i++)
            TABLE_ADD(table, SOURCE_IMPORTED, TEXT(note_kind_names[kind]),
                      TEXT(notes->notes[kind][i].file), TEXT(notes->notes[kind][i].text));
        if (notes->counts[kind] > NOTE_LIMIT)
            TABLE_ADD(table, SOURCE_IMPORTED, TEXT(note_kind_names[kind]), TEXT(""),
                      TEXT(report_format(section->report, "and %zu more",
                                         notes->counts[kind] - NOTE_LIMIT)));
    }
    section_headline(section, "Notes: %zu contradictory, %zu duplicated, %zu missing.",
                     notes->counts[NOTE_CONTRADICTORY], notes->counts[NOTE_DUPLICATED],
                     notes->counts[NOTE_MISSING]);
    section_text(section, "Nothing here was measured by this program. The numbers come from the "
                          "files in `raw/imported/files/`, which do not say what machine or data "
                          "they are from.");
    if (table_rows(table) > 0)
        section_table(section, table);
}

static void add_runs(table_t *table, const runs_t *runs, build_t build, size_t counters)
{
    for (size_t workload = 0; workload < WORKLOAD_COUNT; workload++) {
        const course_row_t *const row = runs->rows[build][workload][counters];
        if (!row)
            continue;
        const double *const numbers = row->numbers;
        TABLE_ADD(table, SOURCE_IMPORTED, TEXT(build_names[build]), TEXT(workload_names[workload]),
                  TEXT(row->file), NUMBER(row->line), NUMBER(numbers[FIELD_INPUTS]),
                  NUMBER(numbers[FIELD_TIME_S]), NUMBER(numbers[FIELD_INSTRUCTIONS]),
                  NUMBER(numbers[FIELD_CYCLES]), NUMBER(numbers[FIELD_MEM_OPS]),
                  NUMBER(numbers[FIELD_BRANCHES]), NUMBER(numbers[FIELD_UNCOND_BRANCHES]),
                  NUMBER(numbers[FIELD_ENERGY_J]));
    }
}

static void show_runs(section_t *section, const runs_t *runs)
{
    table_t *const table = REPORT_TABLE(section->report, "import_runs", run_columns);
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        for (size_t counters = 0; counters < COUNTERS_COUNT; counters++)
            add_runs(table, runs, build, counters);
    }
    if (table_rows(table) == 0)
        return;
    section_text(section, "The runs that were read:");
    section_table(section, table);
}

void import_show(report_t *report, const config_t *config, inputs_t *inputs)
{
    g_autoptr(GPtrArray) sweeps = g_ptr_array_new();
    import_t import = {report, config, inputs, &inputs->notes, .sweeps = sweeps};
    sort_tables(&import);
    import_show_profiles(&import);
    import_show_counts(&import);
    import_show_sweeps(&import);
    section_t *const section = report_section(report, "", "Imported files");
    show_notes(section, &inputs->notes);
    show_runs(section, &import.runs);
}
