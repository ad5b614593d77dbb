{% include "base.dockerfile" %}
COPY requirements.txt codebench.zip /opt/
RUN python3 -m venv /opt/grader && /opt/grader/bin/pip install --quiet -r /opt/requirements.txt
WORKDIR /app
COPY . /tests/
# The task's install is cached, and its solution is tried: a task that cannot pass here does not build.
RUN bash /tests/test.sh --prepare
