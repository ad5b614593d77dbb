#!/bin/bash
# Grades /app with pytest-codebench, which writes the reward.
set -e
[ -d /opt/codebench ] || /opt/grader/bin/python -m zipfile -e /opt/codebench.zip /opt/codebench
cd /opt/codebench
CODEBENCH_CACHE=/opt/cache exec /opt/grader/bin/python -m pytest_codebench.authoring.harbor.grader \
    /tests/task/task.task.json "${1:-/app}" /logs/verifier
