#include "analysis/class/pages.h"

#include <math.h>
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/report/markdown.h"

enum {
    NAMED_EMPTY_LIMIT = 4, /* more empty answers in one question are only counted */
    DETAIL_LETTERS = 600,
    FILE_NAME_LETTERS = 50,
};

static void append_text(GString *page, const char *before, const char *text)
{
    if (!text || !*text)
        return;
    g_autofree char *safe = markdown_escape(text);
    g_string_append_printf(page, "%s%s", before, safe);
}

static void append_score(GString *page, const student_t *student)
{
    const grade_t *const grade = student->grade;
    const double total = student_total(student);
    const double maximum = student_max_total(student);
    if (isnan(total))
        g_string_append(page, "**Not final:** a person has still to mark some or all of it.");
    else
        g_string_append_printf(page, "**Score: %s%s%s**", number_exact(total).text,
                               isnan(maximum) ? "" : " of ", number_exact(maximum).text);
    if (!isnan(total) && isnan(student->total.points) &&
        grade_tally_kind(grade, MARK_FOR_PERSON).max_score > student->extra_points)
        g_string_append(page, ", without the answers that are left for a person to mark.");
    append_text(page, "\n\n", student->total.comment);
    if (isnan(total))
        append_text(page, "\n\nWhat could not be read: ", grade->problem);
    if (!isnan(student->adjustment.points))
        g_string_append_printf(page, "\n\nThis includes an adjustment of %s.",
                               number_exact(student->adjustment.points).text);
    append_text(page, "\n\n", student->adjustment.comment);
    g_string_append_c(page, '\n');
}

static bool is_just_empty(const mark_t *mark)
{
    return mark->verdict == VERDICT_MISSING && mark->points > 0 && !mark->is_awarded &&
           !mark->comment;
}

static void append_loss(GString *list, const mark_t *mark)
{
    append_text(list, "- **", mark->name);
    g_string_append_printf(list, "**, %s of %s", number_exact(mark_earned(mark)).text,
                           number_exact(mark->points).text);
    const bool explains = mark->is_awarded ? mark->verdict == VERDICT_WRONG && !mark->comment
                                           : !verdict_earns(mark->verdict);
    if (explains) {
        g_autofree char *detail = g_utf8_make_valid(mark->detail ? mark->detail : "", -1);
        if (g_utf8_strlen(detail, -1) > DETAIL_LETTERS)
            g_strlcpy(g_utf8_offset_to_pointer(detail, DETAIL_LETTERS - 3), "...", sizeof "...");
        g_string_append_printf(list, ", %s", verdict_name(mark->verdict));
        append_text(list, ": ", detail);
    }
    append_text(list, ". Comment: ", mark->comment);
    g_string_append_c(list, '\n');
}

static void append_part(GString *list, const grade_t *grade, const char *part)
{
    size_t empty_count = 0;
    double empty_points = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    LAB_EACH (const mark_t, mark, grade->marks) {
        if (mark->kind == MARK_FOR_PERSON)
            continue;
        if (strcmp(mark->part, part) == 0 && is_just_empty(mark)) {
            append_text(names, empty_count++ ? "; " : ": ", mark->name);
            empty_points += mark->points;
        }
    }
    const bool are_grouped = empty_count > 1;
    LAB_EACH (const mark_t, mark, grade->marks) {
        if (strcmp(mark->part, part) == 0 && mark_is_decided(mark) &&
            mark_earned(mark) < mark->points && !(are_grouped && is_just_empty(mark)))
            append_loss(list, mark);
    }
    if (!are_grouped)
        return;
    g_autofree char *title = g_ascii_strup(part, -1);
    append_text(list, "- **", title);
    g_string_append_printf(list, "**, 0 of %s: %zu answers are missing%s\n",
                           number_rounded(empty_points).text, empty_count,
                           empty_count > NAMED_EMPTY_LIMIT ? "" : names->str);
}

static void append_other_comments(GString *page, const grade_t *grade)
{
    const char *heading = "\n## Other comments\n\n";
    LAB_EACH (const mark_t, mark, grade->marks) {
        if (!mark->comment || (mark_is_decided(mark) && mark_earned(mark) < mark->points))
            continue;
        g_string_append(page, heading);
        append_text(page, "- **", mark->name);
        append_text(page, "**: ", mark->comment);
        g_string_append_c(page, '\n');
        heading = "";
    }
}

char *page_text(const lab_t *lab, const student_t *student)
{
    const grade_t *const grade = student->grade;
    GString *const page = g_string_new(NULL);
    g_autofree char *label = student_label(student);
    append_text(page, "# Feedback for ", label);
    g_string_append(page, "\n\n");
    append_score(page, student);
    if (!grade->contents->len || !isnan(student->total.points))
        return g_string_free(page, false);

    g_autoptr(GString) losses = g_string_new(NULL);
    for (char *const *part = lab->parts; *part; part++)
        append_part(losses, grade, *part);
    for (char *const *part = lab->optional_parts; *part; part++)
        append_part(losses, grade, *part);
    append_part(losses, grade, PART_TABLES);
    append_part(losses, grade, PART_GRAPHS);
    if (losses->len)
        g_string_append_printf(page, "\n## What lost points\n\n%s", losses->str);
    append_other_comments(page, grade);
    return g_string_free(page, false);
}

static char *fit_for_a_name(const char *text)
{
    static pattern_t unfit = {.source = "^[.-]+|[^A-Za-z0-9@.\\x80-\\xFF-]+"};
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) > FILE_NAME_LETTERS)
        *g_utf8_offset_to_pointer(valid, FILE_NAME_LETTERS) = '\0';
    return pattern_replace(&unfit, valid, "-");
}

static char *stem_of(const student_t *student)
{
    static pattern_t suffix = {.source = "\\.[A-Za-z]+$"};
    if (student->origin == ORIGIN_PATH) {
        g_autofree char *bare = pattern_replace(&suffix, student->key, "");
        return fit_for_a_name(bare);
    }
    g_autofree char *name = fit_for_a_name(student->name ? student->name : "");
    g_autofree char *key = fit_for_a_name(student->key);
    if (student->origin == ORIGIN_GRADESCOPE)
        return g_strdup_printf("%s%s%.40s", name, *name ? "_" : "", key);
    return g_strdup_printf("%s%s%.20s%s%.20s", name, *name ? "_" : "", student->id,
                           student->canvas_file ? "_" : "",
                           student->canvas_file ? student->canvas_file : "");
}

bool pages_write(const class_t *class, const lab_t *lab, const char *folder, GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < class->students->len; i++) {
        const student_t *const student = class->students->pdata[i];
        g_autofree char *stem = stem_of(student);
        /* Some file systems ignore letter case. */
        const bool is_free = g_hash_table_add(taken, g_ascii_strdown(stem, -1));
        g_autofree char *path = is_free
                                    ? g_strdup_printf("%s/%s_feedback.md", folder, stem)
                                    : g_strdup_printf("%s/%s_feedback-%u.md", folder, stem, i + 1);
        g_autofree char *page = page_text(lab, student);
        if (!file_write(path, page, strlen(page), error))
            return false;
    }
    return true;
}
