/* givens.h: one student's values of a lab's givens, the same whenever they are drawn. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/lab/lab.h"

typedef struct {
    const lab_t *lab;
    char *student;    /* may be NULL */
    GPtrArray *texts; /* by the given's index; NULL for one that needs a student */
} givens_t;

/* From a hash of the lab's name, the given's name and the ID. The caller owns the result. */
givens_t *givens_draw(const lab_t *lab, const char *student);
void givens_free(givens_t *givens);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(givens_t, givens_free)

/* Letter case and spaces do not tell students apart. */
bool givens_same_student(const char *one, const char *other);

/* False, with the remedy, if the lab needs an ID and has none, or a sheet could not hold it. */
bool givens_check_student(const lab_t *lab, const char *student, GError **error);

/* NAN if it is not drawn, or no number. */
double givens_number(const givens_t *givens, const lab_given_t *given);

/* With the value in place of every {given} that is drawn. The caller owns it. */
char *givens_expand(const givens_t *givens, const char *text);

/* One of the lab's lines "group.key = value". */
bool givens_apply_setting(const givens_t *givens, const char *line, config_t *config,
                          GError **error);
