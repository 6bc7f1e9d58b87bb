"""A target that is not deterministic."""


def test_unstable_edges_do_not_flood_the_corpus_nor_hide_a_bug(compile_target, fuzz):
    target = compile_target("tests/targets/erratic.c", "-O1", "-fsanitize=fuzzer")
    campaign = fuzz("--runs", 100_000, "--", target, seeds=[b"aaaa"])
    # Without the check, each of the switch's 256 cases and most buckets of 64 loops make an entry.
    assert campaign.status["edges"] > 300
    assert len(campaign.corpus) < 60
    assert len(campaign.bugs) == 1
