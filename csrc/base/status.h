#pragma once

typedef enum {
    CT_OK,
    CT_NO_MEMORY,
    CT_STOPPED, /* by the caller: a signal, or an error in one of its callbacks */
} ct_status;
