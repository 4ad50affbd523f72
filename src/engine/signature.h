/* Signatures: each rank shows its recent collective calls on the board, and stamps what it sends
 * with a key made from the call. A wrong key, or a stall, leads to comparing the two ranks' calls.
 */
#ifndef ANAX_ENGINE_SIGNATURE_H
#define ANAX_ENGINE_SIGNATURE_H

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "engine/comm.h"

static ALWAYS_INLINE uint64_t signature_word(const anax_signature *signature, int index)
{
    uint64_t word;
    memcpy(&word, (const char *)signature + (size_t)index * sizeof word, sizeof word);
    return word;
}

static ALWAYS_INLINE uint64_t mix_pair(uint64_t a, uint64_t b)
{
    const unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The pairs are mixed side by side, so that the key is ready in a few cycles. */
static ALWAYS_INLINE uint64_t signature_key(uint64_t seed, const anax_signature *signature)
{
    static const uint64_t salt[] = {0xbf58476d1ce4e5b9, 0x94d049bb133111eb, 0xff51afd7ed558ccd,
                                    0xc4ceb9fe1a85ec53, 0xd6e8feb86659fd93, 0xa0761d6478bd642f,
                                    0xe7037ed1a0b428db, 0x8ebc6af09c88c6e3};
    uint64_t key = mix_pair(signature_word(signature, 6) ^ salt[6], salt[7]);
    for (int i = 0; i < SIGNATURE_WORDS - 1; i += 2)
        key += mix_pair(signature_word(signature, i) ^ salt[i],
                        signature_word(signature, i + 1) ^ salt[i + 1]);
    return hash_word(seed, key);
}

static ALWAYS_INLINE void signature_show(anax_comm *comm, uint64_t call,
                                         const anax_signature *signature)
{
    shown_call_write(&comm->page->calls[call % CALLS_SHOWN], call, signature);
    store_release(&comm->page->entered, call);
}

COLD void signature_show_message(anax_comm *comm, const anax_operator *op);

/* For sends, receives and their like. Only the log reads them. */
static ALWAYS_INLINE void signature_note_message(anax_comm *comm, const anax_operator *op)
{
    if (UNLIKELY(load_relaxed(&log_level) >= LOG_INFO))
        signature_show_message(comm, op);
}

/* False if that rank has not made the call, or no longer shows it. */
bool signature_of(const anax_comm *comm, int rank, uint64_t call, anax_signature *signature);

/* Adds, say, "reduce, count 8, type f32, operator sum, root 0". */
void signature_describe(struct text *text, const anax_signature *signature, bool is_message);

/* Fails the communicator, naming the field, if a call that both ranks show differs. It may wait
 * briefly for a peer on another host to show its calls. */
anax_status signatures_compare(anax_comm *comm, int peer);

/* The same without waiting. */
anax_status signatures_compare_known(anax_comm *comm, int peer);

#endif
