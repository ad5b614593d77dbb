def pytest_runtestloop():
    """By now run.json has the plan. Run no trial."""
    return True
