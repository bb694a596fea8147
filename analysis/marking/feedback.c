#include "analysis/marking/feedback.h"

#include <math.h>
#include <string.h>

#include "analysis/report/terminal.h"

static void append_tally(GString *text, const char *title, tally_t tally)
{
    g_string_append_printf(text, "%s: %s of %s", title, number_exact(tally.score).text,
                           number_exact(tally.max_score).text);
    for (verdict_t verdict = 0; tally.count && verdict < VERDICT_COUNT; verdict++)
        g_string_append_printf(text, "%s%zu %s%s", verdict ? ", " : " (", tally.verdicts[verdict],
                               verdict_name(verdict), verdict + 1 == VERDICT_COUNT ? ")" : "");
    g_string_append(text, ".\n");
}

static void append_notes(GString *text, const GPtrArray *notes)
{
    for (guint i = 0; i < notes->len; i++) {
        g_string_append_printf(text, "Note: %s", (const char *)notes->pdata[i]);
        g_string_append(text, strchr(".?!", text->str[text->len - 1]) ? "\n" : ".\n");
    }
}

static void append_summary(GString *text, const student_t *student)
{
    const grade_t *const grade = student->grade;
    append_notes(text, grade->notices);
    const tally_t brief = grade_tally_kind(grade, MARK_SHORT);
    if (brief.count)
        append_tally(text, "Short answers, apart from the score", brief);
    append_tally(text, "Score", grade_tally(grade, NULL));
    const bool has_person = student->extra_points > 0 || !isnan(student->total.points) ||
                            !isnan(student->adjustment.points);
    if (has_person && !isnan(student_total(student)))
        g_string_append_printf(text, "Total, with a person's marks: %s of %s.\n",
                               number_exact(student_total(student)).text,
                               number_rounded(student_max_total(student)).text);
}

static char *detail_of(const mark_t *mark)
{
    GString *const detail = g_string_new(mark->detail);
    if (mark->is_awarded)
        g_string_append_printf(detail, "%sa person gave it %s of %s", detail->len ? "; " : "",
                               number_exact(mark->awarded).text, number_exact(mark->points).text);
    if (mark->comment)
        g_string_append_printf(detail, "%s%s", detail->len ? "; " : "", mark->comment);
    return g_string_free(detail, false);
}

static void append_mark(GString *text, const char *verdict, const mark_t *mark)
{
    g_autofree char *plain = detail_of(mark);
    g_autoptr(GString) detail = g_string_new(plain);
    g_string_replace(detail, "\n", "\n                 ", 0);
    g_string_append_printf(text, "%-13s  %s  (%s)\n", verdict, mark->name, detail->str);
}

static void append_marks(GString *text, const grade_t *grade, bool is_earning)
{
    LAB_EACH (const mark_t, mark, grade->marks) {
        if (mark->kind == MARK_FOR_PERSON)
            continue;
        if (verdict_earns(mark->verdict) == is_earning)
            append_mark(text, verdict_name(mark->verdict), mark);
    }
}

char *feedback_text(const student_t *student)
{
    const grade_t *const grade = student->grade;
    g_autoptr(GString) text = g_string_new(NULL);
    /* What needs attention comes last, where a terminal leaves it in view. */
    if (grade->contents->len) {
        append_marks(text, grade, true);
        LAB_EACH (const mark_t, mark, grade->marks) {
            if (mark->kind == MARK_FOR_PERSON)
                append_mark(text, "for a person", mark);
        }
        append_marks(text, grade, false);
    }
    append_notes(text, student->flags);
    append_summary(text, student);
    return terminal_escape(text->str);
}

char *feedback_harmless(const char *text)
{
    g_autofree char *printable = terminal_escape(text);
    GString *const safe = g_string_new(NULL);
    for (const char *at = printable; *at; at++) {
        if (*at == '<' || *at == '>')
            g_string_append(safe, *at == '<' ? "‹" : "›");
        else
            g_string_append_c(safe, *at);
    }
    return g_string_free(safe, false);
}

/* One with no score. */
static json_t *test_new(const char *name, bool has_passed, const char *output,
                        const char *visibility)
{
    g_autofree char *safe_name = feedback_harmless(name);
    g_autofree char *safe_output = feedback_harmless(output);
    return json_pack("{s:s, s:s, s:s, s:s}", "name", safe_name, "status",
                     has_passed ? "passed" : "failed", "output", safe_output, "visibility",
                     visibility);
}

static json_t *scored(json_t *test, double score, double max_score)
{
    json_object_set_new(test, "score", json_real(score));
    json_object_set_new(test, "max_score", json_real(max_score));
    return test;
}

static json_t *test_of(const mark_t *mark, bool counts, const char *visibility)
{
    g_autofree char *detail = detail_of(mark);
    g_autofree char *output = g_strdup_printf("%s: %s", verdict_name(mark->verdict), detail);
    const bool has_passed =
        mark->is_awarded ? mark->awarded == mark->points : verdict_earns(mark->verdict);
    json_t *const test = test_new(mark->name, has_passed, output, visibility);
    return counts ? scored(test, mark_earned(mark), mark->points) : test;
}

/* All that is shown early. It must be the same for right answers as for wrong ones. */
static json_t *receipt_of(const grade_t *grade)
{
    if (grade->problem)
        return scored(test_new("Reading the submission", false, grade->problem, "visible"), 0, 0);
    size_t typed = 0;
    LAB_EACH (const mark_t, mark, grade->marks)
        typed += mark->kind != MARK_FOR_PERSON && mark->typed;
    g_autofree char *output =
        g_strdup_printf("Read: %s, with %zu answers filled in.", grade->contents->str, typed);
    return test_new("Reading the submission", true, output, "visible");
}

json_t *feedback_gradescope(const student_t *student, const config_t *rubric)
{
    const grade_t *const grade = student->grade;
    const char *const visibility = config_text(rubric, "gradescope", "visibility");
    const bool is_withheld = strcmp(visibility, "visible") != 0;
    g_autoptr(GString) summary = g_string_new(NULL);
    append_summary(summary, student);

    json_t *const tests = json_array();
    if (grade->problem || is_withheld)
        json_array_append_new(tests, receipt_of(grade));
    /* Gradescope shows the top-level output at once, whatever the visibility. */
    if (is_withheld) {
        json_array_append_new(
            tests, test_new("Summary", grade_is_perfect(grade), summary->str, visibility));
        g_string_printf(summary, "Your marks will be shown %s.\n",
                        strcmp(visibility, "after_due_date") == 0 ? "after the due date"
                                                                  : "when they are published");
    }
    LAB_EACH (const mark_t, mark, grade->marks) {
        if (mark->kind != MARK_FOR_PERSON)
            json_array_append_new(tests, test_of(mark, mark->kind == MARK_SCORED, visibility));
    }

    g_autofree char *output = feedback_harmless(summary->str);
    g_autofree char *submission = feedback_harmless(grade->submission);
    const tally_t tally = grade_tally(grade, NULL);
    const tally_t brief = grade_tally_kind(grade, MARK_SHORT);
    json_t *const extra =
        json_pack("{s:s, s:f, s:o, s:o, s:f, s:f, s:o}", "submission", submission, "max_score",
                  tally.max_score, "name", json_text(student->name), "id", json_text(student->id),
                  "short_answers", brief.score, "max_short_answers", brief.max_score, "total",
                  json_measure(student_total(student)));
    return json_pack("{s:f, s:s, s:s, s:s, s:s, s:o, s:o}", "score", tally.score, "output", output,
                     "output_format", "text", "test_output_format", "text", "visibility",
                     visibility, "extra_data", extra, "tests", tests);
}
