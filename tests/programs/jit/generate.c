// Runs generated code, and lists it in a perf map. Its arguments are steps:
//   name=NAME  writes the map           run   runs the code for some milliseconds
//   fork       goes on as a child       loop  says "ready", and runs it until it is killed
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLACE 0x10000000

// Counts its argument down to zero.
#ifdef __aarch64__
static const unsigned spin[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
static const unsigned char spin[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif

static void write_map(const char *name)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	fprintf(map, "%x %zx %s\n", PLACE, sizeof(spin), name);
	fclose(map);
}

int main(int argc, char **argv)
{
	char *code = mmap((void *)PLACE, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(code, spin, sizeof(spin));
	__builtin___clear_cache(code, code + sizeof(spin));
	void (*run)(long) = (void (*)(long))code;

	for (int i = 1; i < argc; i++) {
		if (strncmp(argv[i], "name=", 5) == 0) {
			write_map(argv[i] + 5);
		} else if (strcmp(argv[i], "run") == 0) {
			run(100000000);
		} else if (strcmp(argv[i], "loop") == 0) {
			for (puts("ready"), fflush(stdout);;)
				run(100000000);
		} else if (fork() == 0) {
			prctl(PR_SET_NAME, "child");
		} else {
			wait(NULL);
			break;
		}
	}
	printf("%d\n", getpid());
	return 0;
}
