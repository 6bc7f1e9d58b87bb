/* Gives each worker a core of its own, away from those of other campaigns on this machine. */
#ifndef MIRAGE_CAMPAIGN_CORES_H
#define MIRAGE_CAMPAIGN_CORES_H

#define NO_CORE (-1)

typedef struct Core {
    int number; /* or NO_CORE */
    int claim;  /* a descriptor by which other campaigns know, or -1 */
} Core;

/* How many cores this process can keep busy, by its affinity and its container's quota. */
unsigned cores_usable(void);

/* Chooses `count` different cores among those allowed, the least taken first. If fewer are allowed,
 * all are NO_CORE. */
void cores_claim(Core *cores, unsigned count);

/* Pins the calling thread, and so the processes that it starts. Does nothing for NO_CORE. */
void core_enter(const Core *core);
void core_release(const Core *core);

#endif
