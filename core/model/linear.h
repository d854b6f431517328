/* The linear form: output = link(x . coef + intercept). */
#pragma once

#include "core/model/outputs.h"
#include "core/model/predictor.h"

typedef struct {
    size_t classes, width;
    double *coef;      /* score_count(classes) x width, row by row */
    double *intercept; /* score_count(classes) */
    link_function link;
} linear_model;

extern const model_form linear_form;

/* NULL if it has another form. */
static inline const linear_model *linear_of(const predictor *p) {
    return p->form == &linear_form ? p->model : NULL;
}

/* Persists all but the link. */
status linear_persist_coefficients(archive *, linear_model *);
