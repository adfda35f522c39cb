# Scenarios in QEMU guests; see docs/testing.md.

PYTHON ?= /usr/bin/python3
VM_OPTIONS = $(if $(ARCH),--arch=$(ARCH)) $(if $(T),-k '$(T)') $(if $(SLOW),--slow) \
	$(if $(KERNEL),--kernel=$(KERNEL) --kdir=$(KDIR))

.PHONY: vm demo
# make vm [T=pattern] [ARCH=amd64|arm64] [KERNEL=image KDIR=tree] [SLOW=1]
vm:
	@scripts/need build vm $(if $(ARCH),cross)
	@BUILD='$(BUILD)' $(PYTHON) -m pytest tests/vm -v $(VM_OPTIONS) $(PYTEST)

demo:
	@scripts/need build vm
	@BUILD='$(BUILD)' JOBS=$$(nproc) $(PYTHON) tests/vm/demo.py
