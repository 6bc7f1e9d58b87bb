/* How a campaign stands, from its output folder alone. */
#ifndef MIRAGE_REPORT_OVERVIEW_H
#define MIRAGE_REPORT_OVERVIEW_H

#include "store/bugs/bug.h"
#include "store/history.h"
#include "store/suite.h"
#include "store/target.h"

typedef enum CampaignState {
    CAMPAIGN_UNSTARTED, /* the folder has no status */
    CAMPAIGN_RUNNING,
    CAMPAIGN_STOPPED,
    CAMPAIGN_KILLED /* it ended without writing its last status */
} CampaignState;

/* Starts as `{0}`. */
typedef struct Overview {
    const char *name; /* of the folder, as the user knows it */
    CampaignState state;
    Status status;
    History history;
    BugList bugs;
    bool is_suite;
    Suite suite;   /* has the bugs, and `status` is its total */
    Target target; /* has no command if the folder remembers none */
} Overview;

/* A folder that is `mirrored` from other hosts has no lock to tell whether they run. The caller
 * frees `overview` either way. */
bool overview_load(Overview *overview, const Store *store, const char *name, bool mirrored,
                   Error *error);
void overview_free(Overview *overview);

void overview_add_text(const Overview *overview, Buffer *text);
json_t *overview_to_json(const Overview *overview);

#endif
