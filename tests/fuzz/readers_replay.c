/* Feeds the fuzz target a seed for each format, and seeded mutations of it. Given a folder, it
 * writes the seeds there instead, for readers.sh. */
#include "readers.h"

#include "base/common.h"
#include "mutate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 32 << 10 };

static char link_dump[MOST_BYTES];

static const struct seed {
    const char *name;
    const char *text;
} seeds[] = {
    {"xtdb2proc",
     "# nodes\ncpu=1,slot=0,cage=0,cabinet=null,cab_position=0,cab_row=0,x_coord=0,y_coord=0,z_co\n"
     "ord=0,processor_status='up',processor_type='service',alloc_mode='batch',processor_id=1\n...\n"
     "cpu=1,slot=2,cage=0,cab_position=0,cab_row=1,processor_type='compute',processor_id=2313\n"},
    {"xtprocadmin", "NID (HEX) NODENAME TYPE STATUS MODE\n1 0x1 c0-0c0s0n1 compute up batch\n"
                    "2305 0x901 c0-1c0s0n1 compute down other\n"},
    {"meshcoords", "  NID NODENAME TYPE CORES X Y Z\n 2305 c0-1c0s0n1 compute 68 6 0 0\n"},
    {"xnames",
     "rank,host,xname,group\r\n0,nid00000,x1100c0s0b0n0,0\r\n1,\"nid00009\",x1101c0s0b1n0,6"
     "\r\n2,lost,,\r\n"},
    {"labels", "0: a1 x3001c0s13b0n0\n1: a2 x3002c0s19b1n0\n"},
    {"links", link_dump},
    {"conf",
     "SwitchName=a Nodes=n[01-04],\\\n m7 LinkSpeed=1\nSwitchName=b Nodes=r[0-1]_b[0-1]\n"
     "SwitchName=g0 Switches=a\nSwitchName=g1 Switches=b\nSwitchName=top Switches=g[0-1]\n"},
#ifdef ANAX_HAVE_YAML
    {"yaml", "- topology: b\n  block: {blocks: [{block: b1, nodes: &n 'n[1-2]'}]}\n"
             "- topology: t\n  cluster_default: true\n  tree:\n    switches:\n"
             "      - switch: top\n        children: s1\n      - switch: s1\n        nodes: *n\n"},
#endif
#ifdef ANAX_HAVE_JANSSON
    {"json",
     "{\"format\":\"anax-machine\",\"version\":1,\"name\":\"m\",\"family\":\"slingshot\",\"shape\":"
     "{"
     "\"chassis_per_group\":2,\"routers_per_chassis\":2,\"blades_per_chassis\":2},\"groups\":[{"
     "\"cabinet\":7},{\"x\":3,\"chassis\":1}],\"links\":[[0,1,1,3,0,0,2]],\"nodes\":[{\"count\":3,"
     "\"nid\":5,\"type\":\"a\"},{\"at\":[3,0,1,0],\"host\":\"h\",\"down\":true}],\"assumed\":["
     "\"groups\"],\"parameters\":{\"copy_rate\":{\"value\":1e9,\"basis\":\"measured\"}}}"},
#endif
    {"hostlists", "nid[00001-00003,\n00009]*2 4-6 # some\nnid00007:2\nnid00008 slots=2\n"
                  "rank 0=nid00002 slot=1\n"},
};

/* Two groups of one chassis each. */
static void make_link_dump(void)
{
    char *at = link_dump;

    for (int x = 0; x < 2; x++) {
        at += sprintf(at, "c%d-0c0s0a0l01(%d:0:0) blue -> c%d-0c0s0a0l01(%d:0:0)\n", 2 * x, x,
                      2 - 2 * x, 1 - x);
        for (int a = 0; a < 16; a++)
            for (int b = 0; b < 16; b++)
                if (a != b)
                    at +=
                        sprintf(at, "c%d-0c0s%da0l00(%d:0:%d) green -> c%d-0c0s%da0l00(%d:0:%d)\n",
                                2 * x, a, x, a, 2 * x, b, x, b);
    }
}

static bool replay(const struct seed *seed, int rounds)
{
    static char text[MOST_BYTES + 64];
    struct random random = random_seeded(strlen(seed->text));

    readers_accepted = 0;
    LLVMFuzzerTestOneInput((const uint8_t *)seed->text, strlen(seed->text));
    if (readers_accepted == 0) {
        printf("no reader accepts the seed %s\n", seed->name);
        return false;
    }
    for (int round = 0; round < rounds; round++) {
        size_t size = strlen(seed->text);
        memcpy(text, seed->text, size);
        for (int i = 0; i <= round % 3; i++)
            size = mutate(text, size, &random);
        LLVMFuzzerTestOneInput((const uint8_t *)text, size);
    }
    return true;
}

static bool save(const struct seed *seed, const char *folder)
{
    char path[4096];

    snprintf(path, sizeof path, "%s/%s", folder, seed->name);
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    fputs(seed->text, file);
    return fclose(file) == 0;
}

int main(int argc, char **argv)
{
    const char *sanitizer = getenv("ANAX_TEST_SANITIZE");
    const int rounds = sanitizer && *sanitizer ? 100 : 400;

    make_link_dump();
    for (size_t i = 0; i < LENGTH(seeds); i++)
        if (!(argc > 1 ? save(&seeds[i], argv[1]) : replay(&seeds[i], rounds)))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
