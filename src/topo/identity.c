#include "topo/identity.h"

#include "base/hash.h"

#include <stdio.h>
#include <sys/stat.h>

uint64_t identity_of_kernel(void)
{
    char text[64];
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file)
        return 0;
    const bool is_read = fgets(text, sizeof text, file);
    fclose(file);
    return is_read ? hash_text(0, text) : 0;
}

uint64_t identity_of_network(void)
{
    struct stat about;
    return stat("/proc/thread-self/ns/net", &about) == 0 ? about.st_ino : 0;
}
