/* XGBoost's JSON model, as save_model("model.json") writes it. */
#pragma once

#include "core/interchange/booster.h"

/* The booster borrows from the text. */
status xgboost_read(ctx *, span text, arena *keep, booster *out);
