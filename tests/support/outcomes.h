/* For tests of the prediction log: customers who may churn, and models of them. */
#pragma once

#include "tests/support/serving.h"

#define CHURN "'name':'churn','dataset':'customers','target':'y','estimator':'LogisticRegression'"

/* A CSV of `rows` customers, with the ids c`first` and on. The same id always has the same row. Its columns
 * are id, weak, strong and y. */
span customers(size_t first, size_t rows);

/* Uploads customers 0 to 999. churn@1 is live and knows only `weak`; churn@2 also knows `strong`. */
fitd *with_churn(fitd *);

/* Posts a table as it is. Checks the status, and gives the JSON. */
const cJSON *post_table(fitd *, long code, const char *path, span table);

/* Both use the column "id" of the table, and the bare name churn. */
const cJSON *predict_with_ids(fitd *, span table);
const cJSON *send_outcomes(fitd *, span table);

/* A count from a version's live metrics: "rows", "recorded" or "dropped". */
size_t live_count(fitd *, const char *ref, const char *count);
