/* `seal OUT` makes a target.json that a test wrote as good as one that a campaign wrote there. */
#include "store/target.h"

#include <stdio.h>

int main(int count, char **words) {
    if (count != 2)
        return 2;
    Error error = {"there is no target"};
    Store *store = store_new(words[1]);
    Target target = {0};
    bool ok = store_claim(store, &error) && target_load(store, &target) &&
              target_save(store, &target, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    target_free(&target);
    store_free(store);
    return !ok;
}
