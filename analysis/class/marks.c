/* From the rows of marks files to points, and to a row for all that a person marks. */
#include <math.h>
#include <string.h>

#include "analysis/class/class.h"
#include "analysis/report/gradescope.h"
#include "common/number.h"
#include "common/text.h"

enum { ANSWER_CELL_LETTERS = 500 };

/* What one row gives for one answer of a student, or of the student's group. */
typedef struct {
    marks_row_t *row;
    double points; /* NAN if it gives none */
} claim_t;

typedef struct {
    marks_t *marks;
    class_t *class;
    arena_t *arena;
    /* Students, as a written file calls them; and by all else, folded, with NULL for two. */
    GHashTable *by_key;
    GHashTable *by_name;
    GHashTable *claims; /* slot_of() to an array of claim_t */
    GHashTable *seen;   /* what a row says, to the first file that says it */
    bool is_alone;      /* there is one submission */
    guint strangers;    /* rows for students who are not here */
} applying_t;

static bool is_blank(const marks_row_t *row)
{
    return isnan(row->points) && !*row->cells[COLUMN_COMMENT];
}

static bool has_item(const marks_row_t *row, const char *item)
{
    return g_ascii_strcasecmp(row->cells[COLUMN_ITEM], item) == 0;
}

/* Whose a row is */

/* The same for a name as it is, as a file was written with it, and as a spreadsheet saves that. */
static char *folded(arena_t *arena, const char *name)
{
    const char *text = arena_take(arena, g_strdelimit(gradescope_harmless(name), "\n", ' '));
    if (!g_str_is_ascii(text))
        text = arena_take(
            arena, g_utf8_normalize(arena_take(arena, text_unpaste(text)), -1, G_NORMALIZE_NFC));
    const bool is_number = !text[strspn(text, "0123456789")];
    return g_strstrip(
        arena_take(arena, g_utf8_casefold(text + (is_number ? strspn(text, "0") : 0), -1)));
}

static void index_student(const applying_t *applying, student_t *student)
{
    const handin_t *const handin = student->handin;
    g_hash_table_insert(applying->by_key, (char *)handin->key, student);
    const char *const names[] = {handin->key, handin->submission, student->id, student->name,
                                 handin->email};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        char *const name = names[i] ? folded(applying->arena, names[i]) : NULL;
        student_t *known = NULL;
        if (!name || !g_hash_table_lookup_extended(applying->by_name, name, NULL, (void **)&known))
            known = student;
        /* A group's submission stands for its first member. */
        const bool is_ours = known == student || (known && names[i] == handin->submission &&
                                                  students_are_partners(known, student));
        if (name)
            g_hash_table_insert(applying->by_name, name, is_ours ? known : NULL);
    }
}

static student_t *find_student(const applying_t *applying, const marks_row_t *row)
{
    const char *const name = row->cells[COLUMN_STUDENT];
    student_t *student = g_hash_table_lookup(applying->by_key, name);
    if (!student && *name)
        student = g_hash_table_lookup(applying->by_name, folded(applying->arena, name));
    if (student || !*row->cells[COLUMN_SUBMISSION])
        return student;
    /* A spreadsheet may turn an ID into 1.23E+11, and a folder's key is its whole path once a
     * second folder has its name. */
    static pattern_t reformatted = {.source = "^[0-9]+[^0-9A-Za-z][^A-Za-z]*(E\\+[0-9]+)?$"};
    student = g_hash_table_lookup(applying->by_name,
                                  folded(applying->arena, row->cells[COLUMN_SUBMISSION]));
    const bool has_long_key = student && student->handin->key == student->handin->submission;
    return has_long_key || pattern_matches(&reformatted, name) ? student : NULL;
}

static bool is_ambiguous(const applying_t *applying, const marks_row_t *row)
{
    return g_hash_table_contains(applying->by_name,
                                 folded(applying->arena, row->cells[COLUMN_STUDENT]));
}

/* A `total` for somebody who is not in a class's download adds them to it. */
static void add_absent(applying_t *applying, const marks_row_t *row)
{
    class_t *const class = applying->class;
    const char *const key = row->cells[COLUMN_STUDENT];
    const bool did_hand_in = applying->is_alone && *row->cells[COLUMN_SUBMISSION];
    if (!class->inbox->is_class || !has_item(row, ITEM_TOTAL) || isnan(row->points) || !*key ||
        did_hand_in || find_student(applying, row) || is_ambiguous(applying, row))
        return;
    const student_t *const first = class->students->pdata[0];
    handin_t *const handin = inbox_add(class->inbox, first->handin->origin, key);
    handin->key = handin->submission;
    *(strchr(key, '@') ? &handin->email : &handin->id) = handin->key;
    handin->name =
        *row->cells[COLUMN_NAME] ? arena_text(class->arena, row->cells[COLUMN_NAME]) : NULL;
    student_t *const student =
        class_add_student(class, handin, class_empty_grade(&class->marking, key));
    g_string_assign(student->grade->contents, "nothing");
    student->total.points = class->max_total;
    student_flag(student, "no work of this student's is here, and the total is from %s",
                 row->file->path);
    inbox_notice(class->inbox,
                 "%s gives a total to \"%s\", who has no work here, and now has a row",
                 row->file->path, key);
    index_student(applying, student);
}

/* What a row is for */

/* The same for the members of a group. */
static char *slot_of(const student_t *student, const mark_t *mark)
{
    return g_strconcat(mark->id, " ", student->handin->submission, NULL);
}

static bool add_claim(const applying_t *applying, const mark_t *mark, claim_t claim, GError **error)
{
    const marks_row_t *const row = claim.row;
    const char *const slot = arena_take(applying->arena, slot_of(row->student, mark));
    GArray *claims = g_hash_table_lookup(applying->claims, slot);
    if (!claims)
        g_hash_table_insert(applying->claims, (char *)slot,
                            claims = arena_array(applying->arena, sizeof claim));
    EACH (const claim_t, other, claims) {
        if (other->row->file == row->file && other->row->student == row->student &&
            !isnan(other->points) && !isnan(claim.points))
            return fail_input(error, "%.80s already has points for %.80s; remove one of the rows",
                              row->cells[COLUMN_STUDENT], row->cells[COLUMN_ITEM]);
    }
    g_array_append_val(claims, claim);
    return true;
}

/* One mark; or, for the name of a whole answer with several graphs, each of those. */
static GPtrArray *marks_named(const applying_t *applying, student_t *student,
                              const marks_row_t *row)
{
    GPtrArray *const named = arena_pointers(applying->arena);
    const char *item = row->cells[COLUMN_ITEM];
    if (!g_str_is_ascii(item))
        item = g_strstrip(arena_take(applying->arena, text_unpaste(item)));
    if (g_ascii_strcasecmp(item, ITEM_TOTAL) == 0)
        g_ptr_array_add(named, &student->total);
    EACH (mark_t, mark, student->grade->marks) {
        if (named->len == 0 &&
            (g_ascii_strcasecmp(mark->id, item) == 0 || g_ascii_strcasecmp(mark->name, item) == 0))
            g_ptr_array_add(named, mark);
    }
    if (named->len > 0)
        return named;
    EACH (mark_t, mark, student->grade->marks) {
        const lab_answer_t *const answer =
            mark->kind == MARK_FOR_PERSON && mark->cell ? mark->cell->answer : NULL;
        g_autofree char *name =
            answer ? g_strconcat(answer->question->name, ": ", answer->label, NULL) : NULL;
        if (answer &&
            (g_ascii_strcasecmp(answer->id, item) == 0 || g_ascii_strcasecmp(name, item) == 0))
            g_ptr_array_add(named, mark);
    }
    return named;
}

static bool claim_item(const applying_t *applying, marks_row_t *row, GError **error)
{
    const GPtrArray *const named = marks_named(applying, row->student, row);
    const char *const item = row->cells[COLUMN_ITEM];
    /* An item may be from before the student's new files, which are unreadable. */
    if (named->len == 0)
        return is_blank(row) || row->student->grade->problem ||
               fail_input(error,
                          "%.80s has no item \"%.80s\"; give an answer's name as `plab check` "
                          "prints it, \"" ITEM_TOTAL "\" or \"" ITEM_ADJUSTMENT "\"",
                          row->cells[COLUMN_STUDENT], item);
    double most = 0;
    EACH (const mark_t, mark, named)
        most += mark->points;
    if (most == 0 && ((const mark_t *)named->pdata[0])->kind != MARK_SCORED)
        return true; /* the rubric leaves it out */
    if (row->points < 0 || row->points > most + 1e-9)
        return fail_input(error,
                          "%s points are outside 0 to %s for %.80s; for a bonus or a penalty, use "
                          "the item \"" ITEM_ADJUSTMENT "\"",
                          number_exact(row->points).text, number_exact(most).text, item);
    EACH (const mark_t, mark, named) {
        const double share = named->len > 1 && most > 0 ? mark->points / most : 1;
        if (!add_claim(applying, mark, (claim_t){row, row->points * share}, error))
            return false;
    }
    return true;
}

static void add_comment(mark_t *mark, const char *comment)
{
    if (!*comment || (mark->comment && strstr(mark->comment, comment)))
        return;
    g_autofree char *before = mark->comment;
    mark->comment = before ? g_strconcat(before, " ", comment, NULL) : g_strdup(comment);
}

/* Graders start from copies of one file, so what an earlier file says too is not said twice. */
static void adjust(const applying_t *applying, marks_row_t *row)
{
    student_t *const student = row->student;
    const char *const said = arena_format(applying->arena, "%s\n%a\n%s", student->handin->key,
                                          row->points, row->cells[COLUMN_COMMENT]);
    const marks_file_t *const first = g_hash_table_lookup(applying->seen, said);
    row->is_repeated = first && first != row->file;
    if (row->is_repeated)
        return;
    g_hash_table_insert(applying->seen, (char *)said, (void *)row->file);
    add_comment(&student->adjustment, row->cells[COLUMN_COMMENT]);
    if (isnan(row->points))
        return;
    if (student->adjustment.is_awarded && applying->marks->files->len > 1)
        student_flag(student, "the adjustment of %s in %s was added to an earlier one",
                     number_exact(row->points).text, row->file->path);
    student->adjustment.is_awarded = true;
    student->adjustment.awarded += row->points;
}

static bool use_row(applying_t *applying, marks_row_t *row, GError **error)
{
    row->student = find_student(applying, row);
    if (row->student && has_item(row, ITEM_ADJUSTMENT)) {
        adjust(applying, row);
        return true;
    }
    if (row->student)
        return claim_item(applying, row, error);
    applying->marks->is_partial |= applying->is_alone && *row->cells[COLUMN_STUDENT];
    if (is_blank(row))
        return true;
    if (is_ambiguous(applying, row))
        return fail_input(error, "\"%.80s\" fits several students; give the ID or the submission",
                          row->cells[COLUMN_STUDENT]);
    /* A name that plab wrote is no slip of the pen: part of a class is being checked. */
    applying->strangers++;
    return applying->is_alone || *row->cells[COLUMN_FINGERPRINT] ||
           g_str_has_prefix(row->cells[COLUMN_ITEM], ITEM_EXERCISE) ||
           fail_input(error,
                      "there is no student \"%.80s\" here; give the gradebook's ID or submission, "
                      "or, for one who sent "
                      "nothing, only the item \"" ITEM_TOTAL "\"",
                      row->cells[COLUMN_STUDENT]);
}

/* What the rows come to */

typedef struct {
    const char *dispute;    /* NULL unless they disagree */
    const char *marked_for; /* the fingerprint of another answer than the present one; or NULL */
} outcome_t;

/* A row that was typed by hand has no fingerprint, and is for the answer that it first met. */
static const char *fingerprint_of(const applying_t *applying, const claim_t *claim,
                                  const mark_t *mark, const char *present)
{
    const marks_row_t *const row = claim->row;
    if (mark_is_code(mark))
        return present;
    if (*row->cells[COLUMN_FINGERPRINT])
        return row->cells[COLUMN_FINGERPRINT];
    const char *const key =
        arena_format(applying->arena, "%s %s %s %s", applying->class->marking.lab->name,
                     folded(applying->arena, row->student->handin->key), mark->id,
                     number_exact(claim->points).text);
    if (!json_is_string(json_object_get(applying->marks->first_seen, key)))
        json_object_set_new(applying->marks->first_seen, key, json_string(present));
    return json_get_text(applying->marks->first_seen, key);
}

/* A person's points come before a race's; and then a student's own before the group's. */
static int rank_of(const claim_t *claim, const student_t *student)
{
    return (marks_row_is_measured(claim->row) ? 0 : 2) + (claim->row->student == student);
}

static outcome_t decide(const applying_t *applying, student_t *student, mark_t *mark,
                        const GArray *claims)
{
    int best = 0;
    EACH (const claim_t, claim, claims)
        best = isnan(claim->points) ? best : MAX(best, rank_of(claim, student));
    outcome_t outcome = {0};
    GString *const given = arena_string(applying->arena);
    bool is_disputed = false;
    bool is_present = false;
    EACH (const claim_t, claim, claims) {
        const bool is_outranked = rank_of(claim, student) < best;
        if (is_outranked && claim->row->student != student)
            continue;
        add_comment(mark, claim->row->cells[COLUMN_COMMENT]);
        if (isnan(claim->points))
            continue;
        if (is_outranked) {
            student_flag(student, "%s: a person's mark replaces the %s measured in %s", mark->name,
                         number_exact(claim->points).text, claim->row->file->path);
            continue;
        }
        list_append(given, ", ", "%s in %s, line %zu", number_exact(claim->points).text,
                    claim->row->file->path, claim->row->line);
        is_disputed |= mark->is_awarded && fabs(mark->awarded - claim->points) > 1e-9;
        mark->is_awarded = true;
        mark->awarded = claim->points;
        const char *const present = json_get_text(page_view(student, mark), "fingerprint");
        outcome.marked_for = fingerprint_of(applying, claim, mark, present);
        is_present |= strcmp(outcome.marked_for, present) == 0;
    }
    if (is_present || is_disputed)
        outcome.marked_for = NULL;
    if (is_disputed) {
        mark->is_awarded = false;
        outcome.dispute = arena_format(applying->class->arena, "the marks disagree on %s: %s",
                                       mark->name, given->str);
    }
    return outcome;
}

static void report_outcome(class_t *class, student_t *student, const mark_t *mark,
                           outcome_t outcome)
{
    const char *sentence = outcome.dispute;
    student->is_disputed |= sentence != NULL;
    if (outcome.marked_for)
        sentence = arena_format(class->arena,
                                "%s has changed since it was marked; confirm the mark in " PAGE_NAME
                                ", or set its fingerprint to %s",
                                mark->name, json_get_text(page_view(student, mark), "fingerprint"));
    if (!sentence)
        return;
    student_flag(student, "%s", sentence);
    inbox_notice(class->inbox, "%s: %s", student->label, sentence);
}

static bool needs_person(const student_t *student, const mark_t *mark)
{
    const grade_t *const grade = student->grade;
    if (mark == &student->total)
        return grade->problem || grade->withheld;
    if (grade->problem || mark->points == 0 || mark_is_code(mark))
        return false;
    return mark->verdict == VERDICT_NOT_CHECKABLE ||
           (mark->kind == MARK_FOR_PERSON && mark->is_awarded);
}

static marks_row_t row_for(arena_t *arena, student_t *student, const mark_t *mark,
                           outcome_t outcome)
{
    json_t *const view = page_view(student, mark);
    if (outcome.dispute)
        json_object_set_new(view, "dispute", json_text(outcome.dispute));
    GString *const names = arena_string(arena);
    EACH (const handin_t, member, student->handin->group) {
        const char *const name = member == student->handin ? student->name : member->name;
        if (name)
            list_append(names, "; ", "%s", name);
    }
    const char *const text = json_get_text(view, "text");
    const char *const why =
        student->grade->problem ? student->grade->problem : student->grade->withheld;
    const char *note = mark == &student->total ? why : mark->detail;
    if (mark->cell && mark->cell->answer->kind == ANSWER_PROSE)
        note = mark->cell->answer->is_graph ? "graph" : "prose";
    return (marks_row_t){
        .student = student,
        .mark = mark,
        .view = view,
        .cells = {[COLUMN_STUDENT] = student->handin->key,
                  [COLUMN_NAME] = names->str,
                  [COLUMN_ITEM] = mark->id,
                  [COLUMN_QUESTION] = mark->name,
                  [COLUMN_NOTE] = note ? note : "",
                  [COLUMN_MAX_POINTS] = arena_text(arena, number_exact(mark->points).text),
                  [COLUMN_POINTS] =
                      arena_text(arena, number_exact(mark->is_awarded ? mark->awarded : NAN).text),
                  [COLUMN_COMMENT] = mark->comment ? mark->comment : "",
                  [COLUMN_ANSWER] = arena_take(
                      arena,
                      g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), ANSWER_CELL_LETTERS))),
                  [COLUMN_SUBMISSION] = student->handin->submission,
                  [COLUMN_FINGERPRINT] =
                      outcome.marked_for ? outcome.marked_for : json_get_text(view, "fingerprint")},
    };
}

static void settle(const applying_t *applying, student_t *student, mark_t *mark)
{
    g_autofree char *slot = slot_of(student, mark);
    const GArray *const claims = g_hash_table_lookup(applying->claims, slot);
    const outcome_t outcome = claims ? decide(applying, student, mark, claims) : (outcome_t){0};
    report_outcome(applying->class, student, mark, outcome);
    const bool is_in_doubt = (outcome.dispute || outcome.marked_for) && !mark_is_code(mark);
    if (student->handin->group->pdata[0] != student->handin ||
        !(is_in_doubt || needs_person(student, mark)))
        return;
    const marks_row_t row = row_for(applying->marks->arena, student, mark, outcome);
    g_array_append_val(applying->marks->sheet, row);
    if (!claims)
        g_array_append_val(applying->marks->missing, row);
    /* A member who was given other points than the group keeps a row. */
    EACH (const claim_t, claim, claims)
        claim->row->is_repeated = claim->row->student == student || !mark->is_awarded ||
                                  !(fabs(claim->points - mark->awarded) > 1e-9);
}

bool marks_apply(marks_t *marks, class_t *class, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    applying_t applying = {marks,
                           class,
                           arena,
                           arena_table(arena),
                           arena_table(arena),
                           arena_table(arena),
                           arena_table(arena),
                           .is_alone = true};
    EACH (student_t, student, class->students) {
        index_student(&applying, student);
        applying.is_alone &= students_are_partners(student, class->students->pdata[0]);
    }
    EACH (const marks_file_t, file, marks->files) {
        EACH (const marks_row_t, row, file->rows)
            add_absent(&applying, row);
    }
    EACH (const marks_file_t, file, marks->files) {
        EACH (marks_row_t, row, file->rows) {
            if (!use_row(&applying, row, error)) {
                g_prefix_error(error, "%s: line %zu: ", file->path, row->line);
                return false;
            }
        }
    }
    EACH (student_t, student, class->students) {
        settle(&applying, student, &student->total);
        const bool has_work = student->handin->paths->len > 0;
        for (guint i = 0; has_work && i < student->grade->marks->len; i++)
            settle(&applying, student, student->grade->marks->pdata[i]);
    }
    if (applying.strangers > 0)
        inbox_notice(class->inbox, "not used: %u row%s of the marks, for students who are not here",
                     applying.strangers, plural(applying.strangers));
    return true;
}
