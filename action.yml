name: pytest-codebench
description: Run coding-agent benchmarks in a sandbox, and add the report to the job's summary.

inputs:
  args:
    description: Arguments for pytest, quoted as in a shell. Nothing in them is expanded or run.
    required: true
  extras:
    description: Extras of the package to install, such as "mcp,repo".
    default: ""
  cache-key:
    description: Names the cached environments. Give a hash of the tasks, so that the cache is saved again when they change.
    default: ""
  fail-on-tasks:
    description: With "false", exit code 1 is accepted. Use that for a shard, whose gate comes later.
    default: "true"

runs:
  using: composite
  steps:
    - name: Set up the sandbox
      shell: bash
      run: |
        if ! command -v bwrap >/dev/null; then
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
        fi
        # Ubuntu forbids the user namespaces that bubblewrap needs. Only a throwaway machine is changed.
        setting=kernel.apparmor_restrict_unprivileged_userns
        if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && [ "$(sysctl -n "$setting" 2>/dev/null)" = 1 ]; then
          sudo sysctl "$setting=0"
        fi
    - name: Install pytest-codebench
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/codebench-cache
        key: codebench-${{ runner.os }}-${{ runner.arch }}-${{ inputs.cache-key }}
        restore-keys: codebench-${{ runner.os }}-${{ runner.arch }}-
    - name: Run
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        FAIL_ON_TASKS: ${{ inputs.fail-on-tasks }}
        CODEBENCH_CACHE: ${{ runner.temp }}/codebench-cache
      run: |
        export CODEBENCH_SANDBOX="${CODEBENCH_SANDBOX:-bubblewrap}" # Never a weaker one unasked.
        start='import os, shlex; os.execvp("pytest", ["pytest", *shlex.split(os.environ["ARGS"])])'
        python -c "$start" || { code=$?; [ "$code:$FAIL_ON_TASKS" = 1:false ] || exit "$code"; }
