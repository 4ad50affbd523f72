#include "base/fiber.h"

#include "base/error.h"

#include <sys/mman.h>

/* Weak, so that they are found when only the program was built with a sanitizer. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
#define WEAK __attribute__((weak, visibility("default")))
WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *size);
WEAK void __asan_unpoison_memory_region(const volatile void *address, size_t size);
WEAK void *__tsan_get_current_fiber(void);
WEAK void *__tsan_create_fiber(unsigned flags);
WEAK void __tsan_destroy_fiber(void *fiber);
WEAK void __tsan_switch_to_fiber(void *fiber, unsigned flags);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

#define GUARD_BYTES (64 * KIB)
#define STACK_BYTES (MIB + 64 * KIB)

/* The frame that fiber_switch.S pops, in words, and where it holds what fiber_entry needs. */
#if defined(__x86_64__)
enum { FRAME_WORDS = 9, FRAME_FUNCTION = 4, FRAME_ARGUMENT = 3, FRAME_RETURN = 6 };
#elif defined(__aarch64__)
enum { FRAME_WORDS = 20, FRAME_FUNCTION = 0, FRAME_ARGUMENT = 1, FRAME_RETURN = 11 };
#else
#error "Anax runs on x86-64 and AArch64"
#endif

void fiber_switch(void **save_stack_pointer, void *stack_pointer);
void fiber_entry(void);

struct context {
    void *stack_pointer;
    const void *bottom; /* the rest is for sanitizers */
    size_t bytes;
    void *tsan;
};

/* Lives at the top of its own stack. */
struct fiber {
    _Alignas(64) struct context own;
    struct context resumer;
    void (*run)(struct fiber *fiber);
    char *mapping;
};

static ALWAYS_INLINE void switch_context(struct context *from, struct context *to)
{
    void *fake_stack = NULL;
    void *const stack_pointer = to->stack_pointer;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, to->bottom, to->bytes);
    if (__tsan_switch_to_fiber) {
        from->tsan = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->tsan, 0);
    }
    fiber_switch(&from->stack_pointer, stack_pointer);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, &to->bottom, &to->bytes);
}

static void start(struct fiber *fiber)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &fiber->resumer.bottom, &fiber->resumer.bytes);
    fiber->run(fiber);
}

anax_status fiber_create(void (*run)(struct fiber *fiber), struct fiber **fiber)
{
    char *mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return FAIL_ERRNO("map a stream's stack");
    if (mprotect(mapping, GUARD_BYTES, PROT_NONE) != 0) {
        const anax_status status = FAIL_ERRNO("guard a stream's stack");
        munmap(mapping, GUARD_BYTES + STACK_BYTES);
        return status;
    }
    struct fiber *made = (struct fiber *)(mapping + GUARD_BYTES + STACK_BYTES) - 1;
    uintptr_t *frame = (uintptr_t *)made - FRAME_WORDS;
    frame[FRAME_FUNCTION] = (uintptr_t)start;
    frame[FRAME_ARGUMENT] = (uintptr_t)made;
    frame[FRAME_RETURN] = (uintptr_t)fiber_entry;
    *made = (struct fiber){
        .own = {frame, mapping + GUARD_BYTES, STACK_BYTES,
                __tsan_create_fiber ? __tsan_create_fiber(0) : NULL},
        .run = run,
        .mapping = mapping,
    };
    *fiber = made;
    return ANAX_OK;
}

void fiber_destroy(struct fiber *fiber)
{
    if (__tsan_destroy_fiber)
        __tsan_destroy_fiber(fiber->own.tsan);
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(fiber->own.bottom, STACK_BYTES);
    munmap(fiber->mapping, GUARD_BYTES + STACK_BYTES);
}

void fiber_resume(struct fiber *fiber)
{
    switch_context(&fiber->resumer, &fiber->own);
}

void fiber_suspend(struct fiber *fiber)
{
    switch_context(&fiber->own, &fiber->resumer);
}
