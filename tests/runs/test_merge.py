import pytest
from sample_runs import record, results, saved

from pytest_codebench.core.errors import UsageError
from pytest_codebench.runs.folder import append_records, load_run
from pytest_codebench.runs.merge import merge, side_by_side
from pytest_codebench.runs.summary import summarize

RECORDS = results("PFPPEPIFPS", cost=0.25)
FILES = {"changes.diff": "+x\n"}


@pytest.fixture
def shard(tmp_path):
    def make(index, records=None, whole="w", **more):
        path = tmp_path / f"shard-{len(list(tmp_path.iterdir()))}"
        place = {"index": index, "count": 4, "whole": whole}
        return saved(path, RECORDS[index - 1 :: 4] if records is None else records, files=FILES, shard=place, **more)

    return make


def test_four_shards_merged_equal_one_run(shard, tmp_path):
    merged = merge([shard(index) for index in (3, 1, 4, 2)], tmp_path / "merged" / "run")
    whole = saved(tmp_path / "whole" / "run", RECORDS, files=FILES)
    assert (merged.info, merged.records, summarize(merged)) == (whole.info, whole.records, summarize(whole))
    assert (merged.path / "run.json").read_text() == (whole.path / "run.json").read_text()
    assert [merged.file(each, "changes.diff").read_text() for each in merged.records] == ["+x\n"] * 10


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ([], "shard 4/4 is missing"),
        ([{"index": 4}, {"index": 2}], "shard 2/4 is given twice"),
        ([{"index": 4, "whole": "other"}], "different runs"),
        ([{"index": 4, "settings": {"max_turns": 3}}], "differ in --max-turns"),
        ([{"index": 4, "unfinished": [record("later")]}], "1 unfinished trial; finish it with --resume"),
        ([{"index": 4, "records": RECORDS[:1]}], "s/t0 is in more than one shard"),
    ],
)
def test_gaps_duplicates_and_unlike_runs_are_refused(shard, tmp_path, last, message):
    with pytest.raises(UsageError, match=message):
        merge([shard(1), shard(2), shard(3), *(shard(**options) for options in last)], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_record_or_link_cannot_bring_in_files_from_outside_its_run(shard, tmp_path):
    shards = [shard(index) for index in range(1, 5)]
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "changes.diff").write_text("private")
    (shards[0].path / shards[0].records[1].folder / "agent.log").symlink_to(tmp_path / "private" / "changes.diff")
    append_records(shards[0].path, [RECORDS[0].model_copy(update={"folder": "../private"})])
    shards[0] = load_run(shards[0].path)
    merge(shards, tmp_path / "deep" / "out")
    assert not [path for path in (tmp_path / "deep").rglob("*.*") if path.read_text() == "private"]
    both = side_by_side(shards[:2])
    assert both.file(both.records[0], "changes.diff") is None
    assert both.file(both.records[1], "agent.log") is None


def test_runs_side_by_side_keep_their_trials_and_files_apart(tmp_path):
    old = saved(tmp_path / "old", results("PF"), files={"changes.diff": "old"})
    new = saved(tmp_path / "new", results("PP"), files={"changes.diff": "new"})
    both = side_by_side([old, new])
    assert [(group.agent, group.passed) for group in summarize(both).groups] == [("a [old]", 1), ("a [new]", 2)]
    assert [both.file(each, "changes.diff").read_text() for each in both.records] == ["old", "old", "new", "new"]
    other = saved(tmp_path / "other", results("PP", agent="b"))
    assert [group.agent for group in summarize(side_by_side([old, other])).groups] == ["a", "b"]
