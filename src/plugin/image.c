#include "plugin/image.h"

#include "plugin/layout.h"

#include <dlfcn.h>
#include <sys/mman.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U /* since Linux 6.3, where memory files may be unfit for code without it */
#endif

enum { LOADED_NAME_BYTES = 64 };

struct image {
    struct image *next;
    struct hex digest;
    void *library;
    char loaded_name[LOADED_NAME_BYTES];
    char path[];
};

/* It only grows, so it can be read at any time. */
static struct image *_Atomic images;

static anax_status seal(const char *path, struct bytes content, int *file)
{
    const unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
    const struct path label = path_of("%.200s", file_name_of(path));
    *file = memfd_create(label.chars, flags | MFD_EXEC);
    if (*file < 0 && errno == EINVAL)
        *file = memfd_create(label.chars, flags);
    if (*file < 0 || !write_all(*file, content) ||
        fcntl(*file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) != 0)
        return FAIL_ERRNO("copy the library into sealed memory");
    return ANAX_OK;
}

static anax_status check_sealed(int file, size_t size, const anax_manifest_file *expected,
                                struct hex *digest)
{
    const struct bytes sealed = {mmap(NULL, MAX(size, 1), PROT_READ, MAP_PRIVATE, file, 0), size};
    struct stat about;
    if (sealed.data == MAP_FAILED)
        return FAIL_ERRNO("map the library");
    anax_status status = expected ? check_content(expected, sealed) : ANAX_OK;
    if (fstat(file, &about) != 0 || (size_t)about.st_size != size)
        status = REFUSE("the library's copy was altered before it was sealed");
    *digest = digest_of(sealed);
    munmap(sealed.data, MAX(size, 1));
    return status;
}

/* The name has the process's number, as /proc knows it, since to a debugger "self" is itself. */
static anax_status open_sealed(int *file, struct image *image)
{
    char *name = image->loaded_name;
    char process[32] = "";
    if (readlink("/proc/self", process, sizeof process - 1) < 0)
        return FAIL_ERRNO("find this process in /proc");
    for (;;) {
        snprintf(name, LOADED_NAME_BYTES, "/proc/%s/fd/%d", process, *file);
        /* If the program closed an earlier image's descriptor, this name would give that image. */
        void *earlier = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
        if (!earlier) {
            image->library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
            return image->library ? ANAX_OK : REFUSE("it could not be loaded: %s", dlerror());
        }
        dlclose(earlier);
        const int higher = fcntl(*file, F_DUPFD_CLOEXEC, *file + 1);
        if (higher < 0)
            return FAIL_ERRNO("open the library");
        close(*file);
        *file = higher;
    }
}

/* A new image keeps the descriptor, for debuggers, and sets `*file` to -1. */
static anax_status find_or_open(const char *path, struct hex digest, int *file, void **library)
{
    for (const struct image *image = images; image; image = image->next) {
        if (strcmp(image->digest.chars, digest.chars) == 0 && strcmp(image->path, path) == 0) {
            *library = image->library;
            return ANAX_OK;
        }
    }
    struct image *image = calloc(1, sizeof *image + strlen(path) + 1);
    if (!image)
        return OUT_OF_MEMORY("a library");
    const anax_status status = open_sealed(file, image);
    if (status != ANAX_OK) {
        free(image);
        return status;
    }
    memcpy(image->path, path, strlen(path) + 1);
    image->digest = digest;
    image->next = images;
    images = image;
    *library = image->library;
    *file = -1;
    return ANAX_OK;
}

anax_status image_load(const char *path, const anax_manifest_file *expected, void **library)
{
    struct bytes content;
    struct hex digest;
    int file;
    TRY(read_file(path, MOST_PACKAGE_BYTES, &content));
    anax_status status = seal(path, content, &file);
    free(content.data);
    if (status == ANAX_OK)
        status = check_sealed(file, content.size, expected, &digest);
    if (status == ANAX_OK)
        status = find_or_open(path, digest, &file, library);
    if (file >= 0)
        close(file);
    return status;
}

const char *anax_package_origin(const char *loaded_name)
{
    for (const struct image *image = images; image && loaded_name; image = image->next)
        if (strcmp(image->loaded_name, loaded_name) == 0)
            return image->path;
    return loaded_name;
}
