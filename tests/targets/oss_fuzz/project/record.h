#ifndef RECORD_H
#define RECORD_H

#include <stddef.h>
#include <stdint.h>

int record_parse(const uint8_t *data, size_t size);
size_t record_count(const uint8_t *data, size_t size);

#endif
