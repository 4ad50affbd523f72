#include "base/common.h"

#ifdef ANAX_HAVE_FABRIC

#include "transport/ofi/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SONAME "libfabric.so.1"
#define STUB "libanax-fabric.so"

/* The oldest interface that has all we use, so that any later library serves. */
#define INTERFACE_VERSION FI_VERSION(1, 11)

struct libfabric libfabric;

static struct failure loading;
static struct fi_info *all_offers;

/* This finds the newest version of a symbol. Its structs only ever grow at their ends. */
static bool find(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

/* The Python wheel brings a libfabric under another name, which a stub beside libanax links. */
static void *open_bundled(void)
{
    Dl_info self;
    char path[PATH_MAX];
    const char *slash = dladdr(&loading, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (!slash)
        return NULL;
    snprintf(path, sizeof path, "%.*s/" STUB, (int)(slash - self.dli_fname), self.dli_fname);
    return access(path, F_OK) == 0 ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
}

/* The system's library comes first, since it knows the machine's network. */
static anax_status open_library(void)
{
    void *library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = dlopen(ANAX_FABRIC_LIBDIR "/" SONAME, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = open_bundled();
    if (library && find(library, "fi_getinfo", &libfabric.getinfo) &&
        find(library, "fi_freeinfo", &libfabric.freeinfo) &&
        find(library, "fi_dupinfo", &libfabric.dupinfo) &&
        find(library, "fi_fabric", &libfabric.fabric) &&
        find(library, "fi_strerror", &libfabric.strerror) &&
        find(library, "fi_version", &libfabric.version))
        return ANAX_OK;
    return FAIL(ANAX_ERR_UNSUPPORTED,
                "the job spans hosts, which needs libfabric, but that could not be loaded (%s); "
                "install it, or add its folder to LD_LIBRARY_PATH",
                dlerror());
}

static anax_status ask(const char *address, const char *provider, struct fi_info **offers)
{
    struct fi_info *hints = libfabric.dupinfo(NULL);
    if (!hints)
        return OUT_OF_MEMORY("libfabric");
    hints->caps = FI_MSG | FI_RMA | FI_REMOTE_COMM;
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_RX_CQ_DATA;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    hints->fabric_attr->prov_name = provider ? strdup(provider) : NULL;
    const int result =
        libfabric.getinfo(INTERFACE_VERSION, address, NULL, address ? FI_SOURCE : 0, hints, offers);
    libfabric.freeinfo(hints);
    if (result == 0)
        return ANAX_OK;
    return FAIL(ANAX_ERR_UNSUPPORTED,
                "no provider of libfabric offers reliable datagrams with RMA%s%s (%s); `fi_info` "
                "lists the providers, and FI_PROVIDER narrows them",
                address ? " at " : "", address ? address : "", libfabric.strerror(-result));
}

/* Some libraries that providers link with take over signals when they are loaded. */
static void load(void)
{
    static const int coveted[] = {SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGPIPE};
    struct sigaction before[LENGTH(coveted)];
    for (size_t i = 0; i < LENGTH(coveted); i++)
        sigaction(coveted[i], NULL, &before[i]);
    anax_status status = open_library();
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < LENGTH(coveted); i++)
            sigaction(coveted[i], &before[i], NULL);
        if (pass == 0 && status == ANAX_OK)
            status = ask(NULL, NULL, &all_offers);
    }
    failure_capture(&loading, status);
}

anax_status libfabric_offers(const char *address, const char *provider, struct fi_info **offers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (loading.status != ANAX_OK)
        return failure_raise(&loading);
    if (address)
        return ask(address, provider, offers);
    *offers = all_offers;
    return ANAX_OK;
}

#endif
