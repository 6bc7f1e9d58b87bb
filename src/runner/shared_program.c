#include "runner/shared_program.h"

#include <pthread.h>
#include <string.h>

struct SharedProgram {
    BytePool *pool;
    pthread_mutex_t lock;
    LIST(TargetModule) modules; /* without their paths */
    Program program;
    bool is_sound;
};

SharedProgram *shared_program_new(BytePool *pool) {
    SharedProgram *shared = memory_new(1, sizeof *shared);
    shared->pool = pool;
    pthread_mutex_init(&shared->lock, NULL);
    return shared;
}

void shared_program_free(SharedProgram *shared) {
    program_free(&shared->program);
    for (size_t i = 0; i < shared->modules.count; i++)
        byte_pool_release(shared->pool, shared->modules.items[i].table);
    free(shared->modules.items);
    pthread_mutex_destroy(&shared->lock);
    free(shared);
}

/* A damaged table is reported by each worker, when it then makes a program of its own. */
static void make_program(SharedProgram *shared, const Executor *executor) {
    shared->is_sound = true;
    for (size_t i = 0; shared->is_sound && i < executor_module_count(executor); i++) {
        const TargetModule *module = executor_module(executor, i);
        Bytes table = byte_pool_hold(shared->pool, module->table);
        LIST_ADD(&shared->modules, (TargetModule){.table = table, .placement = module->placement});
        Error error;
        shared->is_sound = program_add(&shared->program, table, &module->placement, &error);
    }
}

static bool has_same_modules(const SharedProgram *shared, const Executor *executor) {
    if (shared->modules.count != executor_module_count(executor))
        return false;
    for (size_t i = 0; i < shared->modules.count; i++) {
        const TargetModule *own = &shared->modules.items[i], *other = executor_module(executor, i);
        if (!bytes_equal(own->table, other->table) ||
            memcmp(&own->placement, &other->placement, sizeof own->placement) != 0)
            return false;
    }
    return true;
}

size_t shared_program_lend(SharedProgram *shared, const Executor *executor, Program *program) {
    pthread_mutex_lock(&shared->lock);
    if (!shared->modules.count)
        make_program(shared, executor);
    size_t count =
        shared->is_sound && has_same_modules(shared, executor) ? shared->modules.count : 0;
    if (count)
        *program = program_borrow(&shared->program);
    pthread_mutex_unlock(&shared->lock);
    return count;
}
