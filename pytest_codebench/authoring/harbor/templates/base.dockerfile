FROM {{ image }}
{% for lines in toolchains %}
{{ lines }}
{% endfor %}
{% for program in programs %}
RUN command -v {{ program }} || (apt-get update && apt-get install -y {{ program }})
{% endfor %}
