#include "support/workers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    cobra_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool has_failed;
} task_list;

typedef struct {
    task_list *tasks;
    size_t number, failed_index;
    pthread_t thread;
    cobra_error error;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    task_list *tasks = self->tasks;
    for (size_t index; !tasks->has_failed && (index = tasks->next++) < tasks->count;) {
        if (!tasks->task(tasks->context, self->number, index, &self->error)) {
            self->failed_index = index;
            tasks->has_failed = true;
        }
    }
    return NULL;
}

bool cobra_run_tasks(cobra_task *task, void *context, size_t task_count, size_t worker_count,
                     cobra_error *error) {
    task_list tasks = {.task = task, .context = context, .count = task_count};
    worker *workers = calloc(worker_count, sizeof *workers);
    if (!workers)
        return cobra_out_of_memory(error);
    size_t started = 0;
    for (; started < worker_count; started++) {
        workers[started] = (worker){.tasks = &tasks, .number = started, .failed_index = SIZE_MAX};
        if (started && pthread_create(&workers[started].thread, NULL, work, &workers[started]))
            break;
    }
    work(&workers[0]);
    const worker *first = &workers[0];
    for (size_t i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        first = workers[i].failed_index < first->failed_index ? &workers[i] : first;
    }
    if (tasks.has_failed)
        *error = first->error;
    free(workers);
    return !tasks.has_failed;
}
