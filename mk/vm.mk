# Scenarios in QEMU guests; see docs/testing.md.

PYTHON ?= /usr/bin/python3
VM_OPTIONS = $(if $(ARCH),--arch=$(ARCH)) $(if $(T),-k '$(T)') $(if $(SLOW),--slow) \
	$(if $(KERNEL),--kernel=$(KERNEL) --kdir=$(KDIR))

.PHONY: vm kernels vm-debug demo
# make vm [T=pattern] [ARCH=amd64|arm64] [KERNEL=image KDIR=tree] [SLOW=1]
vm:
	@scripts/need build vm $(if $(ARCH),cross)
	@BUILD='$(BUILD)' $(PYTHON) -m pytest tests/vm -v $(VM_OPTIONS) $(PYTEST)

# make kernels [KERNELS="5.10 6.1 6.12 newest" | KERNEL=image KDIR=tree] [ARCH=] [T=] [BUILD_ONLY=1]
kernels:
	@scripts/need build vm kernels $(if $(ARCH),cross)
	@BUILD='$(BUILD)' $(PYTHON) tests/vm/kernels.py $(KERNELS) $(VM_OPTIONS) \
		$(if $(BUILD_ONLY),--build-only)

# Loads and unloads the module amid faults, on a kernel with KASAN, lockdep and kmemleak.
vm-debug:
	@scripts/need build vm kernels
	@BUILD='$(BUILD)' JOBS=$${JOBS:-$$(nproc)} $(PYTHON) tests/vm/kernels.py debug --slow \
		-rP -k '$(or $(T),endurance)'

demo:
	@scripts/need build vm
	@BUILD='$(BUILD)' JOBS=$$(nproc) $(PYTHON) tests/vm/demo.py
