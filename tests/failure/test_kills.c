/* SIGKILL at a random moment, on one host. */
#include "campaign.h"
#include "fixtures.h"

int main(int argc, char **argv)
{
    (void)argc;
    const struct campaign campaign = {.trials = UNDER_SANITIZER ? 20 : 200,
                                      .seconds = UNDER_SANITIZER ? 10 : 1};
    const struct CMUnitTest tests[] = {
        PROCESS_TEST(kill_at_random_moments, .ranks = 1, .without_comm = true,
                     .context = &campaign),
    };
    return RUN_TESTS(tests, argv);
}
