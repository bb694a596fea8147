/* words.h: answers and labels in words: which name or complexity a text gives, and whose it is. */
#pragma once

#include "common/common.h"

/* A label's letters and digits in lower case, so that "CIFAR-10" is "cifar10". Caller owns it. */
char *naming_key(const char *label);

/* "get" for "tensor_t<double>::get(int)", "exp" for "exp@@GLIBC_2.29". The caller owns it. */
char *naming_function(const char *symbol);

/* One spelling of one thing. */
typedef struct {
    const char *name;
    const char *spelling;
} spelling_t;

typedef struct {
    const char *name; /* NULL if it gives none, or leaves doubt */
    bool is_doubtful; /* it gives several, or denies one */
} named_t;

/* `spellings` is of spelling_t. The name may stand in a sentence, or be a C++ signature. */
named_t naming_find(const char *text, const GArray *spellings);

/*
 * A big-O expression in one spelling: "O(m*n + n)" and "Θ(2nm)" are both "mn". `text` may have a
 * remark around its one O(...). Variables are single letters. NULL if it is no sum of products of
 * powers and logarithms, or gives two. The caller owns the result.
 */
char *complexity_read(const char *text);

/* From "Name: ..." and "Student ID: ..." near the top; NULL if empty. The caller owns them. */
char *prose_student_name(const char *text);
char *prose_student_id(const char *text);

/* What people leave where they have no answer: "", "-", "n/a", "TODO", "Your answer here". */
bool prose_is_placeholder(const char *text);
