#include "common/common.h"

typedef struct {
    void *object;
    GDestroyNotify release;
} kept_t;

struct arena {
    GMutex lock;
    GArray *kept;           /* of kept_t */
    GStringChunk *interned; /* NULL until it is needed */
};

arena_t *arena_new(void)
{
    arena_t *const arena = g_new0(arena_t, 1);
    g_mutex_init(&arena->lock);
    arena->kept = g_array_new(false, false, sizeof(kept_t));
    return arena;
}

void arena_free(arena_t *arena)
{
    if (!arena)
        return;
    for (guint i = arena->kept->len; i-- > 0;) {
        const kept_t *const kept = array_item(arena->kept, i);
        kept->release(kept->object);
    }
    g_array_unref(arena->kept);
    g_clear_pointer(&arena->interned, g_string_chunk_free);
    g_mutex_clear(&arena->lock);
    g_free(arena);
}

void *arena_keep(arena_t *arena, void *object, GDestroyNotify release)
{
    if (!object)
        return NULL;
    const kept_t kept = {object, release};
    g_mutex_lock(&arena->lock);
    g_array_append_val(arena->kept, kept);
    g_mutex_unlock(&arena->lock);
    return object;
}

void *arena_take(arena_t *arena, void *object)
{
    return arena_keep(arena, object, g_free);
}

GStrv arena_strv(arena_t *arena, GStrv texts)
{
    return arena_keep(arena, texts, (GDestroyNotify)g_strfreev);
}

char *arena_text(arena_t *arena, const char *text)
{
    return arena_take(arena, g_strdup(text));
}

char *arena_prefix(arena_t *arena, const char *text, size_t bytes)
{
    return arena_take(arena, g_strndup(text, bytes));
}

char *arena_basename(arena_t *arena, const char *path)
{
    return arena_take(arena, g_path_get_basename(path));
}

char *arena_dirname(arena_t *arena, const char *path)
{
    return arena_take(arena, g_path_get_dirname(path));
}

char *arena_vformat(arena_t *arena, const char *format, va_list arguments)
{
    return arena_take(arena, g_strdup_vprintf(format, arguments));
}

char *arena_format(arena_t *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

static void string_free(void *string)
{
    g_string_free(string, true);
}

GString *arena_string(arena_t *arena)
{
    return arena_keep(arena, g_string_new(NULL), string_free);
}

GArray *arena_array(arena_t *arena, size_t element_size)
{
    return arena_keep(arena, g_array_new(false, true, (guint)element_size),
                      (GDestroyNotify)g_array_unref);
}

GPtrArray *arena_pointers(arena_t *arena)
{
    return arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GHashTable *arena_hashed(arena_t *arena, GHashFunc hash, GEqualFunc equal)
{
    return arena_keep(arena, g_hash_table_new(hash, equal), (GDestroyNotify)g_hash_table_unref);
}

GHashTable *arena_table(arena_t *arena)
{
    return arena_hashed(arena, g_str_hash, g_str_equal);
}

const char *arena_intern(arena_t *arena, const char *text)
{
    g_mutex_lock(&arena->lock);
    if (!arena->interned)
        arena->interned = g_string_chunk_new(1 << 12);
    const char *const copy = g_string_chunk_insert_const(arena->interned, text);
    g_mutex_unlock(&arena->lock);
    return copy;
}

/* Lists */

bool list_has(list_t list, size_t index)
{
    if (!list.items)
        return false;
    switch (list.kind) {
    case LIST_POINTERS:
        return index < ((const GPtrArray *)list.items)->len;
    case LIST_ELEMENTS:
        return index < ((const GArray *)list.items)->len;
    case LIST_ROWS:
        return index < ((const rows_t *)list.items)->count;
    default:
        return list_item(list, index) != NULL;
    }
}

void *list_item(list_t list, size_t index)
{
    const rows_t *const rows = list.items;
    switch (list.kind) {
    case LIST_POINTERS:
        return ((const GPtrArray *)list.items)->pdata[index];
    case LIST_ELEMENTS:
        return array_item(list.items, index);
    case LIST_ROWS:
        return (char *)rows->first + index * rows->row_bytes;
    case LIST_TEXTS:
        return ((char *const *)list.items)[index];
    default:
        return json_array_get(list.items, index);
    }
}

void *list_find(list_t list, const char *text, size_t offset)
{
    for (size_t i = 0; text && list_has(list, i); i++) {
        void *const item = list_item(list, i);
        if (g_strcmp0(G_STRUCT_MEMBER(const char *, item, offset), text) == 0)
            return item;
    }
    return NULL;
}

int list_place(list_t list, const char *text)
{
    for (size_t i = 0; list_has(list, i); i++) {
        if (strcmp(list_item(list, i), text) == 0)
            return (int)i;
    }
    return -1;
}

void *array_item(const GArray *array, size_t index)
{
    return array->data + index * g_array_get_element_size((GArray *)array);
}

void *array_append(GArray *array, const void *element)
{
    g_array_append_vals(array, element, 1);
    return array_item(array, array->len - 1);
}

typedef struct {
    size_t offset;
    sort_order_t order;
} sort_key_t;

static int compare_elements(const void *a, const void *b, void *context)
{
    const sort_key_t *const key = context;
    const double x = G_STRUCT_MEMBER(const double, a, key->offset);
    const double y = G_STRUCT_MEMBER(const double, b, key->offset);
    if (isnan(x) || isnan(y))
        return !isnan(y) - !isnan(x);
    const int rising = (x > y) - (x < y);
    return key->order == SORT_RISING ? rising : -rising;
}

static int compare_pointed_at(const void *a, const void *b, void *key)
{
    return compare_elements(*(const void *const *)a, *(const void *const *)b, key);
}

void array_sort_by(GArray *array, size_t offset, sort_order_t order)
{
    g_array_sort_with_data(array, compare_elements, &(sort_key_t){offset, order});
}

void pointers_sort_by(GPtrArray *array, size_t offset, sort_order_t order)
{
    g_ptr_array_sort_with_data(array, compare_pointed_at, &(sort_key_t){offset, order});
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void texts_sort(GPtrArray *texts)
{
    g_ptr_array_sort(texts, compare_texts);
}

void numbers_insert(GArray *numbers, double number)
{
    guint place = 0;
    while (place < numbers->len && g_array_index(numbers, double, place) < number)
        place++;
    if (place == numbers->len || g_array_index(numbers, double, place) > number)
        g_array_insert_val(numbers, place, number);
}

const char *const *texts_ended(GPtrArray *texts)
{
    g_ptr_array_add(texts, NULL);
    texts->len--;
    return (const char *const *)texts->pdata;
}

char *texts_join(const GPtrArray *texts, const char *separator, const char *last_separator)
{
    GString *const joined = g_string_new(NULL);
    EACH (const char, text, texts) {
        if (text_index > 0)
            g_string_append(joined, text_index + 1 == texts->len ? last_separator : separator);
        g_string_append(joined, text);
    }
    return g_string_free(joined, false);
}

void list_append(GString *list, const char *separator, const char *format, ...)
{
    if (list->len > 0)
        g_string_append(list, separator);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(list, format, arguments);
    va_end(arguments);
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
