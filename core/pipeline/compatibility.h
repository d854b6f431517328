/* Whether calls that were written for the live version of a model mean the same to its successor.
 * `live` is the live version's document, or NULL if there is none. */
#pragma once

#include "core/pipeline/problem.h"

/* A request's "promote": true, false or "force". */
#define PROMOTE_PARAM(owner)                                                                                 \
    MIXED(owner, promote, FORM_FLAG | FORM_WORD),                                                            \
        .words = WORDS("force"), .fallback = {FORM_FLAG, .number = false},                                   \
        .doc =                                                                                               \
            "Point the bare name at the new version, unless that would change what a call means. \"force\" " \
            "does so regardless. The first version is always promoted."

#define IF_BETTER "if_better"

/* The same where there are held-out rows to compare on. */
#define TRAINING_PROMOTE_PARAM(owner)                                                                        \
    MIXED(owner, promote, FORM_FLAG | FORM_WORD),                                                            \
        .words = WORDS("force", IF_BETTER), .fallback = {FORM_FLAG, .number = false},                        \
        .doc =                                                                                               \
            "Point the bare name at the new version, unless that would change what a call means. \"force\" " \
            "does so regardless, and \"if_better\" only if it clearly beats the live version on its "        \
            "held-out "                                                                                      \
            "rows. The first version is always promoted."

enum { PROMOTE_FORCE, PROMOTE_IF_BETTER };

static inline bool promote_is_if_better(param_value promote) {
    return promote.form == FORM_WORD && promote.word == PROMOTE_IF_BETTER;
}

static inline bool promote_is_forced(param_value promote) {
    return promote.form == FORM_WORD && promote.word == PROMOTE_FORCE;
}

static inline bool promote_is_checked(param_value promote) {
    return (promote.form == FORM_FLAG && promote.number != 0) || promote_is_if_better(promote);
}

/* E_INCOMPATIBLE if a call that works today would silently mean something else to the model whose summary is
 * `next`. Changes that make a call fail, or that it can ignore, are warned of. */
status compatibility_check(ctx *, const cJSON *live, const cJSON *next);

/* The same for the model that a problem will give. */
status compatibility_check_problem(ctx *, const cJSON *live, const problem *);

/* Gives the problem the live version's positive class, if that is one of its two. */
void compatibility_keep_positive(const cJSON *live, problem *);
