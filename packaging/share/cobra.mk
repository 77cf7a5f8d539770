# COBRA for any Makefile of GNU Make 4.3 or later. Include it last.
#
#   make profile-build     builds, trains with COBRA_TRAIN, rebuilds, and measures the gain
#   make COBRA_MODE=MODE   builds for off, generate or use, and again when the profile changes

COBRA_MODE ?= off
COBRA_PROFILE ?= cobra-profile
COBRA_BUILD ?= $(MAKE) --always-make

cobra_quote = '$(subst ','\'',$1)'
# Make's own functions would split these paths at spaces.
cobra_bin := $(shell list=$(call cobra_quote,$(MAKEFILE_LIST)); \
    until [ -f "$$list" ] || [ "$$list" = "$${list#* }" ]; do list=$${list#* }; done; \
    realpath -- "$$(dirname -- "$$list")/../../bin")
cobra_tool = $(call cobra_quote,$(cobra_bin)/$1)
cobra_default_goal := $(.DEFAULT_GOAL)

cobra_option = $(if $2,--$1 $(call cobra_quote,$2))
# The builds inherit our options, but not the job server, which cobra-opt does not pass on.
cobra_make_flags = $(filter-out --jobserver%,$(MAKEFLAGS)) COBRA_MODE=off

.PHONY: profile-build
profile-build:
	$(if $(COBRA_TRAIN),,$(error set COBRA_TRAIN to a command that runs the program on typical work))
	@MAKEFLAGS=$(call cobra_quote,$(cobra_make_flags)) $(call cobra_tool,cobra-opt) optimize \
	    $(call cobra_option,build,$(COBRA_BUILD)) $(call cobra_option,train,$(COBRA_TRAIN)) \
	    $(call cobra_option,check,$(COBRA_CHECK)) $(call cobra_option,measure,$(COBRA_MEASURE)) \
	    $(COBRA_OPTIMIZE_OPTIONS)

ifeq ($(filter off generate use,$(COBRA_MODE)),)
$(error COBRA_MODE is '$(COBRA_MODE)'; it takes off, generate or use)
endif

# The stamp holds the digest of the last build. Cleaning must work without a profile.
cobra_stamp := .cobra-digest
cobra_digest := off
cobra_builds := $(filter-out %clean profile-build,$(or $(MAKECMDGOALS),all))

ifneq ($(and $(cobra_builds),$(filter-out off,$(COBRA_MODE))),)
override COBRA_PROFILE := $(shell realpath -ms -- $(call cobra_quote,$(COBRA_PROFILE)))
override COBRA_FLAGS := $(COBRA_FLAGS) -fcobra-$(COBRA_MODE)=$(call cobra_quote,$(COBRA_PROFILE))
cobra_digest := $(shell COBRA_FLAGS=$(call cobra_quote,$(COBRA_FLAGS)) \
    $(call cobra_tool,cobra-opt) flags --digest)
$(if $(cobra_digest),,$(error cannot build with COBRA_MODE=$(COBRA_MODE)))
cobra_launchers := %ccache %distcc
override CC := $(filter $(cobra_launchers),$(CC)) $(call cobra_tool,cobra-clang)
override CXX := $(filter $(cobra_launchers),$(CXX)) $(call cobra_tool,cobra-clang++)
override MAKE += CC=$(call cobra_quote,$(CC)) CXX=$(call cobra_quote,$(CXX))
# In its depend mode ccache would not ask the wrappers.
override CCACHE_EXTRAFILES := $(CURDIR)/$(cobra_stamp)$(if $(CCACHE_EXTRAFILES),:$(CCACHE_EXTRAFILES))
export COBRA_MODE COBRA_PROFILE COBRA_FLAGS CCACHE_EXTRAFILES
endif

# A tree that has never left the mode off gets no stamp.
ifneq ($(and $(cobra_builds),$(wildcard $(cobra_stamp))$(filter-out off,$(cobra_digest))),)
$(shell echo $(cobra_digest) | cmp -s - $(cobra_stamp) || echo $(cobra_digest) > $(cobra_stamp))
$(cobra_stamp): ; @echo $(cobra_digest) > $@
# The first reaches what has a rule of its own, and the second what a pattern rule made.
.EXTRA_PREREQS += $(cobra_stamp)
cobra_objects := $(shell find . -name '*.o' | grep -v '[][[:space:]:;=%*?\]')
$(if $(cobra_objects),$(eval $$(cobra_objects): .EXTRA_PREREQS += $(cobra_stamp)))
endif

.DEFAULT_GOAL := $(cobra_default_goal)
