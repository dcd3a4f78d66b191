// The small sources of names, and the styling of names. The input's first line says which.
#include "model/kernel_path.h"
#include "naming.h"
#include "symbols/demangle/demangle.h"
#include "symbols/jit/jitdump.h"
#include "targets/targets.h"

static struct tsym_error *style_name(struct tsym_span input)
{
	TSYM_AUTO_FREE char *name = strndup(input.data, input.size);
	TSYM_TRY_ALLOC(name);
	TSYM_SCOPED(tsym_buffer) out = { 0 };
	tsym_put_function_name(&out, name, TSYM_NAME_SHORT);
	tsym_put_function_name(&out, name, TSYM_NAME_FULL);
	return tsym_buffer_check(&out);
}

static struct tsym_error *name_from(enum tsym_file_role role, struct tsym_module_spec spec,
				    struct tsym_span contents, struct tsym_span address_list)
{
	struct fuzz_addresses addresses = fuzz_addresses_in_text(address_list);
	struct tsym_name_request request = fuzz_request(&addresses, contents.size);
	struct tsym_period periods[TSYM_COUNT_OF(addresses.items)];
	for (size_t i = 0; i < request.count; i++)
		periods[i] = (struct tsym_period){ i, i * i, i % 2 };
	request.periods = periods;
	request.kind = spec.address_kind = TSYM_ADDRESS_RUNTIME;
	return fuzz_name_module(&spec, role, contents, &request);
}

static struct tsym_error *unwind_by_dump(struct tsym_span contents)
{
	TSYM_AUTO(tsym_jit_code) code = NULL;
	TSYM_TRY(tsym_jit_code_load(fuzz_write("input", contents), true, &code));
	TSYM_FOR_EACH (function, &code->functions) {
		struct tsym_cfi_row row;
		bool found;
		TSYM_TRY(tsym_jitdump_find_row(code, function, function->end - 1, &found, &row));
	}
	return NULL;
}

struct tsym_error *fuzz_names(struct tsym_span input)
{
	struct tsym_span source = tsym_span_take_until(&input, '\n');
	struct tsym_module_spec kernel = { TSYM_MODULE_KERNEL, .path = TSYM_KERNEL_PATH,
					   .reference_symbol = "_text",
					   .reference_address = 0xffffffff81000000 };
	struct tsym_module_spec driver = { TSYM_MODULE_KERNEL_MODULE, .path = "[ext4]",
					   .start = 0xffffffffc0000000, .size = 0x1000 };
	struct tsym_module_spec jit = { TSYM_MODULE_ANONYMOUS, .path = "//anon", .pid = 1 };

	if (tsym_span_is(source, "kernel"))
		return name_from(TSYM_FILE_KALLSYMS, kernel, input, input);
	if (tsym_span_is(source, "driver"))
		return name_from(TSYM_FILE_KALLSYMS, driver, input, input);
	if (tsym_span_is(source, "map"))
		return name_from(TSYM_FILE_JIT_MAP, jit, input, input);
	jit.life = &(struct tsym_process_life){ .pid = 1, .dump = "/jit-1.dump" };
	if (tsym_span_is(source, "tables"))
		return unwind_by_dump(input);
	if (tsym_span_is(source, "dump"))
		return name_from(TSYM_FILE_JIT_DUMP, jit, input,
				 TSYM_SPAN("0\n1000\n1010\n1040\n2000\nfffffffffffffffe\n"));
	return input.size ? style_name(input) : NULL;
}
