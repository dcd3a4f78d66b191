#include "base/ranges.h"
#include "objfile/format.h"

struct tsym_error *tsym_symbol_list_open(const struct tsym_objfile *file, enum tsym_symbol_set set,
					 struct tsym_symbol_list *ret)
{
	struct tsym_symbol_list list = { file };
	TSYM_TRY(file->format->open_symbols(set, &list));
	*ret = list;
	return NULL;
}

struct tsym_symbol_entry tsym_symbol_list_at(const struct tsym_symbol_list *list, size_t index)
{
	return list->file->format->symbol_at(list, index);
}

struct tsym_error *tsym_objfile_find_symbol(const struct tsym_objfile *file, const char *name,
					    struct tsym_symbol_entry *ret)
{
	struct tsym_symbol_list list;
	*ret = (struct tsym_symbol_entry){ "" };
	TSYM_TRY(tsym_symbol_list_open(file, TSYM_ALL_SYMBOLS, &list));
	for (size_t i = list.count; i-- > 0;) { // local symbols come first
		struct tsym_symbol_entry symbol = tsym_symbol_list_at(&list, i);
		if (symbol.section && strcmp(symbol.name, name) == 0) {
			*ret = symbol;
			break;
		}
	}
	return NULL;
}

struct tsym_error *tsym_stubs_add(struct tsym_stubs *stubs, struct tsym_stub stub,
				  const char *prefix, const char *suffix)
{
	size_t size = strcspn(stub.name, "@"), suffix_size = strlen(suffix) + 1;
	char *name = tsym_arena_alloc(&stubs->names, strlen(prefix) + size + suffix_size);
	TSYM_TRY_ALLOC(name);
	memcpy(mempcpy(stpcpy(name, prefix), stub.name, size), suffix, suffix_size);
	stub.name = name;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&stubs->list, stub));
	return NULL;
}

struct tsym_error *tsym_objfile_list_stubs(const struct tsym_objfile *binary,
					   const struct tsym_objfile *debug,
					   struct tsym_stubs *stubs)
{
	bool is_alike = debug && debug->format == binary->format;
	struct tsym_error *err = binary->format->list_stubs(binary, is_alike ? debug : NULL, stubs);
	TSYM_VECTOR_SORT(&stubs->list, tsym_compare_starts);
	return err;
}

void tsym_stubs_deinit(struct tsym_stubs *stubs)
{
	TSYM_VECTOR_DEINIT(&stubs->list);
	tsym_arena_deinit(&stubs->names);
}
