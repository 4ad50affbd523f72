/* Which addresses are offered, on a host whose interfaces are made up. Nothing connects to them. */
#include "fixtures.h"
#include "sockets.h"

#include "boot/id.h"
#include "boot/venue.h"

#include <ifaddrs.h>
#include <net/if.h>

enum { LIVE = IFF_UP | IFF_RUNNING };

static const struct {
    const char *name, *ip;
    unsigned flags;
} made_up[] = {
    {"lo", "127.0.0.1", LIVE},     {"docker0", "198.51.100.1", IFF_UP},
    {"eth0", "203.0.113.5", LIVE}, {"eth0", "203.0.113.6", LIVE},
    {"eth1", "203.0.113.99", 0},   {"tun0", NULL, LIVE},
    {"lo", "::1", LIVE},           {"eth0", "fe80::5", LIVE},
    {"eth0", "2001:db8::5", LIVE}, {"ib0", "2001:db8:1::5", LIVE},
};

int getifaddrs(struct ifaddrs **ifap)
{
    static struct ifaddrs entries[LENGTH(made_up)];
    static struct sockaddr_storage addresses[LENGTH(made_up)];
    for (size_t i = 0; i < LENGTH(made_up); i++) {
        entries[i] = (struct ifaddrs){.ifa_next = i + 1 < LENGTH(made_up) ? &entries[i + 1] : NULL,
                                      .ifa_name = (char *)made_up[i].name,
                                      .ifa_flags = made_up[i].flags};
        if (made_up[i].ip) {
            const struct address address = address_at(made_up[i].ip, 0);
            address_to_socket(&address, &addresses[i]);
            entries[i].ifa_addr = (struct sockaddr *)&addresses[i];
        }
    }
    *ifap = entries;
    return 0;
}

void freeifaddrs(struct ifaddrs *ifa)
{
    (void)ifa;
}

static void expect_address(struct address address, const char *text)
{
    const struct address_text actual = address_text(&address);
    EXPECT_THAT(strcmp(actual.chars, text) == 0, "it is %s, not %s", actual.chars, text);
}

static void addresses_survive_the_trip_through_a_socket(struct rank *self)
{
    (void)self;
    static const char *const cases[][2] = {{"203.0.113.5", "203.0.113.5:65535"},
                                           {"2001:DB8::5", "[2001:db8::5]:65535"},
                                           {"::ffff:203.0.113.5", "203.0.113.5:65535"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct sockaddr_storage storage;
        const struct address address = address_at(cases[i][0], UINT16_MAX);
        address_to_socket(&address, &storage);
        expect_address(address_from_socket((struct sockaddr *)&storage), cases[i][1]);
    }
    EXPECT(!address_parse("node0").family && !address_parse("1.2.3.4:5").family);
}

static void an_id_offers_what_other_hosts_can_reach_with_the_likeliest_first(struct rank *self)
{
    static const char *const expected[] = {"203.0.113.5", "2001:db8::5", "2001:db8:1::5",
                                           "203.0.113.6", "198.51.100.1"};
    struct pass pass;
    EXPECT_OK(id_read(&self->id, &pass));
    for (size_t i = 0; i < MOST_ADDRESSES; i++) {
        EXPECT_EQ(pass.addresses[i].port != 0, i < LENGTH(expected));
        pass.addresses[i].port = 0;
        expect_address(pass.addresses[i], i < LENGTH(expected) ? expected[i] : "*");
    }
}

static void an_id_keeps_to_the_interface_that_is_asked_for(struct rank *self)
{
    (void)self;
    anax_id id;
    struct pass pass;
    setenv("ANAX_INTERFACE", "eth9", 1);
    EXPECT_REFUSED(anax_id_create(&id), "ANAX_INTERFACE is \"eth9\"");
    EXPECT_ERROR_HAS("eth0 (203.0.113.5)");
    const int listeners = count_network_listeners();
    EXPECT_OK(anax_id_create_on("127.0.0.1", &id));
    EXPECT_OK(id_read(&id, &pass));
    EXPECT(address_is_loopback(&pass.addresses[0]) && !pass.addresses[1].family);
    EXPECT_EQ(count_network_listeners(), listeners + 1);
    EXPECT_OK(anax_id_cancel(&id));
    EXPECT_EQ(count_network_listeners(), listeners);
}

static void an_interface_is_found_by_name_or_address(struct rank *self)
{
    (void)self;
    static const char *const cases[][3] = {{"eth0", "203.0.113.5", "2001:db8::5"},
                                           {" eth1, tun0 ,ib0,eth0\r\n", "*", "2001:db8:1::5"},
                                           {"203.0.113.6", "203.0.113.6", "*"}};
    struct interface interface;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        EXPECT_OK(interface_named(cases[i][0], &interface));
        expect_address(interface.ipv4, cases[i][1]);
        expect_address(interface.ipv6, cases[i][2]);
    }
    EXPECT_REFUSED(interface_named("eth", &interface), "no such interface");
    EXPECT_REFUSED(interface_named("203.0.113.99", &interface), "no such interface");
    EXPECT_REFUSED(interface_named(",", &interface), "no such interface");
}

static void a_rank_beside_the_root_takes_the_family_that_all_have(struct rank *self)
{
    (void)self;
    static const struct {
        const char *reached;
        uint32_t used, lacked;
        const char *offered;
    } cases[] = {
        {NULL, 0, 0, "127.0.0.1"},
        {NULL, IPV6, 0, "::1"},
        {"203.0.113.6", IPV4, 0, "203.0.113.6"},
        {"2001:db8::5", IPV6, 0, "2001:db8::5"},
        {"2001:db8::5", BOTH_FAMILIES, 0, "203.0.113.5"},
        {"203.0.113.5", BOTH_FAMILIES, IPV4, "2001:db8::5"},
        {"2001:db8:1::5", BOTH_FAMILIES, 0, "2001:db8:1::5"},
        {"203.0.113.5", BOTH_FAMILIES, BOTH_FAMILIES, NULL},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        expect_case("case %zu", i);
        const struct venue venue = arrivals_settle(&(struct arrivals){
            .reached = cases[i].reached ? address_at(cases[i].reached, 1) : (struct address){0},
            .any_beside = true,
            .used = cases[i].used,
            .lacked = cases[i].lacked});
        struct address address;
        const anax_status status = venue_address(&venue, &(struct interface){0}, &address);
        if (cases[i].offered)
            EXPECT_OK(status), expect_address(address, cases[i].offered);
        else
            EXPECT_FAILS(status, ANAX_ERR_MISMATCH, "only IPv4 and others only IPv6");
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        BARE_TEST(addresses_survive_the_trip_through_a_socket),
        BARE_TEST(an_id_offers_what_other_hosts_can_reach_with_the_likeliest_first),
        BARE_TEST(an_id_keeps_to_the_interface_that_is_asked_for),
        BARE_TEST(an_interface_is_found_by_name_or_address),
        BARE_TEST(a_rank_beside_the_root_takes_the_family_that_all_have),
    };
    return RUN_TESTS(tests, argv);
}
