# Every key, every operation that can be a step, and each way to write a step.
version: 1
goal: Every kind of step still runs
variables:
  CITY: Oslo
setup:
  - boot
  - install: Weather.app
  - uninstall: {bundle_id: com.example.weather, confirm: true}
  - install: {app_path: Weather.app, fresh: true}
  - terminate: {bundle_id: com.example.weather}
  - reset_keychain: {confirm: true}
  - permissions: {action: grant, service: location, bundle_id: com.example.weather}
  - add_media: {paths: [cat.jpg]}
  - configure: {appearance: dark}
launch:
  bundle_id: com.example.weather
  ready: ready
  expect: [{no_log: Fatal}]
steps:
  - pasteboard: ${CITY}
  - open_url: {url: "weather://city/oslo", settle_s: 0}
  - push_notification: {text: Rain, settle_s: 0}
  - memory_warning: {settle_s: 0}
  - screenshot: before.png
  - visual_diff: {baseline: before.png, max_percent: 1}
  - audit: layout
  - find: {selector: {type: button, label_contains: Sav}}
  - record_video: start
  - type_text: {selector: city, text: "${CITY}", settle_s: 0}
  - key: {key: return, settle_s: 0}
  - tap: Save
  - wait: saved ${CITY}
  - record_video: stop
  - {operation: tap_xy, x_points: 200, y_points: 280, settle_s: 0}
  - alert: {button: Allow, settle_s: 0}
  - run:
      steps: [{operation: tap, selector: List, settle_s: 0}]
      command: test "$CITY" = Oslo
      expect: [{visible: Row 1}]
      settle_s: 0
  - wait_for: Row 0
  - swipe: {direction: up, settle_s: 0}
  - scroll_to: {selector: Row 19, settle_s: 0}
command: "true"
expect:
  - {log: "saved ${CITY}", count: 1}
  - no_log: Fatal
  - visible: {label: Row 19}
  - not_visible: Locate
settle_s: 0.2
