#include "base/team.h"

#include "base/arith.h"

static const double WATCH_SECONDS = 0.04;
static const double SPIN_SECONDS = 300e-6; /* waking a sleeper costs more than most gaps last */
static const double WORK_TO_SHARE = 4e4;
static const double WORK_TO_START = 2e6;

typedef struct ct_job {
    ct_task task;
    void *context;
    ptrdiff_t n_tasks;
    atomic_ptrdiff_t next;
} ct_job;

void ct_team_init(ct_team *team, int size, ct_isa isa, ct_watcher watcher, void *context) {
    *team = (ct_team){
        .size = (int)ct_clamp(size, 1, CT_MOST_THREADS),
        .isa = isa,
        .watcher = watcher,
        .watcher_context = context,
        .next_watch = os_seconds() + WATCH_SECONDS,
        .monitor = OS_MONITOR_INIT,
    };
}

void ct_fail(ct_team *team, ct_status status) {
    int none = CT_OK;
    atomic_compare_exchange_strong(&team->status, &none, (int)status);
}

static void watch(ct_team *team) {
    if (!team->watcher || !ct_ok(team))
        return;
    ptrdiff_t done = ct_min(team->done, team->total);
    if (team->watcher(team->watcher_context, team->stage, done, team->total))
        ct_fail(team, CT_STOPPED);
    team->next_watch = os_seconds() + WATCH_SECONDS;
}

bool ct_poll(ct_team *team, int worker) {
    if (worker == 0 && os_seconds() >= team->next_watch)
        watch(team);
    return ct_ok(team);
}

void ct_stage(ct_team *team, const char *stage, ptrdiff_t total) {
    if (team->stage) {
        team->done = team->total;
        watch(team);
    }
    team->stage = stage;
    team->total = total;
    team->done = 0;
    if (stage)
        watch(team);
}

static void run_tasks(ct_team *team, ct_job *job, int worker) {
    while (ct_poll(team, worker)) {
        ptrdiff_t task = atomic_fetch_add_explicit(&job->next, 1, memory_order_relaxed);
        if (task >= job->n_tasks)
            return;
        job->task(job->context, task, worker);
    }
}

static void await_news(ct_team *team, unsigned seen) {
    for (double end = os_seconds() + SPIN_SECONDS; os_seconds() < end; os_yield())
        if (team->generation != seen)
            return;
    os_lock(&team->monitor);
    team->n_asleep++;
    while (team->generation == seen)
        os_wait(&team->monitor);
    team->n_asleep--;
    os_unlock(&team->monitor);
}

static void announce(ct_team *team) {
    team->generation++;
    if (team->n_asleep) {
        os_lock(&team->monitor);
        os_wake_all(&team->monitor);
        os_unlock(&team->monitor);
    }
}

static void *serve(void *argument) {
    ct_team *team = argument;
    int worker = ++team->n_named;
    for (;;) {
        unsigned seen = team->generation;
        if (team->closing)
            return NULL;
        /* Busy before looking, so that the job cannot end while it is in use here. */
        team->n_busy++;
        ct_job *job = team->job;
        if (job)
            run_tasks(team, job, worker);
        team->n_busy--;
        await_news(team, seen);
    }
}

/* A thread that cannot be started leaves its share to the others. */
static void start_threads(ct_team *team, ptrdiff_t n_tasks) {
    while (team->n_started + 1 < ct_min(team->size, n_tasks) &&
           os_start(&team->threads[team->n_started], serve, team))
        team->n_started++;
}

static bool worth_sharing(ct_team *team, ptrdiff_t n_tasks, double work) {
    if (team->size == 1 || n_tasks < 2 || work < WORK_TO_SHARE)
        return false;
    team->work_alone += work;
    return team->work_alone >= WORK_TO_START;
}

bool ct_parallel(ct_team *team, ptrdiff_t n_tasks, double work, ct_task task, void *context) {
    ct_job job = {.task = task, .context = context, .n_tasks = n_tasks};
    if (!worth_sharing(team, n_tasks, work)) {
        run_tasks(team, &job, 0);
        return ct_ok(team);
    }
    team->job = &job;
    announce(team);
    start_threads(team, n_tasks);
    run_tasks(team, &job, 0);
    team->job = NULL;
    for (double end = os_seconds() + SPIN_SECONDS; team->n_busy; ct_poll(team, 0))
        os_seconds() < end ? os_yield() : os_nap();
    return ct_ok(team);
}

ct_status ct_team_finish(ct_team *team) {
    team->closing = true;
    announce(team);
    while (team->n_started)
        os_join(team->threads[--team->n_started]);
    team->closing = false;
    team->n_named = 0;
    team->work_alone = 0;
    ct_stage(team, NULL, 0);
    return (ct_status)atomic_exchange(&team->status, CT_OK);
}
