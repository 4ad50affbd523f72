# Builds and runs the test against the installed operator. Source set_env.sh first.

ifndef ASCEND_HOME_PATH
$(error ASCEND_HOME_PATH is not set; source set_env.sh)
endif

VENDOR ?= cust
operator := $(or $(ANAX_PACKAGES),$(ASCEND_HOME_PATH))/opp/vendors/$(VENDOR)
CFLAGS ?= -O2 -g -Wall

# Always, since the program finds the operator where it was when it was linked.
p2p_test: main.c
	$(CC) $(CFLAGS) -pthread -o $@ $< -I"$(ASCEND_HOME_PATH)/include" -I"$(operator)/include" \
	    -L"$(operator)/lib64" -Wl,-rpath,"$(operator)/lib64" -lhccl_custom_p2p \
	    -L"$(ASCEND_HOME_PATH)/lib64" -lhccl -lascendcl $(LDFLAGS)

test: p2p_test
	./p2p_test

clean:
	rm -f p2p_test

.PHONY: p2p_test test clean
