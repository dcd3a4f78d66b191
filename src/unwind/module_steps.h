// Chooses the step for each address of one module, and remembers it.
#pragma once

#include "base/intern.h"
#include "symbols/binary/go_table.h"
#include "symbols/registry.h"
#include "unwind/step.h"

struct tsym_module_steps {
	const struct tsym_unwind_arch *arch;
	struct tsym_module *module; // NULL for code that has no file
	bool is_vdso;
	const struct tsym_reporter *reporter;

	bool has_opened_binary, has_opened_debug_frame;
	bool is_shut; // for now, whatever would open a file is an error, which must not be
		      // tolerated
	struct tsym_objfile *binary; // NULL if it is not at hand
	bool is_go;
	struct tsym_go_table go_table; // empty if it is older than those that we read
	struct tsym_cfi eh_frame, debug_frame;
	struct tsym_map known[2]; // the ID of a step by address, for returns and for interruptions
	struct tsym_names names;
};

// `arch` may be NULL, and is then that of the module's binary.
void tsym_module_steps_init(struct tsym_module_steps *steps, const struct tsym_unwind_arch *arch,
			    struct tsym_module *module, bool is_vdso,
			    const struct tsym_reporter *reporter);
void tsym_module_steps_deinit(struct tsym_module_steps *steps);

struct tsym_step_request {
	uint64_t address; // of the module's kind; a return address is already stepped back
	bool is_return;
};

// The step is kept in `distinct`, which all modules share: there are few different ones.
TSYM_CHECK struct tsym_error *tsym_module_steps_find(struct tsym_module_steps *steps,
						     const struct tsym_step_request *request,
						     struct tsym_intern *distinct,
						     const struct tsym_step **ret);

// The rest works with linked addresses, and remembers nothing.

// Sets `binary`, if the file is at hand and of an architecture that we know.
TSYM_CHECK struct tsym_error *tsym_module_steps_open(struct tsym_module_steps *steps);

struct tsym_frame_description {
	struct tsym_cfi_row row;
	unsigned flags;			     // enum tsym_step_flag
	struct tsym_function_range function; // empty if no table has it
};

// A return address is already stepped back.
TSYM_CHECK struct tsym_error *tsym_module_steps_describe(struct tsym_module_steps *steps,
							 uint64_t address, bool is_return,
							 struct tsym_frame_description *ret);
// The function that holds `address`, or an empty range.
TSYM_CHECK struct tsym_error *tsym_module_steps_function(struct tsym_module_steps *steps,
							 uint64_t address,
							 struct tsym_function_range *ret);
