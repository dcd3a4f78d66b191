// Go that calls C, and Go that makes the runtime work on its system stack.
package main

/*
#include <stdlib.h>
#include <time.h>
static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
__attribute__((noinline)) void sort_in_c(void) {
	static int numbers[5000];
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;) {
		for (int i = 0; i < 5000; i++)
			numbers[i] = rand();
		qsort(numbers, 5000, sizeof(int), compare);
	}
}
*/
import "C"

var kept []byte

//go:noinline
func callC() { C.sort_in_c() }

//go:noinline
func allocate() {
	for i := 0; i < 20000; i++ {
		kept = make([]byte, 40000)
	}
}

func main() {
	callC()
	allocate()
}
