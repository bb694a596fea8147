/* One student's values of a lab's givens. */
#include <math.h>
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/lab.h"
#include "common/number.h"
#include "common/text.h"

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
static size_t draw(const lab_t *lab, const lab_given_t *given, const char *student)
{
    g_autofree char *key = student_key(student);
    g_autofree char *seed = g_strjoin("\n", lab->name, given->name, key, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, seed, -1);
    digest[16] = '\0';
    return (size_t)(g_ascii_strtoull(digest, NULL, 16) % given->count);
}

static char *text_at(const lab_given_t *given, size_t index)
{
    if (given->values)
        return g_strdup(given->values[index]);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(
        g_ascii_formatd(text, sizeof text, "%.15g", given->low + (double)index * given->step));
}

givens_t *givens_draw(const lab_t *lab, const char *student)
{
    givens_t *const givens = g_new(givens_t, 1);
    *givens = (givens_t){lab, g_strdup(student), g_ptr_array_new_with_free_func(g_free)};
    EACH (const lab_given_t, given, lab->givens) {
        if (given->count == 1)
            g_ptr_array_add(givens->texts, text_at(given, 0));
        else
            g_ptr_array_add(givens->texts,
                            student ? text_at(given, draw(lab, given, student)) : NULL);
    }
    return givens;
}

void givens_free(givens_t *givens)
{
    if (!givens)
        return;
    g_free(givens->student);
    g_ptr_array_unref(givens->texts);
    g_free(givens);
}

double givens_number(const givens_t *givens, const lab_given_t *given)
{
    const char *const text = givens->texts->pdata[given->index];
    double value = NAN;
    return text && number_parse(text, &value) ? value : NAN;
}

char *givens_expand(const givens_t *givens, const char *text)
{
    GString *const expanded = g_string_new(text);
    EACH (const lab_given_t, given, givens->lab->givens) {
        g_autofree char *braced = g_strconcat("{", given->name, "}", NULL);
        if (givens->texts->pdata[given->index])
            g_string_replace(expanded, braced, givens->texts->pdata[given->index], 0);
    }
    return g_string_free(expanded, false);
}

bool givens_apply_setting(const givens_t *givens, const char *line, config_t *config,
                          GError **error)
{
    static pattern_t setting = {.source = "^(\\w+)\\.(\\w+)\\s*=\\s*(.*)$"};
    g_autofree char *expanded = givens_expand(givens, line);
    g_auto(GStrv) parts = pattern_groups(&setting, expanded);
    if (!parts)
        return fail_input(error, "this is no setting; write set = workloads.mnist = 100");
    if (g_strv_contains(ARGS("rubric", "points", "weights"), parts[1]))
        return fail_input(error, "set is for measuring; pass [%s] to `plab check --config`",
                          parts[1]);
    return config_set(config, parts[1], parts[2], parts[3], error);
}
