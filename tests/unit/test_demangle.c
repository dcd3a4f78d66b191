#include "unit.h"

#include "base/cleanup.h"
#include "symbols/demangle/demangle.h"

static void check(const char *name, enum tsym_name_style style, const char *expected)
{
	TSYM_SCOPED(tsym_buffer) out = { 0 };
	tsym_put_function_name(&out, name, style);
	assert_span_equal(tsym_buffer_span(&out), expected);
}

// The short name must not depend on who demangled it.
static void check_cxx(const char *mangled, const char *full, const char *brief)
{
	check(mangled, TSYM_NAME_RAW, mangled);
	check(mangled, TSYM_NAME_FULL, full);
	check(mangled, TSYM_NAME_SHORT, brief);
	check(full, TSYM_NAME_SHORT, brief);
	check(brief, TSYM_NAME_SHORT, brief);
}

static void only_the_real_parameter_list_goes(void **state)
{
	check_cxx("_ZNKSt8functionIFviEEclEi", "std::function<void (int)>::operator()(int) const",
		  "std::function<void (int)>::operator()");
	check_cxx("_ZN3BoxIL4Kind1EE3getEv", "Box<(Kind)1>::get()", "Box<(Kind)1>::get");
	check_cxx("_ZZNK1A1fEiENKUlvE_clEv", "A::f(int) const::{lambda()#1}::operator()() const",
		  "A::f(int) const::{lambda()#1}::operator()");
	check_cxx("_ZN12_GLOBAL__N_11fEPFviE", "(anonymous namespace)::f(void (*)(int))",
		  "(anonymous namespace)::f");
	check_cxx("_ZN1A4nameB5cxx11Ev", "A::name[abi:cxx11]()", "A::name[abi:cxx11]");
	check_cxx("_ZThn8_N1A1fEi", "non-virtual thunk to A::f(int)", "non-virtual thunk to A::f");
}

static void operators_stay_whole(void **state)
{
	check_cxx("_Znam", "operator new[](unsigned long)", "operator new[]");
	check_cxx("_ZNK1AcvPKcEv", "A::operator char const*() const", "A::operator char const*");
	check_cxx("_ZltIiEbT_1A", "bool operator< <int>(int, A)", "operator< <int>");
	check_cxx("_ZNO1AptEv", "A::operator->() &&", "A::operator->");
}

static void return_types_go(void **state)
{
	check_cxx("_Z3maxIjEPKT_S0_", "unsigned int const* max<unsigned int>(unsigned int)",
		  "max<unsigned int>");
	check_cxx("_Z1fIiEPFvcET_", "void (*f<int>(int))(char)", "f<int>");
}

static void suffixes_stay_around_the_name(void **state)
{
	check_cxx("_Z1fi.isra.0.cold", "f(int) [clone .isra.0] [clone .cold]",
		  "f [clone .isra.0] [clone .cold]");
	check_cxx("_Z1fi@plt", "f(int)@plt", "f@plt");
	check_cxx("_Z1fi@@LIB_1.2", "f(int)@@LIB_1.2", "f@@LIB_1.2");
	check("__Z1fi", TSYM_NAME_FULL, "f(int)");
}

static void rust_loses_its_hashes(void **state)
{
	static const char *const spellings[] = {
		"_ZN34_$LT$a..B$u20$as$u20$core..Run$GT$3run17h0123456789abcdefE",
		"_ZN34_$LT$a..B$u20$as$u20$core..Run$GT$3run17h0123456789abcdefE.llvm.42",
		"_$LT$a..B$u20$as$u20$core..Run$GT$::run::h0123456789abcdef",
		"_$LT$a..B$u20$as$u20$core..Run$GT$::run",
		"<a::B as core::Run>::run::h0123456789abcdef",
		"_RNvXCs1234_1aNtB2_1BNtCs5678_4core3Run3run",
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(spellings); i++) {
		check(spellings[i], TSYM_NAME_SHORT, "<a::B as core::Run>::run");
		check(spellings[i], TSYM_NAME_FULL, "<a::B as core::Run>::run");
	}
	check("_ZN1a1f17h0123456789abcdefE.cold", TSYM_NAME_SHORT, "a::f [clone .cold]");
	check("a::f::_$u7b$$u7b$closure$u7d$$u7d$", TSYM_NAME_SHORT, "a::f::{{closure}}");
}

static void other_languages_stay_whole(void **state)
{
	static const char *const names[] = {
		"net/http.(*conn).serve",
		"main.Map[go.shape.func(int)]",
		"type..eq.struct { f func() }",
		"int java.lang.String.hashCode()",
		"java/lang/String.charAt(I)C",
		"Ljava/lang/Thread;::run",
		"closure #1 in start()",
		"specialized run<A>()",
		"Parser.parse()",
		"move(from:to:)",
		"-[NSApplication(NSEvent) _nextEvent:]",
		"JS:*spin /app (v2)/a.js:1:14",
		"RegExp:a(b|c)",
		"handler (server.js)",
		"core::ptr::drop_in_place<(A, B)>",
		"(anonymous)",
		"_Zebra",
		"_Run",
		"f((",
		"f())",
		"",
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(names); i++)
		check(names[i], TSYM_NAME_SHORT, names[i]);
}

static void long_names_are_demangled(void **state)
{
	TSYM_SCOPED(tsym_buffer) mangled = { 0 };
	TSYM_SCOPED(tsym_buffer) expected = { 0 };
	tsym_put_text(&mangled, "_ZN");
	for (int i = 0; i < 300; i++) {
		tsym_put_text(&mangled, "9namespace");
		tsym_put_text(&expected, "namespace::");
	}
	tsym_put_text(&mangled, "1fEv");
	tsym_put_text(&expected, "f");
	check(tsym_buffer_text(&mangled), TSYM_NAME_SHORT, tsym_buffer_text(&expected));
}

static void names_that_explode_are_kept_raw(void **state)
{
	TSYM_SCOPED(tsym_buffer) doubling = { 0 };
	tsym_put_text(&doubling, "_Z1f1P1A");
	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *id; id++)
		tsym_put_format(&doubling, "S_IS%c_S%c_E", *id, *id);
	check(tsym_buffer_text(&doubling), TSYM_NAME_FULL, tsym_buffer_text(&doubling));

	for (size_t depth = 17000; depth < 2000000; depth *= 10) {
		TSYM_SCOPED(tsym_buffer) deep = { 0 };
		tsym_put_text(&deep, "_Z1f");
		tsym_put_repeated(&deep, 'P', depth);
		tsym_put_text(&deep, "i");
		check(tsym_buffer_text(&deep), TSYM_NAME_FULL, tsym_buffer_text(&deep));
	}
}

static void check_both(const char *mangled, const char *full, const char *brief)
{
	check(mangled, TSYM_NAME_FULL, full);
	check(mangled, TSYM_NAME_SHORT, brief);
	assert_false(tsym_name_stays_mangled(mangled));
}

static void names_that_only_llvm_reads_keep_their_suffixes(void **state)
{
	check_both("__Z1fITnDaLi3EElv.cold@plt", "long f<3>() [clone .cold]@plt",
		   "f<3> [clone .cold]@plt");
	check_both("___Z1fi_block_invoke", "invocation function for block in f(int)",
		   "invocation function for block in f");
}

static void d_loses_only_its_parameters(void **state)
{
	check_both("_D4shop4Cart5totalMxFiZl", "shop.Cart.total(int) const", "shop.Cart.total");
	check_both("_D4shop__T3maxTiZQhFiPFZvZi", "shop.max!(int).max(int, void() function)",
		   "shop.max!(int).max");
	check_both("_D4shop4mainFZ5innerMFiZv", "shop.main().inner(int)", "shop.main().inner");
	check_both("_Dmain", "D main", "D main");
	check_both("_DYNAMIC", "_DYNAMIC", "_DYNAMIC");
}

static void ocaml_is_read_with_each_separator(void **state)
{
	check_both("camlStdlib__array__map_154", "Stdlib.array.map_154", "Stdlib.array.map_154");
	check_both("camlStdlib__List.map_12", "Stdlib.List.map_12", "Stdlib.List.map_12");
	check_both("camlCart.total_85", "Cart.total_85", "Cart.total_85");
	check_both("camlCart$add_12", "Cart.add_12", "Cart.add_12");
	check_both("camlCart__$2b$2b_7", "Cart.++_7", "Cart.++_7");
	check_both("camlCart$$$2b_7", "Cart.+_7", "Cart.+_7");
	check_both("caml_alloc__x", "caml_alloc__x", "caml_alloc__x");
	check_both("camlCase.isra.0", "camlCase.isra.0", "camlCase.isra.0");
}

static void unread_schemes_are_recognised(void **state)
{
	assert_true(tsym_name_stays_mangled("$s4shop5totalSiyF"));
	assert_true(tsym_name_stays_mangled("_$s4shop5totalSiyF"));
	assert_true(tsym_name_stays_mangled("?total@@YAHXZ"));
	assert_true(tsym_name_stays_mangled("_ZN4shop"));
	assert_false(tsym_name_stays_mangled("main"));
}

static void check_kept(struct tsym_buffer *name)
{
	check(tsym_buffer_text(name), TSYM_NAME_FULL, tsym_buffer_text(name));
	name->size = 0;
}

static void put_substitution(struct tsym_buffer *name, int index)
{
	const char *digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	tsym_put_format(name, "S%c%c_", digits[(index - 1) / 36], digits[(index - 1) % 36]);
}

static void names_that_explode_in_llvm_or_d_are_kept_raw(void **state)
{
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	// Each type is a pointer to a member, with the type before it on both sides.
	for (int is_erased = 0; is_erased < 2; is_erased++) {
		tsym_put_text(&name, "_Z1fITnDaLi1EJEEvT0_");
		for (int level = 0; level < 60; level++) {
			tsym_put_text(&name, is_erased ? "DpM" : "M");
			put_substitution(&name, 1 + level * (1 + is_erased));
			put_substitution(&name, 1 + level * (1 + is_erased));
		}
		check_kept(&name);
	}
	tsym_put_text(&name, "_Z");
	tsym_put_repeated(&name, 'Z', 16000);
	check_kept(&name);
	tsym_put_text(&name, "_D1a1bF");
	tsym_put_repeated(&name, 'F', 16000);
	check_kept(&name);
	// Each type is a map from the type before it to the same.
	tsym_put_text(&name, "_D1a1bFHAiAi");
	for (int level = 0; level < 60; level++)
		tsym_put_text(&name, "HQgQi");
	tsym_put_text(&name, "Zv");
	check_kept(&name);
}

static void binutils_spelling_keeps_dots_and_versions(void **state)
{
	TSYM_SCOPED(tsym_buffer) out = { 0 };
	tsym_put_function_name(&out, "._Z1fi.cold@V1", TSYM_NAME_BINUTILS_AUTO);
	tsym_put_function_name(&out, " main", TSYM_NAME_BINUTILS_AUTO);
	assert_span_equal(tsym_buffer_span(&out), ".f(int) [clone .cold]@V1 main");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_real_parameter_list_goes),
		cmocka_unit_test(operators_stay_whole),
		cmocka_unit_test(return_types_go),
		cmocka_unit_test(suffixes_stay_around_the_name),
		cmocka_unit_test(rust_loses_its_hashes),
		cmocka_unit_test(other_languages_stay_whole),
		cmocka_unit_test(long_names_are_demangled),
		cmocka_unit_test(names_that_explode_are_kept_raw),
		cmocka_unit_test(names_that_only_llvm_reads_keep_their_suffixes),
		cmocka_unit_test(d_loses_only_its_parameters),
		cmocka_unit_test(ocaml_is_read_with_each_separator),
		cmocka_unit_test(unread_schemes_are_recognised),
		cmocka_unit_test(names_that_explode_in_llvm_or_d_are_kept_raw),
		cmocka_unit_test(binutils_spelling_keeps_dots_and_versions),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
