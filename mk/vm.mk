# Scenarios in QEMU guests; see docs/testing.md.

PYTHON ?= /usr/bin/python3
VM_OPTIONS = $(if $(ARCH),--arch=$(ARCH)) $(if $(T),-k '$(T)') \
	$(if $(KERNEL),--kernel=$(KERNEL) --kdir=$(KDIR))

.PHONY: vm
# make vm [T=pattern] [ARCH=amd64|arm64] [KERNEL=image KDIR=tree] [SLOW=1]
vm:
	@BUILD=$(BUILD) $(PYTHON) -m pytest tests/vm -v $(VM_OPTIONS) $(if $(SLOW),--slow) $(PYTEST)
