#include <stdlib.h>
#include <string.h>

#include "analysis/cli/commands.h"
#include "analysis/lab/lab_run.h"

static bool is_named(const study_t *study, const char *name)
{
    const char *const group = study->group == STUDY_WORKSHEET ? "worksheet" : "companions";
    return study->group != STUDY_COMMAND && g_strv_contains(ARGS(study->name, group, "all"), name);
}

/* In the order that they run, whatever order they were named in. */
static GPtrArray *choose_studies(const char *only, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(only, -1);
    g_auto(GStrv) names = g_regex_split_simple("[,; ]+", g_strstrip(lower), 0, 0);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) choices = g_string_new(NULL);
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        for (char **name = names; *name; name++) {
            if (!is_named(study, *name))
                continue;
            g_hash_table_add(known, *name);
            if (!g_ptr_array_find(chosen, study, NULL))
                g_ptr_array_add(chosen, (void *)study);
        }
        if (study->group != STUDY_COMMAND)
            g_string_append_printf(choices, "%s, ", study->name);
    }
    char **unknown = names;
    while (*unknown && (!**unknown || g_hash_table_contains(known, *unknown)))
        unknown++;
    if (*unknown || chosen->len == 0) {
        set_input_error(error,
                        "--only: there is no study \"%s\"; choose from %sor the groups worksheet, "
                        "companions and all",
                        *unknown ? *unknown : only, choices->str);
        return NULL;
    }
    return g_steal_pointer(&chosen);
}

/* Bash completion reads the names from this. */
static char *describe_studies(void)
{
    GString *const text = g_string_new("Studies:\n");
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        if (study->group != STUDY_COMMAND)
            g_string_append_printf(text, "  %-10s  %s. %s\n", study->name, study->question,
                                   study->title);
    }
    return g_string_free(text, false);
}

static bool report_studies(const lab_run_t *wanted, const collector_options_t *options,
                           GError **error)
{
    g_autoptr(GPtrArray) studies = choose_studies(wanted->only ? wanted->only : "worksheet", error);
    return studies && pipeline_run(wanted->out_dir, studies, options, error);
}

static bool report_lab(const char *name, lab_run_t wanted, config_t *config,
                       const collector_options_t *options, GError **error)
{
    g_autoptr(lab_t) lab = lab_load(name, error);
    wanted.lab = lab;
    return lab && lab_run(&wanted, config, *options, error);
}

static int run(const call_t *call, GError **error)
{
    const lab_run_t wanted = {.student = call_text(call, "student"),
                              .only = call_text(call, "only"),
                              .out_dir = call_text(call, "out")};
    const collector_options_t measuring = call_measuring(call, NULL);
    if (call_has(call, "lab") || wanted.student
            ? !report_lab(call_text(call, "lab"), wanted, call->config, &measuring, error)
            : !report_studies(&wanted, &measuring, error))
        return EXIT_MACHINE;
    cli_print_results(wanted.out_dir);
    return EXIT_SUCCESS;
}

const command_t command_report = {
    .name = "report",
    .arguments = "",
    .summary = "measure, and write the worksheet's tables, graphs and answers",
    .examples = "  plab report\n"
                "  plab report --only profile,scaling --data-dir ~/datasets\n"
                "  plab report --only companions --out week2\n"
                "  plab report --lab mylab --student a123\n",
    .describe = describe_studies,
    .flags = FLAGS(
        {"only", "STUDY,...", .help = "These studies, or: worksheet (default), companions, all"},
        {"samples", "N", .help = "Training inputs of every workload, in place of the lab's",
         .setting = "workloads.mnist workloads.emnist workloads.cifar10 workloads.cifar100"}),
    .shared_flags = "out config data-dir lab student",
    .action = run,
};
