name: jlat
description: Profiles what Julia compiles before and after a change, and fails when it grows
branding:
  icon: clock
  color: purple
inputs:
  project:
    description: The folder of the Julia project, from the root of the workspace
    default: .
  script:
    description: The script to profile, from the project's folder. Each side runs its own copy
    default: ""
  code:
    description: Julia code to profile when there is no script. The default loads the project's package
    default: ""
  base:
    description: The commit, branch or tag to compare with. The default is what the change is made on
    default: ""
  prepare:
    description: Julia code that installs and precompiles the project, on each side
    default: using Pkg; Pkg.instantiate(); Pkg.precompile()
  timeout:
    description: The seconds that each profiled run may take
    default: "1200"
outputs:
  profiles:
    description: A folder with the profiles and their pages, in base/ and head/
    value: ${{ steps.compare.outputs.profiles }}
runs:
  using: composite
  steps:
    - id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" locate
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.install.outputs.folder }}
        key: ${{ steps.install.outputs.key }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" build
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.install.outputs.folder }}
        key: ${{ steps.install.outputs.key }}
    - id: compare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/compare.sh"
      env:
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_SCRIPT: ${{ inputs.script }}
        INPUT_CODE: ${{ inputs.code }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PREPARE: ${{ inputs.prepare }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        JLAT_CACHE_DIR: ${{ steps.install.outputs.folder }}/cache
