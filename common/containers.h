/* containers.h: an arena that owns things, and one way to walk, search and sort any list. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * An arena releases all that it was given when it is freed, the newest first. A struct that takes
 * its members from one needs no other cleanup. Several threads may add to the same arena.
 */
typedef struct arena arena_t;

arena_t *arena_new(void);
void arena_free(arena_t *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(arena_t, arena_free)

/* Each gives `object` back, which may be NULL. arena_take is for what g_free releases. */
void *arena_keep(arena_t *arena, void *object, GDestroyNotify release);
void *arena_take(arena_t *arena, void *object);
GStrv arena_strv(arena_t *arena, GStrv texts);

/* The arena owns what these give. Memory and new elements of an array start as zeros. */
#define ARENA_NEW(arena, type, count) ((type *)arena_take(arena, g_new0(type, count)))
#define ARENA_MAKE(arena, type, ...)                                                               \
    ((type *)arena_take(arena, g_memdup2(&(type){__VA_ARGS__}, sizeof(type))))
#define arena_path(arena, ...) ((char *)arena_take(arena, g_build_filename(__VA_ARGS__, NULL)))
char *arena_basename(arena_t *arena, const char *path);
char *arena_dirname(arena_t *arena, const char *path);
char *arena_prefix(arena_t *arena, const char *text, size_t bytes);
char *arena_text(arena_t *arena, const char *text);
char *arena_format(arena_t *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *arena_vformat(arena_t *arena, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);
GString *arena_string(arena_t *arena);
GArray *arena_array(arena_t *arena, size_t element_size);
GPtrArray *arena_pointers(arena_t *arena);

/* Hash tables that own neither keys nor values. The keys of arena_table are texts. */
GHashTable *arena_table(arena_t *arena);
GHashTable *arena_hashed(arena_t *arena, GHashFunc hash, GEqualFunc equal);

/* One copy for all equal texts, so that they can be compared by address. */
const char *arena_intern(arena_t *arena, const char *text);

/* Part of a C array. Like ARGS, it lasts as long as the enclosing block. */
typedef struct {
    const void *first;
    size_t count;
    size_t row_bytes;
} rows_t;

#define FIRST_ROWS(first, count) (&(const rows_t){first, count, sizeof *(first)})
#define ROWS(array) FIRST_ROWS(array, G_N_ELEMENTS(array))
#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The macros below take any of these as a list, and NULL as an empty one. */
typedef struct {
    enum {
        LIST_POINTERS, /* a GPtrArray: its items are its pointers */
        LIST_ELEMENTS, /* a GArray: its items are the addresses of its elements */
        LIST_ROWS,     /* ROWS or FIRST_ROWS: likewise */
        LIST_TEXTS,    /* a GStrv or ARGS: its items are the texts before the NULL */
        LIST_JSON,     /* a json_t: its items are those of an array; any other value has none */
    } kind;
    const void *items;
} list_t;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* clang-format off */
#define AS_LIST(list) ((list_t){_Generic(*(list), GPtrArray: LIST_POINTERS, GArray: LIST_ELEMENTS,  \
    rows_t: LIST_ROWS, char *: LIST_TEXTS, const char *: LIST_TEXTS, json_t: LIST_JSON), list})
#define ITEM_AT(list, index) list_item(AS_LIST(list), index)

/*
 * `EACH (const point_t, point, points)` runs its body with `const point_t *point` set to each item
 * of a list, which may grow meanwhile; `point_index` counts from 0. Only the middle loop repeats.
 * The others declare a name, and `break` leaves `goes_on` false, which ends all three.
 */
#define EACH(type, item, list)                                                                     \
    for (guint item##_index = 0, item##_goes_on = 1; item##_goes_on; item##_goes_on = 0)           \
        for (const list_t item##_list = AS_LIST(list);                                             \
             item##_goes_on && list_has(item##_list, item##_index); item##_index++)                \
            for (type *item = (item##_goes_on = 0, (type *)list_item(item##_list, item##_index));  \
                 !item##_goes_on; item##_goes_on = 1)

/* `FIND_BY(ROWS(kernels), const kernel_t, name, "tiled")`: the first with that text, or NULL. */
#define FIND_BY(list, type, member, text) ((type *)list_find(AS_LIST(list), text,                  \
    _Generic(((type *)NULL)->member, char *: offsetof(type, member),                               \
                                     const char *: offsetof(type, member))))

/*
 * `SORT_BY(rows, row_t, seconds, SORT_FALLING)` sorts either of GLib's arrays by a member that is
 * a double. Equal items keep their order, and NAN comes last.
 */
#define SORT_BY(array, type, member, order) _Generic(*(array),                                     \
    GPtrArray: pointers_sort_by, GArray: array_sort_by)(array,                                     \
    _Generic(((type *)NULL)->member, double: offsetof(type, member)), order)
/* clang-format on */

/* `APPEND(points, point_t, .x = 1)` adds to a GArray, and gives the new element's address. */
#define APPEND(array, type, ...) ((type *)array_append(array, &(type){__VA_ARGS__}))
/* NOLINTEND(bugprone-macro-parentheses) */

typedef enum { SORT_RISING, SORT_FALLING } sort_order_t;

/* What the macros above call. */
bool list_has(list_t list, size_t index);
void *list_item(list_t list, size_t index);
void *list_find(list_t list, const char *text, size_t offset);
int list_place(list_t list, const char *text);
void *array_item(const GArray *array, size_t index);
void *array_append(GArray *array, const void *element);
void array_sort_by(GArray *array, size_t offset, sort_order_t order);
void pointers_sort_by(GPtrArray *array, size_t offset, sort_order_t order);

#define IS_ONE_OF(text, ...) g_strv_contains(ARGS(__VA_ARGS__), text)

/* By strcmp, in any list of texts. The place counts from 0, and is -1 if the text is not there. */
#define texts_place(texts, text) list_place(AS_LIST(texts), text)
#define texts_contain(texts, text) (texts_place(texts, text) >= 0)
void texts_sort(GPtrArray *texts);

/* Put a double in its place among rising ones, unless it is there. */
void numbers_insert(GArray *numbers, double number);

/* The same texts with a NULL after them, as for an argv, until the array is changed. */
const char *const *texts_ended(GPtrArray *texts);

/* "a, b and c" from (texts, ", ", " and "). The caller owns it. */
char *texts_join(const GPtrArray *texts, const char *separator, const char *last_separator);

/* Append an item, after `separator` unless the list is still empty. */
void list_append(GString *list, const char *separator, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "s", or "" for one. */
const char *plural(size_t count);
