/* A lab's [given] sections, one student's values of them, and texts with those filled in. */
#include "analysis/core/files.h"
#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"

enum {
    DRAW_LIMIT = 1000000000,
    TRIED_STUDENTS = 16, /* whose givens a `set` line is tried with */
};

static void load_range(loader_t *loader, lab_given_t *given)
{
    const char *const step = loader_value(loader, "step");
    g_auto(GStrv) ends = g_strsplit(loader_value(loader, "range"), "..", -1);
    double high = NAN;
    const bool is_read =
        g_strv_length(ends) == 2 && number_parse(g_strstrip(ends[0]), &given->low) &&
        number_parse(g_strstrip(ends[1]), &high) && number_parse(step ? step : "1", &given->step);
    const double steps = floor((high - given->low) / given->step + 1e-9);
    if (is_read && given->step > 0 && steps >= 0 && steps < DRAW_LIMIT)
        given->count = (size_t)steps + 1;
    else
        loader_fault(loader, "this range cannot be drawn from; write range = 100..200, with a step "
                             "above 0");
}

static void load_values(loader_t *loader, lab_given_t *given)
{
    GStrv values = loader_list(loader, "values", ", \t");
    EACH (const char, value, values) {
        double number;
        given->is_number &= number_parse(value, &number);
        if (*value == '0' && g_ascii_isdigit(value[1]))
            loader_fault(
                loader, "%s looks like the tail of a number; write no thousands separators", value);
    }
    if (!*values)
        loader_fault(loader, "there are no values; list some, as in 2, 3, 5");
    given->values = *values ? values : NULL;
    given->count = MAX(g_strv_length(values), 1);
}

void load_given(loader_t *loader)
{
    lab_t *const lab = loader->lab;
    lab_given_t *const given =
        ARENA_MAKE(lab->arena, lab_given_t, loader->section->name, .count = 1, .is_number = true);
    g_ptr_array_add(lab->givens, given);
    const bool has_range = ini_find(loader->section, "range");
    if (has_range == (ini_find(loader->section, "values") != NULL))
        loader_fault(loader, "a given needs one of values = 2, 3, 5 and range = 100..200");
    else if (has_range)
        load_range(loader, given);
    else
        load_values(loader, given);
    lab->has_givens |= given->count > 1;
}

const lab_given_t *loader_given(const loader_t *loader, const char *text)
{
    g_autofree char *name = *text == '{' ? g_strndup(text + 1, strcspn(text + 1, "}")) : NULL;
    return name ? loader_find(loader->lab->givens, name) : NULL;
}

void loader_check_braces(loader_t *loader, const char *text, const char *others)
{
    static pattern_t braces = {.source = "\\{\\w*\\}"};
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(pattern_regex(&braces), text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        if (!loader_given(loader, name) && !strstr(others, name))
            loader_fault(loader, "unknown name %s; use %s%sa [given] (there are: %s)", name, others,
                         *others ? " or " : "", loader_names(loader, loader->lab->givens));
    }
}

static char *student_key(const char *student)
{
    static pattern_t spaces = {.source = "[ \\t]+"};
    g_autofree char *lower = g_ascii_strdown(student, -1);
    return pattern_replace(&spaces, lower, "");
}

bool givens_same_student(const char *one, const char *other)
{
    g_autofree char *left = student_key(one);
    g_autofree char *right = student_key(other);
    return strcmp(left, right) == 0;
}

bool givens_check_student(const lab_t *lab, const char *student, GError **error)
{
    static pattern_t plain = {.source = "^[A-Za-z0-9]([-.@+\\w]{0,78}[A-Za-z0-9])?\\z"};
    if (!student)
        return !lab->has_givens ||
               fail_input(error, "the lab %s gives each student other numbers; add --student ID",
                          lab->name);
    if (pattern_matches(&plain, student) && !prose_is_placeholder(student))
        return true;
    return fail_input(error, "--student: an ID is up to 80 letters and digits, with . - _ + or @ "
                             "between them, such as a1234567");
}

/* Changing this changes every student's numbers, and so the marks of sheets already handed in. */
static size_t draw(const givens_t *givens, const lab_given_t *given)
{
    g_autofree char *key = student_key(givens->student);
    g_autofree char *seed = g_strjoin("\n", givens->lab->name, given->name, key, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, seed, -1);
    digest[16] = '\0';
    return (size_t)(g_ascii_strtoull(digest, NULL, 16) % given->count);
}

char *givens_text(const givens_t *givens, const lab_given_t *given)
{
    if (given->count > 1 && !givens->student)
        return NULL;
    const size_t index = given->count > 1 ? draw(givens, given) : 0;
    if (given->values)
        return g_strdup(given->values[index]);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(
        g_ascii_formatd(text, sizeof text, "%.15g", given->low + (double)index * given->step));
}

double givens_number(const givens_t *givens, const lab_given_t *given)
{
    g_autofree char *text = givens_text(givens, given);
    double value = NAN;
    return text && number_parse(text, &value) ? value : NAN;
}

static char *expand(const givens_t *givens, const char *text, bool in_any_case)
{
    GString *const expanded = g_string_new(text);
    EACH (const lab_given_t, given, givens->lab->givens) {
        g_autofree char *braced = g_strconcat("{", given->name, "}", NULL);
        for (char *at = expanded->str; in_any_case && (at = strcasestr(at, braced)); at++)
            g_string_overwrite(expanded, (size_t)(at - expanded->str), braced);
        g_autofree char *value = strstr(expanded->str, braced) ? givens_text(givens, given) : NULL;
        if (value)
            g_string_replace(expanded, braced, value, 0);
    }
    return g_string_free(expanded, false);
}

char *givens_expand(const givens_t *givens, const char *text)
{
    return expand(givens, text, true);
}

char *givens_expand_sheet(const givens_t *givens, const char *markdown)
{
    g_autofree char *visible = markdown_without_comments(markdown);
    return expand(givens, visible, false);
}

char *givens_fill(const givens_t *givens, const char *text, const placeholders_t *values)
{
    if (!text)
        return NULL;
    g_autofree char *home = home_path(".");
    const char *const pairs[][2] = {
        {"{variant}", values->variant},
        {"{size}", values->size},
        {"{threads}", values->threads},
        {"{seed}", values->seed},
        {"{steps}", values->steps},
        {"{tolerance}", values->tolerance},
        {"{file}", values->file},
        {"{pack}", values->pack},
        {"{plab}", home},
    };
    g_autofree char *given = givens_expand(givens, text);
    GString *const filled = g_string_new(given);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        g_string_replace(filled, pairs[i][0], pairs[i][1] ? pairs[i][1] : "", 0);
    return g_string_free(filled, false);
}

GStrv givens_words(const givens_t *givens, const char *command, const placeholders_t *values)
{
    GStrv words = NULL;
    g_shell_parse_argv(command, NULL, &words, NULL); /* loading has checked that it splits */
    for (char **word = words; *word; word++) {
        g_autofree char *written = *word;
        *word = givens_fill(givens, written, values);
    }
    return words;
}

char *lab_headers(void)
{
    g_autofree char *kit = home_path("race");
    return g_strdup_printf("CPATH=%s:%s/perceptron", kit, kit);
}

static bool apply_setting(const char *line, config_t *config, GError **error)
{
    static pattern_t setting = {.source = "^(\\w+)\\.(\\w+)\\s*=\\s*(.*)$"};
    g_auto(GStrv) parts = pattern_groups(&setting, line);
    if (!parts)
        return fail_input(error, "this is no setting; write set = workloads.mnist = 100");
    if (IS_ONE_OF(parts[1], "rubric", "points", "weights"))
        return fail_input(error, "set is for measuring; pass [%s] to `plab check --config`",
                          parts[1]);
    return config_set(config, parts[1], parts[2], parts[3], error);
}

void load_setting(loader_t *loader, const ini_entry_t *entry)
{
    g_ptr_array_add(loader->lab->settings, (void *)entry);
    loader->line = entry->line;
    loader_check_braces(loader, entry->value, "");
    g_autoptr(GError) problem = NULL;
    for (int i = 0; i < TRIED_STUDENTS && !problem; i++) {
        const givens_t givens = {loader->lab, arena_format(loader->arena, "%d", i)};
        g_autofree char *line = givens_expand(&givens, entry->value);
        apply_setting(line, loader->config, &problem);
    }
    if (problem)
        loader_fault(loader, "%s", problem->message);
}

bool givens_apply_settings(const givens_t *givens, config_t *config, GError **error)
{
    const lab_t *const lab = givens->lab;
    g_autoptr(GError) first = NULL;
    EACH (const ini_entry_t, setting, lab->settings) {
        g_autofree char *line = givens_expand(givens, setting->value);
        const bool is_undrawn = lab->has_givens && !givens->student && strchr(line, '{');
        GError **const problem = first ? NULL : &first;
        if (!is_undrawn && !apply_setting(line, config, problem))
            g_prefix_error(problem, "%s/" LAB_SETTINGS_FILE ":%zu: ", lab->folder, setting->line);
    }
    return !first || fail_from(error, first);
}
