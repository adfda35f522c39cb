# cmocka programs, and both binaries, under ASan and UBSan in $(BUILD)/san.

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_SOURCES := $(sort $(wildcard tests/unit/*/test_*.c))
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*/*.c))
unit_program = $(patsubst %.c,$(BUILD)/tests/%,$(notdir $(1)))
UNIT_PROGRAMS := $(call unit_program,$(UNIT_SOURCES))
SANITIZED_MAKE = $(MAKE) --no-print-directory BUILD=$(BUILD)/san CFLAGS='$(SANITIZE)'

.PHONY: unit unit-build unit-programs
unit-build:
	+@$(SANITIZED_MAKE) all unit-programs

# make unit [T=name]
unit:
	+@$(SANITIZED_MAKE) $(if $(T),$(BUILD)/san/tests/test_$(T),unit-programs)
	@set -e; for test in $(BUILD)/san/tests/test_$(or $(T),*); do $$test; done

unit-programs: $(UNIT_PROGRAMS)

$(BUILD)/libsupport.a: $(call objects,$(UNIT_SUPPORT))
	@rm -f $@ && $(AR) qcs $@ $^

$(foreach test,$(UNIT_SOURCES),$(eval $(call unit_program,$(test)): $(call objects,$(test))))
$(UNIT_PROGRAMS): $(BUILD)/libsupport.a $(BUILD)/libaccelward.a
	@mkdir -p $(@D)
	@echo "  LD    $@"
	@$(CC) $(CFLAGS) $(AW_LDFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
		$(AW_LIBS) -lcmocka

-include $(patsubst %.o,%.d,$(call objects,$(UNIT_SOURCES) $(UNIT_SUPPORT)))
