# make install [MODE=observe] [PREFIX=/usr] [DESTDIR=folder] [KDIR=tree]; make uninstall

PREFIX ?= /usr
# Under another name, so that `make -n install` installs nothing.
INSTALL_MAKE := $(MAKE) --no-print-directory

.PHONY: install uninstall
install uninstall:
	@BUILD='$(BUILD)' DESTDIR='$(DESTDIR)' MAKE='$(INSTALL_MAKE)' MODE='$(MODE)' PREFIX='$(PREFIX)' \
		KDIR='$(or $(KDIR),/lib/modules/$(shell uname -r)/build)' scripts/install $@
