#include "core/jobs/task_runner.h"

#include "core/base/clock.h"

/* One run of a job from its start. */
typedef struct {
    fit_sharer sharer; /* first, so that a pointer to it is a pointer to the whole */
    task_source *source;
    size_t job, loops_passed;
    failure stop; /* why the run cannot go on; kept in case the job swallows the error */
} job_run;

typedef struct {
    const fit_loop *loop;
    size_t index;
} one_fit;

static status persist_fit(archive *ar, void *thing) {
    const one_fit *fit = thing;
    return fit->loop->persist(ar, fit->loop->argument, fit->index);
}

static const archive_kind fit_archive = {"FITDFITS", MODEL_FORMAT, "fit", persist_fit};

static status refuse_divergence(ctx *cx) {
    return fail(cx, E_INTERNAL,
                "Two machines planned different fits for this job. Give them the same build of fitd, and the "
                "same --simd.");
}

typedef struct {
    const fit_loop *loop;
    const task *task;
    bool *fitted_here;
} batch;

static status fit_one(ctx *cx, void *argument, size_t offset) {
    const batch *b = argument;
    const fit_loop *loop = b->loop;
    size_t index = b->task->first + offset;
    if (b->fitted_here[index])
        return OK;
    TRY(loop->fit(cx, loop->argument, index));
    const failure *shortage = loop->memory_failure ? loop->memory_failure(loop->argument, index) : NULL;
    if (shortage && !b->task->last_resort) {
        cx->error = *shortage;
        return E_MEMORY;
    }
    b->fitted_here[index] = true;
    return OK;
}

/* Fits that lack memory side by side may still have enough one at a time. */
static status fit_batch(ctx *cx, batch *b) {
    size_t count = b->task->end - b->task->first;
    ctx quiet = ctx_stage(cx, 0, 0);
    status result = parallel_for(&quiet, count, fit_one, b);
    if (result == E_MEMORY && MIN(count, parallel_width(cx)) > 1) {
        quiet.pool = NULL;
        result = parallel_for(&quiet, count, fit_one, b);
    }
    return ctx_adopt(cx, &quiet, result);
}

static status run_batch(ctx *cx, task_source *source, const fit_loop *loop, bool *fitted_here) {
    const task *t = &source->task;
    if (t->loop_size != loop->count || t->first >= t->end || t->end > loop->count)
        return refuse_divergence(cx);
    double start = clock_seconds();
    TRY(fit_batch(cx, &(batch){loop, t, fitted_here}));
    double seconds = (clock_seconds() - start) * (double)MIN(t->end - t->first, parallel_width(cx));
    BUFFER(list, cx);
    for (size_t index = t->first; index < t->end; index++) {
        BUFFER(saved, cx);
        TRY(archive_save(cx, &fit_archive, &(one_fit){loop, index}, &saved));
        fit_list_add(&list, buffer_span(&saved));
    }
    TRY(buffer_status(cx, &list));
    TRY(json_check_whole(cx));
    return source->exchange(cx, source, &(task_outcome){OUTCOME_FITS, buffer_span(&list), seconds});
}

static status load_fits(ctx *cx, const job_run *run, const fit_loop *loop, const bool *fitted_here) {
    for (size_t index = 0; index < loop->count;) {
        if (fitted_here[index]) {
            index++;
            continue;
        }
        BUFFER(page, cx);
        TRY(run->source->read_fits(cx, run->source, run->loops_passed, index, &page));
        span list = buffer_span(&page), saved;
        if (!list.size)
            return refuse_divergence(cx);
        for (; list.size && index < loop->count; index++) {
            TRY(fit_list_take(cx, &list, &saved));
            if (!fitted_here[index])
                TRY(archive_load(cx, &fit_archive, saved, loop->keep, &(one_fit){loop, index}));
        }
    }
    return OK;
}

static status pass_loop(ctx *cx, job_run *run, const fit_loop *loop) {
    SCRATCH(tmp, cx);
    task_source *source = run->source;
    const task *t = &source->task;
    bool *fitted_here = TRY_NEW(cx, tmp, bool, loop->count);
    task_outcome reached = {OUTCOME_LOOP, .loop_size = loop->count, cx->progress_from, cx->progress_span};
    while (t->loop == run->loops_passed) {
        TRY(t->loop_size ? run_batch(cx, source, loop, fitted_here) : source->exchange(cx, source, &reached));
        source->moved_on = !t->id || t->job != run->job || t->loop < run->loops_passed;
        if (source->moved_on)
            return fail(cx, E_CANCELLED, "The rest of the job is with other machines.");
    }
    TRY(load_fits(cx, run, loop, fitted_here));
    run->loops_passed++;
    return OK;
}

static status share_loop(ctx *cx, fit_sharer *sharer, const fit_loop *loop) {
    job_run *run = (job_run *)sharer;
    status result = run->stop.code;
    if (result == OK && (result = pass_loop(cx, run, loop)) != OK) {
        run->stop = cx->error;
        run->stop.code = result;
    }
    if (result != OK)
        cx->error = run->stop;
    return result;
}

status tasks_run(ctx *cx, task_source *source, const job_kind *kind, const void *plan, arena *model_memory,
                 job_output *out) {
    job_run run = {{share_loop}, source, source->task.job};
    ctx sharing = *cx;
    sharing.sharer = &run.sharer;
    source->moved_on = false;
    status result = ctx_adopt(cx, &sharing, kind->run(&sharing, plan, model_memory, out));
    if (run.stop.code != OK) {
        cx->error = run.stop;
        return run.stop.code;
    }
    TRY(result);
    return source->task.loop == run.loops_passed && !source->task.loop_size ? OK : refuse_divergence(cx);
}
