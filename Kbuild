# SPDX-License-Identifier: GPL-2.0-only
obj-m := accelward.o
accelward-y := $(addprefix kmod/,main.o ring.o chardev.o sysfs.o card.o function.o latch.o \
	silence.o doubt.o reach.o command.o link.o fence.o clear.o request.o watch.o reporter.o \
	aer.o bus.o log.o iommu.o dropout.o heartbeat.o rescue.o storm.o tasks.o reboot.o \
	suspend.o compat/cpus.o compat/streams.o)

ccflags-y := -I$(src)/include -I$(obj) -D'pr_fmt(fmt)="accelward: " fmt'

include $(or $(KBUILD_EXTMOD),$(src))/kmod/compat/Kbuild.include
