/* Chooses the instruction set, and whatever else depends on the CPU. */
#include "kernels/isa.h"

#include <string.h>

#if defined(__x86_64__)
#include "kernels/x86_features.h"

#include <cpuid.h>

static x86_features read_x86_features(void)
{
    x86_features cpu = {0};
    unsigned eax, ebx, ecx, edx;
    if (__get_cpuid(1, &eax, &ebx, &ecx, &edx))
        cpu.leaf1_ecx = ecx;
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx))
        cpu.leaf7_ebx = ebx;
    if (cpu.leaf1_ecx & X86_LEAF1_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(cpu.xcr0), "=d"(edx) : "c"(0));
    return cpu;
}
#endif

_Atomic(const kernel_isa *) kernel_isa_in_use;

static bool answers_to(const kernel_isa *isa, const char *name)
{
    return strcmp(name, "auto") == 0 || strcmp(name, isa->name) == 0;
}

/* Tries the best first. Returns NULL if none of that name can run here. */
static const kernel_isa *find_isa(const char *name)
{
#if defined(__x86_64__)
    const x86_features cpu = read_x86_features();
    if (x86_runs_avx512(cpu) && answers_to(&kernel_isa_avx512, name))
        return &kernel_isa_avx512;
    if (x86_runs_avx2(cpu) && answers_to(&kernel_isa_avx2, name))
        return &kernel_isa_avx2;
#elif defined(__aarch64__)
    if (answers_to(&kernel_isa_neon, name))
        return &kernel_isa_neon;
#endif
    return answers_to(&kernel_isa_scalar, name) ? &kernel_isa_scalar : NULL;
}

const kernel_isa *kernel_isa_first_use(void)
{
    /* A choice that another thread makes meanwhile must stand. */
    const kernel_isa *chosen = NULL, *best = find_isa("auto");
    return atomic_compare_exchange_strong(&kernel_isa_in_use, &chosen, best) ? best : chosen;
}

bool kernels_select(const char *name)
{
    const kernel_isa *isa = find_isa(name);
    if (isa)
        atomic_store_explicit(&kernel_isa_in_use, isa, memory_order_relaxed);
    return isa != NULL;
}

const char *kernels_selected(void)
{
    return kernel_isa_get()->name;
}

bool cpu_migrates_lines(void)
{
#if defined(__x86_64__)
    static _Atomic int known = -1; /* under a hypervisor, CPUID takes microseconds */
    int answer = atomic_load_explicit(&known, memory_order_relaxed);
    if (answer < 0) {
        unsigned vendor, signature, unused[3];
        __cpuid(0, unused[0], vendor, unused[1], unused[2]);
        __cpuid(1, signature, unused[0], unused[1], unused[2]);
        answer = x86_migrates_lines(vendor, signature);
        atomic_store_explicit(&known, answer, memory_order_relaxed);
    }
    return answer;
#else
    return false;
#endif
}
