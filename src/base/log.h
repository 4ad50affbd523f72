/* Messages on standard error, chosen by ANAX_LOG. */
#ifndef ANAX_BASE_LOG_H
#define ANAX_BASE_LOG_H

#include "base/atomics.h"

enum log_level { LOG_OFF, LOG_WARN, LOG_INFO, LOG_DEBUG };

extern atomic_int log_level;

#define LOG(level, ...)                                                                            \
    do {                                                                                           \
        if (UNLIKELY(load_relaxed(&log_level) >= (level)))                                         \
            log_line(__VA_ARGS__);                                                                 \
    } while (0)

/* Writes one whole line and leaves errno alone. */
COLD void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
