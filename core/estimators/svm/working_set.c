#include "core/estimators/svm/working_set.h"

typedef struct {
    double urgency;
    uint32_t position;
} candidate;

/* The most urgent `size` so far, with the least urgent of them on top. */
typedef struct {
    size_t size;
    candidate items[WORKING_SET];
} shortlist;

static void replace_top(shortlist *s, candidate item) {
    size_t at = 0;
    for (size_t child = 1; child < s->size; at = child, child = 2 * child + 1) {
        child += child + 1 < s->size && s->items[child + 1].urgency < s->items[child].urgency;
        if (s->items[child].urgency >= item.urgency)
            break;
        s->items[at] = s->items[child];
    }
    s->items[at] = item;
}

static void add_most_urgent(working_set *w, const dual_problem *p, bool rising, size_t count, bool *marks) {
    shortlist best = {.size = count};
    for (size_t i = 0; i < count; i++)
        best.items[i].urgency = -INFINITY;
    double sign = rising ? -1 : 1;
    const double *bounds = rising ? p->high : p->low;
    for (uint32_t i = 0; i < p->count; i++) {
        /* A cheap test without branches rules out nearly all. */
        bool possible =
            (sign * p->gradient[i] + p->epsilon > best.items[0].urgency) & (p->coef[i] != bounds[i]);
        if (!possible || marks[i])
            continue;
        double urgency = sign * (p->gradient[i] + (rising ? rise_term(p, i) : fall_term(p, i)));
        if (urgency > best.items[0].urgency)
            replace_top(&best, (candidate){urgency, i});
    }
    for (size_t i = 0; i < count; i++) {
        if (best.items[i].urgency > -INFINITY) {
            w->positions[w->count++] = best.items[i].position;
            marks[best.items[i].position] = true;
        }
    }
}

void working_set_renew(working_set *w, const dual_problem *p, bool *marks) {
    if (p->count <= WORKING_SET) {
        for (w->count = 0; w->count < p->count; w->count++)
            w->positions[w->count] = (uint32_t)w->count;
        return;
    }
    uint32_t kept[WORKING_SET];
    size_t kept_count = 0;
    for (size_t i = 0; i < w->count && kept_count < WORKING_SET * 2 / 3; i++) {
        if (is_free(p, w->positions[i])) {
            kept[kept_count++] = w->positions[i];
            marks[w->positions[i]] = true;
        }
    }
    size_t room = WORKING_SET - kept_count;
    w->count = 0;
    add_most_urgent(w, p, true, room / 2, marks);
    add_most_urgent(w, p, false, room - w->count, marks);
    copy_bytes(w->positions + w->count, kept, kept_count * sizeof *kept);
    w->count += kept_count;
    for (size_t i = 0; i < w->count; i++)
        marks[w->positions[i]] = false;
}
