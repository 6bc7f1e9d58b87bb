/* Recognises the archives of other fuzzers, which Mirage's own replace. */
#ifndef MIRAGE_CC_LINK_ENGINES_H
#define MIRAGE_CC_LINK_ENGINES_H

typedef enum EngineArchive {
    ENGINE_NONE,
    ENGINE_WITHOUT_MAIN,
    ENGINE_WITH_MAIN /* so the program is a harness */
} EngineArchive;

/* By its name if that is a usual one, and otherwise by the symbols in its index. */
EngineArchive engines_classify(const char *path);

#endif
