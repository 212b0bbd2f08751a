name: ascendlint
description: Find faults in Ascend C operators, with no CANN toolkit and no NPU.
branding:
  icon: check-circle
  color: red

inputs:
  paths:
    description: Files or folders to check, one a line.
    default: .
  baseline:
    description: A baseline file. Only findings that it does not accept fail.
    default: ""
  changed-since:
    description: A git ref. Only operators touched since then are checked. It needs the history.
    default: ""
  strict:
    description: With true, a skipped place or finding no source fails too. It overrides the setting.
    default: ""
  output-format:
    description: github, sarif, gitlab, junit, json, concise or full.
    default: github
  output-file:
    description: Where to write the report, in place of the log.
    default: ""
  args:
    description: More flags for `ascendlint check`, separated by white space. Quotes are not read.
    default: ""
  python:
    description: The Python to install with, 3.10 or later.
    default: python3

runs:
  using: composite
  steps:
    # Inputs reach the shell only as variables, so that no branch or file name can become code.
    - name: Install ascendlint
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/ascendlint"
        "$RUNNER_TEMP/ascendlint/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Run ascendlint
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        BASELINE: ${{ inputs.baseline }}
        CHANGED_SINCE: ${{ inputs.changed-since }}
        STRICT: ${{ inputs.strict }}
        OUTPUT_FORMAT: ${{ inputs.output-format }}
        OUTPUT_FILE: ${{ inputs.output-file }}
        ARGS: ${{ inputs.args }}
      run: |
        words=("--output-format=$OUTPUT_FORMAT")
        if [ -n "$OUTPUT_FILE" ]; then words+=("--output-file=$OUTPUT_FILE"); fi
        if [ -n "$BASELINE" ]; then words+=("--baseline=$BASELINE"); fi
        if [ -n "$CHANGED_SINCE" ]; then words+=("--changed-since=$CHANGED_SINCE"); fi
        case "$STRICT" in
          "") ;;
          true | True | TRUE) words+=(--strict) ;;
          false | False | FALSE) words+=(--no-strict) ;;
          *) echo "ascendlint: error: strict: expected true or false" >&2; exit 2 ;;
        esac
        set -o noglob
        for word in $ARGS; do words+=("$word"); done
        words+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then words+=("$path"); fi
        done <<< "$PATHS"
        "$RUNNER_TEMP/ascendlint/bin/ascendlint" check "${words[@]}"
