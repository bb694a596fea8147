/* questions.h: the questions of sheet.md, by its headings. */
#pragma once

#include "analysis/lab/loader.h"

void questions_load(loader_t *loader);

/* Sets the question of each answer that names one. */
void questions_assign(loader_t *loader);

/* Sets the lab's parts, once every answer has its question. */
void questions_list_parts(loader_t *loader);
