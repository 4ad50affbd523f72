/* Serving Fortran. Its bindings convert handles and sentinels and then call MPI's C functions, but
 * many by their PMPI_ names, which bypass the layer. So the bindings' imports of those names are
 * bound to the layer's functions instead. Unlike wrappers of our own, that holds for mpif.h and
 * both modules, and for every compiler's names and sentinels. */
#include "layer.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The relocations that give a function's address. */
#ifdef __aarch64__
enum { CALLED = R_AARCH64_JUMP_SLOT, ADDRESSED = R_AARCH64_GLOB_DAT };
#else
enum { CALLED = R_X86_64_JUMP_SLOT, ADDRESSED = R_X86_64_GLOB_DAT };
#endif

struct layer {
    void *handle;
    const void *base;
};

static bool is_binding(const char *path)
{
    const char *name = strrchr(path, '/');
    return name && (strstr(name, "/libmpi_mpifh") || strstr(name, "/libmpi_usempi") ||
                    strstr(name, "/libmpifort") || strstr(name, "/libmpichfort"));
}

/* NULL unless the layer itself, not the MPI that it loads, defines the function. */
static void *stand_in_for(const struct layer *layer, const char *import)
{
    Dl_info about;
    void *function = strncmp(import, "PMPI_", 5) == 0 ? dlsym(layer->handle, import + 1) : NULL;
    return function && dladdr(function, &about) && about.dli_fbase == layer->base ? function : NULL;
}

/* Some loaders have already added the library's base to the addresses in its dynamic section. */
static void *address_in(const struct dl_phdr_info *library, Elf64_Addr address)
{
    const Elf64_Addr base = library->dlpi_addr;
    return (void *)(address < base ? base + address : address); // NOLINT(performance-no-int-to-ptr)
}

/* An empty one if the library has none of that type. */
static Elf64_Phdr segment_of(const struct dl_phdr_info *library, Elf64_Word type)
{
    for (int i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == type)
            return library->dlpi_phdr[i];
    return (Elf64_Phdr){0};
}

/* 0 if the dynamic section has no such entry. */
static Elf64_Xword entry_of(const struct dl_phdr_info *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = address_in(library, segment_of(library, PT_DYNAMIC).p_vaddr);
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static void rebind_table(const struct layer *layer, const struct dl_phdr_info *library,
                         Elf64_Sxword table_tag, Elf64_Sxword size_tag)
{
    const Elf64_Sym *symbols = address_in(library, entry_of(library, DT_SYMTAB));
    const char *names = address_in(library, entry_of(library, DT_STRTAB));
    const Elf64_Rela *table = address_in(library, entry_of(library, table_tag));
    const size_t count = entry_of(library, size_tag) / sizeof *table;
    for (const Elf64_Rela *each = table; each < table + count; each++) {
        if (ELF64_R_TYPE(each->r_info) != CALLED && ELF64_R_TYPE(each->r_info) != ADDRESSED)
            continue;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(each->r_info)];
        /* MPICH's bindings also define PMPI_ names, in capitals, which are Fortran's. */
        void *function =
            symbol->st_shndx == SHN_UNDEF ? stand_in_for(layer, names + symbol->st_name) : NULL;
        if (function)
            *(void **)address_in(library, each->r_offset) = function;
    }
}

/* Sets the access to the pages that the loader made read-only after filling them in. A rank that
 * went on without would take another path than the rest. */
static void protect_imports(const struct dl_phdr_info *library, int access)
{
    const Elf64_Phdr fixed = segment_of(library, PT_GNU_RELRO);
    const Elf64_Addr mask = -(Elf64_Addr)sysconf(_SC_PAGESIZE);
    const Elf64_Addr start = fixed.p_vaddr & mask, end = (fixed.p_vaddr + fixed.p_memsz) & mask;
    if (mprotect(address_in(library, start), end - start, access) == 0)
        return;
    complain("cannot take over the calls of %s: %s; run without the preload", library->dlpi_name,
             strerror(errno));
    exit(EXIT_FAILURE);
}

static int rebind(struct dl_phdr_info *library, size_t size, void *layer)
{
    (void)size;
    if (!is_binding(library->dlpi_name))
        return 0;
    protect_imports(library, PROT_READ | PROT_WRITE);
    rebind_table(layer, library, DT_JMPREL, DT_PLTRELSZ);
    rebind_table(layer, library, DT_RELA, DT_RELASZ);
    protect_imports(library, PROT_READ);
    return 0;
}

__attribute__((constructor)) static void rebind_fortran(void)
{
    Dl_info own;
    if (!dladdr(&private_world, &own))
        return;
    struct layer layer = {dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD), own.dli_fbase};
    if (!layer.handle)
        return;
    dl_iterate_phdr(rebind, &layer);
    dlclose(layer.handle);
}
