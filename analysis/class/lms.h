/* lms.h: whose files are whose, in a download from Canvas or Gradescope. */
#pragma once

#include "analysis/class/class.h"

/* If these paths are such a download, add its students and set class->is_class. */
bool lms_add_students(class_t *class, const GPtrArray *paths, GError **error);
