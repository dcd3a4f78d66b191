// The parsers of object files and of what they hold.
#include "base/intern.h"
#include "dwarf/cfi_expression.h"
#include "dwarf/cfi_file.h"
#include "naming.h"
#include "objfile/call_instruction.h"
#include "objfile/linkage.h"
#include "symbols/binary/go_table.h"
#include "symbols/source.h"
#include "targets/targets.h"

#define STACK_ADDRESS 0x7000
#define STACK_WORDS 32
#define CODE_SIZE 64

// Symbols, notes, relocations, packed sections, MiniDebugInfo and the PLT.
struct tsym_error *fuzz_elf(struct tsym_span input)
{
	TSYM_AUTO(tsym_objfile) file = NULL;
	TSYM_TRY(tsym_objfile_from_bytes("input", input, &file));
	struct fuzz_addresses addresses = fuzz_addresses_in(file);
	struct tsym_name_request request = fuzz_request(&addresses, input.size);
	request.kind = input.size % TSYM_ADDRESS_RUNTIME;
	struct tsym_module_spec spec = { TSYM_MODULE_FILE, request.kind, "/input", file->build_id };
	return fuzz_name_module(&spec, TSYM_FILE_BINARY, input, &request);
}

// Each slice, as a program or as its dSYM.
struct tsym_error *fuzz_macho(struct tsym_span input)
{
	TSYM_AUTO(tsym_objfile) whole = NULL;
	TSYM_TRY(tsym_objfile_from_bytes("input", input, &whole));
	TSYM_FOR_EACH (slice, &whole->slices) {
		TSYM_AUTO(tsym_objfile) file = NULL;
		TSYM_TRY(tsym_objfile_from_bytes("slice", slice->bytes, &file));
		struct fuzz_addresses addresses = fuzz_addresses_in(file);
		struct tsym_name_request request = fuzz_request(&addresses, input.size);
		request.kind = TSYM_ADDRESS_LINKED;
		struct tsym_module_spec spec = { TSYM_MODULE_FILE, request.kind, "/input",
						 slice->build_id, .has_uuid = true };
		TSYM_TRY(fuzz_name_module(&spec,
					  slice->is_debug_file ? TSYM_FILE_DEBUG : TSYM_FILE_BINARY,
					  input, &request));
	}
	return NULL;
}

static struct tsym_error *find_companion(void *context, const struct tsym_file_key *key,
					 const struct tsym_objfile *referrer,
					 const struct tsym_objfile **ret)
{
	fuzz_touch(tsym_span_of(key->name));
	*ret = context;
	return NULL;
}

// A binary, and perhaps the dwz, .dwo or .dwp file that it refers to.
struct tsym_error *fuzz_dwarf(struct tsym_span input)
{
	size_t variant = input.size;
	TSYM_AUTO(tsym_objfile) binary = NULL;
	TSYM_AUTO(tsym_objfile) companion = NULL;
	TSYM_TRY(tsym_objfile_from_bytes("binary", fuzz_take_file(&input), &binary));
	tsym_error_destroy(tsym_objfile_from_bytes("companion", input, &companion));

	struct tsym_tables_config config = { .binary = binary,
					     .find_file = find_companion,
					     .context = companion,
					     .reporter = &fuzz_reporter };
	TSYM_AUTO(tsym_tables) tables = NULL;
	TSYM_TRY(tsym_tables_create(&config, &tables));
	struct fuzz_addresses addresses = fuzz_addresses_in(binary);
	TSYM_TRY(fuzz_name_twice(tables, &addresses, variant));
	return tsym_tables_open_all(tables);
}

static void evaluate(const struct tsym_cfi_rule *rule, const uint64_t *first)
{
	if (rule->kind != TSYM_CFI_AT_EXPRESSION && rule->kind != TSYM_CFI_IS_EXPRESSION)
		return;
	struct tsym_cfi_registers registers = { .known = UINT32_MAX };
	for (size_t i = 0; i < TSYM_CFI_COLUMNS; i++)
		registers.values[i] = STACK_ADDRESS + i * sizeof(uint64_t);
	uint64_t stack[STACK_WORDS] = { STACK_ADDRESS, UINT64_MAX, INT64_MIN };
	struct tsym_cfi_memory memory = { TSYM_BYTES_OF(stack), STACK_ADDRESS };
	uint64_t value;
	tsym_cfi_evaluate((struct tsym_span){ rule->expression, rule->expression_size }, &registers,
			  &memory, first, &value);
}

static void run_programs(const struct tsym_cfi *cfi, const struct fuzz_addresses *addresses)
{
	for (size_t i = 0; i < addresses->count; i++) {
		struct tsym_cfi_function function;
		struct tsym_cfi_row row;
		if (!tsym_cfi_find(cfi, addresses->items[i], &function) ||
		    !tsym_cfi_row_at(cfi, &function, addresses->items[i], &row))
			continue;
		evaluate(&row.cfa, NULL);
		for (size_t column = 0; column < TSYM_CFI_COLUMNS; column++)
			evaluate(&row.registers[column], &(uint64_t){ STACK_ADDRESS });
	}
}

// What the check of a frame-pointer chain reads beside the tables.
static struct tsym_error *follow_branches(const struct tsym_objfile *file,
					  const struct fuzz_addresses *addresses)
{
	if (!file->is_64 || (file->arch != TSYM_ARCH_X86_64 && file->arch != TSYM_ARCH_ARM64))
		return NULL;
	enum tsym_arch arch = file->arch;
	TSYM_SCOPED(tsym_linkage) linkage = { 0 };
	for (size_t i = 0; i < addresses->count; i++) {
		uint64_t address = addresses->items[i];
		struct tsym_span code =
			tsym_span_head(tsym_objfile_bytes_at(file, address), CODE_SIZE);
		struct tsym_branch branch = { .to = tsym_call_in_file(file, address) };
		tsym_next_branch(arch, code, address, &(size_t){ 0 }, &branch);
		struct tsym_link link;
		uint64_t slot = tsym_slot_of_stub(file, branch.to.target) ?: branch.to.target;
		TSYM_TRY(tsym_linkage_slot(&linkage, file, slot, &link));
		TSYM_TRY(tsym_linkage_export(&linkage, file, link.name ?: "main", &link));
	}
	tsym_needs_library(file, "libc.so.6");
	return tsym_find_function_symbol(file, "main", &(struct tsym_function_range){ 0 });
}

struct tsym_error *fuzz_cfi(struct tsym_span input)
{
	TSYM_AUTO(tsym_objfile) file = NULL;
	TSYM_TRY(tsym_objfile_from_bytes("input", input, &file));
	struct fuzz_addresses addresses = fuzz_addresses_in(file);
	TSYM_SCOPED(tsym_cfi) eh_frame = { 0 };
	TSYM_SCOPED(tsym_cfi) debug_frame = { 0 };
	TSYM_TRY(tsym_cfi_open_eh_frame(&eh_frame, file));
	run_programs(&eh_frame, &addresses);
	TSYM_TRY(follow_branches(file, &addresses));
	TSYM_TRY(tsym_cfi_open_debug_frame(&debug_frame, file));
	run_programs(&debug_frame, &addresses);
	return NULL;
}

struct tsym_error *fuzz_go(struct tsym_span input)
{
	TSYM_AUTO(tsym_objfile) file = NULL;
	struct tsym_go_table table = { 0 };
	TSYM_TRY(tsym_objfile_from_bytes("input", input, &file));
	TSYM_TRY(tsym_go_table_open(file, &table));

	struct fuzz_addresses addresses = fuzz_addresses_in(file);
	struct tsym_name_request request = fuzz_request(&addresses, ~input.size);
	TSYM_SCOPED(tsym_names) names = { 0 };
	TSYM_TRY(tsym_sources_name(&(struct tsym_name_sources){ 0 }, &request, TSYM_MISS_STRIPPED,
				   &names));
	TSYM_TRY(tsym_go_table_name(&table, &request, &names));
	fuzz_touch_names(&names);
	for (size_t i = 0; table.function_count && i < addresses.count; i++)
		tsym_go_table_frame_size(&table, addresses.items[i], &(int32_t){ 0 });
	return NULL;
}
