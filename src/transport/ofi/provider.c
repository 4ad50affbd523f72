#include "transport/ofi/provider.h"

#ifdef ANAX_HAVE_FABRIC

#include "base/text.h"
#include "transport/ofi/library.h"

#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum merit { UNFIT, LAYERED_SOCKETS, SOCKETS, HARDWARE, NAMED };

static bool has_core(const char *name, const char *core)
{
    const size_t length = strlen(core);
    return strncasecmp(name, core, length) == 0 && (!name[length] || name[length] == ';');
}

bool provider_uses_sockets(const char *name)
{
    return has_core(name, "tcp") || has_core(name, "net") || has_core(name, "sockets") ||
           has_core(name, "udp");
}

/* These work, if at all, far more slowly than TCP does, or claim NICs that are not theirs. */
static bool is_last_resort(const char *name)
{
    return has_core(name, "sockets") || has_core(name, "udp") || has_core(name, "psm3") ||
           has_core(name, "shm") || strstr(name, "ofi_rxd") || strstr(name, "ofi_mrail");
}

static enum merit merit_of(const struct fi_info *offer, const struct endpoint_wishes *wishes)
{
    const char *name = offer->fabric_attr->prov_name;
    const bool is_named = *wishes->provider || getenv("FI_PROVIDER");
    if (*wishes->provider && !has_core(name, wishes->provider))
        return UNFIT;
    if (strcasecmp(name, wishes->provider) == 0)
        return NAMED;
    if (is_last_resort(name))
        return is_named ? LAYERED_SOCKETS : UNFIT;
    if (!provider_uses_sockets(name))
        return HARDWARE;
    return strchr(name, ';') ? LAYERED_SOCKETS : SOCKETS;
}

/* Counts the CPUs of `cpus` in a list such as "0-15,32-47". */
static int count_listed(const char *list, const struct cpu_mask *cpus)
{
    int count = 0;
    for (char *end; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        const long first = strtol(list, &end, 10);
        const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        for (long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            count += cpu_mask_has(cpus, (int)cpu);
    }
    return count;
}

/* How many of this rank's CPUs are beside the NIC. */
static int nearness_of(const struct fi_info *offer, const struct cpu_mask *cpus, const char *root)
{
    const struct fi_bus_attr *bus = offer->nic ? offer->nic->bus_attr : NULL;
    if (!bus || bus->bus_type != FI_BUS_PCI)
        return 0;
    char path[PATH_MAX], list[1024];
    snprintf(path, sizeof path, "%s/sys/bus/pci/devices/%04x:%02x:%02x.%x/local_cpulist", root,
             bus->attr.pci.domain_id, bus->attr.pci.bus_id, bus->attr.pci.device_id,
             bus->attr.pci.function_id);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const int count = fgets(list, sizeof list, file) ? count_listed(list, cpus) : 0;
    fclose(file);
    return count;
}

static const char *domain_of(const struct fi_info *offer)
{
    return offer->domain_attr->name ? offer->domain_attr->name : "";
}

static bool is_listed(const char *name, const char *list)
{
    static const char separators[] = ", \t\r\n";
    for (size_t length; *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

static bool is_first_of_its_nic(const struct fi_info *offers, const struct fi_info *offer)
{
    for (; offers != offer; offers = offers->next)
        if (strcmp(offers->fabric_attr->prov_name, offer->fabric_attr->prov_name) == 0 &&
            strcmp(domain_of(offers), domain_of(offer)) == 0)
            return false;
    return true;
}

const struct fi_info *provider_best_offer(const struct fi_info *offers,
                                          const struct endpoint_wishes *wishes,
                                          const struct cpu_mask *cpus, const char *root)
{
    enum { MOST_NICS = 32 };
    const struct fi_info *best = NULL, *nearest[MOST_NICS];
    for (const struct fi_info *offer = offers; offer; offer = offer->next)
        if (merit_of(offer, wishes) > (best ? merit_of(best, wishes) : UNFIT))
            best = offer;
    if (!best || provider_uses_sockets(best->fabric_attr->prov_name))
        return best;

    int count = 0, least = 0;
    for (const struct fi_info *offer = best; offer; offer = offer->next) {
        if (strcmp(offer->fabric_attr->prov_name, best->fabric_attr->prov_name) != 0 ||
            !is_first_of_its_nic(offers, offer))
            continue;
        if (is_listed(domain_of(offer), wishes->interface))
            return offer;
        const int nearness = nearness_of(offer, cpus, root);
        if (nearness > least) {
            least = nearness;
            count = 0;
        }
        if (nearness == least && count < MOST_NICS)
            nearest[count++] = offer;
    }
    return count ? nearest[wishes->turn % count] : best;
}

static anax_status refuse_provider(const struct fi_info *offers, const char *wanted)
{
    struct text names = {0};
    for (const struct fi_info *offer = offers; offer; offer = offer->next) {
        const struct fi_info *first = offers;
        while (strcmp(first->fabric_attr->prov_name, offer->fabric_attr->prov_name) != 0)
            first = first->next;
        if (first == offer)
            text_add(&names, "%s%s", names.length ? ", " : "", offer->fabric_attr->prov_name);
    }
    if (*wanted)
        return REFUSE("ANAX_PROVIDER is \"%s\", but libfabric offers only %s", wanted, names.chars);
    return FAIL(ANAX_ERR_UNSUPPORTED,
                "libfabric offers only %s; to use one of those, name it in ANAX_PROVIDER",
                names.chars);
}

/* The same provider, at the address by which the other hosts know this one. */
static anax_status bind_to_address(const char *name, const struct endpoint_wishes *wishes,
                                   struct fi_info **info)
{
    char address[NI_MAXHOST];
    struct fi_info *offers;
    if (getnameinfo((const struct sockaddr *)&wishes->address, sizeof wishes->address, address,
                    sizeof address, NULL, 0, NI_NUMERICHOST) != 0)
        return FAIL(ANAX_ERR_SYSTEM, "this rank has no network address; set ANAX_INTERFACE");
    TRY(libfabric_offers(address, name, &offers));
    const struct fi_info *offer = offers;
    while (offer->next && strcmp(offer->fabric_attr->prov_name, name) != 0)
        offer = offer->next;
    *info = libfabric.dupinfo(offer);
    libfabric.freeinfo(offers);
    return ANAX_OK;
}

anax_status provider_choose(const struct endpoint_wishes *wishes, struct fi_info **info)
{
    struct fi_info *offers;
    struct cpu_mask cpus;
    TRY(libfabric_offers(NULL, NULL, &offers));
    cpus_allowed(&cpus);
    const struct fi_info *best = provider_best_offer(offers, wishes, &cpus, "");
    if (!best)
        return refuse_provider(offers, wishes->provider);
    if (provider_uses_sockets(best->fabric_attr->prov_name))
        TRY(bind_to_address(best->fabric_attr->prov_name, wishes, info));
    else
        *info = libfabric.dupinfo(best);
    return *info ? ANAX_OK : OUT_OF_MEMORY("libfabric");
}

#endif
