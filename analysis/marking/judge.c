/*
 * One sheet and one results folder, to marks.
 *
 * Hiding or changing evidence never scores above handing it in. That rule is here alone:
 * `mark_sheet` decides whether the results count, and `withhold` whether the score may be a total.
 */
#include "analysis/marking/ledger.h"
#include "analysis/marking/marking.h"

typedef struct {
    const marking_t *marking;
    const sheet_t *sheet;
    const ledger_t *ledger;
    grade_t *grade;
    bool asks_for_readings;
} marker_t;

static double weight_of(const fact_t *fact)
{
    return config_number(fact->ledger->config, "weights", fact->answer->question->id);
}

static bool is_asked(const fact_t *fact)
{
    const lab_answer_t *const answer = fact->answer;
    if (answer->is_extra || !answer->question->is_optional)
        return !answer->is_extra;
    g_auto(GStrv) ids = rubric_words(fact->ledger->config, "rubric", "optional_questions");
    return texts_contain(ids, answer->question->id);
}

static double points_of(const fact_t *fact)
{
    double points = fact->answer->points;
    if (isnan(points))
        points = config_number(fact->ledger->config, "points",
                               fact->cell->is_derived ? "derived" : "measured");
    return is_asked(fact) ? points * weight_of(fact) : 0;
}

/* line 48, "47.01", read as seconds: speedup inverted; expected 40.72, from ... */
static const char *detail_of(const marker_t *marker, const typed_t *typed, ruling_t ruling)
{
    GString *const detail = arena_string(marker->grade->arena);
    if (typed->line && !marker->sheet->is_converted)
        g_string_printf(detail, "line %zu", typed->line);
    if (typed->text)
        list_append(detail, ", ", "%s", QUOTED(typed->text));
    if (typed->note)
        list_append(detail, ", ", "%s", typed->note);
    if (ruling.slip)
        list_append(detail, ": ", "%s", ruling.slip);
    if (ruling.reason)
        list_append(detail, ruling.slip ? "; " : ": ", "%s", ruling.reason);
    else if (!ruling.slip)
        list_append(detail, ": ",
                    typed->line ? "the cell is empty"
                                : "its table, row or column is not on the sheet");
    return detail->str;
}

static void add_mark(const marker_t *marker, const fact_t *fact, mark_kind_t kind, ruling_t ruling)
{
    arena_t *const arena = marker->grade->arena;
    const lab_cell_t *const cell = fact->cell;
    const mark_t mark = {.kind = kind,
                         .cell = cell,
                         .part = fact->answer->question->id,
                         .id = cell->id,
                         .name = cell->name,
                         .verdict = ruling.verdict,
                         .points = points_of(fact),
                         .detail = detail_of(marker, fact->typed, ruling),
                         .slip = arena_text(arena, ruling.slip),
                         .typed = arena_text(arena, fact->typed->text),
                         .value = sheet_number(marker->sheet, cell),
                         .step = fact->typed->quantity.step,
                         .is_timed = cell->reading && cell->reading->column->is_timed &&
                                     !cell->is_derived && !fact->answer->is_prediction,
                         .plot = json_keep(arena, lookup_plot(fact))};
    grade_add(marker->grade, mark);
}

static ruling_t for_person(const char *reason)
{
    return (ruling_t){VERDICT_NOT_CHECKABLE, .reason = reason};
}

/* Under a prompt of another's sheet, it is not known where an answer would end. */
static ruling_t rule_on_prose(const fact_t *fact)
{
    if (fact->typed->line && !fact->typed->text && !fact->answer->prompt)
        return (ruling_t){VERDICT_MISSING, .reason = "its place is empty"};
    return for_person(fact->answer->is_graph ? "graph, for a person to mark"
                                             : "prose, for a person to mark");
}

/* Free text is easily misread, so only a clear answer can lose points. */
static ruling_t rule_on_short_answer(const fact_t *fact)
{
    const ruling_t ruling = ruling_on(fact);
    if (!fact->typed->line)
        return for_person("its question was not found on the sheet");
    if (ruling.verdict == VERDICT_WRONG && fact->typed->is_excerpt)
        return for_person("it is not clear which part of the text is the answer");
    return ruling.verdict == VERDICT_NOT_CHECKABLE ? for_person(ruling.reason) : ruling;
}

static void mark_cell(marker_t *marker, const fact_t *fact)
{
    const lab_answer_t *const answer = fact->answer;
    const bool is_filled = fact->cell->row && fact->typed->text;
    if (weight_of(fact) == 0 || !(is_asked(fact) || is_filled))
        return;
    if (answer->kind == ANSWER_PROSE) {
        add_mark(marker, fact, MARK_FOR_PERSON, rule_on_prose(fact));
    } else if (answer->prompt) {
        const ruling_t ruling = rule_on_short_answer(fact);
        add_mark(marker, fact,
                 ruling.verdict == VERDICT_NOT_CHECKABLE ? MARK_FOR_PERSON : MARK_SHORT, ruling);
    } else {
        const bool is_reading = (fact->cell->reading || answer->is_trusted) &&
                                !fact->cell->is_derived && !answer->is_prediction && is_asked(fact);
        marker->asks_for_readings |= is_reading;
        const agreement_t agreement = fact->measured.agreement;
        marker->grade->confirmed += is_reading && is_filled && agreement == TABLES_AGREE;
        marker->grade->unconfirmed += is_reading && is_filled && agreement == TABLES_SILENT;
        add_mark(marker, fact, MARK_SCORED, ruling_on(fact));
    }
}

/* A table with other labels may be there all the same, so a person should look. */
static void note_absent_tables(const marker_t *marker)
{
    g_autoptr(GString) absent = g_string_new(NULL);
    EACH (const lab_form_t, form, marker->ledger->lab->forms) {
        const lab_answer_t *const first = form->answers->pdata[0];
        if (form->is_asked && !marker->sheet->has_form[form->index] &&
            grade_tally(marker->grade, form->question->id).max_score > 0)
            list_append(absent, ", ", "%s (%s)", form->question->name, first->label);
    }
    if (absent->len)
        grade_notice(marker->grade, "these tables are not there, or have other labels: %s",
                     absent->str);
}

static void note_trust(const ledger_t *ledger, grade_t *grade)
{
    if (ledger->results == RESULTS_REQUIRED)
        grade_notice(grade, "this lab requires the student's results folder, and readings "
                            "that it does not show earn nothing");
    else if (ledger->runs)
        grade_notice(grade, "%zu of the readings were taken on trust: the results lack them",
                     grade->unconfirmed);
    else
        grade_notice(grade, "the readings were taken on trust: no results folder shows them");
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
    EACH (const char, id, marking->submitters) {
        if (!strchr(id, '@'))
            return id;
    }
    return NULL;
}

bool is_submitter(const char *const *submitters, const char *student)
{
    EACH (const char, id, submitters) {
        g_autofree char *login = g_strndup(id, strcspn(id, "@"));
        if (givens_same_student(student, id) || givens_same_student(student, login))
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

/* Without results every reading is plausible, and with another's ID their answers are right. */
static const char *withhold(const marker_t *marker, bool is_borrowed)
{
    const ledger_t *const ledger = marker->ledger;
    const grade_t *const grade = marker->grade;
    const char *const id = submitter_id(marker->marking);
    const char *const remedy =
        "hand in the whole folder that `plab measure` wrote, unchanged, with the sheet in it";
    if (is_borrowed && ledger->lab->has_givens && id)
        return arena_format(grade->arena,
                            "the work is for another ID than the submitter's; measure and fill "
                            "in the sheet with --student %s",
                            id);
    if (ledger->results == RESULTS_OPTIONAL || !marker->asks_for_readings)
        return NULL;
    if (grade->refusal)
        return arena_format(grade->arena, "%s; %s", grade->refusal, remedy);
    if (!ledger->runs)
        return arena_format(grade->arena, "no results folder came with the sheet; %s", remedy);
    if (grade->unconfirmed > 0)
        return arena_format(grade->arena, "the results lack %zu of the readings on the sheet; %s",
                            grade->unconfirmed, remedy);
    return NULL;
}

static void describe(const sheet_t *sheet, const ledger_t *ledger, bool is_borrowed, grade_t *grade)
{
    const char *const student = ledger->givens->student;
    g_string_assign(grade->contents, sheet->lab->layout ? sheet->lab->layout : "");
    list_append(grade->contents, " ", "sheet");
    grade->student_name = arena_text(grade->arena, sheet->student_name);
    grade->student_id = arena_text(grade->arena, sheet->student_id);
    if (sheet->lab->has_givens && !student)
        grade_notice(grade, "the sheet has no student ID, so its givens are not known");
    if (is_borrowed)
        grade_notice(grade, "the ID %s, %s, is not the submitter's",
                     sheet->student_id ? "on the sheet" : "in the results", QUOTED(student));
    EACH (const char, notice, sheet->notices)
        grade_notice(grade, "%s", notice);
    EACH (const doubt_t, doubt, ledger->doubts) {
        const char *const more =
            arena_format(ledger->arena, ", and %zu more like it,", doubt->count - 1);
        grade_notice(grade, "%s%s lost no points for this: %s", doubt->first->name,
                     doubt->count > 1 ? more : "", doubt->message);
    }
}

static void mark_sheet(const marking_t *marking, const sheet_t *sheet, const evidence_t *evidence,
                       grade_t *grade)
{
    g_autoptr(arena_t) arena = arena_new();
    const givens_t givens = {sheet->lab, claimed_student(marking, sheet, evidence)};
    /* Results that do not count give no runs, exactly as if they had not been handed in. */
    const char *const refusal = evidence ? evidence_refusal(evidence, &givens) : NULL;
    if (refusal)
        grade->refusal =
            arena_format(grade->arena, "the results count as not handed in, as %s", refusal);
    const GPtrArray *const runs = evidence && !refusal ? evidence_runs(evidence, &givens) : NULL;
    const ledger_t *const ledger = ledger_new(arena, sheet, &givens, runs, marking->rubric);
    const bool is_borrowed =
        givens.student && marking->submitters && !is_submitter(marking->submitters, givens.student);
    describe(sheet, ledger, is_borrowed, grade);
    marker_t marker = {marking, sheet, ledger, .grade = grade};
    EACH (const fact_t, fact, ledger->facts) {
        mark_cell(&marker, fact);
        if (evidence && fact->measured.run && fact->measured.run != evidence->report)
            note_alerts(fact->measured.run, grade);
    }
    note_absent_tables(&marker);
    if (grade->unconfirmed > 0)
        note_trust(ledger, grade);
    grade->withheld = withhold(&marker, is_borrowed);
    if (grade->refusal && !(grade->withheld && g_str_has_prefix(grade->withheld, grade->refusal)))
        grade_notice(grade, "%s", grade->refusal);
}

/* Every answer is missing, which needs no remark. */
static void mark_no_sheet(const marking_t *marking, const lab_t *lab, grade_t *grade)
{
    g_autoptr(sheet_t) blank = sheet_new(lab);
    const givens_t givens = {lab, NULL};
    const ledger_t *const ledger = ledger_new(blank->arena, blank, &givens, NULL, marking->rubric);
    marker_t marker = {marking, blank, ledger, .grade = grade};
    EACH (const fact_t, fact, ledger->facts)
        mark_cell(&marker, fact);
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
    grade->timings = arena_text(grade->arena, evidence_timings(evidence));
    if (evidence->lab && strcmp(evidence->lab, marking->lab->name) != 0)
        grade_notice(grade, "the results were measured for the lab %s, not for %s; see --lab",
                     QUOTED(evidence->lab), marking->lab->name);
}
