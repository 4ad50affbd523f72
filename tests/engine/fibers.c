/* A switch keeps the registers of both sides, the stack is aligned and as deep as promised, and a
 * fiber goes on wherever it is resumed. */
#include "base/fiber.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 100 };

static struct fiber *fiber;
static double fiber_result;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "failed: %s\n", what);
        _Exit(1);
    }
}

/* Keeps more integers and doubles alive across `pause` than there are callee-saved registers. */
static __attribute__((noinline)) double churn(uint64_t seed, void (*pause)(struct fiber *))
{
    uint64_t words[12];
    double reals[10];
    for (size_t i = 0; i < LENGTH(words); i++)
        words[i] = seed + i;
    for (size_t i = 0; i < LENGTH(reals); i++)
        reals[i] = (double)(seed * i);
    for (int round = 0; round < ROUNDS; round++) {
        if (pause)
            pause(fiber);
#pragma GCC unroll 12
        for (size_t i = 0; i < LENGTH(words); i++)
            words[i] = 3 * words[i] + words[(i + 1) % LENGTH(words)];
#pragma GCC unroll 10
        for (size_t i = 0; i < LENGTH(reals); i++)
            reals[i] = (reals[(i + 1) % LENGTH(reals)] + (double)(words[i] >> 40)) / 2;
    }
    return reals[0];
}

static __attribute__((noinline)) void use_the_stack(void)
{
    _Alignas(16) volatile char deep[MIB];
    volatile uintptr_t address = (uintptr_t)deep;
    require(address % 16 == 0, "the stack is aligned");
    for (size_t i = 0; i < sizeof deep; i += PAGE_BYTES)
        deep[i] = 1;
}

static void run(struct fiber *self)
{
    require(self == fiber, "the fiber is given itself");
    use_the_stack();
    for (uint64_t seed = 1;; seed++) {
        fiber_result = churn(seed, fiber_suspend);
        fiber_suspend(self);
    }
}

static void *drive(void *seed_of_fiber)
{
    require(churn(99, fiber_resume) == churn(99, NULL), "the resumer keeps its registers");
    fiber_resume(fiber);
    require(fiber_result == churn(*(uint64_t *)seed_of_fiber, NULL),
            "the fiber keeps its registers");
    return NULL;
}

int main(void)
{
    pthread_t other;
    require(fiber_create(run, &fiber) == ANAX_OK, "a fiber is made");
    drive(&(uint64_t){1});
    require(pthread_create(&other, NULL, drive, &(uint64_t){2}) == 0, "a thread starts");
    pthread_join(other, NULL);
    drive(&(uint64_t){3});
    fiber_destroy(fiber);
    return 0;
}
