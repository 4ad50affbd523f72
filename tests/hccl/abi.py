"""The vendor's numbers and layouts, written down apart from the headers."""

TYPES = (
    "INT8 INT16 INT32 FP16 FP32 INT64 UINT64 UINT8 UINT16 UINT32 FP64 BFP16 INT128 "
    "HIF8=14 FP8E4M3 FP8E5M2 FP8E8M0 RESERVED=255"
)

# A name without a number has the one after that of the name before it, from 0.
CONSTANTS = [
    ("HCCL_", "SUCCESS"),
    (
        "HCCL_E_",
        "PARA=1 PTR MEMORY INTERNAL NOT_SUPPORT NOT_FOUND UNAVAIL SYSCALL TIMEOUT "
        "OPEN_FILE_FAILURE TCP_CONNECT ROCE_CONNECT TCP_TRANSFER ROCE_TRANSFER RUNTIME DRV "
        "PROFILING CCE NETWORK AGAIN=20 REMOTE SUSPENDING OPRETRY_FAIL RESERVED",
    ),
    ("HCCL_DATA_TYPE_", TYPES),
    ("HCOMM_DATA_TYPE_", TYPES),
    ("HCCL_REDUCE_", "SUM PROD MAX MIN RESERVED"),
    ("HCOMM_REDUCE_", "SUM PROD MAX MIN RESERVED=255"),
    ("HCCL_", "SEND RECV SEND_RECV_RESERVED DETERMINISTIC=0 CONFIG_RESERVED"),
    (
        "HCCL_COMM_CONFIG_",
        "BUFFER_SIZE DETERMINISTIC COMM_NAME OP_EXPANSION SUPPORT_INIT_BY_ENV WORLD_RANKID JOBID "
        "ACLGRAPH_ZEROCOPY_ENABLE EXEC_TIMEOUT ALGO RETRY BUFFER_NAME RESERVED INFO_BYTES=24",
    ),
    ("", "HCCL_ROOT_INFO_BYTES=4108 HCCL_OP_TAG_LEN_MAX=255 COMM_ADDR_EID_LEN=16"),
    ("COMM_ENGINE_", "RESERVED=-1 CPU CPU_TS AICPU AICPU_TS AIV CCU"),
    ("COMM_PROTOCOL_", "RESERVED=-1 HCCS ROCE PCIE SIO UBC_CTP UBC_TP UB_MEM"),
    ("COMM_TOPO_", "RESERVED=-1 CLOS 1DMESH 910_93 310P A2AXSERVER CUSTOM"),
    ("COMM_ADDR_TYPE_", "RESERVED=-1 IP_V4 IP_V6 ID"),
    ("ENDPOINT_LOC_TYPE_", "RESERVED=-1 DEVICE HOST"),
    ("COMM_MEM_TYPE_", "INVALID=-1 DEVICE HOST"),
    ("HCCL_HETEROG_MODE_", "INVALID=-1 HOMOGENEOUS MIX_A2_A3"),
    ("ENDPOINT_ATTR_", "INVALID=-1 BW_COEFF DIE_ID LOCATION"),
    ("ACL_", "SUCCESS NOTIFY_DEFAULT=0 NOTIFY_DEVICE_USE_ONLY"),
    (
        "ACL_ERROR_",
        "NONE INVALID_PARAM=100000 UNINITIALIZE REPEAT_INITIALIZE INVALID_FILE WRITE_FILE "
        "INVALID_FILE_SIZE PARSE_FILE FILE_MISSING_ATTR FILE_ATTR_INVALID",
    ),
    (
        "ACL_MEM_MALLOC_",
        "HUGE_FIRST HUGE_ONLY NORMAL_ONLY HUGE_FIRST_P2P HUGE_ONLY_P2P NORMAL_ONLY_P2P "
        "HUGE1G_ONLY HUGE1G_ONLY_P2P",
    ),
    ("ACL_MEM_", "TYPE_LOW_BAND_WIDTH=0x100 TYPE_HIGH_BAND_WIDTH=0x1000"),
    ("ACL_MEM_", "ACCESS_USER_SPACE_READONLY=0x100000"),
    (
        "ACL_MEMCPY_",
        "HOST_TO_HOST HOST_TO_DEVICE DEVICE_TO_HOST DEVICE_TO_DEVICE DEFAULT "
        "HOST_TO_BUF_TO_DEVICE INNER_DEVICE_TO_DEVICE INTER_DEVICE_TO_DEVICE",
    ),
    ("ACL_RT_BINARY_LOAD_OPT_", "LAZY_LOAD=1 LAZY_MAGIC MAGIC=2 CPU_KERNEL_MODE"),
    (
        "ACL_RT_LAUNCH_KERNEL_ATTR_",
        "SCHEM_MODE=1 DYN_UBUF_SIZE ENGINE_TYPE BLOCKDIM_OFFSET BLOCK_TASK_PREFETCH DATA_DUMP "
        "TIMEOUT TIMEOUT_US",
    ),
]

# Each type's size, and the offsets of its members.
LAYOUTS = {
    "HcclRootInfo": (4108, "internal=0"),
    "HcclConfigValue": (4, "value=0"),
    "HcclSendRecvItem": (32, "sendRecvType=0 buf=8 count=16 dataType=24 remoteRank=28"),
    "HcclCommConfig": (
        2240,
        "hcclBufferSize=24 hcclDeterministic=28 hcclCommName=32 hcclUdi=160 "
        "hcclOpExpansionMode=288 hcclRdmaTrafficClass=292 hcclRdmaServiceLevel=296 "
        "hcclWorldRankID=300 hcclJobID=304 aclGraphZeroCopyEnable=312 hcclExecTimeOut=316 "
        "hcclAlgo=320 hcclRetryEnable=1920 hcclRetryParams=1970 hcclBufferName=2098 hcclQos=2228 "
        "hcclSymWinMaxMemSizePerRank=2232",
    ),
    "ThreadHandle": (8, ""),
    "ChannelHandle": (8, ""),
    "CommAbiHeader": (16, "version=0 magicWord=4 size=8 reserved=12"),
    "CommMem": (24, "type=0 addr=8 size=16"),
    "CommAddr": (40, "type=0 raws=4 addr=4 addr6=4 id=4 eid=4"),
    "EndpointLoc": (
        64,
        "locType=0 device.devPhyId=4 device.superDevId=8 device.serverIdx=12 "
        "device.superPodIdx=16 host.id=4",
    ),
    "EndpointDesc": (160, "protocol=0 commAddr=4 loc=44 raws=108"),
    "CommLink": (
        464,
        "srcEndpointDesc=16 dstEndpointDesc=176 linkAttr.linkProtocol=336 linkAttr.hop=340",
    ),
    "HcclChannelDesc": (
        496,
        "remoteRank=16 channelProtocol=20 localEndpoint=24 remoteEndpoint=184 notifyNum=344 "
        "memHandles=352 memHandleNum=360 roceAttr.queueNum=364 roceAttr.retryCnt=368 "
        "roceAttr.retryInterval=372 roceAttr.tc=376 roceAttr.sl=377",
    ),
    "aclrtBinaryLoadOption": (20, "type=0 value.cpuKernelMode=4"),
    "aclrtBinaryLoadOptions": (16, "options=0 numOpt=8"),
    "aclrtLaunchKernelAttr": (20, "id=0 value.timeout=4 value.timeoutUs.timeoutHigh=8"),
    "aclrtLaunchKernelCfg": (16, "attrs=0 numAttrs=8"),
}


def numbered(names):
    number = -1
    for item in names.split():
        name, _, given = item.partition("=")
        number = int(given, 0) if given else number + 1
        yield name, number


def facts():
    """Yields expressions that must hold in C and in C++."""
    for prefix, names in CONSTANTS:
        for name, number in numbered(names):
            yield f"{prefix}{name} == {number}"
    for name, (size, members) in LAYOUTS.items():
        yield f"sizeof({name}) == {size}"
        for member, offset in numbered(members):
            yield f"offsetof({name}, {member}) == {offset}"
