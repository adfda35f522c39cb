# Benchmarks, as ratios to a peer in the same run; see docs/performance.md.

BENCH_MIB ?= 1024
BENCH_HISTORY_MIB ?= 26
BENCH_ROUNDS ?= 500
BENCH_FAILOVERS ?= 5
BENCH_GIVE_UP_S ?= 60
BENCH_WARM_S ?= 300
BENCH_WINDOW_S ?= 60

.PHONY: bench bench-diagnose bench-failover bench-history bench-idle bench-latency bench-many
# One at a time, and each even if another fails.
bench:
	@status=0; for each in latency failover idle many diagnose history; do \
		$(MAKE) --no-print-directory bench-$$each || status=1; done; exit $$status

# make bench-latency [BENCH_ROUNDS=500]
bench-latency:
	@scripts/need build vm
	@mkdir -p $(BUILD)/bench
	@BUILD='$(BUILD)' $(PYTHON) tests/bench/beside_rasdaemon.py $(BENCH_ROUNDS)

# make bench-failover [BENCH_FAILOVERS=5] [BENCH_GIVE_UP_S=60]
bench-failover:
	@scripts/need build vm
	@BUILD='$(BUILD)' $(PYTHON) tests/bench/failover.py $(BENCH_FAILOVERS) $(BENCH_GIVE_UP_S)

# make bench-idle [BENCH_WARM_S=300] [BENCH_WINDOW_S=60]
bench-idle: $(BUILD)/accelwardd $(BUILD)/accelwardctl $(BUILD)/tests/dcmi/libdcmi.so
	@mkdir -p $(BUILD)/bench
	@$(PYTHON) tests/bench/idle.py $(BUILD) $(BENCH_WARM_S) $(BENCH_WINDOW_S)

bench-many: $(BUILD)/accelwardd
	@$(PYTHON) tests/bench/many_cards.py $(BUILD)

# make bench-diagnose [BENCH_MIB=1024]
bench-diagnose: $(BUILD)/accelwardctl $(BUILD)/bench/patterns
	@$(PYTHON) tests/bench/diagnose.py $(BUILD) $(BENCH_MIB)

# make bench-history [BENCH_HISTORY_MIB=26]
bench-history: $(BUILD)/accelwardctl
	@mkdir -p $(BUILD)/bench
	@$(PYTHON) tests/bench/history.py $(BUILD) $(BENCH_HISTORY_MIB)

$(BUILD)/bench/patterns: $(BUILD)/obj/tests/bench/patterns.o $(BUILD)/libaccelward.a
	@mkdir -p $(@D)
	@echo "  LD    $@"
	@$(CC) $(CFLAGS) $(AW_LDFLAGS) $(LDFLAGS) -o $@ $^ $(AW_LIBS)
