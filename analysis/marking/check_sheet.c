#include "analysis/marking/check_sheet.h"

#include <math.h>
#include <string.h>

#include "analysis/core/json.h"
#include "analysis/marking/ruling.h"
#include "analysis/marking/sense.h"
#include "analysis/measure/studies.h"

static const double prose_points = 1;

typedef struct {
    const ledger_t *ledger;
    const marking_t *marking;
    grade_t *grade;
    size_t on_trust;
} marker_t;

static double weight_of(const marker_t *marker, const lab_question_t *question)
{
    const char *const weight =
        json_get_text(json_object_get(marker->ledger->settings, "weights"), question->id);
    return *weight ? number_decimal(weight) : 1;
}

static bool counts(const marker_t *marker, const lab_question_t *question)
{
    if (!question->is_optional)
        return true;
    g_autofree char *lower =
        g_ascii_strdown(config_text(marker->marking->rubric, "rubric", "optional_questions"), -1);
    g_auto(GStrv) ids = ini_split(lower, ", ;");
    return g_strv_contains((const char *const *)ids, question->id);
}

static bool is_asked(const marker_t *marker, const lab_answer_t *answer)
{
    return counts(marker, answer->question) &&
           (marker->ledger->is_other_layout ? answer->is_in_layout : !answer->prompt);
}

static double points_of(const marker_t *marker, const lab_cell_t *cell)
{
    const char *const key = ledger_is_derived(marker->ledger, cell) ? "derived" : "measured";
    double points = cell->answer->points;
    if (isnan(points))
        points = cell->answer->kind == ANSWER_PROSE
                     ? prose_points
                     : config_number(marker->marking->rubric, "points", key);
    return is_asked(marker, cell->answer) ? points * weight_of(marker, cell->answer->question) : 0;
}

static char *detail_of(const sheet_t *sheet, const entry_t *entry, ruling_t ruling)
{
    g_autofree char *reason =
        g_strconcat(ruling.slip ? ruling.slip : "", ruling.slip && ruling.reason ? "; " : "",
                    ruling.reason, NULL);
    if (!entry->line)
        return g_strdup(*reason ? reason : "its table, row or column is not on the sheet");
    g_autofree char *line =
        sheet->is_converted ? g_strdup("")
                            : g_strdup_printf("line %zu%s ", entry->line, entry->text ? "," : ":");
    if (!entry->text)
        return g_strdup_printf("%s%s", line, *reason ? reason : "the cell is empty");
    g_autofree char *quoted = grade_quote(entry->text);
    return g_strdup_printf("%s%s%s%s: %s", line, quoted, entry->note ? ", " : "",
                           entry->note ? entry->note : "", reason);
}

static void add_mark(const marker_t *marker, mark_kind_t kind, const lab_cell_t *cell,
                     ruling_t ruling)
{
    const entry_t *const entry = ledger_entry(marker->ledger, cell);
    const double value = sheet_number(marker->ledger->sheet, cell);
    const mark_t mark = {
        .kind = kind,
        .cell = cell,
        .part = cell->answer->question->id,
        .id = g_strdup(cell->id),
        .name = g_strdup(cell->name),
        .verdict = ruling.verdict,
        .points = points_of(marker, cell),
        .detail = detail_of(marker->ledger->sheet, entry, ruling),
        .slip = g_strdup(ruling.slip),
        .typed = g_strdup(entry->text),
        .value = value,
        .step = isnan(value) ? 0 : entry->quantity.step,
        .is_timed = cell->reading && cell->reading->column->is_timed &&
                    !ledger_is_derived(marker->ledger, cell),
    };
    grade_add(marker->grade, mark);
}

static void leave_to_person(const marker_t *marker, const lab_cell_t *cell, const char *reason)
{
    add_mark(marker, MARK_FOR_PERSON, cell, (ruling_t){VERDICT_NOT_CHECKABLE, .reason = reason});
}

/* Free text is easily misread, so only a clear answer can lose points. */
static void mark_short_answer(const marker_t *marker, const lab_cell_t *cell)
{
    const entry_t *const entry = ledger_entry(marker->ledger, cell);
    const ruling_t ruling = ruling_on(marker->ledger, cell);
    if (!entry->line)
        leave_to_person(marker, cell, "its question was not found on the sheet");
    else if (ruling.verdict == VERDICT_NOT_CHECKABLE)
        leave_to_person(marker, cell, ruling.reason);
    else if (ruling.verdict == VERDICT_WRONG && entry->is_excerpt)
        leave_to_person(marker, cell, "it is not clear which part of the text is the answer");
    else
        add_mark(marker, MARK_SHORT, cell, ruling);
}

static void mark_cell(marker_t *marker, const lab_cell_t *cell)
{
    const lab_answer_t *const answer = cell->answer;
    const bool is_volunteered = cell->row && ledger_entry(marker->ledger, cell)->text;
    if (weight_of(marker, answer->question) == 0 || !(is_asked(marker, answer) || is_volunteered))
        return;
    if (answer->kind == ANSWER_PROSE) {
        leave_to_person(marker, cell,
                        ledger_format(marker->ledger, "%s, for a person to mark",
                                      ini_value(answer->section, "person")));
    } else if (answer->prompt) {
        mark_short_answer(marker, cell);
    } else {
        const ruling_t ruling = ruling_on(marker->ledger, cell);
        marker->on_trust += ruling.is_on_trust;
        add_mark(marker, MARK_SCORED, cell, ruling);
    }
}

/* A table with other labels may be there all the same, so a person should look. */
static void note_absent_tables(const marker_t *marker)
{
    g_autoptr(GString) absent = g_string_new(NULL);
    LAB_EACH (const lab_form_t, form, marker->ledger->lab->forms) {
        const lab_answer_t *const first = form->answers->pdata[0];
        if (!marker->ledger->sheet->has_form[form->index] &&
            grade_tally(marker->grade, form->question->id).max_score > 0 &&
            (form->is_in_layout || !marker->ledger->is_other_layout))
            g_string_append_printf(absent, "%s%s (%s)", absent->len ? ", " : "",
                                   form->question->name, first->label);
    }
    if (absent->len)
        grade_notice(marker->grade, "these tables are not there, or have other labels: %s",
                     absent->str);
}

static void note_trust(const marker_t *marker)
{
    const bool has_results = marker->ledger->report != NULL;
    if (marker->ledger->lab->needs_results && !has_results)
        grade_notice(marker->grade, "this lab requires the student's results folder, without which "
                                    "the readings earn nothing");
    else if (marker->on_trust > 0 && !has_results)
        grade_notice(marker->grade,
                     "the readings were taken on trust: no results folder shows them");
    else if (marker->on_trust > 0)
        grade_notice(marker->grade,
                     "%zu of the readings were taken on trust: the results lack them",
                     marker->on_trust);
}

static bool is_other_layout(const sheet_t *sheet, const marking_t *marking)
{
    const char *const chosen = config_text(marking->rubric, "rubric", "layout");
    if (strcmp(chosen, "auto") != 0)
        return g_strcmp0(chosen, marking->lab->layout) == 0;
    return sheet->is_other_layout && !marking->is_named;
}

static const char *choose_student(const sheet_t *sheet, const marking_t *marking, grade_t *grade)
{
    const char *student = marking->student ? marking->student : sheet->student_id;
    if (!student && marking->evidence)
        student = marking->evidence->student;
    if (!marking->lab->has_givens || !sheet_has_forms(sheet))
        return student;
    if (!student)
        grade_notice(grade, "the sheet has no student ID, so its givens are not known");
    else if (sheet->student_id && !givens_same_student(student, sheet->student_id))
        grade_notice(grade, "the sheet has the ID %s, and was marked with the givens of %s",
                     sheet->student_id, student);
    return student;
}

/* NULL unless there are results that this student may read from. */
static const report_t *choose_report(const marking_t *marking, const char *student, grade_t *grade)
{
    const evidence_t *const evidence = marking->evidence;
    if (!evidence)
        return NULL;
    if (!student || !evidence->student || givens_same_student(student, evidence->student))
        return evidence->report;
    g_autofree char *quoted = grade_quote(evidence->student);
    grade_notice(grade, "the results were measured for the student %s, not for %s%s", quoted,
                 student, marking->lab->has_givens ? ", and were not used" : "");
    return marking->lab->has_givens ? NULL : evidence->report;
}

/* The lab, or the student's copy of it, was changed after it was handed out. */
static void note_other_givens(const ledger_t *ledger, const evidence_t *evidence, grade_t *grade)
{
    LAB_EACH (const lab_given_t, given, ledger->lab->givens) {
        const char *const then = json_get_text(evidence->givens, given->name);
        const char *const now = ledger->givens->texts->pdata[given->index];
        g_autofree char *quoted = grade_quote(then);
        if (*then && now && strcmp(then, now) != 0)
            grade_notice(grade, "the results were measured with %s = %s, and the lab gives %s",
                         given->name, quoted, now);
    }
}

/* Such as too few free cores: the readings are then right, and say nothing of the program. */
static void note_warnings(const report_t *report, grade_t *grade)
{
    LAB_EACH (const section_t, section, report->sections) {
        if (g_strcmp0(section->study, study_lab_programs.name) != 0)
            continue;
        for (guint i = 0; i < section->blocks->len; i++) {
            const block_t *const block = &g_array_index(section->blocks, block_t, i);
            const int length = block->text ? (int)strlen(block->text) : 0;
            if (block->kind == BLOCK_WARNING && length > 0)
                grade_notice(grade, "the results warn: %.*s",
                             length - g_str_has_suffix(block->text, "."), block->text);
        }
    }
}

static void describe(const sheet_t *sheet, const ledger_t *ledger, grade_t *grade)
{
    grade_add_contents(grade, ledger->is_other_layout
                                  ? ledger_format(ledger, "%s sheet", ledger->lab->layout)
                                  : "sheet");
    if (!grade->student_name)
        grade->student_name = g_strdup(sheet->student_name);
    if (!grade->student_id)
        grade->student_id = g_strdup(sheet->student_id);
    LAB_EACH (const char, notice, sheet->notices)
        grade_notice(grade, "%s", notice);
}

void check_sheet(const sheet_t *typed, const marking_t *marking, grade_t *grade)
{
    g_autoptr(sheet_t) blank = typed ? NULL : sheet_new(marking->lab);
    const sheet_t *const sheet = typed ? typed : blank;
    const char *const student = choose_student(sheet, marking, grade);
    g_autoptr(givens_t) givens = givens_draw(marking->lab, student);
    g_autoptr(ledger_t) ledger = ledger_new(sheet, givens, choose_report(marking, student, grade),
                                            marking->rubric, is_other_layout(sheet, marking));
    if (typed)
        describe(sheet, ledger, grade);
    if (ledger->report) {
        note_other_givens(ledger, marking->evidence, grade);
        note_warnings(ledger->report, grade);
    }
    sense_check(ledger, grade);
    marker_t marker = {ledger, marking, grade, 0};
    LAB_EACH (const lab_cell_t, cell, marking->lab->cells)
        mark_cell(&marker, cell);
    if (!typed)
        return;
    note_absent_tables(&marker);
    note_trust(&marker);
}
