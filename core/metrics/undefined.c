#include "core/metrics/undefined.h"

const char *undefined_text(undefined_reason reason) {
    static const char *const texts[] = {
        [NO_SCORES] = "There are predicted labels, but no scores to rank the rows by.",
        [NO_PROBABILITIES] = "There are no probabilities.",
        [UNKNOWN_LABEL] = "Some rows have a label that the model gives no probability for.",
        [NEVER_PREDICTED] = "No row is predicted to be of the class that is judged.",
        [NEVER_OCCURS] = "No row is of the class that is judged.",
        [ONE_ACTUAL_CLASS] = "Every row is of the same class.",
        [ONE_PREDICTED_CLASS] = "Every row is predicted to be of the same class.",
        [CONSTANT_TARGET] = "Every row has the same target, so there is no variance to explain.",
        [OVERFLOWED] = "The values are too large, or too close together, to square.",
        [OUT_OF_DOMAIN] = "A target or a prediction is too low for the logarithm in this metric.",
        [NO_RATIO] = "A likelihood ratio needs rows of just two classes, and a divisor above zero.",
    };
    return texts[reason];
}

void explain_if_null(cJSON *object, const char *key, undefined_reason reason) {
    if (!cJSON_IsNull(json_get(object, key)))
        return;
    cJSON *reasons = json_get(object, "undefined");
    json_set_text(reasons ? reasons : json_add(object, "undefined", cJSON_CreateObject()), key,
                  undefined_text(reason));
}
