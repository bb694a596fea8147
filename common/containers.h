/* containers.h: an arena that owns things, and loops, sorts and joins over GLib's arrays. */
#pragma once

#include <glib.h>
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

/* The arena owns what these give. Memory and new elements of an array start as zeros. */
#define ARENA_NEW(arena, type, count) ((type *)arena_take(arena, g_new0(type, count)))
char *arena_text(arena_t *arena, const char *text);
char *arena_format(arena_t *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *arena_vformat(arena_t *arena, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);
GString *arena_string(arena_t *arena);
GArray *arena_array(arena_t *arena, size_t element_size);
GPtrArray *arena_pointers(arena_t *arena);
GHashTable *arena_hashed(arena_t *arena, GHashFunc hash, GEqualFunc equal);

/* For many short texts. Equal ones share one copy, so they can be compared by address. */
const char *arena_intern(arena_t *arena, const char *text);

/*
 * `EACH (const point_t, point, points)` runs its body with `const point_t *point` set to each
 * pointer of a GPtrArray, or to the address of each element of a GArray; `point_index` counts
 * from 0. NULL is an empty array. `array` is evaluated for every element. The inner loop only
 * declares the item: `break` leaves `goes_on` false, which ends the outer loop too.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH(type, item, array)                                                                    \
    for (guint item##_index = 0, item##_goes_on = 1;                                               \
         item##_goes_on && (array) && item##_index < (array)->len; item##_index++)                 \
        for (type *item = (item##_goes_on = 0, (type *)ITEM_AT(array, item##_index));              \
             !item##_goes_on; item##_goes_on = 1)

#define ITEM_AT(array, index)                                                                      \
    _Generic(*(array), GArray : array_item, GPtrArray : pointers_item)(array, index)

/*
 * `SORT_BY(rows, row_t, seconds, SORT_FALLING)` sorts either kind of array by a member that is a
 * double. Equal items keep their order, and NAN comes last.
 */
#define SORT_BY(array, type, member, order)                                                        \
    _Generic(*(array), GArray                                                                      \
             : array_sort_by, GPtrArray                                                            \
             : pointers_sort_by)(array,                                                            \
                                 _Generic(((type *)NULL)->member, double                           \
                                          : offsetof(type, member)),                               \
                                 order)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef enum {
    SORT_RISING,
    SORT_FALLING,
} sort_order_t;

/* What the macros above choose between. */
void *array_item(const GArray *array, guint index);
void *pointers_item(const GPtrArray *array, guint index);
void array_sort_by(GArray *array, size_t offset, sort_order_t order);
void pointers_sort_by(GPtrArray *array, size_t offset, sort_order_t order);

/* By strcmp. */
void texts_sort(GPtrArray *texts);

/* "a, b and c" from (texts, ", ", " and "). The caller owns it. */
char *texts_join(const GPtrArray *texts, const char *separator, const char *last_separator);

/* Append an item, after `separator` unless the list is still empty. */
void list_append(GString *list, const char *separator, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "s", or "" for one. */
const char *plural(size_t count);
