/* From the rows of marks files to points, and to a row for all that a person marks. */
#include "analysis/class/class.h"
#include "analysis/report/gradescope.h"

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
        if (!names[i])
            continue;
        char *const name = folded(applying->arena, names[i]);
        student_t *const known = g_hash_table_contains(applying->by_name, name)
                                     ? g_hash_table_lookup(applying->by_name, name)
                                     : student;
        /* A group's submission stands for its first member. */
        const bool is_ours = known == student || (known && names[i] == handin->submission &&
                                                  students_are_partners(known, student));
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
    handin->name = *row->cells[COLUMN_NAME] ? row->cells[COLUMN_NAME] : NULL;
    student_t *const student =
        class_add_student(class, handin, class_empty_grade(class->arena, &class->marking));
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
    char *const slot = arena_take(applying->arena, slot_of(row->student, mark));
    if (!g_hash_table_contains(applying->claims, slot))
        g_hash_table_insert(applying->claims, slot, arena_array(applying->arena, sizeof claim));
    GArray *const claims = g_hash_table_lookup(applying->claims, slot);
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
        if (mark->kind != MARK_FOR_PERSON)
            continue;
        const lab_answer_t *const answer = mark->cell->answer;
        g_autofree char *name = g_strconcat(answer->question->name, ": ", answer->label, NULL);
        if (g_ascii_strcasecmp(answer->id, item) == 0 || g_ascii_strcasecmp(name, item) == 0)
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
        return marks_row_is_blank(row) || row->student->grade->problem ||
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
                          EXACT(row->points), EXACT(most), item);
    EACH (const mark_t, mark, named) {
        const double share = named->len > 1 && most > 0 ? mark->points / most : 1;
        if (!add_claim(applying, mark, (claim_t){row, row->points * share}, error))
            return false;
    }
    return true;
}

static void add_comment(arena_t *arena, mark_t *mark, const char *comment)
{
    if (*comment && !(mark->comment && strstr(mark->comment, comment)))
        mark->comment =
            mark->comment ? arena_format(arena, "%s %s", mark->comment, comment) : comment;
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
    add_comment(applying->arena, &student->adjustment, row->cells[COLUMN_COMMENT]);
    if (isnan(row->points))
        return;
    if (student->adjustment.is_awarded && applying->marks->file_count > 1)
        student_flag(student, "the adjustment of %s in %s was added to an earlier one",
                     EXACT(row->points), row->file->path);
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
    if (marks_row_is_blank(row))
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
                      "or, for one who sent nothing, only the item \"" ITEM_TOTAL "\"",
                      row->cells[COLUMN_STUDENT]);
}

/* What the rows come to */

static const char *present_fingerprint(const applying_t *applying, mark_t *mark)
{
    return json_get_text(page_view(applying->arena, mark), "fingerprint");
}

/* A row that was typed by hand has no fingerprint, and is for the answer that it first met. */
static const char *fingerprint_of(const applying_t *applying, const claim_t *claim, mark_t *mark)
{
    const marks_row_t *const row = claim->row;
    const char *const present = present_fingerprint(applying, mark);
    const char *const own = row->cells[COLUMN_FINGERPRINT];
    /* Only a race can renew a mark for code, so only its own can be out of date. */
    if (mark->kind == MARK_CODE)
        return *own && marks_row_is_measured(row) ? own : present;
    if (*own)
        return own;
    const char *const key = arena_format(
        applying->arena, "%s %s %s %s", applying->class->marking.lab->name,
        folded(applying->arena, row->student->handin->key), mark->id, EXACT(claim->points));
    if (!json_is_string(json_object_get(applying->marks->first_seen, key)))
        json_set_text(applying->marks->first_seen, key, present);
    return json_get_text(applying->marks->first_seen, key);
}

/* A person's points come before a race's; and then a student's own before the group's. */
static int rank_of(const claim_t *claim, const student_t *student)
{
    return (marks_row_is_measured(claim->row) ? 0 : 2) + (claim->row->student == student);
}

/* At most one of the two. */
typedef struct {
    const char *dispute;    /* how the rows disagree */
    const char *marked_for; /* the fingerprint of another answer than the present one */
} outcome_t;

static outcome_t decide(const applying_t *applying, student_t *student, mark_t *mark,
                        const GArray *claims)
{
    arena_t *const arena = applying->arena;
    int best = 0;
    EACH (const claim_t, claim, claims)
        best = isnan(claim->points) ? best : MAX(best, rank_of(claim, student));
    g_autoptr(GString) given = g_string_new(NULL);
    const char *marked_for = NULL;
    bool is_disputed = false;
    bool is_present = false;
    EACH (const claim_t, claim, claims) {
        const bool is_outranked = rank_of(claim, student) < best;
        if (is_outranked && claim->row->student != student)
            continue;
        add_comment(arena, mark, claim->row->cells[COLUMN_COMMENT]);
        if (isnan(claim->points))
            continue;
        if (is_outranked) {
            student_flag(student, "%s: a person's mark replaces the %s measured in %s", mark->name,
                         EXACT(claim->points), claim->row->file->path);
            continue;
        }
        list_append(given, ", ", "%s in %s, line %zu", EXACT(claim->points), claim->row->file->path,
                    claim->row->line);
        is_disputed |= mark->is_awarded && fabs(mark->awarded - claim->points) > 1e-9;
        mark->is_awarded = true;
        mark->awarded = claim->points;
        marked_for = fingerprint_of(applying, claim, mark);
        is_present |= strcmp(marked_for, present_fingerprint(applying, mark)) == 0;
    }
    mark->is_awarded &= !is_disputed;
    if (is_disputed)
        return (outcome_t){
            .dispute = arena_format(arena, "the marks disagree on %s: %s", mark->name, given->str)};
    return (outcome_t){.marked_for = is_present ? NULL : marked_for};
}

/* For the grader; NULL if the mark is in no doubt. */
static const char *doubt_of(const applying_t *applying, mark_t *mark, outcome_t outcome)
{
    if (!outcome.marked_for)
        return outcome.dispute;
    if (mark->kind == MARK_CODE)
        return arena_format(applying->arena, "%s has changed since it was marked; race it again",
                            mark->name);
    return arena_format(applying->arena,
                        "%s has changed since it was marked; confirm the mark in " PAGE_NAME
                        ", or set its fingerprint to %s",
                        mark->name, present_fingerprint(applying, mark));
}

static bool needs_person(const student_t *student, const mark_t *mark)
{
    if (mark == &student->total)
        return student_obstacle(student);
    if (student->grade->problem || mark->points == 0)
        return false;
    return mark->verdict == VERDICT_NOT_CHECKABLE ||
           (mark->kind == MARK_FOR_PERSON && mark->is_awarded);
}

static marks_row_t row_for(arena_t *arena, student_t *student, mark_t *mark, outcome_t outcome)
{
    json_t *const view = page_view(arena, mark);
    if (outcome.dispute)
        json_set_text(view, "dispute", outcome.dispute);
    GString *const names = arena_string(arena);
    EACH (const handin_t, member, student->handin->group) {
        const char *const name = member == student->handin ? student->name : member->name;
        if (name)
            list_append(names, "; ", "%s", name);
    }
    const char *const text = json_get_text(view, "text");
    const glong letters = MIN(g_utf8_strlen(text, -1), ANSWER_CELL_LETTERS);
    const char *note = mark == &student->total ? student_obstacle(student) : mark->detail;
    if (mark->cell && mark->cell->answer->kind == ANSWER_PROSE)
        note = mark->cell->answer->is_graph ? "graph" : "prose";
    return (marks_row_t){
        .student = student,
        .mark = mark,
        .cells = {[COLUMN_STUDENT] = student->handin->key,
                  [COLUMN_NAME] = names->str,
                  [COLUMN_ITEM] = mark->id,
                  [COLUMN_QUESTION] = mark->name,
                  [COLUMN_NOTE] = note ? note : "",
                  [COLUMN_MAX_POINTS] = arena_text(arena, EXACT(mark->points)),
                  [COLUMN_POINTS] = mark->is_awarded ? arena_text(arena, EXACT(mark->awarded)) : "",
                  [COLUMN_COMMENT] = mark->comment ? mark->comment : "",
                  [COLUMN_ANSWER] = arena_take(arena, g_utf8_substring(text, 0, letters)),
                  [COLUMN_SUBMISSION] = student->handin->submission,
                  [COLUMN_FINGERPRINT] =
                      outcome.marked_for ? outcome.marked_for : json_get_text(view, "fingerprint")},
    };
}

static void settle(const applying_t *applying, student_t *student, mark_t *mark)
{
    g_autofree char *slot = slot_of(student, mark);
    const GArray *const claims = g_hash_table_lookup(applying->claims, slot);
    const outcome_t outcome = decide(applying, student, mark, claims);
    const char *const doubt = doubt_of(applying, mark, outcome);
    student->is_disputed |= outcome.dispute != NULL;
    if (doubt) {
        student_flag(student, "%s", doubt);
        inbox_notice(applying->class->inbox, "%s: %s", student->label, doubt);
    }
    if (!handin_leads(student->handin) || mark->kind == MARK_CODE ||
        !(doubt || needs_person(student, mark)))
        return;
    const marks_row_t row = row_for(applying->arena, student, mark, outcome);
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
    arena_t *const arena = class->arena;
    applying_t applying = {marks, class, arena, .is_alone = true};
    applying.by_key = arena_table(arena);
    applying.by_name = arena_table(arena);
    applying.claims = arena_table(arena);
    applying.seen = arena_table(arena);
    EACH (student_t, student, class->students) {
        index_student(&applying, student);
        applying.is_alone &= students_are_partners(student, class->students->pdata[0]);
    }
    EACH (const marks_row_t, row, marks->rows)
        add_absent(&applying, row);
    EACH (marks_row_t, row, marks->rows) {
        if (!use_row(&applying, row, error))
            return fail_at(error, "%s: line %zu: ", row->file->path, row->line);
    }
    EACH (student_t, student, class->students) {
        settle(&applying, student, &student->total);
        EACH (mark_t, mark, student->handin->paths->len > 0 ? student->grade->marks : NULL)
            settle(&applying, student, mark);
    }
    if (applying.strangers > 0)
        inbox_notice(class->inbox, "not used: %u row%s of the marks, for students who are not here",
                     applying.strangers, plural(applying.strangers));
    return true;
}
