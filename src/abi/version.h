/* The version of everything in this folder, and the limits of a target. */
#ifndef MIRAGE_ABI_VERSION_H
#define MIRAGE_ABI_VERSION_H

/* Raised by every change to a layout or a hook that a released binary depends on. */
#define MIRAGE_ABI_VERSION 5

/* Limits of one target, all its modules together. */
#define MIRAGE_MAX_INPUT (1U << 24)
#define MIRAGE_MAX_COUNTERS (1U << 24)
#define MIRAGE_MAX_SITES (1U << 23)
#define MIRAGE_MAX_MODULES 256U

#endif
