# The kernel module. Kbuild writes beside its sources, so it is given a tree of links under
# $(BUILD), one for each kernel. ARCH, CROSS_COMPILE, KCFLAGS and LLVM reach it in the environment.

KDIR ?= $(or $(realpath /lib/modules/$(shell uname -r)/build),$(shell \
	printf '%s\n' $(realpath $(wildcard /lib/modules/*/build /usr/src/kernels/*)) | sort -V | tail -n 1))
MODULE_TREE = $(abspath $(BUILD))/module/$(notdir $(abspath $(KDIR)))-$(firstword \
	$(shell echo $(abspath $(KDIR)) $(ARCH) | cksum))

# CC and the other variables of user space are kept from the kernel's makefiles; MODULE_CC is theirs.
KBUILD = MAKEFLAGS='$(MFLAGS)' $(MAKE) --no-print-directory -C $(KDIR) M=$(MODULE_TREE) \
	$(if $(MODULE_CC),CC='$(MODULE_CC)')

.PHONY: module module-tree sparse
module-tree:
	@test -n '$(KDIR)' || { echo "No kernel headers found. Install linux-headers-$$(uname -r)" \
		"or kernel-devel, or name them with KDIR=DIR." >&2; exit 1; }
	@test -f '$(KDIR)/Makefile' || { echo "KDIR=$(KDIR) holds no kernel headers." >&2; exit 1; }
	@mkdir -p $(MODULE_TREE)
	@find $(MODULE_TREE) -type l -delete
	@cp -Rs $(abspath Kbuild kmod include) $(MODULE_TREE)

module: module-tree
	+@$(KBUILD) modules
	@cmp -s $(MODULE_TREE)/accelward.ko $(BUILD)/accelward.ko || \
		cp $(MODULE_TREE)/accelward.ko $(BUILD)/accelward.ko

sparse: module-tree
	+@$(KBUILD) C=2 CF=-Wsparse-error modules
