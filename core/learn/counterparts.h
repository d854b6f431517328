/* What to use in place of a scikit-learn, XGBoost, LightGBM or CatBoost class that fitd lacks. */
#pragma once

/* A sentence of advice, or NULL for a name that is none of those. */
const char *counterpart_advice(const char *name);
