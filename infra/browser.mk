# A real browser for the viewer's tests, and what drives it.
REAL_DEPS += browser

.PHONY: browser
# After `arm-gl`, as only one apt-get can run at a time.
browser: $(VENV)/.browser | arm-gl
	@command -v chromium >/dev/null \
		|| { apt-get update -qq && apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core; }

$(VENV)/.browser: $(VENV)/.dev
	$(INSTALL) playwright
	@touch $@
