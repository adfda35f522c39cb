# The integrations against the real programs, outside `make check`; see docs/reference/test-coverage.md.

.PHONY: check-fleet
# make check-fleet [T=pattern]
check-fleet:
	@scripts/need build fleet
	+@$(MAKE) --no-print-directory all
	@ACCELWARD_BINARIES='$(abspath $(BUILD))' tests/fleet/run $(if $(T),-k '$(T)')
