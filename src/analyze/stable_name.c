#include "analyze/stable_name.h"

#define RUST_HASH_DIGITS 16
#define SHORTEST_CRATE_HASH 12

// Only known words count: in "main.run.func1" and "Outer.inner" the dots belong to the name.
static const struct {
	const char *word;
	bool needs_number; // without one it is a likely name for a Go function or a Java method
} clone_suffixes[] = {
	{ ".isra", true },	  { ".constprop", true }, { ".part", true },
	{ ".lto_priv", true },	  { ".llvm", true },	  { ".__uniq", true },
	{ ".specialized", true }, { ".clone", true },	  { ".localalias", false },
	{ ".cold", false },	  { ".cfi", false },
};

static size_t trailing_hex_digits(struct tsym_span text)
{
	size_t count = 0;
	while (count < text.size && tsym_hex_digit(text.data[text.size - 1 - count]) >= 0)
		count++;
	return count;
}

static bool take_number_suffix(struct tsym_span *name)
{
	struct tsym_span rest = *name;
	while (rest.size && tsym_is_digit(rest.data[rest.size - 1]))
		rest.size--;
	if (rest.size == name->size || !tsym_span_take_suffix(&rest, "."))
		return false;
	*name = rest;
	return true;
}

static bool take_clone_suffix(struct tsym_span *name)
{
	struct tsym_span rest = *name;
	bool has_number = take_number_suffix(&rest);
	for (size_t i = 0; i < TSYM_COUNT_OF(clone_suffixes); i++) {
		if ((has_number || !clone_suffixes[i].needs_number) &&
		    tsym_span_take_suffix(&rest, clone_suffixes[i].word)) {
			*name = rest;
			return true;
		}
	}
	return false;
}

// A demangler's spelling of a suffix: " [clone .isra.0]" from GNU's, " (.isra.0)" from LLVM's.
static bool take_clone_note(struct tsym_span *name, const char *opening, const char *closing)
{
	struct tsym_span rest = *name;
	if (!tsym_span_take_suffix(&rest, closing))
		return false;
	while (rest.size && rest.data[rest.size - 1] != opening[strlen(opening) - 1])
		rest.size--;
	if (rest.size == 0 || rest.data[rest.size] != '.' || !tsym_span_take_suffix(&rest, opening))
		return false;
	*name = rest;
	return true;
}

// The end of a legacy Rust name: "::h0123456789abcdef", or "17h0123456789abcdefE" if mangled.
static bool take_rust_hash(struct tsym_span *name, const char *opening, const char *closing)
{
	struct tsym_span rest = *name;
	if (!tsym_span_take_suffix(&rest, closing) || trailing_hex_digits(rest) != RUST_HASH_DIGITS)
		return false;
	rest.size -= RUST_HASH_DIGITS;
	if (!tsym_span_take_suffix(&rest, opening))
		return false;
	*name = rest;
	return true;
}

static bool take_dotnet_tier(struct tsym_span *name)
{
	static const char *const tiers[] = { ")[QuickJitted]",
					     ")[MinOptJitted]",
					     ")[Optimized]",
					     ")[OptimizedTier1]",
					     ")[OptimizedTier1OSR]",
					     ")[InstrumentedTier]",
					     ")[InstrumentedTierOptimized]",
					     ")[PreJIT]" };
	for (size_t i = 0; i < TSYM_COUNT_OF(tiers); i++) {
		if (tsym_span_take_suffix(name, tiers[i])) {
			name->size++;
			return true;
		}
	}
	return false;
}

// Older versions of V8 have other prefixes, and change them from tier to tier.
static bool take_v8_tier(struct tsym_span *name)
{
	struct tsym_span rest = *name;
	bool is_function = tsym_span_take_prefix(&rest, "JS:") ||
			   tsym_span_take_prefix(&rest, "LazyCompile:") ||
			   tsym_span_take_prefix(&rest, "Function:");
	if (!is_function || rest.size == 0 || !rest.data[0] || !strchr("~^+*", rest.data[0]))
		return false;
	*name = tsym_span_skip(rest, 1);
	tsym_span_take_prefix(name, "'"); // specialised for its context
	return true;
}

static bool take_clone_mark(struct tsym_span *name)
{
	if (tsym_span_ends_with(*name, "]"))
		return take_clone_note(name, " [clone ", "]") || take_dotnet_tier(name);
	return take_clone_note(name, " (", ")") || take_clone_suffix(name);
}

// Takes the marks off the name, and appends what is to stand before it.
static struct tsym_span take_clone_marks(struct tsym_buffer *out, struct tsym_span name)
{
	if (take_v8_tier(&name)) {
		tsym_put_text(out, "JS:");
		return name;
	}
	for (struct tsym_span rest = name; take_clone_mark(&rest) && rest.size;)
		name = rest;
	return name;
}

void tsym_put_without_clone_marks(struct tsym_buffer *out, struct tsym_span name)
{
	tsym_put_span(out, take_clone_marks(out, name));
}

// Rust's v0 names carry a hash after each crate: "core[9f3a5c0d21e4b678]::fmt::write".
static void put_without_crate_hashes(struct tsym_buffer *out, struct tsym_span name)
{
	for (const char *end; (end = tsym_span_find(name, "]::"));) {
		struct tsym_span part = tsym_span_between(name.data, end);
		name = tsym_span_skip(name, part.size + 1);

		size_t digits = trailing_hex_digits(part);
		struct tsym_span crate = tsym_span_head(part, part.size - digits);
		bool is_hash = digits >= SHORTEST_CRATE_HASH && digits <= RUST_HASH_DIGITS &&
			       tsym_span_take_suffix(&crate, "[");
		tsym_put_span(out, is_hash ? crate : tsym_span_between(part.data, end + 1));
	}
	tsym_put_span(out, name);
}

void tsym_put_stable_name(struct tsym_buffer *out, struct tsym_span name, bool keeps_clones)
{
	name = keeps_clones ? name : take_clone_marks(out, name);
	struct tsym_span rest = name;
	bool has_hash = take_rust_hash(&rest, "::h", "") || take_rust_hash(&rest, "17h", "E");
	put_without_crate_hashes(out, has_hash && rest.size ? rest : name);
}
