#include "boot/token.h"

#include "base/process.h"

#include <sodium.h>
#include <sys/socket.h>
#include <sys/un.h>

anax_status sodium_prepare(void)
{
    return sodium_init() < 0 ? FAIL(ANAX_ERR_SYSTEM, "libsodium could not start") : ANAX_OK;
}

anax_status random_fill(void *bytes, size_t count)
{
    TRY(sodium_prepare());
    randombytes_buf(bytes, count);
    return ANAX_OK;
}

void pass_derive_secret(struct pass *pass, const struct secret *parent)
{
    crypto_generichash(pass->secret.bytes, sizeof pass->secret, pass->desk.bytes, sizeof pass->desk,
                       parent->bytes, sizeof *parent);
}

static int open_socket(const struct token *name, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "\0anax-"};
    char *digits = address.sun_path + sizeof "anax-";
    sodium_bin2hex(digits, 2 * sizeof *name + 1, name->bytes, sizeof *name);
    const socklen_t length = (socklen_t)(digits + 2 * sizeof *name - (char *)&address);
    const struct sockaddr *generic = (const struct sockaddr *)&address;

    int fd = OPEN_DESCRIPTOR(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (fd >= 0 && (listening ? bind(fd, generic, length) || listen(fd, SOMAXCONN)
                              : connect(fd, generic, length)))
        descriptor_close(&fd);
    return fd;
}

int token_listen(const struct token *name)
{
    return open_socket(name, true);
}

int token_connect(const struct token *name)
{
    return open_socket(name, false);
}
