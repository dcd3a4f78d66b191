#include "naming.h"

#include "symbols/module.h"
#include "symbols/registry.h"

#define ADDRESSES_PER_SECTION 40
#define LEAST_STEP 7

static void add_address(struct fuzz_addresses *addresses, uint64_t address)
{
	if (addresses->count == FUZZ_MOST_ADDRESSES)
		return;
	size_t place = addresses->count++;
	for (; place && addresses->items[place - 1] > address; place--)
		addresses->items[place] = addresses->items[place - 1];
	addresses->items[place] = address;
}

struct fuzz_addresses fuzz_addresses_in(const struct tsym_objfile *file)
{
	struct fuzz_addresses addresses = { 0 };
	add_address(&addresses, file->entry);
	add_address(&addresses, UINT64_MAX);
	TSYM_FOR_EACH (section, &file->sections) {
		if (!section->is_code)
			continue;
		uint64_t step = TSYM_MAX(section->size / ADDRESSES_PER_SECTION, LEAST_STEP);
		for (uint64_t i = 0; i <= section->size / step; i++)
			add_address(&addresses, section->address + i * step);
	}
	return addresses;
}

struct fuzz_addresses fuzz_addresses_in_text(struct tsym_span text)
{
	struct fuzz_addresses addresses = { 0 };
	while (text.size) {
		struct tsym_span line = tsym_span_take_until(&text, '\n');
		uint64_t address;
		if (tsym_take_hex(&line, &address))
			add_address(&addresses, address + text.size % 2);
	}
	return addresses;
}

struct tsym_name_request fuzz_request(const struct fuzz_addresses *addresses, size_t variant)
{
	return (struct tsym_name_request){
		.kind = TSYM_ADDRESS_LINKED,
		.addresses = addresses->items,
		.count = addresses->count,
		.inlines = variant & 1,
		.lines = variant & 2,
		.columns = variant & 32,
		.tells_merged = variant & 64,
		.data = variant & 4,
		.plain_names = variant & 8,
		.dwarf_names = variant & 16,
	};
}

void fuzz_touch_names(const struct tsym_names *names)
{
	TSYM_FOR_EACH (answer, &names->answers) {
		for (size_t i = 0; i < answer->frame_count; i++) {
			const struct tsym_named_frame *frame =
				&names->frames.items[answer->first_frame + i];
			fuzz_touch(tsym_span_of(frame->function));
			fuzz_touch(tsym_span_of(frame->file));
		}
	}
}

struct tsym_error *fuzz_name_twice(struct tsym_tables *tables,
				   const struct fuzz_addresses *addresses, size_t variant)
{
	TSYM_SCOPED(tsym_names) names = { 0 };
	struct tsym_name_request request = fuzz_request(addresses, variant);
	TSYM_TRY(tsym_tables_name(tables, &request, &names));
	fuzz_touch_names(&names);
	request.inlines = request.lines = true;
	TSYM_TRY(tsym_tables_name(tables, &request, &names));
	fuzz_touch_names(&names);
	return NULL;
}

struct tsym_error *fuzz_name_from_store(const struct tsym_file_store *store,
					const struct tsym_module_spec *spec,
					const struct tsym_name_request *request)
{
	struct tsym_registry_config config = { .store = store, .reporter = &fuzz_reporter };
	TSYM_AUTO(tsym_registry) registry = NULL;
	TSYM_SCOPED(tsym_names) names = { 0 };
	struct tsym_module *module;
	TSYM_TRY(tsym_registry_create(&config, &registry));
	TSYM_SCOPED(tsym_modules) modules;
	tsym_modules_init(&modules, registry);
	TSYM_TRY(tsym_modules_add(&modules, spec, &module));
	TSYM_TRY(tsym_module_name(module, request, &names));
	fuzz_touch_names(&names);
	fuzz_touch(tsym_span_of(tsym_module_diagnosis(module).detail));
	tsym_registry_report(registry, &fuzz_reporter);
	return NULL;
}

struct only_file {
	enum tsym_file_role role;
	const char *path;
};

static struct tsym_stored_file find_only_file(void *context, const struct tsym_file_key *key,
					      const struct tsym_build_id *build_id)
{
	const struct only_file *file = context;
	if (key->role != file->role)
		return (struct tsym_stored_file){ TSYM_FIT_NONE };
	return (struct tsym_stored_file){ TSYM_FIT_EXACT, file->path };
}

struct tsym_error *fuzz_name_module(const struct tsym_module_spec *spec, enum tsym_file_role role,
				    struct tsym_span contents,
				    const struct tsym_name_request *request)
{
	struct only_file file = { role, fuzz_write("input", contents) };
	struct tsym_file_store store = { .find = find_only_file,
					 .context = &file,
					 .name = "store" };
	return fuzz_name_from_store(&store, spec, request);
}
