#include "unwind/module_steps.h"

#include "dwarf/cfi_file.h"
#include "symbols/module.h"

// The dynamic linker's entry code has no call frame information, and is no longer than this.
#define ENTRY_CODE_SIZE 96
#define LARGEST_GO_FRAME (1 << 30)

void tsym_module_steps_init(struct tsym_module_steps *steps, const struct tsym_unwind_arch *arch,
			    struct tsym_module *module, bool is_vdso,
			    const struct tsym_reporter *reporter)
{
	*steps = (struct tsym_module_steps){ arch, module, is_vdso, reporter };
}

void tsym_module_steps_deinit(struct tsym_module_steps *steps)
{
	tsym_cfi_deinit(&steps->eh_frame);
	tsym_cfi_deinit(&steps->debug_frame);
	tsym_map_deinit(&steps->known[0]);
	tsym_map_deinit(&steps->known[1]);
	tsym_names_deinit(&steps->names);
}

static bool fits_arch(const struct tsym_module_steps *steps, const struct tsym_objfile *file)
{
	return file && file->is_64 && file->arch == steps->arch->kind;
}

static struct tsym_error *check_may_open(const struct tsym_module_steps *steps)
{
	return steps->is_shut ? tsym_error_usage("no file may be opened now") : NULL;
}

struct tsym_error *tsym_module_steps_open(struct tsym_module_steps *steps)
{
	if (steps->has_opened_binary)
		return NULL;
	TSYM_TRY(check_may_open(steps));
	steps->has_opened_binary = true;
	struct tsym_objfile *binary = NULL;
	if (steps->module)
		TSYM_TRY(tsym_module_binary(steps->module, &binary));
	if (!steps->arch)
		steps->arch = binary && binary->arch == TSYM_ARCH_ARM64 ? &tsym_unwind_arm64
									: &tsym_unwind_x86_64;
	if (!fits_arch(steps, binary))
		return NULL;
	steps->binary = binary;
	TSYM_TRY(tsym_go_table_open(binary, &steps->go_table));
	steps->is_go = binary->roles[TSYM_SECTION_GO_TABLE];
	return tsym_cfi_open_eh_frame(&steps->eh_frame, binary);
}

static struct tsym_error *open_debug_frame(struct tsym_module_steps *steps)
{
	if (steps->has_opened_debug_frame)
		return NULL;
	TSYM_TRY(check_may_open(steps));
	steps->has_opened_debug_frame = true;
	struct tsym_objfile *file = steps->binary;
	if (!file || !file->roles[TSYM_SECTION_DEBUG_FRAME])
		TSYM_TRY(tsym_module_debug_file(steps->module, &file));
	if (!fits_arch(steps, file))
		return NULL;

	struct tsym_error *err = tsym_cfi_open_debug_frame(&steps->debug_frame, file);
	if (!err || err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	tsym_report(steps->reporter, TSYM_WARNING, "%s; unwinding without it", err->message);
	tsym_error_destroy(err);
	return NULL;
}

// Whether the table has a row for `address`. If it has only a function, that is kept.
static bool row_in(const struct tsym_cfi *cfi, uint64_t address,
		   struct tsym_frame_description *frame)
{
	struct tsym_cfi_function function;
	if (!tsym_cfi_find(cfi, address, &function))
		return false;
	frame->function = (struct tsym_function_range){ function.start, function.end };
	return tsym_cfi_row_at(cfi, &function, address, &frame->row);
}

static struct tsym_function_range plt_around(const struct tsym_objfile *file, uint64_t address)
{
	const struct tsym_section *stubs = tsym_objfile_stubs_around(file, address);
	return stubs ? (struct tsym_function_range){ stubs->address, stubs->address + stubs->size }
		     : (struct tsym_function_range){ 0 };
}

// Go's tables do not say where a stack begins, or that a function moves to another stack.
static unsigned flags_of_go_function(struct tsym_span name)
{
	static const struct {
		const char *name;
		unsigned flags;
	} special[] = {
		{ "runtime.goexit", TSYM_STEP_ROOT },
		{ "runtime.rt0_go", TSYM_STEP_ROOT },
		{ "runtime.mstart", TSYM_STEP_ROOT },
		{ "runtime.mcall", TSYM_STEP_ROOT }, // the scheduler, which never returns
		{ "runtime.morestack", TSYM_STEP_DEAD_END },
		{ "runtime.systemstack", TSYM_STEP_DEAD_END | TSYM_STEP_CHAINS_ON },
		{ "runtime.asmcgocall", TSYM_STEP_DEAD_END | TSYM_STEP_CHAINS_ON },
		{ "runtime.cgocallback", TSYM_STEP_DEAD_END },
		{ "runtime.asyncPreempt", TSYM_STEP_INJECTED },
		{ "runtime.sigpanic", TSYM_STEP_INJECTED },
	};
	tsym_span_take_suffix(&name, ".abi0");
	for (size_t i = 0; i < TSYM_COUNT_OF(special); i++) {
		if (tsym_span_is(name, special[i].name))
			return special[i].flags;
	}
	return 0;
}

static struct tsym_error *add_go_flags(struct tsym_module_steps *steps, uint64_t address,
				       unsigned *flags)
{
	struct tsym_go_function function = { 0 };
	if (steps->go_table.function_count) {
		tsym_go_table_function(&steps->go_table, address, &function);
	} else {
		TSYM_TRY(check_may_open(steps));
		struct tsym_name_request request = { TSYM_ADDRESS_LINKED, &address, 1 };
		TSYM_TRY(tsym_module_name(steps->module, &request, &steps->names));
		const struct tsym_answer *answer = steps->names.answers.items;
		if (answer->frame_count)
			function.name = steps->names.frames.items[answer->first_frame].function;
	}
	if (function.name)
		*flags |= TSYM_STEP_IN_GO | flags_of_go_function(tsym_span_of(function.name));
	return NULL;
}

// Go saves no registers, and keeps a link register at the bottom of the frame.
static bool row_in_go_table(const struct tsym_module_steps *steps, uint64_t address,
			    struct tsym_frame_description *frame)
{
	int32_t size;
	struct tsym_go_function function;
	if (!tsym_go_table_function(&steps->go_table, address, &function) ||
	    !tsym_go_table_frame_size(&steps->go_table, address, &size) || size > LARGEST_GO_FRAME)
		return false;
	frame->function = (struct tsym_function_range){ function.start, function.end };
	struct tsym_cfi_row *row = &frame->row;
	*row = steps->arch->frameless;
	row->cfa.offset += size;
	if (size && steps->arch->link_register != TSYM_NO_COLUMN)
		row->registers[row->return_column] = (struct tsym_cfi_rule)TSYM_SAVED_AT(-size);
	return true;
}

static void guess_frame_pointer(const struct tsym_unwind_arch *arch,
				struct tsym_frame_description *frame)
{
	frame->row = arch->framed;
	frame->flags |= TSYM_STEP_GUESS | (arch->frame_pointer_gives_sp ? 0 : TSYM_STEP_LOOSE_SP);
}

// For code that no table describes.
static bool row_from_code(const struct tsym_module_steps *steps, struct tsym_code_place place,
			  bool is_return, struct tsym_frame_description *frame)
{
	const struct tsym_objfile *file = steps->binary;
	if (file->entry && !steps->is_vdso && place.address - file->entry < ENTRY_CODE_SIZE &&
	    !file->has_interpreter)
		frame->flags |= TSYM_STEP_ROOT;
	frame->function = plt_around(file, place.address);
	place.in_plt = frame->function.end != 0;
	return !is_return && steps->arch->row_from_code(place, &frame->row);
}

struct tsym_error *tsym_module_steps_describe(struct tsym_module_steps *steps, uint64_t address,
					      bool is_return, struct tsym_frame_description *ret)
{
	ret->flags = 0;
	ret->function = (struct tsym_function_range){ 0 };
	struct tsym_code_place place = { steps->binary, address + is_return };
	if (steps->binary && steps->arch->is_signal_return(place)) {
		ret->row = steps->arch->signal_return;
		return NULL;
	}
	if (steps->is_go)
		TSYM_TRY(add_go_flags(steps, address, &ret->flags));
	if (row_in(&steps->eh_frame, address, ret))
		return NULL;
	TSYM_TRY(open_debug_frame(steps));
	if (row_in(&steps->debug_frame, address, ret) || row_in_go_table(steps, address, ret))
		return NULL;
	// The function may keep no frame pointer, and a guess would then skip its caller.
	if (ret->function.end)
		ret->flags |= TSYM_STEP_DEAD_END;
	else if (steps->binary && row_from_code(steps, place, is_return, ret))
		return NULL;
	guess_frame_pointer(steps->arch, ret);
	return NULL;
}

static bool function_in(const struct tsym_cfi *cfi, uint64_t address,
			struct tsym_function_range *ret)
{
	struct tsym_cfi_function function;
	if (!tsym_cfi_find(cfi, address, &function))
		return false;
	*ret = (struct tsym_function_range){ function.start, function.end };
	return true;
}

struct tsym_error *tsym_module_steps_function(struct tsym_module_steps *steps, uint64_t address,
					      struct tsym_function_range *ret)
{
	if (function_in(&steps->eh_frame, address, ret))
		return NULL;
	TSYM_TRY(open_debug_frame(steps));
	if (function_in(&steps->debug_frame, address, ret))
		return NULL;
	struct tsym_go_function function;
	*ret = tsym_go_table_function(&steps->go_table, address, &function)
		       ? (struct tsym_function_range){ function.start, function.end }
		       : plt_around(steps->binary, address);
	return NULL;
}

// glibc's lazy binding on arm64 has a table that overlooks the two words which the PLT pushed. It
// shows in a return address that is saved above the CFA, in what would be the caller's frame.
static void include_pushed_words(const struct tsym_unwind_arch *arch, struct tsym_cfi_row *row)
{
	const int32_t word = sizeof(uint64_t);
	const struct tsym_cfi_rule *saved = &row->registers[row->return_column];
	if (row->return_column != arch->link_register || row->cfa.source != arch->sp ||
	    saved->kind != TSYM_CFI_AT_OFFSET || saved->offset != word)
		return;
	row->cfa.offset = (int32_t)((uint32_t)row->cfa.offset + 2 * word);
	for (size_t i = 0; i < TSYM_CFI_COLUMNS; i++) {
		if (row->registers[i].kind == TSYM_CFI_AT_OFFSET)
			row->registers[i].offset =
				(int32_t)((uint32_t)row->registers[i].offset - 2 * word);
	}
}

static void describe_frame_pointer(const struct tsym_module_steps *steps, uint64_t address,
				   bool is_return, struct tsym_frame_description *frame)
{
	const struct tsym_unwind_arch *arch = steps->arch;
	bool is_go = frame->flags & TSYM_STEP_IN_GO;
	if (is_go && !arch->frame_pointer_gives_sp) // there its frame record lies below the frame
		frame->flags &= ~TSYM_STEP_CHAINS_ON;
	struct tsym_described_place at = { { steps->binary, address + is_return },
					   &frame->row,
					   frame->function.start,
					   is_return,
					   is_go };
	if (!steps->binary || !frame->function.end || arch->frame_pointer_at(&at) != TSYM_FP_OWN)
		return;
	frame->flags |= TSYM_STEP_OWNS_FP;
	if (is_go && arch->frame_pointer_gives_sp) // its tables leave the register out
		frame->row.registers[arch->fp] = arch->framed.registers[arch->fp];
}

static struct tsym_error *add_step(struct tsym_module_steps *steps,
				   const struct tsym_step_request *request,
				   struct tsym_intern *distinct, uint32_t *ret)
{
	TSYM_TRY(tsym_module_steps_open(steps));
	struct tsym_frame_description frame = { 0 };
	uint64_t address;
	if (steps->module &&
	    tsym_module_linked_address(steps->module, tsym_module_spec(steps->module)->address_kind,
				       request->address, &address)) {
		TSYM_TRY(tsym_module_steps_describe(steps, address, request->is_return, &frame));
		describe_frame_pointer(steps, address, request->is_return, &frame);
	} else {
		guess_frame_pointer(steps->arch, &frame);
	}
	include_pushed_words(steps->arch, &frame.row);
	struct tsym_step step;
	tsym_step_init(&step, &frame.row, frame.flags | (steps->is_vdso ? TSYM_STEP_IN_VDSO : 0));
	TSYM_TRY_ALLOC(tsym_intern_add(distinct, TSYM_BYTES_OF(step), ret));
	return NULL;
}

struct tsym_error *tsym_module_steps_find(struct tsym_module_steps *steps,
					  const struct tsym_step_request *request,
					  struct tsym_intern *distinct,
					  const struct tsym_step **ret)
{
	struct tsym_map *known = &steps->known[request->is_return];
	uint64_t key = steps->module ? request->address : 0;
	uint32_t id = tsym_map_get(known, key);
	if (id == TSYM_NO_ID) {
		TSYM_TRY(add_step(steps, request, distinct, &id));
		TSYM_TRY_ALLOC(tsym_map_put(known, key, id));
	}
	*ret = (const void *)tsym_intern_get(distinct, id).data;
	return NULL;
}
