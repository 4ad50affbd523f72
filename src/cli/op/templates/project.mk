# Source Anax's set_env.sh first.
#
#   make        builds the package, in build_out
#   make test   signs it with a throwaway key, installs it under build_out/home and runs testcase

VENDOR ?= cust
package := build_out/cann-hccl_custom_p2p_linux-$(shell uname -m).run

package:
	anax op build --vendor $(VENDOR) --name p2p

test: export ANAX_PACKAGES := $(CURDIR)/build_out/home
test: package
	rm -rf build_out/home
	mkdir build_out/home
	cp $(package) build_out/home/signed.run
	anax op keygen build_out/home/test
	anax op sign build_out/home/signed.run --key build_out/home/test.key
	anax op install build_out/home/signed.run
	anax op trust $(VENDOR)/p2p --key build_out/home/test.pub
	$(MAKE) -C testcase test VENDOR=$(VENDOR)

clean:
	rm -rf build_out
	$(MAKE) -C testcase clean

.PHONY: package test clean
