# The stand-in libdcmi.so, a library that only depends on it, and one with no calls at all.

DCMI_FOLDER := $(BUILD)/tests/dcmi
DCMI_LINK = $(CC) -std=gnu99 -O1 -g -Wall -Wextra -Werror -D_GNU_SOURCE -shared -fPIC -o $@

$(DCMI_FOLDER)/libdcmi.so: tests/dcmi/libdcmi.c
	@mkdir -p $(@D)
	@$(DCMI_LINK) -Wl,-soname,libdcmi.so $<

$(DCMI_FOLDER)/dependent.so: $(DCMI_FOLDER)/libdcmi.so
	@$(DCMI_LINK) -Wl,--no-as-needed $<

$(DCMI_FOLDER)/empty.so: | $(DCMI_FOLDER)/libdcmi.so
	@$(DCMI_LINK) -x c /dev/null

$(addprefix $(BUILD)/tests/test_,fault_codes reset vendor_dcmi vendor_inspect): | \
	$(DCMI_FOLDER)/dependent.so $(DCMI_FOLDER)/empty.so
