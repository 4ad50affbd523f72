/* What this build is, and how it is set up. */
#ifndef ANAX_INFO_H
#define ANAX_INFO_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

#define ANAX_VERSION_MAJOR 0
#define ANAX_VERSION_MINOR 1
#define ANAX_VERSION_PATCH 0

/* The version of the library that is loaded, as "major.minor.patch". */
ANAX_API const char *anax_version(void);

/* The instruction set of the kernels in use: "scalar", "avx2", "avx512" or "neon". */
ANAX_API const char *anax_instruction_set(void);

/* The name of transport `index`; NULL past the last. */
ANAX_API const char *anax_transport_name(int index);

/* An environment variable that Anax reads. May grow. */
typedef struct anax_setting {
    const char *name;
    const char *default_value; /* "" if there is none */
    const char *help;
    int secret; /* its value must not be shown */
} anax_setting;

/* Setting `index`; NULL past the last. */
ANAX_API const anax_setting *anax_setting_get(int index);

/* Checks the settings in the environment, as making a communicator does. */
ANAX_API anax_status anax_settings_check(void);

ANAX_END_DECLS

#endif
