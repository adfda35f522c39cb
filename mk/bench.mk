# Benchmarks, as ratios to a peer in the same run; see docs/diagnose.md.

BENCH_MIB ?= 1024

# make bench [BENCH_MIB=1024]
.PHONY: bench
bench: $(BUILD)/accelwardctl $(BUILD)/bench/patterns
	@$(PYTHON) tests/bench/diagnose.py $(BUILD) $(BENCH_MIB)

$(BUILD)/bench/patterns: $(BUILD)/obj/tests/bench/patterns.o $(BUILD)/libaccelward.a
	@mkdir -p $(@D)
	@echo "  LD    $@"
	@$(CC) $(CFLAGS) $(AW_LDFLAGS) $(LDFLAGS) -o $@ $^ $(AW_LIBS)
