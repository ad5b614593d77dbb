from pytest_codebench import Workspace


def test_passes(workspace, agent, verifier):
    assert isinstance(workspace, Workspace)
    workspace.write("in/a.txt", "one\n")
    workspace.write("gone.txt", "")
    workspace.delete("gone.txt")
    result = agent.run("cp in/a.txt b.txt; echo $IN_PLAIN", workspace)
    assert (result.output, result.stop) == ("yes\n", "done")
    assert (workspace.read("b.txt"), workspace.exists("b.txt"), workspace.exists("gone.txt")) == ("one\n", True, False)
    assert (workspace.path / "b.txt").read_text() == "one\n"
    done = workspace.run("cat b.txt; exit 3")
    assert (done.code, done.stdout) == (3, "one\n")
    verifier.check(workspace, "file_contains:b.txt:one", {"python": "assert open('in/a.txt').read() == 'one\\n'"})


def test_fails(workspace, agent, verifier):
    agent.run("touch other.txt", workspace)
    verifier.check(workspace, "file_exists:b.txt")
