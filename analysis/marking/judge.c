/*
 * One sheet and one results folder, to marks.
 *
 * Hiding or changing evidence never scores above handing it in. That rule is here alone:
 * `admit` decides whether the results count, and `withhold` whether the score may be a total.
 */
#include <math.h>
#include <string.h>

#include "analysis/marking/ledger.h"
#include "analysis/marking/marking.h"

typedef struct {
    const marking_t *marking;
    const ledger_t *ledger;
    grade_t *grade;
    bool asks_for_readings;
} marker_t;

static double weight_of(const marker_t *marker, const lab_question_t *question)
{
    return config_number(marker->marking->rubric, "weights", question->id);
}

static bool is_asked(const marker_t *marker, const lab_answer_t *answer)
{
    if (answer->is_extra || !answer->question->is_optional)
        return !answer->is_extra;
    g_autofree char *lower =
        g_ascii_strdown(config_text(marker->marking->rubric, "rubric", "optional_questions"), -1);
    g_auto(GStrv) ids = ini_split(lower, ", ;");
    return g_strv_contains((const char *const *)ids, answer->question->id);
}

static double points_of(const marker_t *marker, const lab_cell_t *cell)
{
    const lab_answer_t *const answer = cell->answer;
    double points = answer->points;
    if (isnan(points))
        points = config_number(marker->marking->rubric, "points",
                               cell->is_derived ? "derived" : "measured");
    return is_asked(marker, answer) ? points * weight_of(marker, answer->question) : 0;
}

/* line 48, "47.01", read as seconds: speedup inverted; expected 40.72, from ... */
static char *detail_of(const sheet_t *sheet, const typed_t *typed, ruling_t ruling)
{
    g_autoptr(GString) why = g_string_new(ruling.slip);
    if (ruling.reason)
        list_append(why, "; ", "%s", ruling.reason);
    if (why->len == 0)
        g_string_append(why, typed->line ? "the cell is empty"
                                         : "its table, row or column is not on the sheet");
    GString *const detail = g_string_new(NULL);
    if (typed->line && !sheet->is_converted)
        g_string_printf(detail, "line %zu", typed->line);
    g_autofree char *quoted = typed->text ? grade_quote(typed->text) : NULL;
    if (quoted)
        list_append(detail, ", ", "%s", quoted);
    if (typed->note)
        list_append(detail, ", ", "%s", typed->note);
    list_append(detail, ": ", "%s", why->str);
    return g_string_free(detail, false);
}

static void add_mark(const marker_t *marker, mark_kind_t kind, const lab_cell_t *cell,
                     ruling_t ruling)
{
    const ledger_t *const ledger = marker->ledger;
    const typed_t *const typed = ledger_typed(ledger, cell);
    const double value = sheet_number(ledger->sheet, cell);
    grade_add(marker->grade, (mark_t){
                                 .kind = kind,
                                 .cell = cell,
                                 .part = cell->answer->question->id,
                                 .id = g_strdup(cell->id),
                                 .name = g_strdup(cell->name),
                                 .verdict = ruling.verdict,
                                 .points = points_of(marker, cell),
                                 .detail = detail_of(ledger->sheet, typed, ruling),
                                 .slip = g_strdup(ruling.slip),
                                 .typed = g_strdup(typed->text),
                                 .value = value,
                                 .step = isnan(value) ? 0 : typed->quantity.step,
                                 .is_timed = cell->reading && cell->reading->column->is_timed &&
                                             !cell->is_derived && !cell->answer->is_prediction,
                                 .plot = lookup_plot(ledger, cell),
                             });
}

static void leave_to_person(const marker_t *marker, const lab_cell_t *cell, const char *reason)
{
    add_mark(marker, MARK_FOR_PERSON, cell, (ruling_t){VERDICT_NOT_CHECKABLE, .reason = reason});
}

/* Under a prompt of another's sheet, it is not known where an answer would end. */
static void mark_prose(const marker_t *marker, const lab_cell_t *cell)
{
    const typed_t *const typed = ledger_typed(marker->ledger, cell);
    if (typed->line && !typed->text && !cell->answer->prompt)
        add_mark(marker, MARK_FOR_PERSON, cell,
                 (ruling_t){VERDICT_MISSING, .reason = "its place is empty"});
    else
        leave_to_person(marker, cell,
                        cell->answer->is_graph ? "graph, for a person to mark"
                                               : "prose, for a person to mark");
}

/* Free text is easily misread, so only a clear answer can lose points. */
static void mark_short_answer(const marker_t *marker, const lab_cell_t *cell)
{
    const typed_t *const typed = ledger_typed(marker->ledger, cell);
    const ruling_t ruling = ruling_on(marker->ledger, cell);
    if (!typed->line)
        leave_to_person(marker, cell, "its question was not found on the sheet");
    else if (ruling.verdict == VERDICT_NOT_CHECKABLE)
        leave_to_person(marker, cell, ruling.reason);
    else if (ruling.verdict == VERDICT_WRONG && typed->is_excerpt)
        leave_to_person(marker, cell, "it is not clear which part of the text is the answer");
    else
        add_mark(marker, MARK_SHORT, cell, ruling);
}

static void mark_cell(marker_t *marker, const lab_cell_t *cell)
{
    const lab_answer_t *const answer = cell->answer;
    const bool is_filled = cell->row && ledger_typed(marker->ledger, cell)->text;
    if (weight_of(marker, answer->question) == 0 || !(is_asked(marker, answer) || is_filled))
        return;
    if (answer->kind == ANSWER_PROSE) {
        mark_prose(marker, cell);
    } else if (answer->prompt) {
        mark_short_answer(marker, cell);
    } else {
        const bool is_reading = (cell->reading || answer->is_trusted) && !cell->is_derived &&
                                !answer->is_prediction && is_asked(marker, answer);
        marker->asks_for_readings |= is_reading;
        const agreement_t agreement = ledger_fact(marker->ledger, cell)->measured.agreement;
        marker->grade->confirmed += is_reading && is_filled && agreement == TABLES_AGREE;
        marker->grade->unconfirmed += is_reading && is_filled && agreement == TABLES_SILENT;
        add_mark(marker, MARK_SCORED, cell, ruling_on(marker->ledger, cell));
    }
}

/* A table with other labels may be there all the same, so a person should look. */
static void note_absent_tables(const marker_t *marker)
{
    g_autoptr(GString) absent = g_string_new(NULL);
    EACH (const lab_form_t, form, marker->ledger->lab->forms) {
        const lab_answer_t *const first = form->answers->pdata[0];
        if (form->is_asked && !marker->ledger->sheet->has_form[form->index] &&
            grade_tally(marker->grade, form->question->id).max_score > 0)
            list_append(absent, ", ", "%s (%s)", form->question->name, first->label);
    }
    if (absent->len)
        grade_notice(marker->grade, "these tables are not there, or have other labels: %s",
                     absent->str);
}

static void note_trust(const marker_t *marker)
{
    const bool has_results = marker->ledger->runs->len > 0;
    if (marker->grade->unconfirmed == 0)
        return;
    if (marker->ledger->results == RESULTS_REQUIRED)
        grade_notice(marker->grade, "this lab requires the student's results folder, and readings "
                                    "that it does not show earn nothing");
    else if (has_results)
        grade_notice(marker->grade,
                     "%zu of the readings were taken on trust: the results lack them",
                     marker->grade->unconfirmed);
    else
        grade_notice(marker->grade,
                     "the readings were taken on trust: no results folder shows them");
}

/* Such as a busy machine: the readings are then right, and say little of the program. */
static void note_alerts(const report_t *run, grade_t *grade)
{
    EACH (const char, alert, run->alerts)
        grade_notice(grade, "%s", alert);
}

/* An ID that the LMS has for them, as against an email; NULL if it has none. */
static const char *submitter_id(const marking_t *marking)
{
    for (const char *const *id = marking->submitters; id && *id; id++) {
        if (!strchr(*id, '@'))
            return *id;
    }
    return NULL;
}

static bool is_submitter(const marking_t *marking, const char *student)
{
    for (const char *const *id = marking->submitters; *id; id++) {
        g_autofree char *login = g_strndup(*id, strcspn(*id, "@"));
        if (givens_same_student(student, *id) || givens_same_student(student, login))
            return true;
    }
    return false;
}

/* Whose work it says it is, and so whose givens apply; may be NULL. */
static const char *claimed_student(const marking_t *marking, const sheet_t *sheet,
                                   const evidence_t *evidence)
{
    if (sheet && sheet->student_id)
        return sheet->student_id;
    return evidence && evidence->student ? evidence->student : submitter_id(marking);
}

/*
 * Gives the runs that readings are checked against. Results that do not count give none, exactly as
 * if they had not been handed in.
 */
static GPtrArray *admit(arena_t *arena, const evidence_t *evidence, const givens_t *givens,
                        grade_t *grade)
{
    const char *const refusal = evidence ? evidence_refusal(evidence, givens) : NULL;
    if (refusal)
        grade->refusal =
            arena_format(grade->arena, "the results count as not handed in, as %s", refusal);
    if (!evidence || refusal)
        return arena_pointers(arena);
    return evidence_runs(evidence, givens);
}

/* Without results every reading is plausible, and with another's ID their answers are right. */
static char *withhold(const marker_t *marker, bool is_borrowed)
{
    const ledger_t *const ledger = marker->ledger;
    const char *const remedy =
        "hand in the whole folder that `plab measure` wrote, unchanged, with the sheet in it";
    if (is_borrowed && ledger->lab->has_givens && submitter_id(marker->marking))
        return g_strdup_printf("the work is for another ID than the submitter's; measure and fill "
                               "in the sheet with --student %s",
                               submitter_id(marker->marking));
    if (ledger->results == RESULTS_OPTIONAL || !marker->asks_for_readings)
        return NULL;
    if (marker->grade->refusal)
        return g_strdup_printf("%s; %s", marker->grade->refusal, remedy);
    if (ledger->runs->len == 0)
        return g_strdup_printf("no results folder came with the sheet; %s", remedy);
    if (marker->grade->unconfirmed > 0)
        return g_strdup_printf("the results lack %zu of the readings on the sheet; %s",
                               marker->grade->unconfirmed, remedy);
    return NULL;
}

/* Gives whether the work says that it is another's than the submitter's. */
static bool describe(const marking_t *marking, const ledger_t *ledger, grade_t *grade)
{
    const sheet_t *const sheet = ledger->sheet;
    const char *const student = ledger->givens->student;
    grade_add_contents(grade, ledger->lab->layout
                                  ? arena_format(ledger->arena, "%s sheet", ledger->lab->layout)
                                  : "sheet");
    grade->student_name = arena_text(grade->arena, sheet->student_name);
    grade->student_id = arena_text(grade->arena, sheet->student_id);
    if (ledger->lab->has_givens && !student)
        grade_notice(grade, "the sheet has no student ID, so its givens are not known");
    const bool is_borrowed =
        student && marking->submitters && *marking->submitters && !is_submitter(marking, student);
    if (is_borrowed)
        grade_notice(grade, "the ID %s, %s, is not the submitter's",
                     sheet->student_id ? "on the sheet" : "in the results",
                     (char *)arena_take(ledger->arena, grade_quote(student)));
    EACH (const char, notice, sheet->notices)
        grade_notice(grade, "%s", notice);
    return is_borrowed;
}

static void mark_sheet(const marking_t *marking, const sheet_t *sheet, const evidence_t *evidence,
                       grade_t *grade)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(givens_t) givens = givens_draw(sheet->lab, claimed_student(marking, sheet, evidence));
    const GPtrArray *const runs = admit(arena, evidence, givens, grade);
    const ledger_t *const ledger = ledger_new(arena, sheet, givens, runs, marking->rubric);
    const bool is_borrowed = describe(marking, ledger, grade);
    EACH (const char, doubt, ledger->doubts)
        grade_notice(grade, "%s", doubt);
    marker_t marker = {marking, ledger, .grade = grade};
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        mark_cell(&marker, cell);
        const report_t *const run = ledger_fact(ledger, cell)->measured.run;
        if (run && run != runs->pdata[0])
            note_alerts(run, grade);
    }
    note_absent_tables(&marker);
    note_trust(&marker);
    grade->withheld = arena_take(grade->arena, withhold(&marker, is_borrowed));
    if (grade->refusal && !(grade->withheld && g_str_has_prefix(grade->withheld, grade->refusal)))
        grade_notice(grade, "%s", grade->refusal);
}

/* Every answer is missing, which needs no remark. */
static void mark_no_sheet(const marking_t *marking, const lab_t *lab, grade_t *grade)
{
    g_autoptr(sheet_t) blank = sheet_new(lab);
    g_autoptr(givens_t) givens = givens_draw(lab, NULL);
    marker_t marker = {
        marking,
        ledger_new(blank->arena, blank, givens, arena_pointers(blank->arena), marking->rubric),
        .grade = grade};
    EACH (const lab_cell_t, cell, lab->cells)
        mark_cell(&marker, cell);
}

const lab_t *marking_fixed_lab(const marking_t *marking)
{
    const char *const layout = config_text(marking->rubric, "rubric", "layout");
    const lab_t *const other = marking->lab->other;
    if (other && strcmp(layout, other->layout) == 0)
        return other;
    return marking->is_named || strcmp(layout, "auto") != 0 ? marking->lab : NULL;
}

void marking_judge(const marking_t *marking, const sheet_t *sheet, const evidence_t *evidence,
                   grade_t *grade)
{
    const lab_t *const fixed = marking_fixed_lab(marking);
    if (sheet)
        mark_sheet(marking, sheet, evidence, grade);
    else if (fixed)
        mark_no_sheet(marking, fixed, grade);
    if (evidence && !grade->refusal)
        note_alerts(evidence->report, grade);
    audit_results(grade->refusal ? NULL : evidence, marking, grade);
    if (!evidence)
        return;
    grade->timings = arena_take(grade->arena, evidence_timings(evidence));
    g_autofree char *quoted = grade_quote(evidence->lab ? evidence->lab : "");
    if (evidence->lab && strcmp(evidence->lab, marking->lab->name) != 0)
        grade_notice(grade, "the results were measured for the lab %s, not for %s; see --lab",
                     quoted, marking->lab->name);
}
