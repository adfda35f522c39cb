# libFuzzer targets under ASan and UBSan, in $(BUILD)/fuzz. Each tests/fuzz/fuzz_NAME.c is one. Its
# seeds are tests/fuzz/seeds/NAME, if there is such a folder, and otherwise the logs in tests/cases.

FUZZ_CC ?= $(if $(findstring ccache,$(CC)),ccache )clang
FUZZ_SECONDS ?= 300
FUZZ_RUNS ?= 5000
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := $(sort $(wildcard tests/fuzz/fuzz_*.c))
FUZZ_NAMES = $(or $(T),$(patsubst tests/fuzz/fuzz_%.c,%,$(FUZZ_SOURCES)))
FUZZ_MAKE = $(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
	WARNINGS=

.PHONY: fuzz fuzz-quick fuzz-build
fuzz-build:
	+@$(FUZZ_MAKE) $(FUZZ_NAMES:%=$(BUILD)/fuzz/fuzz_%)

# make fuzz [T=name] [FUZZ_SECONDS=300]
fuzz: fuzz-build
	@tests/fuzz/run $(BUILD)/fuzz -max_total_time=$(FUZZ_SECONDS) $(FUZZ_NAMES)

fuzz-quick: fuzz-build
	@tests/fuzz/run $(BUILD)/fuzz '-seed=1 -runs=$(FUZZ_RUNS)' $(FUZZ_NAMES)

$(BUILD)/libctl.a: $(call objects,daemon/accelwardctl/command.c \
		$(filter-out %/guard.c %/check.c,$(wildcard daemon/accelwardctl/guard/*.c)) \
		$(filter-out %/diagnose.c,$(wildcard daemon/accelwardctl/diagnose/*.c daemon/accelwardctl/files/*.c)))
	@rm -f $@ && $(AR) qcs $@ $^

$(patsubst tests/fuzz/%.c,$(BUILD)/%,$(FUZZ_SOURCES)): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o \
		$(BUILD)/libctl.a $(BUILD)/libaccelward.a
	@echo "  LD    $@"
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(AW_LDFLAGS) $(LDFLAGS) -o $@ $^ $(AW_LIBS)

-include $(patsubst %.o,%.d,$(call objects,$(FUZZ_SOURCES)))
