#include "sharing/byte_pool.h"

#include "base/hash.h"
#include "base/memory.h"

#include <pthread.h>
#include <string.h>

#define FIRST_CHAINS 64U

typedef struct PooledBytes {
    struct PooledBytes *next;
    uint64_t hash;
    size_t holders, size;
    uint8_t data[];
} PooledBytes;

struct BytePool {
    pthread_mutex_t lock;
    PooledBytes **chains;
    size_t chain_count; /* a power of two */
    size_t count;
};

BytePool *byte_pool_new(void) {
    BytePool *pool = memory_new(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pool->chain_count = FIRST_CHAINS;
    pool->chains = (PooledBytes **)memory_new(FIRST_CHAINS, sizeof *pool->chains);
    return pool;
}

void byte_pool_free(BytePool *pool) {
    if (!pool)
        return;
    pthread_mutex_destroy(&pool->lock);
    free((void *)pool->chains);
    free(pool);
}

static Bytes content(const PooledBytes *item) {
    return (Bytes){item->data, item->size};
}

static void grow(BytePool *pool) {
    size_t count = 2 * pool->chain_count;
    PooledBytes **chains = (PooledBytes **)memory_new(count, sizeof *chains);
    for (size_t i = 0; i < pool->chain_count; i++)
        for (PooledBytes *item = pool->chains[i], *next; item; item = next) {
            next = item->next;
            item->next = chains[item->hash & (count - 1)];
            chains[item->hash & (count - 1)] = item;
        }
    free((void *)pool->chains);
    pool->chains = chains;
    pool->chain_count = count;
}

Bytes byte_pool_hold(BytePool *pool, Bytes bytes) {
    PooledBytes *copy = memory_new(1, sizeof *copy + bytes.size);
    copy->size = bytes.size;
    if (bytes.size)
        memcpy(copy->data, bytes.data, bytes.size);
    if (!pool)
        return content(copy);
    copy->hash = hash_bytes(content(copy));
    pthread_mutex_lock(&pool->lock);
    if (pool->count == pool->chain_count)
        grow(pool);
    PooledBytes **link = &pool->chains[copy->hash & (pool->chain_count - 1)];
    while (*link && ((*link)->hash != copy->hash || !bytes_equal(content(*link), content(copy))))
        link = &(*link)->next;
    if (*link) {
        free(copy);
    } else {
        *link = copy;
        pool->count++;
    }
    (*link)->holders++;
    Bytes held = content(*link);
    pthread_mutex_unlock(&pool->lock);
    return held;
}

void byte_pool_release(BytePool *pool, Bytes held) {
    if (!held.data)
        return;
    PooledBytes *item = (PooledBytes *)(held.data - offsetof(PooledBytes, data));
    if (!pool) {
        free(item);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    if (--item->holders == 0) {
        PooledBytes **link = &pool->chains[item->hash & (pool->chain_count - 1)];
        while (*link != item)
            link = &(*link)->next;
        *link = item->next;
        pool->count--;
        free(item);
    }
    pthread_mutex_unlock(&pool->lock);
}
