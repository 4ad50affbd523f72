/* Starts a kernel, with a thread for each block. This stands in for the vendor's framework.
 *
 *   gert::TilingContext tiling;
 *   MyTilingFunc(&tiling);
 *   anax::launch(my_kernel, {tiling, stream, comm}, input, anax::workspace, anax::tiling);
 *   aclrtSynchronizeStream(stream);
 */
#ifndef ANAX_ASCENDC_ANAX_LAUNCH_H
#define ANAX_ASCENDC_ANAX_LAUNCH_H

#include <exe_graph/runtime/tiling_context.h>

namespace anax
{

struct Launch {
    /* The communicators, which may be null, become contexts 0 and 1. */
    Launch(const gert::TilingContext &tiling, aclrtStream stream, HcclComm comm0 = nullptr,
           HcclComm comm1 = nullptr, anax_kernel_site site = here())
        : context(tiling), queue(stream), comms{comm0, comm1}, place(site)
    {
    }

    const gert::TilingContext &context;
    aclrtStream queue;
    HcclComm comms[ANAX_KERNEL_CONTEXTS];
    anax_kernel_site place;

    /* AIV blocks for each AIC block of a mixed kernel. */
    uint32_t aiv_per_aic = 2;
    /* BatchWrite's items have 32 bytes (A2) or 64 (A3). With 0, strict mode decides; without that
     * an array that starts with 8 bytes of zeros is A3's. */
    uint32_t item_bytes = 0;
};

/* An argument that the launch supplies. */
struct Supplied {
    uint8_t *anax_block_view::*field;

    operator uint8_t *() const
    {
        return anax_block_self()->*field;
    }
};

/* A copy of the tiling data, and memory of the size that the tiling function asked for. */
inline constexpr Supplied tiling = {&anax_block_view::tiling};
inline constexpr Supplied workspace = {&anax_block_view::workspace};

namespace detail
{
/* A kernel's type, in a form that takes no part in deduction. */
template <typename... Parameters> struct Entry {
    using Type = void (*)(Parameters...);
};

template <typename T> struct Parameter {
    static T from(T argument)
    {
        return argument;
    }
};

/* Any pointer will do for a GM_ADDR. */
template <> struct Parameter<uint8_t *> {
    static uint8_t *from(const void *argument)
    {
        return static_cast<uint8_t *>(const_cast<void *>(argument));
    }
};
} // namespace detail

/* Queues a kernel that has one entry for AIC blocks and one for AIV blocks; the first may be null.
 * The arguments and the tiling are copied. It ends when all blocks have returned and their tasks
 * have ended, and a failure is reported at the stream's next synchronisation. */
template <typename... Parameters, typename... Arguments>
aclError launch_mixed(typename detail::Entry<Parameters...>::Type aic, void (*aiv)(Parameters...),
                      const Launch &how, Arguments... arguments)
{
    const auto call = [=] {
        (anax_block_self()->kind == ANAX_CORE_AIC ? aic : aiv)(
            detail::Parameter<Parameters>::from(arguments)...);
    };
    using Call = decltype(call);
    static_assert(__is_trivially_copyable(Call) && alignof(Call) <= alignof(max_align_t),
                  "a kernel's arguments must be plain data");
    anax_launch_spec spec = {};
    spec.size = sizeof spec;
    spec.run = [](const void *closure) { (*static_cast<Call *>(closure))(); };
    spec.closure = &call;
    spec.closure_bytes = sizeof call;
    spec.comms[0] = how.comms[0];
    spec.comms[1] = how.comms[1];
    spec.aic_per_dim = aic ? 1 : 0;
    spec.aiv_per_dim = !aiv ? 0 : aic ? how.aiv_per_aic : 1;
    spec.item_bytes = how.item_bytes;
    how.context.describe(spec);
    return anax_kernel_launch(&spec, how.queue, how.place);
}

/* The same for a kernel of AIV blocks alone. */
template <typename... Parameters, typename... Arguments>
aclError launch(void (*kernel)(Parameters...), const Launch &how, Arguments... arguments)
{
    return launch_mixed(nullptr, kernel, how, arguments...);
}

} // namespace anax

#endif
