/* Runs the fuzz target on seeded mutations of a sample of each format. */
#include "mutate.h"
#include "traffic.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 3000 };

static const char *const samples[] = {
    "src,dst,bytes\n0,1,100\n1,2,2.5e3\n3,0,7\n",
    "A title\n\"To\";\"Bytes\";\"From\";note\n1;5;0;\"a;b\"\n;;;\n2;6;1\n",
    "0,1,2\n3,0,4\n5,6,0\n",
    ",0,1\n0,0,8\n1,9,0\n",
    "%%MatrixMarket matrix coordinate real general\n% why\n4 4 2\n1 2 1.5\n4 3 2\n",
    "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n",
    "%%MatrixMarket matrix array integer symmetric\n2 2\n0\n5\n0\n",
    "# ranks\n3,0\n1-2\n",
    "nid00002\nnid00001*2\nnid00003\n",
    "rank 1=nid00001 slot=0\nrank 0=nid00003 slot=0\nrank 2=nid00001 slot=1\nrank 3=2 slot=0\n",
};

int main(void)
{
    for (size_t s = 0; s < LENGTH(samples); s++) {
        struct random random = random_seeded(s);

        traffic_accepted = 0;
        LLVMFuzzerTestOneInput((const uint8_t *)samples[s], strlen(samples[s]));
        if (traffic_accepted == 0) {
            printf("no reader accepts the sample\n%s", samples[s]);
            return EXIT_FAILURE;
        }
        for (int round = 0; round < ROUNDS; round++) {
            char text[256];
            size_t size = (size_t)snprintf(text, sizeof text, "%s", samples[s]);
            for (int i = 0; i <= round % 3; i++)
                size = mutate(text, size, &random);
            LLVMFuzzerTestOneInput((const uint8_t *)text, size);
        }
    }
    return EXIT_SUCCESS;
}
