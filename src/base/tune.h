#include <stdlib.h>
#define TUNE(name, value)                                                                          \
    ({                                                                                             \
        static float v_;                                                                           \
        static int s_;                                                                             \
        if (!s_) {                                                                                 \
            const char *e_ = getenv("T_" #name);                                                   \
            v_ = e_ ? (float)atof(e_) : (float)(value);                                            \
            s_ = 1;                                                                                \
        }                                                                                          \
        v_;                                                                                        \
    })
