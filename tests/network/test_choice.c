/* Choosing a provider and a NIC from made-up offers, and reading ANAX_FABRIC. */
#include "../engine/fixtures.h"
#include "transport/ofi/provider.h"

#include <limits.h>
#include <rdma/fabric.h>
#include <stdlib.h>
#include <string.h>

static struct offer {
    char *provider, *nic;
    uint8_t bus; /* 0 for none */
    struct fi_info info;
    struct fi_fabric_attr fabric;
    struct fi_domain_attr domain;
    struct fid_nic device;
    struct fi_bus_attr place;
} offers[] = {
    {.provider = "psm3", .nic = "eth0"},          {.provider = "tcp;ofi_rxm", .nic = "eth0"},
    {.provider = "tcp", .nic = "eth0"},           {.provider = "udp;ofi_rxd", .nic = "eth0"},
    {.provider = "cxi", .nic = "cxi0", .bus = 1}, {.provider = "cxi", .nic = "cxi1", .bus = 2},
    {.provider = "cxi", .nic = "cxi1", .bus = 2}, {.provider = "cxi", .nic = "cxi2", .bus = 3},
};

static char root[] = "/tmp/anax-nics-XXXXXX";

static void shell(const char *script)
{
    setenv("ROOT", root, 1);
    assert_int_equal(system(script), 0); // NOLINT(cert-env33-c)
}

/* Returns the index of the choice among the first `count` offers, or -1. */
static int choose(size_t count, const char *provider, const char *interface, int cpu, int turn)
{
    for (size_t i = 0; i < count; i++) {
        struct offer *offer = &offers[i];
        offer->fabric.prov_name = offer->provider;
        offer->domain.name = offer->nic;
        offer->place = (struct fi_bus_attr){FI_BUS_PCI, .attr.pci.bus_id = offer->bus};
        offer->device.bus_attr = &offer->place;
        offer->info = (struct fi_info){.next = i + 1 < count ? &offers[i + 1].info : NULL,
                                       .fabric_attr = &offer->fabric,
                                       .domain_attr = &offer->domain,
                                       .nic = offer->bus ? &offer->device : NULL};
    }
    const struct endpoint_wishes wishes = {provider, interface, .turn = turn};
    const struct cpu_mask cpus = {{UINT64_C(1) << cpu}};
    const struct fi_info *best = provider_best_offer(&offers->info, &wishes, &cpus, root);
    return best ? (int)(CONTAINER_OF(best, struct offer, info) - offers) : -1;
}

static void the_best_provider_wins_unless_one_is_named(void **state)
{
    (void)state;
    unsetenv("FI_PROVIDER");
    assert_int_equal(choose(LENGTH(offers), "", "", 0, 0), 4);
    assert_int_equal(choose(4, "", "", 0, 0), 2);
    assert_int_equal(choose(2, "", "", 0, 0), 1);
    assert_int_equal(choose(1, "", "", 0, 0), -1);
    assert_int_equal(choose(1, "psm3", "", 0, 0), 0);
    assert_int_equal(choose(LENGTH(offers), "TCP", "", 0, 0), 2);
    assert_int_equal(choose(2, "tcp", "", 0, 0), 1);
    assert_int_equal(choose(LENGTH(offers), "tcp;ofi_rxm", "", 0, 0), 1);
    assert_int_equal(choose(LENGTH(offers), "verbs", "", 0, 0), -1);
}

static void ranks_take_turns_over_the_nearest_nics(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(root));
    shell("cd $ROOT && set -- 0-3,8-11 4-7,12 4-7,12 && for bus in 1 2 3; do "
          "d=sys/bus/pci/devices/0000:0$bus:00.0; mkdir -p $d; echo $1 >$d/local_cpulist; shift; "
          "done");
    const int choices[] = {
        choose(LENGTH(offers), "", "", 9, 1),  choose(LENGTH(offers), "", "", 12, 0),
        choose(LENGTH(offers), "", "", 12, 1), choose(LENGTH(offers), "", "", 5, 2),
        choose(LENGTH(offers), "", "", 40, 2), choose(LENGTH(offers), "", "hsn0,cxi, cxi2", 0, 0)};
    shell("rm -r $ROOT");
    const int expected[] = {4, 5, 7, 5, 7, 7};
    assert_memory_equal(choices, expected, sizeof expected);
}

static void options_are_read_or_refused(void **state)
{
    (void)state;
    struct network_options options;
    assert_int_equal(network_options_parse(" Split = 3 , NO_WAIT_OBJECTS,\r\n", &options), ANAX_OK);
    assert_memory_equal(&options, (&(struct network_options){.split = 3, .no_wait_objects = 1}),
                        sizeof options);
    static const char *const bad[] = {"split",          "split=0", "deal=2x",
                                      "split=1,deal=2", "fast",    "no_wait_objects=1"};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        assert_int_equal(network_options_parse(bad[i], &options), ANAX_ERR_ARGUMENT);
        assert_non_null(strstr(anax_last_error(), "ANAX_FABRIC"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_provider_wins_unless_one_is_named),
        cmocka_unit_test(ranks_take_turns_over_the_nearest_nics),
        cmocka_unit_test(options_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
