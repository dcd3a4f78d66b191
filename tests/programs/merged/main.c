#include "twin.h"

// clang-format off
KEEP static void one(const char *title) BODY(4)
KEEP static void two(const char *title) BODY(4)
KEEP static void here(const char *title) BODY(2)
KEEP static void namesake(const char *title) BODY(3)
KEEP void outer_one(const char *title) { one(title); NO_TAIL_CALL; }
KEEP void outer_two(const char *title) { two(title); NO_TAIL_CALL; }
KEEP void tail(const char *title) { two(title + 1); }
KEEP void either(const char *title, int which) { if (which > 9) one(title + 2); else two(title); }
KEEP void real(const char *title) BODY(5)
#ifdef __cplusplus
struct Shape { KEEP Shape(const char *title) BODY(6) };
template <class T> struct Box { KEEP void open(const char *title) BODY(7) };
template <class T> KEEP static void local(const char *title) BODY(8)
#else
void byname(const char *title) __attribute__((alias("real")));
#endif
void (*volatile pointer)(const char *title) = far_two;

int main(int argc, char **argv)
{
	one("one");
	two("two");
	here("here");
	from_other("there");
	namesake("namesake");
	far_one("far_one");
	far_two("far_two");
	outer_one("outer_one");
	outer_two("outer_two");
	tail("-tail");
	far_tail("far_tail");
	either("either", argc);
	pointer("pointer");
	real("real");
#ifdef __cplusplus
	Shape shape("constructor");
	Box<int>().open("int");
	Box<char>().open("char");
	local<long>("long");
	local<unsigned long>("unsigned");
#else
	byname("alias");
#endif
	return 0;
}
