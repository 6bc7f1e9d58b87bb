#include "cluster/mirror.h"

#include "base/text.h"
#include "cluster/claim.h"
#include "cluster/journal.h"
#include "cluster/total.h"
#include "store/bug_folder.h"
#include "store/cluster/cache.h"

#include <string.h>
#include <unistd.h>

typedef struct Witness {
    Bug bug;
    BugDetails details;
} Witness;

typedef LIST(Witness) WitnessList;

/* Sets `sound` if the claim is where it belongs, and its input is there too. */
static bool fetch_witness(Streams *streams, const char *key, Witness *witness, bool *sound,
                          Error *error) {
    Record record;
    Buffer claim = {0};
    HashName input;
    bool ok = journal_look_up(streams, key, &record, &claim, sound, error);
    *sound = ok && *sound &&
             claim_decode(buffer_bytes(&claim), &witness->bug, &witness->details, &input) &&
             strcmp(key, record_bug_key(witness->bug.id, input).text) == 0;
    buffer_free(&claim);
    if (*sound)
        ok = journal_look_up(streams, record_input_key(input).text, &record,
                             &witness->details.input, sound, error);
    witness->bug.input_size = witness->details.input.size;
    return ok;
}

static bool one_host_has_both(const HostList *hosts, const Bug *a, const Bug *b) {
    for (size_t i = 0; i < hosts->count; i++)
        if (host_bug(&hosts->items[i], a->id) && host_bug(&hosts->items[i], b->id))
            return true;
    return false;
}

/* Hosts may give one input two names, if their builds differ or if it hangs. But one input may
 * also show two bugs of a kind, such as two leaks. */
static bool is_same_bug(const Witness *a, const Witness *b, const HostList *hosts) {
    return bug_is_named(&a->bug, b->bug.id) || bug_is_named(&b->bug, a->bug.id) ||
           (strcmp(a->bug.kind, b->bug.kind) == 0 &&
            bytes_equal(buffer_bytes(&a->details.input), buffer_bytes(&b->details.input)) &&
            !one_host_has_both(hosts, &a->bug, &b->bug));
}

/* Takes over `witness`, and keeps the smallest input of each bug. */
static void admit(WitnessList *witnesses, Witness witness, const HostList *hosts) {
    for (size_t i = 0; i < witnesses->count; i++) {
        Witness *known = &witnesses->items[i];
        if (!is_same_bug(known, &witness, hosts))
            continue;
        uint64_t found = MIN(known->bug.found, witness.bug.found);
        if (witness.bug.input_size < known->bug.input_size) {
            Witness larger = *known;
            *known = witness;
            witness = larger;
        }
        known->bug.found = found;
        bug_details_free(&witness.details);
        return;
    }
    LIST_ADD(witnesses, witness);
}

/* A claim is old news. The hosts' last reports tell how the bug stands: it is gone once all that
 * run the campaign's present build, and know it, say so. */
static void update_state(Bug *bug, const HostList *hosts) {
    uint64_t build = total_build(hosts);
    size_t knowing = 0, gone = 0, ignoring = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        const Host *host = &hosts->items[i];
        const Bug *own =
            host->status.running || host->build == build ? host_bug(host, bug->id) : NULL;
        knowing += own != NULL;
        gone += own && own->gone;
        ignoring += own && own->ignored;
    }
    bug->gone = knowing && gone == knowing;
    bug->ignored = ignoring && gone + ignoring == knowing;
}

/* What is offered for pasting into a shell must not come from the network. */
static void replace_command(const Store *store, Witness *witness) {
    char *input = bug_folder_input_path(store, witness->bug.id);
    Buffer command = {0};
    text_add(&command, "mirage repro ");
    text_add_shell_word(&command, input);
    text_add(&command, " -- TARGET");
    free(witness->details.command);
    witness->details.command = memory_format("%.*s", (int)command.size, (const char *)command.data);
    buffer_free(&command);
    free(input);
}

static bool copy_bugs(Streams *streams, const HostList *hosts, Store *store, Status *status,
                      Error *error) {
    PathList keys = {0};
    WitnessList witnesses = {0};
    bool ok = streams_list(streams, STREAM_LOG, BUG_KEYS, &keys, error);
    for (size_t i = 0; ok && i < keys.count; i++) {
        Witness witness = {0};
        bool sound;
        ok = fetch_witness(streams, keys.items[i], &witness, &sound, error);
        if (ok && sound)
            admit(&witnesses, witness, hosts);
        else
            bug_details_free(&witness.details);
    }
    status->bugs = witnesses.count;
    status->bugs_gone = 0;
    for (size_t i = 0; i < witnesses.count; i++) {
        Witness *witness = &witnesses.items[i];
        update_state(&witness->bug, hosts);
        replace_command(store, witness);
        status->bugs_gone += witness->bug.gone;
        ok = ok && bug_folder_save(store, &witness->bug, &witness->details, error);
        bug_details_free(&witness->details);
    }
    free(witnesses.items);
    path_list_free(&keys);
    return ok;
}

/* With the donors: an input is stored once, and one that was a donor first may be an entry now. */
static bool copy_corpus(Streams *streams, Store *store, Error *error) {
    Journal *journal = journal_new();
    const Record *record;
    bool ok = journal_attach(journal, streams, error);
    while (ok && (ok = journal_read(journal, NO_DEADLINE, &record, error)) && record)
        if (record->kind == RECORD_ENTRY || record->kind == RECORD_DONOR)
            ok = cache_save_entry(store, record->content, error);
    journal_free(journal);
    return ok;
}

static bool copy(Mirror *mirror, Streams *streams, MirrorDepth depth, Error *error) {
    mirror->folder = cache_enter(mirror->name, depth == MIRROR_ALL, &mirror->lock, error);
    if (!mirror->folder || !roster_read(streams, &mirror->hosts, error))
        return false;
    Store *store = store_new(mirror->folder);
    Status status = total_status(&mirror->hosts);
    bool ok = store_claim(store, error) &&
              copy_bugs(streams, &mirror->hosts, store, &status, error) &&
              (depth != MIRROR_ALL || copy_corpus(streams, store, error)) &&
              status_save(store, &status, error);
    store_free(store);
    return ok;
}

bool mirror_open(Mirror *mirror, const char *url, MirrorDepth depth, Error *error) {
    static const _Atomic uint64_t never = NO_DEADLINE;
    *mirror = (Mirror){0};
    Address address;
    bool ok = address_take(&address, url, error);
    if (ok) {
        mirror->name = memory_format("%s", address.shown);
        bool refused;
        Streams *streams = streams_open(&address, false, &never, &refused, error);
        ok = (streams && copy(mirror, streams, depth, error)) ||
             error_set(error, "%s: %s", mirror->name, error->message);
        streams_close(streams);
    }
    address_free(&address);
    return ok;
}

void mirror_close(Mirror *mirror) {
    if (mirror->folder)
        close(mirror->lock);
    host_list_free(&mirror->hosts);
    free(mirror->folder);
    free(mirror->name);
    *mirror = (Mirror){0};
}
