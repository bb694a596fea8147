/* What a lab measures: [lab], [given] and [program]. */
#include <math.h>
#include <string.h>

#include "analysis/lab/lab.h"
#include "analysis/lab/lab_study.h"
#include "analysis/lab/loader.h"
#include "common/text.h"

enum {
    DRAW_LIMIT = 1000000000,
    SCALE_SIZES_LEAST = 4,
    THREAD_COUNTS_LEAST = 2,
    TRIED_STUDENTS = 16,
};

void loader_check_braces(loader_t *loader, const char *text, const char *const *others, size_t line)
{
    static pattern_t braces = {.source = "(?s)\\{(\\w*)\\}(.*)"};
    for (g_autofree char *rest = g_strdup(text);;) {
        g_auto(GStrv) parts = pattern_groups(&braces, rest);
        if (!parts)
            return;
        g_autofree char *listed = others ? g_strjoinv("}, {", (char **)others) : NULL;
        if (!loader_find(loader->lab->givens, parts[1]) &&
            !(others && g_strv_contains(others, parts[1])))
            loader_fault(loader, line, "unknown name {%s}; use %s%s%sa [given] (there are: %s)",
                         parts[1], listed ? "{" : "", listed ? listed : "", listed ? "} or " : "",
                         loader_names(loader, loader->lab->givens));
        g_free(rest);
        rest = g_strdup(parts[2]);
    }
}

static void load_range(loader_t *loader, const ini_section_t *section, lab_given_t *given)
{
    const ini_entry_t *const range = ini_find(section, "range");
    const char *const step = ini_value(section, "step");
    g_auto(GStrv) ends = g_strsplit(range->value, "..", -1);
    double high = NAN;
    const bool is_read =
        g_strv_length(ends) == 2 && number_parse(g_strstrip(ends[0]), &given->low) &&
        number_parse(g_strstrip(ends[1]), &high) && number_parse(step ? step : "1", &given->step);
    const double steps = floor((high - given->low) / given->step + 1e-9);
    if (is_read && given->step > 0 && steps >= 0 && steps < DRAW_LIMIT)
        given->count = (size_t)steps + 1;
    else
        loader_fault(
            loader, range->line,
            "this range cannot be drawn from; write range = 100..200, with a step above 0");
}

static void load_given(loader_t *loader, const ini_section_t *section)
{
    lab_given_t *const given = loader_new(loader, sizeof *given);
    *given = (lab_given_t){
        .name = section->name, .index = loader->lab->givens->len, .count = 1, .is_number = true};
    g_ptr_array_add(loader->lab->givens, given);
    const ini_entry_t *const values = ini_find(section, "values");
    if (!values == !ini_find(section, "range")) {
        loader_fault(loader, section->line,
                     "a given needs one of values = 2, 3, 5 and range = 100..200");
        return;
    }
    if (!values) {
        load_range(loader, section, given);
        return;
    }
    GStrv items = loader_split(loader, values->value, ", \t");
    for (char **item = items; *item; item++) {
        double number;
        given->is_number &= number_parse(*item, &number);
        if (**item == '0' && g_ascii_isdigit((*item)[1]))
            loader_fault(loader, values->line,
                         "%s looks like the tail of a number; write no thousands separators",
                         *item);
    }
    if (!*items) {
        loader_fault(loader, values->line, "there are no values; list some, as in 2, 3, 5");
        return;
    }
    given->values = items;
    given->count = g_strv_length(items);
}

GStrv loader_words(loader_t *loader, const ini_section_t *section, const char *key, pattern_t *form,
                   const char *remedy)
{
    const ini_entry_t *const entry = ini_find(section, key);
    GStrv items = loader_split(loader, entry ? entry->value : NULL, ", \t");
    for (char **item = items; entry && *item; item++) {
        const lab_given_t *given = NULL;
        if (**item == '{') {
            g_autofree char *name = g_strndup(*item + 1, strcspn(*item + 1, "}"));
            given = loader_find(loader->lab->givens, name);
        }
        loader_check_braces(loader, *item, NULL, entry->line);
        if (!pattern_matches(form, *item) || (given && !given->is_number))
            loader_fault(loader, entry->line, "%s cannot hold \"%s\"; %s", key, *item, remedy);
        if (g_strv_contains((const char *const *)item + 1, *item))
            loader_fault(loader, entry->line, "%s is there twice; remove one", *item);
    }
    return items;
}

void loader_check_command(loader_t *loader, const ini_entry_t *entry, const char *const *names)
{
    if (!entry)
        return;
    g_auto(GStrv) argv = NULL;
    g_autoptr(GError) problem = NULL;
    if (!g_shell_parse_argv(entry->value, NULL, &argv, &problem)) {
        loader_fault(loader, entry->line, "the command cannot be split into words: %s",
                     problem->message);
        return;
    }
    loader_check_braces(loader, entry->value, names, entry->line);
    for (char **word = argv; *word; word++) {
        if (g_strv_contains(ARGS("&&", "||", "|", ";", "<", ">", "2>"), *word))
            loader_fault(loader, entry->line,
                         "no shell runs a command, so %s means nothing; put it in a script or a "
                         "makefile",
                         *word);
    }
}

static void check_use(loader_t *loader, const ini_section_t *section, const lab_program_t *program,
                      const char *key, const char *placeholder)
{
    const ini_entry_t *const entry = ini_find(section, key);
    const bool is_used = strstr(program->run, placeholder) ||
                         (program->build && strstr(program->build, placeholder)) ||
                         (program->prepare && strstr(program->prepare, placeholder));
    if (is_used && !entry)
        loader_fault(loader, section->line, "%s stands for nothing; add %s = ...", placeholder,
                     key);
    if (entry && !is_used && strcmp(key, "threads") != 0)
        loader_fault(loader, entry->line, "the %s would all run alike; put %s in run or build", key,
                     placeholder);
}

static void check_measures(loader_t *loader, const ini_section_t *section,
                           const lab_program_t *program)
{
    const ini_entry_t *const entry = ini_find(section, "measure");
    const char *const *const measures = (const char *const *)program->measures;
    if (!entry) {
        loader_fault(loader, section->line,
                     "nothing is measured; add a line such as measure = time");
        return;
    }
    if (g_strv_contains(measures, "compare") && g_strv_length(program->variants) < 2)
        loader_fault(loader, entry->line, "there is nothing to compare; list two or more variants");
    if (g_strv_contains(measures, "scale") && g_strv_length(program->sizes) < SCALE_SIZES_LEAST)
        loader_fault(loader, entry->line,
                     "scale fits a law to the sizes; list %d or more, or write threads for a "
                     "serial fraction",
                     SCALE_SIZES_LEAST);
    const bool has_threads = g_strv_length(program->threads) >= THREAD_COUNTS_LEAST &&
                             strcmp(program->threads[0], "1") == 0;
    if (g_strv_contains(measures, "threads") && !has_threads)
        loader_fault(loader, entry->line, "there are no counts to try; add threads = 1, 2, 4");
    if (!g_strv_contains(measures, "threads") && *program->threads)
        loader_fault(loader, entry->line,
                     "the thread counts are not used; add threads to this list");
}

static void load_program(loader_t *loader, const ini_section_t *section)
{
    static pattern_t word = {.source = "^[-+=\\w][-+=.\\w]{0,39}$"};
    static pattern_t number = {.source = "^([1-9]\\d{0,14}|\\{\\w+\\})$"};
    static pattern_t count = {.source = "^[1-9]\\d{0,3}$"};
    static pattern_t measure = {
        .source = "^(time|output|count|functions|profile|limits|compare|scale|threads)$"};
    lab_program_t *const program = loader_new(loader, sizeof *program);
    *program = (lab_program_t){
        .name = section->name,
        .build = ini_value(section, "build"),
        .run = ini_value(section, "run"),
        .input = ini_value(section, "input"),
        .prepare = ini_value(section, "prepare"),
        .has_region = loader_yes(loader, section, "region"),
        .variants = loader_words(loader, section, "variants", &word, "use single words"),
        .sizes = loader_words(loader, section, "sizes", &number,
                              "use whole numbers with no separators, or {givens}"),
        .threads = loader_words(loader, section, "threads", &count, "use whole numbers"),
        .measures = loader_words(loader, section, "measure", &measure,
                                 "choose from time, output, count, functions, profile, limits, "
                                 "compare, scale and threads"),
    };
    g_ptr_array_add(loader->lab->programs, program);
    check_measures(loader, section, program);
    if (!program->run) {
        loader_fault(loader, section->line, "there is no command; add run = ./program {size}");
        return;
    }
    loader_check_command(loader, ini_find(section, "build"), ARGS("variant", "size"));
    loader_check_command(loader, ini_find(section, "run"), ARGS("variant", "size", "threads"));
    loader_check_command(loader, ini_find(section, "prepare"), ARGS("variant", "size", "threads"));
    check_use(loader, section, program, "variants", "{variant}");
    check_use(loader, section, program, "sizes", "{size}");
    check_use(loader, section, program, "threads", "{threads}");
    const size_t runs = (size_t)MAX(g_strv_length(program->variants), 1) *
                        MAX(g_strv_length(program->sizes), 1) *
                        MAX(g_strv_length(program->threads), 1);
    if (runs > LAB_RUN_LIMIT || loader->lab->programs->len > LAB_PROGRAM_LIMIT)
        loader_fault(
            loader, section->line,
            "over the limit of %d programs, or of %d variants x sizes x threads; list fewer",
            LAB_PROGRAM_LIMIT, LAB_RUN_LIMIT);
}

static void load_studies(loader_t *loader, const ini_entry_t *entry)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        if (study->group != STUDY_COMMAND)
            g_ptr_array_add(known, (void *)&study->name);
    }
    g_autofree char *lower = g_ascii_strdown(entry ? entry->value : "", -1);
    loader->lab->studies = loader_split(loader, lower, ", \t");
    for (char **name = loader->lab->studies; entry && *name; name++) {
        if (!loader_find(known, *name))
            loader_fault(loader, entry->line, "there is no study %s; choose from %s", *name,
                         loader_names(loader, known));
    }
}

static void load_setting(loader_t *loader, const ini_entry_t *entry)
{
    g_ptr_array_add(loader->lab->settings, (void *)entry);
    loader_check_braces(loader, entry->value, NULL, entry->line);
    g_autoptr(GError) problem = NULL;
    for (int i = 0; i < TRIED_STUDENTS && !problem && loader_config(loader); i++) {
        g_autofree char *student = g_strdup_printf("%d", i);
        g_autoptr(givens_t) givens = givens_draw(loader->lab, student);
        givens_apply_setting(givens, entry->value, loader->config, &problem);
    }
    if (problem)
        loader_fault(loader, entry->line, "%s", problem->message);
}

static void load_lab_section(loader_t *loader, const ini_section_t *section)
{
    lab_t *const lab = loader->lab;
    g_autofree char *whole = g_canonicalize_filename(lab->folder, NULL);
    const char *const name = ini_value(section, "name");
    lab->name = loader_text(loader, name ? g_strdup(name) : g_filename_display_basename(whole));
    if (!name && lab->has_givens)
        loader_fault(loader, section ? section->line : 1,
                     "the givens are drawn from the lab's name; add name = ... under [lab]");
    lab->is_handout = loader_yes(loader, section, "handout");
    const ini_entry_t *const results = ini_find(section, "results");
    if (results && g_ascii_strcasecmp(results->value, "required") == 0)
        lab->results = RESULTS_REQUIRED;
    else if (results && g_ascii_strcasecmp(results->value, "optional") == 0)
        lab->results = RESULTS_OPTIONAL;
    else if (results)
        loader_fault(loader, results->line, "results = %s is not allowed; use required or optional",
                     results->value);
    load_studies(loader, ini_find(section, "studies"));
    if (!section)
        return;
    EACH (const ini_entry_t, entry, section->entries) {
        if (strcmp(entry->key, "set") == 0)
            load_setting(loader, entry);
    }
}

void load_plan(loader_t *loader)
{
    lab_t *const lab = loader->lab;
    lab->givens = loader_list(loader);
    lab->programs = loader_list(loader);
    lab->exercises = loader_list(loader);
    lab->settings = loader_list(loader);
    const ini_section_t *own = NULL;
    EACH (const ini_section_t, section, lab->sections) {
        if (strcmp(section->kind, "given") == 0)
            load_given(loader, section);
        if (strcmp(section->kind, "lab") == 0)
            own = section;
    }
    EACH (const lab_given_t, given, lab->givens)
        lab->has_givens |= given->count > 1;
    load_lab_section(loader, own);
    EACH (const ini_section_t, section, lab->sections) {
        if (strcmp(section->kind, "program") == 0)
            load_program(loader, section);
        if (strcmp(section->kind, "exercise") == 0)
            load_exercise(loader, section);
    }
}
