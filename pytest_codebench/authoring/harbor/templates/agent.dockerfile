{% include "base.dockerfile" %}
ENV VIRTUAL_ENV=/opt/venv PATH=/opt/venv/bin:$PATH TMPDIR=/tmp
RUN python3 -m venv /opt/venv && pip install --quiet pytest
WORKDIR /app
COPY workspace/ /app/
COPY prepare.sh /tmp/prepare.sh
RUN bash /tmp/prepare.sh && rm /tmp/prepare.sh
