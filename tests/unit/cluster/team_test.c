#include "unit.h"

#include "cluster/team.h"

#define SITES 4000U
#define HOSTS 5U

static const TeamMember members[HOSTS] = {{11, 1}, {22, 1}, {33, 2}, {44, 4}, {55, 8}};

/* What each of the first `count` members makes of it by itself. */
static void find_owners(size_t count, uint64_t round, size_t owners[SITES]) {
    unsigned claims[SITES] = {0};
    for (size_t self = 0; self < count; self++) {
        TeamMember others[HOSTS];
        for (size_t i = 1; i < count; i++)
            others[i - 1] = members[(self + i) % count];
        Team *team = team_new();
        team_divide(team, members[self], others, count - 1, round);
        for (uint32_t site = 0; site < SITES; site++) {
            claims[site] += team_owns(team, site);
            if (team_owns(team, site))
                owners[site] = self;
        }
        team_free(team);
    }
    for (size_t site = 0; site < SITES; site++)
        assert_int_equal(claims[site], 1);
}

TEST(each_site_has_one_owner_and_shares_follow_the_workers) {
    size_t owners[SITES], owned[HOSTS] = {0};
    find_owners(HOSTS, 7, owners);
    for (size_t site = 0; site < SITES; site++)
        owned[owners[site]]++;
    for (size_t i = 0; i < HOSTS; i++) {
        size_t fair = SITES * members[i].workers / 16;
        assert_in_range(owned[i], fair * 3 / 4, fair * 5 / 4);
    }
}

TEST(a_host_that_leaves_moves_only_its_own_sites) {
    size_t before[SITES], after[SITES];
    find_owners(HOSTS, 7, before);
    find_owners(HOSTS - 1, 7, after);
    for (size_t site = 0; site < SITES; site++)
        assert_true(before[site] == after[site] || before[site] == HOSTS - 1);
}

TEST(sites_change_hands_with_the_round) {
    size_t before[SITES], after[SITES], moved = 0;
    find_owners(2, 7, before);
    find_owners(2, 8, after);
    for (size_t site = 0; site < SITES; site++)
        moved += before[site] != after[site];
    assert_in_range(moved, SITES * 2 / 5, SITES * 3 / 5);
}

TEST(a_worker_that_lags_gets_the_newest_donors) {
    Team *team = team_new();
    for (uint32_t number = 0; number < TEAM_MAX_DONORS + 10; number++)
        team_receive_donor(team, (Bytes){(const uint8_t *)&number, sizeof number});
    Buffer input = {0};
    size_t cursor = 0;
    for (uint32_t number = 10; number < TEAM_MAX_DONORS + 10; number++) {
        assert_true(team_take_donor(team, &cursor, &input));
        assert_memory_equal(input.data, &number, sizeof number);
    }
    assert_false(team_take_donor(team, &cursor, &input));
    buffer_free(&input);
    team_free(team);
}

TEST(large_donors_push_out_old_ones) {
    Team *team = team_new();
    Buffer input = {0};
    buffer_resize(&input, TEAM_MAX_DONOR_BYTES / 2);
    for (uint32_t counter = 0; counter < 3; counter++)
        team_give_donor(team, counter, buffer_bytes(&input));
    size_t cursor = 0;
    uint32_t counter;
    assert_true(team_given_donor(team, &cursor, &counter, &input));
    assert_int_equal(counter, 1);
    buffer_free(&input);
    team_free(team);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_site_has_one_owner_and_shares_follow_the_workers),
        cmocka_unit_test(a_host_that_leaves_moves_only_its_own_sites),
        cmocka_unit_test(sites_change_hands_with_the_round),
        cmocka_unit_test(a_worker_that_lags_gets_the_newest_donors),
        cmocka_unit_test(large_donors_push_out_old_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
