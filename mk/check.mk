# The linters and every test; see docs/testing.md.

PYTHON ?= /usr/bin/python3
LINT_ENV = BUILD='$(BUILD)' LINT_CFLAGS='-std=gnu99 $(subst ',,$(AW_CPPFLAGS))'

# Other files add the groups of scripts/need that their tests want.
CHECK_NEEDS += build vm cross check

.PHONY: check check-long lint
check check-long: export WERROR = -Werror
check check-long:
	@scripts/need $(CHECK_NEEDS)
	@BUILD='$(BUILD)' $(PYTHON) tests/run $(if $(filter check-long,$@),--slow)

# make lint [FILES="a.c b.py"]
lint:
	@$(LINT_ENV) $(PYTHON) scripts/lint $(FILES)
