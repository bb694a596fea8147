#include "analysis/class/gradebook.h"

#include <math.h>
#include <string.h>

#include "analysis/marking/feedback.h"
#include "analysis/report/csv.h"

enum {
    GRADEBOOK_CELL_BYTES = 30000 /* spreadsheets cut or refuse a cell of over 32,767 */
};

void gradebook_field(GString *csv, const char *text)
{
    g_autofree char *start = g_strndup(text ? text : "", GRADEBOOK_CELL_BYTES);
    g_autofree char *line = g_strdelimit(feedback_harmless(start), "\n", ' ');
    csv_append_text(csv, line);
    g_string_append_c(csv, ',');
}

static void append_number(GString *csv, double number)
{
    g_string_append_printf(csv, "%s,", number_exact(number).text);
}

static void end_row(GString *csv)
{
    g_string_append(g_string_truncate(csv, csv->len - 1), "\r\n");
}

char *gradebook_header(const lab_t *lab)
{
    g_autofree char *parts = g_strjoinv(",", lab->parts);
    /* These come last, so that the other columns keep their places. */
    g_autofree char *optional = g_strjoinv(",", lab->optional_parts);
    return g_strconcat(
        "submission,contents,score,max_score,right,plausible,wrong,missing,not_checkable,", parts,
        ",tables,graphs,wrong_cells,review,name,id,late,short_answers,max_short_answers,"
        "by_person,adjustment,total,max_total",
        *optional ? "," : "", optional, "\r\n", NULL);
}

static G_GNUC_PRINTF(2, 3) void append_item(GString *list, const char *format, ...)
{
    g_string_append(list, list->len ? " | " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(list, format, arguments);
    va_end(arguments);
}

static void append_part(GString *csv, const grade_t *grade, const char *part)
{
    const tally_t tally = grade_tally(grade, part);
    append_number(csv, tally.max_score > 0 ? tally.score : NAN);
}

/* Prose is always a person's. These were meant to be read here, and could not be. */
static void append_unread_answers(GString *review, const student_t *student)
{
    g_autoptr(GString) names = g_string_new(NULL);
    LAB_EACH (const mark_t, mark, student->grade->marks) {
        if (!mark_is_decided(mark) && mark->cell->answer->kind != ANSWER_PROSE &&
            !g_ptr_array_find(student->unmarked, mark->name, NULL))
            g_string_append_printf(names, "%s%s", names->len ? "; " : "", mark->name);
    }
    if (names->len && student->grade->contents->len)
        append_item(review, "short answers for a person, not yet in the total (%s)", names->str);
}

static void append_remarks(GString *csv, const student_t *student)
{
    const grade_t *const grade = student->grade;
    g_autoptr(GString) wrong = g_string_new(NULL);
    g_autoptr(GString) review = g_string_new(grade->problem);
    for (guint i = 0; i < student->flags->len; i++)
        append_item(review, "%s", (const char *)student->flags->pdata[i]);
    for (guint i = 0; i < grade->notices->len; i++)
        append_item(review, "%s", (const char *)grade->notices->pdata[i]);
    for (guint i = 0; i < student->unmarked->len && isnan(student->total.points); i++)
        append_item(review, "%s awaits its points", (const char *)student->unmarked->pdata[i]);
    append_unread_answers(review, student);
    LAB_EACH (const mark_t, mark, grade->marks) {
        if (mark->kind == MARK_FOR_PERSON)
            continue;
        /* An empty cell speaks for itself; a file may be there, but linked or misnamed. */
        const bool is_empty_cell = mark->verdict == VERDICT_MISSING &&
                                   strcmp(mark->part, PART_TABLES) != 0 &&
                                   strcmp(mark->part, PART_GRAPHS) != 0;
        if (mark->is_awarded)
            append_item(review, "%s (%s; a person gave it %s of %s)", mark->name,
                        verdict_name(mark->verdict), number_exact(mark->awarded).text,
                        number_exact(mark->points).text);
        else if (!verdict_earns(mark->verdict) && !is_empty_cell)
            append_item(mark->verdict == VERDICT_WRONG ? wrong : review, "%s (%s)", mark->name,
                        mark->detail);
    }
    gradebook_field(csv, wrong->str);
    gradebook_field(csv, review->str);
}

char *gradebook_row(const lab_t *lab, const student_t *student)
{
    const grade_t *const grade = student->grade;
    GString *const csv = g_string_new(NULL);
    gradebook_field(csv, grade->submission);
    gradebook_field(csv, grade->contents->len ? grade->contents->str : "unreadable");
    const tally_t tally = grade_tally(grade, NULL);
    append_number(csv, tally.score);
    append_number(csv, tally.count ? tally.max_score : NAN);
    for (verdict_t verdict = 0; verdict < VERDICT_COUNT; verdict++)
        append_number(csv, (double)tally.verdicts[verdict]);
    for (char *const *part = lab->parts; *part; part++)
        append_part(csv, grade, *part);
    append_part(csv, grade, PART_TABLES);
    append_part(csv, grade, PART_GRAPHS);
    append_remarks(csv, student);

    gradebook_field(csv, student->name);
    gradebook_field(csv, student->id);
    const char *const lateness = student->is_late ? "yes" : "no";
    gradebook_field(csv, student->origin == ORIGIN_CANVAS ? lateness : NULL);
    const tally_t brief = grade_tally_kind(grade, MARK_SHORT);
    append_number(csv, brief.count ? brief.score : NAN);
    append_number(csv, brief.count ? brief.max_score : NAN);
    const bool is_marked = student->extra_points > 0 && student->unmarked->len == 0;
    append_number(csv, is_marked ? grade_tally_kind(grade, MARK_FOR_PERSON).score : NAN);
    append_number(csv, student->adjustment.points);
    append_number(csv, student_total(student));
    append_number(csv, student_max_total(student));
    for (char *const *part = lab->optional_parts; *part; part++)
        append_part(csv, grade, *part);
    end_row(csv);
    return g_string_free(csv, false);
}

char *gradebook_for_canvas(const class_t *class, const char *assignment)
{
    GString *const csv = g_string_new(CANVAS_COLUMNS);
    gradebook_field(csv, assignment);
    end_row(csv);
    g_string_append_printf(csv, "Points Possible,,,,,%s\r\n",
                           number_exact(class_max_total(class)).text);
    for (guint i = 0; i < class->students->len; i++) {
        const student_t *const student = class->students->pdata[i];
        /* Canvas tries its own ID first, then the school's, the login and the name. */
        const bool has_canvas_id = student->origin == ORIGIN_CANVAS;
        gradebook_field(csv, student->name ? student->name : student->key);
        gradebook_field(csv, has_canvas_id ? student->id : NULL);
        gradebook_field(csv, has_canvas_id ? NULL : student->id);
        gradebook_field(csv, student->email);
        gradebook_field(csv, NULL);
        append_number(csv, student_total(student));
        end_row(csv);
    }
    return g_string_free(csv, false);
}
