/* class.h: everybody whose work one run of `plab check` grades. */
#pragma once

#include "analysis/class/contents.h"
#include "analysis/class/student.h"

typedef struct {
    GPtrArray *students; /* of student_t */
    GPtrArray *notices;  /* about no one student */
    GPtrArray *pairs;    /* of similar_pair_t; NULL until the class is graded */
    bool is_class;       /* and not a lone submission; it may still have one student */
} class_t;

/* The caller owns the result. */
class_t *class_new(void);
void class_free(class_t *class);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(class_t, class_free)

/* Grade everybody, on all CPUs, and flag what only shows side by side. */
bool class_grade(class_t *class, const grader_t *grader, GError **error);

/*
 * Settle which of the answers for a person count: those for which anybody has a mark, whether from
 * a person or because that student's short answer could be read. So all have the same maximum.
 */
void class_count_questions(const class_t *class);

/* The commonest value of student_max_total(); NAN if nobody has one. */
double class_max_total(const class_t *class);
