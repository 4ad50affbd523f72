/* The agenda, against a plain array that is searched. */
#include "random.h"
#include "ranks.h"
#include "tools/sim/agenda.h"

#include <math.h>

enum { MOST_IDS = 700, STEPS = 12000, ABSENT = -1 };

static int least_of(const double *keys, int ids)
{
    int least = ABSENT;
    for (int id = 0; id < ids; id++)
        if (keys[id] != ABSENT && (least == ABSENT || keys[id] < keys[least]))
            least = id;
    return least;
}

static void take_first(struct heap *heap, struct agenda *agenda, double *keys, int ids)
{
    const struct appointment *first = agenda_first(heap, agenda);
    const int least = least_of(keys, ids);
    assert_int_equal(first ? (int)first->id : ABSENT, least);
    if (!first)
        return;
    assert_true(first->key == keys[least]);
    agenda_remove(agenda, first->id);
    keys[least] = ABSENT;
}

/* Keys are drawn from `spread` values, which move by `drift` with each step. */
static void compare(struct heap *heap, struct agenda *agenda, int ids, uint64_t spread, int drift)
{
    struct random random = random_seeded(spread + (uint64_t)ids);
    double keys[MOST_IDS];
    for (int id = 0; id < ids; id++)
        keys[id] = ABSENT;
    for (int step = 0; step < STEPS; step++) {
        const uint32_t id = (uint32_t)random_below(&random, (uint64_t)ids);
        const bool is_draining = step / 2000 % 3 == 2;
        const uint64_t choice = random_below(&random, 16);
        if (choice < (is_draining ? 12U : 1U)) {
            take_first(heap, agenda, keys, ids);
        } else if (choice == 13) {
            agenda_remove(agenda, id);
            keys[id] = ABSENT;
        } else {
            keys[id] = step % 97 ? STEPS + drift * step + (double)random_below(&random, spread) / 8
                                 : INFINITY;
            agenda_set(heap, agenda, id, keys[id]);
        }
        assert_true(agenda->piled <= 2 * MOST_IDS + 2 * AGENDA_FRONT);
        if (step == STEPS / 2 || step == STEPS - 1) {
            agenda_clear(agenda);
            for (int i = 0; i < ids; i++)
                keys[i] = ABSENT;
        }
    }
}

static void appointments_come_by_key_and_then_by_id(void **state)
{
    (void)state;
    struct heap heap = {0};
    struct agenda agenda = {0};
    for (int ids = 7; ids <= MOST_IDS; ids *= 10)
        for (uint64_t spread = 1; spread <= 10000; spread *= 100)
            for (int drift = -1; drift <= 1; drift++)
                compare(&heap, &agenda, ids, spread, drift);
    heap_release(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(appointments_come_by_key_and_then_by_id)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
