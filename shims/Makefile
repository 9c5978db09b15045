# For any make. Give CC for the target, and name the programs that it can run.
.POSIX:

CFLAGS = -O2 -Wall
OUT = .
COMMON = common/command.c common/container.c

all:
	@echo 'Usage: make [CC=COMPILER] [OUT=FOLDER] sb1250-client | sb1250-drain | xlr-drain'

sb1250-client:
	$(CC) $(CFLAGS) $(LDFLAGS) -o $(OUT)/$@ sb1250/client.c sb1250/plan.c $(COMMON) $(LDLIBS)

sb1250-drain:
	$(CC) $(CFLAGS) $(LDFLAGS) -o $(OUT)/$@ sb1250/drain.c sb1250/images.c sb1250/plan.c $(COMMON) $(LDLIBS)

xlr-drain:
	$(CC) $(CFLAGS) $(LDFLAGS) -o $(OUT)/$@ xlr/drain.c xlr/kernel.c xlr/rings.c $(COMMON) $(LDLIBS)

.PHONY: all sb1250-client sb1250-drain xlr-drain
