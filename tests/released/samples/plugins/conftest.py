pytest_plugins = ["parts", "plain_sandbox"]
