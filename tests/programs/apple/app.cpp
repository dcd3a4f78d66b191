// A known call tree for Mach-O. It needs no SDK.
#define CALLED __attribute__((noinline, disable_tail_calls))

extern "C" int puts(const char *text);
volatile int sink;

namespace shapes
{
CALLED int leaf(int value)
{
	return sink = value * RELEASE; // line: leaf
}

static inline __attribute__((always_inline)) int folded_in(int value)
{
	return leaf(value) + sink; // line: folded_in
}
} // namespace shapes

extern "C" {
CALLED __attribute__((noreturn)) void stop(void)
{
	for (;;)
		puts("stopped"); // line: stop
}

CALLED void exported(void)
{
	sink = 7;
}

CALLED static int hidden(int value)
{
	return shapes::folded_in(value) * 3; // line: hidden
}

// Its return address is the first byte of whatever follows.
CALLED void ends_in_call(void)
{
	stop(); // line: ends_in_call
}
}

CALLED int main(int count, char **)
{
	if (hidden(count)) // line: main
		ends_in_call();
	return 0;
}
