# Replay it with `device-debugger run_flow coupon.flow.yaml`, or with `pytest --flows`.
# COUPON=HALF exposes the planted bug.
version: 1
goal: A coupon lowers the total
variables:
  COUPON: TEN
launch: {} # as .device-debugger.json says
steps:
  - run:
      command: python3 quote.py 100 NONE
      expect:
        - log: '"total": 100'
  - run: python3 quote.py 100 "$COUPON"
expect:
  - log: 'quoted .*"coupon": "${COUPON}"'
    schema: {properties: {total: {maximum: 99}}, required: [total]}
  - no_log: ERROR
settle_s: 0.5
