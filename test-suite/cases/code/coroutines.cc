// Generators, symmetric transfer, a change of thread, and destruction while suspended.
#include <coroutine>
#include <pthread.h>

#include "tally.h"

using Handle = std::coroutine_handle<>;

struct Task {
    struct promise_type {
        struct Finish : std::suspend_always {
            Handle await_suspend(std::coroutine_handle<promise_type> self) noexcept {
                return self.promise().waiter;
            }
        };

        Task get_return_object() { return {decltype(handle)::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        Finish final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(long next) noexcept {
            value = next;
            return {};
        }
        void return_void() noexcept {}
        void unhandled_exception() noexcept { value = -1; }

        Handle waiter = std::noop_coroutine();
        long value = 0;
    };

    ~Task() { handle.destroy(); }
    bool await_ready() noexcept { return false; }
    Handle await_suspend(Handle waiter) noexcept {
        handle.promise().waiter = waiter;
        return handle;
    }
    void await_resume() noexcept {}

    std::coroutine_handle<promise_type> handle;
};

NOINLINE void released() {
    ENTER();
}

struct Resource {
    ~Resource() { released(); }
};

NOINLINE Task generate(long count) {
    ENTER();
    Resource held;
    for (long i = 0; i < count; i++) {
        if (i % 3)
            MARK();
        co_yield i;
        if (i & 1)
            MARK();
    }
    MARK();
    if (count == 3)
        throw count;
}

NOINLINE long consume(long count, long most) {
    Task task = generate(count);
    long sum = 0;
    for (; most && !task.handle.done(); most--) {
        task.handle.resume();
        sum += task.handle.promise().value;
        MARK();
    }
    return sum;
}

NOINLINE Task child(long value) {
    ENTER();
    if (value & 1)
        MARK();
    co_return;
}

// Each transfer that kept a frame would take this past the end of the stack.
NOINLINE Task parent(long children) {
    ENTER();
    for (long i = 0; i < children; i++) {
        co_await child(i);
        MARK();
    }
}

static pthread_barrier_t both_running;

// Two second halves run at once, so updates would be lost in the counters of the first thread.
NOINLINE Task migrate(long rounds) {
    ENTER();
    for (int half = 0; half < 2; half++) {
        pthread_barrier_wait(&both_running);
        for (long i = 0; i < rounds; i++)
            if (i % 4)
                MARK();
        co_yield half;
    }
}

static void *resume(void *task) {
    static_cast<Task *>(task)->handle.resume();
    return nullptr;
}

static void *only_wait(void *) {
    pthread_barrier_wait(&both_running);
    return nullptr;
}

static void beside(void *(*work)(void *), Task *other, Task &own) {
    pthread_t thread;
    pthread_create(&thread, nullptr, work, other);
    own.handle.resume();
    pthread_join(thread, nullptr);
}

int main() {
    for (long count = 0; count < opaque(8); count++)
        printf("%ld %ld\n", consume(count, 100), consume(count, 2));
    parent(opaque(300000)).handle.resume();

    pthread_barrier_init(&both_running, nullptr, 2);
    Task moving = migrate(opaque(200000)), staying = migrate(opaque(200000));
    beside(only_wait, nullptr, moving);
    beside(only_wait, nullptr, staying);
    beside(resume, &moving, staying);
}
