every operation:
  takes:
    project: {type: string}
    timeout_s: {exclusiveMinimum: 0, maximum: 604800, type: number}
    max_bytes: {default: 8000, maximum: 100000000, minimum: 500, type: integer}
  replies:
    summary: {type: string}
    error: {$ref: Failure}
    details: {type: string}
    left_out: {additionalProperties: {type: string}, default: {}, type: object}
schemas:
  settings takes:
    properties:
      $schema: {type: string}
      version: {const: 1, default: 1, type: integer}
      target: {type: [string, number, boolean]}
      instance: {default: '', type: [string, number, boolean]}
      developer_dir: {type: [string, number, boolean]}
      ui_driver: {default: auto, enum: [auto, axe, idb, wda], type: string}
      wda_url: {type: [string, number, boolean]}
      wda_project: {type: [string, number, boolean]}
      wda_bundle_id: {type: [string, number, boolean]}
      phone_python: {type: [string, number, boolean]}
      device_log: {default: false, type: boolean}
      program: {type: [string, number, boolean]}
      bundle_id: {type: [string, number, boolean]}
      app_path: {type: [string, number, boolean]}
      args: {anyOf: [{type: [string, number, boolean]}, {items: {type: [string, number, boolean]}, type: array}], default: []}
      env: {additionalProperties: {type: [string, number, boolean]}, default: {}, type: object}
      ready: {type: [string, number, boolean]}
      ready_s: {default: 60, maximum: 604800, minimum: 0, type: number}
      build_command: {type: [string, number, boolean]}
      workspace: {type: [string, number, boolean]}
      scheme: {type: [string, number, boolean]}
      configuration: {type: [string, number, boolean]}
      build_args: {anyOf: [{type: [string, number, boolean]}, {items: {type: [string, number, boolean]}, type: array}], default: []}
      derived_data: {type: [string, number, boolean]}
      pre_build: {type: [string, number, boolean]}
      install_pods: {default: true, type: boolean}
      signing_team: {pattern: '^[A-Z0-9]{10}$', type: [string, number, boolean]}
      build_limit_s: {default: 3600, exclusiveMinimum: 0, maximum: 604800, minimum: 0, type: number}
      push: {default: context, enum: [context, 'off', wake], type: string}
      match: {type: [string, number, boolean]}
      settle_s: {default: 2, maximum: 604800, minimum: 0, type: number}
      quiet_s: {default: 60, exclusiveMinimum: 0, maximum: 604800, minimum: 0, type: number}
      log_limit_mb: {default: 512, exclusiveMinimum: 0, maximum: 1048576, type: number}
      idle_lease_s: {default: 1800, exclusiveMinimum: 0, maximum: 604800, minimum: 0, type: number}
      ssh_host: {type: [string, number, boolean]}
      ssh_config: {type: [string, number, boolean]}
      ssh_python: {type: [string, number, boolean]}
      ssh_exclude: {anyOf: [{type: [string, number, boolean]}, {items: {type: [string, number, boolean]}, type: array}], default: [.git, .venv, .build, DerivedData, node_modules, __pycache__]}
      allow_shell: {default: true, type: boolean}
      approval: {default: ask, enum: [allow, ask, deny], type: string}
      developerDir: {$ref: developer_dir}
      uiDriver: {$ref: ui_driver}
      wdaUrl: {$ref: wda_url}
      wdaProject: {$ref: wda_project}
      wdaBundleId: {$ref: wda_bundle_id}
      phonePython: {$ref: phone_python}
      deviceLog: {$ref: device_log}
      bundleId: {$ref: bundle_id}
      appPath: {$ref: app_path}
      readyS: {$ref: ready_s}
      buildCommand: {$ref: build_command}
      buildArgs: {$ref: build_args}
      derivedData: {$ref: derived_data}
      preBuild: {$ref: pre_build}
      installPods: {$ref: install_pods}
      signingTeam: {$ref: signing_team}
      buildLimitS: {$ref: build_limit_s}
      settleS: {$ref: settle_s}
      quietS: {$ref: quiet_s}
      logLimitMb: {$ref: log_limit_mb}
      idleLeaseS: {$ref: idle_lease_s}
      sshHost: {$ref: ssh_host}
      sshConfig: {$ref: ssh_config}
      sshPython: {$ref: ssh_python}
      sshExclude: {$ref: ssh_exclude}
      allowShell: {$ref: allow_shell}
      environment: {$ref: env}
      device: {$ref: target}
    type: object
  help takes:
    properties:
      topic: {type: string}
    type: object
  help replies:
    properties:
      text: {type: string}
      groups: {additionalProperties: {type: string}, default: {}, type: object}
      operations: {additionalProperties: {type: string}, default: {}, type: object}
      subjects: {default: [], items: {type: string}, type: array}
      parameters: {additionalProperties: {type: string}, default: {}, type: object}
      example: {additionalProperties: true, default: {}, type: object}
      risk: {type: string}
      timeout_s: {type: number}
      tiers: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  doctor takes:
    properties: {}
    type: object
  doctor replies:
    properties:
      ready: {default: false, type: boolean}
      tiers: {additionalProperties: {type: boolean}, default: {}, type: object}
      checks: {default: [], items: {$ref: HealthCheck}, type: array}
    required: [summary]
    type: object
  list_targets takes:
    properties:
      query: {type: string}
      limit: {default: 5, maximum: 1000000, minimum: 1, type: integer}
    type: object
  list_targets replies:
    properties:
      targets: {default: [], items: {$ref: TargetRow}, type: array}
      total: {default: 0, type: integer}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  launch takes:
    properties:
      target: {type: string}
      goal: {type: string}
      push: {enum: [context, 'off', wake], type: string}
      match: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
      install_pods: {type: boolean}
      app_path: {minLength: 1, type: string}
      bundle_id: {type: string}
      program: {type: string}
      args: {items: {type: string}, type: array}
      env: {additionalProperties: {type: string}, type: object}
      ready: {type: string}
      force: {default: false, type: boolean}
      debug: {default: false, type: boolean}
    type: object
  launch replies:
    properties:
      goal: {type: string}
      capture: {type: string}
      target: {type: string}
      app: {additionalProperties: true, default: {}, type: object}
      pid: {type: integer}
      state: {type: string}
      cursor: {type: integer}
      log_path: {type: string}
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crash: {$ref: CrashBrief}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  attach takes:
    properties:
      target: {type: string}
      goal: {type: string}
      push: {enum: [context, 'off', wake], type: string}
      match: {type: string}
      bundle_id: {type: string}
      process: {minLength: 1, type: string}
      predicate: {minLength: 1, type: string}
    type: object
  attach replies:
    properties:
      goal: {type: string}
      capture: {type: string}
      target: {type: string}
      app: {additionalProperties: true, default: {}, type: object}
      pid: {type: integer}
      state: {type: string}
      cursor: {type: integer}
      log_path: {type: string}
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crash: {$ref: CrashBrief}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  verify takes:
    properties:
      target: {type: string}
      goal: {type: string}
      push: {enum: [context, 'off', wake], type: string}
      match: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
      install_pods: {type: boolean}
      app_path: {minLength: 1, type: string}
      bundle_id: {type: string}
      program: {type: string}
      args: {items: {type: string}, type: array}
      env: {additionalProperties: {type: string}, type: object}
      ready: {type: string}
      force: {default: false, type: boolean}
      debug: {default: false, type: boolean}
      steps: {default: [], items: {additionalProperties: true, type: object}, maxItems: 200, type: array}
      command: {type: string}
      expect: {default: [], items: {$ref: Expectation}, maxItems: 100, type: array}
      settle_s: {maximum: 604800, minimum: 0, type: number}
      keep_app: {default: true, type: boolean}
    type: object
  verify replies:
    properties:
      goal: {type: string}
      capture: {type: string}
      target: {type: string}
      app: {additionalProperties: true, default: {}, type: object}
      pid: {type: integer}
      state: {type: string}
      cursor: {type: integer}
      log_path: {type: string}
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crash: {$ref: CrashBrief}
      warnings: {default: [], items: {type: string}, type: array}
      verdict: {enum: [passed, failed, inconclusive], type: string}
      run: {type: string}
      exit_code: {type: integer}
      duration_s: {type: number}
      output: {type: string}
      steps: {default: [], items: {$ref: StepResult}, type: array}
      checks: {default: [], items: {$ref: Check}, type: array}
      outline: {type: string}
      screenshot: {type: string}
      since: {type: integer}
      until: {type: integer}
      new_lines: {type: integer}
      more: {type: boolean}
    required: [summary]
    type: object
  run takes:
    properties:
      target: {type: string}
      capture: {type: string}
      steps: {default: [], items: {additionalProperties: true, type: object}, maxItems: 200, type: array}
      command: {type: string}
      expect: {default: [], items: {$ref: Expectation}, maxItems: 100, type: array}
      settle_s: {maximum: 604800, minimum: 0, type: number}
      goal: {type: string}
    type: object
  run replies:
    properties:
      goal: {type: string}
      capture: {type: string}
      target: {type: string}
      app: {additionalProperties: true, default: {}, type: object}
      pid: {type: integer}
      state: {type: string}
      cursor: {type: integer}
      log_path: {type: string}
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crash: {$ref: CrashBrief}
      warnings: {default: [], items: {type: string}, type: array}
      verdict: {enum: [passed, failed, inconclusive], type: string}
      run: {type: string}
      exit_code: {type: integer}
      duration_s: {type: number}
      output: {type: string}
      steps: {default: [], items: {$ref: StepResult}, type: array}
      checks: {default: [], items: {$ref: Check}, type: array}
      outline: {type: string}
      screenshot: {type: string}
      since: {type: integer}
      until: {type: integer}
      new_lines: {type: integer}
      more: {type: boolean}
    required: [summary]
    type: object
  restart takes:
    properties:
      target: {type: string}
      goal: {type: string}
      push: {enum: [context, 'off', wake], type: string}
      match: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
      install_pods: {type: boolean}
      app_path: {minLength: 1, type: string}
      bundle_id: {type: string}
      program: {type: string}
      args: {items: {type: string}, type: array}
      env: {additionalProperties: {type: string}, type: object}
      ready: {type: string}
      force: {default: false, type: boolean}
      debug: {default: false, type: boolean}
      steps: {default: [], items: {additionalProperties: true, type: object}, maxItems: 200, type: array}
      command: {type: string}
      expect: {default: [], items: {$ref: Expectation}, maxItems: 100, type: array}
      settle_s: {maximum: 604800, minimum: 0, type: number}
      keep_app: {default: true, type: boolean}
    type: object
  restart replies:
    properties:
      goal: {type: string}
      capture: {type: string}
      target: {type: string}
      app: {additionalProperties: true, default: {}, type: object}
      pid: {type: integer}
      state: {type: string}
      cursor: {type: integer}
      log_path: {type: string}
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crash: {$ref: CrashBrief}
      warnings: {default: [], items: {type: string}, type: array}
      verdict: {enum: [passed, failed, inconclusive], type: string}
      run: {type: string}
      exit_code: {type: integer}
      duration_s: {type: number}
      output: {type: string}
      steps: {default: [], items: {$ref: StepResult}, type: array}
      checks: {default: [], items: {$ref: Check}, type: array}
      outline: {type: string}
      screenshot: {type: string}
      since: {type: integer}
      until: {type: integer}
      new_lines: {type: integer}
      more: {type: boolean}
    required: [summary]
    type: object
  logs takes:
    properties:
      target: {type: string}
      capture: {type: string}
      since: {maximum: 9007199254740992, minimum: 0, type: integer}
      until: {maximum: 9007199254740992, minimum: 0, type: integer}
      grep: {type: string}
      tail: {maximum: 1000000, minimum: 1, type: integer}
      limit: {default: 200, maximum: 1000000, minimum: 1, type: integer}
      level: {enum: [debug, info, default, warning, error, fault], type: string}
    type: object
  logs replies:
    properties:
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      cursor: {default: 0, type: integer}
      more: {default: false, type: boolean}
      log_path: {type: string}
      capture: {type: string}
      state: {type: string}
    required: [summary]
    type: object
  wait takes:
    properties:
      target: {type: string}
      capture: {type: string}
      match: {type: string}
      since: {maximum: 9007199254740992, minimum: 0, type: integer}
      job: {type: string}
    type: object
  wait replies:
    properties:
      succeeded: {type: boolean}
      cause: {type: string}
      remedy: {type: string}
      errors: {default: [], items: {$ref: Issue}, type: array}
      failed_tests: {default: [], items: {$ref: TestFailure}, type: array}
      undefined_symbols: {default: [], items: {type: string}, type: array}
      duplicate_symbols: {default: [], items: {type: string}, type: array}
      architecture: {type: string}
      script_phase: {type: string}
      destinations: {default: [], items: {type: string}, type: array}
      output: {type: string}
      warnings: {default: [], items: {$ref: Issue}, type: array}
      counts: {additionalProperties: {type: integer}, default: {}, type: object}
      root: {type: string}
      device: {type: string}
      build: {additionalProperties: true, default: {}, type: object}
      app_path: {type: string}
      result_bundle: {type: string}
      notes: {default: [], items: {type: string}, type: array}
      job: {type: string}
      progress: {type: string}
      capture: {type: string}
      line: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}
      cursor: {type: integer}
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crash: {$ref: CrashBrief}
    required: [summary]
    type: object
  status takes:
    properties:
      target: {type: string}
      capture: {type: string}
      limit: {default: 10, maximum: 1000000, minimum: 1, type: integer}
    type: object
  status replies:
    properties:
      captures: {default: [], items: {$ref: CaptureRow}, type: array}
      jobs: {default: [], items: {$ref: JobRow}, type: array}
      log_path: {type: string}
      crash: {$ref: CrashBrief}
    required: [summary]
    type: object
  stop takes:
    properties:
      target: {type: string}
      capture: {type: string}
      keep_app: {default: true, type: boolean}
      job: {type: string}
    type: object
  stop replies:
    properties:
      ended: {default: [], items: {$ref: CaptureRow}, type: array}
    required: [summary]
    type: object
  terminate takes:
    properties:
      target: {type: string}
      capture: {type: string}
      bundle_id: {type: string}
    type: object
  terminate replies:
    properties:
      ended: {default: [], items: {$ref: CaptureRow}, type: array}
    required: [summary]
    type: object
  details takes:
    properties:
      since: {maximum: 9007199254740992, minimum: 0, type: integer}
      until: {maximum: 9007199254740992, minimum: 0, type: integer}
      grep: {type: string}
      tail: {maximum: 1000000, minimum: 1, type: integer}
      limit: {default: 200, maximum: 1000000, minimum: 1, type: integer}
      id: {type: string}
    required: [id]
    type: object
  details replies:
    properties:
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      cursor: {default: 0, type: integer}
      more: {default: false, type: boolean}
      log_path: {type: string}
    required: [summary]
    type: object
  prune takes:
    properties:
      confirm: {default: false, type: boolean}
      older_than_days: {default: 7, minimum: 0, type: number}
    type: object
  prune replies:
    properties:
      removed: {default: 0, type: integer}
      freed_bytes: {default: 0, type: integer}
    required: [summary]
    type: object
  install takes:
    properties:
      target: {type: string}
      app_path: {minLength: 1, type: string}
      fresh: {default: false, type: boolean}
    required: [app_path]
    type: object
  install replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      app: {additionalProperties: true, default: {}, type: object}
    required: [summary]
    type: object
  uninstall takes:
    properties:
      target: {type: string}
      confirm: {default: false, type: boolean}
      bundle_id: {type: string}
    required: [bundle_id]
    type: object
  uninstall replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  apps takes:
    properties:
      target: {type: string}
      what: {enum: [user, system, all], type: string}
      query: {type: string}
      limit: {default: 30, maximum: 1000000, minimum: 1, type: integer}
    type: object
  apps replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      apps: {default: [], items: {$ref: AppRow}, type: array}
      total: {default: 0, type: integer}
    required: [summary]
    type: object
  container takes:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      action: {default: list, enum: [list, pull, push, defaults], type: string}
      what: {default: data, type: string}
      path: {type: string}
      local_path: {minLength: 1, type: string}
      query: {type: string}
      limit: {default: 50, maximum: 1000000, minimum: 1, type: integer}
      force: {default: false, type: boolean}
    type: object
  container replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      root: {type: string}
      files: {default: [], items: {$ref: FileRow}, type: array}
      defaults: {additionalProperties: true, default: {}, type: object}
      local_path: {type: string}
      more: {type: boolean}
    required: [summary]
    type: object
  open_url takes:
    properties:
      target: {type: string}
      settle_s: {default: 1, maximum: 604800, minimum: 0, type: number}
      url: {maxLength: 65536, type: string}
    required: [url]
    type: object
  open_url replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      capture: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      cursor: {type: integer}
      crash: {$ref: CrashBrief}
      alert: {additionalProperties: true, default: {}, type: object}
    required: [summary]
    type: object
  push_notification takes:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      settle_s: {default: 1, maximum: 604800, minimum: 0, type: number}
      text: {minLength: 1, type: string}
      payload: {additionalProperties: true, type: object}
      path: {minLength: 1, type: string}
    type: object
  push_notification replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      capture: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      cursor: {type: integer}
      crash: {$ref: CrashBrief}
      alert: {additionalProperties: true, default: {}, type: object}
    required: [summary]
    type: object
  add_media takes:
    properties:
      target: {type: string}
      paths: {items: {type: string}, maxItems: 500, minItems: 1, type: array}
    required: [paths]
    type: object
  add_media replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      verified: {type: boolean}
    required: [summary]
    type: object
  pasteboard takes:
    properties:
      target: {type: string}
      text: {maxLength: 1048576, type: string}
    type: object
  pasteboard replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      text: {type: string}
    required: [summary]
    type: object
  permissions takes:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      action: {enum: [grant, revoke, reset], type: string}
      service: {enum: [all, calendar, camera, contacts, contacts-limited, location, location-always, media-library, microphone, motion, photos, photos-add, reminders, siri], type: string}
    required: [action, service]
    type: object
  permissions replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      verified: {type: boolean}
      terminated: {type: boolean}
    required: [summary]
    type: object
  configure takes:
    properties:
      target: {type: string}
      appearance: {enum: [light, dark], type: string}
      text_size: {enum: [extra-small, small, medium, large, extra-large, extra-extra-large, extra-extra-extra-large, accessibility-medium, accessibility-large, accessibility-extra-large, accessibility-extra-extra-large, accessibility-extra-extra-extra-large], type: string}
      increase_contrast: {type: boolean}
      location: {type: string}
      orientation: {enum: [portrait, portrait_upside_down, landscape_left, landscape_right], type: string}
      status_bar: {$ref: StatusBarValues}
    type: object
  configure replies:
    properties:
      target: {type: string}
      settings: {additionalProperties: true, default: {}, type: object}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  memory_warning takes:
    properties:
      target: {type: string}
      settle_s: {default: 1, maximum: 604800, minimum: 0, type: number}
    type: object
  memory_warning replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      capture: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      cursor: {type: integer}
      crash: {$ref: CrashBrief}
      alert: {additionalProperties: true, default: {}, type: object}
    required: [summary]
    type: object
  reset_keychain takes:
    properties:
      target: {type: string}
      confirm: {default: false, type: boolean}
    type: object
  reset_keychain replies:
    properties:
      target: {type: string}
      bundle_id: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      verified: {type: boolean}
    required: [summary]
    type: object
  changes takes:
    properties:
      target: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
      install_pods: {type: boolean}
      limit: {default: 10, maximum: 1000000, minimum: 1, type: integer}
    type: object
  changes replies:
    properties:
      needs_build: {default: true, type: boolean}
      needs_pod_install: {default: false, type: boolean}
      reasons: {default: [], items: {type: string}, type: array}
      files: {default: [], items: {type: string}, type: array}
      build: {additionalProperties: true, default: {}, type: object}
    required: [summary]
    type: object
  build takes:
    properties:
      target: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
      install_pods: {type: boolean}
      limit: {default: 10, maximum: 1000000, minimum: 1, type: integer}
      force: {default: false, type: boolean}
    type: object
  build replies:
    properties:
      succeeded: {type: boolean}
      cause: {type: string}
      remedy: {type: string}
      errors: {default: [], items: {$ref: Issue}, type: array}
      failed_tests: {default: [], items: {$ref: TestFailure}, type: array}
      undefined_symbols: {default: [], items: {type: string}, type: array}
      duplicate_symbols: {default: [], items: {type: string}, type: array}
      architecture: {type: string}
      script_phase: {type: string}
      destinations: {default: [], items: {type: string}, type: array}
      output: {type: string}
      warnings: {default: [], items: {$ref: Issue}, type: array}
      counts: {additionalProperties: {type: integer}, default: {}, type: object}
      root: {type: string}
      device: {type: string}
      build: {additionalProperties: true, default: {}, type: object}
      app_path: {type: string}
      result_bundle: {type: string}
      notes: {default: [], items: {type: string}, type: array}
      job: {type: string}
      progress: {type: string}
    required: [summary]
    type: object
  test takes:
    properties:
      target: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
      install_pods: {type: boolean}
      limit: {default: 10, maximum: 1000000, minimum: 1, type: integer}
      only_testing: {default: [], items: {minLength: 1, type: string}, type: array}
      skip_testing: {default: [], items: {minLength: 1, type: string}, type: array}
      test_plan: {type: string}
      env: {additionalProperties: {type: string}, default: {}, type: object}
    type: object
  test replies:
    properties:
      succeeded: {type: boolean}
      cause: {type: string}
      remedy: {type: string}
      errors: {default: [], items: {$ref: Issue}, type: array}
      failed_tests: {default: [], items: {$ref: TestFailure}, type: array}
      undefined_symbols: {default: [], items: {type: string}, type: array}
      duplicate_symbols: {default: [], items: {type: string}, type: array}
      architecture: {type: string}
      script_phase: {type: string}
      destinations: {default: [], items: {type: string}, type: array}
      output: {type: string}
      warnings: {default: [], items: {$ref: Issue}, type: array}
      counts: {additionalProperties: {type: integer}, default: {}, type: object}
      root: {type: string}
      device: {type: string}
      build: {additionalProperties: true, default: {}, type: object}
      app_path: {type: string}
      result_bundle: {type: string}
      notes: {default: [], items: {type: string}, type: array}
      job: {type: string}
      progress: {type: string}
    required: [summary]
    type: object
  clean takes:
    properties:
      target: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
    type: object
  clean replies:
    properties:
      succeeded: {type: boolean}
      cause: {type: string}
      remedy: {type: string}
      errors: {default: [], items: {$ref: Issue}, type: array}
      failed_tests: {default: [], items: {$ref: TestFailure}, type: array}
      undefined_symbols: {default: [], items: {type: string}, type: array}
      duplicate_symbols: {default: [], items: {type: string}, type: array}
      architecture: {type: string}
      script_phase: {type: string}
      destinations: {default: [], items: {type: string}, type: array}
      output: {type: string}
      warnings: {default: [], items: {$ref: Issue}, type: array}
      counts: {additionalProperties: {type: integer}, default: {}, type: object}
      root: {type: string}
      device: {type: string}
      build: {additionalProperties: true, default: {}, type: object}
      app_path: {type: string}
      result_bundle: {type: string}
      notes: {default: [], items: {type: string}, type: array}
      job: {type: string}
      progress: {type: string}
    required: [summary]
    type: object
  inspect takes:
    properties:
      target: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
      what: {default: schemes, enum: [schemes, scheme, settings, destinations, sdks, capabilities, tests, data_model], type: string}
      query: {type: string}
      test_plan: {type: string}
      limit: {default: 50, maximum: 1000000, minimum: 1, type: integer}
    type: object
  inspect replies:
    properties:
      container: {type: string}
      scheme: {type: string}
      schemes: {default: [], items: {type: string}, type: array}
      configurations: {default: [], items: {type: string}, type: array}
      targets: {default: [], items: {additionalProperties: {type: string}, type: object}, type: array}
      pods: {additionalProperties: {type: string}, default: {}, type: object}
      actions: {additionalProperties: true, default: {}, type: object}
      settings: {additionalProperties: {type: string}, default: {}, type: object}
      destinations: {default: [], items: {additionalProperties: {type: string}, type: object}, type: array}
      sdks: {default: [], items: {type: string}, type: array}
      tests: {default: [], items: {type: string}, type: array}
      entitlements: {additionalProperties: true, default: {}, type: object}
      usage_descriptions: {additionalProperties: {type: string}, default: {}, type: object}
      background_modes: {default: [], items: {type: string}, type: array}
      url_schemes: {default: [], items: {type: string}, type: array}
      findings: {default: [], items: {type: string}, type: array}
      entities: {default: [], items: {additionalProperties: true, type: object}, type: array}
      count: {type: integer}
    required: [summary]
    type: object
  explain takes:
    properties:
      limit: {default: 10, maximum: 1000000, minimum: 1, type: integer}
      path: {minLength: 1, type: string}
    required: [path]
    type: object
  explain replies:
    properties:
      frames: {default: [], items: {$ref: Frame}, type: array}
      first_app_frame: {type: integer}
      source: {$ref: Source}
      warnings: {default: [], items: {anyOf: [{$ref: Issue}, {type: string}]}, type: array}
      process: {type: string}
      exception_type: {type: string}
      signal: {type: string}
      meaning: {type: string}
      crashed_thread: {type: integer}
      exception_frames: {default: [], items: {$ref: Frame}, type: array}
      pid: {type: integer}
      bundle_id: {type: string}
      os_version: {type: string}
      simulator: {type: boolean}
      time: {type: string}
      reason: {type: string}
      last_lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crashes: {default: [], items: {$ref: CrashGroup}, type: array}
      count: {type: integer}
      sample: {$ref: StackSample}
      succeeded: {type: boolean}
      cause: {type: string}
      remedy: {type: string}
      errors: {default: [], items: {$ref: Issue}, type: array}
      failed_tests: {default: [], items: {$ref: TestFailure}, type: array}
      undefined_symbols: {default: [], items: {type: string}, type: array}
      duplicate_symbols: {default: [], items: {type: string}, type: array}
      architecture: {type: string}
      script_phase: {type: string}
      destinations: {default: [], items: {type: string}, type: array}
      output: {type: string}
      counts: {additionalProperties: {type: integer}, default: {}, type: object}
      root: {type: string}
      device: {type: string}
      build: {additionalProperties: true, default: {}, type: object}
      app_path: {type: string}
      result_bundle: {type: string}
      notes: {default: [], items: {type: string}, type: array}
      job: {type: string}
      progress: {type: string}
      kind: {type: string}
    required: [summary]
    type: object
  crashes takes:
    properties:
      target: {type: string}
      name: {type: string}
      process: {type: string}
      bundle_id: {type: string}
      path: {type: string}
      capture: {type: string}
      symbols: {type: string}
      limit: {default: 10, maximum: 1000000, minimum: 1, type: integer}
    type: object
  crashes replies:
    properties:
      frames: {default: [], items: {$ref: Frame}, type: array}
      first_app_frame: {type: integer}
      source: {$ref: Source}
      warnings: {default: [], items: {type: string}, type: array}
      process: {type: string}
      exception_type: {type: string}
      signal: {type: string}
      meaning: {type: string}
      crashed_thread: {type: integer}
      exception_frames: {default: [], items: {$ref: Frame}, type: array}
      pid: {type: integer}
      bundle_id: {type: string}
      os_version: {type: string}
      simulator: {type: boolean}
      time: {type: string}
      reason: {type: string}
      last_lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crashes: {default: [], items: {$ref: CrashGroup}, type: array}
      count: {type: integer}
      sample: {$ref: StackSample}
    required: [summary]
    type: object
  crash_delete takes:
    properties:
      target: {type: string}
      name: {type: string}
      process: {type: string}
      bundle_id: {type: string}
      confirm: {default: false, type: boolean}
      older_than_days: {minimum: 0, type: number}
    type: object
  crash_delete replies:
    properties:
      removed: {type: integer}
    required: [summary, removed]
    type: object
  hangs takes:
    properties:
      target: {type: string}
      capture: {type: string}
      pid: {exclusiveMaximum: 2147483648, minimum: 1, type: integer}
      since: {maximum: 9007199254740992, minimum: 0, type: integer}
      duration_s: {default: 2, maximum: 60, minimum: 0, type: number}
      limit: {default: 10, maximum: 1000000, minimum: 1, type: integer}
    type: object
  hangs replies:
    properties:
      capture: {type: string}
      pid: {type: integer}
      cursor: {type: integer}
      clusters: {default: [], items: {$ref: HangCluster}, type: array}
      sample: {$ref: StackSample}
      source: {$ref: Source}
      crash: {$ref: CrashBrief}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  metrics takes:
    properties:
      target: {type: string}
      capture: {type: string}
      pid: {exclusiveMaximum: 2147483648, minimum: 1, type: integer}
      duration_s: {default: 3, maximum: 3600, minimum: 0.1, type: number}
    type: object
  metrics replies:
    properties:
      capture: {type: string}
      pid: {type: integer}
      duration_s: {type: number}
      cpu_percent: {$ref: CpuUse}
      memory_mb: {$ref: MemoryUse}
      threads: {type: integer}
      crash: {$ref: CrashBrief}
    required: [summary, pid, duration_s]
    type: object
  debug_start takes:
    properties:
      target: {type: string}
      goal: {type: string}
      push: {enum: [context, 'off', wake], type: string}
      match: {type: string}
      scheme: {type: string}
      configuration: {type: string}
      build_args: {items: {type: string}, type: array}
      derived_data: {type: string}
      install_pods: {type: boolean}
      app_path: {minLength: 1, type: string}
      bundle_id: {type: string}
      program: {type: string}
      args: {items: {type: string}, type: array}
      env: {additionalProperties: {type: string}, type: object}
      ready: {type: string}
      force: {default: false, type: boolean}
      debug: {default: true, type: boolean}
      pid: {exclusiveMaximum: 2147483648, exclusiveMinimum: 1, type: integer}
      capture: {type: string}
      control: {default: false, type: boolean}
      breakpoints: {default: [], items: {maxLength: 4000, minLength: 1, type: string}, maxItems: 50, type: array}
      duration_s: {maximum: 604800, minimum: 0, type: number}
    type: object
  debug_start replies:
    properties:
      job: {type: string}
      state: {type: string}
      stop: {type: integer}
      warnings: {default: [], items: {type: string}, type: array}
      stale: {type: boolean}
      capture: {type: string}
      pid: {type: integer}
      reason: {type: string}
      signal: {type: string}
      exit_code: {type: integer}
      thread: {type: integer}
      frame: {type: integer}
      frames: {default: [], items: {$ref: LiveFrame}, type: array}
      more_frames: {type: string}
      variables: {default: [], items: {type: string}, type: array}
      returned: {type: string}
      source: {$ref: Source}
      last_lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
    required: [summary]
    type: object
  debug_inspect takes:
    properties:
      job: {type: string}
      thread: {maximum: 10000000, minimum: 0, type: integer}
      frame: {maximum: 10000000, minimum: 0, type: integer}
      what: {enum: [brief, threads, frames, variables], type: string}
      variable: {maxLength: 4000, minLength: 1, type: string}
      depth: {default: 1, maximum: 5, minimum: 0, type: integer}
      limit: {maximum: 1000, minimum: 1, type: integer}
      duration_s: {default: 0, maximum: 604800, minimum: 0, type: number}
    type: object
  debug_inspect replies:
    properties:
      job: {type: string}
      state: {type: string}
      stop: {type: integer}
      warnings: {default: [], items: {type: string}, type: array}
      stale: {type: boolean}
      capture: {type: string}
      pid: {type: integer}
      reason: {type: string}
      signal: {type: string}
      exit_code: {type: integer}
      thread: {type: integer}
      frame: {type: integer}
      frames: {default: [], items: {$ref: LiveFrame}, type: array}
      more_frames: {type: string}
      variables: {default: [], items: {type: string}, type: array}
      returned: {type: string}
      source: {$ref: Source}
      last_lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      threads: {default: [], items: {$ref: ThreadRow}, type: array}
    required: [summary]
    type: object
  debug_command takes:
    properties:
      job: {type: string}
      thread: {maximum: 10000000, minimum: 0, type: integer}
      frame: {maximum: 10000000, minimum: 0, type: integer}
      lldb_command: {maxLength: 4000, minLength: 1, type: string}
      unsafe: {default: false, type: boolean}
    required: [lldb_command]
    type: object
  debug_command replies:
    properties:
      job: {type: string}
      state: {type: string}
      stop: {type: integer}
      warnings: {default: [], items: {type: string}, type: array}
      output: {type: string}
    required: [summary]
    type: object
  debug_step takes:
    properties:
      job: {type: string}
      action: {enum: [over, into, out, continue, pause, run_to], type: string}
      location: {maxLength: 4000, minLength: 1, type: string}
      thread: {maximum: 10000000, minimum: 0, type: integer}
      duration_s: {default: 10, maximum: 604800, minimum: 0, type: number}
      control: {default: false, type: boolean}
    type: object
  debug_step replies:
    properties:
      job: {type: string}
      state: {type: string}
      stop: {type: integer}
      warnings: {default: [], items: {type: string}, type: array}
      stale: {type: boolean}
      capture: {type: string}
      pid: {type: integer}
      reason: {type: string}
      signal: {type: string}
      exit_code: {type: integer}
      thread: {type: integer}
      frame: {type: integer}
      frames: {default: [], items: {$ref: LiveFrame}, type: array}
      more_frames: {type: string}
      variables: {default: [], items: {type: string}, type: array}
      returned: {type: string}
      source: {$ref: Source}
      last_lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
    required: [summary]
    type: object
  breakpoint takes:
    properties:
      job: {type: string}
      action: {enum: [add, remove, list], type: string}
      location: {maxLength: 4000, minLength: 1, type: string}
      variable: {maxLength: 4000, minLength: 1, type: string}
      condition: {maxLength: 4000, minLength: 1, type: string}
      id: {type: string}
      control: {default: false, type: boolean}
      unsafe: {default: false, type: boolean}
    type: object
  breakpoint replies:
    properties:
      job: {type: string}
      state: {type: string}
      stop: {type: integer}
      warnings: {default: [], items: {type: string}, type: array}
      breakpoints: {default: [], items: {$ref: BreakpointRow}, type: array}
      source: {$ref: Source}
    required: [summary]
    type: object
  debug_stop takes:
    properties:
      job: {type: string}
      keep_app: {default: true, type: boolean}
    type: object
  debug_stop replies:
    properties:
      job: {type: string}
      state: {type: string}
      stop: {type: integer}
      warnings: {default: [], items: {type: string}, type: array}
      stale: {type: boolean}
      capture: {type: string}
      pid: {type: integer}
      reason: {type: string}
      signal: {type: string}
      exit_code: {type: integer}
      thread: {type: integer}
      frame: {type: integer}
      frames: {default: [], items: {$ref: LiveFrame}, type: array}
      more_frames: {type: string}
      variables: {default: [], items: {type: string}, type: array}
      returned: {type: string}
      source: {$ref: Source}
      last_lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
    required: [summary]
    type: object
  save_flow takes:
    properties:
      path: {minLength: 1, type: string}
      goal: {type: string}
      force: {default: false, type: boolean}
    required: [path]
    type: object
  save_flow replies:
    properties:
      path: {type: string}
      steps: {type: integer}
      variables: {default: [], items: {type: string}, type: array}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary, path, steps]
    type: object
  run_flow takes:
    properties:
      target: {type: string}
      path: {minLength: 1, type: string}
      variables: {additionalProperties: {type: string}, default: {}, type: object}
      screenshots: {default: true, type: boolean}
      keep_app: {default: false, type: boolean}
    required: [path]
    type: object
  run_flow replies:
    properties:
      goal: {type: string}
      capture: {type: string}
      target: {type: string}
      app: {additionalProperties: true, default: {}, type: object}
      pid: {type: integer}
      state: {type: string}
      cursor: {type: integer}
      log_path: {type: string}
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      crash: {$ref: CrashBrief}
      warnings: {default: [], items: {type: string}, type: array}
      verdict: {enum: [passed, failed, inconclusive], type: string}
      run: {type: string}
      exit_code: {type: integer}
      duration_s: {type: number}
      output: {type: string}
      steps: {default: [], items: {$ref: StepResult}, type: array}
      checks: {default: [], items: {$ref: Check}, type: array}
      outline: {type: string}
      screenshot: {type: string}
      since: {type: integer}
      until: {type: integer}
      new_lines: {type: integer}
      more: {type: boolean}
      file: {type: string}
      line: {type: integer}
      step: {type: integer}
      errors: {default: [], items: {additionalProperties: true, type: object}, type: array}
    required: [summary]
    type: object
  report takes:
    properties:
      id: {type: string}
      path: {minLength: 1, type: string}
    type: object
  report replies:
    properties:
      run: {type: string}
      verdict: {enum: [passed, failed, inconclusive], type: string}
      path: {type: string}
      markdown_path: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary, run, path]
    type: object
  screenshot takes:
    properties:
      target: {type: string}
      path: {type: string}
      selector: {$ref: Selector}
      annotate: {default: false, type: boolean}
      max_pixels: {minimum: 16, type: integer}
    type: object
  screenshot replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      path: {type: string}
      size_pixels: {$ref: Size}
      size_points: {$ref: Size}
      scale: {type: number}
      frame_points: {$ref: Box}
      preview_path: {type: string}
      preview_scale: {type: number}
      outline: {type: string}
    required: [summary, path, size_pixels]
    type: object
  record_video takes:
    properties:
      target: {type: string}
      action: {enum: [start, stop], type: string}
      path: {type: string}
      duration_s: {exclusiveMinimum: 0, maximum: 1800, type: number}
    type: object
  record_video replies:
    properties:
      job: {type: string}
      target: {type: string}
      path: {type: string}
      duration_s: {type: number}
      size_bytes: {type: integer}
    required: [summary, job, target]
    type: object
  visual_diff takes:
    properties:
      target: {type: string}
      baseline: {minLength: 1, type: string}
      path: {minLength: 1, type: string}
      tree: {type: string}
      scale: {exclusiveMinimum: 0, maximum: 10, type: number}
      ignore: {default: [], items: {$ref: Area}, maxItems: 100, type: array}
      tolerance: {default: 0, maximum: 254, minimum: 0, type: integer}
      max_percent: {maximum: 100, minimum: 0, type: number}
      limit: {default: 8, maximum: 1000000, minimum: 1, type: integer}
    required: [baseline]
    type: object
  visual_diff replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      changed: {default: false, type: boolean}
      changed_percent: {default: 0, type: number}
      changed_pixels: {default: 0, type: integer}
      regions: {default: [], items: {$ref: Region}, type: array}
      path: {type: string}
      screenshot: {type: string}
      size_pixels: {$ref: Size}
      size_points: {$ref: Size}
      scale: {type: number}
    required: [summary]
    type: object
  audit takes:
    properties:
      target: {type: string}
      what: {enum: [accessibility, layout, localization], type: string}
      path: {minLength: 1, type: string}
      image: {minLength: 1, type: string}
      capture: {type: string}
      since: {maximum: 9007199254740992, minimum: 0, type: integer}
      limit: {default: 20, maximum: 1000000, minimum: 1, type: integer}
    required: [what]
    type: object
  audit replies:
    properties:
      findings: {default: [], items: {$ref: Finding}, type: array}
      counts: {additionalProperties: {type: integer}, default: {}, type: object}
      not_checked: {default: [], items: {type: string}, type: array}
      drivable: {type: boolean}
      languages: {default: [], items: {type: string}, type: array}
      target: {type: string}
      app: {type: string}
      capture: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  device_info takes:
    properties:
      target: {type: string}
    type: object
  device_info replies:
    properties:
      target: {type: string}
      name: {type: string}
      model: {type: string}
      os: {type: string}
      os_build: {type: string}
      ecid: {type: string}
      core_device_id: {type: string}
      connection: {enum: [cable, network], type: string}
      routes: {default: [], items: {type: string}, type: array}
      locked: {type: boolean}
      developer_mode: {type: boolean}
      ddi_mounted: {type: boolean}
      battery_percent: {type: integer}
      free_bytes: {type: integer}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary, target, name, os, connection]
    type: object
  enable_developer_mode takes:
    properties:
      confirm: {default: false, type: boolean}
      target: {type: string}
    type: object
  enable_developer_mode replies:
    properties:
      target: {type: string}
      changed: {type: boolean}
    required: [summary, target, changed]
    type: object
  mount_ddi takes:
    properties:
      target: {type: string}
    type: object
  mount_ddi replies:
    properties:
      target: {type: string}
      changed: {type: boolean}
    required: [summary, target, changed]
    type: object
  start_wda takes:
    properties:
      target: {type: string}
      path: {type: string}
      bundle_id: {type: string}
      wda_url: {type: string}
      force: {default: false, type: boolean}
      action: {default: start, enum: [start, stop], type: string}
    type: object
  start_wda replies:
    properties:
      target: {type: string}
      job: {type: string}
      url: {type: string}
      version: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary, target]
    type: object
  ui_dump takes:
    properties:
      target: {type: string}
      path: {type: string}
      detail: {default: compact, enum: [compact, full], type: string}
    type: object
  ui_dump replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      outline: {type: string}
    required: [summary]
    type: object
  find takes:
    properties:
      target: {type: string}
      path: {type: string}
      selector: {$ref: Selector}
      limit: {default: 10, maximum: 1000000, minimum: 1, type: integer}
      scale: {exclusiveMinimum: 0, maximum: 10, type: number}
    required: [selector]
    type: object
  find replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      count: {default: 0, type: integer}
      matches: {default: [], items: {$ref: Match}, type: array}
      scale: {type: number}
    required: [summary]
    type: object
  tap takes:
    properties:
      target: {type: string}
      settle_s: {default: 0.8, maximum: 60, minimum: 0, type: number}
      wait_s: {default: 3, maximum: 600, minimum: 0, type: number}
      duration_s: {exclusiveMinimum: 0, maximum: 10, type: number}
      count: {default: 1, maximum: 3, minimum: 1, type: integer}
      selector: {$ref: Selector}
    required: [selector]
    type: object
  tap replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      selector: {additionalProperties: true, type: object}
      changed: {type: boolean}
      diff: {type: string}
      readback: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      capture: {type: string}
      since: {type: integer}
      crash: {$ref: CrashBrief}
    required: [summary]
    type: object
  type_text takes:
    properties:
      target: {type: string}
      settle_s: {default: 0.8, maximum: 60, minimum: 0, type: number}
      wait_s: {default: 3, maximum: 600, minimum: 0, type: number}
      selector: {$ref: Selector}
      text: {maxLength: 10000, type: string}
      text_env: {minLength: 1, type: string}
      append: {default: false, type: boolean}
      submit: {default: false, type: boolean}
      secure: {default: false, type: boolean}
    required: [selector]
    type: object
  type_text replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      selector: {additionalProperties: true, type: object}
      changed: {type: boolean}
      diff: {type: string}
      readback: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      capture: {type: string}
      since: {type: integer}
      crash: {$ref: CrashBrief}
      verified: {type: boolean}
      secure: {type: boolean}
    required: [summary]
    type: object
  key takes:
    properties:
      target: {type: string}
      settle_s: {default: 0.8, maximum: 60, minimum: 0, type: number}
      key: {maxLength: 100, type: string}
      count: {default: 1, maximum: 200, minimum: 1, type: integer}
    required: [key]
    type: object
  key replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      selector: {additionalProperties: true, type: object}
      changed: {type: boolean}
      diff: {type: string}
      readback: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      capture: {type: string}
      since: {type: integer}
      crash: {$ref: CrashBrief}
    required: [summary]
    type: object
  swipe takes:
    properties:
      target: {type: string}
      settle_s: {default: 0.8, maximum: 60, minimum: 0, type: number}
      direction: {enum: [up, down, left, right], type: string}
      selector: {$ref: Selector}
      x_points: {type: number}
      y_points: {type: number}
      to_x_points: {type: number}
      to_y_points: {type: number}
      duration_s: {default: 0.3, maximum: 10, minimum: 0.05, type: number}
    type: object
  swipe replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      selector: {additionalProperties: true, type: object}
      changed: {type: boolean}
      diff: {type: string}
      readback: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      capture: {type: string}
      since: {type: integer}
      crash: {$ref: CrashBrief}
    required: [summary]
    type: object
  scroll_to takes:
    properties:
      target: {type: string}
      settle_s: {default: 0.8, maximum: 60, minimum: 0, type: number}
      selector: {$ref: Selector}
      direction: {enum: [up, down, left, right], type: string}
      within: {$ref: Selector}
      limit: {default: 40, maximum: 1000, minimum: 1, type: integer}
    required: [selector]
    type: object
  scroll_to replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      selector: {additionalProperties: true, type: object}
      changed: {type: boolean}
      diff: {type: string}
      readback: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      capture: {type: string}
      since: {type: integer}
      crash: {$ref: CrashBrief}
    required: [summary]
    type: object
  alert takes:
    properties:
      target: {type: string}
      settle_s: {default: 0.8, maximum: 60, minimum: 0, type: number}
      wait_s: {default: 3, maximum: 600, minimum: 0, type: number}
      action: {enum: [accept, dismiss], type: string}
      button: {minLength: 1, type: string}
    type: object
  alert replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      selector: {additionalProperties: true, type: object}
      changed: {type: boolean}
      diff: {type: string}
      readback: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      capture: {type: string}
      since: {type: integer}
      crash: {$ref: CrashBrief}
      text: {type: string}
      buttons: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  wait_for takes:
    properties:
      target: {type: string}
      selector: {$ref: Selector}
      gone: {default: false, type: boolean}
    required: [selector]
    type: object
  wait_for replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      outline: {type: string}
      element: {$ref: Match}
      selector: {additionalProperties: true, type: object}
      crash: {$ref: CrashBrief}
    required: [summary]
    type: object
  tap_xy takes:
    properties:
      target: {type: string}
      settle_s: {default: 0.8, maximum: 60, minimum: 0, type: number}
      duration_s: {exclusiveMinimum: 0, maximum: 10, type: number}
      count: {default: 1, maximum: 3, minimum: 1, type: integer}
      x_points: {type: number}
      y_points: {type: number}
    required: [x_points, y_points]
    type: object
  tap_xy replies:
    properties:
      target: {type: string}
      app: {type: string}
      warnings: {default: [], items: {type: string}, type: array}
      selector: {additionalProperties: true, type: object}
      changed: {type: boolean}
      diff: {type: string}
      readback: {type: string}
      logs: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      capture: {type: string}
      since: {type: integer}
      crash: {$ref: CrashBrief}
    required: [summary]
    type: object
  boot takes:
    properties:
      target: {type: string}
      show: {default: false, type: boolean}
    type: object
  boot replies:
    properties:
      simulator: {$ref: TargetRow}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  shutdown takes:
    properties:
      target: {type: string}
    type: object
  shutdown replies:
    properties:
      simulator: {$ref: TargetRow}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  create_sim takes:
    properties:
      name: {type: string}
      device_type: {type: string}
      runtime: {type: string}
    required: [name, device_type]
    type: object
  create_sim replies:
    properties:
      simulator: {$ref: TargetRow}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  clone_sim takes:
    properties:
      target: {type: string}
      name: {type: string}
    required: [name]
    type: object
  clone_sim replies:
    properties:
      simulator: {$ref: TargetRow}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  rename_sim takes:
    properties:
      target: {type: string}
      name: {type: string}
    required: [name]
    type: object
  rename_sim replies:
    properties:
      simulator: {$ref: TargetRow}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  erase_sim takes:
    properties:
      target: {minLength: 1, type: string}
      confirm: {default: false, type: boolean}
    required: [target]
    type: object
  erase_sim replies:
    properties:
      simulator: {$ref: TargetRow}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
  delete_sim takes:
    properties:
      target: {minLength: 1, type: string}
      confirm: {default: false, type: boolean}
    required: [target]
    type: object
  delete_sim replies:
    properties:
      simulator: {$ref: TargetRow}
      warnings: {default: [], items: {type: string}, type: array}
    required: [summary]
    type: object
definitions:
  AppRow:
    properties:
      bundle_id: {type: string}
      name: {type: string}
      version: {type: string}
      build: {type: string}
      pid: {type: integer}
      system: {type: boolean}
      groups: {default: [], items: {type: string}, type: array}
    required: [bundle_id, name]
    type: object
  Area:
    properties:
      selector: {$ref: Selector}
      frame_points: {$ref: Rectangle}
      frame_pixels: {$ref: Rectangle}
    type: object
  Box:
    properties:
      x: {type: number}
      y: {type: number}
      w: {type: number}
      h: {type: number}
    required: [x, y, w, h]
    type: object
  BreakpointRow:
    properties:
      id: {type: string}
      location: {type: string}
      variable: {type: string}
      address: {type: string}
      symbol: {type: string}
      file: {type: string}
      line: {type: integer}
      places: {type: integer}
      condition: {type: string}
      hits: {type: integer}
    required: [id, hits]
    type: object
  CaptureRow:
    properties:
      capture: {type: string}
      app: {type: string}
      target: {type: string}
      state: {type: string}
      app_running: {type: boolean}
      pid: {type: integer}
      cursor: {type: integer}
      exit_code: {type: integer}
      signal: {type: string}
      degraded: {type: string}
      goal: {type: string}
      yours: {type: boolean}
    required: [capture, app, target, state, cursor]
    type: object
  Check:
    properties:
      expect: {additionalProperties: true, type: object}
      status: {enum: [passed, failed, inconclusive], type: string}
      detail: {type: string}
      lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
      nearest: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
    required: [expect, status, detail]
    type: object
  CpuUse:
    properties:
      mean: {type: number}
      peak: {type: number}
    required: [mean, peak]
    type: object
  CrashBrief:
    properties:
      frames: {default: [], items: {$ref: Frame}, type: array}
      first_app_frame: {type: integer}
      source: {$ref: Source}
      warnings: {default: [], items: {type: string}, type: array}
      process: {type: string}
      exception_type: {type: string}
      signal: {type: string}
      meaning: {type: string}
      crashed_thread: {type: integer}
      exception_frames: {default: [], items: {$ref: Frame}, type: array}
      reason: {type: string}
      message: {type: string}
      exit_code: {type: integer}
      report: {type: string}
      debugger: {type: string}
      variables: {default: [], items: {type: string}, type: array}
      last_lines: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
    required: [process, reason]
    type: object
  CrashGroup:
    properties:
      name: {type: string}
      process: {type: string}
      time: {type: string}
      count: {type: integer}
      cause: {type: string}
      place: {type: string}
    required: [name, process, count, cause]
    type: object
  Expectation:
    properties:
      log: {minLength: 1, type: string}
      count: {minimum: 0, type: integer}
      schema: {additionalProperties: true, type: object}
      no_log: {minLength: 1, type: string}
      visible: {$ref: Selector}
      not_visible: {$ref: Selector}
    type: object
  Failure:
    properties:
      code: {enum: [invalid_input, not_found, ambiguous, unsupported, missing_tool, not_ready, not_hittable, mismatch, busy, denied, timeout, cancelled, too_large, build_failed, tests_failed, verification_failed, tool_failed, internal], type: string}
      message: {type: string}
      hint: {type: string}
    required: [code, message, hint]
    type: object
  FileRow:
    properties:
      path: {type: string}
      bytes: {type: integer}
    required: [path]
    type: object
  Finding:
    properties:
      rule: {type: string}
      severity: {enum: [error, warning], type: string}
      message: {type: string}
      refs: {default: [], items: {type: string}, type: array}
      file: {type: string}
      line: {type: integer}
      key: {type: string}
      language: {type: string}
    required: [rule, severity, message]
    type: object
  Frame:
    properties:
      index: {type: integer}
      image: {type: string}
      symbol: {type: string}
      file: {type: string}
      line: {type: integer}
      image_offset: {type: integer}
    type: object
  HangCluster:
    properties:
      kind: {enum: [hang, watchdog], type: string}
      count: {type: integer}
      longest_s: {type: number}
      first_line: {type: integer}
      line: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}
    required: [kind, count, first_line, line]
    type: object
  HealthCheck:
    properties:
      name: {type: string}
      status: {enum: [ok, warn, fail], type: string}
      detail: {type: string}
      remediation: {type: string}
      tier: {enum: [host, simulator, device], type: string}
    required: [name, status, detail]
    type: object
  Issue:
    properties:
      file: {type: string}
      line: {type: integer}
      column: {type: integer}
      message: {type: string}
      source: {type: string}
      target: {type: string}
    required: [message]
    type: object
  JobRow:
    properties:
      job: {type: string}
      kind: {type: string}
      title: {type: string}
      progress: {type: string}
    required: [job, kind, title]
    type: object
  LiveFrame:
    properties:
      index: {type: integer}
      image: {type: string}
      symbol: {type: string}
      file: {type: string}
      line: {type: integer}
      image_offset: {type: integer}
      args: {type: string}
    type: object
  Match:
    properties:
      ref: {type: string}
      type: {type: string}
      label: {type: string}
      identifier: {type: string}
      value: {type: string}
      placeholder: {type: string}
      enabled: {type: boolean}
      selected: {type: boolean}
      visible: {type: boolean}
      place: {type: string}
      frame_points: {$ref: Box}
      center_points: {$ref: Spot}
      frame_pixels: {$ref: Box}
      center_pixels: {$ref: Spot}
    required: [ref, type, enabled, visible]
    type: object
  MemoryUse:
    properties:
      kind: {enum: [resident, footprint], type: string}
      start: {type: number}
      end: {type: number}
      peak: {type: number}
    required: [kind, start, end, peak]
    type: object
  Rectangle:
    properties:
      x: {maximum: 100000, minimum: -100000, type: number}
      y: {maximum: 100000, minimum: -100000, type: number}
      w: {exclusiveMinimum: 0, maximum: 100000, type: number}
      h: {exclusiveMinimum: 0, maximum: 100000, type: number}
    required: [x, y, w, h]
    type: object
  Region:
    properties:
      frame_pixels: {$ref: Box}
      frame_points: {$ref: Box}
      elements: {default: [], items: {type: string}, type: array}
    required: [frame_pixels]
    type: object
  SampledFrame:
    properties:
      index: {type: integer}
      image: {type: string}
      symbol: {type: string}
      file: {type: string}
      line: {type: integer}
      image_offset: {type: integer}
      samples: {type: integer}
    required: [samples]
    type: object
  Selector:
    properties:
      name: {maxLength: 2000, type: string}
      identifier: {maxLength: 2000, type: string}
      label: {maxLength: 2000, type: string}
      label_contains: {maxLength: 2000, type: string}
      value: {maxLength: 2000, type: string}
      type: {maxLength: 2000, type: string}
      within: {$ref: Selector}
      index: {minimum: 0, type: integer}
      ref: {maxLength: 2000, type: string}
    type: object
  Size:
    properties:
      w: {type: number}
      h: {type: number}
    required: [w, h]
    type: object
  Source:
    properties:
      file: {type: string}
      line: {type: integer}
      lines: {items: {maxItems: 2, minItems: 2, prefixItems: [{type: integer}, {type: string}], type: array}, type: array}
    required: [file, line, lines]
    type: object
  Spot:
    properties:
      x: {type: number}
      y: {type: number}
    required: [x, y]
    type: object
  StackSample:
    properties:
      tool: {type: string}
      state: {enum: [idle, waiting, running, unknown], type: string}
      interval_ms: {type: number}
      thread_count: {type: integer}
      main_thread_samples: {type: integer}
      all_thread_samples: {type: integer}
      frames: {items: {$ref: SampledFrame}, type: array}
      first_app_frame: {type: integer}
      top_of_stack: {default: [], items: {maxItems: 2, minItems: 2, prefixItems: [{type: string}, {type: integer}], type: array}, type: array}
    required: [tool, state, frames]
    type: object
  StatusBarValues:
    properties:
      time: {minLength: 1, type: string}
      data_network: {enum: [hide, wifi, 3g, 4g, lte, lte-a, lte+, 5g, 5g+, 5g-uwb, 5g-uc], type: string}
      wifi_mode: {enum: [searching, failed, active], type: string}
      wifi_bars: {maximum: 3, minimum: 0, type: integer}
      cellular_mode: {enum: [notSupported, searching, failed, active], type: string}
      cellular_bars: {maximum: 4, minimum: 0, type: integer}
      operator_name: {type: string}
      battery_state: {enum: [charging, charged, discharging], type: string}
      battery_level: {maximum: 100, minimum: 0, type: integer}
    type: object
  StepResult:
    properties:
      operation: {type: string}
      ok: {type: boolean}
      summary: {type: string}
      code: {type: string}
      selector: {additionalProperties: true, type: object}
      changed: {type: boolean}
      secure: {type: boolean}
      path: {type: string}
      preview_path: {type: string}
      evidence: {additionalProperties: true, default: {}, type: object}
    required: [operation, ok, summary]
    type: object
  TargetRow:
    properties:
      id: {type: string}
      name: {type: string}
      tier: {enum: [host, simulator, device], type: string}
      os: {type: string}
      state: {type: string}
      problem: {type: string}
    required: [id, name, tier, os, state]
    type: object
  TestFailure:
    properties:
      name: {type: string}
      bundle: {type: string}
      file: {type: string}
      line: {type: integer}
      message: {type: string}
      crashed: {type: boolean}
      issues: {type: integer}
    required: [name]
    type: object
  ThreadRow:
    properties:
      thread: {type: integer}
      name: {type: string}
      reason: {type: string}
      frames: {default: [], items: {$ref: Frame}, type: array}
    required: [thread]
    type: object
  allow_shell:
    default: true
    type: boolean
  app_path:
    type: [string, number, boolean]
  build_args:
    anyOf: [{type: [string, number, boolean]}, {items: {type: [string, number, boolean]}, type: array}]
    default: []
  build_command:
    type: [string, number, boolean]
  build_limit_s:
    default: 3600
    exclusiveMinimum: 0
    maximum: 604800
    minimum: 0
    type: number
  bundle_id:
    type: [string, number, boolean]
  derived_data:
    type: [string, number, boolean]
  developer_dir:
    type: [string, number, boolean]
  device_log:
    default: false
    type: boolean
  env:
    additionalProperties:
      type: [string, number, boolean]
    default: {}
    type: object
  idle_lease_s:
    default: 1800
    exclusiveMinimum: 0
    maximum: 604800
    minimum: 0
    type: number
  install_pods:
    default: true
    type: boolean
  log_limit_mb:
    default: 512
    exclusiveMinimum: 0
    maximum: 1048576
    type: number
  phone_python:
    type: [string, number, boolean]
  pre_build:
    type: [string, number, boolean]
  quiet_s:
    default: 60
    exclusiveMinimum: 0
    maximum: 604800
    minimum: 0
    type: number
  ready_s:
    default: 60
    maximum: 604800
    minimum: 0
    type: number
  settle_s:
    default: 2
    maximum: 604800
    minimum: 0
    type: number
  signing_team:
    pattern: '^[A-Z0-9]{10}$'
    type: [string, number, boolean]
  ssh_config:
    type: [string, number, boolean]
  ssh_exclude:
    anyOf: [{type: [string, number, boolean]}, {items: {type: [string, number, boolean]}, type: array}]
    default: [.git, .venv, .build, DerivedData, node_modules, __pycache__]
  ssh_host:
    type: [string, number, boolean]
  ssh_python:
    type: [string, number, boolean]
  target:
    type: [string, number, boolean]
  ui_driver:
    default: auto
    enum: [auto, axe, idb, wda]
    type: string
  wda_bundle_id:
    type: [string, number, boolean]
  wda_project:
    type: [string, number, boolean]
  wda_url:
    type: [string, number, boolean]
