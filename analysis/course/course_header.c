#include "analysis/course/course_header.h"

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/quantity.h"
#include "common/number.h"

static void choose_columns(course_header_t *header)
{
    for (field_t field = 0; field < FIELD_COUNT; field++)
        header->chosen[field] = SIZE_MAX;
    for (size_t i = 0; i < header->width; i++) {
        const course_column_t column = header->columns[i];
        if (column.field == FIELD_COUNT)
            continue;
        size_t *const chosen = &header->chosen[column.field];
        if (*chosen == SIZE_MAX || column.rank < header->columns[*chosen].rank)
            *chosen = i;
    }
    /* Beside a requested clock, the harness's plain "MHz" is the measured one. */
    for (size_t i = 0; i < header->width && header->chosen[FIELD_ACHIEVED_MHZ] == SIZE_MAX; i++) {
        if (header->columns[i].field == FIELD_MHZ &&
            header->columns[i].rank > header->columns[header->chosen[FIELD_MHZ]].rank &&
            g_ascii_strcasecmp(cell_at(header->row, i), "MHz") == 0) {
            header->columns[i].field = FIELD_ACHIEVED_MHZ;
            header->chosen[FIELD_ACHIEVED_MHZ] = i;
        }
    }
}

bool course_header_read(const cell_row_t *row, const char *const *renames, course_header_t *header)
{
    course_header_t found = {.row = row};
    bool names_a_number = false;
    for (size_t i = 0; i < MIN(row->count, COURSE_COLUMN_LIMIT); i++) {
        double number;
        found.columns[i] = course_column_find(row->cells[i], renames);
        found.width = *row->cells[i] ? i + 1 : found.width;
        found.known += found.columns[i].field != FIELD_COUNT;
        names_a_number |= found.columns[i].field < FIELD_NUMBERS;
        if (found.known < 2 && number_parse(row->cells[i], &number))
            return false;
    }
    if (found.known < 2 || !names_a_number)
        return false;
    choose_columns(&found);
    *header = found;
    return true;
}

char course_separator_find(const char *text, const char *const *renames)
{
    char best = 0;
    size_t most_known = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        g_autoptr(cells_t) cells = cells_split(text, *separator, COURSE_HEADER_LINE_LIMIT);
        for (guint i = 0; i < cells->rows->len; i++) {
            course_header_t header;
            if (course_header_read(&g_array_index(cells->rows, cell_row_t, i), renames, &header) &&
                header.known > most_known) {
                most_known = header.known;
                best = *separator;
            }
        }
    }
    return best;
}

void course_header_note(const course_header_t *header, const char *file, course_notes_t *notes)
{
    g_autoptr(GString) unknown = g_string_new(NULL);
    for (size_t i = 0; i < header->width; i++) {
        const char *const heading = cell_at(header->row, i);
        const field_t field = header->columns[i].field;
        if (field == FIELD_COUNT && *heading)
            g_string_append_printf(unknown, "%s%.40s", unknown->len ? ", " : "", heading);
        else if (field == FIELD_MHZ && header->columns[i].scale == 0)
            course_note(
                notes, NOTE_ASSUMED, file,
                "%s has no unit, so it is told from the size: GHz up to 20, then MHz, kHz, Hz",
                heading);
        else if (header->chosen[FIELD_POWER_W] == i && g_ascii_strcasecmp(heading, "one") == 0)
            course_note(notes, NOTE_ASSUMED, file,
                        "%s is read as watts with one core busy; --column Four=power picks another",
                        heading);
    }
    if (unknown->len)
        course_note(notes, NOTE_UNUSED, file, "columns %s; --column HEADING=NAME reads one",
                    unknown->str);
}

bool course_header_read_units(course_header_t *header, const cell_row_t *row)
{
    /* A digit, ASCII or full-width, that is not in a power of ten such as "(x 10^6)". */
    static pattern_t number = {.source = "^(?![([]?x ?1(0\\^|e)).*(\\d|\\xEF\\xBC[\\x90-\\x99])"};
    double scales[COURSE_COLUMN_LIMIT] = {0};
    for (size_t i = 0; i < header->width; i++) {
        if (header->columns[i].field >= FIELD_NUMBERS)
            continue;
        if (pattern_matches(&number, cell_at(row, i)))
            return false;
        g_autofree char *unit = g_strstrip(g_strdelimit(g_strdup(cell_at(row, i)), "()[]", ' '));
        scales[i] = quantity_heading_unit(unit, field_dimension(header->columns[i].field)).scale;
    }
    for (size_t i = 0; i < header->width; i++)
        header->columns[i].scale = scales[i] > 0 ? scales[i] : header->columns[i].scale;
    return true;
}
