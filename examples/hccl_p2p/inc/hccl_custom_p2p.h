/* Send and Receive as a custom operator. It uses the vendor's names alone.
 *
 * Both are queued on `stream`, and match in the order of the calls. Use one stream at a time for a
 * communicator. The first call between two ranks waits for the peer's. */
#ifndef HCCL_CUSTOM_P2P_H
#define HCCL_CUSTOM_P2P_H

#include <hccl/hccl.h>

#ifdef __cplusplus
extern "C" {
#endif

HcclResult HcclSendCustom(void *sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank,
                          HcclComm comm, aclrtStream stream);
HcclResult HcclRecvCustom(void *recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank,
                          HcclComm comm, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
