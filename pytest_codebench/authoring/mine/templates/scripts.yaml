# The shell scripts that go into mined tasks. Download caches go to $TMPDIR, which no trial sees: they may hold a
# release of the project.

stand-ins: |
  {% if stand_ins %}
  for file in {{ stand_ins | words }}; do mkdir -p "$(dirname "$file")"; touch "$file"; done
  {% endif %}

version: |
  {% if version %}
  for name in SETUPTOOLS_SCM_PRETEND_VERSION PDM_BUILD_SCM_VERSION PBR_VERSION POETRY_DYNAMIC_VERSIONING_BYPASS \
    UV_DYNAMIC_VERSIONING_BYPASS; do export "$name={{ version }}"; done
  {% endif %}

python: |
  # Python packages{{ " as of " + day if day }}
  set -e
  export UV_CACHE_DIR="$TMPDIR/uv" UV_PYTHON="$(command -v python)" UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy
  pip config list >"$TMPDIR/pip"
  of_pip() { sed -n "s/.*\.$1='\(.*\)'/\1/p" "$TMPDIR/pip" | head -n 1; }
  if [ -z "$UV_INDEX$UV_DEFAULT_INDEX$UV_INDEX_URL$UV_EXTRA_INDEX_URL" ]; then  # pip's indexes, searched as pip does.
    export UV_INDEX_URL="$(of_pip index-url)" UV_EXTRA_INDEX_URL="$(of_pip extra-index-url)"
    export UV_INDEX_STRATEGY="${UV_INDEX_STRATEGY:-unsafe-best-match}"
  fi
  links=$(for link in $(of_pip find-links); do printf ' --find-links=%s' "$link"; done)
  add() { uv pip install --compile-bytecode $links "$@"; }
  as_of() { day=$1; shift; { [ -n "$day" ] && add --exclude-newer="$day" "$@"; } || add "$@"; }
  {% include "stand-ins" %}
  {% include "version" %}
  {% set extras = project.extras | map("quoted") | list %}
  {% set groups = project.groups | map("quoted") | list %}
  {% if project.lock == "uv" %}
  uv export --frozen --no-hashes --no-emit-project --no-default-groups{% for name in extras %} --extra={{ name }}{% endfor %}{% for name in groups %} --group={{ name }}{% endfor %} >"$TMPDIR/locked.txt"
  {% elif project.lock == "poetry" %}
  poetry() { POETRY_CACHE_DIR="$TMPDIR/poetry" uv tool run --quiet --with=poetry-plugin-export poetry "$@"; }
  locked() { poetry export --without-hashes --without-urls{% for name in extras %} --extras={{ name }}{% endfor %}{% for name in groups %} --with={{ name }}{% endfor %} --output="$TMPDIR/locked.txt"; }
  locked || { poetry lock && locked; }
  {% endif %}
  {% if project.lock and not lean %}
  sed 's/==[^ ;]*//' "$TMPDIR/locked.txt" >"$TMPDIR/unpinned.txt"
  {% endif %}
  printf '%s\n' {{ unused | words }} >"$TMPDIR/unused.txt"
  set -- --excludes="$TMPDIR/unused.txt" pytest {{ project.wanted | words }}
  {% if project.lock and lean %}
  as_of {{ "''" if not project.wanted else day | quoted }} "$@" --requirement="$TMPDIR/locked.txt"
  {% elif project.lock %}
  add "$@" --requirement="$TMPDIR/locked.txt" || as_of {{ build_day | quoted }} "$@" --requirement="$TMPDIR/unpinned.txt"
  {% else %}
  as_of {{ day | quoted }} "$@"{% if project.declared_in %} --requirement={{ project.declared_in }}{% for name in extras %} --extra={{ name }}{% endfor %}{% endif %}{% for name in groups %} --group={{ name }}{% endfor %}

  {% endif %}
  as_of {{ build_day | quoted }} 'pytest>=7.4' 'pluggy>=1.2'{{ " " + builders | words if project.extensions }}
  {% if itself %}
  as_of {{ build_day | quoted }} --no-deps --editable=.
  {% endif %}

python-build: |
  set -e
  {% include "version" %}
  find . -name "*$(python -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))')" -delete
  {% if project.revision.has("setup.py") %}
  python setup.py --quiet build_ext --inplace --force
  {% else %}
  uv pip install --python="$(command -v python)" --offline --no-deps --no-build-isolation --reinstall --editable=.
  {% endif %}

python-copies: |
  python -I -c 'import sys; print(*sys.path, sep="\n")' | grep -e -packages | while read -r site; do
    for name in {{ tops | words }}; do find "$site/$name" "$site/$name.py" -name '*.py' -exec cat {} +; done
  done

node: |
  # Node packages with {{ "yarn" if manager == "berry" else manager }}{{ " as of " + day if day }}
  set -e
  unset NODE_OPTIONS NODE_ENV
  export npm_config_cache="$TMPDIR/npm" npm_config_audit=false npm_config_fund=false npm_config_engine_strict=false HUSKY=0
  {% if manager != "npm" %}
  npm install --global --force --prefix="${VIRTUAL_ENV:-/usr/local}" {{ (("@yarnpkg/cli-dist" if manager == "berry" else manager) + "@" + version) | quoted }}
  {% endif %}
  cp package.json {{ lock }} "$TMPDIR"
  npm pkg delete packageManager scripts.prepare scripts.prepublish{% for name in unused %} {{ ("devDependencies[" + name + "]") | quoted }}{% endfor %}

  {% set scripts = " --ignore-scripts" if lean else "" %}
  {% if manager == "pnpm" %}
  XDG_CACHE_HOME="$TMPDIR" pnpm install --no-frozen-lockfile --store-dir="$TMPDIR/store"{{ scripts }}
  {% elif manager == "yarn" %}
  yarn install --pure-lockfile --ignore-engines --non-interactive --registry="$(npm config get registry)" --cache-folder="$TMPDIR/yarn"{{ scripts }}
  {% elif manager == "berry" %}
  YARN_NODE_LINKER=node-modules YARN_GLOBAL_FOLDER="$TMPDIR/yarn" YARN_ENABLE_GLOBAL_CACHE=1 YARN_ENABLE_TELEMETRY=0 \
    YARN_NPM_REGISTRY_SERVER="$(npm config get registry)" yarn install --no-immutable{{ " --mode=skip-build" if lean }}
  {% else %}
  add() { npm install --no-save{{ scripts }} "$@" || npm install --no-save --legacy-peer-deps{{ scripts }} "$@"; }
  {{ "add --before=" + day + "T23:59:59Z || " if day }}add
  {% endif %}
  for file in package.json {{ lock }}; do cp "$TMPDIR/$file" .; done
  {% for name in names %}
  find . -type d -path {{ ("*/node_modules/" + name) | quoted }} -prune -exec rm -r {} +
  {% endfor %}

node-copies: |
  for name in {{ names | words }}; do find . -type f -path "*/node_modules/$name/*" -name '*.*[jt]s' -exec cat {} +; done

go: |
  # Go modules
  set -e
  {% if module %}
  go mod init {{ module | quoted }}
  {% endif %}
  {% for folder in folders %}
  go mod download -C {{ folder | quoted }}
  {% endfor %}
  # Compiled here, no test run compiles them again. An older commit may lack some.
  go list -e -f '{{ "{{if not .Error}}{{.ImportPath}}{{end}}" }}' {{ imports | words }} | xargs go build || true

rust: |
  # Rust crates
  set -e
  {% include "stand-ins" %}
  cargo fetch
