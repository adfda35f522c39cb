# make install [MODE=observe] [MODULE=no] [PREFIX=/usr] [DESTDIR=folder] [KDIR=tree]; make uninstall

# Under another name, so that `make -n install` installs nothing.
INSTALL_MAKE := $(MAKE) --no-print-directory
# KDIR's default, in module.mk, is not the user's word.
INSTALL_ENV = DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' MODE='$(MODE)' MODULE='$(MODULE)' \
	KDIR='$(if $(filter file,$(origin KDIR)),,$(KDIR))'

.PHONY: install uninstall
install:
	@$(INSTALL_ENV) BUILD='$(BUILD)' VERSION='$(VERSION)' MAKE='$(INSTALL_MAKE)' scripts/install

uninstall:
	@$(INSTALL_ENV) packaging/install/setup uninstall

$(BUILD)/man: $(BUILD)/accelwardd $(BUILD)/accelwardctl packaging/accelward.conf scripts/manual
	@echo "  MAN   $@"
	@rm -rf $@ && scripts/manual $(BUILD) $@
